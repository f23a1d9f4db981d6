"""The user's own body of revolution about the z axis: any regions, and any windings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import ClassVar

import numpy as np

from emdesign.errors import BuildError
from emdesign.geometries import roles
from emdesign.geometries.assembly import Assembly
from emdesign.geometries.component import SMALLEST, Component
from emdesign.geometries.cut import axial_wires, beyond
from emdesign.geometries.revolved_tables import RevolvedRegion, RevolvedWinding
from emdesign.units import show

MOST_REGIONS, MOST_WINDINGS = 100, 16
MOST_WIRES = 1600  # turns times wires in parallel, of all windings: what the 2D models take
_ROUNDING = 1e-12  # metres by which things that touch may seem to overlap
_AMPLE = 10  # in a wire's thickness: more room counts as no more, which keeps a margin of the order of 1
_RESERVED = ("mutual", "leakage", "terminal", "dc")  # which would make a winding's metric one that exists already


@dataclass(frozen=True, kw_only=True)
class BodyOfRevolution(Component):
    """Anything that is round about the z axis, such as wireless-power pads with their shields.

    Attributes:
        regions: Cores, metal and dielectrics, by name.
        windings: By name, in the order of the impedance matrix. The first carries the operating point's current.
    """

    kind: ClassVar[str] = "revolved"
    example: ClassVar = {
        "regions": {
            "plate": {"r": ["0 mm", "14 mm"], "z": ["-2 mm", "-1 mm"], "core": {"mu_r": 2000}},
            "shield": {"r": ["0 mm", "15 mm"], "z": ["-3 mm", "-2.5 mm"], "metal": "aluminium"},
        },
        "windings": {
            "sender": {"first": ["8 mm", "0 mm"], "step": ["1.3 mm", "0 mm"], "turns": 3, "wire_radius": "0.5 mm"},
            "receiver": {"first": ["9 mm", "4 mm"], "turns": 1, "wire_width": "3 mm", "wire_height": "0.2 mm"},
        },
    }

    regions: Mapping[str, RevolvedRegion] = field(default_factory=dict)
    windings: Mapping[str, RevolvedWinding]

    def __post_init__(self) -> None:
        self._check_names()
        if next(iter(self.windings.values())).current not in (None, 1):
            raise BuildError("the first winding carries current_rms. Give current for the others alone.")
        for (first, second), (room, _) in self._clearances.items():
            if room < -_ROUNDING:
                raise BuildError(_collision(first, second, -room, both_regions=first in self.regions))

    def __hash__(self) -> int:
        return hash((*self.regions.items(), *self.windings.items()))

    def _check_names(self) -> None:
        if not 1 <= len(self.windings) <= MOST_WINDINGS or len(self.regions) > MOST_REGIONS:
            raise BuildError(f"a body takes 1 to {MOST_WINDINGS} windings, and up to {MOST_REGIONS} regions.")
        names = [name.casefold() for name in (*self.regions, *self.windings)]
        for name in names:
            if not name.isidentifier() or name in _RESERVED:
                raise BuildError(f"{name!r} cannot name a region or a winding. Use a word such as coil_1.")
            if names.count(name) > 1:
                raise BuildError(f"{name} names both a region and a winding. Rename one.")

    @property
    def role(self) -> roles.Role:
        _, *others = [winding.current or 0.0 for winding in self.windings.values()] or [1.0]
        return roles.coupled_coils(tuple(self.windings), (1.0, *others))

    @property
    def margins(self) -> dict[str, float]:
        """Between regions there is none, since they may touch."""
        of_wires = {pair: each for pair, each in self._clearances.items() if pair[0] in self.windings}
        return {f"{first}_clears_{second}": room / size for (first, second), (room, size) in of_wires.items()}

    def assemble(self) -> Assembly:
        regions, windings = [], []
        for name, region in self.regions.items():
            with _about(f"the region {name}"):
                regions.append(region.made(name))
        for name, winding in self.windings.items():
            with _about(f"the winding {name}"):
                windings.append(winding.made(name))
        if (wires := sum(winding.loop_count for winding in windings)) > MOST_WIRES:
            raise BuildError(
                f"{wires} wires are above the limit of {MOST_WIRES}. Give fine turns as a block, by r and z."
            )
        return Assembly.of(regions, windings)

    @cached_property
    def _clearances(self) -> dict[tuple[str, str], tuple[float, float]]:
        """For two things by their names: the room between them beyond what they need, and a length to judge it by."""
        assembly = self.assembly
        boxes = [region.solid.extent for region in assembly.regions]
        middles = np.array([complex(box.inner + box.outer, box.bottom + box.top) / 2 for box in boxes], complex)
        halves = np.array([complex(box.width, box.height) / 2 for box in boxes], complex)
        apart = beyond(middles[:, None] - middles, halves[:, None] + halves).tolist()
        pairs = combinations(enumerate(self.regions), 2)
        found = {(first, second): (apart[i][j], 1.0) for (i, first), (j, second) in pairs}

        wires = axial_wires(assembly)
        firsts = np.searchsorted(wires.windings, range(len(assembly.windings)))  # each winding's first wire
        to_regions = beyond(wires.centres[:, None] - middles, wires.half_sizes[:, None] + halves) - wires.radii[:, None]
        to_regions = np.minimum.reduceat(to_regions, firsts)
        to_windings = np.minimum.reduceat(np.minimum.reduceat(wires.gaps(wires.turns), firsts), firsts, axis=1)
        for number, winding in enumerate(assembly.windings):
            wire = winding.conductor
            needed = max(wire.enamel, SMALLEST)
            rooms = {"the_axis": winding.extent.inner + wire.enamel - needed}
            rooms |= dict(zip(self.regions, to_regions[number] - needed, strict=True))
            for other, beside in enumerate(assembly.windings[number:], number):
                rooms[beside.name] = to_windings[number, other] - max(wire.enamel + beside.conductor.enamel, SMALLEST)
            size = min(wire.width, wire.height)
            found |= {(winding.name, name): (float(min(room, _AMPLE * size)), size) for name, room in rooms.items()}
        return found


def _collision(first: str, second: str, lacking: float, both_regions: bool) -> str:
    amount = show(lacking, "m", 3)
    if both_regions:
        return f"the regions {first} and {second} overlap by {amount}. They may touch, but no more."
    between = f"the turns of {first}" if first == second else f"{first} and {second.replace('the_axis', 'the axis')}"
    return f"{between} are {amount} too close. Leave room for the enamel, and at least {show(SMALLEST, 'm')}."


@contextmanager
def _about(what: str) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        raise BuildError(f"{what}: {error}") from None
