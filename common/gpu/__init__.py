"""Draw handlers, buffers and shader inputs."""
