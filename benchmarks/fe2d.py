"""The speed of `fe2d`, side by side with NGSolve's baseline. Every solve is a new design, meshing included."""

import tracemalloc
from dataclasses import replace
from functools import partial

import harness
import numpy as np
from harness import seconds

from emdesign.geometries import Choke, ChokePair, Solenoid
from emdesign.materials import Conductor, Core, core_from
from emdesign.solvers import registry

solve = partial(registry.solve, "fe2d")

THESIS = {"wire_radius": 3.0, "coil_radius": 8.87, "turns": 10, "turn_gap": 0.1, "core_clearance": 0.5}
THESIS |= {"core_overhang": 1.0, "mu_r": 5000.0}
SWEEP = np.geomspace(10, 1e8, 1001)


def random_design(seed):
    """Log-uniform in the stated ranges, up to 40 turns: the oracle's arguments, in mm, and a frequency."""
    generator = np.random.default_rng(seed)

    def draw(low, high):
        return float(np.exp(generator.uniform(np.log(low), np.log(high))))

    while True:
        design = {"wire_radius": draw(0.05, 5), "coil_radius": draw(1, 100), "turns": round(draw(1, 40))}
        design |= {"turn_gap": draw(0.02, 10), "core_clearance": draw(0.02, 10)}
        design["core_overhang"] = 0.0 if generator.random() < 0.15 else draw(0.1, 100)
        design["mu_r"] = 1.0 if generator.random() < 0.15 else draw(1, 1e5)
        if design["coil_radius"] - design["wire_radius"] - design["core_clearance"] > 0.004:
            return design, draw(10, 1e8)


def solenoid(design):
    lengths = {name: value / 1e3 for name, value in design.items() if name not in ("turns", "mu_r")}
    return Solenoid(turns=design["turns"], core=Core(design["mu_r"]), wire=Conductor(59.6e6), **lengths)


def medians(count, *functions):
    """Of functions of a design's number, called in turn."""
    return np.median([[seconds(function, k) for function in functions] for k in range(count)], axis=0)


def peak_memory(part):
    """Of the arrays; SuperLU's and gmsh's own are not traced."""
    tracemalloc.start()
    solve(part, np.array([1e5]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows(oracle):
    def near(k, **changes):
        return THESIS | {"wire_radius": 3 - 0.007 * k, "coil_radius": 8.87 + 0.013 * k} | changes

    def ours(k, frequency=(1e5,), resolution="normal", **changes):
        solve(solenoid(near(k, **changes)), np.array(frequency), resolution=resolution)

    def baseline(design, frequency):
        oracle.impedance(oracle.Solenoid(**design), frequency, oracle.BASELINE)

    peer, normal, coarse, fine = medians(
        15,
        lambda k: baseline(near(k), 1e5),
        ours,
        lambda k: ours(k, resolution="coarse"),
        lambda k: ours(k, resolution="fine"),
    )
    yield f"Thesis solenoid: {1e3 * peer:.0f} ms over our {1e3 * normal:.1f} ms", peer / normal, "≥ 4"
    yield "`fe2d:coarse` over `fe2d`", coarse / normal, ""
    yield "`fe2d:fine` over `fe2d`", fine / normal, ""

    times = []
    for design, frequency in map(random_design, range(50)):
        try:
            times.append(
                [seconds(baseline, design, frequency), seconds(solve, solenoid(design), np.array([frequency]))]
            )
        except ValueError:  # the baseline's own check of its mesh
            continue
    peer, normal = np.median(times, axis=0)
    yield (
        f"Median of {len(times)} random designs: {1e3 * peer:.0f} ms over our {1e3 * normal:.1f} ms",
        peer / normal,
        "≥ 2",
    )

    single, sweep = medians(9, lambda k: ours(k, [1e8]), lambda k: ours(k, SWEEP))
    yield "1,001 frequencies over one at 100 MHz", sweep / single, "≤ 5"
    ferrite = [replace(solenoid(near(k)), core=core_from("n87")) for k in range(5)]
    single, sweep = medians(5, lambda k: solve(ferrite[k], SWEEP[-1:]), lambda k: solve(ferrite[k], SWEEP))
    yield "The same on N87, with μ(f) and currents in the core", sweep / single, "≤ 5"
    ring = Choke(
        inner_radius=7.4e-3,
        outer_radius=12.65e-3,
        height=0.01,
        turns=10,
        wire_radius=0.4e-3,
        core_clearance=0.3e-3,
        winding_span=2.44,
        core=core_from("n30"),
    )
    single, sweep = medians(5, lambda k: solve(ring, SWEEP[-1:]), lambda k: solve(ring, SWEEP))
    yield "The same for a choke on N30", sweep / single, "≤ 5"
    pair = ChokePair(choke=ring, distance=0.04, angle=0.6)
    single, sweep = medians(3, lambda k: solve(pair, SWEEP[-1:]), lambda k: solve(pair, SWEEP))
    yield "The same for a pair of them", sweep / single, "≤ 8"

    few, many = medians(5, lambda k: ours(k, turns=20), lambda k: ours(k, turns=200))
    yield "200 turns over 20, in time", many / few, "≤ 15"
    few, many = (peak_memory(solenoid(near(0, turns=turns))) for turns in (20, 200))
    yield "200 turns over 20, in the memory of arrays", many / few, "≤ 15"


if __name__ == "__main__":
    peer_module = harness.reference("ngsolve_solenoid")
    print("| | Ratio | Target |\n|---|---|---|")
    for name, ratio, target in rows(peer_module):
        print(f"| {name} | {ratio:.2f} | {target} |", flush=True)
