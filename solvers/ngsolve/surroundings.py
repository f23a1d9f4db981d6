"""The tetrahedra outside the turns, from gmsh: first the regions' and the cell's faces, then what they enclose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.solvers.meshing import QUADRATIC_TRIANGLE, TETRAHEDRON, TRIANGLE, gmsh_session
from emdesign.solvers.ngsolve.sizing import SizeField
from emdesign.solvers.ngsolve.symmetry import Cell
from emdesign.solvers.ngsolve.tetrahedra import NO_TURN, SIDES, Tetrahedra, distinct, merged, unshared

# Of the algorithms for faces, the frontal one may stop early where sizes change fast, and Delaunay's (5) does not.
OPTIONS = {
    "Mesh.Algorithm": 5,
    "Mesh.MeshSizeFromPoints": 0,
    "Mesh.LcIntegrationPrecision": 1e-3,
    "Geometry.OCCBoundsUseStl": 0,
}
TOO_COARSE = "gmsh left the mesh of the air too coarse. Try another resolution."
_MOST_FILLINGS = 4  # of one volume, each with more points than the last
_SAME_AREA = 1e-6  # relative: well above rounding
_SAGITTA = 0.3  # of a region's thickness: how far a flat triangle may lie from its curved face


@dataclass(frozen=True)
class Enclosure:
    """A connected volume of one body, by the triangles round it."""

    body: int
    triangles: Array  # (n, 3, 3)
    seeds: Array  # (m, 3): points that its mesh must have


def imprint(gmsh: Any, shapes: list[tuple[int, int]], outlines: Array) -> list[list[tuple[int, int]]]:
    """Cut `shapes` along each other and along straight `outlines` (n, 2, 3), each of which stays one element.

    Returns:
        The pieces of each shape.
    """
    occ = gmsh.model.occ
    points, ends = merged(outlines)
    tags = np.array([occ.addPoint(*point) for point in points], int)
    lines = [(1, occ.addLine(*pair)) for pair in tags[ends].tolist()]
    first, *others = shapes + lines
    pieces: list[list[tuple[int, int]]] = occ.fragment([first], others)[1] if others else [[first]]
    occ.synchronize()
    for of_line in pieces[len(shapes) :]:
        if len(of_line) != 1:
            raise BuildError("a turn runs into a region or into another turn. Leave room between them.")
        gmsh.model.mesh.setTransfiniteCurve(of_line[0][1], 2)
    return pieces[: len(shapes)]


def bodies_of(pieces: list[list[tuple[int, int]]], bodies: list[int], names: tuple[str, ...]) -> dict[int, int]:
    """The body of each piece, by its tag. The first shape is the air, which gives way to the others."""
    found = {tag: bodies[0] for _, tag in pieces[0]}
    for own, body in zip(pieces[1:], bodies[1:], strict=True):
        for _, tag in own:
            if found.get(tag, bodies[0]) not in (bodies[0], body):
                raise BuildError(f"{names[found[tag]]} and {names[body]} overlap. They may touch, but no more.")
            if tag in found:
                found[tag] = body
    return found


def outlines_of(footprints: Array) -> Array:
    """(n, 2, 3): the edges round the triangles (m, 3, 3) in which the turns meet a wall."""
    points, corners = merged(footprints)
    sides = corners[:, SIDES]
    return points[sides[unshared(sides)]]


def lies_in(point: Array, triangles: Array) -> bool:
    """Whether a point lies on one of the `triangles` (n, 3, 3): it then divides that into three of the same area."""
    spokes = triangles - point
    fans = np.cross(spokes, np.roll(spokes, -1, axis=1))
    of_parts = np.linalg.norm(fans, axis=2).sum(axis=1)
    of_whole = np.linalg.norm(fans.sum(axis=1), axis=1)
    return bool((of_parts < (1 + _SAME_AREA) * of_whole).any())


def elements(gmsh: Any, kind: int, tags: list[int]) -> Iterator[Array]:
    """(n, nodes, 3): the places of the nodes of the elements of one `kind`, in each of some entities."""
    numbers, coordinates, _ = gmsh.model.mesh.getNodes()
    points = np.zeros((int(numbers.max()) + 1, 3))
    points[numbers] = coordinates.reshape(-1, 3)
    for tag in tags:
        own, nodes = gmsh.model.mesh.getElementsByType(kind, tag)
        if not len(own):
            raise SolveError("gmsh left a part of the assembly without a mesh. Try another resolution.")
        yield points[nodes.reshape(len(own), -1)]


def enclosures(
    gmsh: Any,
    solids: list[tuple[int, int]],
    thickness: dict[int, float],
    turns: Tetrahedra,
    seeds: Array,
    cell: Cell,
    sizes: SizeField,
    names: tuple[str, ...],
) -> tuple[list[Enclosure], Tetrahedra]:
    """Mesh all faces.

    Args:
        gmsh: With the regions in its model.
        solids: The body and the tag of each volume.
        thickness: Of each region, by its body.
        turns: Their tetrahedra within the cell.
        seeds: (n, 3), points for the air's mesh.
        cell: Which is filled with air.
        sizes: Of the elements.
        names: Of the bodies. The last is the air.

    Returns:
        The volumes that are left to fill, and a mesh without cells that holds the bulges of the regions' faces.
    """
    occ, air = gmsh.model.occ, len(names) - 1
    box = (3, occ.addBox(*cell.low, *cell.high - cell.low))
    shapes, bodies = [box], [air]
    for body, tag in solids:
        within, _ = occ.intersect([(3, tag)], [box], removeTool=False)
        shapes, bodies = shapes + within, bodies + [body] * len(within)

    skin = turns.boundary
    in_walls = cell.in_walls(skin)
    outlines = np.concatenate([outlines_of(skin[in_wall]) for in_wall in in_walls.T])
    outlines = outlines[cell.in_walls(outlines).sum(axis=1) < 2]  # The cell's own edges are there already.
    volumes = bodies_of(imprint(gmsh, shapes, outlines), bodies, names)
    around = {tag: list(gmsh.model.getAdjacencies(3, tag)[1]) for tag in volumes}

    gmsh.model.mesh.setSizeCallback(sizes.callback(_longest_chords(gmsh, volumes, around, thickness)))
    gmsh.model.mesh.generate(2)
    gmsh.model.mesh.setOrder(2)
    tags = sorted({face for own in around.values() for face in own})
    meshed = dict(zip(tags, elements(gmsh, QUADRATIC_TRIANGLE, tags), strict=True))

    footprints = skin[in_walls.any(axis=1)]
    kept = {tag: each for tag, each in meshed.items() if not lies_in(each[0, :3].mean(axis=0), footprints)}
    shells = _shells(skin[~in_walls.any(axis=1)])
    airs = [tag for tag, body in volumes.items() if body == air]

    def is_in(volume: int, point: Array) -> bool:
        return volume in airs and (len(airs) == 1 or bool(gmsh.model.isInside(3, volume, point)))

    found = []
    for tag, body in volumes.items():
        own = [kept[face][:, :3] for face in around[tag] if face in kept]
        inside = [shell for shell in shells if is_in(tag, shell[len(shell) // 2].mean(axis=0))]
        found.append(Enclosure(body, np.concatenate(own + inside), seeds if inside else seeds[:0]))
    between = [each for each in kept.values() if not cell.in_walls(each[:, :3]).any(axis=1).all()]
    return found, _curved_edges(np.concatenate([np.zeros((0, 6, 3)), *between]))


def _longest_chords(
    gmsh: Any, bodies: dict[int, int], around: dict[int, list[int]], thickness: dict[int, float]
) -> dict[int, float]:
    """On the regions' faces, by their tags. `bodies` and the faces `around` them are by the volumes' tags."""
    chords: dict[int, float] = {}
    for volume, body in bodies.items():
        if body not in thickness:
            continue
        for face in around[volume]:
            chord = _longest_chord(gmsh, face, thickness[body])
            chords[face] = min(chord, chords.get(face, math.inf))
    return chords


def _longest_chord(gmsh: Any, face: int, thickness: float) -> float:
    """So that the triangles on the two sides of a thin, curved wall do not cut each other."""
    low, high = gmsh.model.getParametrizationBounds(2, face)
    curvature = abs(gmsh.model.getCurvature(2, face, (low + high) / 2)[0])
    return math.sqrt(8 * _SAGITTA * thickness / curvature) if curvature else math.inf


def _curved_edges(triangles: Array) -> Tetrahedra:
    """From triangles (n, 6, 3) of second order, whose last three nodes are the middles of their sides."""
    ends = triangles[:, SIDES]
    bulges = triangles[:, 3:] - ends.mean(axis=2)
    return Tetrahedra(
        points=ends.reshape(-1, 3),
        cells=np.zeros((0, 4), int),
        bodies=np.zeros(0, int),
        turns=np.zeros(0, int),
        edges=np.arange(6 * len(triangles)).reshape(-1, 2),
        bulges=bulges.reshape(-1, 3),
    )


def _shells(triangles: Array) -> list[Array]:
    """The sets of `triangles` (n, 3, 3) that hang together by their sides."""
    _, corners = merged(triangles)
    _, sides = distinct(corners[:, SIDES])
    owners = np.arange(sides.size) // 3
    has_side = coo_array((np.ones(sides.size), (owners, sides.ravel()))).tocsr()
    count, shell = connected_components(has_side @ has_side.T)
    return [triangles[shell == number] for number in range(count)]


def filled(enclosure: Enclosure, sizes: SizeField) -> Tetrahedra:
    """Straight tetrahedra that keep the enclosure's triangles.

    gmsh judges a cell by the mean size at its corners, and so may leave one that reaches from a turn to the outer
    walls. Such cells get points of their own, and the volume is meshed again.
    """
    for _ in range(_MOST_FILLINGS):
        cells = _cells(enclosure, sizes)
        if not len(oversized := sizes.oversized(cells)):
            break
        enclosure = replace(enclosure, seeds=np.vstack([enclosure.seeds, sizes.seeds_within(oversized)]))
    else:
        raise SolveError(TOO_COARSE)
    points, corners = merged(cells)
    bodies = np.full(len(cells), enclosure.body)
    return Tetrahedra(points, corners, bodies, np.full_like(bodies, NO_TURN))


def _cells(enclosure: Enclosure, sizes: SizeField) -> Array:
    """(n, 4, 3)."""
    with gmsh_session(OPTIONS | {"Mesh.MeshSizeExtendFromBoundary": 0, "Mesh.OptimizeThreshold": 0.1}) as gmsh:
        model, shells = gmsh.model, _shells(enclosure.triangles)
        points, corners = merged(np.concatenate(shells).reshape(-1, 3))
        surfaces = [model.addDiscreteEntity(2) for _ in shells]
        is_added = np.zeros(len(points), bool)
        ends = np.cumsum([3 * len(shell) for shell in shells])
        for surface, own in zip(surfaces, np.split(corners, ends[:-1]), strict=True):
            new = np.unique(own[~is_added[own]])
            is_added[new] = True
            model.mesh.addNodes(2, surface, new + 1, points[new].ravel())
            model.mesh.addElementsByType(surface, TRIANGLE, [], own + 1)
        volume = model.geo.addVolume([model.geo.addSurfaceLoop([surface]) for surface in surfaces])
        seeds = [model.geo.addPoint(*seed) for seed in enclosure.seeds]
        model.geo.synchronize()
        model.mesh.embed(0, seeds, 3, volume)
        model.mesh.setSizeCallback(sizes.callback({}))
        model.mesh.generate(3)
        (cells,) = elements(gmsh, TETRAHEDRON, [volume])
    return cells
