"""Susceptibility against frequency, as a sum of terms that are each causal and passive, and its fit to a table."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.numerics import nonnegative_fit

# As (damping, lead). None is sharper than a ferrite's own.
_RESONANCES = [(damping, lead) for damping in (0.6, 1.2, 3.0) for lead in (0.0, damping)]
_BROAD = (0.8, 0.0)
HIGHEST = 2e8  # Hz. Above it tables show their fixtures' resonances, and count for less.
_LOSSLESS = 1e6  # A corner this many times above a table gives it permeability without loss.
_EXTRAPOLATED = 0.2  # the weight of an error where a table gives only the other part
# An error of μ″ counts relative to this many times μ″ itself, plus this share of |μ|, which is an analyser's floor.
_LOSS_SLACK, _LOSS_FLOOR = 3, 0.005
_LINEAR_BELOW = 0.1  # A part that is smaller than this is interpolated as it is, since it may pass through zero.


class Term(NamedTuple):
    """weight·(1 + lead·s) / (1 + damping·s + s²), with s = jf / frequency.

    Its loss, weight·(x·(damping − lead) + x³·lead) / |…|² at x = |s|, is never negative for 0 ≤ lead ≤ damping.
    A lead of 0 is Lorentz's resonance; damping 2 and lead 1 are Debye's relaxation.
    """

    weight: float
    frequency: float
    damping: float = 2.0
    lead: float = 1.0


def susceptibility(terms: tuple[Term, ...], frequency: Array) -> Array:
    """χ′ − jχ″, in the shape of `frequency`."""
    return _each(terms, frequency).sum(-1)


def _each(terms: tuple[Term, ...], frequency: Array) -> Array:
    weight, corner, damping, lead = _columns(terms)
    s = 1j * np.asarray(frequency, float)[..., None] / corner
    return weight * (1 + lead * s) / (1 + (damping + s) * s)


@lru_cache(maxsize=256)
def _columns(terms: tuple[Term, ...]) -> Array:
    return np.array(list(zip(*terms, strict=True)), float)


def fit_terms(frequency: Array, real: Array, loss: Array, resonances: bool = True) -> tuple[Term, ...]:
    """The terms whose 1 + χ follows μ′ = `real` and μ″ = `loss`. Either may be NaN where a table lacks it.

    Non-negative least squares picks a few terms from a fixed grid. Errors count relative to |μ|, and more where μ″ is
    small, as it sets a coil's Q there.
    """
    low, high = frequency[0], frequency[-1]
    # An even grid weighs every decade alike, and leaves no gap between rows for the curve to wander in.
    even = _logarithmic(low, high, per_decade=30)
    inside = np.concatenate([np.isfinite(_between(even, frequency, part, np.nan)) for part in (real, loss)])
    real, loss = (_between(even, frequency, part) for part in (real, loss))
    grid = _candidates(low, high, even[np.argmax(loss)] if resonances else None)

    size = np.maximum(np.hypot(real, loss), 1)
    size_of_loss = np.minimum(size, _LOSS_SLACK * np.abs(loss) + _LOSS_FLOOR * size)
    scale = np.concatenate([size, size_of_loss]) / np.where(inside, 1, _EXTRAPOLATED)
    scale *= np.tile(np.maximum(1, even / trusted_up_to(low)), 2)

    basis = _each(tuple(grid), even)
    matrix = np.vstack([basis.real, -basis.imag])
    target = np.concatenate([real - 1, loss])
    weights = nonnegative_fit(matrix / scale[:, None], target / scale)
    return tuple(
        Term(float(f"{weight:.6g}"), float(f"{term.frequency:.6g}"), *term[2:])
        for weight, term in zip(weights, grid, strict=True)
        if weight > 0
    )


def trusted_up_to(low: float) -> float:
    """The highest frequency that counts in full, of a table that starts at `low`. Its first decade always does."""
    return max(HIGHEST, 10 * low)


def _candidates(low: float, high: float, peak: float | None) -> list[Term]:
    """No corner lies below the table, so μ′ levels off towards direct current.

    Sharp terms lie only about the `peak` of μ″, and without one there are only relaxations.
    """
    grid = [Term(1.0, corner) for corner in _logarithmic(low, 100 * high, per_decade=4)]
    grid.append(Term(1.0, _LOSSLESS * high))
    if peak is not None:
        peak = max(peak, 10 * low)
        about_peak = _logarithmic(peak / 5, 4 * peak, per_decade=8)
        grid += [Term(1.0, corner, *shape) for corner in about_peak for shape in _RESONANCES]
        grid += [Term(1.0, corner, *_BROAD) for corner in _logarithmic(peak, 3 * high, per_decade=5)]
    return grid


def fit_error(fitted: Array, frequency: Array, real: Array, loss: Array) -> Array:
    """|Δμ| / |μ| at the rows where the table gives both parts, one of them perhaps between its rows."""
    table = _between(frequency, frequency, real, np.nan) - 1j * _between(frequency, frequency, loss, np.nan)
    error = np.abs(fitted - table) / np.maximum(np.abs(table), 1)
    return error[np.isfinite(error)]


def _logarithmic(low: float, high: float, per_decade: int) -> Array:
    return np.geomspace(low, high, int(per_decade * np.clip(np.log10(high / low), 1, 15)) + 2)


def _between(wanted: Array, frequency: Array, part: Array, outside: float | None = None) -> Array:
    """A part between its rows, as a power law where it is large. Above them it falls as 1/f, or is `outside`."""
    from scipy.interpolate import PchipInterpolator

    known = np.isfinite(part)
    rows, places = np.log(frequency[known]), np.log(wanted)
    curve = PchipInterpolator(rows, np.arcsinh(part[known] / _LINEAR_BELOW))
    values = curve(np.clip(places, rows[0], rows[-1]))
    if outside is not None:
        values[(places < rows[0]) | (places > rows[-1])] = outside
    return _LINEAR_BELOW * np.sinh(values) * np.minimum(1, frequency[known][-1] / wanted)
