"""A saturating part against the direct current in it.

Shapes: F frequencies, N currents of a table, Q pieces of a core.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.materials.core import Magnetisation
from emdesign.operation.converter import Linkage
from emdesign.solvers import Response

# Of the field Jₛ/μr: close round the knee, and from there to where any core is as air.
_FIELDS = np.concatenate([[0.0], np.geomspace(0.01, 30, 110, endpoint=False), np.geomspace(30, 1e7, 40)])
# Gauss–Chebyshev nodes and weights of the second kind, close enough to find a ferrite's knee within a swing.
_CYCLE_POINTS = 200
_ANGLES = np.pi * np.arange(1, _CYCLE_POINTS + 1) / (_CYCLE_POINTS + 1)
_COSINES = np.cos(_ANGLES)
_WEIGHTS = 2 / (_CYCLE_POINTS + 1) * np.sin(_ANGLES) ** 2


@dataclass(frozen=True)
class BiasTable:
    """(N,) each, from 0 A upwards, and straight between the points."""

    current: Array
    inductance: Array  # incremental, at the first frequency
    linear_current: Array  # which would drive the same flux through a core that stayed linear
    peak_flux_density: Array

    @property
    def linkage(self) -> Linkage:
        current, inductance = self.current, self.inductance
        means = np.sqrt(inductance[1:] * inductance[:-1])
        linkage = ((current[1:] - current[:-1]) * means).cumsum()
        # It is odd in the current.
        both_currents = np.concatenate([-current[:0:-1], current])
        both_linkages = np.concatenate([-linkage[::-1], [0.0], linkage])
        return Linkage(both_currents, both_linkages)

    def as_linear(self, current: Array) -> Array:
        """`linear_current`, for currents of either sign."""
        return np.copysign(np.interp(abs(current), self.current, self.linear_current), current)


class Characteristic(Protocol):
    """Currents are in amperes of one `pattern` (W,) of direct currents in the windings."""

    pattern: Array

    def table(self, least: float, greatest: float) -> BiasTable:
        """One that is accurate between these currents."""

    def mean_response(self, trough: Array, crest: Array) -> Response:
        """The fundamental's, at the solved frequencies, for a current that swings between these, each (F,)."""

    def incremental(self, current: float, frequency: Array) -> Response:
        """About one current, at any frequencies."""

    def flux_density(self, table: BiasTable, current: Array) -> list[tuple[Array, Array]]:
        """For each core, its pieces' volumes (Q,) and their flux densities (…, Q) at each `current` (…)."""

    def uncertainty(self, current: float) -> float:
        """How wrong saturation may leave the inductance at a current, as a share of it."""

    def saturation_current(self) -> float | None:
        """That lowers the magnetising inductance by 20 %, or None if a core that adds too little never does."""


@lru_cache(maxsize=64)
def tabulated(curve: Magnetisation) -> tuple[Array, Array, Array]:
    """μ0·H, B and dB/d(μ0·H) along a B–H curve."""
    initial = float(curve.flux_density(np.zeros(1))[1][0])
    field = _FIELDS * curve.saturation_flux_density / initial
    return field, *curve.flux_density(field)


def cycle_points(trough: Array, crest: Array) -> tuple[Array, Array]:
    """The sizes (F, n) of a swinging current, and the weights (n,) of the incremental response at them.

    The fundamental of a sine's flux sees the response about middle + amplitude·x, weighted by (2/π)·√(1 − x²).
    """
    middle = (crest + trough)[:, None] / 2
    amplitude = (crest - trough)[:, None] / 2
    return abs(middle + amplitude * _COSINES), _WEIGHTS
