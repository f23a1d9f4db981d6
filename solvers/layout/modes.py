"""How a part's cores and metal answer a field, in a few modes.

The unknowns are the charges on the cores' panels and the currents round the metal's. Galerkin's method reduces them to
the patterns that the part's own windings draw, and those that a field from outside draws most. The modes' amplitudes a
solve Z(f)·a = e·i for the windings' currents i, and add eᵀa to the flux that the windings link. Z is symmetric, and
keeps the whole passive. Inductances are over μ0, and so in metres.

Shapes: N panels, R regions, W windings, G rings of metal, B modes, K equivalent charges.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from emdesign.arrays import Array
from emdesign.geometries.assembly import Region
from emdesign.materials import Conductor
from emdesign.solvers.core_eddy import bar_permeability, cylinder_permeability, static_permeability
from emdesign.solvers.layout.bodies import Bodies
from emdesign.solvers.layout.equivalent import EquivalentCharges
from emdesign.solvers.layout.metal import WireGrid, surface_length
from emdesign.solvers.layout.symmetry import BlockMatrix
from emdesign.solvers.layout.turns import Filaments, potential

_FALLEN = 0.1  # 1/χ of a core past its corner frequency. The modes are drawn at the static χ, and at this one.
_OPAQUE, _TRANSLUCENT = 1e-3, 0.2  # and at these `surface_length`s of metal, over its radius
_DEPENDENT = 1e-10  # in energy: a mode that adds less to the others is left out
_LEAST_SUSCEPTIBILITY = 1e-9


@dataclass(frozen=True)
class Modes:
    """Z is `fixed`, plus each region's matrix times its law: 1/χ of a core, or the `surface_length` of metal."""

    regions: tuple[Region[Any], ...]
    fixed: Array  # (B, B)
    by_region: Array  # (R, B, B)
    excitation: Array  # e (B, W)
    visible: Array  # (K, B): what each gives outside. By reciprocity, also how a field from outside excites it

    def matrix(self, frequency: Array) -> Array:
        """Z (F, B, B)."""
        laws = np.array([_law(region, frequency) for region in self.regions])
        return np.asarray(self.fixed + np.tensordot(laws.T, self.by_region, axes=1))

    def biased(self, share: float) -> "Modes":
        """With a `share` of their static permeability left to the cores that saturate, by a reluctance in series."""
        added = [_added_by_bias(region, share) for region in self.regions]
        return replace(self, fixed=self.fixed + np.tensordot(added, self.by_region, axes=1))


def modes_of(
    regions: tuple[Region[Any], ...],
    bodies: Bodies,
    groups: Sequence[Filaments],
    equivalent: EquivalentCharges,
    answering: int,
) -> Modes:
    """The modes of a part.

    Args:
        regions: Its cores and metal.
        bodies: The same, meshed.
        groups: Its windings.
        equivalent: The charges that will stand for it.
        answering: How many modes to spend on fields from outside.
    """
    labels = bodies.mesh.panel_regions
    is_metal = np.array([isinstance(region.material, Conductor) for region in regions])[labels]
    potentials, circling = bodies.excitation(groups)
    at_samples = bodies.panels.potentials(equivalent.samples)
    if not is_metal.any():
        panels = _Panels(regions, labels, bodies.exterior, bodies.interior, equivalent.visible(at_samples))
        return panels.reduced(-potentials, np.zeros((len(labels), 0)), answering)[1]

    grid = WireGrid(bodies, is_metal)
    count, first = len(labels), len(labels) // bodies.mesh.symmetry.copies
    inductance, squares, linkage = grid.inductance(), grid.squares(), grid.linkage(groups)
    on_cores = bodies.panels.mean(grid.potentials(bodies.panels.points.reshape(-1, 3), first_sector=True))
    # One current round all of a region's panels is no current at all. This term keeps it at zero.
    gauge = (labels[:, None] == labels[:first]) * is_metal[:, None] * inductance[:count].max() / count
    # Only the symmetric part counts, so the cores' and the metal's coupling stands on one side, twice.
    fixed = 2 * on_cores * ~is_metal[:, None] - inductance[:count, :first] - gauge
    panels = _Panels(
        regions,
        labels,
        bodies.exterior.among(~is_metal) + BlockMatrix.of(fixed, bodies.mesh.symmetry),
        bodies.interior.among(~is_metal) + BlockMatrix.of(-squares[:count, :first], bodies.mesh.symmetry),
        equivalent.visible(np.where(is_metal, grid.potentials(equivalent.samples), at_samples)),
    )
    excitation = np.where(is_metal[:, None], linkage[:count], -potentials)
    if not grid.rings:
        return panels.reduced(excitation, np.zeros((count, 0)), answering)[1]

    # Each ring is a shorted turn, which may link a core, and so drive flux round it.
    of_rings, circling_of_rings = bodies.excitation(grid.rings)
    to_rings = np.where(is_metal[:, None], inductance[:count, first:], -of_rings)
    basis, modes = panels.reduced(excitation, np.hstack([to_rings, squares[:count, first:]]), answering)
    owners = np.eye(len(regions))[grid.ring_regions].T[:, None]  # (R, 1, G)
    modes = _bordered(
        modes,
        -np.vstack([basis.T @ to_rings, inductance[count:, first:]]),
        -owners * np.vstack([basis.T @ squares[:count, first:], squares[count:, first:]]),
        linkage[count:],
        equivalent.visible(potential(grid.rings, equivalent.samples)),
    )
    for core in np.unique(labels[~is_metal]):
        fluxes = bodies.circling_fluxes(np.hstack([circling, circling_of_rings]), core)
        of_windings, of_rings = np.split(fluxes, [circling.shape[1]], axis=1)
        fixed = np.zeros((len(modes.fixed) + len(fluxes), len(fluxes)))
        fixed[basis.shape[1] : basis.shape[1] + len(grid.rings)] = -of_rings.T
        by_region = np.zeros((len(regions), *fixed.shape))
        by_region[core, len(modes.fixed) :] = np.eye(len(fluxes))
        modes = _bordered(modes, fixed, by_region, of_windings, np.zeros((len(modes.visible), len(fluxes))))
    return modes


@dataclass(frozen=True)
class _Panels:
    """The equations before they are reduced. Z is `fixed`, plus each row of `varying` times its region's law."""

    regions: tuple[Region[Any], ...]
    labels: Array  # (N,): each panel's region
    fixed: BlockMatrix
    varying: BlockMatrix
    visible: Array  # (K, N)

    def reduced(self, excitation: Array, others: Array, answering: int) -> tuple[Array, Modes]:
        """The modes' patterns (N, B) and equations, for the windings' `excitation` (N, W) and any `others` (N, …)."""
        is_metal = np.array([isinstance(region.material, Conductor) for region in self.regions])
        static = np.array([_static_law(region) for region in self.regions])
        translucent = [static * np.where(is_metal, _TRANSLUCENT / _OPAQUE, 1)] if is_metal.any() else []
        drawn = []
        for number, laws in enumerate([static + _FALLEN * ~is_metal, *translucent, static]):
            matrix = self.fixed + self.varying.scaled(laws[self.labels])
            inverse = matrix.inverse()
            own = inverse @ np.hstack([excitation, others])
            drawn += [own, inverse @ (self.varying @ own)]
            if number:
                answers = inverse @ self.visible.T
                strengths, patterns = np.linalg.eigh(self.visible @ answers)
                drawn.append(answers @ patterns[:, np.argsort(-abs(strengths))[:answering]])
        # Charges and currents store energy with opposite signs, and so get modes of their own.
        of_kinds = (np.hstack(drawn) * (is_metal[self.labels, None] == kind) for kind in np.unique(is_metal))
        basis = np.hstack([_orthonormal(each, matrix) for each in of_kinds])

        fixed, varying = basis.T @ (self.fixed @ basis), self.varying @ basis
        rows = [self.labels == number for number in range(len(self.regions))]
        by_region = np.array([basis[own].T @ varying[own] for own in rows])
        fixed, by_region = (fixed + fixed.T) / 2, (by_region + by_region.mT) / 2
        return basis, Modes(self.regions, fixed, by_region, basis.T @ excitation, self.visible @ basis)


def _orthonormal(patterns: Array, matrix: BlockMatrix) -> Array:
    """In the energy that the `matrix` gives them, which is of one sign."""
    energies = patterns.T @ (matrix @ patterns)
    scales = np.maximum(abs(energies.diagonal()), np.finfo(float).tiny) ** -0.5
    values, vectors = np.linalg.eigh(scales[:, None] * energies * scales)
    kept = abs(values) > _DEPENDENT
    return np.asarray(patterns @ (scales[:, None] * vectors[:, kept] / np.sqrt(abs(values[kept]))))


def _bordered(modes: Modes, fixed: Array, by_region: Array, excitation: Array, visible: Array) -> Modes:
    """With k more modes, from their columns (B + k, k) and (R, B + k, k) of Z, and their other entries."""

    def joined(matrix: Array, columns: Array) -> Array:
        whole = block_diag(matrix, np.zeros((len(excitation), len(excitation))))
        whole[:, len(matrix) :], whole[len(matrix) :] = columns, columns.T
        return np.asarray(whole + whole.T) / 2

    return Modes(
        modes.regions,
        joined(modes.fixed, fixed),
        np.array([joined(*each) for each in zip(modes.by_region, by_region, strict=True)]),
        np.vstack([modes.excitation, excitation]),
        np.hstack([modes.visible, visible]),
    )


def _static_law(region: Region[Any]) -> float:
    if isinstance(region.material, Conductor):
        return _OPAQUE * region.solid.extent.outer
    return 1 / max(static_permeability(region.material) - 1, _FALLEN)


def _added_by_bias(region: Region[Any], share: float) -> float:
    """To 1/χ."""
    if isinstance(region.material, Conductor) or region.material.magnetisation is None:
        return 0.0
    whole = static_permeability(region.material)
    return 1 / max(share * whole - 1, _LEAST_SUSCEPTIBILITY) - 1 / max(whole - 1, _LEAST_SUSCEPTIBILITY)


def _law(region: Region[Any], frequency: Array) -> Array:
    """(F,). A core has its own eddy currents as the other models take them."""
    if isinstance(region.material, Conductor):
        return surface_length(region, frequency)
    first, *others = region.solid.section
    if not others and first.inner > 0 and math.isclose(region.flux_area, first.width * first.height):
        permeability = bar_permeability(region.material, first, frequency)
    elif math.isfinite(region.flux_area):
        permeability = cylinder_permeability(region.material, region.flux_area, frequency)
    else:
        permeability = region.material.permeability(frequency)
    return np.asarray(1 / np.where(permeability == 1, _LEAST_SUSCEPTIBILITY, permeability - 1))
