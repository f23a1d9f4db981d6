"""A part's temperatures in closed form, from a network of two nodes: the winding's centre, and the core beneath it.

The winding is a slab that is heated evenly by P, with the resistance R from face to face. That is exactly a node with
R/2 to each face. The slab's mean lies P·R/6 below that node. Where the share s of the heat leaves by one face, its peak
lies P·R·s·(1 − s)/2 below it.

Every figure is one number, or an array with one for each of many designs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array, Number
from emdesign.geometries.wires import RoundWire, Wire
from emdesign.materials.thermal import ENAMEL, Surroundings, air_conductivity

_USUAL = Surroundings(75.0)  # between turns. 50 K change the air's conductivity by an eighth.
AIR_BETWEEN_TURNS = air_conductivity(_USUAL.air)
FERRITE = 4.0  # W/(m·K). A closed core's own resistance is a small part of the whole, so this serves for any.
_CLOSEST = 0.01  # of a wire's radius. A nearer wall conducts no better: real wires are not so straight.
_TINY = 1e-30


class WireSection(NamedTuple):
    """What heat sees of a wire. Lengths are in metres."""

    rounding: Number  # its radius if it is round, and else 0
    enamel: Number
    resistivity: Number  # thermal, across it: that of litz, since solid metal's is negligible

    @classmethod
    def round(cls, radius: Number, enamel: Number, fill: Number) -> "WireSection":
        """With metal in the share `fill` of it."""
        return cls(radius, enamel, stranded_resistivity(fill))

    @classmethod
    def of(cls, wire: Wire) -> "WireSection":
        if isinstance(wire, RoundWire):
            return cls.round(wire.radius, wire.enamel, wire.fill)
        return cls(0.0, wire.enamel, 0.0)

    def air_to(self, distance: Number) -> Number:
        """The width of even air that conducts as the room between a row of wires and a wall at this `distance` does.

        Near its closest point, a round wire leaves the gap g + x²/2r, whose inverse is averaged over its width.
        """
        radius = self.rounding + _TINY
        least = np.maximum(distance - self.enamel * (1 - AIR_BETWEEN_TURNS / ENAMEL), _CLOSEST * radius)
        steepness = np.sqrt(radius / (2 * least))
        return least * steepness / np.arctan(steepness)

    def through(self, count: Number, size: Number, gap: Number) -> Number:
        """In m²·K/W, through `count` wires of this `size` with this `gap` from metal to metal."""
        air = 2 * self.air_to(gap / 2)
        return count * size * self.resistivity + (count - 1) * air / _USUAL.still_air(_USUAL.air, air)


def stranded_resistivity(fill: Number) -> Number:
    """In m·K/W, across strands in air that `fill` a share of a bundle. It is Maxwell's, which is an upper bound."""
    return (1 - fill) / (1 + fill) / AIR_BETWEEN_TURNS


def rounded_cylinder(radius: Number, height: Number, rounding: Number) -> Number:
    """The area of a cylinder whose rims have this `rounding`."""
    flat = radius - rounding
    of_rims = 2 * np.pi * rounding * (np.pi * flat + 2 * rounding)
    return 2 * np.pi * (radius * (height - 2 * rounding) + flat**2) + of_rims


class AirGap(NamedTuple):
    area: Number
    width: Number

    def conductance(self, surroundings: Surroundings, temperature: Number) -> Number:
        return self.area * surroundings.still_air(temperature, self.width) / self.width + _TINY


NO_GAP = AirGap(0.0, 1.0)


class Rises(NamedTuple):
    """Above the air, in kelvin."""

    winding: Number  # its mean, weighted by where its loss arises
    hot_spot: Number  # of the winding
    core: Number


@dataclass(frozen=True, kw_only=True)
class HeatPaths:
    """Areas are in m², and resistances in K/W."""

    across: Number  # the winding's resistance from its inner face to its outer one
    along: Number = 0.0  # and from end to end
    places: int = 1  # from end to end, among which the loss may differ
    through_wire: float = 0.0  # in W/K: the conductance of the wire itself, from end to end
    inward: AirGap  # from its inner face to the core
    outward: AirGap = NO_GAP  # from its outer face to the core
    ends: AirGap = NO_GAP  # from both its ends to the core
    winding_area: Number  # that the air cools
    shelter: Number = 0.0  # the width of still air over that area
    core_area: Number  # that the air cools
    core_resistance: Number = 0.0  # from beneath the winding to that area
    stands_on_core: bool = True  # whether a heat sink touches the core, or else the winding

    @property
    def cooled_area(self) -> Number:
        return self.winding_area + self.core_area

    def rises(
        self,
        winding_loss: Number,
        core_loss: Number,
        surroundings: Surroundings,
        surface: Number,
        profile: Array | None = None,
    ) -> Rises:
        """For losses in watts.

        Args:
            winding_loss: In all.
            core_loss: In all.
            surroundings: The air, and any heat sink.
            surface: The mean temperature of the part's surface, at which the air's properties are taken.
            profile: Of one design: the winding's loss in each of its `places`. By default it is even.
        """
        h = surroundings.coefficient(surface, self.cooled_area)
        gaps = self.inward, self.outward, self.ends
        inward, outward, ends = (gap.conductance(surroundings, surface) for gap in gaps)
        of_shelter = self.shelter / surroundings.still_air(surface, self.shelter)
        # Conductances to the air. A heat sink is one more, with a source for its own temperature.
        to_sink = 1 / surroundings.mounting_resistance
        from_sink = to_sink * (surroundings.plate - surroundings.air)
        on_core, on_winding = self.stands_on_core, not self.stands_on_core
        of_face = self.winding_area / (1 / h + of_shelter) + on_winding * to_sink + _TINY
        of_surface = h * self.core_area + on_core * to_sink + _TINY

        # What leaves by the winding's ends goes straight to the core.
        sideways = _series(inward + outward + of_face, self.across / 12)
        crossing = winding_loss * sideways / (sideways + _series(ends, self.along / 12))

        # The star at the outer face becomes a delta, which leaves the two nodes.
        inner = _series(inward, self.across / 2)
        reach = 1 / (1 + (outward + of_face) * self.across / 2)
        between = inner + outward * reach
        centre_to_air = of_face * reach
        by_core = _series(of_surface, self.core_resistance)
        core_to_air = by_core + outward * centre_to_air * self.across / 2
        into_centre = crossing + on_winding * from_sink * reach
        into_core = core_loss + winding_loss - crossing + on_core * from_sink * by_core / of_surface

        determinant = between * (centre_to_air + core_to_air) + centre_to_air * core_to_air
        common = between * (into_centre + into_core)
        centre = (common + core_to_air * into_centre) / determinant
        core = (common + centre_to_air * into_core) / determinant
        inwards = inner * (centre - core)
        share = np.clip(inwards / (crossing + _TINY), 0, 1)
        peak = centre - self.across / 2 * (crossing * share * (1 - share) + np.minimum(inwards, 0))
        mean = centre - crossing * self.across / 6
        if profile is not None and profile.any():
            local = self._local_rises(profile, sideways)
            mean, peak = mean + np.average(local, weights=profile), peak + local.max()
        return Rises(mean, peak, core)

    def _local_rises(self, profile: Array, sideways: float) -> Array:
        """Of each place, above the mean of all. Each cosine of the loss spreads along the winding on its own."""
        count = len(profile)
        waves = np.pi * np.arange(1, count)
        cosines = np.cos(np.outer(waves, (np.arange(count) + 0.5) / count))
        spreading = (2 * count * np.sin(waves / (2 * count))) ** 2 * (1 / self.along + self.through_wire)
        amplitudes = 2 * (cosines @ profile) / (sideways + spreading)
        return amplitudes @ cosines


def _series(conductance: Number, resistance: Number) -> Number:
    return conductance / (1 + conductance * resistance)
