"""The rims of all wires, round and flat. Wires that are copies of each other have one rim, and share their matrices."""

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.solvers.fe2d.flat_rims import FlatRim, flat_rims
from emdesign.solvers.fe2d.geometry import CutGeometry
from emdesign.solvers.fe2d.grades import Grade
from emdesign.solvers.fe2d.round_rims import RoundRim, round_rim
from emdesign.solvers.fe2d.sizing import ElementSizes

MOST_WIRES = 1600  # as many as a pair of chokes has with 200 turns a winding
MOST_UNKNOWNS = 2_000_000  # which need about 3 GB

Rim = RoundRim | FlatRim


def rims_of(geometry: CutGeometry, sizing: ElementSizes, grade: Grade) -> list[Rim]:
    """The rims of all wires that are meshed, or a `BuildError` if they are too many.

    Args:
        geometry: The wires, and the curves beside them.
        sizing: Of the elements.
        grade: The resolution.
    """
    wires, shares = geometry.wires, geometry.shares
    if np.count_nonzero(shares) > MOST_WIRES:
        raise BuildError(f"fe2d is limited to {MOST_WIRES} wires in the cut. This one has {len(shares)}.")

    alike: dict[tuple[int, float], list[int]] = {}
    for wire in np.flatnonzero(shares).tolist():
        alike.setdefault((wires.rows[wire], shares[wire]), []).append(wire)
    rims: list[Rim] = []
    # Wires whose rims are divided alike, though each has its own matrices: flat ones, and the turns of a spiral.
    flat: dict[int, list[Array]] = {}
    single: dict[tuple[int, float], list[int]] = {}
    for copies in map(np.array, alike.values()):
        first = copies[0]
        if not wires.radii[first]:
            flat.setdefault(wires.windings[first], []).append(copies)
        elif len(copies) == 1:
            single.setdefault((wires.windings[first], shares[first]), []).append(first)
        else:
            rims.append(round_rim(geometry, copies, grade))
    for of_winding in flat.values():
        rims += flat_rims(geometry, of_winding, sizing)
    for turns in single.values():
        rims += round_rim(geometry, np.array(turns), grade).one_by_one()

    if sum(map(_cells, rims)) * grade.order**2 > MOST_UNKNOWNS:
        raise BuildError(
            "fe2d would need more than 3 GB for so many narrow gaps or thin skins. Use fewer turns or fe2d:coarse."
        )
    return rims


def _cells(rim: Rim) -> int:
    """About how many quadrilaterals' worth of unknowns lie within and beside its wires."""
    beside = rim.points.size
    within = beside if isinstance(rim, RoundRim) else len(rim.wires) * len(rim.across) * len(rim.along)
    return beside + within
