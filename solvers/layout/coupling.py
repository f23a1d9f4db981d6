"""Stored fields, placed and coupled.

All sources, windings and modes alike, couple through free space and through their images in the plane. The modes are
then eliminated, which sums every reflection between the parts. Inductances are over μ0 until the end.
Shapes: n placements, P parts, F frequencies, W windings and B modes of all parts, S = W + B.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np

from emdesign.arrays import Array, pieces
from emdesign.constants import MU0
from emdesign.errors import SolveError
from emdesign.solvers.layout.stored import StoredField
from emdesign.solvers.layout.turns import MIRROR, mirrored, potential, vector_potential

_CLOSEST = 0.3  # in spacings. Only the charges of parts that overlap come closer
_NUMBERS_AT_ONCE = 400_000  # of the modes' matrices, which bounds a batch's memory


@dataclass(frozen=True)
class _Places:
    """Poses of one part. Those of an image have left-handed frames."""

    centres: Array  # (n, 3)
    frames: Array  # (n, 3, 3)

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, some: slice | Array) -> "_Places":
        return _Places(self.centres[some], self.frames[some])

    def mirrored(self, plane: float) -> "_Places":
        return _Places(mirrored(self.centres, plane), self.frames * MIRROR[:, None])

    def seen_from(self, other: "_Places") -> "_Places":
        shifts = (self.centres - other.centres)[:, None] @ other.frames
        return _Places(shifts[:, 0], other.frames.mT @ self.frames)

    def place(self, points: Array) -> Array:
        """(n · K, 3), of the part's own points (K, 3)."""
        return np.asarray(points @ self.frames.mT + self.centres[:, None]).reshape(-1, 3)


def coupled(
    fields: Sequence[StoredField], centres: Array, frames: Array, frequency: Array, plane: float | None
) -> Array:
    """(n, F, W, W), in henries: what the placements add to each part's own inductances."""
    places = [_Places(centres[:, number], frames[:, number]) for number in range(len(fields))]
    count = sum(each.windings for each in fields)
    found = np.empty((len(centres), len(frequency), count, count), complex)
    # The parts' own images change only with their heights and tilts, which most placements share.
    stances = np.concatenate([frames[..., 2, :], centres[..., 2:] - (plane or 0)], axis=-1).reshape(len(centres), -1)
    stances = stances[:, :0] if plane is None else stances
    is_shared = (stances == stances[:1]).all()
    numbers = np.zeros(len(centres), int) if is_shared else np.unique(stances, axis=0, return_inverse=True)[1]
    for number in np.unique(numbers):
        rows = np.flatnonzero(numbers == number)
        network = _network(tuple(fields), tuple(frequency.tolist()), tuple(stances[rows[0]].tolist()))
        found[rows] = network.solve([each[rows] for each in places], plane)
    if not np.isfinite(found).all():
        raise SolveError("the couplings of the placed parts are not finite. Check their positions and materials.")
    return np.asarray(MU0 * (found + found.mT) / 2)


class _Network:
    """The sources of all `fields`: first every part's windings, and then every part's modes.

    Args:
        fields: Of the parts.
        frequency: In hertz.
        stances: For each part, the plane's normal in its own frame and then its height above it. Empty without one.
    """

    def __init__(self, fields: Sequence[StoredField], frequency: Sequence[float], stances: Sequence[float]) -> None:
        self._fields = fields
        self._count = count = sum(each.windings for each in fields)
        winding_ends = np.cumsum([0, *(each.windings for each in fields)])
        mode_ends = np.cumsum([0, *(each.sources - each.windings for each in fields)])
        self._windings = [slice(*ends) for ends in pairwise(winding_ends)]
        self._modes = [slice(*ends) for ends in pairwise(mode_ends)]
        self._size = mode_ends[-1]
        self._answering = sum(each.modes is not None for each in fields)

        matrices = np.zeros((len(frequency), self._size, self._size), complex)
        self._shared = shared = _Blocks(1, count, self._size, self._size)
        for stored, windings, modes in zip(fields, self._windings, self._modes, strict=True):
            if stored.modes:
                matrices[:, modes, modes] = stored.modes.matrix(np.array(frequency))
                shared.mixed[0, modes, windings] = stored.modes.excitation
        # Where no material changes with frequency, one solve serves all.
        matrices = matrices[:1] if (matrices == matrices[:1]).all() else matrices
        self._alone = shared.mixed.mT @ np.linalg.solve(matrices, shared.mixed)

        for number, stance in enumerate(np.reshape(stances, (-1, 4))):
            up, height = stance[:3], stance[3]
            image = _Places(-2 * height * up[None], np.eye(3) - 2 * np.outer(up, up)[None])
            block = _mutual(fields[number], fields[number], [image])
            self._add(shared, number, number, (block + block.mT) / 4)
        self._matrices = matrices - shared.modes
        # With one part that answers, no mode sees another's, and the inverse serves every placement.
        self._inverses = np.linalg.inv(self._matrices) if self._answering < 2 else None

    def solve(self, places: Sequence[_Places], plane: float | None) -> Array:
        """(n, F or 1, W, W), of placements in which each part has its stance."""
        shared, matrices, inverses = self._shared, self._matrices, self._inverses
        found = []
        cost = len(matrices) * (self._size + 1) * (self._size if inverses is None else self._count)
        for some in pieces(len(places[0]), cost, _NUMBERS_AT_ONCE):
            blocks = self._between([each[some] for each in places], plane)
            excitation = blocks.mixed + shared.mixed
            if inverses is None:
                amplitudes = np.linalg.solve(matrices - blocks.modes[:, None], excitation[:, None])
            else:
                amplitudes = np.tensordot(excitation, inverses, axes=(1, 2)).transpose(0, 2, 3, 1)
            through_modes = excitation.mT[:, None] @ amplitudes - self._alone
            found.append((blocks.windings + shared.windings)[:, None] + through_modes)
        return np.concatenate(found)

    def _between(self, places: Sequence[_Places], plane: float | None) -> "_Blocks":
        """The couplings of each part with each other one and with its image."""
        blocks = _Blocks(len(places[0]), self._count, self._size, self._size if self._answering > 1 else 0)
        # Of two parts, one with filaments comes first.
        order = sorted(range(len(places)), key=lambda number: not self._fields[number].filaments)
        for a, b in combinations(order, 2):
            copies = [places[b]] if plane is None else [places[b], places[b].mirrored(plane)]
            seen = [each.seen_from(places[a]) for each in copies]
            self._add(blocks, a, b, _mutual(self._fields[a], self._fields[b], seen))
        return blocks

    def _add(self, blocks: "_Blocks", a: int, b: int, block: Array) -> None:
        """Add the `block` (n, S of a, S of b) between two parts, and its transpose."""
        for first, second, values in ((a, b, block), (b, a, block.mT)):
            rows, columns = self._fields[first].windings, self._fields[second].windings
            blocks.windings[:, self._windings[first], self._windings[second]] += values[:, :rows, :columns]
            blocks.mixed[:, self._modes[first], self._windings[second]] += values[:, rows:, :columns]
            if values[:, rows:, columns:].size:
                blocks.modes[:, self._modes[first], self._modes[second]] += values[:, rows:, columns:]


_network = lru_cache(8)(_Network)  # A search asks for a few sets of frequencies and shapes in turn.


class _Blocks:
    """Of n symmetric matrices between all sources. That between the modes is empty if it is not needed."""

    def __init__(self, count: int, windings: int, modes: int, coupled_modes: int) -> None:
        self.windings = np.zeros((count, windings, windings))
        self.mixed = np.zeros((count, modes, windings))
        self.modes = np.zeros((count, coupled_modes, coupled_modes))


def _mutual(first: StoredField, second: StoredField, copies: Sequence[_Places]) -> Array:
    """(n, S of first, S of second), summed over `copies` of the second, as the first sees them."""
    if second.filaments:
        return np.asarray(sum(_neumann(first, second, places) for places in copies))
    count = len(copies[0])
    if first.filaments:
        potentials = sum(potential(first.filaments, places.place(second.points)) for places in copies)
        at_points = np.reshape(potentials, (count, len(second.points), -1))
        return -np.tensordot(at_points, second.charges, axes=(1, 0))

    # A squared distance is |x|² − 2·x·y + |y|², and so one product of matrices.
    own = np.vstack([-2 * first.points.T, np.ones(len(first.points)), np.square(first.points).sum(axis=1)])
    closest = _CLOSEST * min(first.spacing, second.spacing)
    found = []
    for some in pieces(count, len(first.points) * len(second.points)):
        kernel = 0.0
        for places in copies:
            points = places[some].place(second.points)
            squares = np.column_stack([points, np.square(points).sum(axis=1), np.ones(len(points))]) @ own
            kernel += 1 / np.sqrt(np.maximum(squares, closest**2, out=squares), out=squares)
        potentials = (kernel @ first.charges).reshape(-1, len(second.points), first.sources)
        found.append(potentials.mT @ second.charges)
    return -np.concatenate(found) / (4 * math.pi)


def _neumann(first: StoredField, second: StoredField, places: _Places) -> Array:
    """Of two parts of filaments. A plane's image carries the opposite of the mirrored current."""
    found = np.zeros((len(places), first.windings, second.windings))
    turned = places.frames * np.sign(np.linalg.det(places.frames))[:, None, None]
    for points, elements in (group.quadrature for group in second.filaments):
        potentials = vector_potential(first.filaments, places.place(points))
        moments = np.tensordot(potentials.reshape(len(places), len(points), 3, -1), elements, axes=(1, 0))
        found += np.einsum("nivjw,nij->nvw", moments, turned)
    return found
