"""A sampled current without its noise and quantisation.

A filter would round the corners, which hold the harmonics. So the samples are fitted by straight lines instead, with a
corner only where the data prove one: a linear spline whose knots are added and deleted stepwise, by significance.
"""

import math
from collections.abc import Iterable

import numpy as np

from emdesign.arrays import Array

_MEDIAN_TO_SIGMA = 1 / 0.6745  # for normal noise
# In samples. The shortest outlasts the correlation of an oscilloscope that samples at ten times its bandwidth.
_LAGS = range(4, 33)
_BLOCK = 8  # samples, in whose mean correlated noise is measured
# A smooth curve's second differences grow as the square of the lag: 16 times from one to four, and 4 times from there
# to eight. Noise does not grow so much.
_CURVED_TO_FOUR, _CURVED_TO_EIGHT = 12, 3.5
_SAMPLES_FOR_NOISE = 20_000  # which give its rms to about a per cent
_ROUNDING = 1e-9  # of the swing
_FEWEST_LEVELS = 16  # Fewer are a square wave's own, and not a converter's steps.
_SIGNIFICANT = 4.5  # standard deviations, which noise alone reaches about once in 150,000 tries
_MOST_ROUNDS, _REVISIONS = 60, 3


def noise_of(samples: Array) -> tuple[float, float]:
    """The noise's rms, and the rms of the white noise that would be as strong in a mean of several samples.

    Second differences vanish along a straight line, and their median ignores corners. A ripple cancels at some lag,
    and noise at none, so the least over the lags counts.
    """
    samples = samples[-_SAMPLES_FOR_NOISE:]
    levels = np.unique(samples)
    step = float(np.diff(levels).min()) if _FEWEST_LEVELS <= len(levels) <= len(samples) / 4 else 0.0
    quantisation = step / math.sqrt(12) if step * _FEWEST_LEVELS <= np.ptp(levels) else 0.0
    roughness = _roughness(samples, _LAGS)
    grows_from_one = roughness > _CURVED_TO_FOUR * _roughness(samples, [1])
    if grows_from_one and _roughness(samples, [8]) > _CURVED_TO_EIGHT * roughness:
        roughness = 0.0
    single = max(roughness, quantisation)
    blocks = samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).mean(axis=1)
    if single < _ROUNDING * np.ptp(levels):
        return 0.0, 0.0
    # Noise can be no more than wholly correlated within a block. The rest is the signal's curvature.
    return single, math.sqrt(_BLOCK) * min(_roughness(blocks, range(1, 5)), single)


def _roughness(samples: Array, lags: Iterable[int]) -> float:
    """The rms of the white noise that has the least of these lags' median second differences. Their variance is 6σ²."""
    differences = (samples[2 * lag :] - 2 * samples[lag:-lag] + samples[: -2 * lag] for lag in lags)
    medians = [np.median(abs(each)) for each in differences if len(each) > len(samples) * 3 / 4]
    return float(min(medians, default=0.0)) * _MEDIAN_TO_SIGMA / math.sqrt(6)


def denoised(times: Array, samples: Array, noise: float) -> tuple[Array, Array]:
    """The corners of the spline through evenly spaced `samples`, with white noise of this rms on them."""
    threshold = _SIGNIFICANT * noise
    knots = np.array([0, len(samples) - 1])
    for _ in range(_MOST_ROUNDS):
        added = _proven_corners(samples, knots, threshold)
        if not len(added):
            break
        knots = np.union1d(knots, added)
    # An early knot had several corners to stand for. Each now moves to its best place, or goes if it is not needed.
    for first in (1, 2) * _REVISIONS:
        kept = np.delete(knots, slice(first, -1, 2))
        knots = np.union1d(kept, _proven_corners(samples, kept, threshold))
    return times[knots], _fitted(samples, knots)


def _segments(knots: Array) -> tuple[Array, Array, Array]:
    """For each sample: its segment, and how many samples it lies from that one's start and end."""
    lengths = np.diff(knots)
    segment = np.append(np.repeat(np.arange(len(lengths)), lengths), len(lengths) - 1)
    before = np.arange(len(segment)) - knots[segment]
    return segment, before, lengths[segment] - before


def _fitted(samples: Array, knots: Array) -> Array:
    """The spline's values at its knots, by least squares."""
    from scipy.linalg import solveh_banded

    segment, before, after = _segments(knots)
    rising = before / (before + after)
    falling = 1 - rising

    def summed(at_start: Array, at_end: Array) -> Array:
        return np.bincount(segment, at_start, len(knots)) + np.bincount(segment + 1, at_end, len(knots))

    diagonal = summed(falling**2, rising**2)
    beside = np.bincount(segment, falling * rising, len(knots))
    moments = summed(falling * samples, rising * samples)
    return np.asarray(solveh_banded(np.array([diagonal, beside]), moments, lower=True))


def _proven_corners(samples: Array, knots: Array, threshold: float) -> Array:
    """In each segment, the corner that best explains what its own straight line leaves, if it passes the threshold."""
    segment, before, _ = _segments(knots)
    counts = np.bincount(segment)
    centred = before - (counts[segment] - 1) / 2
    slopes = np.bincount(segment, centred * samples) / np.maximum(np.bincount(segment, centred**2), 0.5)
    means = np.bincount(segment, samples) / counts
    residual = samples - means[segment] - slopes[segment] * centred
    # Summing twice gives the residual's product with the hinge max(corner − sample, 0), for every corner at once.
    product = np.append(0, residual.cumsum().cumsum()[:-1])
    # The hinge's squared norm, without the part that is a straight line.
    count = counts[segment].astype(float)
    beyond = count - 1 - before
    norm = before * (before + 1.0) * beyond * (beyond + 1) * (2 * before * beyond + count + 1)
    norm /= 6 * count * np.maximum(count**2 - 1, 1)
    match = np.where(norm > 0, abs(product) / np.sqrt(np.maximum(norm, 1e-300)), 0)
    best = np.maximum.reduceat(match, knots[:-1])
    return np.flatnonzero((match == best[segment]) & (match > threshold))
