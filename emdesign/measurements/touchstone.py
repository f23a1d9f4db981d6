"""Touchstone 1 and 2, through scikit-rf's parser. `skrf.Network(path)` is never used: it tries to unpickle.

That parser takes some remarks for data, some data for noise figures, and a misnamed file's rows for whole points. So it
is handed the file in one plain spelling, and what it returns is checked.
"""

import io
import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from emdesign.errors import InputError
from emdesign.tables import read_text
from emdesign.tables.sweeps import in_rising_order

if TYPE_CHECKING:
    import skrf

MOST_PORTS = 64
_OPTIONS = (("ghz", "mhz", "khz", "hz"), ("s", "y", "z"), ("ma", "db", "ri"))  # the standard's defaults first
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_NUMBERS = re.compile(rf"(?:{_NUMBER}(?:\s+|$))+")
_PORT_IMPEDANCES = re.compile(r"!\s*port impedance\s*(.*)")  # HFSS states them in a comment after each point
_NOISE_ROW = 5  # numbers
_NO_SIGNAL = "-1000"  # decibels, for the "-inf" that some programs write
_CUT_SHORT = "its numbers do not fill whole frequency points. Is it cut short, or misnamed?"


@dataclass
class _DataLine:
    number: int  # in the file
    figures: list[str]
    port_impedances: list[str] = field(default_factory=list)


def is_touchstone(path: Path | str) -> bool:
    return re.fullmatch(r"\.([syz][0-9]+p|ts)", Path(path).suffix.lower()) is not None


def read_touchstone(path: Path | str) -> "skrf.Network":
    """Read a Touchstone file of version 1 or 2.

    Args:
        path: A file named .s1p, .s2p, … or .ts, of up to 64 ports.

    Returns:
        The network as it stands there, but with its frequencies in rising order.
    """
    import skrf

    path = Path(path)
    text = read_text(path)
    try:
        if not is_touchstone(path):
            raise ValueError("its name must end in .s1p, .s2p, … or .ts.")
        lines, sign = _standard_lines(text, path.suffix.lower())
        data = _parsed(lines, path.name)
    except ValueError as error:
        raise InputError(f"{path} is not a valid Touchstone file: {error}") from None
    # No S-parameter is much above one, so two readings are compared with that.
    frequency, s = in_rising_order(path, data.f, sign * data.s, floor=1.0)
    first_rows = np.unique(data.f, return_index=True)[1]
    sweep = skrf.Frequency.from_f(frequency, unit="Hz")
    return skrf.Network(frequency=sweep, s=s, z0=data.z0[first_rows], s_def=data.s_def, name=path.stem)


def _standard_lines(text: str, suffix: str) -> tuple[list[str], int]:
    """The file in the spelling that scikit-rf reads right, and the sign that the S-matrix then needs."""
    options, entries = _entries(text.lower())
    keywords = [entry for entry in entries if isinstance(entry, str)]
    is_version_2 = any(re.match(r"\[version\]\s*2", keyword) for keyword in keywords)
    ports = _port_count(keywords, suffix)
    sign = 1
    if is_version_2:
        entries = [_data_order(entry, keywords) if isinstance(entry, str) else entry for entry in entries]
    else:
        entries = [*_points([entry for entry in entries if isinstance(entry, _DataLine)], ports)]
        if options[1] == "y":
            # Version 1 holds Y·R, which scikit-rf scales as if it were Z/R. Read as Z/R it gives exactly −S.
            options[1], sign = "z", -1
    definition = re.search(r"S-parameter uses the \w+ definition", text)
    lines = [f"! {definition[0]}"] if definition else []
    lines.append("# " + " ".join(options))
    for entry in entries:
        if isinstance(entry, str):
            lines.append(entry)
            continue
        lines.append(" ".join(entry.figures))
        if len(entry.port_impedances) >= 2 * ports:  # Fewer numbers are a remark.
            lines.append("! port impedance " + " ".join(entry.port_impedances))
    return lines, sign


def _entries(text: str) -> tuple[list[str], list[str | _DataLine]]:
    """The options, and the keywords and lines of data in the file's order."""
    options: list[str] = []
    entries: list[str | _DataLine] = []
    in_information = False
    impedances: list[str] | None = None  # those that a comment of numbers would continue
    for number, written in enumerate(text.split("\n"), 1):
        line = written.partition("!")[0].strip()
        if in_information or line.startswith("[begin information]"):
            in_information = not line.startswith("[end information]")
        elif not line:
            impedances = _read_comment(written.strip(), entries[-1] if entries else None, impedances)
        elif line.startswith("#"):
            stated = _options(line, number)
            if options and stated != options:
                raise ValueError(f"line {number} changes the options. Keep one sweep a file.")
            options = stated
        elif line.startswith("[mixed-mode"):
            raise ValueError("it holds mixed-mode parameters. Save single-ended ones.")
        elif line.startswith("["):
            entries.append(line.replace("]", "] "))
        elif not options:
            raise ValueError(f'line {number} stands above the option line, such as "# Hz S RI R 50".')
        else:
            entries.append(_DataLine(number, _figures(line, number, in_decibels=options[2] == "db")))
            impedances = None
    if not any(isinstance(entry, _DataLine) for entry in entries):
        raise ValueError("it holds no data.")
    return options, entries


def _read_comment(comment: str, last: str | _DataLine | None, impedances: list[str] | None) -> list[str] | None:
    """Add any port impedances in a comment to the line of data above it, and return those that may be continued."""
    start = _PORT_IMPEDANCES.fullmatch(comment)
    figures = start[1] if start else comment.lstrip("! \t")
    if start and isinstance(last, _DataLine):
        impedances = last.port_impedances
    if impedances is None or not _NUMBERS.fullmatch(figures):
        return None
    impedances += figures.split()
    return impedances


def _figures(line: str, number: int, in_decibels: bool) -> list[str]:
    """A comma is a decimal one, unless the line has decimal points."""
    plain = line.replace(",", " " if "." in line else ".").replace(";", " ").replace("−", "-").strip()
    if in_decibels:
        plain = plain.replace("-inf", _NO_SIGNAL)
    if not _NUMBERS.fullmatch(plain):
        raise ValueError(f"line {number} is not a row of numbers: {line[:40]!r}.")
    return plain.split()


def _options(line: str, number: int) -> list[str]:
    """The option line's fields, which may come in any order or be left out."""
    line = line.replace(",", ".")
    reference = re.search(rf"\br\s*({_NUMBER})(\s*ohms?)?", line)
    words = (line.replace(reference[0], "") if reference else line)[1:].split()
    fields = [[word for word in words if word in choices] for choices in _OPTIONS]
    if sum(map(len, fields)) < len(words) or any(len(set(given)) > 1 for given in fields):
        raise ValueError(f'line {number} has the options {line[:40]!r}. Write it as "# Hz S RI R 50", with S, Y or Z.')
    chosen = [(given or choices)[0] for given, choices in zip(fields, _OPTIONS, strict=True)]
    return [*chosen, "r", repr(float(reference[1])) if reference else "50.0"]


def _port_count(keywords: list[str], suffix: str) -> int:
    stated = re.search(r"\[number of ports\]\s*([0-9]+)", "\n".join(keywords)) or re.search(r"([0-9]+)", suffix)
    if stated is None or not 1 <= int(stated[1][:9]) <= MOST_PORTS:
        raise ValueError(f"its name, or [Number of Ports], must give 1 to {MOST_PORTS} ports.")
    return int(stated[1])


def _data_order(keyword: str, keywords: list[str]) -> str:
    """The order "S21_S12" is 21_12 too. A triangular matrix has no order, and scikit-rf empties it under 21_12."""
    if not keyword.startswith("[two-port data order]"):
        return keyword
    is_triangular = any(re.match(r"\[matrix format\]\s*[lu]", each) for each in keywords)
    is_swapped = re.search(r"21\D+12", keyword) and not is_triangular
    return f"[two-port data order] {'21_12' if is_swapped else '12_21'}"


def _points(lines: list[_DataLine], ports: int) -> list[_DataLine]:
    """Version 1's data, one frequency a line and rising. Values come in pairs, so an odd count starts a point."""
    points: list[_DataLine] = []
    for line in lines:
        if len(line.figures) % 2 or not points:
            points.append(line)
        else:
            points[-1].figures += line.figures
            points[-1].port_impedances += line.port_impedances
    size = 1 + 2 * ports**2
    whole = [point for point in points if len(point.figures) == size]
    rest = points[len(whole) :]
    # A two-port's noise figures follow its last point, and start again from a lower frequency.
    is_noise = ports == 2 and whole and all(len(point.figures) == _NOISE_ROW for point in rest)
    if rest and not (is_noise and float(rest[0].figures[0]) <= float(whole[-1].figures[0])):
        broken = next(point for point in points if len(point.figures) != size)
        raise ValueError(f"at line {broken.number}, {_CUT_SHORT}")
    if not all(point.port_impedances for point in whole):
        for point in whole:
            point.port_impedances.clear()  # They were a remark.
    return sorted(whole, key=lambda point: float(point.figures[0]))


def _parsed(lines: list[str], name: str) -> "skrf.io.Touchstone":
    from skrf.io.touchstone import Touchstone

    stream = io.StringIO("\n".join(lines) + "\n")
    stream.name = name
    try:
        with warnings.catch_warnings(action="ignore"):
            data = Touchstone(stream)
    except Exception:  # It has no error of its own, and fails wherever a bad file leads it.
        raise ValueError(_CUT_SHORT) from None
    if not len(data.f):
        raise ValueError("it holds no data.")
    if data.s_flat.shape[1] not in (data.rank**2, data.rank * (data.rank + 1) // 2):
        raise ValueError(_CUT_SHORT)
    if data.frequency_nb not in (None, len(data.f)):
        raise ValueError(f"it announces {data.frequency_nb} frequencies and holds {len(data.f)}.")
    if not (np.isfinite(data.f) & (data.f >= 0)).all():
        raise ValueError("it holds a frequency that is negative, or not finite.")
    if np.shape(data.z0) != data.s.shape[:2] or not (np.isfinite(data.z0) & (np.real(data.z0) > 0)).all():
        raise ValueError("it needs a positive reference impedance for each port.")
    if not np.isfinite(data.s).all():
        raise ValueError("it holds a number that is not finite.")
    return data
