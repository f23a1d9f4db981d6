"""A part's measured S-parameters, and its impedance from them: for `fit`, calibrations and filters alike."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, warn
from emdesign.measurements.fixtures import FIXTURES, REFLECTION, SERIES, SHUNT, fixture_of
from emdesign.measurements.pins import Pins, pins_of
from emdesign.measurements.touchstone import read_touchstone
from emdesign.network.parts import REFERENCE

if TYPE_CHECKING:
    import skrf


_NO_SIGNAL = 1e-9  # −180 dB, which no analyser reaches
_PLACEHOLDER = 1.1e-3  # An entry of −60 dB or less that never changes was filled in, and not measured.
_IDLE = 0.02  # of the other port's transmission, or −34 dB: no reciprocal part differs so much, but noise does
_MOST_GAIN = 1.05  # Calibration errors make passive parts look active by up to some per cent.


@dataclass(frozen=True)
class MeasuredNetwork:
    """S-parameters (F, n, n) for 50 Ω, with what a one-path analyser left out filled in by symmetry."""

    path: Path
    frequency: Array
    s: Array
    fixture: str | None = None  # of a two-port: as named, or else as the data show it, if they do

    @property
    def ports(self) -> int:
        return int(self.s.shape[-1])

    def impedance(self) -> Array:
        """(F,): of the two-terminal part in a one-port, or in a two-port's fixture.

        That is −1/Y21 in series and Z21 in shunt. Neither depends on what the fixture adds at each port: capacitance in
        the first case, inductance in the second. They are written out, since an ideal series part has no Z-matrix and
        an ideal shunt part no Y-matrix.
        """
        s11 = self.s[:, 0, 0]
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.ports == 1 or self.fixture == REFLECTION:
                return REFERENCE * (1 + s11) / (1 - s11)
            if self.fixture is None:
                raise InputError(
                    f"{self.path} does not show how the part sat. Name its fixture: {', '.join(FIXTURES)}."
                )
            s12, s21, s22 = self.s[:, 0, 1], self.s[:, 1, 0], self.s[:, 1, 1]
            if self.fixture == SERIES:
                return REFERENCE * ((1 + s11) * (1 + s22) - s12 * s21) / (2 * s21)
            return REFERENCE * 2 * s21 / ((1 - s11) * (1 - s22) - s12 * s21)

    def common_mode_impedance(self, pins: Pins) -> Array:
        """(F,): −1/Y21 of a four-port choke, with the starts of its windings joined, and their ends."""
        from skrf.network import s2y

        admittance = s2y(self.s, REFERENCE)
        transfer = admittance[:, pins[1::2]][:, :, pins[::2]].sum(axis=(1, 2))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(-1 / transfer)

    def choke_pins(self) -> Pins | None:
        """The windings of a four-port, so that currents into their starts add their fluxes. None if it is unclear."""
        alternating = self.frequency > 0
        return pins_of(self.frequency[alternating], self.s[alternating]) if alternating.any() else None


def read_network(path: Path, fixture: str | None = None) -> MeasuredNetwork:
    """A Touchstone file, with a two-port's fixture found or checked.

    Args:
        path: The file.
        fixture: One of `FIXTURES`, where the user names it. One that the data contradict is refused.
    """
    network = read_touchstone(path)
    ports = network.nports
    if ports == 2:
        return _two_port(path, network, fixture)
    implied = {1: REFLECTION, 4: SERIES}.get(ports)
    if fixture not in (None, implied):
        raise InputError(f"{path} has {ports} port{'s' * (ports > 1)}, so its fixture is not {fixture}.")
    return MeasuredNetwork(path, network.f, _for_reference(network))


def _two_port(path: Path, network: "skrf.Network", named: str | None) -> MeasuredNetwork:
    s, missing = _driven_from_port_1(network.s)
    has_transmission = not missing[1, 0]
    is_one_path = False
    if has_transmission:
        is_one_path = _fill_in(path, s, missing, named)
    else:
        s[:, 0, 1] = s[:, 1, 0] = 0
    network.s = s
    s = _for_reference(network)

    found = fixture_of(network.f, s) if has_transmission else REFLECTION
    if named and found and named != found:
        raise InputError(f"{path} was measured as {found}, by its data, and not as {named}. Leave the fixture out.")
    if is_one_path and not (named or found):
        _check_symmetry(path, s)
    return MeasuredNetwork(path, network.f, s, named or found)


def _driven_from_port_1(measured: Array) -> tuple[Array, Array]:
    """A copy of the S-parameters, and which (2, 2) were not measured. If only port 2 was driven, it is mirrored."""
    s = measured.copy()
    missing = _unmeasured(s)
    if missing[:, 0].all() and not missing[:, 1].all():
        s[:, :, 0] = s[:, ::-1, 1]
        missing[:, 0] = missing[::-1, 1]
    return s, missing


def _fill_in(path: Path, s: Array, missing: Array, fixture: str | None) -> bool:
    """Complete `s`, whose S21 was measured, by reciprocity and symmetry. Says whether it was measured from one side."""
    lacks_s11, lacks_s12, _, lacks_s22 = missing.ravel().tolist()
    s21 = s[:, 1, 0]
    if lacks_s12:
        s[:, 0, 1] = s21
    if lacks_s22 and not lacks_s11:
        s[:, 1, 1] = s[:, 0, 0]
        return True
    if lacks_s22 and (lacks_s12 or fixture):
        if fixture not in (SERIES, SHUNT):
            raise InputError(f"{path} holds only S21. Name its fixture: {SERIES} or {SHUNT}.")
        s[:, 0, 0] = s[:, 1, 1] = 1 - s21 if fixture == SERIES else s21 - 1  # as in an ideal fixture
    return bool(lacks_s12)


def _unmeasured(s: Array) -> Array:
    """(2, 2): the entries that hold zero, a floor such as −200 dB, or the 0 dB that zeros mean in decibels."""
    size = np.abs(s).max(axis=0)
    is_constant = (s == s[0]).all(axis=0)
    is_filler = is_constant & ((size < _PLACEHOLDER) | (s[0] == 1))
    # A reciprocal part's S12 is its S21. A column that lies far below the other's transmission is an idle port's noise.
    other_transmission = np.median(np.abs(s[:, [0, 1], [1, 0]]), axis=0)
    is_idle = size.max(axis=0) < _IDLE * other_transmission
    return np.asarray((size < _NO_SIGNAL) | (is_filler & ~is_constant.all()) | is_idle)


def _check_symmetry(path: Path, s: Array) -> None:
    """Of a network that was measured from one side, and is no two-terminal part."""
    modes = s[:, 0, 0, None] + s[:, 1, 0, None] * [1, -1]
    if np.abs(modes).max() > _MOST_GAIN:
        raise InputError(f"{path} lacks S22, and no symmetric part has its S11 and S21. Measure it from both sides.")
    warn(f"{path.name} was measured from one side, so the part is taken to be the same from the other.")


def _for_reference(network: "skrf.Network") -> Array:
    if (network.z0 != REFERENCE).any():
        network.renormalize(REFERENCE)
    return np.asarray(network.s)
