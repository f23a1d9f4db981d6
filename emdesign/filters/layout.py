"""Which of a filter's parts stand on the board, the values that say where, and whether they fit."""

from collections.abc import Collection, Iterator
from itertools import combinations, permutations
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError
from emdesign.filters.entry import LOOP, Entry
from emdesign.filters.modelled import Modelled
from emdesign.filters.mounting import Loop, Mounting, mount
from emdesign.filters.netlist import Netlist
from emdesign.filters.settings import FilterTable
from emdesign.geometries.footprints import Footprint, enclosing_rectangle, gap
from emdesign.materials import Conductor
from emdesign.study.parameters import Parameter, Values
from emdesign.units import show

CHASSIS = "chassis_distance"
POSE = ("x", "y", "rotation")
MOST_PLACED = 20
SIZES = {"board_length": "m", "board_width": "m", "board_area": "m²", "part_spacing": "m"}
_FARTHEST = 10.0  # metres from the origin, of any part and of the chassis
_USUAL_SIZE = 0.01  # metres: a gap as a share of this is a margin of the order of 1
_TOUCHING = 1e-9  # metres: parts may touch, whatever the rounding


class Layout:
    """It is false if no part has a position, and no modelled one a chassis below it.

    Args:
        varied: The names that [variables] and [links] give a value, in lower case.

    Attributes:
        placed: The names of the parts that have a position.
        members: Those, and then the modelled parts that stand far from them above the chassis.
        mutuals: By the metrics' names, the two parts of each. There is one for either order.
        tolerances: (3 · placed,): of each one's x, y and rotation. It is empty where they cannot matter.
    """

    def __init__(self, table: FilterTable, netlist: Netlist, parts: list[Modelled], varied: Collection[str]) -> None:
        self.netlist, self._parts = netlist, {part.name: part for part in parts}
        self.has_chassis = table.chassis_distance is not None or CHASSIS in varied
        self._places = {name: place.moved_by(varied) for name, place in netlist.places.items()}
        entries = {entry.name: entry for entry in netlist.entries}
        self.placed = [name for name, place in self._places.items() if place.is_placed]
        apart = [name for name, entry in entries.items() if entry.modelled and name not in self.placed]
        self.members = self.placed + apart * self.has_chassis
        self._check_places(entries)

        self.parameters: dict[str, Parameter] = {}
        self.given: dict[str, Any] = {}
        for name in self.members:
            place = self._places[name]
            self.parameters |= place.parameters(entries[name].modelled)
            self.given |= {place.key(key): value for key, value in place.given.items()}
        if self.has_chassis:
            self.parameters[CHASSIS] = Parameter(CHASSIS, float, "m")
        if table.chassis_distance is not None:
            self.given[CHASSIS] = table.chassis_distance
        self.wound = {name: entries[name].original for name in self.members if entries[name].modelled}
        self.windings = sum(len(entries[name].nodes) // 2 for name in self.members)
        self.couples = self.has_chassis or len(self.placed) > 1
        self.mutuals = {f"{one}_{other}_mutual_inductance": (one, other) for one, other in permutations(self.placed, 2)}
        each = [table.position_tolerance, table.position_tolerance, table.rotation_tolerance]
        self.tolerances = np.tile(each, len(self.placed) if self.mutuals and any(each) else 0)

    def __bool__(self) -> bool:
        return bool(self.members)

    def _check_places(self, entries: dict[str, Entry]) -> None:
        if len(self.placed) > MOST_PLACED:
            raise InputError(f"{len(self.placed)} parts have a position, and the limit is {MOST_PLACED}.")
        for name, place in self._places.items():
            label, entry = f"[filter.parts] {name}", entries.get(name)
            if place.is_placed and not (entry and (entry.modelled or entry.has_loop)):
                raise InputError(f"{label} has a position, but {_unknown_geometry(entry)}")
            of_use = {"standoff", "axis"} if name in self.members else set()
            if not place.is_placed and (idle := sorted(place.given.keys() - of_use)):
                raise InputError(f'{label}: {idle[0]} has no effect without a position, such as ["20 mm", "0 mm"].')
            if entry and "axis" in place.given and not entry.modelled:
                raise InputError(f"{label} has no axis: its loop stands upright. Turn it with rotation.")
            if entry and "axis" in place.given and self._parts[entry.original].cores > 1:
                raise InputError(f"{label} has no one axis. Use first_mounting and second_mounting.")
        if self.has_chassis and not self:
            raise InputError(f"{CHASSIS} has no effect, since no part is modelled or has a position.")

    @property
    def units(self) -> dict[str, str]:
        """Of its metrics."""
        sizes = [name for name in SIZES if self.placed and (self.mutuals or name != "part_spacing")]
        return dict.fromkeys(self.mutuals, "H") | {name: SIZES[name] for name in sizes}

    @property
    def has_metal(self) -> bool:
        """Whether a member has a shield or a plate, which `fe3d` cannot take."""
        typical = (part.subject.builder.typical for part in self._originals)
        return any(isinstance(region.material, Conductor) for each in typical for region in each.regions)

    @property
    def pose_keys(self) -> list[str]:
        return [self._places[name].key(key) for name in self.placed for key in POSE]

    def components(self, values: Values, results: Values | None = None) -> dict[str, Any]:
        """The modelled members, under the keys by which `mounting` finds them among the values.

        Without the `results` of their solves, their cores are unbiased.
        """
        found: dict[str, Any] = {}
        for part in self._originals:
            found[_component_key(part.name)] = part.subject.builder.component(part.own(values))
            found[part.stored_share] = float((results or {}).get(part.stored_share, [1.0])[0])
        return found

    @property
    def component_keys(self) -> list[str]:
        return [key for part in self._originals for key in (_component_key(part.name), part.stored_share)]

    @property
    def _originals(self) -> list[Modelled]:
        """The designs of the modelled members, each once."""
        return [self._parts[name] for name in dict.fromkeys(self.wound.values())]

    def shape_keys(self, netlist: Netlist) -> list[str]:
        """All that `mounting` reads."""
        loops = [entry.key(key) for entry in netlist.entries if entry.name in self.members for key in LOOP]
        return [*self.component_keys, *(key for key in self.parameters if key not in self.pose_keys), *loops]

    def mounting(self, netlist: Netlist, values: Values) -> Mounting:
        """Of one design, with its part numbers chosen and its `components` among the `values`."""
        entries, mounts = {entry.name: entry for entry in netlist.entries}, []
        for name in self.members:
            entry, place = entries[name], self._places[name]
            if entry.modelled:
                shape = values[_component_key(entry.original)]
            elif entry.has_loop:
                width, height = (float(entry.get(values, key)) for key in LOOP)
                shape = Loop(width, height, entry.body)
            else:
                raise BuildError(f"{name} has a position, so each of its part numbers needs a loop.")
            axis, standoff = values.get(place.key("axis"), "vertical"), values.get(place.key("standoff"), 0.0)
            mounts.append(mount(shape, str(axis), float(standoff)))
        plane = -float(values[CHASSIS]) if self.has_chassis else None
        of_wound = {name: float(values[self._parts[original].stored_share]) for name, original in self.wound.items()}
        shares = tuple(of_wound.get(name, 1.0) for name in self.members)
        return Mounting(tuple(mounts), len(self.placed), plane, shares)

    def poses(self, values: Values, size: int = 1) -> Array:
        """(size, P, 3), of values that are numbers or arrays (size,)."""
        poses = np.zeros((size, 3 * len(self.members)))
        for column, key in enumerate(self.pose_keys):
            poses[:, column] = values.get(key, 0.0)
        return poses.reshape(size, len(self.members), 3)

    def of_design(self, values: Values) -> tuple[Mounting, Array]:
        """The mounting and the poses (P, 3) of one design, from the study's values."""
        netlist, own = self.netlist.chosen(values)
        return self.mounting(netlist, {**own, **self.components(values)}), self.poses(values)[0]

    def footprints(self, mounting: Mounting, poses: Array) -> dict[str, Footprint]:
        """Of the placed parts, at `poses` (…, P, 3)."""
        positions, directions = (poses[..., 0] + 1j * poses[..., 1]).T, np.exp(1j * poses[..., 2]).T
        places = zip(self.placed, mounting.mounts, positions, directions, strict=False)
        return {name: tuple(box.placed(*place) for box in each.footprint) for name, each, *place in places}

    def sizes(self, mounting: Mounting, poses: Array) -> dict[str, Array]:
        """The metrics of `SIZES`, each (n,) for `poses` (n, P, 3)."""
        footprints = self.footprints(mounting, poses).values()
        low, high = enclosing_rectangle(box for each in footprints for box in each)
        length, width = (high - low).real, (high - low).imag
        spacing = np.min([gap(*pair) for pair in combinations(footprints, 2)], axis=0, initial=np.inf)
        return dict(zip(SIZES, (length, width, length * width, spacing), strict=True))

    def clearances(self, mounting: Mounting, poses: Array) -> dict[str, Any]:
        """The `margins` at `poses` (…, P, 3)."""
        gaps = self._gaps(mounting, poses)
        return {f"{one}_{other or 'chassis'}_apart": between / _USUAL_SIZE for one, other, between in gaps}

    def margins(self, values: Values) -> dict[str, float]:
        """There are none while a part of its own cannot be built."""
        try:
            found = self.clearances(*self.of_design(values)) if self else {}
        except (ArithmeticError, ValueError):
            return {}
        return {name: float(margin) for name, margin in found.items()}

    def check(self, values: Values) -> None:
        """Raise `BuildError` if two parts would overlap, or one would cut the chassis."""
        if not self:
            return
        for key, parameter in self.parameters.items():
            if parameter.unit == "m" and abs(values.get(key, 0.0)) > _FARTHEST:
                raise BuildError(f"{key} = {show(values[key], 'm')} is beyond the limit of {_FARTHEST:g} m.")
        if self.has_chassis and values[CHASSIS] <= 0:
            raise BuildError(f"{CHASSIS} must be above 0 mm: it is how far the chassis lies below the board.")
        for one, other, between in self._gaps(*self.of_design(values)):
            if other and between < -_TOUCHING:
                raise BuildError(f"{one} and {other} overlap by {show(-float(between), 'm', 3)}. Move them apart.")
            if not other and between < _TOUCHING:
                raise BuildError(
                    f"{one} reaches the chassis, and {show(abs(between), 'm', 3)} beyond. "
                    f"Raise {CHASSIS}, or its standoff."
                )

    def _gaps(self, mounting: Mounting, poses: Array) -> Iterator[tuple[str, str | None, Any]]:
        """Between each two placed parts, and between each member and the chassis, which is None."""
        for (one, first), (other, second) in combinations(self.footprints(mounting, poses).items(), 2):
            yield one, other, gap(first, second)
        if mounting.plane is not None:
            for member, name in enumerate(self.members):
                yield name, None, mounting.clearance(member)


def _component_key(name: str) -> str:
    """No user's name holds a space."""
    return f"{name} component"


def _unknown_geometry(entry: Entry | None) -> str:
    if entry and len(entry.nodes) == 2 and "frequency" not in entry.parameters:
        return 'its geometry is not known. Give it the rectangle that its current follows: loop = ["15 mm", "8 mm"].'
    return "only a modelled part, or a bought one of two terminals with a loop, can be placed."
