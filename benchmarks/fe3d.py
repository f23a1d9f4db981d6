"""The time and memory of `fe3d` on the thesis's choke, beside the tuned NGSolve baseline. Both include meshing."""

import resource
import sys
from functools import partial

import harness
import numpy as np
from harness import seconds
from threadpoolctl import threadpool_limits

from emdesign.geometries import Choke, ChokePair, Solenoid
from emdesign.materials import Conductor, Core, cores
from emdesign.solvers import registry

solve = partial(registry.solve, "fe3d")

SHAPE = {"inner_radius": 18e-3, "outer_radius": 30e-3, "height": 15e-3, "winding_span": np.radians(150)}
WINDING = {"turns": 9, "wire_radius": 2e-3, "core_clearance": 0.5e-3}


def main():
    threadpool_limits(1)

    ring, one = Choke(**SHAPE, **WINDING, core=Core(5000)), np.array([1e5])
    ours = seconds(solve, ring, one, repeats=3)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    reference = harness.reference("ngsolve_choke")

    baseline = seconds(reference.solid, reference.Choke(), reference.BASELINE, repeats=3)
    print("| Case | Measured |\n|---|---|")
    print(f"| Choke | {ours:.2f} s, which is 1/{baseline / ours:.1f} of NGSolve's {baseline:.2f} s |")
    print(f"| Its process's peak memory | {memory:.2f} GB |")
    ferrite = Choke(**SHAPE, **WINDING, core=cores()["N87"])
    single, swept = (seconds(solve, ferrite, f) for f in (one, np.geomspace(1e3, 1e8, 1001)))
    print(f"| In N87 at 1,001 frequencies | {swept / single:.1f} times one frequency |")
    print(f"| Pair at 81.25 mm | {seconds(solve, ChokePair(choke=ring, distance=81.25e-3), one):.2f} s |")
    helix = Solenoid(
        turns=10,
        wire_radius=3e-3,
        coil_radius=8.87e-3,
        turn_gap=0.1e-3,
        core_overhang=1e-3,
        core=Core(5000),
        wire=Conductor(59.6e6),
    )
    wound, rings = (seconds(registry.solve, model, helix, one, repeats=5) for model in ("fe3d", "fe2d"))
    print(f"| The thesis's solenoid as a helix | {wound:.2f} s, {wound / rings:.0f} times `fe2d`'s rings |")


if __name__ == "__main__":
    main()
