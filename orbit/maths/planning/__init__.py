"""Plans the way round obstacles: a search over the shot, then smoothing under constraints."""
