"""How far reference/ngsolve_layout.py can be trusted: its convergence, and its answers where they are known."""

import time
from dataclasses import replace

import harness
import layout_table as table
import numpy as np

oracle = harness.reference("ngsolve_layout")
DIFFERENTIAL = np.array([1, -1])
HALF_AS_FINE = replace(oracle.CONVERGED, edge=0.4, face=0.8)


def facing_rectangles(width, height, distance):
    """Neumann's integral in closed form, from that of two equal filaments side by side. Lengths in mm."""

    def parallel(length, apart):
        return 2e-10 * (length * np.arcsinh(length / apart) - np.hypot(length, apart) + apart)

    sides = (width, height), (height, width)
    return 2 * sum(parallel(one, distance) - parallel(one, np.hypot(distance, other)) for one, other in sides)


def known():
    loop = oracle.named("loop")
    found = oracle.inductance([loop.on_board(0, 0), loop.on_board(0, 3)])[0, 1]
    yield "Two loops 3 mm apart", found, facing_rectangles(15, 8, 3)
    alone = oracle.inductance([oracle.named("choke").on_board(0, 0)])
    yield "choke.csv, common mode", alone.sum() / 4, 461.23e-6
    yield "choke.csv, leakage", DIFFERENTIAL @ alone @ DIFFERENTIAL, 5.12245e-6
    thesis = oracle.choke(18, 30, 15, 9, 2, 0.5, 150, {"mu_r": 5000})
    for place, meshed_wires in (((81.25, 0), -0.29109e-6), ((0, 81.25), 0.72121e-6)):
        pair = oracle.inductance([thesis.on_board(0, 0), thesis.on_board(*place)], res=HALF_AS_FINE)
        yield f"The pair of fe3d_oracle.py at {place}", DIFFERENTIAL @ pair[:2, 2:] @ DIFFERENTIAL, meshed_wires


def baseline_error(row, resolution=oracle.BASELINE):
    return abs(oracle.solve_row(row, resolution)["mutual_H"] - float(row["mutual_H"])) / table.largest_coupling(row)


def main():
    for name, found, expected in known():
        print(f"{name}: {100 * (found / expected - 1):+.2f} %", flush=True)
    rows = table.rows()
    for row in (rows[0], rows[6], rows[18]):
        coarser = (replace(HALF_AS_FINE, edge=0.8, face=1), HALF_AS_FINE)
        changes = [oracle.solve_row(row, each)["mutual_H"] / float(row["mutual_H"]) - 1 for each in coarser]
        print(
            f"{row['pair']}, edges 4 and 2 times as coarse:", *(f"{100 * each:+.2f} %" for each in changes), flush=True
        )
    print(f"BASELINE: at worst {100 * max(map(baseline_error, rows[:18])):.1f} % of a pair's largest coupling")
    start = time.process_time()
    oracle.inductance(oracle.five_parts(), res=oracle.BASELINE)
    print(f"BASELINE: five parts in {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()
