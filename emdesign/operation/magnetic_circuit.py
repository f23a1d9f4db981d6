"""Saturation from one linear solve: the field in the core keeps its shape, and each piece follows the B–H curve.

Where the windings' ampere-turns are spent in the core alone, as in a toroid, Ampère's law fixes H. A piece of volume V,
with the flux density b for one ampere in the linear core, then takes V·b²·(1 − μ_Δ/μ)/(μ0·μ) from the incremental
inductance. For an evenly wound ring that is exact.

Elsewhere air fixes the flux's path, and so B. At the flux of a linear current x, each piece adds the reluctance
V·b²·(1/μ_Δ − 1/μ)/(μ0·L²), and its extra field takes the current V·b·ΔH/L. That is Ritz's method with one function.

Shapes: F frequencies, W windings, N currents of the table, Q pieces of a core.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.roles import Role
from emdesign.operation.characteristic import BiasTable, cycle_points, tabulated
from emdesign.operation.small_signal import SmallSignal, gathered
from emdesign.solvers import Response
from emdesign.solvers.response import in_mode

SATURATED = 0.2  # the fall of inductance that defines the saturation current
_CLOSED = 0.97, 1.6  # A core whose energy is within these multiples of its closed path's has no gap.
# benchmarks/saturation.py checks these against solved B–H curves. An open core's current is right to this share.
CURRENT_UNCERTAINTY = 0.07
# A closed core's error goes as the square of the spread of its sections' flux, which grows as μ falls.
_SPREAD_ERROR = 0.6
# A mesh's linear field is singular at a core's corners, and the real flux goes round a corner that saturates. So no
# piece saturates as if it had more than this multiple of the flux density in the fullest section.
_CROWDING = 1.05


class MagneticCircuit:
    """A `Characteristic`."""

    def __init__(self, linear: SmallSignal, role: Role, pattern: Array) -> None:
        self.linear, self.role, self.pattern = linear, role, pattern
        static = linear.direct.inductance[-1]
        self._modes = (pattern,) if (pattern == role.magnetising).all() else (pattern, role.magnetising)
        self._inductances = np.array([in_mode(static, mode) for mode in self._modes])
        # For each core: its volumes (Q,), and each mode's flux densities (Q,). The magnetising mode is last.
        self._pieces = []
        for of_modes in zip(*map(linear.direct_field, self._modes), strict=True):
            volumes, flux_densities = zip(*of_modes, strict=True)
            self._pieces.append(gathered(volumes[0], *flux_densities))
        self._cores = [region.material for region in linear.assembly.cores]
        self._sections = linear.direct_flux(pattern)

        pieces = zip(self._cores, self._pieces, strict=True)
        in_cores = sum(volumes @ b**2 / (MU0 * core.mu_r.real) for core, (volumes, b, *_) in pieces)
        closed = self._of_closed_paths(pattern)
        least, most = _CLOSED
        self.closes = bool(closed) and least < in_cores / closed < most
        # (N,), (N,) and (modes, N)
        self._current, self._linear_current, self._reluctance = self._by_ampere() if self.closes else self._by_flux()

    def _of_closed_paths(self, currents: Array) -> float:
        """The inductance μ0·μ·(Σ N·i)²/C1 of the flux that stays within a part's one core."""
        inductance, remaining = 0.0, iter(currents.tolist())
        for part in self.linear.assembly.parts:
            ampere_turns = sum(winding.turns * next(remaining) for winding in part.windings)
            if len(part.cores) == 1:
                (core,) = part.cores
                inductance += MU0 * core.material.mu_r.real * ampere_turns**2 / core.core_factor
        return inductance

    def _by_ampere(self) -> tuple[Array, Array, Array]:
        field, _, slope = self._curve_of_first
        current = field * slope[0] / self._densest
        flux = np.zeros(len(current))
        lost = np.zeros((len(self._modes), len(current)))
        squares = np.zeros(len(self._modes))
        for core, (volumes, *b) in zip(self._cores, self._pieces, strict=True):
            weights = volumes * np.square(b)
            squares += weights.sum(axis=1)
            if core.magnetisation is None:
                flux += current * weights[0].sum()
                continue
            field, flux_density, slope = tabulated(core.magnetisation)
            local = np.outer(current, b[0] / slope[0])
            flux += np.interp(local, field, flux_density) @ (volumes * b[0])
            remaining = np.interp(local, field, slope) / slope[0]
            lost += weights @ (1 - remaining).T
        closed = np.minimum([self._of_closed_paths(mode) for mode in self._modes], self._inductances)
        unbiased = self._inductances[:, None]
        inductance = unbiased - (closed / squares)[:, None] * lost
        return current, flux / squares[0], 1 / inductance - 1 / unbiased

    def _by_flux(self) -> tuple[Array, Array, Array]:
        highest = _CROWDING * self._sections.max() if self.linear.model.solver.saturates else np.inf
        _, flux_density, _ = self._curve_of_first
        linear_current = flux_density / min(self._densest, highest)
        current = linear_current.copy()
        reluctance = np.zeros((len(self._modes), len(current)))
        for core, (volumes, *b) in zip(self._cores, self._pieces, strict=True):
            if core.magnetisation is not None:
                field, flux_density, slope = tabulated(core.magnetisation)
                local = np.outer(linear_current, np.minimum(b[0], highest))
                extra_field = np.interp(local, flux_density, field - flux_density / slope[0])
                current += extra_field @ (volumes * b[0]) / (MU0 * self._inductances[0])
                extra_reluctivity = np.interp(local, flux_density, 1 / slope - 1 / slope[0])
                reluctance += (volumes * np.square(b)) @ extra_reluctivity.T
        return current, linear_current, reluctance / (MU0 * self._inductances[:, None] ** 2)

    @cached_property
    def _first(self) -> int:
        """The core that saturates first."""
        pieces = zip(self._cores, self._pieces, strict=True)
        loads = [
            b.max() / core.magnetisation.saturation_flux_density if core.magnetisation else -1
            for core, (_, b, *_) in pieces
        ]
        return int(np.argmax(loads))

    @property
    def _densest(self) -> float:
        """The highest flux density in that core, for an ampere."""
        _, flux_density, *_ = self._pieces[self._first]
        return float(flux_density.max())

    @property
    def _curve_of_first(self) -> tuple[Array, Array, Array]:
        curve = self._cores[self._first].magnetisation
        assert curve is not None
        return tabulated(curve)

    @cached_property
    def _falls(self) -> Array:
        """(N,): of the magnetising inductance."""
        return 1 - 1 / (1 + self._reluctance[-1] * self._inductances[-1])

    def fall(self, current: float) -> float:
        """The share of the magnetising inductance that a current takes."""
        return float(np.interp(current, self._current, self._falls))

    def uncertainty(self, current: float) -> float:
        fall = self.fall(current)
        if self.closes:
            return float(self._closed_uncertainty(fall))
        beyond = self.fall((1 + CURRENT_UNCERTAINTY) * current)
        # Once the whole core is saturated, what is left is a coil in air, of which this knows nothing.
        return max((beyond - fall) / (1 - beyond), fall**2)

    def _closed_uncertainty(self, fall: Array | float) -> Array:
        spread = np.ptp(self._sections) / self._sections.mean() / (1 - fall)
        return np.asarray(_SPREAD_ERROR * spread**2 * fall)

    def saturation_current(self) -> float | None:
        """Ampère's law leaves an unevenly wound ring too much inductance, so its whole uncertainty is taken off."""
        falls = self._falls
        if falls.max() <= SATURATED:
            return None
        if self.closes:
            falls = 1 - (1 - falls) / (1 + self._closed_uncertainty(falls))
        return float(np.interp(SATURATED, np.maximum.accumulate(falls), self._current))

    def table(self, least: float = 0.0, greatest: float = 0.0) -> BiasTable:
        return self._table

    @cached_property
    def _table(self) -> BiasTable:
        unbiased = in_mode(self.linear.response.inductance[0], self.pattern)
        inductance = unbiased / (1 + unbiased * self._reluctance[0])
        return BiasTable(self._current, inductance, self._linear_current, self._linear_current * self._sections.max())

    def flux_density(self, table: BiasTable, current: Array) -> list[tuple[Array, Array]]:
        found = []
        for core, (volumes, b, *_) in zip(self._cores, self._pieces, strict=True):
            if self.closes and core.magnetisation is not None:
                field, flux_density, slope = tabulated(core.magnetisation)
                local = current[..., None] * b / slope[0]
                size = np.interp(abs(local), field, flux_density)
                found.append((volumes, np.copysign(size, local)))
            else:
                found.append((volumes, table.as_linear(current)[..., None] * b))
        return found

    def mean_response(self, trough: Array, crest: Array) -> Response:
        currents, weights = cycle_points(trough, crest)
        reluctances = []
        for added, unbiased in zip(self._reluctance, self._inductances, strict=True):
            inductance = 1 / (1 / unbiased + added)
            mean = np.interp(currents, self._current, inductance) @ weights
            reluctances.append((1 / mean - 1 / unbiased)[self.linear.fundamentals])
        return self._with_reluctance(self.linear.response, np.array(reluctances))

    def incremental(self, current: float, frequency: Array) -> Response:
        reluctances = np.array([[np.interp(abs(current), self._current, added)] for added in self._reluctance])
        return self._with_reluctance(self.linear.at(frequency), reluctances)

    @cached_property
    def _projections(self) -> Array:
        """(modes, W, W): where each mode's reluctance acts. Every part is magnetised alike."""
        parts, magnetising = len(self.linear.assembly.parts), self.role.magnetising
        others = (np.roll(magnetising, part * len(magnetising) // parts) for part in range(1, parts))
        of_parts = np.array([magnetising, *others])
        if len(self._modes) == 1:
            return (of_parts.T @ of_parts)[None]
        leaking = self.pattern - of_parts.T @ (of_parts @ self.pattern) / (magnetising @ magnetising)
        return np.array([np.outer(leaking, leaking), of_parts.T @ of_parts])

    def _with_reluctance(self, linear: Response, reluctances: Array) -> Response:
        """With a reluctance (modes, F) in series with the core's, in each mode."""
        added = np.einsum("mf,mvw->fvw", reluctances, self._projections)
        omega = 2 * np.pi * linear.frequency[:, None, None]
        inductance = linear.inductance - 1j * linear.core_resistance / np.where(omega, omega, 1)
        # The currents that would drive the same flux through the linear core, for an ampere in each winding.
        stiffer = np.eye(len(self.pattern)) + added @ inductance
        transfer = 1 / stiffer if len(self.pattern) == 1 else np.linalg.inv(stiffer)
        inductance = inductance @ transfer
        core_resistance = omega * (0 - inductance.imag)

        def split_resistance() -> Array:
            parts = np.array(list(linear.resistances.values()))
            regions = len(parts) - len(self.pattern)
            parts[:regions] = (transfer.conj().mT @ parts[:regions] @ transfer).real
            return parts

        def driven(field: Callable[..., Any] | None) -> Any:
            return field and (lambda currents, *points: field(transfer[0].real @ currents, *points))

        return replace(
            linear,
            resistance=linear.resistance - linear.core_resistance + core_resistance,
            inductance=inductance.real,
            core_resistance=core_resistance,
            section_flux_density=linear.section_flux_density @ transfer,
            split_resistance=split_resistance,
            core_field=driven(linear.core_field),
            field_mesh=driven(linear.field_mesh),
            field_at=driven(linear.field_at),
        )
