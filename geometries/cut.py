"""An assembly in two dimensions, for the models and pictures that need no more.

A body of revolution is cut through its axis, and the cut is exact. Flat rings with toroidal windings are cut at z = 0,
and the cut stands for their height. Points of a cut are complex numbers: r + jz, or x + jy.
"""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Assembly, Part
from emdesign.geometries.pose import UNMOVED
from emdesign.geometries.solids import Revolved
from emdesign.geometries.tiling import AIR, Tiling
from emdesign.geometries.turns import CoaxialTurns, OblongTurns, Row, ToroidalTurns
from emdesign.geometries.wires import RoundWire
from emdesign.materials import Core, Dielectric

# Divisible by twice every number of windings, so that sections cut their middles and the gaps between them.
SECTIONS_OF_A_RING = 48
_SAME = 1e-6  # the relative difference below which two places are one


@dataclass(frozen=True)
class CutWires:
    """The N places where a turn passes the cut. Each is a circle, or an upright rectangle."""

    centres: Array  # (N,)
    turns: Array  # (N,): the loop that each belongs to
    windings: Array  # (N,): that loop's winding
    directions: Array  # (N,): +1 where a positive current flows along +φ or +z, and −1 where it comes back
    rows: Array  # (N,): equal for wires that are copies of each other, moved along the axis or turned about it
    headings: Array  # (N,): the unit direction to which each such copy is turned
    radii: Array  # (N,): 0 for a rectangle
    half_sizes: Array  # (N,): half the width + j·half the height; 0 for a circle

    @cached_property
    def images(self) -> Array:
        """(N,): if they are `symmetric`, the wire that is each one's mirror image in the real axis."""
        places = np.round(self.centres / self._grain)
        rising, falling = (np.lexsort((side * places.imag, places.real)) for side in (1, -1))
        images = np.empty_like(rising)
        images[rising] = falling
        return images

    @property
    def symmetric(self) -> bool:
        """Whether each wire's mirror image in the real axis is a wire with the same current."""
        mirrored = np.abs(self.centres - self.centres[self.images].conj()) <= 2 * self._grain
        currents = self.directions * (self.windings + 1)
        return bool((mirrored & (currents == currents[self.images])).all())

    @property
    def _grain(self) -> float:
        return _SAME * np.abs(self.centres).max()

    def gaps(self, some: Array) -> Array:
        """(n, N): from the surface of `some` wires to that of every other wire. It is infinite to the wire itself."""
        offsets = self.centres[some, None] - self.centres
        between = beyond(offsets, self.half_sizes[some, None] + self.half_sizes)
        gaps = between - self.radii[some, None] - self.radii
        gaps[np.arange(len(some)), some] = np.inf
        return gaps

    def gaps_to(self, start: complex, end: complex) -> Array:
        """(N,): from each wire's surface to an upright rectangle or a line, given its lowest and highest corner."""
        return beyond(self.centres - (start + end) / 2, self.half_sizes + (end - start) / 2) - self.radii


def beyond(offsets: Array, half_sizes: Array | complex) -> Array:
    """The signed distance of points from upright rectangles, given their `offsets` from the centres."""
    across = np.abs(offsets.real) - half_sizes.real
    along = np.abs(offsets.imag) - half_sizes.imag
    outside = np.sqrt(np.maximum(across, 0) ** 2 + np.maximum(along, 0) ** 2)
    return np.where(outside > 0, outside, np.maximum(across, along))


@dataclass(frozen=True)
class Sections:
    """S straight lines across the cores. The flux through one is the fall of the flux function from start to end."""

    starts: Array  # (S,), each on a core's surface or on the axis
    ends: Array  # (S,)
    areas: Array  # (S,): of the surface that each line stands for
    regions: Array  # (S,): the region that each crosses


@dataclass(frozen=True)
class Annulus:
    """A ring in a planar cut."""

    region: int
    centre: complex
    inner: float
    outer: float
    rotation: float  # of its part


@dataclass(frozen=True)
class AxialCut:
    """The half-plane r ≥ 0 of a body of revolution."""

    assembly: Assembly
    wires: CutWires
    tiling: Tiling  # of the regions

    @cached_property
    def symmetric(self) -> bool:
        """Whether the field is even in z, whatever the windings' currents."""
        return self.tiling.symmetric and self.wires.symmetric

    def without_dielectrics(self) -> "AxialCut":
        """As the magnetic field sees it. The regions keep their numbers, and a dielectric has no tiles."""
        regions = self.assembly.regions
        if not any(isinstance(region.material, Dielectric) for region in regions):
            return self
        tiles = [() if isinstance(each.material, Dielectric) else each.solid.section for each in regions]
        return replace(self, tiling=Tiling(tiles))

    def region_at(self, points: Array) -> Array:
        """The region that each point lies in, or `AIR`."""
        return self.tiling.region_at(points)

    @cached_property
    def sections(self) -> Sections:
        """Discs and cylinders across the cores: in a symmetric cut, only those of the upper half.

        The flux in a wound leg peaks under a turn and dips between two, so both are cut.
        """
        levels = np.unique(self.wires.centres.imag)
        between = (levels[1:] + levels[:-1]) / 2
        starts, ends, regions = self.tiling.crossings(np.concatenate([levels, between]), upper_half=self.symmetric)
        is_core = np.array([isinstance(region.material, Core) for region in self.assembly.regions], bool)
        starts, ends, regions = (each[is_core[regions]] for each in (starts, ends, regions))
        areas = np.pi * (starts + ends).real * np.abs(ends - starts)
        return Sections(starts, ends, areas, regions)


@dataclass(frozen=True)
class PlanarCut:
    """The plane z = 0 of flat rings of one height."""

    assembly: Assembly
    wires: CutWires
    rings: tuple[Annulus, ...]
    depth: float  # the rings' height

    warning = "a 2D model under-states a choke's leakage inductance two to four times. Use a 3D model for it."

    @cached_property
    def symmetric(self) -> bool:
        """Whether the field is even in y, whatever the windings' currents."""
        return len(self.assembly.parts) == 1 and self.wires.symmetric

    def region_at(self, points: Array) -> Array:
        """The region that each point lies in, or `AIR`."""
        regions = np.full(points.shape, AIR)
        for ring in self.rings:
            radii = np.abs(points - ring.centre)
            regions[(radii > ring.inner) & (radii < ring.outer)] = ring.region
        return regions

    @property
    def whole_turn(self) -> float:
        """The length of the wire over the length that the cut stands for."""
        return self.assembly.wire_length / (len(self.wires.centres) * self.depth)

    @cached_property
    def sections(self) -> Sections:
        """Radial lines, evenly spaced round each ring from its own +x."""
        regions = np.repeat([ring.region for ring in self.rings], SECTIONS_OF_A_RING).astype(int)
        each = [(ring.centre, ring.inner, ring.outer, cmath.rect(1, ring.rotation)) for ring in self.rings]
        centre, inner, outer, turned = np.array(each).reshape(-1, 4).T[..., None]
        spokes = turned * np.exp(2j * np.pi * np.arange(SECTIONS_OF_A_RING) / SECTIONS_OF_A_RING)
        starts, ends = (centre + inner * spokes).ravel(), (centre + outer * spokes).ravel()
        return Sections(starts, ends, np.abs(ends - starts) * self.depth, regions)


Cut = AxialCut | PlanarCut


def axial_cut(assembly: Assembly) -> AxialCut | None:
    """The cut through the axis, or None if the assembly is no body of revolution about z."""
    rows = [row for winding in assembly.windings for row in winding.rows]
    if not all(isinstance(row, CoaxialTurns) for row in rows) or any(part.pose != UNMOVED for part in assembly.parts):
        return None
    if not all(isinstance(region.solid, Revolved) for region in assembly.regions):
        return None
    return AxialCut(assembly, axial_wires(assembly), Tiling([region.solid.section for region in assembly.regions]))


def axial_wires(assembly: Assembly) -> CutWires:
    """Where the rings about the z axis pass the cut through it."""
    rows = [row for winding in assembly.windings for row in winding.rows if isinstance(row, CoaxialTurns)]
    centres = np.concatenate([row.centres for row in rows])
    ones = np.ones(len(centres), int)
    windings = assembly.loop_winding
    # Wires are copies of each other if they are of one winding and have one radius.
    copies = np.unique(windings + 1j * centres.real, return_inverse=True)[1]
    return CutWires(centres, np.arange(len(centres)), windings, ones, copies, ones, *_sizes(assembly, windings))


def window_cut(assembly: Assembly) -> AxialCut | None:
    """For pictures: the half-plane y = 0, x ≥ 0 of turns about z, through the window of a core of any shape."""

    def ring(row: Row) -> Row:
        if isinstance(row, OblongTurns):
            return replace(row.bends, first=row.bends.first + row.sides[0] / 2)
        return row

    def revolved(part: Part) -> Part:
        regions = tuple(replace(each, solid=Revolved(each.solid.section)) for each in part.regions)
        windings = tuple(replace(each, rows=tuple(map(ring, each.rows))) for each in part.windings)
        return replace(part, regions=regions, windings=windings)

    return axial_cut(Assembly(tuple(map(revolved, assembly.parts))))


def planar_cut(assembly: Assembly) -> PlanarCut | None:
    """The cut z = 0, or None unless every part is a flat ring of the same height with turns of round wire."""
    rows = [(part, row) for part in assembly.parts for winding in part.windings for row in winding.rows]
    toroidal = [(part, row) for part, row in rows if isinstance(row, ToroidalTurns) and part.pose.is_flat]
    heights = {row.section.height for _, row in toroidal}
    all_round = all(isinstance(winding.conductor, RoundWire) for winding in assembly.windings)
    if len(toroidal) < len(rows) or len(heights) != 1 or not all_round:
        return None
    owners = [(part, region) for part in assembly.parts for region in part.regions]
    wound = {(id(part), Revolved((row.section,))) for part, row in toroidal}
    if not all((id(part), region.solid) in wound and isinstance(region.material, Core) for part, region in owners):
        return None
    rings = tuple(
        Annulus(number, _centre(part), region.solid.extent.inner, region.solid.extent.outer, _rotation(part))
        for number, (part, region) in enumerate(owners)
    )
    return PlanarCut(assembly, _legs(assembly, toroidal), rings, heights.pop())


def cut_of(assembly: Assembly) -> Cut | None:
    """Whichever cut the assembly has."""
    return axial_cut(assembly) or planar_cut(assembly)


def _legs(assembly: Assembly, rows: list[tuple[Part, ToroidalTurns]]) -> CutWires:
    """Every turn's inner leg, and then every turn's outer leg."""
    counts = [row.count for _, row in rows]
    axes = np.repeat([_centre(part) for part, _ in rows], counts)
    headings = np.exp(1j * np.concatenate([row.azimuths + _rotation(part) for part, row in rows]))
    extents = [row.extent(0, 0) for _, row in rows]
    radii = np.repeat([(extent.inner, extent.outer) for extent in extents], counts, axis=0).T
    turns = np.tile(np.arange(len(headings)), 2)
    windings = assembly.loop_winding[turns]
    # Wires are copies of each other if they are of one conductor and equally far from their rings' axes.
    conductors = [winding.conductor for winding in assembly.windings]
    first_alike = np.array([conductors.index(conductor) for conductor in conductors])
    wire_radii, half_sizes = _sizes(assembly, windings)
    return CutWires(
        centres=(axes + radii * headings).ravel(),
        turns=turns,
        windings=windings,
        directions=np.repeat([1, -1], len(headings)),
        rows=np.unique(first_alike[windings] + 1j * radii.ravel(), return_inverse=True)[1],
        headings=headings[turns],
        radii=wire_radii,
        half_sizes=half_sizes,
    )


def _sizes(assembly: Assembly, windings: Array) -> tuple[Array, Array]:
    """The radii and the half sizes of wires of these `windings`."""
    conductors = [winding.conductor for winding in assembly.windings]
    is_round = np.array([isinstance(conductor, RoundWire) for conductor in conductors])[windings]
    halves = np.array([complex(conductor.width, conductor.height) / 2 for conductor in conductors])[windings]
    return is_round * halves.real, ~is_round * halves


def _centre(part: Part) -> complex:
    x, y, _ = part.pose.centre
    return complex(x, y)


def _rotation(part: Part) -> float:
    x, y, _ = part.pose.frame[:, 0]
    return math.atan2(y, x)
