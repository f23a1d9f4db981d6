"""Which ports of a four-port are the ends of a choke's windings, as its S-parameters show.

The four pins can be split into two against two in three ways, and each split is a mode. One sets winding against
winding, and meets only their capacitance. One drives the windings with their fluxes adding, and one with them opposed.
"""

import re
from typing import TYPE_CHECKING

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError

if TYPE_CHECKING:
    pass

Pins = tuple[int, ...]  # ports counted from 0: the start and the end of one winding, and then of the other
_DRIFT = 5e-3  # of a calibrated analyser's S-parameters
_FLOATING = 0.1  # of the common mode's admittance: what may pass between the windings, or to earth
_SHORT = 1e-9  # keeps the admittance of an ideal short finite
_SPLITS = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])


def read_pins(written: str) -> Pins:
    """From "1-4 2-3": each winding's start and end, as the file numbers its ports."""
    pins = tuple(int(digit) - 1 for digit in re.findall(r"[0-9]", written))
    if sorted(pins) != [0, 1, 2, 3]:
        raise InputError(f'pins = "{written}" must give the start and the end of each winding, as "1-4 2-3" does.')
    return pins


def shown_pins(pins: Pins) -> str:
    return "{}-{} {}-{}".format(*(port + 1 for port in pins))


def pins_of(frequency: Array, s: Array) -> Pins | None:
    """So that currents into the windings' starts add their fluxes. None if the four-port is not clearly a choke.

    Args:
        frequency: (F,), rising and above 0.
        s: (F, 4, 4).
    """
    lowest = s[frequency <= 2 * frequency[0]]  # The first octave lies below the resonances, if anything does.
    to_earth = _mode_admittance(lowest, np.ones(4))
    modes = [(_mode_admittance(lowest, split), split) for split in _SPLITS]
    (between, windings), (common, _), (differential, _) = sorted(modes, key=lambda mode: abs(mode[0]))
    is_floating = max(abs(to_earth), abs(between)) < _FLOATING * abs(common)
    is_insulated = _is_capacitive(between) and not _is_capacitive(common) and abs(to_earth) < 2 * abs(between)
    if not (is_floating or is_insulated) or _is_capacitive(differential) or _is_inductive(between):
        return None
    driving = [split for split in _SPLITS if (split != windings).any()]
    starts = _adding_fluxes(s, *driving)
    first = np.flatnonzero(windings > 0).tolist()
    second = sorted(np.flatnonzero(windings < 0).tolist(), key=lambda port: -starts[port])
    return (*first, *second)


def _mode_admittance(s: Array, signs: Array) -> complex:
    """Times 50 Ω, and averaged over the frequencies: at each port, with these signs of voltage on all four."""
    reflection = np.mean(signs @ s @ signs) / 4
    return complex((1 - reflection) / (1 + reflection + _SHORT))


def _adding_fluxes(s: Array, usual: Array, other: Array) -> Array:
    """Of two modes that drive the windings, the one of higher impedance where they first clearly differ.

    Below that the wire's resistance hides the coupling. Where there is none, the usual numbering holds.
    """
    reflections = np.array([signs @ s @ signs / 4 for signs in (usual, other)])
    differences = np.abs(reflections[0] - reflections[1])
    if differences.max() < _DRIFT:
        return usual
    first = np.argmax(differences >= min(10 * _DRIFT, differences.max()))
    nearness_to_open = reflections[:, first].real
    return usual if nearness_to_open[0] >= nearness_to_open[1] else other


def _is_capacitive(admittance: complex) -> bool:
    return admittance.imag > abs(admittance.real)


def _is_inductive(admittance: complex) -> bool:
    return -admittance.imag > max(abs(admittance.real), _DRIFT)
