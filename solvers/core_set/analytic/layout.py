"""A core set's window and winding as a body of revolution: all that the window's field depends on.

x is the distance from the centre leg, where a turn is 2π(r0 + x) long whatever the leg's shape.
A column is the wires at one x: a layer, or one of a layer's foils in parallel.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import CoreSet
from emdesign.geometries.core_path import path_of

# Foils screen each other, and so each needs its own band. The cost goes as the cube of their number, so more columns
# than these are gathered into a few bands.
_MOST_ALONE, _GATHERED_BANDS = 16, 6
# Polynomials of a band. Along it they reach down to a 24th of its height, and the window's series no further.
_MOST_ACROSS, _MOST_ALONG = 6, 12
_LINEAR = 2  # polynomials across a band, which follow the field's rise through the band's own current
_GAP_DEPTH = 1 / 4  # of a gap's length: its field at the surface is as wide as a line current's from so deep within it
_FEWEST_ALONG = 4  # which follow the field round a layer's ends
_THIN = 0.25  # a conductor whose width is below this share of its distance from the leg sees one field across it
_NO_GAP = 1e-9  # metres: stands for none, and keeps the logarithms finite


@dataclass(frozen=True)
class ConductorBand:
    """Neighbouring columns of one height, as one medium. Its magnetisation is a sum of Legendre polynomials."""

    columns: range
    centre: float
    width: float
    height: float
    wires: int  # in each column
    across: int  # the degrees in x are from 0 to this, less one
    axial: int  # how many even degrees in z the axial magnetisation has
    radial: int  # and how many odd ones the radial has


def polynomial_slices(bands: Sequence[ConductorBand]) -> Iterator[tuple[ConductorBand, slice, slice]]:
    """Each of the `bands`, and where its axial and its radial polynomials stand among those of all."""
    start = 0
    for band in bands:
        middle = start + band.across * band.axial
        end = middle + band.across * band.radial
        yield band, slice(start, middle), slice(middle, end)
        start = end


@dataclass(frozen=True)
class WindowLayout:
    """In metres. It can be hashed, so that a window's field is worked out once for all temperatures."""

    radius: float  # r0
    width: float
    height: float
    gap_centres: tuple[float, ...]
    gap: float  # of each in the centre leg
    outer_gap: float
    first: float  # x of the first column's centre
    pitch: float  # from column to column
    wire_width: float
    turns: tuple[tuple[int, ...], ...]  # (columns, wires in parallel): how many turns of each wire lie in each column
    bands: tuple[ConductorBand, ...]

    @cached_property
    def in_columns(self) -> Array:
        """`turns`, as an array."""
        return np.array(self.turns, float)

    @cached_property
    def sides(self) -> Array:
        """x of the leg, of both sides of each column, and of the wall."""
        half = self.wire_width / 2
        of_columns = [x + side for x in self.centres.tolist() for side in (-half, half)]
        return np.array([0, *of_columns, self.width])

    @cached_property
    def centres(self) -> Array:
        """x of each column."""
        return self.first + self.pitch * np.arange(len(self.turns))

    def perimeter(self, x: Any) -> Any:
        """A turn's length at `x`, a number or an array."""
        return 2 * math.pi * (self.radius + x)


def layout_of(coil: CoreSet) -> WindowLayout:
    """The window and the winding of a `coil`, as the body of revolution that has the same lengths of turn."""
    shape, wire, pieces = coil.halves, coil.conductor, coil.leg_pieces
    radius = sum(shape.leg_sides) / math.pi or shape.F / 2
    # Where a turn leaves the core, no yoke or wall mirrors it, and its field closes about a window's size further out.
    # The images' effect goes as the inverse of their distance, which is averaged along the turn.
    middle_turn = 2 * math.pi * (radius + shape.window_width / 2)
    covered = min(path_of(shape).yoke_width / middle_turn, 1.0)
    open_width = shape.window_width + shape.D
    open_height = 2 * (shape.B + shape.window_width)
    width = 1 / (covered / shape.window_width + (1 - covered) / open_width)
    height = 1 / (covered / coil.window_height + (1 - covered) / open_height)

    gaps = [(below[1], above[0]) for below, above in pairwise(pieces)]
    gap_centres = tuple((bottom + top) / 2 for bottom, top in gaps) or (0.0,)
    gap = max(coil.centre_gap / len(gap_centres), _NO_GAP)
    stacked, _ = coil.bundle
    turns = tuple(
        tuple(count * (each % stacked == place) for each in range(coil.parallel))
        for count in coil.layer_turns
        for place in range(stacked)
    )
    first = coil.core_clearance + wire.width / 2
    bands = []
    for columns in _gathered(turns):
        wires = sum(turns[columns.start])
        bands.append(_band(coil, columns, wires, gap))
    outer_gap = max(coil.outer_gap, _NO_GAP)
    return WindowLayout(
        radius=radius,
        width=width,
        height=height,
        gap_centres=gap_centres,
        gap=gap,
        outer_gap=outer_gap,
        first=first,
        pitch=coil.pitches[0],
        wire_width=wire.width,
        turns=turns,
        bands=tuple(bands),
    )


def _gathered(turns: tuple[tuple[int, ...], ...]) -> list[range]:
    """The columns of each band. Those of a last layer that is not full are apart from the others."""
    full = sum(sum(column) == sum(turns[0]) for column in turns)
    size = 1 if len(turns) <= _MOST_ALONE else math.ceil(len(turns) / _GATHERED_BANDS)
    runs = (range(full), range(full, len(turns)))
    return [run[start : start + size] for run in runs for start in range(0, len(run), size)]


def _band(coil: CoreSet, columns: range, wires: int, gap: float) -> ConductorBand:
    wire = coil.conductor
    across, along = coil.pitches
    is_round = bool(coil.wire_radius)
    first = coil.core_clearance + wire.width / 2
    centre = first + across * (columns.start + columns[-1]) / 2
    width = wire.width if len(columns) == 1 else across * len(columns)
    height = wire.height if wires == 1 else min(wires * along, coil.window_height)
    # A gap's field varies over the distance from it.
    distance = first + across * columns.start + _GAP_DEPTH * gap
    if coil.spacer:
        to_outer_gap = coil.shape.window_width - centre + _GAP_DEPTH * coil.spacer
        distance = min(distance, to_outer_gap)
    if len(columns) > 1:
        degrees = _LINEAR
    elif is_round or width < _THIN * distance:
        degrees = 1
    else:
        clearance = coil.core_clearance if coil.spacer else distance - width / 2
        degrees = min(math.ceil(_LINEAR + width / clearance), _MOST_ACROSS)
    # Each further even or odd polynomial follows a field that varies over `distance` along both halves of the band.
    needed = math.ceil(height / (2 * distance)) + 1
    axial = radial = min(max(needed, _FEWEST_ALONG), _MOST_ALONG)
    if is_round:
        # A row of n dipoles has n degrees of freedom. More would count each wire's skin effect twice.
        axial = min(axial, (wires + 1) // 2)
        radial = min(radial, wires // 2)
    return ConductorBand(columns, centre, width, height, wires, degrees, axial, radial)
