"""The geometry of a layout's parts, and what the field models say of it wherever they stand.

Shapes: n placements, P parts, N nodes of frequency, W windings of all parts. A pose is x, y and the rotation.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Component, Part, Pose
from emdesign.geometries.board import Axis, current_loop, standing
from emdesign.geometries.footprints import Box, Footprint, footprint
from emdesign.network.coupled import COUPLING_FREQUENCY
from emdesign.solvers import Resolution
from emdesign.solvers import layout as fields

# Closer where ferrites roll off. Between them run straight lines, which keep the matrices passive.
NODES = np.array([1e3, 1e4, 1e5, 1e6, 3e6, 1e7, 3e7, 1e8])
REFERENCE_NODE = int(np.abs(NODES - COUPLING_FREQUENCY).argmin())
_KEPT = 256  # mounts: more than a search has in play


@dataclass(frozen=True)
class Loop:
    """A bought part's shape."""

    width: float
    height: float
    body: tuple[float, float, float] | None = None


@dataclass(frozen=True, eq=False)
class Mount:
    """One part above the origin, at its height and not yet turned."""

    assembly: Assembly
    footprint: Footprint
    solid: Assembly | None = None  # of a loop, as a wire can be bent

    @property
    def is_wound(self) -> bool:
        return self.solid is None

    @property
    def bottom(self) -> float:
        return min(box.bottom for box in self.footprint)


@lru_cache(_KEPT)
def mount(shape: Component | Loop, axis: Axis, standoff: float) -> Mount:
    lifted = Pose.at(z=standoff)
    if not isinstance(shape, Loop):
        assembly = standing(shape.assembly, axis).placed(lifted)
        return Mount(assembly, footprint(assembly))
    assembly = current_loop(shape.width, shape.height).placed(lifted)
    boxes = footprint(assembly)
    if shape.body:
        length, thickness, height = shape.body
        # It reaches down as far as the loop's wire.
        boxes = footprint(assembly, Box(length / 2, thickness / 2, 0.0, boxes[0].bottom, standoff + height))
    return Mount(assembly, boxes, current_loop(shape.width, shape.height, as_wire=True).placed(lifted))


@dataclass(frozen=True)
class Mounting:
    """The first `placed` of the `mounts` couple. Each other one stands far away, above the same `plane`."""

    mounts: tuple[Mount, ...]
    placed: int
    plane: float | None
    permeability_shares: tuple[float, ...]  # what its currents leave to each mount's cores

    @cached_property
    def windings(self) -> list[slice]:
        """Where each part's lie among the W."""
        ends = accumulate((len(each.assembly.windings) for each in self.mounts), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def assembly(self, poses: Array, members: range) -> Assembly:
        """Some of the parts at one design's `poses` (P, 3)."""
        places = [Pose.at(x, y, rotation=rotation) for x, y, rotation in poses.tolist()]
        moved = (self.mounts[k].assembly.placed(places[k]) for k in members)
        return Assembly(tuple(part for each in moved for part in each.parts))

    def solids(self, poses: Array) -> Assembly:
        """The placed parts for a CAD file, with corners that the loops' wire can be bent round."""
        mounts = tuple(replace(each, assembly=each.solid or each.assembly) for each in self.mounts)
        return replace(self, mounts=mounts).assembly(poses, range(self.placed))

    def inductance(self, poses: Array, frequency: Array) -> Array:
        """(n, N, W, W), complex: what the quick model adds to the parts' own, at `poses` (n, P, 3)."""
        size = self.windings[-1].stop
        total = np.zeros((len(poses), len(frequency), size, size), complex)
        for members, block in self._groups:
            total[..., block, block] = self._interactions(poses, members, frequency, self.plane)
        for k, block in enumerate(self.windings):
            # The coupling within a pair of chokes is in the pair's own solve already.
            if len(self.mounts[k].assembly.parts) > 1:
                total[..., block, block] -= self._interactions(poses[:1], range(k, k + 1), frequency, None)
        return total

    def _interactions(self, poses: Array, members: range, frequency: Array, plane: float | None) -> Array:
        parts, centres, frames = self._moved(poses, members)
        shares = [self.permeability_shares[k] for k in members for _ in self.mounts[k].assembly.parts]
        return fields.interactions(parts, centres, frames, frequency, plane=plane, permeability_shares=shares)

    def correction(self, model: str, resolution: Resolution, poses: Array) -> Array:
        """(W, W): what a field `model` finds at 1 MHz beyond the quick one, at one design's `poses` (P, 3)."""
        size = self.windings[-1].stop
        total = np.zeros((size, size))
        for members, block in self._groups:
            if any(self.mounts[k].is_wound for k in members):
                total[block, block] = _correction(model, resolution, self.assembly(poses, members), self.plane)
        for each, block in zip(self.mounts, self.windings, strict=True):
            if len(each.assembly.parts) > 1:
                total[block, block] -= _correction(model, resolution, each.assembly, None)
        return total

    def clearance(self, member: int) -> float:
        """From a part's lowest point down to the plane."""
        assert self.plane is not None
        return self.mounts[member].bottom - self.plane

    def capacitance(self, member: int, varying: bool) -> Array:
        """(2w, 2w), between the ends of a wound part's w windings and earth: what the plane adds to its own.

        If its height is `varying`, that is interpolated.
        """
        from scipy.linalg import block_diag

        assert self.plane is not None
        alone = (Assembly((part,)) for part in self.mounts[member].assembly.parts)
        return np.asarray(block_diag(*(fields.capacitance_to_plane(one, self.plane, varying=varying) for one in alone)))

    @cached_property
    def _groups(self) -> list[tuple[range, slice]]:
        """The parts that are solved together, and their windings."""
        groups = [range(self.placed), *(range(k, k + 1) for k in range(self.placed, len(self.mounts)))]
        coupled = (each for each in groups if len(each) > (self.plane is None))
        return [(each, slice(self.windings[each[0]].start, self.windings[each[-1]].stop)) for each in coupled]

    def _moved(self, poses: Array, members: range) -> tuple[list[Part], Array, Array]:
        """Their parts, with the centres (n, parts, 3) and frames (n, parts, 3, 3) that the `poses` give those."""
        parts = [part for k in members for part in self.mounts[k].assembly.parts]
        x, y, rotation = np.moveaxis(poses[:, [k for k in members for _ in self.mounts[k].assembly.parts]], -1, 0)
        cos, sin, zero = np.cos(rotation), np.sin(rotation), np.zeros(x.shape)
        turns = np.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], -1).reshape(*x.shape, 3, 3)
        own_centres = np.array([part.pose.centre for part in parts])
        centres = (turns @ own_centres[..., None])[..., 0] + np.stack([x, y, zero], -1)
        return parts, centres, turns @ np.array([part.pose.frame for part in parts])


@lru_cache(_KEPT)
def _correction(model: str, resolution: Resolution, assembly: Assembly, plane: float | None) -> Array:
    at = np.array([COUPLING_FREQUENCY])
    solved = fields.interaction(model, assembly, at, plane=plane, resolution=resolution)
    return np.asarray((solved - fields.interaction("quick", assembly, at, plane=plane))[0].real)
