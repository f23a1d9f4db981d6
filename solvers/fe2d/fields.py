"""The solved field, for pictures and for the local loss. `fields` (size, W) are those of an ampere a winding."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from skfem import MeshTri

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.fe2d import triangles
from emdesign.solvers.fe2d.curves import cross
from emdesign.solvers.fe2d.eddy import EddyProblem
from emdesign.solvers.fe2d.reference import shapes
from emdesign.solvers.fe2d.round_rims import RoundRim
from emdesign.solvers.fe2d.wires import WireGroup
from emdesign.solvers.response import FieldMesh

_FEW_CELLS = 700  # A picture splits each of fewer triangles into 64, and each of more into 16.
_INSET = 0.06  # Gradients are taken so much nearer a triangle's middle, off the axis and the singular corners.
_EVENLY = np.linspace(0, 1, 5)  # at which a picture samples a sector's angle, and a quadrilateral's sides
_FIRST_DEPTH = 0.3  # of its samples under a wire's rim, in lengths 1/|k|
_DEEPEST_FIRST = 0.15  # the same at most, in radii
_HUB_DEPTH = 0.999  # The gradient's formula is 0/0 at the hub itself.
_LEAST_DEPTHS, _DEPTHS_PER_NEPER = 4, 1.5  # of those samples: each lies less than twice as deep as the last


def core_field(eddy: EddyProblem, fields: Array, currents: Array) -> list[tuple[Array, Array]]:
    """For each core, the volume that each of its quadrature points stands for, and the flux density there.

    Args:
        eddy: The problem that was solved.
        fields: (size, W).
        currents: (W,).
    """
    mesh = eddy.mesh
    field = fields @ currents
    pieces = []
    for number, cells in eddy.region_cells.items():
        if not eddy.materials[number].is_core:
            continue
        weight = eddy.weight[cells]
        slopes = triangles.basis_gradients(mesh, cells)
        local = field[mesh.dofs[cells]][:, None]
        gradient = np.hypot(np.abs(local @ slopes.real), np.abs(local @ slopes.imag))
        volumes = eddy.geometry.copies * mesh.areas[cells] / weight
        pieces.append((volumes.ravel(), MU0 * weight.ravel() * gradient.ravel()))
    return pieces


def turn_losses(eddy: EddyProblem, fields: Array, currents: Array) -> Array:
    """(T,): the loss in watts of the wires of each turn, at the first frequency.

    Args:
        eddy: The problem that was solved.
        fields: (size, W).
        currents: (W,).
    """
    geometry, wires = eddy.geometry, eddy.geometry.wires
    field = fields @ currents[:, None]
    omega = 2 * np.pi * eddy.frequency[0]
    losses = np.zeros(len(wires.centres))
    for group in eddy.wires:
        own = group.rim.wires
        local = group.elements.local(field)
        for name in group.elements.terms:
            energies = (local.conj() * group.elements.times(name, local)).real.sum((0, 1))
            losses[own] += omega * MU0 * eddy.coefficients[name][0].imag * energies
        through = group.material.passes * np.abs(currents[wires.windings[own]])
        losses[own] += geometry.shares[own] * group.material.resistance[0] * group.length * through**2
    if geometry.mirrored:
        losses = losses + losses[wires.images]
    return geometry.whole_turn * np.bincount(wires.turns, losses)


@dataclass(frozen=True)
class _Patch:
    """A part of a picture, with its values at n points."""

    points: Array  # (n,)
    cells: Array  # (triangles, 3)
    flux: Array  # (n,): ψ
    slope: Array  # (n, 2): ∇ψ / ℓ
    current_density: Array  # (n,)

    def mirrored(self) -> "_Patch":
        return replace(self, points=self.points.conj(), slope=self.slope * [1, -1])


def field_mesh(eddy: EddyProblem, fields: Array, currents: Array) -> FieldMesh:
    """Every element on points of its own, so that jumps at the surfaces stay sharp. `flux_function` is in Wb.

    Args:
        eddy: The problem that was solved.
        fields: (size, W).
        currents: (W,).
    """
    field = fields @ currents
    wires = eddy.geometry.wires
    in_wires = wires.directions * currents[wires.windings]
    patches = [_outside_wires(eddy, field)]
    patches += [_within_wires(eddy, group, field, in_wires) for group in eddy.wires]
    if eddy.geometry.mirrored:
        patches += [patch.mirrored() for patch in patches]
    whole = _joined(patches)

    # B = curl A, where A points along +z in a planar cut, and into the page in an axial one.
    turned = [1, -1] if eddy.geometry.is_planar else [-1, 1]
    values = {
        "flux_density": MU0 * whole.slope[:, ::-1] * turned,
        "flux_function": MU0 * whole.flux,
        "current_density": whole.current_density,
    }
    return FieldMesh(np.column_stack([whole.points.real, whole.points.imag]), whole.cells, values)


def _joined(patches: list[_Patch]) -> _Patch:
    """With all triangles anticlockwise."""
    points = np.concatenate([patch.points for patch in patches])
    offsets = np.cumsum([0, *(len(patch.points) for patch in patches)])
    cells = np.vstack([patch.cells + offset for patch, offset in zip(patches, offsets, strict=False)])
    first, second, third = points[cells].T
    clockwise = cross(second - first, third - first) <= 0
    cells[clockwise] = cells[clockwise, ::-1]
    return _Patch(
        points,
        cells,
        flux=np.concatenate([patch.flux for patch in patches]),
        slope=np.concatenate([patch.slope for patch in patches]),
        current_density=np.concatenate([patch.current_density for patch in patches]),
    )


@cache
def _subdivision(levels: int) -> tuple[Array, Array]:
    """Points (2, n) and triangles of the reference triangle, halved so many times."""
    mesh = MeshTri.init_refdom().refined(levels)
    return mesh.p, mesh.t.T


def _outside_wires(eddy: EddyProblem, field: Array) -> _Patch:
    mesh = eddy.mesh
    shape_order = mesh.reference.shape_order
    local = field[mesh.dofs]
    nodes, cells = _subdivision(3 if len(local) < _FEW_CELLS else 2)
    points = mesh.shape @ shapes(shape_order, nodes)[0]
    flux = local @ shapes(mesh.order, nodes)[0]

    inset = nodes + _INSET * (1 / 3 - nodes)
    shape_values, shape_slopes = shapes(shape_order, inset)
    along_xi, along_eta = mesh.shape @ shape_slopes
    inset_values, inset_slopes = shapes(mesh.order, inset)
    by_xi, by_eta = local @ inset_slopes
    by_x = by_xi * along_eta.imag - by_eta * along_xi.imag
    by_y = by_eta * along_xi.real - by_xi * along_eta.real
    lengths = eddy.geometry.line_length(mesh.shape @ shape_values)
    slope = _rows(by_x, by_y, cross(along_xi, along_eta) * lengths)

    density = np.zeros_like(flux)
    for number, within in eddy.region_cells.items():
        material = eddy.materials[number]
        if not material.is_core:
            density[within] = -material.k_squared[0] * (local[within] @ inset_values) / lengths[within]
    return _Patch(points.ravel(), _tiled(cells, *points.shape), flux.ravel(), slope, density.ravel())


def _within_wires(eddy: EddyProblem, group: WireGroup, field: Array, currents: Array) -> _Patch:
    """Arrays go by wire, element, and the two directions of the samples within it."""
    rim, unit = group.rim, group.material.unit
    eddy_coefficient = eddy.coefficients[group.material.eddy_term][0]  # k²a²
    second = _sampled_radii(abs(eddy_coefficient)) if isinstance(rim, RoundRim) else _EVENLY
    values, slopes = group.interior.basis(_EVENLY, second)
    each_wire = np.s_[:, None, None, None]
    headings = rim.headings[each_wire] if isinstance(rim, RoundRim) else np.ones(1)
    centres = eddy.geometry.wires.centres[rim.wires]
    points = centres[each_wire] + unit * headings * group.interior.grid(_EVENLY, second)
    lengths = eddy.geometry.line_length(points)

    local = field[group.elements.dofs]
    mean_flux, unknowns = local[..., :1, None], local[..., 1:]
    flux = np.tensordot(unknowns, values, 1)
    along = np.einsum("cen,enpq->cepq", unknowns, slopes.real)  # the wire's heading
    across = np.einsum("cen,enpq->cepq", unknowns, slopes.imag)
    by_x = along * headings.real - across * headings.imag
    by_y = along * headings.imag + across * headings.real
    slope = _rows(by_x, by_y, unit * lengths)

    even = group.material.passes * currents[rim.wires] / (np.pi * unit**2)
    density = np.broadcast_to(even[each_wire], flux.shape)
    if group.material.is_solid:
        induced = eddy_coefficient / unit**2 * (mean_flux - flux)
        density = (density * group.length + induced) / lengths

    per_element = len(_EVENLY) * len(second)
    cells = _tiled(_grid_triangles(len(_EVENLY), len(second)), points.size // per_element, per_element)
    return _Patch(points.ravel(), cells, flux.ravel(), slope, density.ravel())


def _sampled_radii(skin: float) -> Array:
    """From the rim inwards, close enough to show the skin at |k|²a² = `skin`."""
    first = min(_FIRST_DEPTH / np.sqrt(skin), _DEEPEST_FIRST)
    count = _LEAST_DEPTHS + int(-_DEPTHS_PER_NEPER * np.log(first))
    return 1 - np.append(0, np.geomspace(first, _HUB_DEPTH, count))


def _rows(x: Array, y: Array, divisor: Array) -> Array:
    """(n, 2): vectors from their components."""
    return np.column_stack([(x / divisor).ravel(), (y / divisor).ravel()])


def _grid_triangles(rows: int, columns: int) -> Array:
    """Two triangles in each cell of a grid of points."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    first = grid[:-1, :-1].reshape(-1, 1)
    halves = np.array([[0, columns, columns + 1], [columns + 1, 1, 0]])
    return np.vstack([first + half for half in halves])


def _tiled(cells: Array, copies: int, points_each: int) -> Array:
    """The same triangles on each of several sets of points."""
    offsets = points_each * np.arange(copies)
    return (offsets[:, None, None] + cells).reshape(-1, 3)
