"""What a meter reads at a part's terminals: its windings with their stray capacitance."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.solvers import Response, ladder
from emdesign.solvers.ladder import Connection, End, Terminals
from emdesign.units import show


class Meter:
    """Reads a part whose `earthed_end`, if it has one, is the meter's earth.

    Args:
        response: Any solve of the assembly.
        solve: Gives the response at other frequencies.
        warn: Is told where a reading is rough.
        quicker: Gives a quicker model's meter, which says where to look for the resonance.
    """

    def __init__(
        self,
        assembly: Assembly,
        response: Response,
        earthed_end: End | None,
        solve: Callable[[Array], Response],
        warn: Callable[[str], None],
        quicker: Callable[[], "Meter"] | None = None,
    ) -> None:
        self._assembly, self._response, self._earthed_end = assembly, response, earthed_end
        self._solve, self._warn, self._quicker = solve, warn, quicker

    @cached_property
    def _floating(self) -> ladder.Ladder:
        return ladder.Ladder(self._response, self._assembly.turn_winding)

    @cached_property
    def _connected(self) -> ladder.Ladder:
        if self._earthed_end is None:
            return self._floating
        return ladder.Ladder(self._response, self._assembly.turn_winding, self._earthed_end)

    def terminals(self, response: Response, highest: float) -> Terminals:
        """For a circuit, which makes its own connections. `highest` is the highest frequency that it will use."""
        self._check_size(highest)
        return self._floating.terminals(response)

    def impedance(self, response: Response, count: int, connection: Connection) -> Array:
        """Complex, at the first `count` frequencies of `response`."""
        self._check_size(response.frequency[:count].max())
        return ladder.mode_impedance(self._connected.terminals(response), connection)[:count]

    def winding_impedance(self, response: Response, count: int, winding: int) -> Array:
        """The same of any one winding, with the others open."""
        self._check_size(response.frequency[:count].max())
        part = self._connected.terminals(response)
        impedance = np.roll(part.impedance, -winding, axis=(1, 2))
        capacitance = np.roll(part.capacitance, -2 * winding, axis=(1, 2))
        return ladder.mode_impedance(replace(part, impedance=impedance, capacitance=capacitance), "single")[:count]

    def loaded_impedance(self, response: Response, resistance: Array) -> Array:
        """(F,): of one winding whose `resistance` (F,) stands for all of its loss."""
        count = len(resistance)
        extra = np.zeros(response.resistance.shape)
        extra[:count, 0, 0] = resistance - response.resistance[:count, 0, 0]
        return self.impedance(replace(response, resistance=response.resistance + extra), count, "single")

    @cached_property
    def self_resonance(self) -> float | None:
        near = self._quicker().self_resonance if self._quicker else None
        found = None if self._quicker and near is None else self._connected.self_resonance(self._solve, near)
        self._check_size(found or 0.0)
        return found

    def _check_size(self, frequency: float) -> None:
        if frequency > (limit := ladder.quasi_static_limit(self._assembly)):
            self._warn(f"Above {show(limit, 'Hz', 3)} the part is not small beside a wavelength: impedances are rough.")
