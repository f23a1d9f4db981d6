"""The magnetic charges that the modes of `modes` are made of, and the integrals between each two of them.

Lengths are in units of the current sheet's radius, and the rod has the radius b. There are four kinds of pole:

- a *disc* of radius 1, which ends a current sheet;
- a *ring* of radius 1, which ends a stretch of axial dipoles;
- a *face* of radius b, which ends the rod's uniform magnetisation;
- a *step* in the charge on the rod's side.

Each lies at a height, and has a mirror image below z = 0. Two poles act through 1/4πd, which is integrated in closed
form over r and z, and by Gauss's rule over the azimuth φ. Where two modes overlap, |z| and its integrals play the
part of 1/4πd. All is tabulated at import, so that a design costs a few small matrix products.
"""

from math import pi

import numpy as np

from emdesign.arrays import Array
from emdesign.numerics import gauss

DISC, RING, FACE, STEP = range(4)
SHEET_HEIGHTS, ROD_HEIGHTS = 5, 7  # how many there are; the sheet's come first
_HEIGHTS = SHEET_HEIGHTS + ROD_HEIGHTS
# Each pole's kind, and the number of its height.
POLES = [
    *((DISC, height) for height in range(SHEET_HEIGHTS)),
    *((RING, height) for height in range(3)),
    (FACE, SHEET_HEIGHTS),
    *((STEP, height) for height in range(SHEET_HEIGHTS, _HEIGHTS)),
]

# The functions of two poles' axial distance z that the integrals consist of. Let two points on the poles' rims be ρ
# apart across the axis, and d in all. U0, U1 and U2 are the means over φ of 1 / (d + |z|), weighted by 1/2,
# (1 − cos φ)/2 and π·sin²φ. A0, A1 and A2 are the same of arsinh(z/ρ). A leading Z multiplies by z.
# Each name here is a unit vector, so that the formulas below become tables of coefficients.
_U0, _U1, _U2, _A0, _A1, _, _ABS, _Z_ABS = np.eye(16)[:8]
_Z_U0, _Z_U1, _, _Z_A0, _, _, _, _ZZ_ABS = np.eye(16)[8:]
# Their factors that depend on the design, as unit vectors again: 1, b, b², b⁴, 1/b² and the pitch squared.
_ONE, _B, _B2, _B4, _OVER_B2, _PITCH2 = np.eye(6)[..., None]

_COUPLINGS = {
    (DISC, DISC): _ONE * (_U2 + pi / 2 * _ABS),
    (DISC, RING): _ONE * (_U1 + _ABS / 4),
    (DISC, FACE): _B2 * (_U2 + pi / 2 * _ABS),
    (DISC, STEP): (_ONE - _B) / 2 * (_Z_U0 + _A0) + _B / 2 * (_Z_U1 + _A1) + _ONE * _Z_ABS / 4,
    (RING, FACE): _B * _U1 - (_B - _B2) * _U0,
    (RING, STEP): _ONE * _A0 / (2 * pi),
    (FACE, FACE): _B4 * _U2,
    (FACE, STEP): _B2 / 2 * (_Z_U1 + _A1),
    (STEP, STEP): _B2 / pi * _U1 + _ONE * (_ABS - 2 * _Z_A0) / (4 * pi),
}
_OVERLAPS = {
    (DISC, DISC): (_PITCH2 * _ABS - _ONE * _ZZ_ABS) / 12,  # the first term turns the integral into a sum over the turns
    (RING, RING): _ONE * _ABS / 2,
    (FACE, FACE): _B2 * _ABS * pi / 2,
    (FACE, STEP): _ONE * _Z_ABS / 4,
    (STEP, STEP): (_ONE * _ABS / 16 - _OVER_B2 * _ZZ_ABS / 12) / pi,  # the first term is the radial magnetisation's
}


def _with_mirror_image(kinds: tuple[int, int], formula: Array) -> Array:
    """(factors, functions, 2): at the direct distance and at the image's. A charge's image has the other sign."""
    sign = 1 if STEP in kinds else -1
    # Twice, for the lower half; and negative, since a field is minus its potential's gradient.
    return -2 * np.stack([formula, sign * formula], axis=-1)


_LISTED = [_with_mirror_image(*each) for each in (*_COUPLINGS.items(), *_OVERLAPS.items())]
# (formulas · functions · 2, factors). The last formula is 0, for the pairs that are not listed.
_FORMULAS = np.hstack([*_LISTED, np.zeros_like(_LISTED[0])]).reshape(len(_ONE), -1).T

# Every pair of heights has two distances: the direct one, and that to the mirror image.
_FIRST, _SECOND = np.triu_indices(_HEIGHTS)
_PICK = np.eye(_HEIGHTS)
_TO_DISTANCES = np.vstack([_PICK[_FIRST] - _PICK[_SECOND], _PICK[_FIRST] + _PICK[_SECOND]])

# The azimuth is φ = πt², which crowds the points where two rims come close.
_T, _T_WEIGHTS = gauss(10)
_PHI = pi * _T**2
_VERSINE = 1 - np.cos(_PHI)
_WEIGHTINGS = np.array([np.full_like(_PHI, 1 / 2), _VERSINE / 2, pi * np.sin(_PHI) ** 2])
_MEANS = _WEIGHTINGS * 2 * _T * _T_WEIGHTS  # dφ/π is 2t·dt


def _squared_across() -> Array:
    """(points · distances, 4): ρ² = (r1 − r2)² + 2·r1·r2·(1 − cos φ), by its terms in 1, b, b² and (1 − b)²."""
    on_rod = np.sum([_FIRST >= SHEET_HEIGHTS, _SECOND >= SHEET_HEIGHTS], axis=0)
    on_rod = np.tile(on_rod, 2)
    chords = [np.outer(2 * _VERSINE, on_rod == count) for count in range(3)]
    gaps = np.outer(np.ones_like(_PHI), on_rod == 1)
    return np.reshape([*chords, gaps], (4, -1)).T


def _entries(formulas: dict[tuple[int, int], Array], first_number: int) -> Array:
    """(poles, poles): where each pair's integral stands in the flattened table (formulas, pairs of heights)."""
    kinds, heights = np.transpose(POLES)
    formula = np.full((4, 4), len(_LISTED))
    for number, (one, other) in enumerate(formulas, first_number):
        formula[one, other] = formula[other, one] = number
    distance = np.zeros((_HEIGHTS, _HEIGHTS), int)
    distance[_FIRST, _SECOND] = distance[_SECOND, _FIRST] = np.arange(len(_FIRST))
    rows = formula[np.ix_(kinds, kinds)]
    columns = distance[np.ix_(heights, heights)]
    return rows * len(_FIRST) + columns


_SQUARED_ACROSS = _squared_across()
_ENTRIES = np.vstack([_entries(_COUPLINGS, 0), _entries(_OVERLAPS, len(_COUPLINGS))])


def pole_integrals(heights: list[float], pitch: float, b: float) -> Array:
    """(2 · poles, poles): the couplings and, below them, the overlaps of each pole with another and its mirror image.

    Args:
        heights: The sheet's, and then the rod's.
        pitch: Of the turns.
        b: The rod's radius.
    """
    z = _TO_DISTANCES.dot(heights)[None]
    absolute = np.abs(z)
    gap = 1 - b
    squared_across = _SQUARED_ACROSS.dot((1.0, b, b**2, gap**2)).reshape(len(_PHI), -1)
    total = np.sqrt(squared_across + z * z) + absolute  # d + |z|
    inverses = _MEANS.dot(1 / total)
    # 2·arsinh(|z|/ρ) is ln((d + |z|)² / ρ²).
    logarithms = np.log(total * total / squared_across)
    arsinhs = _MEANS.dot(logarithms) * np.copysign(0.5, z)
    functions = np.concatenate([inverses, arsinhs, absolute, absolute * z])
    functions = np.concatenate([functions, functions * z]).reshape(-1, len(_FIRST))

    factors = (1.0, b, b**2, b**4, b**-2, pitch**2)
    coefficients = _FORMULAS.dot(factors).reshape(-1, len(functions))
    return coefficients.dot(functions).take(_ENTRIES)
