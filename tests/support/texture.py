"""The two measures of texture that were taken of twenty LROC NAC photographs."""

import numpy as np

EVENNESS, SPECTRAL_SLOPE = (0.24, 0.37), (-2.44, -1.55)


def evenness(picture):
    """The roughness of the smoothest tenth of 8 × 8 blocks, over that of the roughest tenth."""
    side = len(picture) // 8
    blocks = picture.reshape(side, 8, side, 8).swapaxes(1, 2).reshape(-1, 64).T
    plane = np.column_stack((np.ones(64), *np.divmod(np.arange(64), 8)))
    left = blocks - plane @ np.linalg.lstsq(plane, blocks, rcond=None)[0]
    low, high = np.percentile(left.std(axis=0), (10, 90))
    return low / high


def spectral_slope(picture):
    """Of power against frequency, both as logarithms, from 1/64 to 1/4 of a cycle a pixel."""
    side = len(picture)
    window = np.outer(*[np.hanning(side)] * 2)
    power = np.abs(np.fft.fft2((picture - picture.mean()) * window)) ** 2
    axis = np.fft.fftfreq(side) * side
    rings = np.rint(np.hypot(axis[:, None], axis)).astype(int).ravel()
    mean = np.bincount(rings, power.ravel()) / np.bincount(rings)
    band = np.arange(side // 64, side // 4 + 1)
    return np.polyfit(np.log(band), np.log(mean[band]), 1)[0]
