"""The error and the processor time of `fe3d` on placed parts, against NGSolve's table in reference/layout.csv."""

import sys
import time
from collections import defaultdict

import layout_table as table
import numpy as np
from threadpoolctl import threadpool_limits

from emdesign.solvers.layout import interaction


def main(resolution="normal"):
    threadpool_limits(1)
    found = defaultdict(list)
    for row in table.rows():
        assembly, plane = table.layout(row)
        start = time.process_time()
        matrix = interaction("fe3d", assembly, np.zeros(1), plane=plane, resolution=resolution)[0]
        seconds = time.process_time() - start
        expected = table.expected(row)
        errors = abs(table.results(assembly, matrix) - expected)
        coupling = errors[:2].max() / table.largest_coupling(row)
        change = errors[2:].max() / (abs(expected[2:]).max() or np.inf)
        found["above a plane" if plane else row["pair"]].append((coupling, change, seconds))
    print("| Parts | Poses | Coupling | Change of own inductance | Time |\n|---|---|---|---|---|")
    for name, rows in found.items():
        coupling, change, seconds = np.transpose(rows)
        errors = f"{100 * coupling.max():.1f} % | {100 * change.max():.1f} %"
        print(f"| {name} | {len(rows)} | {errors} | {np.median(seconds):.1f} s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
