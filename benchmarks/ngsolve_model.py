"""The model `ngsolve` against independent results, and the quicker models against it.

tables       the oracles' tables of pot, E and ETD cores
random       the oracle's table of random E and ETD cores
team7        the measured flux density of TEAM problem 7
chokes       a choke's resistance at high frequency, on fe2.5d and fe3d
helices      a helix on a core, on fe3d
flat         flat wire and foil on an E core, on fe3d
shapes       the catalogue's other families, a spacer and several gaps, on fe3d

A solve takes up to minutes, so each is kept in ngsolve-results/. Delete that folder to solve anew.
"""

import csv
import hashlib
import json
import time
from pathlib import Path

import harness
import numpy as np

import emdesign
from emdesign.geometries import Assembly, Choke, CoreSet, Pose, Solenoid, Winding
from emdesign.geometries.catalogue import core_shape
from emdesign.geometries.core_shape import CoreShape
from emdesign.geometries.outline import Outline
from emdesign.geometries.solids import Extruded, Prism
from emdesign.geometries.turns import CoaxialTurns, OblongTurns
from emdesign.geometries.wires import RoundWire, TurnBlock
from emdesign.materials import Conductor, Core
from emdesign.solvers import registry
from emdesign.solvers.response import in_mode
from emdesign.solvers.wire import skin_depth

RESULTS = Path("ngsolve-results")
MM = 1e-3


def kept(design, frequency, model, read):
    """What `read` takes from a response, as an array, and the solve's processor time."""
    version = next(solver.version for solver in registry.SOLVERS if solver.model == "ngsolve")
    file = RESULTS / f"{hashlib.sha256(repr((design, frequency, model, version)).encode()).hexdigest()[:16]}.json"
    if not file.exists():
        start = time.process_time()
        values = np.asarray(read(emdesign.solve(design, frequency, model))).tolist()
        RESULTS.mkdir(exist_ok=True)
        file.write_text(json.dumps([values, time.process_time() - start]))
    values, seconds = json.loads(file.read_text())
    return np.array(values), seconds


def matrices(response):
    return [response.resistance[0], response.inductance[0]]


def percent(value, reference):
    return f"{100 * (value / reference - 1):+.2f} %"


def core_sets(table):
    """Each design with its frequency, resistance and inductance."""
    with (harness.REFERENCE / table).open() as file:
        for row in csv.DictReader(file):
            lengths = {key.removesuffix("_mm"): float(text) * MM for key, text in row.items() if key.endswith("_mm")}
            shape = CoreShape(family=row.get("family", "pot"), **{k: lengths.pop(k) for k in "ABCDEF" if k in lengths})
            counts = {key: int(row[key]) for key in ("turns", "layers", "gaps") if key in row}
            given = {key: length for key, length in lengths.items() if length}
            design = CoreSet(shape=shape, core=Core(float(row["mu_r"])), **counts, **given)
            yield design, *(float(row[key]) for key in ("frequency_Hz", "resistance_ohm", "inductance_H"))


def against(tables, model):
    print("| Table | Row | Error in L | Error in R | Time |\n|---|---|---|---|---|")
    for table in tables:
        for row, (design, frequency, resistance, inductance) in enumerate(core_sets(table), 1):
            found, seconds = kept(design, frequency, model, matrices)
            errors = percent(found[1].item(), inductance), percent(found[0].item(), resistance)
            print(f"| {table} | {row} | {' | '.join(errors)} | {seconds:.0f} s |", flush=True)


def tables(arguments):
    against(["pot_core.csv", "e_core.csv"], arguments.model)


def random(arguments):
    against(["e_core_random.csv"], arguments.model)


def team7_assembly():
    """An aluminium plate with a hole, under a coil of 2742 ampere-turns. The plate's centre is the origin."""

    def slab(left, right, front, back):
        corners = ((right, back), (left, back), (left, front), (right, front))
        return Prism(Outline.through(*(complex(x - 147, y - 147) * MM for x, y in corners)), 0, 19 * MM)

    plate = Extruded((slab(0, 294, 0, 18), slab(0, 18, 18, 126), slab(126, 294, 18, 126), slab(0, 294, 126, 294)))
    path = OblongTurns(CoaxialTurns(1, 37.5 * MM + 0j, 0j), sides=(100 * MM, 100 * MM))
    coil = Winding("coil", TurnBlock(25 * MM, 100 * MM, 2742, RoundWire(0.2 * MM)), (path,))
    above = Pose.at((194 - 147) * MM, (100 - 147) * MM, 99 * MM)
    return Assembly.of_solid("plate", plate, Conductor(3.526e7)) + Assembly.of([], [coil]).placed(above)


def team7(arguments):
    with (arguments.shared / "measured/team/team7_measured.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["quantity"] == "Bz_gauss"]
    points = np.array([[float(row[f"{axis}_mm"]) for axis in "xyz"] for row in rows]) - [147, 147, 0]

    def gauss_at_0_and_90_degrees(response):
        phasors = 1e4 * response.field_at(np.ones(1), points * MM)[:, 2]
        return np.column_stack([phasors.real, -phasors.imag])

    print("| Frequency | Line | rms error at 0° | at 90° | Largest error | Time |\n|---|---|---|---|---|---|")
    for frequency in (50, 200):
        found, seconds = kept(team7_assembly(), frequency, arguments.model, gauss_at_0_and_90_degrees)
        measured = np.array([[float(row[f"f{frequency}_wt{phase}"]) for phase in (0, 90)] for row in rows])
        for line in ("A1B1", "A2B2"):
            own = np.array([row["line"] == line for row in rows])
            errors = (found - measured)[own] / abs(measured[own]).max()
            shown = " | ".join(f"{each:.1%}" for each in (*np.sqrt((errors**2).mean(axis=0)), abs(errors).max()))
            print(f"| {frequency} Hz | {line} | {shown} | {seconds:.0f} s |", flush=True)


def compared(cases, models, model):
    """The errors of `models` in each mode of each design."""
    print(f"| Design | a/δ | Mode | {' | '.join(f'R, L on {each}' for each in models)} | Time |")
    print("|---" * (4 + len(models)) + "|")
    for label, design, frequency in cases:
        reference, seconds = kept(design, frequency, model, matrices)
        others = [matrices(emdesign.solve(design, frequency, each)) for each in models]
        wire = design.conductor
        depths = min(wire.width, wire.height) / 2 / skin_depth(frequency, wire.metal.conductivity)
        for mode, currents in design.role.modes.items():
            pairs = [zip(each, reference, strict=True) for each in others]
            errors = [", ".join(percent(in_mode(a, currents), in_mode(b, currents)) for a, b in each) for each in pairs]
            print(f"| {label} | {depths:.0f} | {mode} | {' | '.join(errors)} | {seconds:.0f} s |", flush=True)


def in_mm(**lengths):
    return {name: length * MM for name, length in lengths.items()}


def chokes(arguments):
    def choke(turns, span, mu_r, windings=2, **lengths):
        given = {"turns": turns, "windings": windings, "winding_span": np.radians(span), "core": Core(mu_r)}
        return Choke(**given, **in_mm(**lengths))

    small = {"inner_radius": 7, "outer_radius": 12, "height": 9}
    loose = choke(4, 140, 4000, **small, wire_radius=0.7, core_clearance=0.4)
    tight = choke(6, 115, 4000, **small, wire_radius=0.8, core_clearance=0.25)
    flat = choke(6, 150, 2000, inner_radius=9, outer_radius=20, height=5, wire_radius=1.2, core_clearance=0.5)
    powder = choke(12, 330, 60, windings=1, **small, wire_radius=0.9, core_clearance=0.3)
    cases = [("2 × 4 turns, loose", loose, 2e6), ("2 × 6 turns, tight", tight, 6e4), ("2 × 6 turns, tight", tight, 3e6)]
    cases += [("2 × 6 turns, flat ring", flat, 4e5), ("12 turns, μr 60", powder, 5e5)]
    compared(cases[: arguments.rows], ["fe2.5d", "fe3d"], arguments.model)


def helices(arguments):
    def helix(turns, mu_r, **lengths):
        return Solenoid(turns=turns, core=Core(mu_r), **in_mm(**lengths))

    steep = helix(3, 2000, wire_radius=0.8, coil_radius=4, turn_gap=3, core_clearance=0.4, core_overhang=3)
    close = helix(5, 125, wire_radius=1, coil_radius=6, turn_gap=0.4, core_clearance=0.5, core_overhang=1)
    cases = [("3 steep turns", steep, 1e6), ("5 close turns", close, 1e5)]
    compared(cases[: arguments.rows], ["fe3d", "fe2d"], arguments.model)


def flat(arguments):
    def wound(turns, layers, **lengths):
        shape = CoreShape(family="E", **in_mm(A=30, B=15, C=7, D=10, E=19.5, F=7))
        return CoreSet(shape=shape, core=Core(2200), turns=turns, layers=layers, **in_mm(**lengths))

    edge = wound(6, 1, gap=1, wire_width=3.5, wire_height=1.2, turn_gap=0.3, layer_gap=0.1, core_clearance=1.2)
    foil = wound(4, 4, gap=0.8, wire_width=0.25, wire_height=16, turn_gap=0.1, layer_gap=0.2, core_clearance=1.2)
    cases = [("6 turns on edge", edge, 1e5), ("4 turns of foil", foil, 1e5)]
    compared(cases[: arguments.rows], ["fe3d", "fe2d"], arguments.model)


def shapes(arguments):
    def wound(name, gaps=1, **lengths):
        wire = in_mm(wire_radius=0.4, turn_gap=0.08, layer_gap=0.08, core_clearance=0.9)
        return CoreSet(shape=core_shape(name), core=Core(2200), turns=5, gaps=gaps, **wire, **in_mm(**lengths))

    designs = {name: wound(name, gap=0.4) for name in ("PQ 20/16", "RM 8", "EP 13", "P 18/11", "EFD 20")}
    designs["E 25/13/7 with a spacer"] = wound("E 25/13/7", spacer=0.2)
    designs["ETD29 with three gaps"] = wound("ETD29", gaps=3, gap=1.5)
    cases = [(label, design, 1.5e5) for label, design in designs.items()]
    compared(cases[: arguments.rows], ["fe3d"], arguments.model)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (tables, random, team7, chokes, helices, flat, shapes)}
    parser = harness.with_shared(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--model", default="ngsolve", help="with a suffix, such as ngsolve:fine")
    parser.add_argument("--rows", type=int, help="the first designs alone")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
