"""Cores along their B–H curves: the field of direct currents, and the small-signal cores about it.

Gradients at the quadrature points (T, Q) of a core's triangles are complex numbers. The relative reluctivity there is
a tensor: μ0·H/B across the flux, and μ0·dH/dB along it.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials.core import Magnetisation
from emdesign.solvers.fe2d import triangles
from emdesign.solvers.fe2d.eddy import EddyProblem
from emdesign.solvers.fe2d.factor import Factor
from emdesign.solvers.fe2d.system import ElementGroup
from emdesign.solvers.fe2d.wires import AIR_TERM
from emdesign.solvers.newton import interpolated_start, minimise_energy

TOLERANCE = 1e-3  # of the last step, in the energy norm
_WITH_LAST_TANGENT = 2e-4  # the same for a step along the tangent before, which leaves more of the error
_TINY = 1e-300  # keeps 0/0 away where there is no flux
_LEAST_RANGE = 1e-12  # between the initial reluctivity and air's, for a core that is no better than air


class Magnetiser:
    """Solves one problem for one direct load after another. Each starts from the fields of the nearest before it.

    Args:
        eddy: The problem with linear regions.
        curves: The B–H curve of each region that has one, by its number.
    """

    def __init__(self, eddy: EddyProblem, curves: dict[int, Magnetisation]) -> None:
        self._eddy = eddy
        self._cores = {number: _SaturatingCore(eddy, number, curve) for number, curve in curves.items()}
        self._linear = [elements for number, elements in eddy.regions.items() if number not in curves]
        self._loads = [np.zeros(eddy.size)]
        self._fields = [np.zeros(eddy.size)]

    def about(self, load: Array) -> tuple[Array, dict[int, ElementGroup]]:
        """The field (size,) of a `load` (size,), and the elements of every region for small signals about it."""
        field = self._fields[0]
        if load.any():
            start = interpolated_start(self._loads, self._fields, load)
            energy = _StaticEnergy(self._eddy, self._linear, list(self._cores.values()), load, start)
            minimise_energy(energy)
            field = energy.field
            self._loads.append(load)
            self._fields.append(field)
        incremental = {number: core.incremental(field) for number, core in self._cores.items()}
        return field, self._eddy.regions | incremental


class _SaturatingCore:
    """One region's share of the energy, at the field so far and along a step from it."""

    def __init__(self, eddy: EddyProblem, number: int, curve: Magnetisation) -> None:
        self._eddy = eddy
        self._number = number
        self._curve = curve
        self._cells = eddy.region_cells[number]
        self._dofs = eddy.mesh.dofs[self._cells]
        self._weight = eddy.weight[self._cells]
        self._measure = self._weight * eddy.mesh.areas[self._cells]
        self._slopes = triangles.basis_gradients(eddy.mesh, self._cells)

    def start_at(self, field: Array) -> None:
        """Move to a `field` (size,)."""
        self._move_to(self._gradient_of(field))

    def _gradient_of(self, field: Array) -> Array:
        local = field[self._dofs][:, None]
        return (local @ self._slopes)[:, 0]

    def _move_to(self, gradient: Array) -> None:
        self._gradient = gradient
        flux_density = MU0 * self._weight * np.abs(gradient)
        self._across, self._along = self._curve.reluctivity(flux_density)

    def _stiffness(self, across: Array, along: Array) -> Array:
        mean = self._weight * (along + across) / 2
        excess = self._weight * (along - across) / 2
        stretch = excess * np.exp(2j * np.angle(self._gradient))
        return triangles.stiffness(self._eddy.mesh, self._cells, mean, stretch)

    def balanced_load(self) -> Array:
        """(size,): ∫ w·ν·∇ψ·∇v."""
        field_strength = self._measure * self._across * self._gradient.conj()
        local = (self._slopes @ field_strength[..., None]).real
        return np.bincount(self._dofs.ravel(), local.ravel(), self._eddy.size)

    def tangent(self) -> ElementGroup:
        """The derivative of `balanced_load`, as a term whose coefficient is 1."""
        return self._eddy.on_triangles(self._cells, {AIR_TERM: self._stiffness(self._across, self._along)})

    def incremental_energy(self) -> float:
        """Twice the energy that the present field would have in the incremental core."""
        return float((self._measure * self._along * np.abs(self._gradient) ** 2).sum())

    def aim(self, step: Array) -> None:
        """Start a line search along a `step` (size,)."""
        self._start = self._gradient
        self._change = self._gradient_of(step)

    def slope(self, length: float) -> float:
        """Move so far along the step, and return the energy's derivative there."""
        self._move_to(self._start + length * self._change)
        self._overlap = (self._gradient * self._change.conj()).real
        return float((self._measure * self._across * self._overlap).sum())

    def curvature(self) -> float:
        """The second derivative, where `slope` has moved to."""
        whole = np.abs(self._change) ** 2
        parallel = self._overlap**2 / (np.abs(self._gradient) ** 2 + _TINY)
        density = self._across * (whole - parallel) + self._along * parallel
        return float((self._measure * density).sum())

    def incremental(self, field: Array) -> ElementGroup:
        """The core about a field. Saturation takes it the share t of the way from its own reluctivity ν(f) to air's.

        So it is ν(f)·(1 − t) + t, with a tensor t. Without bias that is the linear core, and its loss stays positive.
        """
        self.start_at(field)
        initial, _ = self._curve.reluctivity(np.zeros(1))
        to_air = np.maximum(1 - initial, _LEAST_RANGE)
        across = (self._across - initial) / to_air
        along = (self._along - initial) / to_air
        own_term = self._eddy.materials[self._number].stiffness_term
        terms = dict(self._eddy.regions[self._number].terms)
        terms[own_term] = self._stiffness(1 - across, 1 - along)
        terms[AIR_TERM] = self._stiffness(across, along)
        return self._eddy.on_triangles(self._cells, terms)


class _StaticEnergy:
    """The energy of all that is linear and of the cores, less the currents' work, for `minimise_energy`."""

    def __init__(
        self, eddy: EddyProblem, linear: list[ElementGroup], cores: list[_SaturatingCore], load: Array, start: Array
    ) -> None:
        self.field = start
        self._eddy = eddy
        self._linear = linear
        self._cores = cores
        self._load = load
        self._unbalanced = load - self._pushed_by(start)  # what the linear elements leave of it
        self._tangent: Factor | None = None
        for core in cores:
            core.start_at(start)

    def _pushed_by(self, field: Array) -> Array:
        """(size,): the load that the linear elements balance."""
        return self._eddy.system(self._linear).apply(self._eddy.static_coefficients, field[:, None]).real.ravel()

    def find_direction(self) -> float | None:
        residual = self._unbalanced - sum(core.balanced_load() for core in self._cores)
        # The last tangent may be enough to tell that the field has converged, which spares a factorisation.
        if self._tangent is not None and self._finishes(self._tangent, residual, _WITH_LAST_TANGENT):
            return None
        system = self._eddy.system(self._linear + [core.tangent() for core in self._cores])
        self._tangent = Factor(system, self._eddy.static_coefficients)
        if self._finishes(self._tangent, residual, TOLERANCE):
            return None

        self._pushed = self._pushed_by(self._step)
        self._drive = float(self._unbalanced @ self._step)
        self._stiffness = float(self._pushed @ self._step)
        for core in self._cores:
            core.aim(self._step)
        return float(residual @ self._step)

    def _finishes(self, tangent: Factor, residual: Array, tolerance: float) -> bool:
        """Find the step, and take it if it is the last. It is judged by the cores' energy: the air's may dwarf that."""
        self._step = tangent.solve(residual[:, None]).ravel()
        of_cores = sum(core.incremental_energy() for core in self._cores)
        is_last = bool(residual @ self._step < tolerance**2 * min(self._load @ self.field, of_cores))
        if is_last:
            self.field = self.field + self._step
        return is_last

    def slope(self, length: float) -> float:
        of_cores = sum(core.slope(length) for core in self._cores)
        return length * self._stiffness - self._drive + of_cores

    def curvature(self, length: float) -> float:
        return self._stiffness + sum(core.curvature() for core in self._cores)

    def advance(self, length: float) -> None:
        self.field = self.field + length * self._step
        self._unbalanced = self._unbalanced - length * self._pushed
