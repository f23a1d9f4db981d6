"""A current as an oscilloscope or a simulator saved it, or as a study lists it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError, unknown, warn
from emdesign.operation.steady_state import steady_period
from emdesign.operation.waveform import Waveform
from emdesign.study.parameters import read_settings, spelling
from emdesign.tables import Table, read_table
from emdesign.tables.headings import plain_name
from emdesign.writing import content_digest

MOST_BYTES = 400_000_000  # ten million rows of several channels
# Headings that state no unit, in lower case. Simulators write I(L1), i_L, L1:i or "…current"; and V(out) or U_dc.
_TIME = re.compile(r"(t|x|x.axis|time.*|zeit|seconds?)")
_CURRENT = re.compile(r"i|i[xbcdegs]?\(.*|i[_ .].*|i[lrcsd]?\d*|.*[:.]i|.*(current|strom|#branch).*")
_VOLTAGE = re.compile(r"[uv]|[uv][(_ .].*|.*(volt|spannung).*")
_STEADY = 1e-15  # amperes: a smaller swing is rounding
_MINUS = "-−"
_NAMES = {"A": "amperes", "V": "volts"}
_UNIT_WORDS = {"second": "s", "sec": "s", "volt": "V", "amp": "A", "ampere": "A"}


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """A file's samples, in seconds and amperes. The times never fall."""

    name: str
    times: Array
    currents: Array

    def __repr__(self) -> str:
        """Tells one capture from another in the ledger."""
        return f"Capture({self._digest})"

    @cached_property
    def _digest(self) -> str:
        """Of seven digits, so that a unit's rounding changes nothing."""
        return content_digest(np.array([self.times - self.times[0], self.currents], np.float32).tobytes())

    @cached_property
    def _periods(self) -> dict[float, tuple[Waveform, float]]:
        return {}

    def steady_period(self, frequency: float) -> tuple[Waveform, float]:
        """One period of the steady state without its noise, and its own frequency over the one given."""
        if frequency not in self._periods:
            try:
                times, currents = steady_period(self.times, self.currents, frequency)
            except BuildError as error:
                raise BuildError(f"{self.name} {error}") from None
            order = 1 / (frequency * (times[-1] - times[0]))
            self._periods[frequency] = Waveform.through(times, currents), round(float(order), 6)
        return self._periods[frequency]


@dataclass(frozen=True)
class WaveformTable:
    samples: Any = None
    file: str | None = None
    column: Any = None
    scale: Any = None


def read_waveform(written: Any, folder: Path, unit: str = "A") -> Capture | Waveform | str:
    """A name, one period as { samples = ["0 A", …] }, or { file = "scope.csv" }. `unit` may be "V"."""
    if isinstance(written, Waveform | Capture):
        return written
    if isinstance(written, str):
        return spelling("waveform", written, ("sine", "triangle", "triangular")).replace("triangular", "triangle")
    source = read_settings(WaveformTable, "waveform", written, folder)
    if source.file is not None and source.samples is None:
        return _read_file(read_table(folder / source.file, most_bytes=MOST_BYTES), source, unit)
    if source.file is None and isinstance(source.samples, list) and source.column is source.scale is None:
        return _evenly_spaced(np.array([units.parse("samples", each, unit) for each in source.samples]))
    raise InputError('waveform needs either samples = ["0 A", "1 A", …] or file = "current.csv".')


def _evenly_spaced(currents: Array) -> Waveform:
    _check_alternates(currents, "waveform")
    return Waveform.through(np.arange(len(currents) + 1.0), np.append(currents, currents[0]))


def _check_alternates(currents: Array, name: str) -> None:
    if len(currents) < 2 or np.ptp(currents) < _STEADY:
        raise InputError(f"{name} needs two or more samples of current, not all equal.")


def _read_file(table: Table, source: WaveformTable, unit: str) -> Capture | Waveform:
    stated = _units(table)
    clocks = [index for index, each in enumerate(stated) if _is_time(table.header[index], each)]
    column = _signal(table, stated, clocks, source, unit)
    currents = _scaled(table, column, stated[column], source.scale, unit)
    present = ~np.isnan(currents)
    _check_alternates(currents[present], table.path.name)
    if not clocks:
        if len(table.header) > 1:
            raise InputError(f"{table.path.name} needs a column such as time (s), and has {', '.join(table.header)}.")
        return _evenly_spaced(currents[present])
    # Where every signal has a time column of its own, that stands before it.
    clock = max((index for index in clocks if index < column), default=clocks[0])
    times = _in_seconds(table, clock, stated[clock])[present]
    if not (times[1:] >= times[:-1]).all() or times[-1] == times[0]:
        raise InputError(f"{table.path.name}: the times of the waveform must rise from row to row. Save one run alone.")
    return Capture(table.path.name, times, currents[present])


def _units(table: Table) -> list[str]:
    """Each column's unit, from its heading, its first cell or an oscilloscope's settings; or ""."""
    stated = [_unit(each) for each in table.units]
    for unit in ("s", "A", "V"):
        for index in table.columns_in(unit):
            stated[index] = stated[index] or unit
    for row in table.titles:
        if row.cells and plain_name(row.cells[0]) == "vertical_units":
            for index, cell in enumerate(row.cells[1 : len(stated)], 1):
                stated[index] = stated[index] or _unit(cell)
    return stated


def _unit(written: str) -> str:
    """As a study file spells it, or "" for what is no unit of time, current or voltage, such as the L1 of I(L1)."""
    spelt = _UNIT_WORDS.get(written.casefold().removesuffix("s"), written.strip())
    return spelt if _dimension(spelt) else ""


def _dimension(unit: str) -> str:
    for known in ("s", "A", "V"):
        with suppress(InputError):
            if unit and units.scale(unit, known)[0] == known:
                return known
    return ""


def _is_time(heading: str, unit: str) -> bool:
    return _dimension(unit) == "s" or (not unit and _TIME.fullmatch(heading.casefold().split(" (")[0]) is not None)


def _quantity(heading: str, unit: str) -> str:
    """The column's dimension, such as "A" or "V", or "" if the file does not say."""
    name = heading.casefold().strip(_MINUS + " ")
    if stated := _dimension(unit):
        return stated
    if _CURRENT.fullmatch(name):
        return "A"
    return "V" if _VOLTAGE.fullmatch(name) else ""


def _signal(table: Table, stated: list[str], clocks: list[int], source: WaveformTable, unit: str) -> int:
    """The column that holds the current."""
    signals = [index for index, cell in enumerate(table.body[0].cells) if index not in clocks and cell]
    signals = [index for index in signals if table.names[index] not in ("start", "increment")]
    if isinstance(source.column, int) and 1 <= source.column <= len(table.header):
        return source.column - 1
    if source.column is not None:
        wanted = plain_name(str(source.column))
        for names in ([plain_name(heading) for heading in table.header], table.names):
            if found := [index for index in signals if names[index] == wanted]:
                return table.only(found)
        raise InputError(f"{table.path.name}: {unknown('column', wanted, [table.header[each] for each in signals])}")
    sought = "V" if "v" in str(source.scale).casefold() else unit
    for quantity in (sought, "", None):
        likely = [index for index in signals if quantity in (None, _quantity(table.header[index], stated[index]))]
        if len(likely) == 1:
            return likely[0]
        if likely:
            choices = ", ".join(table.header[index] for index in likely)
            raise InputError(
                f"{table.path.name} has several columns that could be the current: {choices}. "
                f'Name one, as in waveform = {{ file = "{source.file}", column = "{table.header[likely[0]]}" }}.'
            )
    raise InputError(f"{table.path.name} needs a column such as current (A), and has {', '.join(table.header)}.")


def _scaled(table: Table, column: int, stated: str, scale: Any, unit: str) -> Array:
    """The column's values in `unit`. A heading such as -I(L1) holds their opposites."""
    heading, name = table.header[column], table.path.name
    quantity = _quantity(heading, stated)
    gain, takes = _gain(scale)
    takes = takes or unit
    if quantity == "V" and takes != "V":
        raise InputError(f'{name}: {heading} is in volts. Add the probe\'s scale, such as scale = "10 A/V".')
    if quantity == "A" and takes != "A":
        raise InputError(
            f"{name}: {heading} is in amperes already, and not in volts. Leave out scale, or name another."
        )
    if not quantity and scale is None:
        warn(f"{name} gives no unit for {heading}, which is read in {_NAMES[unit]}. If it is not, give its scale.")
    sign = -1 if heading.strip().startswith(tuple(_MINUS)) else 1
    return sign * gain * table.numbers(column, takes, written=stated or takes, blanks=True)


def _gain(scale: Any) -> tuple[float, str]:
    """From "10 A/V", "100 mV/A" or a plain factor: the amperes for one unit of the column, and "V" if that is volts."""
    if scale is None:
        return 1.0, ""
    above, _, below = str(scale).partition("/")
    with suppress(InputError, ZeroDivisionError):
        top, top_unit = units.split(above.strip())
        per = below.strip()
        bottom, bottom_unit = units.split(per if per[:1].isdigit() else f"1 {per}".strip())
        match top_unit, bottom_unit:
            case "A", "V":
                return top / bottom, "V"
            case "V", "A":
                return bottom / top, "V"
            case "", "" if top and not per:
                return top, ""
    raise InputError(f'waveform.scale = {scale} must be like "10 A/V" or "100 mV/A".')


def _in_seconds(table: Table, clock: int, unit: str) -> Array:
    """Rigol's oscilloscopes number the samples, and give their spacing under the heading Increment."""
    if (spacing := table.find("increment")) is not None:
        figures = re.findall(r"\d[\d.]*(?:e[-+]?\d+)?", table.header[spacing].casefold())
        step = units.parse("Increment", figures[0] if figures else table.body[0].cells[spacing], "")
        return step * table.numbers(clock, blanks=True)
    return table.numbers(clock, "s", written=unit or "s", blanks=True)
