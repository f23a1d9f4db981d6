"""Tables from impedance analysers and LCR meters: R and X, |Z| and phase, their admittances, or L or C with a loss."""

import re
from pathlib import Path

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, warn
from emdesign.measurements.analyser_headings import SI_UNITS, AnalyserColumn, read_column, siemens
from emdesign.tables import Table, read_tables
from emdesign.tables.sweeps import check_one_sweep

_LARGEST_RATIO = 1.05  # of a passive part's gain or reflection, with an analyser's errors
_LOWEST_SWEEP = 1e3  # A sweep without a unit that ends below this is more likely in kHz or MHz than in Hz.
_STATED_UNIT = re.compile(r"(?im)\b(?:freq\w*|x)[ -](?:axis )?units?\W+([kMG]?Hz)\b")
_STATED_PARALLEL = re.compile(r"(?im)\b(?:circuit|model?|equivalent)\W+par(?:allel)?\b")
_STATED_RATIO = re.compile(r"(?im)\b(?:measurement|parameter|trace \d)\W+(?:gain|s[12][12]|reflection)\b")


def read_analyser_table(path: Path) -> tuple[Array, Array]:
    """Frequencies and complex impedances, in the file's order."""
    tables = read_tables(path)
    if "MEASURE PARAMETER" in tables[0].preamble.upper():
        return _traces(tables)
    if len(tables) > 1:
        raise InputError(f"{path}: a second table starts at line {tables[1].lines[0]}. Keep one sweep a file.")
    columns = _Columns(tables[0])
    if not columns.has("frequency"):
        raise columns.refusal()
    frequency = columns.frequency()
    with np.errstate(all="ignore"):  # The caller refuses what is not finite.
        impedance = _impedance(columns, 2j * np.pi * frequency)
    columns.check_subject(impedance)
    check_one_sweep(tables[0], frequency, columns.used)
    _check_sign(path, frequency, impedance)
    return frequency, impedance


def _check_sign(path: Path, frequency: Array, impedance: Array) -> None:
    """By Bode's relation, a passive part's |Z| rises where it is inductive, and falls where it is capacitive."""
    in_order = impedance[np.unique(frequency, return_index=True)[1]]
    usable = in_order[np.isfinite(in_order) & (in_order != 0)]
    rises = np.diff(np.log(np.abs(usable)))
    sines = np.sin(np.angle(usable))
    agreement = rises @ (sines[1:] + sines[:-1]) / 2
    # More than half of the way, and over more than a doubling, is no noise.
    if -agreement > max(np.abs(rises).sum() / 2, np.log(2)):
        raise InputError(
            f"{path}: the phase has the opposite sign to that of a passive part with this magnitude. "
            'If the file holds its negative, head the column "-Phase" or "-X".'
        )


class _Columns:
    """A table's columns by what they hold."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = [read_column(heading) for heading in table.header]
        self.used: list[int] = []
        # The circuit of an R, X or L whose heading names none: that of the columns beside it, or of the titles.
        stated = {column.circuit for column in self.columns if column.quantity in ("R", "X", "L", "C")} - {""}
        is_parallel = stated == {"parallel"} and not self._has_plain_pair()
        self.usual_circuit = "parallel" if is_parallel or _STATED_PARALLEL.search(table.preamble) else "series"

    def _has_plain_pair(self) -> bool:
        return {"R", "X"} <= {column.quantity for column in self.columns if not column.circuit}

    def find(self, quantity: str, circuit: str = "") -> list[int]:
        """The columns of a quantity. Those with words that mean nothing to us count only if there are no others."""
        found = [
            index
            for index, column in enumerate(self.columns)
            if column.quantity == quantity and circuit in ("", self._circuit(column))
        ]
        return [index for index in found if not self.columns[index].strange_words] or found

    def _circuit(self, column: AnalyserColumn) -> str:
        if column.circuit or (column.subject == "impedance" and column.quantity in ("R", "X")):
            return column.circuit or "series"
        return self.usual_circuit

    def has(self, quantity: str, circuit: str = "") -> bool:
        return bool(self.find(quantity, circuit))

    def values(self, quantity: str, circuit: str = "") -> Array:
        return self._values(self.table.only(self.find(quantity, circuit)))

    def _values(self, index: int, assume: str | None = None) -> Array:
        """Analysers write SI units and degrees unless they say otherwise."""
        column, heading = self.columns[index], self.table.header[index]
        self.used.append(index)
        if column.strange_words:
            words = ", ".join(column.strange_words)
            warn(f"{self.table.path.name}: {heading!r} is read as {column.quantity}, whatever {words} may mean.")
        unit = SI_UNITS[column.quantity]
        if column.unit.casefold().startswith("db") and column.quantity == "|Z|":
            return 10 ** (column.sign * self.table.numbers(index) / 20)
        if column.unit.casefold() == "rad/s":
            return self.table.numbers(index) / (2 * np.pi)
        if unit == "S":
            if (size := siemens(column.unit)) is None:
                raise InputError(f"{self.table.path}: {heading!r} has the wrong unit. Write it in S or mS.")
            return column.sign * size * self.table.numbers(index)
        assume = assume or ("deg" if unit == "rad" else unit)
        return column.sign * self.table.numbers(index, unit, assume=assume, written=column.unit)

    def frequency(self) -> Array:
        """Some analysers repeat this column for each trace."""
        found = self.find("frequency")
        are_repeats = all(self.table.text(other) == self.table.text(found[0]) for other in found[1:])
        index = found[0] if are_repeats else self.table.only(found)
        stated = _STATED_UNIT.search(self.table.preamble)
        frequency = self._values(index, stated[1] if stated else None)
        has_unit = stated or self.columns[index].unit or index in self.table.columns_in("Hz")
        heading = self.table.header[index]
        if not has_unit and re.search(r"(?i)omega|ω|angular", heading):
            return frequency / (2 * np.pi)
        if not has_unit and frequency.max() < _LOWEST_SWEEP:
            warn(f'{self.table.path.name}: {heading!r} is read in Hz. For another unit, write "{heading} (MHz)".')
        return frequency

    def phase(self, magnitude: str) -> Array | None:
        """The phase that belongs to "|Z|" or to "|Y|". One that names no subject belongs to the column before it."""
        subject = "impedance" if magnitude == "|Z|" else "admittance"
        phases = self.find("phase")
        own = [index for index in phases if self.columns[index].subject == subject]
        plain = [index for index in phases if not self.columns[index].subject]
        rivals = {"gain", "reflection", "|Y|" if magnitude == "|Z|" else "|Z|"}
        if any(map(self.has, rivals)):
            plain = [index for index in plain if self.columns[index - 1].quantity == magnitude]
        if not (own or plain):
            return None
        index = self.table.only(own or plain)
        phase = self._values(index)
        if not self.columns[index].unit and index not in self.table.columns_in("rad"):
            self._check_degrees(index, phase, self.values(magnitude))
        return phase

    def _check_degrees(self, index: int, phase: Array, magnitude: Array) -> None:
        """A part whose magnitude doubles with frequency has a phase of more than π degrees somewhere."""
        if np.degrees(np.abs(phase).max()) <= np.pi and magnitude.max() > 2 * magnitude.min():
            heading = self.table.header[index]
            raise InputError(
                f'{self.table.path}: {heading!r} seems to be in radians. If so, head it "{heading} (rad)".'
            )

    def check_subject(self, impedance: Array) -> None:
        """The headings "Magnitude", "Real" and "Imaginary" may as well be those of a gain or a reflection."""
        path = self.table.path
        for index in dict.fromkeys(self.used):
            column, heading = self.columns[index], self.table.header[index]
            is_named = column.subject or re.search(r"(?i)(?<![a-z])(r[sp]?|j?x[sp]?|esr|\w+ance)(?![a-z])", heading)
            is_in_ohms = re.search(r"(?i)Ω|ohm", column.unit) or index in self.table.columns_in("Ω")
            if column.quantity not in ("R", "X", "|Z|") or is_named or is_in_ohms:
                continue
            is_ratio = column.unit or _STATED_RATIO.search(self.table.preamble)
            if is_ratio or np.abs(impedance).max() <= _LARGEST_RATIO:
                raise InputError(
                    f"{path}: {heading!r} seems to be a gain or a reflection, which is no impedance. "
                    "Save S-parameters as Touchstone. If it is an impedance, give its unit as Ohm or dBOhm."
                )
            warn(f"{path.name}: {heading!r} names no quantity or unit, and is read as an impedance in ohms.")

    def refusal(self) -> InputError:
        headings = ", ".join(self.table.header)
        for ratio in ("gain", "reflection"):
            if self.has(ratio) and self.has("frequency"):
                return InputError(
                    f"{self.table.path} holds a {ratio}, and no impedance with its phase: it has {headings}. "
                    "Save S-parameters as Touchstone."
                )
        return InputError(
            f"{self.table.path} needs a frequency column with R and X, |Z| and phase, G and B, |Y| and phase, "
            f"Ls or Cs with Rs, Lp or Cp with Rp, or one of these four with Q or D. It has {headings}."
        )


def _impedance(columns: _Columns, s: Array) -> Array:
    """From the first set of columns that is complete. `s` is jω."""
    if columns.has("R", "series") and columns.has("X", "series"):
        return columns.values("R", "series") + 1j * columns.values("X", "series")
    if columns.has("|Z|") and (phase := columns.phase("|Z|")) is not None:
        return _polar(columns, "|Z|", phase)
    if columns.has("R", "parallel") and columns.has("X", "parallel"):
        return 1 / (1 / columns.values("R", "parallel") - 1j / columns.values("X", "parallel"))
    if columns.has("G") and columns.has("B"):
        return 1 / (columns.values("G") + 1j * columns.values("B"))
    if columns.has("|Y|") and (phase := columns.phase("|Y|")) is not None:
        return 1 / _polar(columns, "|Y|", phase)
    for circuit in ("series", "parallel"):
        for element in ("L", "C"):
            if columns.has(element, circuit) and (impedance := _with_loss(columns, element, circuit, s)) is not None:
                return impedance
    raise columns.refusal()


def _polar(columns: _Columns, quantity: str, phase: Array) -> Array:
    magnitude = columns.values(quantity)
    if (magnitude < 0).any():
        raise InputError(f"{columns.table.path}: the magnitude is negative. If it is in decibels, head it (dBOhm).")
    return np.asarray(magnitude * np.exp(1j * phase))


def _with_loss(columns: _Columns, element: str, circuit: str, s: Array) -> Array | None:
    """The impedance of an L or a C with its resistance, conductance, D or Q, if the table has one of those."""
    has_resistance = columns.has("R", circuit)
    has_conductance = circuit == "parallel" and columns.has("G")
    if not (has_resistance or has_conductance or columns.has("D") or columns.has("Q")):
        return None
    index = columns.table.only(columns.find(element, circuit))
    if not columns.columns[index].circuit and not (has_resistance and element == "L"):
        heading = columns.table.header[index]
        warn(
            f"{columns.table.path.name}: {heading!r} is read as the {circuit} value. Head it {element}s or {element}p."
        )
    values = columns.values(element, circuit)
    reactive = s * values if element == "L" else 1 / (s * values)
    if has_resistance or has_conductance:
        resistance = columns.values("R", circuit) if has_resistance else 1 / columns.values("G")
    else:
        tangent = np.abs(columns.values("D") if columns.has("D") else 1 / columns.values("Q"))
        resistance = np.abs(reactive) * (tangent if circuit == "series" else 1 / tangent)
    return np.asarray(resistance + reactive if circuit == "series" else 1 / (1 / resistance + 1 / reactive))


def _traces(tables: list[Table]) -> tuple[Array, Array]:
    """Agilent's 4294A: one table a trace, each headed "Data Trace Real" whatever it holds."""
    path, titles = tables[0].path, tables[0].preamble.upper()
    parameter = titles.partition("MEASURE PARAMETER")[2].split("\n")[0].strip(": ")
    if "IMPEDANCE MAG PHASE" not in parameter:
        raise InputError(f"{path} holds {parameter}. Save the sweep as |Z| and θ.")
    frequency = tables[0].numbers(0)
    if len(tables) != 2 or len(tables[0].header) < 2 or not np.array_equal(frequency, tables[1].numbers(0)):
        raise InputError(f"{path} must hold traces A and B, magnitude and phase, at the same frequencies.")
    magnitude, phase = (table.numbers(1) for table in tables)
    return frequency, magnitude * np.exp(1j * (phase if "RAD" in parameter else np.radians(phase)))
