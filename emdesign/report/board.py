"""A filter's board from above, what its couplings cost, and what small ones would where none are known."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Annulus, Polygon

from emdesign.filters.coupling_costs import SMALL_COUPLING, judged_metrics
from emdesign.filters.evaluation import FilterEvaluation
from emdesign.geometries import Assembly
from emdesign.geometries.footprints import Footprint, enclosing_rectangle
from emdesign.geometries.solids import Revolved
from emdesign.report.drawing import MM, winding_colour
from emdesign.report.page import BLUE, GREY, INK, Grid, Picture, figure
from emdesign.report.values import in_words
from emdesign.units import show

MOST_ROWS, MOST_TRIALS = 15, 5
NOTABLE = 1.0  # decibels
SMALL = f"{100 * SMALL_COUPLING:g} %"
_BORDER = 0.14  # round the parts, as a share of the longer side: room for their names
_BODY, _CORE = "#eef1f4", "#b9c1ca"


def board_picture(design: FilterEvaluation) -> list[Picture]:
    layout = design.subject.layout
    if not layout.placed:
        return []
    mounting, poses = layout.of_design(design.values)
    footprints = layout.footprints(mounting, poses)
    low, high = (MM * corner for corner in enclosing_rectangle(box for each in footprints.values() for box in each))
    size = high - low
    border = _BORDER * max(size.real, size.imag)
    shape = (size.imag + 2 * border) / (size.real + 2 * border)
    made, axes = figure(4.6, float(np.clip(0.64 + 3.44 * shape, 2.2, 4.6)), aspect="equal", adjustable="datalim")
    corners = [(low.real, low.imag), (high.real, low.imag), (high.real, high.imag), (low.real, high.imag)]
    axes.add_patch(Polygon(corners, fill=False, edgecolor=GREY, linestyle=":", lw=0.8))
    for member, (name, footprint) in enumerate(footprints.items()):
        for box in footprint:
            outline = MM * box.outline
            axes.fill(outline.real, outline.imag, facecolor=_BODY, edgecolor=GREY, lw=0.8)
        assembly = mounting.assembly(poses, range(member, member + 1))
        (_wound_part if mounting.mounts[member].is_wound else _loop)(axes, assembly)
        _name(axes, name, footprint, [each for other, each in footprints.items() if other != name], border)
    axes.update_datalim([(low.real - border, low.imag - border), (high.real + border, high.imag + border)])
    axes.margins(0)
    axes.set(xlabel="x (mm)", ylabel="y (mm)")

    words = [f"The board from above, to scale. The parts take {size.real:.1f} mm by {size.imag:.1f} mm."]
    if len(layout.placed) > len(layout.wound.keys() & layout.placed):
        words.append("An arrow points from a part's first node to its second.")
    if layout.wound.keys() & layout.placed:
        words.append("A dot marks each winding's first turn.")
    words.append(
        "There is no chassis." if mounting.plane is None else f"The chassis lies {show(-mounting.plane, 'm', 3)} below."
    )
    return [Picture(made, " ".join(words), portrait=True)]


def _wound_part(axes: Axes, assembly: Assembly) -> None:
    for part in assembly.parts:
        for region in part.regions:
            if isinstance(region.solid, Revolved) and part.pose.is_vertical:
                extent, centre = region.solid.extent, (MM * part.pose.centre[0], MM * part.pose.centre[1])
                axes.add_patch(Annulus(centre, MM * extent.outer, MM * extent.width * (1 - 1e-9), color=_CORE, lw=0))
    turns = MM * assembly.loops().polygons()[..., :2]
    for winding in range(len(assembly.windings)):
        own, colour = turns[assembly.loop_winding == winding], winding_colour(winding)
        axes.add_collection(LineCollection(list(np.concatenate([own, own[:, :1]], 1)), colors=colour, lw=1.0))
        farthest = np.linalg.norm(own[0] - turns.mean((0, 1)), axis=1).argmax()
        axes.plot(*own[0, farthest], "o", color=colour, mec=INK, mew=0.6, ms=5)


def _loop(axes: Axes, assembly: Assembly) -> None:
    loops = assembly.loops()
    # A loop's first axis points at its first node, where the current rises.
    centre, half = MM * loops.centres[0, :2], MM * loops.axes[0, 0, :2] * (loops.sides[0, 0] / 2 + loops.bends[0])
    arrow = {"arrowstyle": "-|>", "color": BLUE, "lw": 1.6, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", tuple(centre - half), tuple(centre + half), arrowprops=arrow)


def _name(axes: Axes, name: str, footprint: Footprint, others: list[Footprint], border: float) -> None:
    """Above, below or beside the part, on the first side that has room, or else on the one that has most."""
    low, high = enclosing_rectangle(footprint)
    middle = (low + high) / 2
    sides = {
        (complex(middle.real, high.imag), 1j): ("center", "bottom"),
        (complex(middle.real, low.imag), -1j): ("center", "top"),
        (complex(low.real, middle.imag), -1 + 0j): ("right", "center"),
        (complex(high.real, middle.imag), 1 + 0j): ("left", "center"),
    }
    taken = np.concatenate([[np.inf], *(box.outline for each in others for box in each)])
    reach = border / MM / 2

    def room(side: tuple[complex, complex]) -> float:
        return min(float(np.abs(taken - side[0] - reach * side[1]).min()), 2 * reach)

    at, outward = max(sides, key=room)
    across, upright = sides[at, outward]
    offset = (3 * outward.real, 3 * outward.imag)
    style: dict[str, Any] = {"ha": across, "va": upright, "color": INK, "fontsize": 10}
    axes.annotate(name, (MM * at.real, MM * at.imag), offset, textcoords="offset points", **style)


def coupling_tables(design: FilterEvaluation) -> list[Grid]:
    figures = design.subject.figures
    judged = in_words(" or ".join(judged_metrics(figures)))
    known = design.couplings()
    rows = [
        (" – ".join(each.parts), show(each.mutual_inductance, "H", 3), _decibels(each.cost), _decibels(each.alone))
        for each in known[:MOST_ROWS]
    ]
    caption = f"What each coupling costs in {judged}. A negative cost is a gain" if judged else "Couplings"
    columns = 4 if judged else 2
    header = ("parts", "mutual inductance", "with the others", "alone")[:columns]
    trials = [(" – ".join(pair), _decibels(cost)) for pair, cost in notable_trials(design).items()]
    tables = [
        Grid(caption, header, [row[:columns] for row in rows]),
        Grid(f"Parts without a position: what a coupling of {SMALL} would cost in {judged}", (), trials),
    ]
    return [table for table in tables if table.rows]


def notable_trials(design: FilterEvaluation) -> Mapping[tuple[str, str], float]:
    costs = list(design.small_coupling_costs.items())[:MOST_TRIALS]
    return {pair: cost for pair, cost in costs if cost > NOTABLE}


def _decibels(cost: float) -> str:
    return f"{round(cost, 1) + 0.0:.1f} dB" if np.isfinite(cost) else ""
