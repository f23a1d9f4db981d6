"""Windings' capacitance to the chassis against 3D finite elements in NGSolve. Takes a few minutes.

python benchmarks/layout_capacitance.py [a word of the cases' names]

All turns are at one volt, and a conducting core floats. A quarter of space is meshed, so the parts are their own mirror
images in x = 0 and y = 0. Lengths are in millimetres.
"""

import sys
import time

import ngsolve as ng
import numpy as np
from netgen import occ

from emdesign.constants import EPSILON0
from emdesign.geometries import Choke, CoreSet, Solenoid
from emdesign.geometries.board import standing
from emdesign.geometries.core_shape import CoreShape
from emdesign.geometries.solids import Revolved
from emdesign.materials import Core
from emdesign.solvers.layout import capacitance_to_plane

MM = 1e-3
MANY_ELEMENTS = 35_000
FERRITE, NICKEL_ZINC = Core(2000), Core(600, permittivity=12)


def in_metres(**lengths):
    return {name: length * MM for name, length in lengths.items()}


def choke(inner, outer, height, turns, wire, span, core=FERRITE, enamel=0.0, **others):
    ring = in_metres(inner_radius=inner, outer_radius=outer, height=height)
    wires = in_metres(wire_radius=wire, core_clearance=0.4, enamel=enamel)
    return Choke(turns=turns, winding_span=np.radians(span), core=core, **ring, **wires, **others)


def rod(turns, wire, radius, gap, overhang, core, enamel=0.0, **others):
    lengths = in_metres(wire_radius=wire, coil_radius=radius, turn_gap=gap, core_overhang=overhang, enamel=enamel)
    return Solenoid(turns=turns, core=core, **lengths, **others)


def core_set(family, turns, wire=0.6, clearance=1, **letters):
    lengths = in_metres(wire_radius=wire, turn_gap=0.4, layer_gap=0.4, core_clearance=clearance)
    return CoreSet(shape=CoreShape(family=family, **in_metres(**letters)), core=FERRITE, turns=turns, **lengths)


E_25 = {"A": 25, "B": 12.5, "C": 7.2, "D": 8.95, "E": 17.9, "F": 7.2}
# The part, its axis, and how far the plane lies below it.
CASES = {
    "Choke, 2 × 8 turns, lying": (choke(8, 13, 8, 8, 0.5, 140), "vertical", 1.6),
    "Choke, 2 × 8 turns, on its edge": (choke(8, 13, 8, 8, 0.5, 140), "horizontal", 1.6),
    "Choke, 2 × 14 turns on NiZn, lying": (choke(9, 14, 6, 14, 0.4, 150, NICKEL_ZINC), "vertical", 5),
    "Choke, 2 × 18 close turns, on its edge": (choke(9, 14, 7, 18, 0.45, 150), "horizontal", 1),
    "Choke, 2 × 4 thick turns, close": (choke(12, 20, 10, 4, 1.5, 120), "vertical", 0.5),
    "Choke in air, 2 × 6 turns, on its edge": (choke(8, 13, 8, 6, 0.6, 160, None), "horizontal", 3),
    "Rod, 10 turns, lying": (rod(10, 0.5, 4, 0.3, 3, FERRITE), "horizontal", 1),
    "Rod on NiZn, enamelled, lying": (rod(6, 0.6, 4, 0.3, 2, NICKEL_ZINC, 0.1), "horizontal", 1.6),
    "Rod, 12 turns, upright": (rod(12, 0.5, 4, 0.4, 1, FERRITE), "vertical", 1.6),
    "Air coil, two layers, upright": (rod(12, 0.5, 6, 0.3, 0, None, layers=2), "vertical", 2),
    "Drum core, upright": (core_set("drum", 4, A=12, B=5.5, D=3.7, E=12, F=5), "vertical", 1.6),
    "E 25, upright": (core_set("E", 8, **E_25), "vertical", 1.6),
    "E 25, lying": (core_set("E", 8, **E_25), "horizontal", 1.6),
    "E 25, 3 thin turns close to the leg": (core_set("E", 3, 0.3, 0.4, **E_25), "vertical", 1.6),
}


def tube(centre, axes, sides, bend, radius):
    """The solids of one turn."""
    normal = occ.Dir(*np.cross(*axes))
    solids = []
    corners = [centre + (np.array(signs) * sides / 2) @ axes for signs in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    directions = [axes[0], axes[1], -axes[0], -axes[1]]
    for k, corner in enumerate(corners):
        outward, forward = directions[k], directions[(k + 1) % 4]
        start = corner + bend * outward
        disc = occ.WorkPlane(occ.Axes(tuple(start), n=tuple(forward), h=tuple(outward))).Circle(radius).Face()
        solids.append(disc.Revolve(occ.Axis(tuple(corner), normal), 90 if sides.any() else 360))
        if not sides.any():
            break
        solids.append(disc.Extrude(occ.Vec(*(corners[k - 1] - corner))))
    return solids


def core_solid(part):
    solid, pieces = part.regions[0].solid, []
    if isinstance(solid, Revolved):
        for each in solid.rectangles:
            base, height = (0, 0, each.bottom / MM), each.height / MM
            cylinder = occ.Cylinder(base, occ.Z, each.outer / MM, height)
            pieces.append(cylinder - occ.Cylinder(base, occ.Z, each.inner / MM, height) if each.inner else cylinder)
    else:
        for each in solid.prisms:
            x, y = np.real(each.outline.corners) / MM, np.imag(each.outline.corners) / MM
            pieces.append(occ.Box((x.min(), y.min(), each.bottom / MM), (x.max(), y.max(), each.top / MM)))
    whole = sum(pieces[1:], pieces[0])
    whole = whole if part.pose.rows[2][2] else whole.Rotate(occ.Axis((0, 0, 0), occ.X), 90)
    return whole.Move(occ.Vec(*(np.array(part.pose.centre) / MM)))


def quarter_mesh(assembly, gap):
    (part,) = assembly.parts
    far = 100 * assembly.diameter / MM
    space = occ.Box((0, 0, -gap), (far, far, far))
    space.faces.name = "earth"
    space.faces.Min(occ.X).name = space.faces.Min(occ.Y).name = "mirror"
    air, filled = space, []
    loops, wire = assembly.loops(), part.windings[0].conductor
    for turn, polygon in enumerate(loops.polygons()):
        if polygon[:, :2].max(axis=0).min() < -wire.outside_radius:
            continue
        path = (loops.centres[turn] / MM, loops.axes[turn], loops.sides[turn] / MM, loops.bends[turn] / MM)
        for metal, coated in zip(tube(*path, wire.radius / MM), tube(*path, wire.outside_radius / MM), strict=True):
            metal.faces.name = f"turn{turn}"
            air -= coated if wire.enamel else metal
            if wire.enamel:
                filled.append((space * coated - metal).mat("enamel"))
    if part.regions:
        core = core_solid(part)
        core.edges.maxh = assembly.diameter / MM / 25
        if part.regions[0].material.is_dielectric:
            filled.append((space * core).mat("dielectric"))
        else:
            core.faces.name = "core"
        air -= core
    return ng.Mesh(occ.OCCGeometry(occ.Glue([air, *filled])).GenerateMesh(grading=0.5, curvaturesafety=1.5))


def reference(assembly, gap):
    """The charge on all turns together, and the share of it that belongs to the windings' starts."""
    (part,) = assembly.parts
    mesh = quarter_mesh(assembly, gap)
    order = 3 if mesh.ne < MANY_ELEMENTS else 2
    mesh.Curve(3)
    space = ng.H1(mesh, order=order, dirichlet="earth|core|turn.*")
    u, v = space.TnT()
    of_core = part.regions[0].material.permittivity if part.regions else 1
    of_enamel = part.windings[0].conductor.enamel_permittivity
    permittivity = mesh.MaterialCF({"enamel": of_enamel, "dielectric": of_core}, default=1)
    form = ng.BilinearForm(permittivity * ng.grad(u) * ng.grad(v) * ng.dx(bonus_intorder=2), symmetric=True).Assemble()
    inverse = form.mat.Inverse(space.FreeDofs(), "sparsecholesky")

    def solved(potentials):
        field = ng.GridFunction(space)
        field.Set(mesh.BoundaryCF(potentials, default=0), definedon=mesh.Boundaries("earth|core|turn.*"))
        field.vec.data -= inverse * (form.mat * field.vec).Evaluate()
        return field.vec

    turns = part.windings[0].turns
    falling = {f"turn{k}": 1 - (k % turns + 0.5) / turns for k in range(len(assembly.turn_winding))}
    fields = [solved({"turn.*": 1}), solved(falling), solved({"core": 1})]
    energies = 4 * np.array([[a.InnerProduct((form.mat * b).Evaluate()) for b in fields] for a in fields])
    if energies[2, 2]:
        energies -= np.outer(energies[2], energies[2]) / energies[2, 2]
    return EPSILON0 * MM * energies[0, 0], energies[0, 1] / energies[0, 0]


def main(word=""):
    ng.ngsglobals.msg_level = 0
    print("| Part | Gap | A winding, NGSolve | Error | Share of its start, and NGSolve's | Time |\n" + "|---" * 6 + "|")
    for name, (design, axis, gap) in CASES.items():
        if word not in name:
            continue
        assembly = standing(design.assembly, axis)
        start = time.process_time()
        ours = capacitance_to_plane(assembly, -gap * MM)
        seconds = time.process_time() - start
        theirs, share = reference(assembly, gap)
        # The quarter holds both ends' shares only where the turns follow each other upwards.
        shares = f"{ours[0].sum() / ours[:2].sum():.3f}, {share:.3f}"
        shares = shares if axis == "vertical" and not isinstance(design, Choke) else ""
        each = f"{theirs / len(assembly.windings) * 1e12:.4f} pF"
        print(
            f"| {name} | {gap} mm | {each} | {ours.sum() / theirs - 1:+.1%} | {shares} | {seconds:.2f} s |", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
