"""Resistors across capacitors' lead inductances, which damp their ringing far above the band.

A nanohenry rings at hundreds of megahertz with a diode's capacitance, and a simulator follows every cycle of that.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from emdesign.arrays import Array
from emdesign.network.circuit import Circuit
from emdesign.network.parts import Block, Branch

_CORNER = 10  # times the top of the band, where the lead's impedance is then 0.5 % low
_ADDED_ESR = 0.015  # the share that a resistor may add to the ESR at the capacitor's own resonance: 0.13 dB


def lead_dampers(circuit: Circuit, highest_frequency: float) -> dict[str, float]:
    """The resistance for each capacitor that can have one, by name."""
    dampers = {}
    for part in circuit.parts:
        if isinstance(part, Branch) and part.capacitance and part.inductance and part.name not in circuit.coupled:
            resistance = float(_CORNER * 2 * np.pi * highest_frequency * part.inductance)
            added_esr = part.inductance / (part.capacitance * resistance)
            if added_esr < _ADDED_ESR * part.resistance:
                dampers[part.name] = resistance
    return dampers


def with_dampers(circuit: Circuit, dampers: Mapping[str, float]) -> Circuit:
    def admittance(part: Branch, frequency: Array) -> Array:
        of_lead = 2j * np.pi * frequency * part.inductance
        damped = replace(part, inductance=part.inductance / (1 + of_lead / dampers[part.name]))
        return np.multiply.outer(damped.admittance(frequency), [[1, -1], [-1, 1]])

    parts = (
        Block(part.name, part.nodes, partial(admittance, part))
        if isinstance(part, Branch) and part.name in dampers
        else part
        for part in circuit.parts
    )
    return replace(circuit, parts=tuple(parts))
