"""The hot spot's rise on `analytic`, which has a thermal network, against the temperature field.

Both get the same losses, in random designs. python benchmarks/heat_network.py [--seed N] [--designs N]
"""

import argparse
from contextlib import suppress
from itertools import islice

import numpy as np

from emdesign import InputError, load_study
from emdesign.materials.thermal import Surroundings
from emdesign.operation.cooling import Cooling
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heat_sources import HeatSources

SHAPES = ["E", "EFD", "EP", "EQ", "ETD", "PQ", "RM", "pot"]
SOLID = {"turns": [4, 80], "layers": [1, 5], "wire_radius": ["0.1 mm", "1 mm"]}
FEW_LAYERS = SOLID | {"layers": [1, 2]}
LITZ = {"turns": [4, 60], "layers": [1, 4], "litz": {"catalogue": "litz"}}
FOIL = {"turns": [3, 12], "wire_width": ["0.1 mm", "0.5 mm"], "wire_height": ["5 mm", "25 mm"]}
SET = {"kind": "core_set", "core": "N87", "gap": "0.3 mm"}
ROD = {"kind": "solenoid", "turn_gap": "0.1 mm", "core_clearance": "0.2 mm"}
OF_ROD = SOLID | {"coil_radius": ["2 mm", "12 mm"], "turn_gap": ["0.05 mm", "1 mm"]}
RING = {"kind": "choke", "core": "N87", "enamel_grade": 2, "layer_gap": "0.15 mm"}
OF_RING = SOLID | {"layers": [1, 3], "shape": {"catalogue": "T"}}
KINDS = {
    "Core sets, solid wire": (SET, SOLID | {"shape": {"catalogue": SHAPES}}),
    "Core sets, litz wire": (SET, LITZ | {"shape": {"catalogue": SHAPES}}),
    "Core sets, foil": (SET, FOIL | {"shape": {"catalogue": SHAPES}}),
    "Core sets, hot beside the gap": (SET | {"gap": "1 mm"}, FEW_LAYERS | {"shape": {"catalogue": SHAPES}}),
    "Drums": (SET | {"gap": "0 mm"}, SOLID | {"shape": {"catalogue": "drum"}}),
    "Rods": (ROD | {"core": "N87"}, OF_ROD | {"core_overhang": ["0.1 mm", "10 mm"]}),
    "Air coils": (ROD | {"core": "air"}, OF_ROD),
    "Toroids": (RING | {"windings": 1}, OF_RING | {"winding_span": ["200 deg", "350 deg"]}),
    "Chokes": (RING, OF_RING | {"winding_span": ["100 deg", "170 deg"]}),
}
LEAST_FILL = {"core_set": 0.15}  # of the window. Nobody winds less.
FLUX = 500.0  # W/m² through the envelope, which warms its surface by about 35 K


def operations(component, variables, rng, frequency="50 Hz"):
    """At a small current, in random designs that can be built."""
    links = {"layers": "turns"} if "wire_width" in variables else {}
    point = {"frequency": frequency, "current_rms": "1 mA"}
    study = load_study({"component": component, "operating_point": point, "variables": variables, "links": links})
    space = study.definition.space
    while True:
        with suppress(InputError):
            design = space.design(space.spread(rng.random((1, len(space.axes))))[0].tolist())
            part = study.definition.subject.builder.component(space.values(design))
            if part.figures.get("window_fill", 1) > LEAST_FILL.get(part.kind, 0):
                yield study.evaluate("analytic", **design).operation


def error(at, rng):
    radius, height = at.assembly.parts[0].envelope
    in_core = rng.uniform(0, 0.6) * bool(at.assembly.cores)
    losses = FLUX * 2 * np.pi * radius * (radius + height) * np.array([1 - in_core, in_core])
    air = Surroundings(40.0, air_speed=rng.choice([0.0, 0.0, 2.0]))
    coolings = (Cooling(at.assembly, air, FieldModel.named(name, at.assembly)) for name in ("analytic", "fe2d"))
    network, field = (each.temperatures(HeatSources(at), losses).hot_spots.max() - air.air for each in coolings)
    return network / field - 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--designs", type=int, default=30, help="of each kind")
    options = parser.parse_args()
    print("| Parts | Median error | Least | Most |\n|---|---|---|---|")
    for name, kind in KINDS.items():
        rng, frequency = np.random.default_rng(options.seed), "200 kHz" if "gap" in name else "50 Hz"
        errors = [error(at, rng) for at in islice(operations(*kind, rng, frequency), options.designs)]
        print(f"| {name} | {np.median(errors):+.0%} | {min(errors):+.0%} | {max(errors):+.0%} |", flush=True)
