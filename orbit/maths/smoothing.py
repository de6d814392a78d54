"""Filters over a whole shot. They look ahead as far as back, so nothing lags.

Values are evenly spaced samples along the first axis, and widths are counted in samples. In a
loop, the last sample is the first one over again.
"""

import math

import numpy as np

from ...common.maths.arrays import Floats


def _convolve(values: Floats, kernel: Floats) -> Floats:
    """Along the first axis, with zeros beyond the ends and the kernel centred."""
    size = 1 << (len(values) + len(kernel)).bit_length()
    spectrum = np.fft.rfft(values.T, size) * np.fft.rfft(kernel, size)
    half = len(kernel) // 2
    return np.fft.irfft(spectrum, size).T[half : half + len(values)]


def _extended(values: Floats, reach: int, loops: bool) -> Floats:
    if loops:
        return values[np.arange(-reach, len(values) + reach) % (len(values) - 1)]
    return values[np.arange(-reach, len(values) + reach).clip(0, len(values) - 1)]


def smooth(values: Floats, sigma: float, loops: bool) -> Floats:
    """A Gaussian blur of (n, k) values, which leaves steady motion as it is, ends included."""
    count = len(values)
    if sigma < 0.3 or count < 3:
        return values
    trend = np.linspace(values[0], values[-1], count)
    rest = values - trend
    if loops:
        gain = np.exp(-2 * (np.pi * sigma * np.fft.rfftfreq(count - 1)) ** 2)
        blurred = np.fft.irfft(np.fft.rfft(rest[:-1].T) * gain, count - 1).T
        return trend + np.concatenate((blurred, blurred[:1]))
    # At each sample, the value of the straight line that best fits its neighbours.
    reach = min(math.ceil(5 * sigma), count - 1)
    lag = np.arange(-reach, reach + 1) / sigma
    gaussian = np.exp(-(lag**2) / 2)
    weights = np.ones((count, 1))
    weights[[0, -1]] = 0.5
    m0, m1, m2 = (_convolve(weights, gaussian * lag**power) for power in range(3))
    v0, v1 = (_convolve(weights * rest, gaussian * lag**power) for power in range(2))
    return trend + (m2 * v0 - m1 * v1) / (m0 * m2 - m1**2)


def damp(
    values: Floats, sigma: float, loops: bool, hard_limit: Floats, soft_limit: Floats
) -> Floats:
    """Smoothed values that stay within `hard_limit` of the real ones.

    Where they would not, lighter and lighter smoothing is blended in. The smaller `soft_limit` is
    approached only by cutting corners less, because that lets no jitter back in.
    """
    offset: Floats = smooth(values, sigma, loops) - values
    offset = _limit_offset(offset, residual_lag(values, sigma, loops), soft_limit, 2 * sigma, loops)
    while sigma >= 0.3 and (np.linalg.norm(offset, axis=1) > hard_limit).any():
        lighter = smooth(values, sigma / 2, loops) - values
        offset = _limit_offset(offset, lighter, hard_limit, 2 * sigma, loops)
        sigma /= 2
    return values + offset


def residual_lag(values: Floats, sigma: float, loops: bool) -> Floats:
    """How far `damp` leaves the real values even where it cuts no corners."""
    offset = smooth(values, sigma, loops) - values
    return offset - smooth(offset, sigma, loops)


def _limit_offset(
    offset: Floats, smaller: Floats, limit: Floats, reach: float, loops: bool
) -> Floats:
    """Fade towards the smaller offset around wherever the first is over the limit."""
    length = np.linalg.norm(offset, axis=1)
    gain = np.maximum(length - np.linalg.norm(smaller, axis=1), 1e-30)
    share = envelope(((length - limit) / gain).clip(0, 1), math.ceil(reach), loops)
    return offset + share[:, None] * (smaller - offset)


def _running_max(values: Floats, reach: int) -> Floats:
    """The greatest of each 2 × `reach` + 1 values in a row."""
    covered = 1
    while covered < 2 * reach + 1:
        step = min(covered, 2 * reach + 1 - covered)
        values = np.maximum(values[:-step], values[step:])
        covered += step
    return values


def _hann_window(reach: int) -> Floats:
    return np.cos(np.arange(-reach, reach + 1) / (reach + 1) * np.pi / 2) ** 2


def envelope(values: Floats, reach: int, loops: bool) -> Floats:
    """A smooth curve that is nowhere below the values, and depends on none beyond 2 × `reach`."""
    reach = min(reach, len(values))
    peaks = _running_max(_extended(values, 2 * reach, loops), reach)
    window = _hann_window(reach)
    return _convolve(peaks, window / window.sum())[reach : reach + len(values)]


def subdivided(values: Floats, steps: int, loops: bool) -> Floats:
    """`steps` samples for each step between values (n, k), on a Catmull-Rom spline."""
    if len(values) < 2:
        return values
    slopes = np.gradient(values, axis=0)
    if loops:
        slopes[[0, -1]] = (slopes[0] + slopes[-1]) / 2
    t = (np.arange(steps) / steps)[:, None]
    start, change = values[:-1, None], np.diff(values, axis=0)[:, None]
    bends = (slopes[:-1, None] - change) * (1 - t) - (slopes[1:, None] - change) * t
    between = start + t * change + t * (1 - t) * bends
    return np.concatenate((between.reshape(-1, values.shape[1]), values[-1:]))


def is_loop(first: Floats, last: Floats, size: float) -> bool:
    """Whether motion of this size ends where it began, as far as single precision can tell."""
    return bool(np.abs(last - first).max() <= 1e-4 * size + 1e-6 * np.abs(first).max())
