"""An assembly as solids in gmsh's OpenCASCADE kernel, for every use in three dimensions.

Each function takes `gmsh.model.occ` and a `unit`, the length in metres that is 1 there, and returns volumes' tags.
"""

import math
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.geometries import Pose, Winding
from emdesign.geometries.imported import Imported
from emdesign.geometries.outline import Outline
from emdesign.geometries.solids import Extruded, Prism, Rectangle, Solid
from emdesign.geometries.turns import Helix, Loops
from emdesign.geometries.wires import RoundWire
from emdesign.solvers.meshing import silenced

MILLIMETRE = 1e-3
_VOLUME, _SURFACE = 3, 2  # gmsh's dimensions
_SPLINES_A_TURN = 24  # cubic pieces, which keep a helix within 1e-5 of its radius


def add_solid(occ: Any, solid: Solid, pose: Pose, unit: float) -> list[int]:
    """A region's `solid` at its part's `pose`, with one volume for each of its separate pieces."""
    if isinstance(solid, Imported):
        return add_step(occ, solid.step, pose, unit)
    if isinstance(solid, Extruded):
        volumes = [_add_prism(occ, prism, pose, unit) for prism in solid.prisms]
    else:
        volumes = [_add_tube(occ, rectangle, pose, unit) for rectangle in solid.rectangles]
    return _fused(occ, list(chain.from_iterable(volumes)))


def add_step(occ: Any, step: bytes, pose: Pose, unit: float) -> list[int]:
    """The solids that the content of a STEP file describes, at a `pose`."""
    import gmsh

    # OpenCASCADE converts the file's unit. gmsh's own `dilate` would turn the planes and cylinders into splines.
    gmsh.option.setString("Geometry.OCCTargetUnit", "MM")
    gmsh.option.setNumber("Geometry.OCCScaling", MILLIMETRE / unit)
    try:
        with TemporaryDirectory() as folder, silenced():
            (file := Path(folder) / "solid.step").write_bytes(step)
            volumes = [entity for entity in occ.importShapes(str(file)) if entity[0] == _VOLUME]
    except Exception as error:  # gmsh raises the bare class
        raise SolveError("the STEP file is damaged or incomplete. Export it again.") from error
    finally:
        gmsh.option.setString("Geometry.OCCTargetUnit", "")
        gmsh.option.setNumber("Geometry.OCCScaling", 1)
    if not volumes:
        raise SolveError("the STEP file holds no solid. Give its surfaces a thickness, or sew them together.")
    _move(occ, volumes, pose.frame, np.array(pose.centre) / unit)
    return _fused(occ, volumes)


def _move(occ: Any, volumes: list[tuple[int, int]], frame: Array, centre: Array) -> None:
    """gmsh's affine map would turn the planes and cylinders into splines."""
    from scipy.spatial.transform import Rotation

    rotation = Rotation.from_matrix(frame)
    if angle := rotation.magnitude():
        occ.rotate(volumes, 0, 0, 0, *rotation.as_rotvec(), angle)
    occ.translate(volumes, *centre)


def _fused(occ: Any, volumes: list[tuple[int, int]]) -> list[int]:
    first, *others = volumes
    pieces = occ.fuse([first], others)[0] if others else [first]
    return [tag for _, tag in pieces]


def add_winding(occ: Any, winding: Winding, pose: Pose, unit: float) -> list[int]:
    """The metal of each turn of a `winding` at its part's `pose`.

    A winding that has a helix is that, followed by its leads. A block of turns is one solid.
    """
    wire, loops = winding.conductor, winding.loops().placed(pose)
    if not isinstance(wire, RoundWire):
        return _add_flat_loops(occ, loops, wire.width, wire.height, unit)
    if winding.helix is not None:
        return _add_helix(occ, winding.helix, wire.radius / unit, pose, unit)
    return _add_loops(occ, loops, wire.radius / unit, unit)


def add_air_box(
    occ: Any, solids: list[list[int]], centre: Array, half_side: float, unit: float
) -> tuple[list[int], list[list[int]]]:
    """A cube of air round some solids, cut so that all that touch share their faces.

    Args:
        occ: gmsh's kernel.
        solids: The volumes of each. They must not overlap.
        centre: (3,), of the cube, in metres.
        half_side: Of the cube, in metres.
        unit: The length that is 1 in the kernel.

    Returns:
        The air's volumes, closed cavities included, and each solid's volumes after the cut.
    """
    corner = (centre - half_side) / unit
    side = 2 * half_side / unit
    box = occ.addBox(*corner, side, side, side)
    volumes = [volume for solid in solids for volume in solid]
    pieces, (_, *successors) = occ.fragment([(_VOLUME, box)], [(_VOLUME, volume) for volume in volumes])
    pieces_of = dict(zip(volumes, successors, strict=True))
    cut = [[tag for volume in solid for _, tag in pieces_of[volume]] for solid in solids]
    filled = {tag for solid in cut for tag in solid}
    return [tag for _, tag in pieces if tag not in filled], cut


def _add_prism(occ: Any, prism: Prism, pose: Pose, unit: float) -> list[tuple[int, int]]:
    def add_point(point: complex) -> int:
        tag: int = occ.addPoint(*pose.place(np.array([point.real, point.imag, prism.bottom])) / unit)
        return tag

    def add_loop(outline: Outline) -> int:
        starts = [add_point(corner) for corner in outline.corners]
        curves = [
            occ.addCircleArc(start, centre, end) if is_arc else occ.addLine(start, end)
            for start, end, is_arc in zip(starts, starts[1:] + starts[:1], outline.arcs, strict=True)
        ]
        tag: int = occ.addCurveLoop(curves)
        return tag

    centre = add_point(0j)
    holes = [add_loop(Outline.circle(prism.bore))] if prism.bore else []
    base = occ.addPlaneSurface([add_loop(prism.outline), *holes])
    occ.remove([(0, centre)])
    swept = occ.extrude([(_SURFACE, base)], *(prism.top - prism.bottom) / unit * pose.frame[:, 2])
    return [entity for entity in swept if entity[0] == _VOLUME]


def _add_tube(occ: Any, rectangle: Rectangle, pose: Pose, unit: float) -> list[tuple[int, int]]:
    base = pose.place(np.array([0, 0, rectangle.bottom])) / unit
    axis = rectangle.height / unit * pose.frame[:, 2]
    whole = [(_VOLUME, occ.addCylinder(*base, *axis, rectangle.outer / unit))]
    if not rectangle.inner:
        return whole
    hole = [(_VOLUME, occ.addCylinder(*base, *axis, rectangle.inner / unit))]
    tube: list[tuple[int, int]] = occ.cut(whole, hole)[0]
    return tube


def _add_loops(occ: Any, loops: Loops, radius: float, unit: float) -> list[int]:
    bend_ends = loops.polygons(2).reshape(-1, 4, 2, 3) / unit
    bend_centres = Loops(loops.centres, loops.axes, loops.sides, 0 * loops.bends).polygons(1) / unit
    volumes = []
    for turn, (along, across) in enumerate(loops.axes):
        if not loops.sides[turn].any():
            centre, normal = loops.centres[turn] / unit, np.cross(along, across)
            volumes.append(occ.addTorus(*centre, loops.bends[turn] / unit, radius, zAxis=normal))
            continue
        points = [[occ.addPoint(*place) for place in ends] for ends in bend_ends[turn]]
        curves = []
        for k, (start, end) in enumerate(points):
            curves.append(occ.addLine(points[k - 1][1], start))
            curves.append(occ.addCircleArc(start, occ.addPoint(*bend_centres[turn, k]), end))
        section = occ.addDisk(*bend_ends[turn, -1, 1], radius, radius, zAxis=across)
        ((_, volume),) = occ.addPipe([(_SURFACE, section)], occ.addWire(curves))
        volumes.append(volume)
    return volumes


def _add_flat_loops(occ: Any, loops: Loops, width: float, height: float, unit: float) -> list[int]:
    """Each is a slab less a smaller one, made about the origin and then put in place."""
    volumes = []
    for centre, (along, across), sides, bend in zip(loops.centres, loops.axes, loops.sides, loops.bends, strict=True):
        outer, inner = (
            _add_slab(occ, sides / unit, (bend + side * width / 2) / unit, height / unit) for side in (1, -1)
        )
        turn, _ = occ.cut(outer, inner)
        _move(occ, turn, np.column_stack([along, across, np.cross(along, across)]), centre / unit)
        volumes += [tag for _, tag in turn]
    return volumes


def _add_slab(occ: Any, sides: Array, bend: float, height: float) -> list[tuple[int, int]]:
    """A disc, or a rectangle with rounded corners, about the origin."""
    if not sides.any():
        return [(_VOLUME, occ.addCylinder(0, 0, -height / 2, 0, 0, height, bend))]
    size = sides + 2 * bend
    face = occ.addRectangle(*-size / 2, -height / 2, *size, roundedRadius=bend)
    return [entity for entity in occ.extrude([(_SURFACE, face)], 0, 0, height) if entity[0] == _VOLUME]


def _add_helix(occ: Any, helix: Helix, radius: float, pose: Pose, unit: float) -> list[int]:
    """One turn is swept and then repeated, which keeps a long helix quick and exact."""
    angles = np.linspace(0, 2 * math.pi, _SPLINES_A_TURN + 1)
    places = pose.place(helix.points(angles)[0]) / unit
    tangents = helix.tangents(angles) @ pose.frame.T / unit
    # Hermite's cubics as a B-spline with double knots: two control points about each place, a third of a step away.
    handles = angles[1] / 3 * tangents
    controls = np.stack([places - handles, places + handles], 1).reshape(-1, 3)
    controls[[0, -1]] = places[[0, -1]]
    repeats = [4, *[2] * (_SPLINES_A_TURN - 1), 4]
    curve = occ.addBSpline([occ.addPoint(*each) for each in controls], degree=3, knots=angles, multiplicities=repeats)
    section = occ.addDisk(*places[0], radius, radius, zAxis=tangents[0])
    first = occ.addPipe([(_SURFACE, section)], occ.addWire([curve]), "Frenet")
    turns = list(first)
    for k in range(1, helix.turns):
        turns += occ.copy(first)
        occ.translate(turns[-1:], *(k * helix.pitch / unit * pose.frame[:, 2]))
    corners = pose.place(helix.leads) / unit
    steps = np.diff(corners, axis=0)
    leads = [occ.addCylinder(*start, *step, radius) for start, step in zip(corners[:-1], steps, strict=True)]
    return [tag for _, tag in turns] + leads
