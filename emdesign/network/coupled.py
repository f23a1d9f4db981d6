"""Mutual inductances between any parts, as coupled inductors.

A fitted network has no one inductor to couple. So it gives up a little inductance to an inductor in series with it:
just enough for all coupled inductors together to store a positive energy, which keeps the whole circuit passive.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.parts import REFERENCE, Block, Branch, Measured, Mutual, Part
from emdesign.network.spice_model import SpiceModel

CurrentPath = tuple[str, int]
COUPLING_FREQUENCY = 1e6  # Hz: where inductances that vary are taken, in the middle of the conducted bands
_SHARES = np.geomspace(1e-6, 1, 61)  # of a network's inductance, tried in turn
_ROUNDING = 1e-9  # of an eigenvalue of the coupling coefficients
_WIDE_BAND = np.geomspace(1e4, 1e9, 11)  # Hz


def own_inductance(part: Part) -> Array:
    """(..., W, W) of a part that can be coupled. Windings are taken at 1 MHz, and a file where it has most."""
    if isinstance(part, Block) and part.windings:
        impedance = np.linalg.inv(part.windings(np.array([COUPLING_FREQUENCY])))
        return np.asarray(impedance.imag / (2 * np.pi * COUPLING_FREQUENCY))
    if isinstance(part, Measured):
        known = _WIDE_BAND if isinstance(part, SpiceModel) else part.frequency[part.frequency > 0]
        reactance = (1 / part.admittance(known)).imag
        inductances = reactance / (2 * np.pi * known)
        return np.full((1, 1), inductances.max(initial=0))
    return np.asarray(part.inductance if isinstance(part, Branch) else 0.0)[..., None, None]


def constant(mutual: Mutual, band: Array) -> Mutual:
    """Lossless, and as it is in the middle of the conducted bands, or else at the `band`'s nearer end.

    Paths that it does not couple are left out.
    """
    frequency = np.clip([COUPLING_FREQUENCY], band[0], band[-1])
    inductance = mutual.impedance(frequency).imag.reshape(len(mutual.paths), -1) / (2 * np.pi * frequency)
    used = np.flatnonzero(inductance.any(axis=0))
    return Mutual(mutual.name, tuple(mutual.paths[k] for k in used), inductance[np.ix_(used, used)])


def summed(mutuals: Sequence[Mutual]) -> tuple[list[CurrentPath], Array]:
    """The paths, and the inductances (n, n) that the `constant` `mutuals` add between them."""
    paths = list(dict.fromkeys(path for mutual in mutuals for path in mutual.paths))
    total = np.zeros((len(paths), len(paths)))
    for mutual in mutuals:
        assert not callable(mutual.inductance)
        places = np.array([paths.index(path) for path in mutual.paths], int)
        total[places[:, None], places] += np.reshape(mutual.inductance, (len(places), len(places)))
    return paths, total


def given_up(
    mutuals: Sequence[Mutual], lumped: Mapping[str, float], fitted: Mapping[str, float]
) -> dict[CurrentPath, float]:
    """The inductance that each coupled path through a fitted part gives up.

    Args:
        mutuals: All of the circuit's.
        lumped: The inductance of each `Branch`, by name.
        fitted: The most that each other part can spare in a path.
    """
    paths, mutual = summed(mutuals)
    whole = np.array([lumped.get(name, 0.0) for name, _ in paths])
    spare = np.array([fitted.get(name, 0.0) for name, _ in paths])
    scale = 1 / np.sqrt(whole + spare)
    for share in _SHARES:
        inductance = np.diag(whole + share * spare) + mutual
        coefficients = inductance * np.outer(scale, scale)
        if np.linalg.eigvalsh(coefficients).min(initial=0) > -_ROUNDING:
            return {path: float(share * own) for path, own in zip(paths, spare, strict=True) if own}
    raise InputError(
        f"no passive circuit is coupled as tightly as by {', '.join(mutual.name for mutual in mutuals)} at the top of "
        "the band. Lower the coupling, narrow [band], or export Touchstone."
    )


def without_inductance(part: Measured, frequency: Array, inductance: float) -> Measured:
    """What is left of a part, at these frequencies, when an inductance is taken out in series with its first port."""
    s = part.scattering(frequency)
    added = -2j * np.pi * frequency * inductance / REFERENCE
    currents = np.eye(s.shape[-1]) - s
    # An impedance in series with one port changes S by a matrix of rank one.
    factor = added / (2 + added * currents[:, 0, 0])
    change = currents[:, :, :1] * currents[:, :1, :] * factor[:, None, None]
    return replace(part, frequency=frequency, s=s + change)
