"""Curved quadratic tetrahedra in the cores and the air around them. Wires are not meshed.

gmsh meshes the solids of `cad`, and curves their faces. The nodes on the straight edges within the volumes are added
here: gmsh's `setOrder` takes about four times as long for them, which would add 15 % to a whole solve.

Shapes: N nodes, of which V are vertices and D lie on edges; E elements.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.solvers.cad import add_air_box, add_solid
from emdesign.solvers.fe3d.elements import EDGES, distortion
from emdesign.solvers.fe3d.plan import Plan
from emdesign.solvers.meshing import gmsh_session

AIR, BENEATH = -1, -2  # the air, and that of it which lies beneath a plan's plane

# Where an element's edge leaves a core's edge, its middle node sits this far along it. The element then holds
# something close to the potential's singularity, distance^(2/3), as a quarter-point element does at a crack.
_SINGULAR_NODE = 0.33
_LEAST_JACOBIAN = 0.02  # over that of the straight element. Below it, an element counts as folded.
_UNFOLDING = 0.6  # the share of its nodes' displacement that a folded element keeps at each try
_MOST_UNFOLDINGS = 40  # which leave 1e-9 of it
_ROUNDING = 1e-9  # relative, of a coordinate

_CURVE, _SURFACE, _VOLUME = 1, 2, 3  # gmsh's dimensions
_TETRAHEDRON, _QUADRATIC_TRIANGLE = 4, 9  # gmsh's element types
_TRIANGLE_EDGES = [[0, 1], [1, 2], [2, 0]]  # of its nodes 3 to 5
_OPTIONS = {
    "Mesh.MeshSizeExtendFromBoundary": 0,  # the plan alone sets the sizes
    "Mesh.MeshSizeFromPoints": 0,
    "Mesh.MeshSizeFromCurvature": 0,  # unless the plan asks for it
    "Mesh.Renumber": 0,  # the vertices keep their tags when the faces are curved
    "Mesh.LcIntegrationPrecision": 1e-4,  # ample for spacing the nodes of a curve; the default is 1e-9
}


@dataclass(frozen=True)
class TetrahedralMesh:
    points: Array  # (N, 3): the vertices, then one node on each edge
    cells: Array  # (E, 10)
    region: Array  # (E,): the index of a core, AIR or BENEATH
    edges: Array  # (D, 2): the vertices at their ends
    on_box: Array  # (N,): whether a node is on the outer boundary

    @property
    def vertex_count(self) -> int:
        return len(self.points) - len(self.edges)

    def nodes_of(self, chosen: Array) -> Array:
        """(N,): whether a node belongs to one of the elements that are `chosen` (E,)."""
        belongs = np.zeros(len(self.points), bool)
        belongs[self.cells[chosen]] = True
        return belongs


@dataclass(frozen=True)
class _GmshMesh:
    """Straight tetrahedra and curved faces. Nodes go by gmsh's tags."""

    places: Array  # (tags, 3)
    corners: Array  # (E, 4)
    region: Array  # (E,)
    triangles: Array  # (n, 3): the corners of all faces' elements
    face_middles: Array  # (n, 3, 3): where the nodes on their edges lie
    on_sharp_edge: Array  # (tags,): whether a node is on an edge of a core


def build(plan: Plan) -> TetrahedralMesh:
    """Mesh the cores of a `plan`, and its box of air."""
    linear = _generate(plan)
    tags, corners = np.unique(linear.corners, return_inverse=True)
    vertices = linear.places[tags]
    count = len(vertices)
    keys, edge_numbers = np.unique(_edge_keys(corners[:, EDGES], count), return_inverse=True)
    edges = np.column_stack(np.divmod(keys, count))
    cells = np.hstack([corners, count + edge_numbers]).astype(np.int32)
    straight = np.vstack([vertices, vertices[edges].mean(axis=1)])

    middles = straight[count:].copy()
    face_edges = np.searchsorted(tags, linear.triangles[:, _TRIANGLE_EDGES])
    on_face = np.searchsorted(keys, _edge_keys(face_edges, count))
    middles[on_face] = linear.face_middles
    # The curving comes first, so that an element that cannot take both keeps its nodes on the true face.
    rounding = _ROUNDING * plan.unit
    curved = _unfolded(straight, np.vstack([vertices, middles]), cells, rounding)
    slid = _towards_sharp_edges(vertices[edges], curved[count:], linear.on_sharp_edge[tags][edges])
    points = _unfolded(curved, np.vstack([vertices, slid]), cells, rounding)

    centre, half_side = plan.box
    on_box = abs(points - centre).max(axis=1) > (1 - _ROUNDING) * half_side
    return TetrahedralMesh(points, cells, linear.region, edges, on_box)


def _edge_keys(ends: Array, vertex_count: int) -> Array:
    """One number for each pair of vertices (…, 2), in whichever order."""
    first, second = np.moveaxis(ends.astype(np.int64), -1, 0)
    return np.minimum(first, second) * vertex_count + np.maximum(first, second)


def _generate(plan: Plan) -> _GmshMesh:
    centre, half_side = plan.box
    with gmsh_session(_OPTIONS) as gmsh:
        occ, mesher = gmsh.model.occ, gmsh.model.mesh
        solids = [add_solid(occ, core.solid, core.pose, plan.unit) for core in plan.cores]
        air, (*solids, beneath) = add_air_box(occ, [*solids, _add_beneath(occ, plan)], centre, half_side, plan.unit)
        if len(set().union(*solids)) < sum(map(len, solids)):
            raise BuildError("two cores overlap. Move them apart.")
        occ.synchronize()
        plan.set_sizes(gmsh, solids)
        mesher.generate(_VOLUME)
        regions = dict(enumerate(solids)) | {AIR: air, BENEATH: beneath}
        by_region = {region: _tetrahedra(mesher, volumes) for region, volumes in regions.items() if volumes}
        places = plan.unit * _node_places(mesher)
        sharp_tags = _sharp_edge_nodes(gmsh.model, [volume for volumes in solids for volume in volumes])

        mesher.clear(gmsh.model.getEntities(_VOLUME))
        mesher.setOrder(2)
        triangles = mesher.getElementsByType(_QUADRATIC_TRIANGLE)[1].reshape(-1, 6)
        face_middles = plan.unit * _node_places(mesher)[triangles[:, 3:]]

    on_sharp_edge = np.isin(np.arange(len(places)), sharp_tags)
    corners = list(by_region.values())
    region = np.repeat(list(by_region), list(map(len, corners)))
    return _GmshMesh(places, np.vstack(corners), region, triangles[:, :3], face_middles, on_sharp_edge)


def _add_beneath(occ: Any, plan: Plan) -> list[int]:
    """The part of the box of air that lies beneath the plan's plane, if it has one."""
    if plan.plane is None:
        return []
    centre, half_side = plan.box
    corner = centre - half_side
    sides = np.array([2 * half_side, 2 * half_side, plan.plane - corner[2]])
    return [occ.addBox(*corner / plan.unit, *sides / plan.unit)]


def _node_places(mesher: Any) -> Array:
    """(tags, 3)."""
    tags, coordinates, _ = mesher.getNodes()
    places = np.zeros((int(tags.max()) + 1, 3))
    places[tags] = coordinates.reshape(-1, 3)
    return places


def _tetrahedra(mesher: Any, volumes: list[int]) -> Array:
    """(n, 4): the corners' tags."""
    found = [mesher.getElementsByType(_TETRAHEDRON, volume)[1] for volume in volumes]
    if not all(map(len, found)):
        raise SolveError("gmsh left a core or the air without elements.")
    return np.concatenate(found).reshape(-1, 4)


def _sharp_edge_nodes(model: Any, volumes: list[int]) -> Array:
    """The tags of the nodes where two faces meet. A cylinder's seam has the same face on both sides."""
    faces = {face for volume in volumes for face in model.getAdjacencies(_VOLUME, volume)[1]}
    found = []
    for _, curve in model.getEntities(_CURVE):
        beside = faces.intersection(model.getAdjacencies(_CURVE, curve)[0])
        if len(beside) > 1:
            found.append(model.mesh.getNodes(_CURVE, curve, includeBoundary=True)[0])
    return np.concatenate(found)


def _towards_sharp_edges(ends: Array, middles: Array, is_sharp: Array) -> Array:
    """(D, 3): the `middles`, slid along the parabola through both `ends` (D, 2, 3) towards one that `is_sharp`."""
    start, end = ends[:, 0], ends[:, 1]
    direction = np.diff(is_sharp.astype(int))
    slide = (0.5 - _SINGULAR_NODE) * direction
    sagitta = middles - (start + end) / 2
    return middles + slide * (end - start) - 4 * slide**2 * sagitta


def _unfolded(sound: Array, wanted: Array, cells: Array, rounding: float) -> Array:
    """(N, 3): the `wanted` nodes, drawn back towards the `sound` ones wherever an element would fold."""
    displacement = wanted - sound
    is_moved = abs(displacement).max(axis=1) > rounding
    moved = cells[is_moved[cells].any(axis=1)]
    suspects = moved
    for _ in range(_MOST_UNFOLDINGS):
        points = sound + displacement
        is_sound = distortion(points, suspects) > _LEAST_JACOBIAN
        if is_sound.all():
            return points
        folded_nodes = np.unique(suspects[~is_sound, 4:])
        displacement[folded_nodes] *= _UNFOLDING
        suspects = moved[np.isin(moved, folded_nodes).any(axis=1)]
    raise SolveError("the mesh has flat elements.")
