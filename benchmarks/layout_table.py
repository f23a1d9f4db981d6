"""The rows of reference/layout.csv as the product's assemblies."""

import csv
import math
import tomllib

import numpy as np
from harness import REFERENCE

import emdesign
from emdesign.geometries import Pose
from emdesign.geometries.board import current_loop, standing

RESULTS = "mutual_H", "common_mutual_H", "first_change_H", "second_change_H"


def rows():
    return list(csv.DictReader((REFERENCE / "layout.csv").read_text().splitlines()))


def part(name, x=0.0, y=0.0, rotation=0.0, axis="vertical"):
    """One of layout_parts.toml on the board, in millimetres and degrees."""
    table = tomllib.loads((REFERENCE / "layout_parts.toml").read_text())[name]
    if table["kind"] == "loop":
        at_origin = current_loop(*(1e-3 * float(table[side].split()[0]) for side in ("width", "height")))
    else:
        study = emdesign.load_study({"component": table, "operating_point": {"frequency": "1 kHz"}})
        at_origin = standing(study.evaluate(model="analytic").component.assembly, axis)
        at_origin = at_origin.placed(Pose.at(z=-at_origin.bounds[0][2]))  # The table rests a part on its envelope.
    return at_origin.placed(Pose.at(1e-3 * x, 1e-3 * y, rotation=math.radians(rotation)))


def layout(row):
    """The assembly, and the height of its plane."""
    first, *others = (
        part(
            row[which],
            *(float(row[f"{which}_{key}"]) for key in ("x_mm", "y_mm", "rotation_deg")),
            row[f"{which}_axis"],
        )
        for which in filter(row.get, ("first", "second", "third"))
    )
    return sum(others, first), 1e-3 * float(row["plane_mm"]) if row["plane_mm"] else None


def results(assembly, interaction):
    """The `RESULTS` of an `interaction` (W, W)."""
    first, second, common = np.zeros((3, len(interaction)))
    count, other = (len(each.windings) for each in assembly.parts[:2])
    first[:count], second[count : count + other], common[:count] = [1, -1][:count], [1, -1][:other], 1 / count
    pairs = (first, second), (common, second), (first, first), (second, second)
    return np.array([left @ interaction.real @ right for left, right in pairs])


def expected(row):
    return np.array([float(row[name]) for name in RESULTS])


def largest_coupling(row):
    """Of the row's pair, in any pose."""
    return max(abs(float(each["mutual_H"])) for each in rows() if each["pair"] == row["pair"])
