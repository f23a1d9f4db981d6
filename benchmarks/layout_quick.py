"""The quick model of a layout: its errors against reference/layout.csv, and its speed beside NGSolve. Half a minute.

python benchmarks/layout_quick.py
"""

from itertools import groupby

import numpy as np
from harness import reference, seconds
from layout_table import expected, largest_coupling, layout, part, results, rows

from emdesign.geometries import Assembly, Pose
from emdesign.solvers.layout import interaction, interactions
from emdesign.solvers.layout.stored import stored_field

DIRECT = np.zeros(1)
FIVE = [  # as `five_parts` in reference/ngsolve_layout.py
    ("choke", 0, 0),
    ("large_choke", 45, 10, 30, "horizontal"),
    ("rod", -5, 30, 90, "horizontal"),
    ("loop", -26, 2, 20),
    ("large_loop", 18, -22, 160),
]


def accuracy():
    print("| Parts | Poses | Largest coupling | Worst error, of that | Own inductances' change |\n" + "|---" * 5 + "|")

    def name(row):
        return row["pair"] + ", past a third part" * bool(row["third"]) + ", above a plane" * bool(row["plane_mm"])

    for title, alike in groupby(sorted(rows(), key=name), name):
        group, errors, changes = list(alike), [], []
        for row in group:
            assembly, plane = layout(row)
            found = results(assembly, interaction("quick", assembly, DIRECT, plane=plane)[0])
            errors.append(abs(found - expected(row)))
            changes.append(abs(expected(row)[2:]).max())
        largest, errors = largest_coupling(group[0]), np.array(errors)
        of_changes = f"{errors[:, 2:].max() / max(changes):.1%}" if max(changes) else ""
        worst = errors[:, :2].max() / largest
        print(f"| {title} | {len(group)} | {largest * 1e9:.3g} nH | {worst:.1%} | {of_changes} |")


def moved(assembly, rng):
    """Each part up to a millimetre from where it was."""
    each = (Assembly((own,)).placed(Pose.at(*rng.uniform(-1e-3, 1e-3, 2))) for own in assembly.parts)
    return sum(each, Assembly(()))


def in_batch(assembly, count, plane):
    rng = np.random.default_rng(0)
    poses = [[own.pose for own in moved(assembly, rng).parts] for _ in range(count)]
    centres, frames = (np.array([[getattr(p, key) for p in each] for each in poses]) for key in ("centre", "frame"))
    return seconds(lambda: interactions(assembly.parts, centres, frames, DIRECT, plane=plane), repeats=3) / count


def speed():
    for name in ("choke", "rod", "drum", "pot", "e_core"):
        (own,) = part(name).parts
        making = seconds(stored_field.__wrapped__, own.regions, own.windings, "normal", repeats=3)
        print(f"the stored field of the {name}: {making * 1e3:.0f} ms")

    five, rng = sum((part(*each) for each in FIVE), Assembly(())), np.random.default_rng(0)
    ours = interaction("quick", five, DIRECT)[0, -2, -1].real
    placements = iter([moved(five, rng) for _ in range(21)])
    alone = seconds(lambda: interaction("quick", next(placements), DIRECT), repeats=21)
    peer = reference("ngsolve_layout")
    theirs = peer.inductance(peer.five_parts(), res=peer.BASELINE)[-2, -1]
    baseline = seconds(lambda: peer.inductance(peer.five_parts(), res=peer.BASELINE), repeats=3)
    print(f"five parts: {ours * 1e12:.1f} pH between the loops, and {theirs * 1e12:.1f} pH on NGSolve's quickest mesh")
    print(f"  NGSolve {baseline * 1e3:.0f} ms")
    for how, each in (("one at a time", alone), ("in a batch", in_batch(five, 200, None))):
        print(f"  a new placement, {how}: {each * 1e3:.2f} ms, {baseline / each:.0f} times as fast")
    three = part("choke") + part("loop", -26, 2, 20) + part("large_loop", 18, -22, 160)
    print(f"a choke and two loops above a plane, in a batch: {in_batch(three, 2000, -2e-3) * 1e6:.0f} µs")


if __name__ == "__main__":
    accuracy()
    speed()
