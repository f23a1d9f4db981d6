"""The cross-section of a winding's conductor. Its `width` lies in the plane of a turn, and its `height` across it."""

import math
from dataclasses import dataclass

from emdesign.errors import BuildError
from emdesign.materials import COPPER, Conductor

DENSEST_PACKING = math.pi / math.sqrt(12)  # of equal circles in a plane
ENAMEL_PERMITTIVITY = 3.5  # relative, where a study gives none


@dataclass(frozen=True)
class RoundWire:
    """Solid, or a litz bundle of several `strands`. `radius` is the bare conductor's or the bundle's."""

    radius: float
    metal: Conductor = COPPER
    enamel: float = 0.0  # its thickness
    enamel_permittivity: float = ENAMEL_PERMITTIVITY
    strands: int = 1
    strand_radius: float = 0.0

    passes = 1  # how many times the winding's current passes through the section

    @property
    def width(self) -> float:
        return 2 * self.radius

    @property
    def height(self) -> float:
        return 2 * self.radius

    @property
    def area(self) -> float:
        """Within the enamel, with the room between a bundle's strands."""
        return math.pi * self.radius**2

    @property
    def fill(self) -> float:
        """The share of metal in `area`."""
        return self.strands * (self.strand_radius / self.radius) ** 2 if self.strands > 1 else 1.0

    @property
    def metal_area(self) -> float:
        return self.fill * self.area

    @property
    def outside_radius(self) -> float:
        return self.radius + self.enamel

    def check_strands(self) -> None:
        """Raise `BuildError` unless it is solid, or its strands fit."""
        if self.strands < 1 or (self.strands > 1) != (self.strand_radius > 0):
            raise BuildError('litz wire needs both strands and strand_radius: strands = 60, strand_radius = "0.05 mm".')
        if self.strands > 1 and self.fill > DENSEST_PACKING:
            most = int(DENSEST_PACKING * (self.radius / self.strand_radius) ** 2)
            raise BuildError(f"strands = {self.strands} do not fit in the bundle's wire_radius. At most {most} do.")


@dataclass(frozen=True)
class RectangularWire:
    """Flat wire or foil, solid and with sharp corners. `width` and `height` are the bare conductor's."""

    width: float
    height: float
    metal: Conductor = COPPER
    enamel: float = 0.0  # its thickness
    enamel_permittivity: float = ENAMEL_PERMITTIVITY

    passes = 1

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def metal_area(self) -> float:
        return self.area


@dataclass(frozen=True)
class TurnBlock:
    """Many fine turns in series, spread evenly over a rectangle. One loop of it stands for them all."""

    width: float
    height: float
    passes: int  # the turns in it, at least two
    wire: RoundWire

    enamel = 0.0  # The wire's lies within the block.

    @property
    def metal(self) -> Conductor:
        return self.wire.metal

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def metal_area(self) -> float:
        """Of all turns together."""
        return self.passes * self.wire.metal_area

    @property
    def as_litz(self) -> RoundWire:
        """The bundle of the same area and strands. It is the same medium, since its strands carry equal currents."""
        wire = self.wire
        radius = math.sqrt(self.area / math.pi)
        strand_radius = wire.strand_radius or wire.radius
        return RoundWire(radius, wire.metal, strands=self.passes * wire.strands, strand_radius=strand_radius)


Wire = RoundWire | RectangularWire | TurnBlock
