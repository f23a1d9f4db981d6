"""The preferred values of resistors, capacitors and inductors (IEC 60063)."""

import math

from emdesign.errors import InputError

_E24 = (10, 11, 12, 13, 15, 16, 18, 20, 22, 24, 27, 30, 33, 36, 39, 43, 47, 51, 56, 62, 68, 75, 82, 91)
# The fine series follow the geometric rule, but for one value.
_E192 = tuple(920 if k == 185 else round(100 * 10 ** (k / 192)) for k in range(192))
_ROUNDING = 1e-9  # relative: an end that is a value of the series stays one
SERIES = {
    f"E{len(each[::step])}": each[::step]
    for each, steps in ((_E24, (8, 4, 2, 1)), (_E192, (4, 2, 1)))
    for step in steps
}


def between(name: str, low: float, high: float) -> list[float]:
    """The series' values from `low` to `high`, both included."""
    if low <= 0:
        raise InputError(f"the range of the series {name} must start above zero.")
    first = math.floor(math.log10(low)) - 3  # The series are written with up to three digits.
    powers = range(first, math.ceil(math.log10(high)))
    values = (float(f"{digits}e{power}") for power in powers for digits in SERIES[name])
    low *= 1 - _ROUNDING
    high *= 1 + _ROUNDING
    return [value for value in values if low <= value <= high]
