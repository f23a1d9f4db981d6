"""What a filter does at the mains' frequency: its current to earth, and the charge that it leaves on the plug.

One or two lines are a single phase, with the neutral second. Three or four are three phases, with the neutral last.
Shapes: n designs, L lines.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.batch import Batch
from emdesign.network.circuit import Circuit
from emdesign.network.parts import REFERENCE, Branch, Measured, Part
from emdesign.network.spice_model import SpiceModel

NEVER = 1e9  # s: the discharge time where nothing bleeds the charge
MOST_LINES = 4
_THROUGH = 1e-3  # ohms: a winding as these small currents see it, and the least of any path, or they would drown
_INSULATION = 1e-14  # S, from each line to earth, so that an open line has a voltage
_SLOWLY = 1e-3  # Hz: here only resistors conduct, and a damping leg is a plain capacitor
_NO_BLEEDER = 1e-10  # S


def line_voltages(lines: int) -> Array:
    """(L,): the phasors, for one volt from a phase to earth."""
    phases = np.exp(-2j * np.pi / 3 * np.arange(3)) if lines > 2 else np.ones(1)
    return np.append(phases, np.zeros(lines))[:lines]


def plain_parts(parts: Iterable[Part]) -> Iterator[Branch | SpiceModel]:
    """What they are at low frequencies, which needs no field solve."""
    for part in parts:
        if isinstance(part, Branch):
            is_path = part.capacitance is None
            yield replace(part, resistance=np.maximum(part.resistance, _THROUGH)) if is_path else part
        elif isinstance(part, SpiceModel):
            yield part
        elif isinstance(part, Measured) and part.capacitors():
            yield from part.capacitors()
        else:
            yield from (Branch(part.name, part.nodes[k : k + 2], _THROUGH) for k in range(0, len(part.nodes) - 1, 2))


def plain_circuit(batch: Batch, with_converter: bool) -> Circuit:
    """With a port on each input line."""
    parts = plain_parts(batch.netlist.parts(batch.columns, None, batch.factor_columns))
    kept = [part for part in parts if with_converter or part.name not in batch.netlist.converter]
    if batch.board:
        kept += [branch for each in batch.board.capacitances(batch.netlist) for branch in each.to_earth()]
    return Circuit(tuple(kept), batch.netlist.inputs)


def _input_admittance(batch: Batch, frequency: float, with_converter: bool = True) -> Array:
    """(n, L, L), with no load."""
    inputs = batch.netlist.inputs
    loaded = plain_circuit(batch, with_converter).voltages(np.array([frequency]))
    admittance = np.linalg.inv(loaded[..., 0, : len(inputs), :]) - np.eye(len(inputs)) / REFERENCE
    return np.broadcast_to(admittance + _INSULATION * np.eye(len(inputs)), (batch.size, len(inputs), len(inputs)))


def earth_currents(batch: Batch, voltage: float, frequency: float) -> Array:
    """(L, n): the most that flows to earth with no line open, with up to one, and so on.

    With a single phase either line may be the live one, and the load ties an open line to the other. Lines that are no
    such supply are each live in turn.
    """
    admittance = _input_admittance(batch, frequency)
    lines, to_earth = admittance.shape[-1], admittance.sum(-2)
    if lines <= 2 or lines > MOST_LINES:
        normal = np.abs(to_earth).max(-1)
        return voltage * np.array([normal, *[np.maximum(normal, np.abs(to_earth.sum(-1)))] * (lines - 1)])
    worst = np.zeros((lines, batch.size))
    for count in range(lines):
        for opened in map(list, combinations(range(lines), count)):
            held = np.where(np.isin(range(lines), opened), 0, line_voltages(lines))
            volts = np.tile(held, (batch.size, 1))
            pulled = (admittance[:, opened] @ held)[..., None]
            volts[:, opened] = -np.linalg.solve(admittance[:, opened][:, :, opened], pulled)[..., 0]
            worst[count:] = np.maximum(worst[count:], np.abs((to_earth * volts).sum(-1)))
    return voltage * worst


def discharge_time(batch: Batch, voltage: float, safe_voltage: float) -> Array:
    """(n,): until the voltage between any two lines has fallen from its crest to `safe_voltage`, as R·C·ln(V / Vs)."""
    admittance = _input_admittance(batch, _SLOWLY, with_converter=False)
    lines = admittance.shape[-1]
    longest = np.zeros(batch.size)
    for first, second in combinations(np.eye(lines), 2):
        across = first - second
        between = 1 / (np.linalg.solve(admittance, across[:, None])[..., 0] @ across)
        capacitance, conductance = between.imag / (2 * np.pi * _SLOWLY), between.real
        crest = np.sqrt(2) * voltage * max(abs(across @ line_voltages(lines)), 1)
        time = capacitance / np.maximum(conductance, _NO_BLEEDER) * np.log(max(crest / safe_voltage, 1))
        is_kept = (conductance < _NO_BLEEDER) & (time > 1)
        longest = np.maximum(longest, np.where(is_kept, NEVER, time))
    return longest
