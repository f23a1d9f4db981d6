"""The core under direct currents. The field minimises the co-energy ∫∫ B·dH dV, which is convex.

Shapes: the core has C cells with Q quadrature points each.
"""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials.core import Magnetisation
from emdesign.solvers.newton import interpolated_start, minimise_energy
from emdesign.solvers.prisms.correction import CorrectionSpace

_CONVERGED = 1e-8  # of the energy, that a step would still gain: the field is then good to 1e-4
_TINY = 1e-100  # A/m: a field that has a direction, and whose powers are still numbers


@dataclass(frozen=True)
class BiasField:
    """H (C, Q, 3) in the core, and the relative permeabilities (C, Q) that a small signal then sees."""

    field: Array
    direction: Array
    along: Array  # dB/dH
    across: Array  # B/H

    @classmethod
    def on(cls, curve: Magnetisation, field: Array) -> "BiasField":
        strength = np.sqrt(np.einsum("cqk,cqk->cq", field, field)) + _TINY
        flux_density, slope = curve.flux_density(MU0 * strength)
        return cls(field, field / strength[..., None], slope, flux_density / (MU0 * strength))

    @property
    def induction(self) -> Array:
        """(C, Q, 3): B/μ0."""
        return self.across[..., None] * self.field


class _PrismCoEnergy:
    """The `ConvexEnergy` of a core, from a first `state`."""

    def __init__(self, space: CorrectionSpace, curve: Magnetisation, state: Array) -> None:
        self._space = space
        self._curve = curve
        self.state = state
        self._air_load = space.air_load(self.state)
        self.bias = BiasField.on(curve, space.in_core(self.state))

    def find_direction(self) -> float | None:
        space, bias = self._space, self.bias
        load = self._air_load + space.core_load(bias.induction)
        self._step = -space.system(bias.direction, bias.along, bias.across).solve(load)
        decrement = -float(self._step @ load)
        if decrement <= _CONVERGED * (self.state @ load):
            return None
        self._air_change = space.air_load(self._step)
        self._change = space.in_core(self._step)
        return decrement

    def slope(self, length: float) -> float:
        self._trial = BiasField.on(self._curve, self.bias.field + length * self._change)
        in_air = self._step @ (self._air_load + length * self._air_change)
        in_core = np.einsum("cq,cqk,cqk->", self._space.volumes, self._trial.induction, self._change)
        return float(in_air + in_core)

    def curvature(self, length: float) -> float:
        trial = self._trial
        whole = np.einsum("cqk,cqk->cq", self._change, self._change)
        parallel = np.einsum("cqk,cqk->cq", self._change, trial.direction) ** 2
        density = trial.across * (whole - parallel) + trial.along * parallel
        return float(self._step @ self._air_change + np.vdot(self._space.volumes, density))

    def advance(self, length: float) -> None:
        self.bias = self._trial
        self.state = self.state + length * self._step
        self._air_load = self._air_load + length * self._air_change


class BiasFields:
    """Solves one core for one set of direct currents after another. Each starts from the nearest before it."""

    def __init__(self, space: CorrectionSpace, curve: Magnetisation) -> None:
        self._space = space
        self._curve = curve
        self._states = [np.zeros(space.size)]

    def at(self, currents: Array) -> BiasField:
        """For direct `currents` (W,)."""
        given = slice(-len(currents), None)
        start = interpolated_start([state[given] for state in self._states], self._states, currents).copy()
        start[given] = currents
        energy = _PrismCoEnergy(self._space, self._curve, start)
        minimise_energy(energy)
        self._states.append(energy.state)
        return energy.bias
