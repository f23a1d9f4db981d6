"""Two cuts across the turns, each as a body of revolution whose turns are as long as the real ones.

Under the yokes a turn lies in a window, with the core all round it. Elsewhere it has only the centre leg beside it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import skfem

from emdesign.arrays import Array
from emdesign.geometries.assembly import Region
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.materials import Core
from emdesign.solvers.fe2d import model as fe2d
from emdesign.solvers.fe2d.grades import Grade
from emdesign.solvers.prisms.coil import CurrentBlock
from emdesign.solvers.prisms.equivalent import between, cut_among
from emdesign.solvers.prisms.space import Lagrange, PrismSpace
from emdesign.solvers.prisms.spacing import Spacing
from emdesign.solvers.prisms.static import StaticField
from emdesign.solvers.prisms.wound_core import Gap, Leg, WoundCore
from emdesign.solvers.response import Response

Piece = tuple[Rectangle, float]  # and its relative permeability

_FAR_OFF = 1.5  # of the window's size: the open cut's return path lies so far beyond it, clear of the turns' field
_NARROWEST = 0.4  # of the clearance between the leg and the wire: a wider gap gives the nearest turn another field
_LEAST_SHARE = 0.02  # of a turn's length: a cut that stands for less is left out


@dataclass(frozen=True)
class TurnCut:
    """A pot core that stands for a `share` of the turns' length."""

    core: WoundCore
    share: float
    pieces: tuple[Piece, ...]
    gaps: tuple[Gap, ...]  # of its centre leg
    outer_gaps: tuple[Gap, ...] = ()  # of its wall

    def response(self, frequency: Array, grade: Grade) -> Response:
        by_permeability: dict[float, list[Rectangle]] = {}
        for rectangle, permeability in self.pieces:
            by_permeability.setdefault(permeability, []).append(rectangle)
        regions = [
            Region(str(permeability), Revolved(tuple(rectangles)), Core(permeability))
            for permeability, rectangles in by_permeability.items()
        ]
        return fe2d.solve_to_grade(cut_among(regions, self.core), frequency, grade)

    def exposure(self, blocks: list[CurrentBlock], spacing: Spacing) -> Array:
        """(W, W): ∫ H·H along the wires, on elements like those in three dimensions, and so with like errors."""
        core = self.core
        rectangles = [rectangle for rectangle, _ in self.pieces]
        faces = [z for rectangle in rectangles for z in (rectangle.bottom, rectangle.top)]
        window = Gap(core.centre.prism.bottom, core.centre.prism.top)
        levels = spacing.levels(faces, window, self.gaps + self.outer_gaps, blocks, core.is_even_in_z)
        surface = core.ring_radius(core.face)
        sides = [r for each in rectangles for r in (each.inner, each.outer)]
        radii = spacing.radii(sides, surface, core.wall - core.face, self.gaps, self.outer_gaps)
        plan = Lagrange(skfem.MeshLine(radii), 2, radial=True)
        space = PrismSpace(plan, Lagrange(skfem.MeshLine(levels), 2), 1 + core.is_even_in_z)

        r = (radii[1:] + radii[:-1]) / 2
        z = (levels[1:] + levels[:-1]) / 2
        permeability = np.ones((len(z), len(r)))
        for each, value in self.pieces:
            rows = (each.bottom < z) & (z < each.top)
            columns = (each.inner < r) & (r < each.outer)
            permeability[np.ix_(rows, columns)] = value
        static = StaticField(space, permeability, blocks, lambda points: points.real - core.ring_radius(0.0))
        return static.exposure(static.fields)


def turn_cuts(core: WoundCore, permeability: float, return_reluctance: float) -> list[TurnCut]:
    """The cut through the window and the open one. The magnetomotive force divides in them as in the real core.

    Args:
        core: With its windings.
        permeability: The core's, relative and static.
        return_reluctance: The reluctance of the yokes and outer legs over that of the centre leg, gaps apart.
    """
    share = core.covered
    if min(share, 1 - share) < _LEAST_SHARE:
        share = round(share)
    real = core.centre.prism
    leg = Rectangle(0.0, core.ring_radius(core.face), real.bottom, real.top)
    narrowest = _NARROWEST * core.clearance
    gaps, of_leg = _gapped(core.centre, leg, permeability, narrowest)
    # Reluctances are written as lengths of air across the centre leg's section.
    reluctance = return_reluctance * (leg.height - core.centre.air) / permeability
    outer_gaps, closed = _closed(core, leg, reluctance, narrowest)
    cuts = [
        TurnCut(core, share, (*of_leg, *closed), gaps, outer_gaps),
        TurnCut(core, 1 - share, (*of_leg, *_open(core, leg, reluctance)), gaps),
    ]
    return [cut for cut in cuts if cut.share]


def _closed(
    core: WoundCore, leg: Rectangle, reluctance: float, narrowest: float
) -> tuple[tuple[Gap, ...], list[Piece]]:
    """Plates and a wall round the real window, with the outer legs' gaps, and apart from those this `reluctance`."""
    inner = core.ring_radius(core.wall)
    outer = math.sqrt(inner**2 + leg.outer**2 * core.outer_area / core.centre.prism.area)
    wall = Rectangle(inner, outer, leg.bottom, leg.top)
    plates, as_air = _plates(leg, wall)
    permeability = as_air / reluctance
    gaps, of_wall = _gapped(core.outer[0], wall, permeability, narrowest)
    return gaps, of_wall + [(plate, permeability) for plate in plates]


def _open(core: WoundCore, leg: Rectangle, reluctance: float) -> list[Piece]:
    """A return path that keeps far from the turns. Its permeability stands for the outer legs' gaps too."""
    width = core.wall - core.face
    beyond = _FAR_OFF * max(leg.height / 2, width)
    inner = leg.outer + width + max(beyond, _FAR_OFF * leg.outer)
    wall = Rectangle(inner, inner + leg.outer, leg.bottom - beyond, leg.top + beyond)
    plates, as_air = _plates(leg, wall)
    longer = [replace(leg, bottom=wall.bottom, top=leg.bottom), replace(leg, bottom=leg.top, top=wall.top)]
    of_gaps = core.outer[0].air * core.centre.prism.area / core.outer_area
    permeability = max((as_air + 2 * beyond) / (reluctance + of_gaps), 1.0)
    return [(rectangle, permeability) for rectangle in (wall, *plates, *longer)]


def _plates(leg: Rectangle, wall: Rectangle) -> tuple[list[Rectangle], float]:
    """Those that close a `wall`, and the reluctance that they and the wall would have as air."""
    thickness = leg.outer / 2  # which gives them the leg's section where they meet it
    upper = Rectangle(0.0, wall.outer, wall.top, wall.top + thickness)
    lower = replace(upper, bottom=wall.bottom - thickness, top=wall.bottom)
    of_plates = leg.outer**2 * math.log(wall.inner / leg.outer) / thickness
    of_bends = 2 * thickness  # about half a thickness each
    of_wall = wall.height * leg.outer**2 / (wall.outer**2 - wall.inner**2)
    return [upper, lower], of_plates + of_bends + of_wall


def _gapped(leg: Leg, whole: Rectangle, permeability: float, narrowest: float) -> tuple[tuple[Gap, ...], list[Piece]]:
    """A leg's gaps and pieces. A gap is spread over the `narrowest` length, which spares `fe2d` its finest elements."""
    spaces = leg.widened_gaps(narrowest, permeability)
    gaps = tuple(gap for gap, _ in spaces)
    # Rounded, so that equal gaps are of one material.
    layers = [(replace(whole, bottom=gap.bottom, top=gap.top), round(value, 6)) for gap, value in spaces if value != 1]
    return gaps, [(piece, permeability) for piece in between(gaps, whole)] + layers
