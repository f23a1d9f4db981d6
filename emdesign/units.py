"""Quantities as people write them ("2.5 µH") and read them. Inside the program everything is a float in SI units."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from emdesign.errors import InputError


@dataclass(frozen=True)
class Unit:
    """Marks a dataclass field as a quantity that a study file must write with its unit."""

    symbol: str


Length = Annotated[float, Unit("m")]
Angle = Annotated[float, Unit("rad")]
Frequency = Annotated[float, Unit("Hz")]
Current = Annotated[float, Unit("A")]
Temperature = Annotated[float, Unit("°C")]

_PREFIXES = {"f": -15, "p": -12, "n": -9, "u": -6, "μ": -6, "m": -3, "c": -2, "": 0, "k": 3, "K": 3, "M": 6, "G": 9}
_PREFIXED = ("m", "H", "F", "Ω", "Hz", "A", "V", "W", "T", "s", "S/m", "A/m", "rad", "K", "g")
# Nobody winds megametres or drives megaamperes, so "MM", "MH" and "MA" are milli in capitals.
_MEGA = ("Ω", "Hz", "S/m", "A/m")
LARGEST = 1e30  # far above any real quantity, and low enough that products of a few stay finite
_EXAMPLES = {"m": "mm", "H": "uH", "F": "nF", "S/m": "MS/m", "rad": "deg", "m³": "cm3", "°C": "degC"}

# The units in which values of any size are shown, as (their size in SI, their symbol).
_SHOWN_IN = {"rad": (math.pi / 180, "°"), "m³": (1e-6, "cm³"), "m²": (1e-6, "mm²"), "m": (1e-3, "mm")}
# By powers of a thousand.
_SHOWN_PREFIXES = {-5: "f", -4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G"}

# Spelling: (SI unit, its size in that unit).
_SPELLINGS = {
    prefix + unit: (unit, Decimal(10) ** power)
    for unit in _PREFIXED
    for prefix, power in _PREFIXES.items()
    if prefix != "M" or unit in _MEGA
} | {
    spelling: (unit, Decimal(size))
    for unit, size, spellings in (
        ("", "1", ("",)),
        ("", "0.01", ("%",)),
        ("m", "0.0254", ("in", "inch", "inches", '"')),
        ("m", "0.0000254", ("mil", "mils", "thou")),
        ("rad", repr(math.pi / 180), ("deg", "°", "degree", "degrees")),
        ("°C", "1", ("°C", "degC", "C")),
        ("m²", "1", ("m2",)),
        ("m²", "1e-4", ("cm2",)),
        ("m²", "1e-6", ("mm2",)),
        ("m³", "1", ("m3",)),
        ("m³", "1e-6", ("cm3", "ml")),
        ("m³", "1e-9", ("mm3",)),
        ("m³", "0.000016387064", ("in3",)),
        ("m³/F", "1", ("m3/F", "cm3/uF", "cm3/μF")),
        ("W/m³", "1", ("W/m3",)),
        ("W/m³", "1e3", ("kW/m3", "mW/cm3")),
        ("W/m³", "1e6", ("W/cm3",)),
        ("kg/m³", "1", ("kg/m3",)),
        ("kg/m³", "1e3", ("g/cm3",)),
        ("W/(m·K)", "1", ("W/(m·K)", "W/(m K)", "W/(m*K)", "W/(mK)", "W/m/K", "W/mK")),
        ("K/W", "1", ("K/W", "°C/W", "degC/W", "C/W")),
        ("m/s", "1", ("m/s",)),
        ("m/s", "0.00508", ("LFM", "lfm", "ft/min")),
        ("T", "1e-4", ("gauss",)),
        ("A/m", repr(250 / math.pi), ("Oe",)),
        ("dB", "1", ("dB",)),
        ("dBµV", "1", ("dBuV", "dBμV")),
        ("Hz", "1e6", ("MHZ", "Mhz")),
        ("s", "60", ("min",)),
    )
    for spelling in spellings
}
_NUMBER = re.compile(r"([-+]?(?:\d[\d.,]*|[.,]\d+))([eE][-+]?\d{1,3})?\s*(.*)", re.DOTALL)


def scale(spelling: str, expected: str | None = None) -> tuple[str, Decimal]:
    """The SI unit that a spelling such as "µH" or "kOhm" stands for, and its size in it.

    Letter case is free ("KHZ") unless it could change the value: "mhz" may be milli or mega.
    """
    plain = re.sub(r"(?i)\s*ohms?", "Ω", unicodedata.normalize("NFKC", spelling).replace("^", "").strip())
    if plain in _SPELLINGS:
        return _SPELLINGS[plain]
    if plain == "MF":  # which on older capacitors is micro
        raise InputError("has the ambiguous unit 'MF'. Write uF or mF.")
    alike = {name: found for name, found in _SPELLINGS.items() if name.casefold() == plain.casefold()}
    alike = {name: found for name, found in alike.items() if found[0] == expected} or alike
    readings = {found: name for name, found in reversed(alike.items())}
    if len(readings) > 1:
        raise InputError(f"has the ambiguous unit {spelling!r}. Write {' or '.join(reversed(readings.values()))}.")
    if not readings:
        raise InputError(f"has the unknown unit {spelling!r}.")
    return next(iter(readings))


def split(text: str, expected: str | None = None) -> tuple[float, str]:
    """The SI value and SI unit of a quantity. An error's message continues the sentence `key = text …`."""
    match = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if not match:
        raise InputError("is not a finite number." if expected == "" else "is not a finite number with a unit.")
    digits, exponent, spelling = match.groups()
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
        raise InputError(f"is ambiguous. Write {digits.replace(',', '.')} or {digits.replace(',', '')}.")
    digits = digits.replace(",", ".")
    if digits.count(".") > 1:
        raise InputError("has several separators. Write the number with one decimal point and no grouping.")
    unit, size = scale(spelling, expected)
    value = float(Decimal(digits + (exponent or "")) * size)
    if abs(value) > LARGEST:
        raise InputError(f"is not a finite number below the limit of {LARGEST:g}.")
    return value, unit


def parse(key: str, written: object, unit: str) -> float:
    """The SI value of what a user wrote for `key`, which must have the dimension of `unit` ("" for a plain number)."""
    shown = f'{key} = "{written}"' if isinstance(written, str) else f"{key} = {written}"
    try:
        value, found = split(str(written), unit)
    except InputError as error:
        raise InputError(f"{shown} {error}") from None
    if found == unit:
        return value
    example = _EXAMPLES.get(unit, unit)
    if not found:
        # Such figures as 0.002 and 5.8e7 were meant in the SI unit.
        raise InputError(f'{shown} has no unit. Write "{value:g} {example if 0.02 <= abs(value) < 1000 else unit}".')
    advice = f"Write it in {example} or another unit of that kind." if unit else "Write a plain number."
    raise InputError(f"{shown} has the wrong unit. {advice}")


def readable(magnitude: float, unit: str) -> tuple[float, str]:
    """The unit in which to show values of about this magnitude, as (its size in SI, its symbol)."""
    if unit in _SHOWN_IN:
        return _SHOWN_IN[unit]
    if unit not in (*_PREFIXED, "W/m³") or unit == "K" or not 0 < abs(magnitude) < math.inf:
        return 1.0, unit
    # The small addition makes 0.9999999 mH a millihenry, and not a thousand microhenries.
    thousands = math.floor(math.log10(abs(magnitude)) / 3 + 1e-6)
    thousands = min(max(thousands, min(_SHOWN_PREFIXES)), max(_SHOWN_PREFIXES))
    return 1000.0**thousands, _SHOWN_PREFIXES[thousands] + unit


def show(value: float, unit: str, digits: int = 4) -> str:
    """A value for people: `show(2.5e-6, "H")` is "2.5 µH"."""
    size, symbol = readable(value, unit)
    number = float(f"{value / size:.{digits}g}")
    figure = f"{number:.{max(digits, 6)}g}"  # so that 12,000 to two digits is not written with an exponent
    return f"{figure}{symbol}" if symbol in ("", "°") else f"{figure} {symbol}"


def rounded(value: float, way: Callable[[float], int], digits: int) -> float:
    """A positive `value` to so many significant `digits`, down by `math.floor` or up by `math.ceil`."""
    last_place = 10.0 ** (math.floor(math.log10(value)) - digits + 1)
    # A value that is round but for its last bits stays what it is.
    return way(round(value / last_place, 6)) * last_place


def shown(value: Any, unit: str, digits: int = 5) -> str:
    """Any value of a design or a metric: a number, an array, a word, or None where there is no such thing."""
    if isinstance(value, float):
        return show(value, unit, digits)
    if getattr(value, "ndim", 0):
        return f"{show(value.min(), unit, digits)} to {show(value.max(), unit, digits)}"
    return "none" if value is None else str(value)
