"""A body of revolution as one layer of tetrahedra. It is meshed as a flat slab, which is then drawn in to the axis."""

from dataclasses import replace
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.geometries import Assembly
from emdesign.materials import Dielectric
from emdesign.solvers.meshing import TRIANGLE
from emdesign.solvers.ngsolve.grades import MeshGrade
from emdesign.solvers.ngsolve.sizing import SizeField
from emdesign.solvers.ngsolve.surroundings import TOO_COARSE, bodies_of, elements, imprint, lies_in, outlines_of
from emdesign.solvers.ngsolve.symmetry import WEDGE_SLOPE, Cell, are_mirrored
from emdesign.solvers.ngsolve.tetrahedra import FACES, NO_TURN, SAME, SIDES, Tetrahedra, merged, split_prisms, unshared

_WIDEST = 1 / 8  # of the assembly's diameter: a corner that is further from the next counts as so far
_SIDE_ON = [0, 2, 1]  # from the slab's x, y, z to the plane in which gmsh meshes its face, and back


def rectangles_of(assembly: Assembly, unit: float) -> dict[int, Array]:
    """(n, 2, 3): the lowest and the highest corner of each rectangle of a region's section, by its number."""
    return {
        number: np.array([[[box.inner, 0, box.bottom], [box.outer, 0, box.top]] for box in region.solid.section]) / unit
        for number, region in enumerate(assembly.regions)
        if not isinstance(region.material, Dielectric)
    }


def is_mirrored(rectangles: Array) -> bool:
    """Across z = 0. A centre and a corner together tell a rectangle from any other."""
    landmarks = np.vstack([_corners(rectangles), rectangles.mean(axis=1)])
    return are_mirrored(landmarks, 2)


def _corners(rectangles: Array) -> Array:
    """(4n, 3)."""
    crossed = rectangles.copy()
    crossed[:, :, 0] = rectangles[:, ::-1, 0]
    return np.concatenate([rectangles, crossed]).reshape(-1, 3)


def sizes_in_section(rectangles: list[Array], turns: Tetrahedra, grade: MeshGrade, diameter: float) -> SizeField:
    """In gmsh's plane. Elements are small at the regions' corners, where the field is singular."""
    corners, _ = merged(_corners(np.concatenate([np.zeros((0, 2, 3)), *rectangles])))
    corners = corners[corners[:, 0] > SAME]
    apart = np.linalg.norm(corners[:, None] - corners, axis=-1)
    np.fill_diagonal(apart, np.inf)
    at_corners = grade.at_edges * apart.min(axis=1, initial=_WIDEST * diameter)
    outlines = outlines_of(_footprints(turns))
    at_turns = np.linalg.norm(outlines[:, 1] - outlines[:, 0], axis=1)
    places = np.vstack([corners[:, _SIDE_ON], outlines.mean(axis=1)])
    return SizeField(places, np.append(at_corners, at_turns), np.full(len(places), grade.growth))


def _footprints(turns: Tetrahedra) -> Array:
    """(n, 3, 3): the turns' sections, in gmsh's plane."""
    faces = turns.points[turns.cells[:, FACES]].reshape(-1, 3, 3)
    is_in_front = (faces[..., 1] < 0).all(axis=1)
    return faces[is_in_front][..., _SIDE_ON] * [1, 1, 0]


def slab(
    gmsh: Any, rectangles: dict[int, Array], turns: Tetrahedra, cell: Cell, sizes: SizeField, names: tuple[str, ...]
) -> Tetrahedra:
    """The air and the regions round the `turns`. The last of the bodies' `names` is the air's."""

    def add_rectangle(low: Array, high: Array) -> tuple[int, int]:
        width, _, height = high - low
        return 2, gmsh.model.occ.addRectangle(low[0], low[2], 0, width, height)

    shapes, bodies = [add_rectangle(cell.low, cell.high)], [len(names) - 1]
    for body, own in rectangles.items():
        for low, high in np.maximum(own, cell.low):
            if high[2] > low[2] + SAME:
                shapes.append(add_rectangle(low, high))
                bodies.append(body)
    footprints = _footprints(turns)
    outlines = outlines_of(footprints)
    in_mirror = (abs(outlines[..., 1] - cell.low[2]) < SAME).all(axis=1)
    faces = bodies_of(imprint(gmsh, shapes, outlines[~in_mirror]), bodies, names)
    gmsh.model.mesh.setSizeCallback(sizes.callback({}))
    gmsh.model.mesh.generate(2)
    meshed = zip(faces.values(), elements(gmsh, TRIANGLE, list(faces)), strict=True)
    kept = [(body, each) for body, each in meshed if not lies_in(each[0].mean(axis=0), footprints)]
    corners = np.concatenate([each for _, each in kept])
    if len(sizes.oversized(corners)):
        raise SolveError(TOO_COARSE)
    labels = np.concatenate([np.full(len(each), body) for body, each in kept])
    return _extruded(corners[..., _SIDE_ON], labels, turns, cell, list(rectangles))


def _extruded(corners: Array, labels: Array, turns: Tetrahedra, cell: Cell, regions: list[int]) -> Tetrahedra:
    """Through the slab, from triangles with these `corners` (n, 3, 3) at y = 0, whose bodies are `labels` (n,)."""
    # The turns' points go first, so that the prisms on both sides of a turn's surface are split alike.
    front = turns.points[turns.points[:, 1] < 0] * [1, 0, 1]
    points, number = merged(np.vstack([front, corners.reshape(-1, 3)]))
    triangles = np.sort(number[len(front) :].reshape(-1, 3))
    cells = split_prisms(triangles, triangles + len(points)).reshape(-1, 4)
    both_faces = np.vstack([points + np.array([0, y, 0]) for y in (cell.low[1], cell.high[1])])
    straight = _straight_edges(triangles, labels, regions, len(points))
    return Tetrahedra(
        points=both_faces,
        cells=cells,
        bodies=np.repeat(labels, 3),
        turns=np.full(len(cells), NO_TURN),
        edges=straight,
        bulges=np.zeros((len(straight), 3)),
    )


def _straight_edges(triangles: Array, labels: Array, regions: list[int], count: int) -> Array:
    """(n, 2): the edges in the regions' surfaces, in a slab whose second face has its points `count` later."""
    sides = [triangles[labels == body][:, SIDES] for body in regions]
    outlines = np.concatenate([np.zeros((0, 2), int), *(each[unshared(each)] for each in sides)])
    to_second_face = np.array([0, count])
    diagonals = outlines + to_second_face
    across = outlines.reshape(-1, 1) + to_second_face
    return np.vstack([outlines, outlines + count, diagonals, across])


def to_wedge(points: Array, cell: Cell) -> Array:
    """Where points (…, 3) of the slab lie in the wedge."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.stack([x, WEDGE_SLOPE * x * y / cell.high[1], z], axis=-1)


def drawn_in(mesh: Tetrahedra, cell: Cell) -> Tetrahedra:
    """The slab as a wedge. Cells that touch the axis lose corners there."""
    bulges = mesh.bulges.copy()
    y = mesh.points[mesh.edges, 1].mean(axis=1)
    bulges[:, 1] = WEDGE_SLOPE * bulges[:, 0] * y / cell.high[1]
    return Tetrahedra.joined([replace(mesh, points=to_wedge(mesh.points, cell), bulges=bulges)])
