"""A part as a section of rectangular tiles, each of which stands for a share of the line round the axis.

An E core's yokes and outer legs fill only some of each line. With those shares, the section keeps every volume and
exposed surface. Air that has solid on both sides, along r or along z, is still, and belongs to the part.

Shapes: I columns along r, J rows along z, R regions, L sheets of the windings.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Part
from emdesign.geometries.solids import Extruded, Prism, Rectangle, Solid, built_in
from emdesign.materials import Conductor, Core
from emdesign.materials.thermal import PLASTIC, metal_conductivity
from emdesign.solvers.heat.girth import Girth
from emdesign.solvers.heat.layers import LayerSheet, sheets_of

COLUMNS, ROWS = 7, 16  # at least, across the part, at a fineness of 1
_SAME = 1e-6  # of the part's size: lines that are closer are one
_JUST_OUTSIDE = 1e-3  # of the part's radius: more than a chord lies within its arc
_WHOLE = 0.995  # of a line: a prism that fills more fills it all
_SAMPLES = 40  # along a quarter of a line, that tell how much of it a prism fills
_QUARTERS = (-0.25, 0.25)  # of a column's width from its middle: the lines on which it is sampled
_OUTLINE_PIECES = 200  # chords round a prism. On a circle they lie 1.2e-4 of its radius within their arcs.
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(360) + 0.5) / 360)  # of the hull's support points, none along an axis
_HULL_STEPS = 6  # along a quarter of a turn


class ThermalSection:
    """Tiles between the lines `radii` (I + 1,) and `levels` (J + 1,).

    Args:
        part: Its regions and windings.
        fineness: Multiplies the least number of columns and rows.

    Attributes:
        shares: (R + L, I, J), of each line: what each region and then each sheet fills.
        conductivity: (2, I, J), along r and z: each solid's times its share, summed.
        body: (I, J), the share that is solid or still air.
    """

    def __init__(self, part: Part, fineness: float = 1.0) -> None:
        self.part, self.girth = part, Girth.of(part)
        solids = [region.solid for region in part.regions]
        spans = [self._spans(solid) for solid in solids]
        walls = [rectangle for rectangles in spans for rectangle in rectangles]
        face = self.girth.face
        tubes = []
        if tube := part.tube:
            tubes.append(replace(tube, inner=tube.inner + face, outer=tube.outer + face))
        walls += tubes
        self.sheets: list[LayerSheet] = sheets_of(part, self.girth, walls)

        every = walls + [rectangle for sheet in self.sheets for rectangle in sheet.rectangles]
        sides = [r for each in every for r in (each.inner, each.outer)]
        ends = [z for each in every for z in (each.bottom, each.top)]
        self.radii = _lines(sides, COLUMNS * fineness)
        self.levels = _lines(ends, ROWS * fineness)
        self.middles = (self.radii[1:] + self.radii[:-1]) / 2
        self.ring_areas = self.girth.length(self.middles) * np.diff(self.radii)

        grid = len(self.radii) - 1, len(self.levels) - 1
        self.shares = np.zeros((len(solids) + len(self.sheets), *grid))
        self.conductivity = np.zeros((2, *grid))
        # A core's window is still air too, so its body is its widest outline, over its whole height.
        self._shadow = np.zeros(grid)
        self._widest: list[tuple[Prism, slice]] = []
        for index, (region, rectangles) in enumerate(zip(part.regions, spans, strict=True)):
            self._add_region(index, region.solid, rectangles)
            self.conductivity += self.shares[index] * _conductivity(region.material)
        for index, sheet in enumerate(self.sheets, len(solids)):
            self._add_sheet(index, sheet)

        plastic = np.zeros(grid)
        for tube in tubes:
            plastic[self._tiles(tube)] = 1
        self.conductivity += PLASTIC * plastic

        is_round = [not isinstance(each, Extruded) for each in solids]
        is_round += [True] * len(self.sheets)
        self.solid = np.minimum(self.shares.sum(0) + plastic, 1)
        round_shares = np.minimum(self.shares[is_round].sum(0), 1)
        all_round = np.maximum(round_shares, self.solid == 1)
        self._rings = _with_enclosed(all_round)
        self.body = np.maximum.reduce([self._rings, self._shadow, self.solid])

    def _spans(self, solid: Solid) -> Sequence[Rectangle]:
        """The rectangles of the section that a solid reaches into."""
        solid = built_in(solid)
        if isinstance(solid, Extruded):
            return [self._span(prism) for prism in solid.prisms]
        return solid.rectangles

    def _span(self, prism: Prism) -> Rectangle:
        r = self.girth.radius(_polygon(prism))
        on_axis = prism.outline.contains(np.zeros(1, complex)).item()
        inner = prism.bore if on_axis else r.min()
        return Rectangle(inner, r.max(), prism.bottom, prism.top)

    def _tiles(self, rectangle: Rectangle) -> tuple[slice, slice]:
        columns = _between(self.radii, rectangle.inner, rectangle.outer)
        rows = _between(self.levels, rectangle.bottom, rectangle.top)
        return columns, rows

    def _add_region(self, index: int, solid: Solid, rectangles: Sequence[Rectangle]) -> None:
        if not isinstance(solid, Extruded):
            for rectangle in rectangles:
                self.shares[index][self._tiles(rectangle)] = 1
            return
        filled: dict[object, Array] = {}
        for prism, rectangle in zip(solid.prisms, rectangles, strict=True):
            columns, rows = self._tiles(rectangle)
            if (plan := (prism.outline, prism.bore)) not in filled:
                filled[plan] = self._filled(prism, columns)
            self.shares[index][:, rows] += filled[plan][:, None]
        widest = max(solid.prisms, key=lambda prism: prism.area)
        _, rows = self._tiles(solid.extent)
        shadow = filled[widest.outline, widest.bore][:, None]
        self._shadow[:, rows] = np.maximum(self._shadow[:, rows], shadow)
        self._widest.append((widest, rows))

    def _filled(self, prism: Prism, columns: slice) -> Array:
        """(I,): the share of each column that a prism fills. Those that it fills in part make up its true area."""
        middles = self.middles[columns]
        widths = np.diff(self.radii)[columns]
        lines = [self.girth.line(middles + way * widths, _SAMPLES) for way in _QUARTERS]
        inside = [prism.outline.contains(line) for line in lines]
        shares = np.zeros(len(self.middles))
        shares[columns] = np.mean(inside, axis=(0, 2))
        whole = shares > _WHOLE
        shares[whole] = 1
        if in_part := shares[~whole] @ self.ring_areas[~whole]:
            remaining_area = prism.area - self.ring_areas[whole].sum()
            shares[~whole] *= max(remaining_area, 0) / in_part
        return np.minimum(shares, 1)

    def _add_sheet(self, index: int, sheet: LayerSheet) -> None:
        for rectangle, conductivity in zip(sheet.rectangles, sheet.conductivities, strict=True):
            columns, rows = self._tiles(rectangle)
            coverage = sheet.coverage(self.middles[columns])[:, None]
            self.shares[index, columns, rows] = coverage
            along_r_and_z = np.reshape(conductivity, (2, 1, 1))
            self.conductivity[:, columns, rows] += along_r_and_z * coverage

    @cached_property
    def gap_widths(self) -> Array:
        """(I, J): how far radiation crosses the air in each tile. It is the lesser of that air's two sizes."""
        is_air = (self.solid == 0) & (self.body > 0)
        along_r = _run_lengths(is_air, np.diff(self.radii))
        along_z = _run_lengths(is_air.T, np.diff(self.levels)).T
        return np.minimum(along_r, along_z)

    @cached_property
    def level_faces(self) -> Array:
        """(I, J + 1): the share of the line that is exposed, on each level."""
        return np.abs(np.diff(self.body, axis=1, prepend=0, append=0))

    @cached_property
    def upright_faces(self) -> Array:
        """(I + 1, J): the exposed length at each radius. The sides of prisms count at the radius nearest to them."""
        empty_columns = (1, 1), (0, 0)
        rings = np.pad(self._rings, empty_columns)
        shadow = np.pad(self._shadow, empty_columns)
        hidden = np.maximum(shadow[1:], shadow[:-1])
        outside = np.maximum(rings[1:], hidden)
        inside = np.maximum(rings[:-1], hidden)
        line_lengths = self.girth.length(self.radii)[:, None]
        of_rings = np.abs(outside - inside) * line_lengths
        return of_rings + self._sides(np.ones(self.solid.shape))

    @cached_property
    def openings(self) -> Array:
        """(I + 1, J): the part of `upright_faces` through which a core's window looks out."""
        return self._sides(self.solid == 0)

    @cached_property
    def window(self) -> tuple[float, float]:
        """The mean depth of the still air from one of the `openings` to the next, and the mean of its `gap_widths`."""
        is_window = (self._shadow > self._rings) & (self.solid == 0)
        volumes = np.outer(self.ring_areas, np.diff(self.levels))
        weights = is_window * volumes
        if not weights.any():
            return 0.0, 0.0
        depths = self._shadow * self.girth.length(self.middles)[:, None] / 2
        depth = np.average(depths, weights=weights)
        width = np.average(self.gap_widths, weights=weights)
        return float(depth), float(width)

    def _sides(self, counted: Array) -> Array:
        """(I + 1, J): of the widest prisms, where no winding hides them and the tile behind them is `counted`."""
        lengths = np.zeros((len(self.radii), self.solid.shape[1]))
        rings = np.pad(self._rings, ((0, 1), (0, 0)))
        step = _JUST_OUTSIDE * self.radii[-1]
        for prism, rows in self._widest:
            corners = _polygon(prism)
            pieces = np.roll(corners, -1) - corners
            r = self.girth.radius(corners + pieces / 2)
            nearest = np.abs(r[:, None] - self.radii).argmin(axis=1)
            outside = self.radii[1:].searchsorted(r + step)
            behind = self.radii[1:-1].searchsorted(r - step)
            seen = (1 - rings[outside, rows]) * counted[behind, rows]
            seen_lengths = np.abs(pieces)[:, None] * seen
            np.add.at(lengths[:, rows], nearest, seen_lengths)
        return lengths

    @cached_property
    def exposed_area(self) -> float:
        level = self.ring_areas @ self.level_faces.sum(1)
        upright = self.upright_faces.sum(0) @ np.diff(self.levels)
        return float(level + upright)

    @cached_property
    def cooled_area(self) -> float:
        """Surfaces that face each other share their air and their sky, so no part sheds more than its hull would."""
        return min(self.exposed_area, self._hull_area)

    @property
    def _hull_outline(self) -> Array:
        """The corners r + jz of the convex hull of all that runs round the axis, in their order round it."""
        rims = [sheet.rim for sheet in self.sheets]
        for region in self.part.regions:
            if not isinstance(region.solid, Extruded):
                for each in region.solid.section:
                    ends = np.array([each.bottom, each.top])
                    rims.append(each.outer + 1j * ends)
        rim = np.concatenate(rims)
        ends = np.array([rim.imag.min(), rim.imag.max()])
        rim = np.append(rim, self.girth.face + 1j * ends)
        furthest = np.outer(_DIRECTIONS, rim).real.argmax(axis=1)
        rim = rim[furthest]
        return rim[rim != np.roll(rim, 1)]

    @property
    def _hull_area(self) -> float:
        rim = self._hull_outline
        if not self._widest:
            # Pappus's theorem: each side sweeps its length times the line at its middle.
            following = np.roll(rim, -1)
            middles = (following + rim).real / 2
            return float(np.abs(following - rim) @ self.girth.length(middles))
        from scipy.spatial import ConvexHull

        lines = self.girth.line(rim.real, _HULL_STEPS)
        plans = list(zip(lines, rim.imag, strict=True))
        for prism, rows in self._widest:
            bottom_and_top = self.levels[[rows.start, rows.stop]]
            plans += [(prism.outline.polygon(), z) for z in bottom_and_top]
        points = []
        for plan, z in plans:
            heights = np.full(len(plan), z)
            points.append(np.column_stack([plan.real, plan.imag, heights]))
        return float(ConvexHull(np.vstack(points)).area)


def _polygon(prism: Prism) -> Array:
    """The corners x + jy of short chords round a prism."""
    chord = prism.outline.perimeter / _OUTLINE_PIECES
    return prism.outline.polygon(chord)


def _between(lines: Array, low: float, high: float) -> slice:
    """The tiles from the line nearest to `low` to that nearest to `high`."""
    start = abs(lines - low).argmin()
    stop = abs(lines - high).argmin()
    return slice(int(start), int(stop))


def _conductivity(material: object) -> float:
    if isinstance(material, Core):
        return material.thermal_conductivity
    return metal_conductivity(material) if isinstance(material, Conductor) else PLASTIC


def _lines(edges: list[float], steps: float) -> Array:
    """Through all `edges`, and between them so that the whole takes at least so many `steps`."""
    places = np.unique(edges)
    size = places[-1] - places[0]
    is_distinct = np.diff(places, prepend=-np.inf) > _SAME * size
    places = places[is_distinct]
    pieces = []
    for low, high in pairwise(places):
        count = math.ceil(steps * (high - low) / size)
        pieces.append(np.linspace(low, high, count, endpoint=False))
    return np.concatenate([*pieces, places[-1:]])


def _with_enclosed(shares: Array) -> Array:
    """Each share, raised to what lies on both its sides along r or along z."""
    enclosed = shares
    for axis in (0, 1):
        before = np.maximum.accumulate(shares, axis)
        after = np.flip(np.maximum.accumulate(np.flip(shares, axis), axis), axis)
        enclosed = np.maximum(enclosed, np.minimum(before, after))
    return enclosed


def _run_lengths(within: Array, widths: Array) -> Array:
    """The length along the first axis of the unbroken run of tiles that each lies `within`, or 0."""
    # Each run gets a label of its own: those of one row are set clear of the next row's.
    row_offsets = (len(widths) + 1) * np.arange(within.shape[1])
    labels = np.cumsum(~within, axis=0) + row_offsets
    tile_lengths = within * widths[:, None]
    run_lengths = np.bincount(labels.ravel(), tile_lengths.ravel())
    return within * run_lengths[labels]
