"""A saturating core on the linear models: against the makers' curves, and against models that solve the B–H curve.

python benchmarks/saturation.py [--shared PATH] [--solved]
"""

import csv
from dataclasses import replace

import harness
import numpy as np

import emdesign
from emdesign.constants import MU0
from emdesign.errors import InputError
from emdesign.operation.field_model import FieldModel
from emdesign.solvers.response import in_mode

THIN = {"kind": "choke", "windings": 1, "turns": 100, "inner_radius": "38 mm", "outer_radius": "42 mm"}
THIN |= {"height": "20 mm", "wire_radius": "0.3 mm", "core_clearance": "0.02 mm", "winding_span": "360 deg"}
ON_THE_DEFAULT = ("Kool Mµ 60", "High Flux 60", "MPP 125", "Mix 26")
TOROID = {"kind": "choke", "windings": 1, "turns": 11, "inner_radius": "7.35 mm", "outer_radius": "13.45 mm"}
TOROID |= {"height": "11.2 mm", "wire_radius": "0.5 mm", "core_clearance": "0.5 mm", "core": "Kool Mu 60"}
ROD = {"kind": "solenoid", "turns": 12, "wire_radius": "0.5 mm", "coil_radius": "3.7 mm", "turn_gap": "0.1 mm"}
CHOKE = TOROID | {"windings": 2, "turns": 10, "winding_span": "140 deg"}
SOLVED = {
    "powder toroid, wound over 340°": TOROID | {"winding_span": "340 deg"},
    "wound over 240°": TOROID | {"winding_span": "240 deg"},
    "wound over 120°": TOROID | {"winding_span": "120 deg"},
    "ferrite choke": CHOKE | {"core": "N30"},
    "nanocrystalline choke": CHOKE | {"core": "Vitroperm 500F"},
    "ferrite rod": ROD | {"core": "N87", "core_overhang": "2 mm"},
}


def study_of(component):
    return emdesign.load_study(
        {"component": component, "operating_point": {"frequency": "1 kHz", "current_rms": "0 A"}}
    )


def against_makers(shared):
    """A thin ring's inductance over its first, down to 30 %, for every catalogue powder that the table lists.

    The flux between the wire and the core is no part of a maker's curve. It is found with an air core, and taken off.
    """
    with (shared / "measured/cores/powder_bias_fits.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["shapes"] == "default"]
    rows = [row for row in rows if row["material"] != "Mix 61"]  # In the catalogue, that is Fair-Rite's ferrite.
    in_ring = MU0 * THIN["turns"] ** 2 * 20e-3 * np.log(42 / 38) / (2 * np.pi)
    outside = study_of(THIN | {"core": "air"}).evaluate().metrics["inductance"] - in_ring
    errors = {}
    for row in rows:
        try:
            study = study_of(THIN | {"core": row["material"]})
        except InputError:
            continue
        a, b, c, d = (float(row[key]) for key in "abcd")
        fields = np.geomspace(10, 1e6, 2000)
        theirs = (1 / (a + b * fields**c) + d) / (1 / a + d)
        shares = np.array([share for share in (0.9, 0.6, 0.3) if share > theirs[-1]])
        currents = np.interp(-shares, -theirs, fields) * 2 * np.pi * 40e-3 / THIN["turns"]
        model = None if row["material"] in ON_THE_DEFAULT else "analytic"
        ours = np.array([study.evaluate(model, dc_bias=each).metrics["inductance"] for each in (0.0, *currents)])
        whole, net = (max(each[1:] / each[0] / shares - 1, key=abs, default=0) for each in (ours, ours - outside))
        errors[row["material"]] = net
        if model is None:
            print(f"{row['material']} on the default model: {net:+.2%}; with the air's flux left in, {whole:+.2%}")
    sizes = np.abs(list(errors.values()))
    print(f"{len(sizes)} powders (target: 3 %): median {np.median(sizes):.2%}, {np.sum(sizes > 0.03)} above the target")
    print(", ".join(f"{name} {errors[name]:+.1%}" for name in sorted(errors, key=lambda each: -abs(errors[each]))[:6]))


def against_solves():
    print("| Part | Fall | Error | Own estimate of it |\n|---|---|---|---|")
    for name, component in SOLVED.items():
        at = study_of(component).evaluate().operation
        at = at.again(model=replace(at.model, linear=True))
        circuit, mode = at.against_load, at.role.magnetising
        exact = FieldModel.named("fe2d" if at.model.family == "fe2d" else "fe3d:coarse", at.assembly)
        first = in_mode(exact.solve(at.assembly, np.zeros(1)).inductance[0], mode)
        for current in circuit.saturation_current() * np.array([0.7, 1, 1.6]):
            solved = exact.solve(at.assembly, np.zeros(1), current * at.role.load.real)
            share = in_mode(solved.inductance[0], mode) / first
            error = (1 - circuit.fall(current)) / share - 1
            print(f"| {name} | {1 - share:.1%} | {error:+.1%} | {circuit.uncertainty(current):.1%} |", flush=True)


if __name__ == "__main__":
    parser = harness.with_shared(__doc__)
    parser.add_argument("--solved", action="store_true", help="compare with fe3d and fe2d, which takes a minute")
    arguments = parser.parse_args()
    against_solves() if arguments.solved else against_makers(arguments.shared)
