"""`filter_layout` against SciPy's differential evolution, both on the quick model. It takes two minutes."""

import argparse
import time

import numpy as np
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

import emdesign

OBJECTIVE = "worst_case_margin"


def brute_force(study, seed):
    """The best margin found, and how many placements were judged for it."""
    definition, design = study.definition, study.evaluate()
    space, layout = definition.space, definition.subject.layout
    reduction = definition.subject.reduction(definition.wanted, space)
    outputs, (mounting, _) = reduction.outputs({}, design.solved), layout.of_design(design.values)
    judged = 0

    def cost(rows):
        nonlocal judged
        rows = rows.T
        sizes = layout.sizes(mounting, layout.poses(space.columns(rows), len(rows)))
        excess = sum(np.maximum(each.violation(sizes), 0) for each in definition.constraints)
        costs, fits = 100 + excess, excess == 0
        if count := fits.sum():
            costs[fits] = -reduction.rough_metrics(space.columns(rows[fits]), np.tile(outputs, (count, 1)))[OBJECTIVE]
            judged += count
        return costs

    bounds = [(axis.variable.low, axis.variable.high) for axis in space.axes.values()]
    settings = {"strategy": "randtobest1bin", "recombination": 0.9, "popsize": 25, "maxiter": 250, "tol": 1e-3}
    best = differential_evolution(
        cost, bounds, seed=seed, vectorized=True, updating="deferred", polish=False, **settings
    )
    return study.evaluate(**space.design(best.x)).metrics[OBJECTIVE], judged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--references", type=int, default=2, help="runs of differential evolution")
    arguments = parser.parse_args()
    study = emdesign.load_study("filter_layout")
    print(f"starting design: {study.evaluate().metrics[OBJECTIVE]:.2f} dB")
    for seed in range(arguments.seeds):
        start = time.process_time()
        result = study.run(seed=seed, models=["fe2.5d"])
        print(
            f"auto, seed {seed}: {result.metrics[OBJECTIVE]:.2f} dB in {time.process_time() - start:.1f} s", flush=True
        )
    for seed in range(arguments.references):
        start = time.process_time()
        margin, judged = brute_force(study, seed)
        print(
            f"evolution, seed {seed}: {margin:.2f} dB of {judged:,} in {time.process_time() - start:.1f} s", flush=True
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
