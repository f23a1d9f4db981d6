"""The one description that every component compiles to, and that every model, drawing and export reads.

An assembly is one or more parts. A part is regions and windings that share a frame, and has a pose.
Regions, windings and turns are numbered part by part, and a winding's turns in the order that its current passes them.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.geometries.pose import UNMOVED, Pose
from emdesign.geometries.solids import Rectangle, Solid, enclosing
from emdesign.geometries.turns import Helix, Loops, Row
from emdesign.geometries.wires import Wire
from emdesign.materials import Conductor, Core, Dielectric

Material = Core | Conductor | Dielectric
M = TypeVar("M", bound=Material, covariant=True)


@dataclass(frozen=True)
class Region(Generic[M]):
    """A solid of one material that carries no winding's current: a core, a closed ring of metal, or a dielectric."""

    name: str
    solid: Solid
    material: M
    flux_area: float = math.inf  # the narrowest section that a core's main flux passes
    # Σ l/A round a magnetic path that closes within it, in 1/m (IEC 60205's C1). Infinite if its flux must cross air.
    core_factor: float = math.inf


@dataclass(frozen=True)
class Winding:
    """Turns of one conductor in series. Each is a closed loop, but to the models that follow its `helix`.

    With several wires in `parallel`, which are joined at the winding's ends alone, wire p follows `rows[p::parallel]`.
    Each has the same number of turns, and its k-th turn lies beside the k-th of the others.
    """

    name: str
    conductor: Wire
    rows: tuple[Row, ...]
    helix: Helix | None = None
    parallel: int = 1

    @property
    def loop_count(self) -> int:
        """Of all its wires. A block of fine turns is one loop."""
        return sum(row.count for row in self.rows)

    @property
    def turns(self) -> int:
        """In series."""
        return self.loop_count // self.parallel * self.conductor.passes

    @property
    def length(self) -> float:
        """Of all its wires."""
        return self.conductor.passes * sum(row.length for row in self.rows)

    @property
    def volume(self) -> float:
        return self.conductor.area * sum(row.length for row in self.rows)

    @property
    def extent(self) -> Rectangle:
        """The smallest hollow cylinder that holds it, enamel included."""
        wire = self.conductor
        return enclosing([row.extent(wire.width / 2 + wire.enamel, wire.height / 2 + wire.enamel) for row in self.rows])

    def separated(self) -> list["Winding"]:
        """Each of its wires in parallel, as a winding of its own."""
        return [replace(self, rows=self.rows[wire :: self.parallel], parallel=1) for wire in range(self.parallel)]

    def loops(self) -> Loops:
        return Loops.joined([row.loops() for row in self.rows])


@dataclass(frozen=True)
class Part:
    """Regions and windings in one frame."""

    regions: tuple[Region[Any], ...]
    windings: tuple[Winding, ...]
    pose: Pose = UNMOVED
    name: str = ""
    # The component that it was made from. Only the methods that exist for one shape may look at it.
    shape: object = field(default=None, compare=False, repr=False)
    # The wall of a bobbin's tube, with r as in the rows of turns. Only heat and the electric field notice it.
    tube: Rectangle | None = None

    @cached_property
    def extent(self) -> Rectangle:
        """The smallest hollow cylinder about its own axis that holds it, enamel included."""
        solids = [region.solid.extent for region in self.regions]
        return enclosing(solids + [winding.extent for winding in self.windings])

    @property
    def cores(self) -> tuple[Region[Core], ...]:
        """The magnetic regions."""
        return tuple(region for region in self.regions if isinstance(region.material, Core))

    @property
    def envelope(self) -> tuple[float, float]:
        """Radius and height of the smallest enclosing cylinder."""
        return self.extent.outer, self.extent.height

    @property
    def envelope_volume(self) -> float:
        radius, height = self.envelope
        return math.pi * radius**2 * height


@dataclass(frozen=True)
class Assembly:
    """What a model solves: cores, metal and windings, in one or more placed parts. Lengths are in metres.

    A component's `assembly` has one part at the origin. `a.placed(p) + b.placed(q)` is an assembly again, whose
    windings are those of `a` and then those of `b`.
    """

    parts: tuple[Part, ...]

    @classmethod
    def of(
        cls,
        regions: Iterable[Region[Material]],
        windings: Iterable[Winding],
        shape: object = None,
        tube: Rectangle | None = None,
    ) -> "Assembly":
        """One part, at the origin.

        Args:
            regions: Its cores, metal and dielectrics.
            windings: In the order of the impedance matrix.
            shape: The component that they describe, if methods exist for its shape alone.
            tube: Of its bobbin.
        """
        return cls((Part(tuple(regions), tuple(windings), shape=shape, tube=tube),))

    @classmethod
    def of_solid(cls, name: str, solid: Solid, material: Material) -> "Assembly":
        """A part without windings, at the origin: a plate, a shield or a piece of ferrite, to be added to others."""
        if not isinstance(solid, Solid) or not isinstance(material, Material):
            raise InputError(
                f"{name} needs a solid, such as block(…), and a material, such as conductor_from('copper')."
            )
        return cls.of([Region(name, solid, material)], [])

    def placed(self, pose: Pose, name: str = "") -> "Assembly":
        """Move it as a whole.

        Args:
            pose: Where its origin goes, and how it is turned.
            name: Tells its regions and windings from those of other parts.

        Returns:
            A moved copy.
        """
        return Assembly(tuple(replace(p, pose=p.pose.within(pose), name=name or p.name) for p in self.parts))

    def unplaced(self, number: int) -> "Assembly":
        """The part of this `number` alone, at the origin."""
        return Assembly((replace(self.parts[number], pose=UNMOVED, name=""),))

    def __add__(self, other: "Assembly") -> "Assembly":
        return Assembly(self.parts + other.parts)

    @property
    def sole_shape(self) -> object:
        """The `shape` of its one part, if it has no other and that one has not been moved."""
        first, *others = self.parts
        return first.shape if not others and first.pose == UNMOVED else None

    @cached_property
    def regions(self) -> tuple[Region[Material], ...]:
        return tuple(region for part in self.parts for region in part.regions)

    @cached_property
    def cores(self) -> tuple[Region[Core], ...]:
        """The magnetic regions."""
        return tuple(core for part in self.parts for core in part.cores)

    @cached_property
    def windings(self) -> tuple[Winding, ...]:
        return tuple(winding for part in self.parts for winding in part.windings)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the regions and then the windings. With several parts, each starts with its part's name or number."""
        if len(self.parts) == 1:
            return tuple(each.name for each in self.regions + self.windings)
        labelled = [(part.name or str(number), part) for number, part in enumerate(self.parts, 1)]
        regions = [f"{label}.{each.name}" for label, part in labelled for each in part.regions]
        windings = [f"{label}.{each.name}" for label, part in labelled for each in part.windings]
        return (*regions, *windings)

    @cached_property
    def turn_winding(self) -> Array:
        """(T,): the winding that each turn belongs to. Wires in parallel make one turn, and so does a block."""
        counts = [winding.loop_count // winding.parallel for winding in self.windings]
        return np.repeat(np.arange(len(counts)), counts)

    @cached_property
    def loop_winding(self) -> Array:
        """The winding that each of the `loops` belongs to."""
        return np.repeat(np.arange(len(self.windings)), [winding.loop_count for winding in self.windings])

    def separated(self) -> "Assembly":
        """With each wire in parallel as a winding of its own."""
        wires = [tuple(wire for winding in part.windings for wire in winding.separated()) for part in self.parts]
        return Assembly(tuple(replace(part, windings=own) for part, own in zip(self.parts, wires, strict=True)))

    def loops(self) -> Loops:
        """Every turn, where it lies."""
        return Loops.joined([each.loops().placed(part.pose) for part in self.parts for each in part.windings])

    @property
    def wire_length(self) -> float:
        """Of all windings, in metres and without leads."""
        return sum(winding.length for winding in self.windings)

    @property
    def volume(self) -> float:
        """Of the regions and the wire, in m³."""
        return sum(region.solid.volume for region in self.regions) + sum(each.volume for each in self.windings)

    @property
    def envelope_volume(self) -> float:
        """Of each part's smallest enclosing cylinder, together, in m³."""
        return sum(part.envelope_volume for part in self.parts)

    @property
    def middles(self) -> Array:
        """(parts, 3): the centre of each part's envelope."""
        heights = [(part.extent.bottom + part.extent.top) / 2 for part in self.parts]
        return np.array([part.pose.place(np.array([0, 0, z])) for part, z in zip(self.parts, heights, strict=True)])

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest corner (3,) of the smallest box that holds every part's envelope."""
        radius, height = np.array([part.envelope for part in self.parts]).T[..., None]
        along = np.abs([part.pose.frame[:, 2] for part in self.parts])
        across = np.sqrt(np.clip(1 - along**2, 0, 1))
        reach = height / 2 * along + radius * across
        return (self.middles - reach).min(0), (self.middles + reach).max(0)

    @property
    def diameter(self) -> float:
        """An upper bound on the distance between any two of its points."""
        half_diagonals = np.array([math.hypot(part.extent.outer, part.extent.height / 2) for part in self.parts])
        apart = np.linalg.norm(self.middles[:, None] - self.middles, axis=-1)
        return float((apart + half_diagonals[:, None] + half_diagonals).max())
