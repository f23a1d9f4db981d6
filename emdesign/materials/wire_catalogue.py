"""Enamel and litz wire as they are sold. benchmarks/shapes_catalogue.py writes the figures, in millimetres."""

import csv
import math
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from emdesign.errors import InputError, unknown
from emdesign.materials.wire_sizes import SERIES

_DATA = Path(__file__).parent / "data"
MM = 1e-3
GRADES = (1, 2, 3)  # IEC 60317's, which NEMA MW 1000 calls single, heavy and triple build
_LITZ = re.compile(r"(?:litz)?\s*(\d+)\s*([x×*/])\s*(?:awg)?\s*(\d+(?:[.,]\d+)?)\s*(mm|awg|[uµμ]m)?", re.IGNORECASE)
_NEAR = 0.03  # a gauge's diameter and its metric twin's differ by less than this share


@dataclass(frozen=True)
class Litz:
    """A bundle of grade 1 strands with one serving. `radius` is the bundle's, within the serving."""

    name: str
    strands: int
    strand_radius: float
    radius: float
    serving: float  # its thickness


@lru_cache(1024)
def enamel_thickness(radius: float, grade: int) -> float:
    """By NEMA MW 1000 for an AWG size, and else by IEC 60317, between whose sizes it is interpolated."""
    is_gauge = any(math.isclose(radius, each) for each in SERIES["AWG"].values())
    diameters, thicknesses = _enamels("AWG" if is_gauge else "IEC", grade)
    return float(np.interp(2 * radius, diameters, thicknesses))


@cache
def litz_wires() -> dict[str, Litz]:
    """By names such as "60 x 0.1 mm": the number of strands, and the diameter of each."""
    wires = [
        Litz(
            name=f"{row['strands']} x {row['strand']} mm",
            strands=int(row["strands"]),
            strand_radius=float(row["strand"]) * MM / 2,
            radius=float(row["bundle"]) * MM / 2,
            serving=(float(row["served"]) - float(row["bundle"])) * MM / 2,
        )
        for row in _rows("litz")
    ]
    return {wire.name: wire for wire in wires}


def litz_family(family: str) -> list[str]:
    """The names of all bundles, for "litz", or of those with strands of one diameter, such as "0.1 mm"."""
    names = [name for name in litz_wires() if family.casefold() == "litz" or name.endswith(f" x {family.strip()}")]
    if not names:
        raise unknown("family of litz wires", family, ["litz", *(name.partition(" x ")[2] for name in litz_wires())])
    return names


def named_litz(name: object) -> Litz:
    """By "60 x 0.1 mm", "60x0.1" or, with the strands' gauge, "60/38".

    A bundle that the catalogue lacks is packed and served like the nearest that it has.
    """
    match = _LITZ.fullmatch(str(name).strip())
    if match is None or int(match[1]) < 2:
        raise InputError(f'litz = {name!r} must give the strands and their size: "60 x 0.1 mm", or "60/38" for AWG 38.')
    strands, size, unit = int(match[1]), float(match[3].replace(",", ".")), (match[4] or "").casefold()
    if "awg" in match[0].casefold() or (match[2] == "/" and not unit):
        radius = SERIES["AWG"].get(f"AWG {size:g}", math.nan)
    else:
        radius = size / 2 * (MM if unit in ("", "mm") else 1e-6)
    wires = litz_wires().values()
    least, most = (extreme(wire.strand_radius for wire in wires) for extreme in (min, max))
    if not least * (1 - _NEAR) <= radius <= most * (1 + _NEAR):
        raise InputError(f"litz = {name!r}: strands are from {2 * least / MM:g} to {2 * most / MM:g} mm in diameter.")

    def unlikeness(wire: Litz) -> float:
        """The strands' size counts most, since it sets the share of enamel."""
        return abs(math.log(wire.strands / strands)) + 4 * abs(math.log(wire.strand_radius / radius))

    like = min(wires, key=unlikeness)
    bundle = like.radius * radius / like.strand_radius * math.sqrt(strands / like.strands)
    return Litz(f"{strands} x {2 * radius / MM:.3g} mm", strands, radius, bundle, like.serving)


@cache
def _enamels(series: str, grade: int) -> tuple[list[float], list[float]]:
    rows = [row for row in _rows("enamel") if row["series"] == series and int(row["grade"]) == grade]
    return [float(row["diameter"]) * MM for row in rows], [float(row["enamel"]) * MM for row in rows]


def _rows(table: str) -> list[dict[str, str]]:
    with (_DATA / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
