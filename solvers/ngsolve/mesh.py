"""An assembly as curved tetrahedra, in the smallest cell that its symmetry leaves.

Bodies are numbered as the assembly's `names`: the regions, and then the windings. Then come the space beneath a
conducting plane, and the air.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.geometries import Assembly
from emdesign.geometries.cut import axial_cut
from emdesign.solvers.meshing import gmsh_session
from emdesign.solvers.model import Resolution
from emdesign.solvers.ngsolve import layers, memory, regions, sizing, surroundings, wedge
from emdesign.solvers.ngsolve.curving import curved
from emdesign.solvers.ngsolve.grades import IN_A_WEDGE, IN_SPACE, MeshGrade, Skin
from emdesign.solvers.ngsolve.symmetry import NONE, Cell, parity
from emdesign.solvers.ngsolve.tetrahedra import Tetrahedra
from emdesign.solvers.ngsolve.tubes import Tube, clearance, tubes_in_slab, tubes_in_space

_ACROSS = 100  # the assembly's diameter in the mesh's unit, which suits OpenCASCADE's fixed tolerances
_REACH = 6  # diameters to the outer walls. They turn back a dipole's field by about (1/12)³ of its energy.
_FROM_TURNS = 0.4  # of the growth from edges: elements start large along a turn, and its field reaches far
_FAR = 10  # diameters: from there on, sizes grow with the square of the distance
_ROUND_A_FACE = 1.5  # elements on a region's curved face, for each that a turn has in the same angle
_SLAB = 0.05  # the thickness of a body of revolution's slab, over that of its thinnest wire


@dataclass(frozen=True)
class AssemblyMesh:
    tetrahedra: Tetrahedra
    cell: Cell
    unit: float  # in metres
    grade: MeshGrade
    tubes: list[Tube]  # of the whole assembly

    def numbers(self, points: Array) -> Array:
        """(…): of the mesh's points at these places (…, 3) of a tube, in metres. It is −1 outside the cell."""
        points = points / self.unit
        is_held = self.cell.holds(points)
        places = wedge.to_wedge(points, self.cell) if self.cell.is_wedge else points
        return np.where(is_held, self._tree.query(places)[1], -1)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.tetrahedra.points)


def mesh_of(assembly: Assembly, skins: list[Skin], resolution: Resolution, plane: float | None = None) -> AssemblyMesh:
    """The mesh that resolves the `skins` of the regions and then the windings, with a face at z = `plane`."""
    unit = assembly.diameter / _ACROSS
    is_revolved = axial_cut(assembly) is not None and not any(winding.helix for winding in assembly.windings)
    if is_revolved and plane is None:
        return _in_a_wedge(assembly, skins, IN_A_WEDGE[resolution], unit)
    return _in_space(assembly, skins, IN_SPACE[resolution], unit, plane)


def _body_names(assembly: Assembly) -> tuple[str, ...]:
    return *assembly.names, "the plane", "the air"


def _in_space(
    assembly: Assembly, skins: list[Skin], grade: MeshGrade, unit: float, plane: float | None
) -> AssemblyMesh:
    tubes = tubes_in_space(assembly, skins[len(assembly.regions) :], grade)
    if plane is not None and min(tube.rims[..., 2].min() for tube in tubes) <= plane:
        raise BuildError("the chassis must lie below every winding, and touch none.")
    names = _body_names(assembly)
    by_curvature = {"Mesh.MeshSizeFromCurvature": round(_ROUND_A_FACE * math.tau / grade.bend)}
    with gmsh_session(surroundings.OPTIONS | by_curvature) as gmsh:
        solids = regions.add_regions(gmsh, assembly, unit)
        parities = [parity(axis, tubes, unit) * all(solid.is_mirrored(axis) for solid in solids) for axis in range(3)]
        if plane is not None:
            parities[2] = NONE
        cell = _box(assembly, parities, unit, plane)
        turns = _turns(assembly, tubes, cell, unit, grade)
        sizes = _sizes(tubes, solids, grade, unit).thinned(cell)
        volumes = [(solid.number, tag) for solid in solids for tag in solid.volumes]
        if plane is not None:
            volumes.append((names.index("the plane"), _add_half_space(gmsh, cell, plane / unit)))
        thickness = {solid.number: solid.thickness for solid in solids}
        seeds = sizing.halo(assembly, tubes, cell, unit)
        found, bulges = surroundings.enclosures(gmsh, volumes, thickness, turns, seeds, cell, sizes, names)
    memory.check_cells(sum(len(each.triangles) for each in found), grade, cell)
    pieces = [surroundings.filled(each, sizes) for each in found]
    tetrahedra = _finished([turns, *pieces, bulges], cell, skins, thickness, grade, unit)
    return AssemblyMesh(tetrahedra, cell, unit, grade, tubes)


def _add_half_space(gmsh: Any, cell: Cell, top: float) -> int:
    """The tag of a box that fills the cell up to z = `top`."""
    high = np.append(cell.high[:2], top)
    return int(gmsh.model.occ.addBox(*cell.low, *high - cell.low))


def _sizes(tubes: list[Tube], solids: list[regions.RegionSolid], grade: MeshGrade, unit: float) -> sizing.SizeField:
    on_turns, at_turns = sizing.along_tubes(tubes, unit)
    on_edges, at_edges = regions.along_edges(solids, grade)
    growths = np.repeat([_FROM_TURNS * grade.growth, grade.growth], [len(on_turns), len(on_edges)])
    places = np.vstack([on_turns, on_edges])
    sizes = np.append(at_turns, at_edges)
    return sizing.SizeField(places, sizes, growths, _FAR * _ACROSS)


def _in_a_wedge(assembly: Assembly, skins: list[Skin], grade: MeshGrade, unit: float) -> AssemblyMesh:
    for part in assembly.parts:
        clearance(assembly, part, grade)
    depth = _SLAB * min(min(each.conductor.width, each.conductor.height) for each in assembly.windings)
    tubes = tubes_in_slab(assembly, skins[len(assembly.regions) :], grade, depth)
    rectangles = wedge.rectangles_of(assembly, unit)
    in_z = parity(2, tubes, unit) * all(wedge.is_mirrored(each) for each in rectangles.values())
    box = _box(assembly, [NONE, NONE, in_z], unit, None)
    half = depth / 2 / unit
    low = np.array([0, -half, box.low[2]])
    high = np.array([box.high[0], half, box.high[2]])
    cell = Cell(low, high, box.parities, is_wedge=True)
    turns = _turns(assembly, tubes, cell, unit, grade)
    sizes = wedge.sizes_in_section(list(rectangles.values()), turns, grade, _ACROSS)
    with gmsh_session(surroundings.OPTIONS | {"Mesh.MeshSizeExtendFromBoundary": 0}) as gmsh:
        rest = wedge.slab(gmsh, rectangles, turns, cell, sizes, _body_names(assembly))
    thickness = {number: np.ptp(each, axis=1)[:, ::2].min() for number, each in rectangles.items()}
    slab = _finished([turns, rest], cell, skins, thickness, grade, unit)
    return AssemblyMesh(wedge.drawn_in(slab, cell), cell, unit, grade, tubes)


def _box(assembly: Assembly, parities: list[int], unit: float, plane: float | None) -> Cell:
    centre = np.mean(assembly.bounds, axis=0) / unit
    reach = _REACH * (_ACROSS if plane is None else max(_ACROSS, centre[2] - plane / unit))
    return Cell(np.where(parities, 0.0, centre - reach), centre + reach, tuple(parities))


def _turns(assembly: Assembly, tubes: list[Tube], cell: Cell, unit: float, grade: MeshGrade) -> Tetrahedra:
    """What lies within the cell."""
    in_cell = sum(tube.cell_count for tube in tubes) / 2 ** np.count_nonzero(cell.parities)
    memory.check_cells(2 * in_cell, grade, cell)  # The air round them takes at least as many.
    whole = Tetrahedra.joined([tube.tetrahedra(len(assembly.regions) + tube.winding, unit) for tube in tubes])
    centroids = whole.points[whole.cells].mean(axis=1)
    return whole.only(cell.holds(centroids))


def _finished(
    pieces: list[Tetrahedra], cell: Cell, skins: list[Skin], thickness: dict[int, float], grade: MeshGrade, unit: float
) -> Tetrahedra:
    """Joined, checked, curved, and with layers in the regions that conduct."""
    mesh = Tetrahedra.joined(pieces)
    if not cell.in_walls(mesh.boundary).any(axis=1).all():
        raise SolveError("the mesh of the air does not fit the turns and the regions. Try another resolution.")
    mesh = curved(mesh, cell)
    for body, across in thickness.items():
        depths = skins[body].layers(grade, layers.DEEPEST * across * unit)
        mesh = layers.with_layers(mesh, body, [depth / unit for depth in depths], cell)
    return mesh
