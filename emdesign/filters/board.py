"""What the layout adds to the circuits of many designs: inductance between their parts, and capacitance to earth.

Shapes: n designs, P parts, N nodes of frequency, F frequencies, W windings and loops.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.couplings import as_coupling
from emdesign.filters.layout import SIZES, Layout
from emdesign.filters.mounting import NODES, REFERENCE_NODE, Mounting
from emdesign.filters.netlist import Netlist
from emdesign.network.parts import Mutual, StrayCapacitance
from emdesign.numerics import lagrange_matrix
from emdesign.study.parameters import Values

# Among a solve's results, and a batch's values: (W, W), what the field model adds to the quick one.
CORRECTION = "layout correction"
_STEPS = (5e-5, 5e-5, 5e-3)  # of x, y and the rotation, over which the couplings' slopes are taken
_SAME_HEIGHT = 1e-9  # metres


@dataclass(frozen=True)
class Board:
    layout: Layout
    mountings: tuple[Mounting, ...]
    which: Array  # (n,): each design's among those
    poses: Array  # (n, P, 3)
    correction: Array  # (n, W, W)
    inductance: Array  # (n, N, W, W), with the correction
    slopes: Array | None = None  # (n, k, W, W): what each of the layout's k tolerances adds, once `linearised`

    @classmethod
    def of(cls, layout: Layout, netlist: Netlist, values: Values, size: int) -> "Board":
        """Each of the `values` is one for all designs, or an array (size,). The `netlist` has its part numbers."""
        varied = [key for key in layout.shape_keys(netlist) if np.ndim(values.get(key, 0))]
        numbers: dict[tuple[object, ...], int] = {}
        which = np.zeros(size, int)
        for row, shape in enumerate(zip(*(map(_identity, values[key]) for key in varied), strict=True)):
            which[row] = numbers.setdefault(shape, len(numbers))
        firsts = np.unique(which, return_index=True)[1]
        mountings = (
            layout.mounting(netlist, {**values, **{key: values[key][row] for key in varied}}) for row in firsts
        )
        kinds, poses = tuple(mountings), layout.poses(values, size)
        correction = np.broadcast_to(values.get(CORRECTION, 0.0), (size, layout.windings, layout.windings))
        unsolved = cls(layout, kinds, which, poses, correction, np.empty(0))
        return replace(unsolved, inductance=unsolved._solved(poses))

    def deviated(self, deviations: Array) -> "Board":
        """With each of the layout's tolerances used up by `deviations` (n, k), from −1 to 1."""
        poses = self.poses.copy()
        poses[:, : len(self.layout.placed)] += (deviations * self.layout.tolerances).reshape(len(poses), -1, 3)
        if self.slopes is None:
            return replace(self, poses=poses, inductance=self._solved(poses))
        change = np.einsum("nk,nkvw->nvw", deviations, self.slopes)
        return replace(self, poses=poses, inductance=self.inductance + change[:, None])

    def linearised(self) -> "Board":
        """One that is `deviated` at next to no cost: along its slopes at 1 MHz."""
        count, tolerances = len(self.which), self.layout.tolerances
        sizes = np.tile(_STEPS, len(self.layout.placed) - 1)
        steps = sizes[:, None] * np.eye(len(sizes), self.poses[0].size, 3)
        repeated = self.rows(np.repeat(np.arange(count), len(steps)))
        poses = self.poses[:, None] + steps.reshape(len(steps), -1, 3)
        moved = repeated._solved(poses.reshape(repeated.poses.shape), NODES[[REFERENCE_NODE]])
        changes = moved.reshape(count, len(steps), *moved.shape[2:]) - self.inductance[:, [REFERENCE_NODE]]
        others = changes.real / sizes[:, None, None]
        # To move or turn the first part is to do the opposite with all others.
        by_x, by_y, by_rotation = others[:, 0::3], others[:, 1::3], others[:, 2::3]
        x, y, _ = np.moveaxis(self.poses[:, 1 : len(self.layout.placed)] - self.poses[:, :1], -1, 0)[..., None, None]
        first = -np.stack([by_x, by_y, by_rotation + x * by_y - y * by_x], axis=1).sum(axis=2)
        return replace(self, slopes=np.hstack([first, others]) * tolerances[:, None, None])

    def corners(self, signs: Array) -> Array:
        """(n, S, k): the deviations of a `linearised` one that raise or lower each pair's coupling the most.

        Args:
            signs: (S, pairs), for the placed parts' pairs in order.
        """
        assert self.slopes is not None
        pairs = combinations(self.layout.placed, 2)
        slopes = np.stack([as_coupling(self.slopes[..., self.windings[a], self.windings[b]]) for a, b in pairs], 1)
        shares = slopes / (np.abs(slopes).sum(-1, keepdims=True) + np.finfo(float).tiny)
        return np.asarray(np.sign(signs @ shares))

    def _solved(self, poses: Array, frequency: Array = NODES) -> Array:
        inductance = np.empty((len(poses), len(frequency), *self.correction.shape[1:]), complex)
        for mounting, rows in self._alike():
            inductance[rows] = mounting.inductance(poses[rows], frequency)
        return inductance + self.correction[:, None]

    def scaled(self, factors: Mapping[tuple[str, str], Array]) -> "Board":
        """With the coupling of each of some pairs of parts multiplied by its `factors` (n,)."""
        inductance = self.inductance.copy()
        for pair, factor in factors.items():
            for one, other in (pair, pair[::-1]):
                inductance[..., self.windings[one], self.windings[other]] *= factor[:, None, None, None]
        return replace(self, inductance=inductance)

    def rows(self, rows: Array) -> "Board":
        own = {name: getattr(self, name)[rows] for name in ("which", "poses", "correction", "inductance")}
        return replace(self, **own, slopes=None if self.slopes is None else self.slopes[rows])

    @property
    def windings(self) -> dict[str, slice]:
        """Where each part's lie among the W."""
        return dict(zip(self.layout.members, self.mountings[0].windings, strict=True))

    @property
    def mutual(self) -> Mutual:
        paths = tuple((name, k) for name, block in self.windings.items() for k in range(block.stop - block.start))
        return Mutual("the layout", paths, self._inductance_at)

    @property
    def of_one(self) -> Mutual:
        """The `mutual` of its first design, without the axis of designs."""
        return replace(self.mutual, inductance=lambda frequency: self._inductance_at(frequency)[0])

    def _inductance_at(self, frequency: Array) -> Array:
        """(n, F, W, W) at a `frequency` (F,) or (n, F)."""
        weights = lagrange_matrix(np.log(NODES), np.log(frequency.clip(NODES[0], NODES[-1])), 2)
        n, nodes, count, _ = self.inductance.shape
        flat = self.inductance.reshape(n, nodes, -1).view(float)
        return np.asarray((weights @ flat).view(complex).reshape(n, -1, count, count))

    def capacitances(self, netlist: Netlist) -> Iterator[StrayCapacitance]:
        """Of the modelled parts, if there is a chassis."""
        for entry in netlist.entries:
            if entry.modelled and self.layout.has_chassis:
                member = self.layout.members.index(entry.name)
                varying = np.ptp([each.clearance(member) for each in self.mountings]) > _SAME_HEIGHT
                matrices = np.array([each.capacitance(member, bool(varying)) for each in self.mountings])
                matrix = matrices[0] if len(matrices) == 1 else matrices[self.which, None]
                yield StrayCapacitance.of(f"{entry.name} to the chassis", entry.nodes, matrix)

    def sizes(self) -> dict[str, Array]:
        """The metrics of the room that it takes, each (n,)."""
        found = {name: np.empty(len(self.which)) for name in SIZES}
        for mounting, rows in self._alike():
            for name, values in self.layout.sizes(mounting, self.poses[rows]).items():
                found[name][rows] = values
        return found

    def _alike(self) -> Iterator[tuple[Mounting, Array]]:
        return ((self.mountings[number], self.which == number) for number in np.unique(self.which))


def _identity(value: object) -> object:
    """A component is slow to compare, and the same one is always the same object."""
    return value if isinstance(value, float | str) else id(value)
