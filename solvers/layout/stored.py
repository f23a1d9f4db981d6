"""A part's stored field: what its windings send out, and how its cores answer a field from outside.

The cores' surface charges are reduced to B modes, by Galerkin's method: those that the part's own windings draw, and
those that a field from outside draws most. Their amplitudes a solve Z(f)·a = e·i, for the windings' currents i, and
add eᵀa to the flux that the windings link. Inductances are over μ0, and so in metres.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.assembly import Assembly, Region, Winding
from emdesign.geometries.footprints import footprint
from emdesign.materials import Conductor, Core
from emdesign.solvers.core_eddy import region_permeability, static_permeability
from emdesign.solvers.layout.bodies import Bodies
from emdesign.solvers.layout.equivalent import EquivalentCharges, spacing_for, surface
from emdesign.solvers.layout.turns import Filaments, filaments, potential
from emdesign.solvers.model import Resolution

MOST_CHARGES = 2000
_FEW_TURNS = 4  # So many in air cost less as filaments than as charges, and are exact at any distance.
_FALLEN = 0.1  # 1/χ of a core past its corner frequency. The modes are drawn at the static χ, and at this one.
_MOMENTS = 2  # of the windings' own solution about each
_DEPENDENT = 1e-10  # in energy: a mode that adds less to the others is left out
_LEAST_SUSCEPTIBILITY = 1e-9


@dataclass(frozen=True)
class Fineness:
    sectors: int  # of the mesh. It divides by every number of windings, so that a choke's symmetry is kept
    charges: int
    modes: float  # that answer a field from outside, for each charge


RESOLUTIONS = {"coarse": Fineness(24, 60, 0.2), "normal": Fineness(24, 130, 0.25), "fine": Fineness(36, 400, 0.3)}


@dataclass(frozen=True)
class Modes:
    """Z = `fixed` + Σ `by_region` / χ."""

    excitation: Array  # e (B, W)
    fixed: Array  # (B, B)
    by_region: Array  # (R, B, B)
    regions: tuple[Region[Any], ...]

    def matrix(self, frequency: Array) -> Array:
        """Z (F, B, B)."""
        laws = np.array([_inverse_susceptibility(region, frequency) for region in self.regions])
        return np.asarray(self.fixed + np.tensordot(laws.T, self.by_region, axes=1))


@dataclass(frozen=True)
class StoredField:
    """Its sources are its W windings and then its B modes. They are either `filaments`, or `charges` at `points`."""

    windings: int
    filaments: Sequence[Filaments] = ()
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))  # (K, 3)
    charges: Array = field(default_factory=lambda: np.zeros((0, 0)))  # (K, W + B)
    spacing: float = 0.0  # of the points
    modes: Modes | None = None

    @cached_property
    def sources(self) -> int:
        return self.windings + (len(self.modes.fixed) if self.modes else 0)


@lru_cache(64)
def stored_field(
    regions: tuple[Region[Any], ...], windings: tuple[Winding, ...], resolution: Resolution
) -> StoredField:
    """Of a part, whatever its pose."""
    fineness = RESOLUTIONS[resolution]
    if any(isinstance(region.material, Conductor) for region in regions):
        raise BuildError("a part with a metal region cannot be placed.")
    cores = tuple(each for each in regions if isinstance(each.material, Core) and each.material.mu_r != 1)
    boxes = footprint(Assembly.of(cores, windings))
    spacing = spacing_for(boxes, fineness.charges)
    too_flat = surface(boxes) > MOST_CHARGES * spacing**2
    if not cores and (too_flat or sum(each.loop_count for each in windings) <= _FEW_TURNS):
        return StoredField(len(windings), filaments(windings))
    if too_flat:
        raise BuildError("a placed part with a core may be at most 35 times as wide as high, or 350 times as long.")

    equivalent = EquivalentCharges(boxes, spacing)
    groups = filaments(windings, spacing / 4, fineness.sectors)
    visible, modes = equivalent.visible(potential(groups, equivalent.samples)), None
    if cores:
        bodies = Bodies.of([core.solid for core in cores], fineness.sectors)
        of_panels = equivalent.visible(bodies.panels.potentials(equivalent.samples))
        answering = math.ceil(fineness.modes * len(equivalent.points))
        basis, modes = _reduced(cores, bodies, -bodies.excitation(groups)[0], of_panels, answering)
        visible = np.hstack([visible, of_panels @ basis])
    return StoredField(len(windings), (), equivalent.points, equivalent.charges(visible), spacing, modes)


def _reduced(
    cores: tuple[Region[Core], ...], bodies: Bodies, excitation: Array, visible: Array, answering: int
) -> tuple[Array, Modes]:
    """The modes' charges (N, B), and their equations.

    Args:
        cores: What the `bodies` are.
        bodies: With N panels.
        excitation: (N, W), of the windings.
        visible: (K, N), what each panel's charge gives outside. By reciprocity, also how outside fields excite it.
        answering: How many modes to spend on those.
    """
    labels = bodies.mesh.panel_regions
    static = np.array([1 / max(static_permeability(core.material) - 1, _FALLEN) for core in cores])
    drawn = []
    for shift in (_FALLEN, 0.0):
        matrix = bodies.exterior.plus(static[labels] + shift, bodies.interior)
        solve = matrix.solver()
        drawn.append(solve(excitation))
        for _ in range(_MOMENTS - 1):
            drawn.append(solve(bodies.interior @ drawn[-1]))
    answers = solve(visible.T)
    _, strongest = np.linalg.eigh(visible @ answers)
    basis = np.hstack([*drawn, answers @ strongest[:, -answering:]])

    energies = basis.T @ (matrix @ basis)
    scales = np.maximum(energies.diagonal(), np.finfo(float).tiny) ** -0.5
    values, vectors = np.linalg.eigh(scales[:, None] * energies * scales)
    kept = values > _DEPENDENT
    basis = basis @ (scales[:, None] * vectors[:, kept] / np.sqrt(values[kept]))

    within = bodies.interior @ basis
    by_region = np.array([basis[labels == number].T @ within[labels == number] for number in range(len(cores))])
    fixed = basis.T @ (bodies.exterior @ basis)
    return basis, Modes(basis.T @ excitation, (fixed + fixed.T) / 2, (by_region + by_region.mT) / 2, cores)


def _inverse_susceptibility(region: Region[Core], frequency: Array) -> Array:
    """(F,), with the core's own eddy currents as the other models take them."""
    permeability = region_permeability(region, frequency)
    return 1 / np.where(permeability == 1, _LEAST_SUSCEPTIBILITY, permeability - 1)
