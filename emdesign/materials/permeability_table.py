"""A vendor's table of μ′ and μ″, and the core that it describes."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import ZERO_CELSIUS
from emdesign.errors import InputError
from emdesign.materials import permeability_headings as headings
from emdesign.materials.core import Core
from emdesign.materials.dispersion import Term, fit_error, fit_terms, trusted_up_to
from emdesign.materials.permeability_headings import PermeabilityColumn, read_part, stated_temperature
from emdesign.tables import Table, read_tables
from emdesign.tables.sweeps import check_one_sweep, frequencies_of, in_rising_order

MOST_TEMPERATURES = 50
_WORST_MEDIAN = 0.15  # of |μ|: more than a fixture's error explains
_FEWEST_ROWS = 3
_DRIFT = 3.0  # kelvin, by which a logged temperature may wander during one sweep
_HOTTEST = 220.0  # A temperature above this that has no unit may be in kelvin.
_PARALLEL_TITLE = re.compile(r"(?is)\A(?!.*series).*parallel\W+(complex )?(permeab|values|model|equivalent)")
_TEMPERATURE_NAME = r"t|ϑ|θ|temp(erature?)?|core_temp(erature)?|t_?(core|amb|c|k)|temp(erature)?_[ckf]"


class Permeability(NamedTuple):
    """Series values, μ′ − jμ″, with NaN where a table gives only one of them."""

    frequency: Array  # rising
    real: Array
    loss: Array


class _Curve(NamedTuple):
    frequency: Array
    values: Array


_Curves = dict[tuple[str, bool], _Curve]  # by kind, and whether in parallel


def read_permeabilities(path: Path | str) -> dict[float | None, Permeability]:
    """The curves in a file, by rising temperature in °C. The one key is None if the file states no temperature.

    The parts stand in a column each, beside their own or a shared frequency column, or under `part` and `value`.
    A temperature stands in a column, in a heading, or in the title above each of several tables.
    """
    path = Path(path)
    tables = read_tables(path)
    found: dict[float | None, _Curves] = defaultdict(dict)
    for table in tables:
        for part, curve in _curves(table, in_title=len(tables) > 1):
            if (part.kind, part.is_parallel) in found[part.temperature]:
                raise InputError(
                    f"{path} gives {part.kind} twice: two columns or tables name the same thing. Keep one."
                )
            found[part.temperature][part.kind, part.is_parallel] = curve
    if not found:
        raise _lacking(tables[0])
    if len(found) > MOST_TEMPERATURES:
        raise InputError(f"{path} has more than the limit of {MOST_TEMPERATURES} temperatures.")
    if None in found and len(found) > 1:
        raise InputError(f"{path} states a temperature for some values and not for others. State it for all.")
    return {key: _series_values(tables[0], found[key]) for key in sorted(found, key=lambda key: key or 0)}


def fitted_core(frequency: Array, real: Array, loss: Array, name: str, resonances: bool = True) -> Core:
    """The causal, passive core nearest to a table."""
    terms = fit_terms(frequency, real, loss, resonances)
    terms = terms or (Term(1e-9, float(frequency[-1])),)  # air
    static = float(f"{1 + sum(term.weight for term in terms):.6g}")
    low, high = float(frequency[0]), float(frequency[-1])
    return Core(static, name, dispersion=terms, valid_range=(low, min(high, trusted_up_to(low))))


def table_cores(path: Path) -> dict[float | None, Core]:
    """The core of a user's table at each of its temperatures, with the keys of `read_permeabilities`."""
    cores = {}
    for temperature, curve in read_permeabilities(path).items():
        core = _checked_core(path, curve)
        cores[temperature] = core if temperature is None else replace(core, temperature=temperature)
    return cores


def _checked_core(path: Path, curve: Permeability) -> Core:
    """A curve is refused if no passive material comes near it."""
    core = fitted_core(*curve, path.stem)
    errors = fit_error(core.permeability(curve.frequency), *curve)
    if not errors.size:
        raise InputError(f"{path}: mu' and mu'' share no range of frequency.")
    if np.median(errors) > _WORST_MEDIAN:
        raise InputError(
            f"{path}: no passive material has this permeability; the nearest is {np.median(errors):.0%} off. "
            "Are these the relative series values mu' and mu'', in that order? Head parallel ones mu_p' and mu_p''."
        )
    return core


def _curves(table: Table, in_title: bool) -> list[tuple[PermeabilityColumn, _Curve]]:
    """Each part at each temperature. With `in_title`, the table's last title that has a temperature counts."""
    axes = [column for column in range(len(table.header)) if _is_frequency(table, column)]
    if not axes:
        raise InputError(f'{table.path} has no column of frequencies. Head it "frequency (Hz)".')
    thermometer = table.find(_TEMPERATURE_NAME)
    temperatures = _temperatures(table, thermometer) if thermometer is not None else None
    titled = stated_temperature("\n".join(reversed(table.preamble.split("\n")))) if in_title else None
    curves = []
    for part, column, rows in _parts(table, axes):
        values = part.scale * table.numbers(column, blanks=True)
        if part.kind == headings.ANGLE and "rad" not in table.header[column].casefold():
            values = np.radians(values)
        rows = rows & np.isfinite(values)
        frequency = frequencies_of(table, column, axes, rows)
        rows &= frequency > 0
        groups = {titled if part.temperature is None else part.temperature: rows}
        if temperatures is not None and part.temperature is None:
            groups = {float(each): rows & (temperatures == each) for each in np.unique(temperatures[rows])}
        for temperature, own in groups.items():
            if own.sum() < _FEWEST_ROWS:
                where = "" if temperature is None else f" at {temperature:g} °C"
                raise InputError(f"{table.path}: {table.header[column]} needs three frequencies or more{where}.")
            sweep = table if own.all() else table.keeping(np.flatnonzero(own).tolist())
            check_one_sweep(sweep, frequency[own], used=[] if thermometer is None else [thermometer])
            curve = _Curve(*in_rising_order(table.path, frequency[own], values[own]))
            curves.append((replace(part, temperature=temperature), curve))
    return curves


def _parts(table: Table, axes: list[int]) -> list[tuple[PermeabilityColumn, int, Array]]:
    """What there is, in which column and in which rows."""
    if table.find("part") is not None and table.find("value") is not None:
        labels = np.array(table.text("part"))
        places = [(label, table.index("value"), labels == label) for label in dict.fromkeys(labels.tolist())]
    else:
        every_row = np.ones(len(table.lines), bool)
        places = [(heading, column, every_row) for column, heading in enumerate(table.header) if column not in axes]
    try:
        parts = [(read_part(label), column, rows) for label, column, rows in places]
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from None
    if _PARALLEL_TITLE.search(table.preamble) and not any(part.is_parallel for part, _, _ in parts):
        parts = [(replace(part, is_parallel=True), column, rows) for part, column, rows in parts]
    return [(part, column, rows) for part, column, rows in parts if part.kind]


def _is_frequency(table: Table, column: int) -> bool:
    return bool(re.match(r"f$|freq", table.names[column])) or table.units[column].casefold().endswith("hz")


def _temperatures(table: Table, column: int) -> Array:
    """In °C, for each row. Readings that differ only by drift are replaced by their mean."""
    heading = table.header[column]
    unit = table.units[column] or table.names[column].rpartition("_")[2]
    scale = re.sub(r"°|deg\w*?_?(?=[cfk]?$)", "", unit.casefold())
    if scale in ("k", "kelvin"):
        values = table.numbers(column, blanks=True) - ZERO_CELSIUS
    elif scale == "f":
        values = (table.numbers(column, blanks=True) - 32) * 5 / 9
    else:
        values = table.numbers(column, "°C", assume="°C", blanks=True)
        if not table.units[column] and (values > _HOTTEST).any():
            raise InputError(f'{table.path}: {heading!r} needs its unit, as in "{heading} (degC)" or "{heading} (K)".')
    # A spreadsheet's merged cell gives its value only in the first of its rows.
    stated = np.flatnonzero(np.isfinite(values))
    if not stated.size or stated[0]:
        raise table.error_at(0, f"{heading} is empty.")
    values = np.repeat(values[stated], np.diff(stated, append=len(values)))
    distinct, place = np.unique(values, return_inverse=True)
    group = np.cumsum(np.diff(distinct, prepend=distinct[0]) > _DRIFT)[place]
    means = np.bincount(group, values) / np.bincount(group)
    if (np.abs(values - means[group]) > _DRIFT).any():
        raise InputError(f"{table.path}: {heading} changes from row to row. Give a whole sweep at each temperature.")
    return np.round(means, 2)[group]


def _series_values(table: Table, curves: _Curves) -> Permeability:
    """From μ′ or |μ| with any measure of loss. Series values count before parallel ones."""
    frequency = np.unique(np.concatenate([curve.frequency for curve in curves.values()]))
    for is_parallel in (False, True):
        own = {kind: curve for (kind, parallel), curve in curves.items() if parallel == is_parallel}
        # A loss tangent is the same in series and in parallel.
        own |= {kind: curve for (kind, _), curve in curves.items() if kind not in (headings.REAL, headings.LOSS)}
        size = next((kind for kind in (headings.REAL, headings.MAGNITUDE) if kind in own), None)
        if size is None or len(own.keys() - {headings.REAL, headings.MAGNITUDE}) == 0:
            continue
        with np.errstate(divide="ignore", invalid="ignore"):
            real, loss = _real_and_loss(frequency, own, is_parallel)
        given = np.isfinite(real) | np.isfinite(loss)
        if np.isfinite(real).sum() < _FEWEST_ROWS or np.isfinite(loss).sum() < _FEWEST_ROWS:
            raise InputError(f"{table.path}: give mu' and the loss over the same range of frequency.")
        return Permeability(frequency[given], real[given], loss[given])
    raise _lacking(table)


def _real_and_loss(frequency: Array, curves: dict[str, _Curve], is_parallel: bool) -> tuple[Array, Array]:
    """In parallel, 1/μ = 1/μp′ + j/μp″, so that tan δ = μp′/μp″ and μ′ = μp′/(1 + tan² δ)."""

    def at_own_rows(kind: str) -> Array:
        values = np.full(len(frequency), np.nan)
        values[np.searchsorted(frequency, curves[kind].frequency)] = curves[kind].values
        return values

    def between_rows(kind: str) -> Array:
        return np.interp(np.log(frequency), np.log(curves[kind].frequency), curves[kind].values, np.nan, np.nan)

    def positive(loss: Array) -> Array:
        return -loss if np.nansum(loss) < 0 else loss  # Some tools list Im μ = −μ″.

    has_real = headings.REAL in curves
    if has_real and headings.LOSS in curves and not is_parallel:
        return at_own_rows(headings.REAL), positive(at_own_rows(headings.LOSS))
    size = between_rows(headings.REAL if has_real else headings.MAGNITUDE)
    if headings.LOSS in curves:
        loss = positive(between_rows(headings.LOSS))
        tangent = size / loss if is_parallel else loss / np.sqrt(size**2 - loss**2)
    elif headings.TANGENT in curves:
        tangent = positive(between_rows(headings.TANGENT))
    elif headings.QUALITY in curves:
        tangent = 1 / between_rows(headings.QUALITY)
    elif headings.ANGLE in curves:
        tangent = np.tan(positive(between_rows(headings.ANGLE)))
    else:
        tangent = between_rows(headings.LOSS_FACTOR) * size
    secant = np.hypot(1, tangent)
    real = size / secant
    if has_real:
        real = size / secant**2 if is_parallel else size
    return real, real * tangent


def _lacking(table: Table) -> InputError:
    found = ", ".join(table.header)
    return InputError(f"{table.path} needs the columns frequency (Hz), mu' and mu'' (or tan delta), and has {found}.")
