"""The inductance matrix of a board's parts: its metrics, and whether it is passive.

Shapes: n designs, W windings and loops.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.board import Board
from emdesign.filters.couplings import as_coupling
from emdesign.filters.mounting import REFERENCE_NODE
from emdesign.network.coupled import own_inductance
from emdesign.network.parts import Mutual, Part
from emdesign.units import show

_ROUNDING = 1e-9
_NO_COUPLING = 1e-18  # H: what rounding leaves between parts that symmetry keeps apart


class Inductances:
    """All inductances of a board's parts at 1 MHz, with what the netlist's own couplings add between them.

    Attributes:
        own: (n, W, W), of each part alone.
        total: (n, W, W), as placed.
    """

    def __init__(self, board: Board, parts: Mapping[str, Part]) -> None:
        self._windings, paths = board.windings, board.mutual.paths
        self.own = np.zeros(board.correction.shape)
        for name, block in self._windings.items():
            own = own_inductance(parts[name])
            self.own[:, block, block] = own.reshape(-1, *own.shape[-2:])
        self._added = board.inductance[:, REFERENCE_NODE].real
        self.total = self.own + self._added
        for part in parts.values():
            if isinstance(part, Mutual) and not callable(part.inductance) and set(part.paths) <= set(paths):
                places = np.array([paths.index(path) for path in part.paths])
                self.total[:, places[:, None], places] += np.reshape(part.inductance, (-1, len(places), len(places)))

    def between(self, one: str, other: str) -> Array:
        """(n,), with the currents as a `coupling` counts them."""
        return self._between(self.total, one, other)

    def of_layout(self, one: str, other: str) -> Array:
        """(n,): the share of that which comes of where they stand."""
        return self._between(self._added, one, other)

    def _between(self, matrix: Array, one: str, other: str) -> Array:
        mutual = as_coupling(matrix[:, self._windings[one], self._windings[other]])
        return np.where(np.abs(mutual) < _NO_COUPLING, 0.0, mutual)

    @cached_property
    def is_passive(self) -> Array:
        """(n,): whether no currents in the parts would store a negative energy."""
        return np.asarray(np.linalg.eigvalsh(self._relative)[:, 0] > -_ROUNDING)

    @property
    def _relative(self) -> Array:
        sizes = np.abs(self.own.diagonal(axis1=1, axis2=2)) + np.abs(self.total.diagonal(axis1=1, axis2=2))
        scale = 1 / np.sqrt(sizes + np.abs(self.total - self.own).max(-1) + np.finfo(float).tiny)
        return np.asarray(self.total * scale[:, :, None] * scale[:, None])

    def fault(self) -> str:
        """Why the first design is not passive."""
        currents = np.linalg.eigh(self._relative[0])[1][:, 0]
        shares = {name: float(np.square(currents[block]).sum()) for name, block in self._windings.items()}
        name = max(shares, key=shares.__getitem__)
        own = show(float(self.own[0].diagonal()[self._windings[name]].min()), "H", 3)
        return (
            f"{name} has {own} of its own, which is too little for how tightly the layout couples it: the circuit "
            "would not be passive. Move it away from the others and the chassis, make its loop smaller, or raise its "
            "esl or leave that out."
        )
