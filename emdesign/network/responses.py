"""What engineers read off a filter's S-parameters: single entries, mixed modes and insertion loss.

A two-port runs from port 1 to 2. A four-port has the lines 1–2 and 3–4, so its input is the pair (1, 3) and its
output the pair (2, 4).
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.parts import REFERENCE

# Input and output in ohms, as in CISPR 17. None is the LISN.
TERMINATIONS = {"50/50": (50.0, 50.0), "0.1/100": (0.1, 100.0), "100/0.1": (100.0, 0.1), "LISN": (None, 50.0)}
_LISN_RESISTANCE, _LISN_INDUCTANCE = 50.0, 50e-6  # ohms and henries: CISPR 16-1-2's V-network for the mains
_FLOOR = 1e-15  # of a magnitude: below it there is only rounding


def decibels(ratio: Array) -> Array:
    return 20 * np.log10(np.maximum(np.abs(ratio), _FLOOR))


def _modal_waves(mode: str, ports: int) -> Array:
    """(2, ports): a mode's waves at the input and the output, after Bockelman and Eisenstadt.

    Of more than two lines, all carry the common mode and the first two the differential one.
    """
    lines = np.ones(ports // 2) if mode == "c" else np.pad([1.0, -1.0], (0, ports // 2 - 2))
    return np.kron(lines / np.linalg.norm(lines), np.eye(2))


def mixed_mode(s: Array) -> Array:
    """The mixed-mode S-parameters of a four-port whose lines are 1–2 and 3–4.

    Args:
        s: (..., 4, 4), single-ended and for 50 Ω.

    Returns:
        (..., 4, 4), in the order d1, d2, c1, c2: for 100 Ω between the lines, and 25 Ω from both to earth.
    """
    waves = np.vstack([_modal_waves(mode, 4) for mode in "dc"])
    return waves @ s @ waves.T


def lisn_impedance(frequency: Array) -> Array:
    """Of one line of the 50 Ω / 50 µH V-network."""
    of_inductor = 2j * np.pi * frequency * _LISN_INDUCTANCE
    return _LISN_RESISTANCE * of_inductor / (_LISN_RESISTANCE + of_inductor)


def _entry(s: Array, leaving: Sequence[float], entering: Sequence[float]) -> Array:
    pairs = product(np.flatnonzero(leaving).tolist(), np.flatnonzero(entering).tolist())
    return np.asarray(sum(leaving[i] * entering[j] * s[..., i, j] for i, j in pairs))


@dataclass(frozen=True)
class Transfer:
    """A complex ratio: an S-parameter, or the load's voltage with the filter over that without it.

    `leaving` and `entering` weigh the single-ended waves.
    """

    label: str
    leaving: tuple[float, ...]
    entering: tuple[float, ...]
    terminations: str | None = None
    lines: float = 1.0  # the mode's reference impedance, over that of one line

    def two_port(self, s: Array) -> list[Array]:
        """S11, S12, S21 and S22 of the path alone, from `entering` to `leaving`."""
        ends = self.entering, self.leaving
        return [_entry(s, leaving, entering) for leaving in ends for entering in ends]

    def __call__(self, s: Array, frequency: Array) -> Array:
        if self.terminations is None:
            return _entry(s, self.leaving, self.entering)
        reference = REFERENCE * self.lines
        ends = [self.lines * lisn_impedance(frequency) if z is None else z for z in TERMINATIONS[self.terminations]]
        source, load = ((z - reference) / (z + reference) for z in ends)  # their reflections
        s11, s12, s21, s22 = self.two_port(s)
        determinant = (1 - s11 * source) * (1 - s22 * load) - s12 * s21 * source * load
        # Where nothing passes, a shorted end makes this 0/0.
        return s21 * (1 - source * load) / np.where(determinant == 0, 1, determinant)


@dataclass(frozen=True)
class OutputImpedance:
    """In ohms, as the converter sees it between its first two lines, or from its one line to earth.

    It is the largest with any of the `supplies` on each input line.
    """

    path: Transfer
    supplies: tuple[Callable[[Array], Array], ...]  # each gives its admittance

    def __call__(self, s: Array, frequency: Array) -> Array:
        s11, s12, s21, s22 = self.path.two_port(s)
        sizes = []
        for supply in self.supplies:
            admittance = REFERENCE * supply(frequency)
            mismatch = (1 - admittance) / (1 + admittance)
            reflection = s22 + s12 * s21 * mismatch / (1 - s11 * mismatch)
            sizes.append(np.abs(1 + reflection) / np.maximum(np.abs(1 - reflection), _FLOOR))
        return np.asarray(REFERENCE * self.path.lines * np.max(sizes, axis=0))


def transfer(name: str, ports: int, terminations: str | None = None) -> Transfer:
    """By a name such as "S21", "Scd21", "common_mode" or "differential_mode".

    With `terminations` it is the inverse of the insertion loss. The other mode, or the other ports, stay matched.
    """
    plain = re.sub(r"[\s-]+", "_", name.strip().lower())
    plain = {"common_mode": "scc21", "differential_mode": "sdd21"}.get(plain, plain)
    match = re.fullmatch(r"s([cd]{2})?([1-9])([1-9])", plain)
    if not match:
        raise InputError(f'unknown response {name!r}. Write one like "S21", "Sdd21", "Scd21" or "common_mode".')
    modes = match[1] or ""
    leaving = int(match[2]) - 1
    entering = int(match[3]) - 1
    if modes and (ports < 4 or ports % 2):
        raise InputError(f"{name} needs two lines or more, with a port at each end. This filter has {ports}.")
    available = 2 if modes else ports
    if max(leaving, entering) >= available:
        raise InputError(f"{name} names a port that is not there: there are {available}.")
    if terminations is not None and (leaving == entering or len(set(modes)) > 1):
        raise InputError(f"{name} has no insertion loss. Leave out its terminations.")
    waves = [_modal_waves(mode, ports) for mode in modes] or [np.eye(ports)] * 2
    label = "S" + plain[1:]
    if terminations is not None:
        label = f"{label} ({terminations})"
    lines = {"": 1.0, "d": 2.0, "c": 2 / ports}[modes[:1]]
    return Transfer(label, tuple(waves[0][leaving]), tuple(waves[1][entering]), terminations, lines)


def insertion_loss(s: Array, frequency: Array, response: str = "S21", terminations: str = "50/50") -> Array:
    """A filter's insertion loss.

    Args:
        s: (..., frequencies, ports, ports), single-ended and for 50 Ω.
        frequency: (frequencies,), in hertz.
        response: Such as "S21", "common_mode" or "differential_mode".
        terminations: The source and the load in ohms, as in CISPR 17: "50/50", "0.1/100" or "100/0.1". "LISN" puts the
            50 Ω / 50 µH V-network on each input line, and 50 Ω at the output.

    Returns:
        (..., frequencies), in decibels: positive where the filter attenuates.
    """
    if terminations not in TERMINATIONS:
        raise InputError(f"unknown terminations {terminations!r}. Choose from {', '.join(TERMINATIONS)}.")
    return -decibels(transfer(response, s.shape[-1], terminations)(s, frequency))
