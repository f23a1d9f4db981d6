"""A two-terminal part's impedance, from a network analyser's or an impedance analyser's file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.measurements.analyser_table import read_analyser_table
from emdesign.measurements.fixtures import read_fixture
from emdesign.measurements.pins import read_pins
from emdesign.measurements.ports import read_network
from emdesign.measurements.touchstone import is_touchstone
from emdesign.tables.sweeps import in_rising_order


@dataclass(frozen=True)
class Measurement:
    """A part's measured impedance.

    Attributes:
        frequency: (frequencies,), in hertz: rising, and above 0.
        impedance: (frequencies,), complex and in ohms.
    """

    frequency: Array
    impedance: Array

    def within(self, start: float, stop: float) -> "Measurement":
        """The points from `start` to `stop`, in hertz."""
        rows = (self.frequency >= start) & (self.frequency <= stop)
        return Measurement(self.frequency[rows], self.impedance[rows])


def read_impedance(path: Path | str, fixture: str | None = None, pins: str | None = None) -> Measurement:
    """Read a part's impedance from a Touchstone file or an impedance analyser's table.

    Args:
        path: The file.
        fixture: How the part sat in a two-port measurement, if the data do not show it. One of `FIXTURES`.
        pins: The start and the end of each winding of a four-port, as "1-4 2-3", if the data do not show them.

    Returns:
        The impedance over frequency. That of a four-port choke is its common-mode one.
    """
    path = Path(path)
    fixture = read_fixture(fixture) if fixture else None
    if is_touchstone(path):
        frequency, impedance = _from_network(path, fixture, pins)
    else:
        frequency, impedance = read_analyser_table(path)
    if (frequency < 0).any():
        raise InputError(f"{path} has a negative frequency.")
    frequency, impedance = frequency[frequency > 0], impedance[frequency > 0]
    if not frequency.size:
        raise InputError(f"{path} has no frequency above 0 Hz.")
    if (wrong := ~np.isfinite(impedance) | (impedance == 0)).any():
        raise InputError(f"{path} shows an open or a short at {frequency[wrong][0]:g} Hz. Is the fixture right?")
    return Measurement(*in_rising_order(path, frequency, impedance))


def _from_network(path: Path, fixture: str | None, pins: str | None) -> tuple[Array, Array]:
    network = read_network(path, fixture)
    if pins and network.ports != 4:
        raise InputError(f"{path} is no four-port, so it takes no pins.")
    if network.ports <= 2:
        return network.frequency, network.impedance()
    if network.ports != 4:
        raise InputError(f"{path} has {network.ports} ports. A part is measured with one, two or four.")
    windings = read_pins(pins) if pins else network.choke_pins()
    if windings is None:
        raise InputError(
            f"{path} does not show which ports a choke's windings join. "
            'Give the start and the end of each as pins, such as "1-2 3-4" or "1-4 2-3".'
        )
    return network.frequency, network.common_mode_impedance(windings)
