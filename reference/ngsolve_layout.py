"""Parts on a board with NGSolve: the independent oracle and the speed baseline for layouts.

Magnetostatic, uniform current in every wire, lengths in mm and angles in degrees, results in henries.
The wires are filaments, whose own field (A0, H0 = curl A0, with μ0 = 1) follows from Biot and Savart. Edge elements
find the vector potential A that the cores add. With ν = 1/μr, and since H0 has no curl within a core,

    ∫ ν curl A · curl v = (1 − ν) ∮ (v × H0)·n,        L_ij = Neumann's integral + (1 − ν) ∮ ((A0_j + A_j) × H0_i)·n,

over the cores' surfaces. A perfectly conducting plane adds the wires' images to H0, and has no tangential A.
Needs `pip install ngsolve`. Run it to time the baseline, or with `table` to solve the rows of layout.csv again.
"""

import csv
import sys
import time
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import ngsolve as ng
import numpy as np
from netgen import occ
from scipy.sparse import coo_array
from scipy.sparse.linalg import lsqr

MU0 = 4e-7 * np.pi
HERE = Path(__file__).parent
ng.ngsglobals.msg_level = 0


@dataclass(frozen=True)
class Resolution:
    order: int
    far: float  # distance of the outer boundary, in radii of the layout
    edge: float  # element size along a core's edges, in its thickness
    face: float  # the same on its faces
    grading: float
    rule: int  # half the degree of the rule that integrates the wires' field over a triangle
    filaments: int  # that stand for one wire
    chords: int  # of a quarter circle


CONVERGED = Resolution(3, 15.0, 0.2, 0.6, 0.6, 4, 3, 4)
BASELINE = Resolution(3, 4.0, 1.5, 2.0, 0.9, 3, 1, 2)  # the fastest found within 5 % on layout.csv


@dataclass(frozen=True)
class Turn:
    """A rectangle with rounded corners. The current circles from `first` to `second`."""

    centre: tuple
    first: tuple
    second: tuple
    sides: tuple  # the lengths of the straight pieces
    bend: float
    wire_radius: float

    def filaments(self, res: Resolution) -> list[np.ndarray]:
        """Polygons (V, 3) with equal shares of the current. Three have the second moments of the wire's section."""
        count = res.filaments
        spread = self.wire_radius / np.sqrt(2) if count > 1 and self.bend else 0
        axes = np.array([self.first, self.second, np.cross(self.first, self.second)])
        step = np.pi / 2 / res.chords
        # A corner is a fan from its first tangent to its last, whose inner vertices lie far enough out for its area.
        angles = step * np.r_[0, np.arange(res.chords) + 0.5, res.chords]
        linear, square = np.sin(step / 2), (res.chords - 1) * np.sin(step) / 2
        wider = (np.sqrt(linear**2 + np.pi * square) - linear) / (2 * square)
        fan = np.exp(1j * angles) * np.r_[1, np.full(res.chords, wider), 1]
        corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
        corners = (corners.real * self.sides[0] + 1j * corners.imag * self.sides[1]) / 2
        polygons = []
        for shift in spread * np.exp(2j * np.pi * np.arange(count) / count):
            flat = (corners[:, None] + (self.bend + shift.real) * np.outer(1j ** np.arange(4), fan)).ravel()
            flat = flat[abs(flat - np.roll(flat, 1)) > 1e-9]
            polygons.append(self.centre + np.column_stack([flat.real, flat.imag, 0 * flat.real + shift.imag]) @ axes)
        return polygons

    def softening(self, res: Resolution) -> float:
        """A filament's distance from itself, which gives all pairs of them the wire's geometric mean distance."""
        count = res.filaments if self.bend else 1
        return self.wire_radius * np.exp(-count / 4) * np.sqrt(2) ** (count - 1) / count


@dataclass(frozen=True)
class Part:
    """Windings and a core about the origin, and where they stand. The envelope is a cylinder about z."""

    windings: list[list[Turn]]
    radius: float
    half_height: float
    core: occ.TopoDS_Shape | None = None
    mu_r: float = 1.0
    thickness: float = 0.0  # of the core, which its elements are measured in
    gap: float = 0.0  # in the plane z = 0
    centre: tuple = (0.0, 0.0, 0.0)
    rotation: float = 0.0
    tipped: bool = False

    def on_board(self, x: float, y: float, rotation: float = 0.0, axis: str = "vertical") -> "Part":
        """With its envelope standing on z = 0. A horizontal axis is tipped about x first, and then turned about z."""
        tipped = axis == "horizontal"
        return replace(
            self, centre=(x, y, self.radius if tipped else self.half_height), rotation=rotation, tipped=tipped
        )

    def place(self, points: np.ndarray) -> np.ndarray:
        x, y, z = points.T
        y, z = (-z, y) if self.tipped else (y, z)
        turned = (x + 1j * y) * np.exp(1j * np.radians(self.rotation))
        return np.column_stack([turned.real, turned.imag, z]) + self.centre

    def solid(self, res: Resolution) -> occ.TopoDS_Shape:
        """The core where it stands, with the sizes of its elements."""
        core = self.core.Move((0, 0, 0))
        core.faces.maxh = res.face * self.thickness
        for edge in core.edges:
            at_gap = self.gap and all(abs(abs(end.p[2]) - self.gap / 2) < 1e-6 for end in edge.vertices)
            edge.maxh = res.edge * min(self.thickness, 4 * self.gap if at_gap else np.inf)
        core = core.Rotate(occ.Axis((0, 0, 0), occ.X), 90 * self.tipped)
        return core.Rotate(occ.Axis((0, 0, 0), occ.Z), self.rotation).Move(self.centre)


def disc(radius: float, low: float, high: float) -> occ.TopoDS_Shape:
    return occ.Cylinder((0, 0, low), occ.Z, radius, high - low)


def loop(width: float, height: float, wire_radius: float = 0.4) -> Part:
    """A capacitor's: up on the −x side, across and down."""
    return Part([[Turn((0, 0, 0), (0, 0, 1), (1, 0, 0), (height, width), 0, wire_radius)]], width / 2, height / 2)


def choke(inner_radius, outer_radius, height, turns, wire_radius, core_clearance, winding_span, core) -> Part:
    """Two windings, centred on +x and −x. A positive current rises in the hole."""
    offset, width = core_clearance + wire_radius, outer_radius - inner_radius
    azimuths = np.radians(winding_span) * ((np.arange(turns) + 0.5) / turns - 0.5)
    windings = []
    for side in (1, -1):
        outwards = side * np.column_stack([np.cos(azimuths), np.sin(azimuths), 0 * azimuths])
        middle = inner_radius + width / 2
        windings.append([Turn(middle * out, (0, 0, 1), out, (height, width), offset, wire_radius) for out in outwards])
    ring = disc(outer_radius, -height / 2, height / 2) - disc(inner_radius, -height, height)
    build = offset + wire_radius
    return Part(windings, outer_radius + build, height / 2 + build, ring, core["mu_r"], np.sqrt(width * height))


def layer(count: int, pitch: float, sides: tuple, bend: float, wire_radius: float) -> list[Turn]:
    """Turns about z, anticlockwise from above."""
    heights = pitch * (np.arange(count) - (count - 1) / 2)
    return [Turn((0, 0, z), (1, 0, 0), (0, 1, 0), sides, bend, wire_radius) for z in heights]


def solenoid(turns, wire_radius, coil_radius, turn_gap, core_clearance, core_overhang, core, winding="rings") -> Part:
    assert winding == "rings"
    pitch, radius = 2 * wire_radius + turn_gap, coil_radius - wire_radius - core_clearance
    top = turns * pitch / 2 + core_overhang
    rings = layer(turns, pitch, (0, 0), coil_radius, wire_radius)
    return Part([rings], coil_radius + wire_radius, top, disc(radius, -top, top), core["mu_r"], radius)


def core_set(shape, gap, turns, layers, wire_radius, turn_gap, layer_gap, core_clearance, core) -> Part:
    """An E core, or a pot core, which is a drum if E = A. `shape` has IEC 63093's letters."""
    assert turns % layers == 0, "all layers must be full"
    is_round, window, top = shape["family"] == "pot", shape["D"], shape["B"]

    def block(width: float, half_height: float) -> occ.TopoDS_Shape:
        if is_round:
            return disc(width / 2, -half_height, half_height)
        return occ.Box((-width / 2, -shape["C"] / 2, -half_height), (width / 2, shape["C"] / 2, half_height))

    leg = block(shape["F"], top) - block(shape["F"], gap / 2) if gap else block(shape["F"], top)
    solid = block(shape["A"], top) - (block(shape["E"], window) - leg)
    sides, leg_radius = ((0, 0), shape["F"] / 2) if is_round else ((shape["F"], shape["C"]), 0)
    bends = leg_radius + core_clearance + wire_radius + np.arange(layers) * (2 * wire_radius + layer_gap)
    pitch = 2 * wire_radius + turn_gap
    winding = [turn for bend in bends for turn in layer(turns // layers, pitch, sides, bend, wire_radius)]
    of_core = np.hypot(shape["A"], shape.get("C", 0)) / 2
    of_winding = np.hypot(*sides) / 2 + bends[-1] + wire_radius
    return Part([winding], max(of_core, of_winding), top, solid, core["mu_r"], shape["F"], gap)


class Wires:
    """The straight pieces of one winding's filaments, or of their images in a plane."""

    def __init__(self, part: Part, turns: list[Turn], res: Resolution, plane: float | None = None):
        polygons = [part.place(polygon) for turn in turns for polygon in turn.filaments(res)]
        if plane is not None:
            polygons = [polygon[::-1] * (1, 1, -1) + (0, 0, 2 * plane) for polygon in polygons]
        self.starts = np.vstack(polygons)
        self.steps = np.vstack([np.roll(polygon, -1, axis=0) - polygon for polygon in polygons])
        self.lengths = np.linalg.norm(self.steps, axis=1)
        self.current = 1 / res.filaments
        self.softening = turns[0].softening(res)
        # The filaments of a loop with sharp corners all lie on its centre line, and count as one.
        together = 1 if turns[0].bend else res.filaments
        self.filament = np.repeat(np.arange(len(polygons)) // together, [len(polygon) for polygon in polygons])

    def field(self, points: np.ndarray, filament: np.ndarray | None = None) -> np.ndarray:
        """(2, n, 3): A0 and H0 at `points`, which may each lie on a `filament` of this winding."""
        found = np.empty((2, len(points), 3))
        tangents = self.steps / self.lengths[:, None]
        moments = np.cross(tangents, self.starts)
        batch = 1 + 16_000 // len(self.starts)
        for rows in (slice(first, first + batch) for first in range(0, len(points), batch)):
            here = points[rows]
            squared = (here**2).sum(1)[:, None] - 2 * here @ self.starts.T + (self.starts**2).sum(1)
            along = here @ tangents.T - (self.starts * tangents).sum(1)
            if filament is not None:
                squared += self.softening**2 * (filament[rows, None] == self.filament)
            to_start = np.sqrt(squared)
            to_end = np.sqrt(squared + self.lengths * (self.lengths - 2 * along))
            both = to_start + to_end
            longer, shorter = both + self.lengths, both - self.lengths
            found[0, rows] = np.log(longer / shorter) @ tangents
            strength = 2 * self.lengths * both / (to_start * to_end * longer * shorter)
            found[1, rows] = np.cross(strength @ tangents, here) - strength @ moments
        return self.current / (4 * np.pi) * found

    def linkage(self, source: "Wires", points: int) -> float:
        """Neumann's integral, with so many Gauss `points` on each piece."""
        nodes, weights = np.polynomial.legendre.leggauss(points)
        places = self.starts[:, None] + self.steps[:, None] * (nodes[:, None] + 1) / 2
        filament = self.filament.repeat(points) if source is self else None
        potential = source.field(places.reshape(-1, 3), filament)[0].reshape(places.shape)
        return self.current * np.einsum("q,sqk,sk->", weights / 2, potential, self.steps)


def build_mesh(parts: list[Part], plane: float | None, res: Resolution, beneath: bool) -> ng.Mesh:
    """The cores in a box of air, which ends at the plane unless the air `beneath` is wanted too."""
    middle = np.mean([part.centre for part in parts], axis=0)
    reach = max(np.linalg.norm(part.centre - middle) + np.hypot(part.radius, part.half_height) for part in parts)
    low, high = middle - res.far * reach, middle + res.far * reach
    air = occ.Box((*low[:2], low[2] if plane is None else plane), tuple(high))
    air.faces.name = "far"
    solids = []
    if plane is not None:
        if beneath:
            solids.append(occ.Box(tuple(low), (*high[:2], plane)))
            solids[0].faces.name = "far"
            solids[0].faces.Max(occ.Z).name = "plane"
        air.faces.Min(occ.Z).name = "plane"
    for number, part in enumerate(parts):
        if part.core is not None:
            core = part.solid(res)
            core.solids.name = core.faces.name = f"core{number}"
            solids.append(core)
            air -= core
    geometry = occ.OCCGeometry(occ.Glue([air, *solids]))
    largest = res.far * reach * (4 if plane is None else 0.5)  # Netgen may fail on a plane of larger elements.
    mesh = ng.Mesh(geometry.GenerateMesh(maxh=largest, grading=res.grading, curvaturesafety=1.0))
    mesh.Curve(max(res.order, 2))
    return mesh


class Surface:
    """Of one core: its integration points, and the loads that fields on them make."""

    def __init__(self, space: ng.HCurl, name: str, res: Resolution):
        mesh = space.mesh
        region = mesh.Boundaries(name)
        samples = ng.comp.IntegrationRuleSpaceSurface(mesh, order=res.rule, definedon=region)
        self.ds = ng.ds(definedon=region, intrules=samples.GetIntegrationRules())
        areas = ng.LinearForm(samples.TestFunction() * self.ds).Assemble().vec.FV().NumPy().copy()

        def at_points(vector: ng.CF) -> np.ndarray:
            forms = [ng.LinearForm(vector[k] * samples.TestFunction() * self.ds).Assemble() for k in range(3)]
            return np.column_stack([form.vec.FV().NumPy() / areas for form in forms])

        self.points, self.normals = at_points(ng.CF((ng.x, ng.y, ng.z))), at_points(ng.specialcf.normal(3))
        volume = ng.Integrate(1, mesh, definedon=mesh.Materials(name))
        enclosed = areas @ np.sum(self.normals * self.points, axis=1) / 3
        assert abs(abs(enclosed) / volume - 1) < 0.02, "the normals must point all outwards or all inwards"
        self.normals *= np.sign(enclosed)
        self.elements = areas[:, None] * self.normals
        self.current = [ng.GridFunction(samples) for _ in range(3)]
        self.form = ng.LinearForm(ng.CF(tuple(self.current)) * space.TestFunction().Trace() * self.ds)

        self.edges = np.unique([edge.nr for element in region.Elements() for edge in element.edges])
        ends = np.sort([[vertex.nr for vertex in mesh[ng.NodeId(ng.EDGE, int(k))].vertices] for k in self.edges])
        rows = np.arange(len(ends)).repeat(2)
        self.gradient = coo_array((np.tile([-1.0, 1.0], len(ends)), (rows, ends.ravel()))).tocsr()

    def load(self, field: np.ndarray) -> np.ndarray:
        """∮ (v × H0)·n. It is 0 for a gradient, so what the rule leaves of that is taken out."""
        for component, values in zip(self.current, np.cross(field, self.normals).T, strict=True):
            component.vec.FV().NumPy()[:] = values
        load = self.form.Assemble().vec.FV().NumPy().copy()
        load[self.edges] -= self.gradient @ lsqr(self.gradient, load[self.edges], atol=1e-13, btol=1e-15)[0]
        return load


class Layout:
    """Parts on one mesh, of which any may be solved with the plane or without it."""

    def __init__(self, parts: list[Part], plane: float | None, res: Resolution, beneath: bool = False):
        self.parts, self.res = parts, res
        self.owner = np.array([number for number, part in enumerate(parts) for _ in part.windings])
        self.wires = [Wires(part, turns, res) for part in parts for turns in part.windings]
        self.images = [Wires(part, turns, res, plane) for part in parts for turns in part.windings if plane is not None]
        self.in_air = np.zeros((2, len(self.wires), len(self.wires)))  # of the wires, and of their images
        for layer, sources in enumerate([self.wires, self.images]):
            for j, source in enumerate(sources):
                for i, wires in enumerate(self.wires[: j + 1]):
                    points = 2 * res.rule * (8 if len(wires.starts) <= 4 * res.filaments else 1)
                    self.in_air[layer, i, j] = self.in_air[layer, j, i] = wires.linkage(source, points)
        cored = [number for number, part in enumerate(parts) if part.core is not None]
        if cored:
            self.space = ng.HCurl(build_mesh(parts, plane, res, beneath), order=res.order, nograds=True)
        self.surfaces = {number: Surface(self.space, f"core{number}", res) for number in cored}
        self.fields = {
            number: [np.array([each.field(surface.points) for each in group]) for group in (self.wires, self.images)]
            for number, surface in self.surfaces.items()
        }

    def inductance(self, chosen: list[int], with_plane: bool) -> np.ndarray:
        """Of the `chosen` parts' windings, with air in place of the other parts."""
        rows = np.isin(self.owner, chosen)
        permeance = self.in_air[: 1 + with_plane].sum(0)[rows][:, rows]
        cores = [number for number in chosen if number in self.surfaces]
        loads = 0
        for number in cores:
            surface, share = self.surfaces[number], 1 - 1 / self.parts[number].mu_r
            potentials, fields = sum(self.fields[number][: 1 + with_plane])[rows].swapaxes(0, 1)
            permeance += share * np.einsum("ink,jnk->ij", np.cross(fields, surface.elements), potentials)
            loads += share * np.array([surface.load(field) for field in fields])
        if cores:
            permeance += self.reaction(cores, loads, "far|plane" if with_plane else "far")
        return 1e-3 * MU0 * (permeance + permeance.T) / 2

    def reaction(self, cores: list[int], loads: np.ndarray, walls: str) -> np.ndarray:
        """loads · A for each pair of loads, as the stationary expression."""
        mesh = self.space.mesh
        space = ng.HCurl(mesh, order=self.res.order, nograds=True, dirichlet=walls)
        u, v = space.TnT()
        nu = mesh.MaterialCF({f"core{number}": 1 / self.parts[number].mu_r for number in cores}, default=1)
        gauge = 1e-7 / max(self.parts[number].mu_r * self.parts[number].radius ** 2 for number in cores)
        form = ng.BilinearForm((nu * ng.curl(u) * ng.curl(v) + gauge * u * v) * ng.dx, symmetric=True)
        preconditioner = ng.Preconditioner(form, "bddc", inverse="sparsecholesky")
        form.Assemble()
        vector, potentials, reactions = form.mat.CreateColVector(), [], []
        for load in loads:
            vector.FV().NumPy()[:] = load
            solver = ng.solvers.CGSolver(form.mat, preconditioner.mat, tol=10.0 ** -(2 * self.res.order), maxiter=500)
            potential = solver.Solve(vector)
            assert solver.iterations < 500, "conjugate gradients did not converge"
            potentials.append(potential.FV().NumPy().copy())
            reactions.append((form.mat * potential).Evaluate().FV().NumPy().copy())
        return (2 * loads - reactions) @ np.transpose(potentials)


def inductance(parts: list[Part], plane: float | None = None, res: Resolution = CONVERGED) -> np.ndarray:
    """Of all windings, above a perfect conductor at z = `plane` if there is one."""
    return Layout(parts, plane, res).inductance(list(range(len(parts))), plane is not None)


def interaction(parts: list[Part], plane: float | None = None, res: Resolution = CONVERGED) -> np.ndarray:
    """The `inductance` less each part's own alone in open space. All are solved on one mesh, whose error cancels."""
    layout = Layout(parts, plane, res, beneath=True)
    matrix = layout.inductance(list(range(len(parts))), plane is not None)
    for number in range(len(parts)):
        own = np.ix_(layout.owner == number, layout.owner == number)
        is_alone = plane is None and list(layout.surfaces) == [number]
        matrix[own] -= matrix[own] if is_alone else layout.inductance([number], False)
    return matrix


def named(name: str) -> Part:
    """A part of layout_parts.toml."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return float(value.split()[0]) if str(value).endswith((" mm", " deg")) else value

    keys = plain(tomllib.loads((HERE / "layout_parts.toml").read_text())[name])
    return {"loop": loop, "choke": choke, "solenoid": solenoid, "core_set": core_set}[keys.pop("kind")](**keys)


def solve_row(row: dict[str, str], res: Resolution = CONVERGED) -> dict[str, float]:
    """The results of a row of layout.csv."""
    parts = []
    for which in filter(row.get, ("first", "second", "third")):
        place = (float(row[f"{which}_{key}"]) for key in ("x_mm", "y_mm", "rotation_deg"))
        parts.append(named(row[which]).on_board(*place, row[f"{which}_axis"]))
    matrix = interaction(parts, float(row["plane_mm"]) if row["plane_mm"] else None, res)
    first, second, common = np.zeros((3, len(matrix)))
    count, other = len(parts[0].windings), len(parts[1].windings)
    first[:count], second[count : count + other], common[:count] = [1, -1][:count], [1, -1][:other], 1 / count
    return {
        "mutual_H": first @ matrix @ second,
        "common_mutual_H": common @ matrix @ second,
        "first_change_H": first @ matrix @ first,
        "second_change_H": second @ matrix @ second,
    }


def five_parts() -> list[Part]:
    """A filter's board: two chokes, a rod and two capacitors."""
    return [
        named("choke").on_board(0, 0),
        named("large_choke").on_board(45, 10, 30, "horizontal"),
        named("rod").on_board(-5, 30, 90, "horizontal"),
        named("loop").on_board(-26, 2, 20),
        named("large_loop").on_board(18, -22, 160),
    ]


if __name__ == "__main__":
    if sys.argv[1:] == ["table"]:
        rows = csv.DictReader((HERE / "layout.csv").read_text().splitlines())
        writer = csv.DictWriter(sys.stdout, rows.fieldnames, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {key: f"{value:.5g}" for key, value in solve_row(row).items()})
    else:
        start = time.process_time()
        matrix = inductance(five_parts(), res=BASELINE)
        print(f"baseline: five parts, {matrix[-2, -1]:.4g} H between the loops, {time.process_time() - start:.2f} s")
