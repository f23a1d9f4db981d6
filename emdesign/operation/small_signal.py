"""A model's linear solve at the harmonics of an operating point, and what can be read off it.

Shapes: F frequencies of the operating point, K orders of each, W windings, S sections of the cores, Q pieces of a core.
"""

import math
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Assembly
from emdesign.operation.field_model import FieldModel
from emdesign.solvers import Response
from emdesign.solvers.response import in_mode
from emdesign.study.settings import MOST_FREQUENCIES

_STEEPEST = 2.0  # No eddy loss grows faster than the square of the frequency.
_TINY = 1e-300
# A core's pieces are gathered where their flux densities lie within this ratio, which moves a loss by under 0.3 %.
_PIECE_RATIO, _FEW_PIECES, _FAINTEST_PIECE = 1.1, 24, 0.01


class SmallSignal:
    """Solves at `orders` (K,) times `frequency` (F,), order by order, and at 0 Hz too if it is `with_direct`."""

    def __init__(
        self, assembly: Assembly, model: FieldModel, frequency: Array, orders: Array, with_direct: bool
    ) -> None:
        if len(frequency) * len(orders) > MOST_FREQUENCIES:
            raise BuildError(f"the frequencies' harmonics number more than the limit of {MOST_FREQUENCIES:,}.")
        self.assembly, self.model, self.frequency, self.orders = assembly, model, frequency, orders
        solved_at = frequency if len(orders) == 1 else np.outer(orders, frequency).ravel()
        self.solved_at = np.append(solved_at, 0.0) if with_direct else solved_at
        self.response = model.solve(assembly, self.solved_at)
        self._equivalents: dict[tuple[bytes, float], Array] = {}
        self._latest = self.solved_at.tobytes(), self.response
        self._fields: dict[bytes, list[tuple[Array, Array]]] = {}

    @property
    def fundamentals(self) -> Array:
        """For each solved frequency, the index of the one whose harmonic it is."""
        return np.arange(len(self.solved_at)) % len(self.frequency)

    def at(self, frequency: Array) -> Response:
        """The linear response at any frequencies. The latest is kept, since a curve asks for it at every current."""
        if (key := frequency.tobytes()) != self._latest[0]:
            self._latest = key, self.model.solve(self.assembly, frequency)
        return self._latest[1]

    @cached_property
    def direct(self) -> Response:
        """A linear response whose last frequency is 0 Hz."""
        return self.response if self.solved_at[-1] == 0 else self.model.solve(self.assembly, np.zeros(1))

    def over_harmonics(self, resistance: Array, pattern: Array, orders: Array, shares: Array) -> Array:
        """(F,): the loss of one ampere rms, of whose square each of the `orders` has a share.

        Between the solved orders, and beyond the last, the resistance goes as a power of the frequency.
        """
        count = len(self.frequency)
        solved = in_mode(resistance[: count * len(self.orders)], pattern)
        if len(self.orders) == 1:
            return solved
        rising = self.orders.argsort()
        places = np.log(self.orders[rising])
        levels = np.log(np.maximum(solved, _TINY)).reshape(-1, count)[rising]
        slopes = (levels[1:] - levels[:-1]) / (places[1:] - places[:-1])[:, None]
        beyond = np.minimum(np.maximum(slopes[-1:], 0), _STEEPEST)
        slopes = np.concatenate([slopes, beyond])
        wanted = np.maximum(np.log(orders), places[0])
        below = places.searchsorted(wanted, "right") - 1
        distances = (wanted - places[below])[:, None]
        interpolated = np.exp(levels[below] + slopes[below] * distances)
        return shares @ np.where(interpolated > 2 * _TINY, interpolated, 0)

    def section_flux(self, currents: Array, order: float = 1.0) -> Array:
        """(F, S): the size of the flux density that `currents` drive, at the solved order nearest to `order`."""
        count = len(self.frequency)
        first = 0 if order == 1 else count * int(abs(np.log(self.orders / order)).argmin())
        return abs(self.response.section_flux_density[first : first + count] @ currents)

    def direct_flux(self, currents: Array) -> Array:
        """(S,): the same at 0 Hz."""
        return abs(self.direct.section_flux_density[-1] @ currents)

    def direct_equivalent(self, currents: Array, order: float) -> Array:
        """(F,): the direct currents that drive the same flux, over these. At high frequency μ and the flux are less."""
        if (key := (currents.tobytes(), order)) not in self._equivalents:
            self._equivalents[key] = ratio_of_fluxes(self.section_flux(currents, order), self.direct_flux(currents))
        return self._equivalents[key]

    def core_field(self, currents: Array) -> list[tuple[Array, Array]]:
        """For each core, its pieces' volumes (Q,) and their flux densities at the first frequency."""
        if self.response.core_field is None:
            raise BuildError(f"{self.model.name} gives no field in the core, which this core's loss needs.")
        if (key := currents.tobytes()) not in self._fields:
            self._fields[key] = self.response.core_field(currents)
        return self._fields[key]

    def direct_field(self, currents: Array) -> list[tuple[Array, Array]]:
        """The same at 0 Hz, with the shape that it has at the first frequency."""
        gain = ratio_of_fluxes(self.direct_flux(currents), self.section_flux(currents)[0])
        return [(volumes, gain * flux_density) for volumes, flux_density in self.core_field(currents)]


def ratio_of_fluxes(flux_density: Array, reference: Array) -> Array:
    """Of the rms over the sections, of (…, S) to (S,). It is 1 where the reference has no flux."""
    square = reference @ reference
    if not square:
        return np.ones(flux_density.shape[:-1])
    return np.sqrt((flux_density * flux_density).sum(axis=-1) / square)


def gathered(volumes: Array, *fields: Array) -> tuple[Array, ...]:
    """Fewer pieces: the volumes of those whose `fields` are alike, and each field's rms in them."""
    if len(volumes) <= _FEW_PIECES:
        return volumes, *fields
    steps = math.ceil(-math.log(_FAINTEST_PIECE, _PIECE_RATIO)) + 1
    piece = np.zeros(len(volumes), int)
    for field in fields:
        share = np.maximum(field / (field.max() or 1.0), _FAINTEST_PIECE)
        piece = steps * piece + (np.log(share) / -math.log(_PIECE_RATIO)).astype(int)
    totals = np.bincount(piece, volumes)
    present = totals > 0
    squares = (np.bincount(piece, volumes * field * field)[present] for field in fields)
    return totals[present], *(np.sqrt(square / totals[present]) for square in squares)
