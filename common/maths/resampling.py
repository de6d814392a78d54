"""Changes the size of pictures."""

import numpy as np

from .arrays import Floats


def resampled(pixels: Floats, side: int) -> Floats:
    """Pixels (height, width, channels) as a square, through a tent filter."""
    for _ in range(2):
        count = len(pixels)
        centres = (np.arange(side) + 0.5) * count / side - 0.5
        weights = 1 - np.abs(np.arange(count) - centres[:, None]) / max(count / side, 1)
        weights = weights.clip(0).astype(np.float32)
        weights /= weights.sum(axis=1, keepdims=True)
        pixels = np.tensordot(weights, pixels, axes=1).swapaxes(0, 1)
    return pixels
