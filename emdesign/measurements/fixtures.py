"""How a two-terminal part sat between two ports of an analyser, as its S-parameters show.

The fixtures are told apart by their symmetric modes. With equal voltages at both ports, a part in series carries no
current, so S11 + S21 = 1. With opposite ones, a part in shunt has no voltage, so S11 − S21 = −1.
"""

import re
from typing import TYPE_CHECKING

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import unknown

if TYPE_CHECKING:
    pass

SERIES, SHUNT, REFLECTION = FIXTURES = ("series-through", "shunt-through", "reflection")
# How far a fixture's mode may lie from an ideal open or short: a rough calibration, plus the delay of cables that it
# left out (two metres, there and back), but no further than leaves the two apart.
_CALIBRATION_ERROR, _CABLE_DELAY, _FARTHEST = 0.03, 20e-9, 0.3
_CLEAR = 4.0  # the factor by which one explanation must beat the other
# A small part on port 1 alone looks like one in shunt, except that less than this share of 1 + S11 comes through.
_LEAKAGE = 0.05


def read_fixture(written: str, *others: str) -> str:
    """The fixture that a user means by "Series thru" or "shunt". `others` are further names that the caller takes."""
    key = re.sub(r"[\s_]+", "-", written.strip().casefold()).replace("thru", "through")
    for name in (*FIXTURES, *others):
        if key in (name, name.removesuffix("-through")):
            return name
    raise unknown("fixture", written, (*FIXTURES, *others))


def fixture_of(frequency: Array, s: Array) -> str | None:
    """Series or shunt, if the fixture is near an ideal one at half of the frequencies or more."""
    reflections, transmissions = s[:, [0, 1], [0, 1]], s[:, [1, 0], [0, 1]]
    from_series = np.abs(reflections + transmissions - 1).max(axis=1)
    from_shunt = np.abs(reflections - transmissions + 1).max(axis=1)
    allowed = np.minimum(_CALIBRATION_ERROR + 2 * np.pi * frequency * _CABLE_DELAY, _FARTHEST)
    telling = np.minimum(from_series, from_shunt) < allowed
    implied = np.minimum(np.abs(1 - s[:, 0, 0]), np.abs(1 + s[:, 0, 0]))
    telling &= np.abs(s[:, 1, 0]) > _LEAKAGE * implied
    if telling.mean() < 0.5:
        return None
    series_miss, shunt_miss = from_series[telling].sum(), from_shunt[telling].sum()
    if _CLEAR * series_miss < shunt_miss:
        return SERIES
    return SHUNT if _CLEAR * shunt_miss < series_miss else None
