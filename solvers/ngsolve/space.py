"""The magnetic field on the mesh, in NGSolve's elements: H = ∇φ + T.

The scalar potential φ is nodal and is everywhere. T is made of edge elements. It is free within the conductors, where
its curl is the current density. Outside them it is only a sum of the curl-free fields of `topology`, each of which
stands for the current round one closed path. So the air needs no conductivity and no gauge.

A field is a vector of N numbers: φ's, and then T's. Lengths are in the mesh's unit, and currents in amperes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ngsolve as ng
import numpy as np
from netgen import meshing
from scipy.linalg import null_space
from scipy.sparse import csr_array

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.ngsolve.mesh import AssemblyMesh
from emdesign.solvers.ngsolve.tetrahedra import FACES, distinct, find, signed_volumes, unshared
from emdesign.solvers.ngsolve.topology import loop_fields, spanning_tree

_BUBBLE = -1 / 8  # NGSolve's quadratic shape function of an edge, at the edge's middle
_MIRROR = "mirror"  # the boundary on which H has no tangential part. On all others, B has no normal part.
_ROUNDING = 1e-9  # amperes along an edge: the loop fields' true values are of the order of 1
_STRAY_CURRENT = 1e-6  # amperes in a loop beyond those asked for: more is no rounding, but turns that are joined
_SYMMETRIC = {"symmetric": True, "symmetric_storage": True, "check_unused": False}


@dataclass(frozen=True)
class SymmetricMatrix:
    """Real and symmetric."""

    lower: csr_array  # its lower triangle
    places: Array  # of those entries, among all of the space's `workspace`

    def times(self, fields: Array) -> Array:
        """(N, n), of real `fields` (N, n)."""
        return self.lower @ fields + self.lower.T @ fields - self.diagonal[:, None] * fields

    @cached_property
    def diagonal(self) -> Array:
        return self.lower.diagonal()


class FieldSpace:
    """For a `mesh` whose bodies are numbered below `count`, of which some `carry` current.

    Attributes:
        is_free: (N,), the unknowns of the sparse system.
        drives: (N, W), for each winding a field with an ampere in each of its loops, and none in any other's.
        rings: (N, K), the fields of the currents round holes in regions, which are unknown too.
    """

    def __init__(self, mesh: AssemblyMesh, count: int, carry: list[int]) -> None:
        self.mesh, tetrahedra = mesh, mesh.tetrahedra
        self.grid = _netgen_mesh(mesh, count)
        edges = _edges_of(self.grid)
        self.shift = _deformation(self.grid, tetrahedra.bulges_of(edges))
        self.grid.SetDeformation(self.shift)

        nodal, vectorial = self._spaces(is_complex=False)
        free_nodal = _flags(nodal.FreeDofs())
        free_nodal[0] &= not free_nodal.all()  # Without a mirror, nothing else fixes φ's constant.
        is_off_mirror = _flags(vectorial.FreeDofs())
        insulators = [body for body in range(count) if body not in carry]
        is_outside = _flags(vectorial.GetDofs(self.region(insulators)))
        free_vectorial = is_off_mirror & ~is_outside

        # The elements of lowest order come first, one for each edge.
        lowest = slice(len(edges))
        is_held, in_air = ~is_off_mirror[lowest], is_outside[lowest]
        ranks = np.select([is_held, in_air], [0, 1], 2)
        in_tree = spanning_tree(edges, ranks)
        free_vectorial[lowest] &= ~in_tree
        insulating = tetrahedra.cells[np.isin(tetrahedra.bodies, insulators)]
        triangles, _ = distinct(insulating[:, FACES])
        fields = loop_fields(edges, triangles, in_air & ~in_tree & ~is_held)
        is_used = free_vectorial.copy()
        is_used[lowest] |= (abs(fields) > _ROUNDING).any(axis=1)

        self._used = ng.BitArray(is_used.tolist())
        self.elements = nodal * ng.Compress(vectorial, self._used)
        self._potentials = nodal.ndof
        self.is_free = np.append(free_nodal, free_vectorial[is_used])
        on_edges = fields[is_used[lowest]]
        self.drives, self.rings = (self._padded(on_edges @ mix) for mix in _mixes(mesh, edges, fields))

    def _spaces(self, is_complex: bool) -> tuple[Any, Any]:
        """Of φ and of T. The edge elements' gradients are left out, since ∇φ holds them."""
        grade, shared = self.mesh.grade, {"dirichlet": _MIRROR, "complex": is_complex}
        nodal = ng.H1(self.grid, order=grade.order, **shared)
        return nodal, ng.HCurl(self.grid, order=grade.edge_order, nograds=True, **shared)

    @cached_property
    def workspace(self) -> Any:
        """NGSolve's complex symmetric matrix, with room for all entries. Whoever factorises it fills it first."""
        nodal, vectorial = self._spaces(is_complex=True)
        (phi, _), (psi, _) = (nodal * ng.Compress(vectorial, self._used)).TnT()
        cheapest = ng.dx(intrules={ng.TET: ng.IntegrationRule(ng.TET, 0)})
        return ng.BilinearForm(phi * psi * cheapest, **_SYMMETRIC).Assemble().mat

    @cached_property
    def _room(self) -> Array:
        return _positions(_as_scipy(self.workspace))

    def _padded(self, on_edges: Array) -> Array:
        """(N, n): the fields that have these numbers for the edge elements of lowest order, and no others."""
        fields = np.zeros((len(self.is_free), on_edges.shape[1]))
        fields[self._potentials :][: len(on_edges)] = on_edges
        return fields

    def region(self, bodies: list[int]) -> Any:
        return self.grid.Materials("|".join(map(str, bodies)))

    def measure(self, body: int) -> Any:
        """One rule for all integrals, which is exact for straight cells."""
        return ng.dx(definedon=self.region([body]), intrules={ng.TET: self.rule})

    @cached_property
    def rule(self) -> Any:
        grade = self.mesh.grade
        return ng.IntegrationRule(ng.TET, max(2 * grade.order - 2, 2 * grade.edge_order))

    def energy(self, body: int) -> SymmetricMatrix:
        """∫ H·H′ over a body."""
        (phi, t), (psi, w) = self.elements.TnT()
        return self._assembled((ng.grad(phi) + t) * (ng.grad(psi) + w) * self.measure(body))

    def dissipation(self, body: int) -> SymmetricMatrix:
        """∫ curl H·curl H′ over a body."""
        (_, t), (_, w) = self.elements.TnT()
        return self._assembled(ng.curl(t) * ng.curl(w) * self.measure(body))

    def along_turns(self, body: int) -> Array:
        """(N,): ∫ curl H·t over a winding, where t is the unit vector along its turns."""
        tangents = ng.GridFunction(ng.VectorH1(self.grid, order=1))
        at_points = tangents.vec.FV().NumPy().reshape(3, -1).T
        for tube in self.mesh.tubes:
            numbers = self.mesh.numbers(tube.points)
            stations, _ = np.nonzero(numbers >= 0)
            at_points[numbers[numbers >= 0]] = tube.path.tangents[tube.ends[stations]]
        _, w = self.elements.TestFunction()
        form = ng.LinearForm(ng.Normalize(tangents) * ng.curl(w) * self.measure(body)).Assemble()
        return form.vec.FV().NumPy().copy()

    def function(self, field: Array) -> tuple[Any, Any]:
        """H and its curl, of a real `field` (N,), as NGSolve's coefficient functions."""
        both = ng.GridFunction(self.elements)
        both.vec.FV().NumPy()[:] = field
        phi, t = both.components
        return ng.grad(phi) + t, ng.curl(t)

    def _assembled(self, integral: Any) -> SymmetricMatrix:
        form = ng.BilinearForm(integral, **_SYMMETRIC).Assemble()
        lower = _as_scipy(form.mat)
        lower.eliminate_zeros()
        return SymmetricMatrix(lower.copy(), np.searchsorted(self._room, _positions(lower)).astype(np.int32))


def _as_scipy(matrix: Any) -> csr_array:
    values, columns, starts = (np.array(each) for each in matrix.CSR())
    return csr_array((values, columns, starts.astype(np.int32)), matrix.shape)


def _positions(matrix: csr_array) -> Array:
    """Of its entries, counted row by row."""
    size = matrix.shape[0]
    return np.repeat(size * np.arange(size, dtype=np.int64), np.diff(matrix.indptr)) + matrix.indices


def _flags(bits: Any) -> Array:
    return np.fromiter(bits, bool, len(bits))


def _netgen_mesh(mesh: AssemblyMesh, count: int) -> Any:
    """With straight cells. A body's name is its number."""
    tetrahedra = mesh.tetrahedra
    points, cells, bodies = tetrahedra.points, tetrahedra.cells, tetrahedra.bodies
    is_right_handed = signed_volumes(points[cells]) > 0
    cells = np.where(is_right_handed[:, None], cells[:, [1, 0, 2, 3]], cells).astype(np.int32)
    made = meshing.Mesh(dim=3)
    made.AddPoints(points)
    # NGSolve numbers the cells by body, and within a body in their own order.
    for body in range(count):
        index = made.AddRegion(str(body), dim=3)
        if (bodies == body).any():
            made.AddElements(dim=3, index=index, data=cells[bodies == body], base=0)
    faces = cells[:, FACES]
    in_mirror = faces[unshared(faces) & mesh.cell.in_even_mirror(points[faces])]
    index = made.AddRegion(_MIRROR, dim=2)
    if len(in_mirror):
        made.AddElements(dim=2, index=index, data=in_mirror, base=0)
    return ng.Mesh(made)


def _deformation(grid: Any, bulges: Array) -> Any:
    """The shift from the straight mesh to the curved one, whose edges have these `bulges` (E, 3)."""
    shift = ng.GridFunction(ng.VectorH1(grid, order=2))
    for component, along_axis in zip(shift.components, bulges.T, strict=True):
        component.vec.FV().NumPy()[grid.nv :] = along_axis / _BUBBLE
    return shift


def _edges_of(grid: Any) -> Array:
    """(E, 2), in NGSolve's order."""
    return np.sort([[vertex.nr for vertex in edge.vertices] for edge in grid.edges])


def _mixes(mesh: AssemblyMesh, edges: Array, fields: Array) -> tuple[Array, Array]:
    """Of the `fields` (E, K): those with an ampere in each loop of one winding, and those with none in any."""
    currents, windings = [], []
    for tube in mesh.tubes:
        rims = mesh.numbers(tube.rims)
        station = (rims >= 0).sum(axis=1).argmax()
        steps = np.column_stack([rims[station], np.roll(rims[station], -1)])
        held = steps[(steps >= 0).all(axis=1)]
        if len(held):
            # Ampère's law round the rim. Where a mirror halves the wire, the other half adds as much.
            path, at = tube.path, tube.ends[station]
            sense = np.sign(np.cross(path.wide[at], path.high[at]) @ path.tangents[at])
            directions = np.sign(held[:, 1] - held[:, 0])
            halves = len(steps) / len(held)
            currents.append(sense * halves * directions @ fields[find(edges, held)])
            windings.append(tube.winding)
    wanted = np.eye(max(windings) + 1)[windings]
    drives, *_ = np.linalg.lstsq(np.array(currents), wanted)
    if abs(currents @ drives - wanted).max() > _STRAY_CURRENT:
        raise SolveError("the mesh does not keep the turns apart. Leave room between all conductors.")
    return drives, null_space(np.array(currents))
