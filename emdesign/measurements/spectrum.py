"""Conducted noise as receivers and spectrum analysers save it: levels in dBµV, by detector."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, warn
from emdesign.network.standards import AVERAGE, PEAK, QUASI_PEAK
from emdesign.tables import Table
from emdesign.tables.headings import read_heading
from emdesign.tables.layout import headless_tables, tables_of
from emdesign.tables.numbers import written_number
from emdesign.tables.sheet import HEAD, Sheet, as_text, read_sheet
from emdesign.tables.sweeps import check_frequencies, frequencies_of

UNNAMED = ""

# Tried in this order on lower-case text. An rms detector reads no less than the average, and no more than the peak.
_DETECTORS = {
    "minimum": r"(min|neg)\w*[\W_]*(peak|pk)|minimum",
    QUASI_PEAK: r"quasi[\W_]*(peak|pk)|(?<![a-z])q[\W_]?(p|pk|peak)(?![a-z])",
    AVERAGE: r"(?<![a-z])(c?av|c?avg|aver|c?average|cispr[\W_]*av\w*|emi[\W_]*av\w*|mittelwert)(?![a-z])",
    PEAK: r"peak|(?<![a-z])(pk|pos)(?![a-z])",
}
_NO_READING = re.compile(r"limit|(?<![a-z])lim(?![a-z])|margin|delta|corr|factor|transd|floor|ambient|grenz")
# What to add for dBµV. A milliwatt into 50 Ω is 107 dBµV.
_DECIBEL_OFFSETS = {"dbuv": 0.0, "dbmv": 60.0, "dbv": 120.0, "dbm": 90 + 10 * math.log10(50)}
_MICROVOLT = 1e-6
_FAINTEST = 1e-6  # µV, or −120 dBµV: stands for a reading of zero
# The settings above the numbers of a file without a header, as Rohde & Schwarz's and Keysight's are.
_FREQUENCY_UNIT = re.compile(r"(?im)^\W*(?:x|freq\w*)[ -](?:axis )?units?\W+(\S+)")
_LEVEL_UNIT = re.compile(r"(?im)^\W*(?:y|data|amplitude|level)[ -](?:axis )?units?\W+(\S+)")
_DETECTOR = re.compile(r"(?im)^\W*(?:final )?detector(?: type)?\W+(.+)")
_COUNT = re.compile(r"(?im)^values\W+([0-9]{1,9})\s*$")


class Trace(NamedTuple):
    """One detector's readings.

    Attributes:
        frequency: (frequencies,), in hertz and rising.
        level: (frequencies,), in dBµV.
    """

    frequency: Array
    level: Array


@dataclass(frozen=True)
class _Reading:
    detector: str
    frequency: Array
    level: Array


def read_spectrum(path: Path | str) -> dict[str, Trace]:
    """Read conducted noise, as a receiver or a spectrum analyser saved it.

    Where a detector has several readings at one frequency, such as one for each line, the highest is kept.

    Args:
        path: The file. Its levels may be in dBµV, dBmV, dBV, dBm or volts.

    Returns:
        A trace for each detector that it holds: "peak", "quasi-peak", "average", or "" where the file does not say.
    """
    sheet = read_sheet(path)
    if _LEVEL_UNIT.search(as_text(sheet.rows[:HEAD])):
        readings = _under_settings(sheet)
    else:
        readings = [reading for table in tables_of(sheet) for reading in _under_headings(table)]
    if any(reading.detector == "minimum" for reading in readings):
        warn(f"{sheet.path.name}: the minimum detector's levels are passed over, as no limit holds for them.")
    spectrum = {}
    for detector in (PEAK, QUASI_PEAK, AVERAGE, UNNAMED):
        own = [reading for reading in readings if reading.detector == detector and len(reading.level)]
        if own:
            spectrum[detector] = _highest(own)
    if not spectrum:
        raise InputError(f"{path} holds no peak, quasi-peak or average levels.")
    return spectrum


def read_detector(text: str) -> str:
    """The detector that a heading, a setting or a user names, or `UNNAMED`."""
    return next((name for name, pattern in _DETECTORS.items() if re.search(pattern, text.casefold())), UNNAMED)


def _under_headings(table: Table) -> list[_Reading]:
    """Each column of levels, against the nearest column of frequencies to its left."""
    axes = [axis for axis in table.columns_in("Hz") if not re.search(r"bw|bandw|step|span", table.names[axis])]
    voltages = table.columns_in("V")
    columns = [column for column in range(len(table.header)) if column in voltages or _is_in_decibels(table, column)]
    columns = [column for column in columns if not _NO_READING.search(table.header[column].casefold())]
    if not axes or not columns:
        raise InputError(
            f"{table.path} needs columns such as frequency (MHz) and level (dBµV or dBm), "
            f"and has {', '.join(table.header)}."
        )
    by_row = table.find("det(ector)?")
    readings = []
    is_read = np.zeros(len(table.lines), bool)
    for column in columns:
        level = _in_dbuv(table, column, table.units[column])
        frequency = frequencies_of(table, column, axes, np.isfinite(level))
        is_read |= np.isfinite(level)
        detector = read_detector(table.header[column]) or read_detector(_last(_DETECTOR, table.preamble))
        detectors = np.full(len(level), detector, object)
        if by_row is not None and not detector:
            detectors[:] = [read_detector(cell) for cell in table.text(by_row)]
        for name in set(detectors):
            readings.append(_reading(name, frequency, np.where(detectors == name, level, np.nan)))
    if not is_read.all():
        warn(f"{table.path.name}: rows without a level are passed over, from line {table.lines[is_read.argmin()]}.")
    return readings


def _under_settings(sheet: Sheet) -> list[_Reading]:
    """Traces whose units and detector stand above them. A setting holds until a later one replaces it."""
    readings = []
    settings = ""
    for table in headless_tables(sheet):
        settings += f"\n{table.preamble}"
        announced = _COUNT.findall(table.preamble)
        if announced and int(announced[-1]) != len(table.lines):
            raise InputError(f"{sheet.path} announces {announced[-1]} values and holds {len(table.lines)}.")
        above = table.titles[-1].cells if table.titles else []
        is_header = len(above) == len(table.header) and re.match(r"(?i)\W*(freq|f\b|[kmg]?hz)", above[0])
        if is_header and not _FREQUENCY_UNIT.match(" ".join(above)):
            table = replace(table, header=above)
        frequency_unit = table.units[0] or _last(_FREQUENCY_UNIT, settings)
        level_unit = read_heading(f"level [{_last(_LEVEL_UNIT, settings)}]").unit
        if not frequency_unit or len(table.header) < 2:
            raise table.error_at(0, "a trace needs frequencies, levels and their units.")
        frequency = table.numbers(0, "Hz", written=frequency_unit)
        for column, heading in enumerate(table.header[1:], 1):
            if _NO_READING.search(heading.casefold()):
                continue
            # The setting is the first column's. Others are further traces, or the least readings.
            detector = read_detector(heading) or read_detector(_last(_DETECTOR, settings) if column == 1 else "")
            level = _in_dbuv(table, column, table.units[column] or level_unit)
            check_frequencies(table, frequency, np.isfinite(level))
            readings.append(_reading(detector, frequency, level))
    return readings


def _last(setting: re.Pattern[str], text: str) -> str:
    return "".join(setting.findall(text)[-1:])


def _is_in_decibels(table: Table, column: int) -> bool:
    unit = table.units[column]
    if not unit and (first := written_number(table.body[0].cells[column])):
        unit = first.unit
    return _plain(unit) in _DECIBEL_OFFSETS


def _in_dbuv(table: Table, column: int, unit: str) -> Array:
    if offset := _DECIBEL_OFFSETS.get(_plain(unit)):
        return table.numbers(column, blanks=True) + offset
    if _plain(unit) in ("v", "mv", "uv") or (not unit and column in table.columns_in("V")):
        volts = table.numbers(column, "V", blanks=True, written=unit)
        if (volts < 0).any():
            raise InputError(f"{table.path}: {table.header[column]} holds a negative voltage. Is it in decibels?")
        return np.asarray(20 * np.log10(np.maximum(volts / _MICROVOLT, _FAINTEST)))
    return table.numbers(column, "dBµV", blanks=True, written=unit)


def _reading(detector: str, frequency: Array, level: Array) -> _Reading:
    """Of the rows that have a level."""
    filled = np.isfinite(level)
    return _Reading(detector, frequency[filled], level[filled])


def _highest(readings: list[_Reading]) -> Trace:
    frequency, place = np.unique(np.concatenate([each.frequency for each in readings]), return_inverse=True)
    level = np.full(len(frequency), -np.inf)
    np.maximum.at(level, place, np.concatenate([each.level for each in readings]))
    return Trace(frequency, level)


def _plain(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).casefold().replace("μ", "u")
