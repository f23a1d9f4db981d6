"""Every metric of a component, derived here and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from typing import Any, Literal

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.roles import Role
from emdesign.operation.cooling import Temperatures
from emdesign.operation.heating import MELTING, temperatures_of
from emdesign.operation.operating_point import HIGHEST_FREQUENCY
from emdesign.operation.operation import Operation
from emdesign.solvers.ladder import Connection
from emdesign.solvers.response import in_mode

# Raise it when a metric's value changes, so that no stored solve is reused.
VERSION = 5
NEVER_SATURATES = 1e12  # A: above any limit that a study could set, and finite so that a surrogate can take it


@dataclass(frozen=True)
class Metric:
    """A costly metric needs further solves. `of` gives an array over frequency, or one value for all.

    `signed` and `ceiling` are those of `MetricTraits`. `worst` says which of several operating points counts, and is
    None for a metric that they all share.
    """

    unit: str
    of: Callable[[Operation], Any]
    costly: bool = False
    signed: bool = False
    ceiling: float | None = None
    worst: Literal["most", "least"] | None = "most"


def _resistance(at: Operation) -> Array:
    return at.fundamental(at.response.resistance, at.role.load)


def _magnetising_inductance(at: Operation) -> Array:
    return at.fundamental(at.response.inductance, at.role.magnetising)


def _inductance_factor(at: Operation) -> Array:
    return _magnetising_inductance(at) / at.assembly.windings[0].turns ** 2


def _leakage_inductance(at: Operation) -> Array:
    return at.fundamental(at.response.inductance, at.role.differential)


def _loss(at: Operation) -> Array:
    return at.winding_loss + at.core_loss


def _pair_inductances(at: Operation) -> Array:
    """(F, 2, 2): of the two chokes, each in differential mode."""
    both = np.array([at.role.differential, np.roll(at.role.differential, at.role.windings // 2)])
    return both @ at.response.inductance[: len(at.frequency)] @ both.T


def _coupling(at: Operation) -> Array:
    matrix = _pair_inductances(at)
    return matrix[:, 0, 1] / np.sqrt(matrix[:, 0, 0] * matrix[:, 1, 1])


def _impedance(mode: Connection) -> Metric:
    def magnitude(at: Operation) -> Array:
        return np.abs(at.meter.impedance(at.response, len(at.frequency), mode))

    return Metric("Ω", magnitude, costly=True, worst="least")


def _terminal_inductance(at: Operation) -> Array:
    omega = 2 * np.pi * at.frequency
    return np.divide(at.terminal_impedance.imag, omega, out=_magnetising_inductance(at).copy(), where=omega > 0)


def _quality(at: Operation) -> Array:
    return at.terminal_impedance.imag / at.terminal_impedance.real


def _thermal(unit: str, read: Callable[[Temperatures], float]) -> Metric:
    """It has no value for a part that runs away."""

    def settled(at: Operation) -> float | None:
        found = temperatures_of(at)
        return None if found is None else read(found)

    return Metric(unit, settled, costly=True, signed=unit == "°C", ceiling=MELTING)


METRICS = {
    "loss": Metric("W", _loss),
    "winding_loss": Metric("W", lambda at: at.winding_loss),
    "dc_loss": Metric("W", lambda at: at.dc_loss + 0 * at.frequency, costly=True),
    "skin_and_proximity_loss": Metric("W", lambda at: np.maximum(at.winding_loss - at.dc_loss, 0), costly=True),
    "core_loss": Metric("W", lambda at: at.core_loss),
    "volume": Metric("m³", lambda at: at.assembly.volume, worst=None),
    "envelope_volume": Metric("m³", lambda at: at.assembly.envelope_volume, worst=None),
    "loss_density": Metric("W/m³", lambda at: _loss(at) / at.assembly.volume),
    "peak_flux_density": Metric("T", lambda at: at.peak_flux_density),
    "dc_resistance": Metric("Ω", lambda at: in_mode(at.linear.direct.resistance[-1], at.role.load), costly=True),
    "self_resonance": Metric(
        "Hz", lambda at: at.meter.self_resonance, costly=True, ceiling=HIGHEST_FREQUENCY, worst="least"
    ),
    "temperature_rise": _thermal("K", lambda found: found.hot_spots.max() - found.air),
    "hot_spot_temperature": _thermal("°C", lambda found: found.hot_spots.max()),
    "winding_temperature": _thermal("°C", lambda found: found.hot_spots[0]),
    "core_temperature": _thermal("°C", lambda found: found.hot_spots[1]),
    "saturation_current": Metric(
        "A", lambda at: at.saturation_current, costly=True, ceiling=NEVER_SATURATES, worst="least"
    ),
    "ripple_current": Metric("A", lambda at: at.winding_currents.ripple_current),
    "peak_current": Metric("A", lambda at: at.winding_currents.peak_current),
    "rms_current": Metric("A", lambda at: at.winding_currents.rms_current),
    "inductance": Metric("H", _magnetising_inductance, worst="least"),
    "resistance": Metric("Ω", _resistance),
    "quality": Metric("", _quality, costly=True, signed=True, worst="least"),
    "terminal_inductance": Metric("H", _terminal_inductance, costly=True, signed=True, worst="least"),
    "impedance": _impedance("single"),
    "common_mode_inductance": Metric("H", _magnetising_inductance, worst="least"),
    "leakage_inductance": Metric("H", _leakage_inductance, worst="least"),
    "common_mode_impedance": _impedance("common"),
    "differential_mode_impedance": _impedance("differential"),
    "inductance_factor": Metric("H", _inductance_factor, worst="least"),
    "window_fill": Metric("", lambda at: at.component.figures["window_fill"], worst=None),
    "winding_spacing": Metric("m", lambda at: at.component.figures["winding_spacing"], signed=True, worst=None),
    "total_inductance": Metric("H", lambda at: _pair_inductances(at).sum(axis=(1, 2)), worst="least"),
    "mutual_inductance": Metric("H", lambda at: _pair_inductances(at)[:, 0, 1], signed=True),
    "coupling": Metric("", _coupling, signed=True),
}
COSTLY = tuple(name for name, metric in METRICS.items() if metric.costly)


@cache
def metrics_of(role: Role) -> dict[str, Metric]:
    return of_windings(role.names) | {name: METRICS[name] for name in role.metrics}


def of_windings(names: tuple[str, ...]) -> dict[str, Metric]:
    """The metrics of each named winding and of each two. Two windings alone need no names in front of theirs."""
    found = {}
    for k, name in enumerate(names):
        found[f"{name}_inductance"] = Metric("H", partial(_entry, "inductance", k, k), worst="least")
        found[f"{name}_resistance"] = Metric("Ω", partial(_entry, "resistance", k, k))
        found[f"{name}_quality"] = replace(METRICS["quality"], of=partial(_winding_quality, k))
        if len(names) > 1:
            found[f"{name}_leakage_inductance"] = Metric("H", partial(_shorted_inductance, k))
    for i, j in combinations(range(len(names)), 2):
        both = f"{names[i]}_{names[j]}_" if len(names) > 2 else ""
        found[f"{both}mutual_inductance"] = Metric("H", partial(_entry, "inductance", i, j), signed=True)
        found[f"{both}coupling"] = Metric("", partial(_winding_coupling, i, j), signed=True)
    if len(names) > 1:
        found["leakage_inductance"] = found[f"{names[0]}_leakage_inductance"]
    return found


def _entry(matrix: str, i: int, j: int, at: Operation) -> Array:
    return getattr(at.response, matrix)[: len(at.frequency), i, j]


def _winding_coupling(i: int, j: int, at: Operation) -> Array:
    own = _entry("inductance", i, i, at) * _entry("inductance", j, j, at)
    return _entry("inductance", i, j, at) / np.sqrt(own)


def _shorted_inductance(k: int, at: Operation) -> Array:
    """With no flux through any other winding: L·(1 − k²) where there is one."""
    return 1 / np.linalg.inv(at.response.inductance[: len(at.frequency)])[:, k, k]


def _winding_quality(k: int, at: Operation) -> Array:
    """With the others open. The winding that alone carries current has all of its loss, as in `quality`."""
    if k == 0 and not at.role.load[1:].any():
        return _quality(at)
    impedance = at.meter.winding_impedance(at.response, len(at.frequency), k)
    return impedance.imag / impedance.real


def value(metric: Metric, at: Operation) -> Any:
    """A float or None; or, for an array of frequencies, an array of whatever depends on frequency."""
    found = metric.of(at)
    if isinstance(found, np.ndarray) and found.ndim:
        return found if isinstance(at.point.frequency, np.ndarray) else float(found[0])
    return None if found is None else float(found)
