"""Rows that should be one sweep over frequency, and what to do where they are not."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import InputError, warn
from emdesign.tables.table import Table

# Two readings at one frequency, as where the segments of a sweep meet, differ by noise. More than this is not noise.
_REPEATABILITY = 0.05
# The names of columns that say under which conditions, or on what, a row was measured.
_CONDITION = re.compile(
    r"(^|[\W_])(temp\w*|bias|[ivhb]_?dc|dc|sample|material|grade|part|dut|turns|flux|field|amplitude)($|[\W_])"
    r"|^[thb]$"
)


def frequencies_of(table: Table, column: int, axes: Sequence[int], filled: Array) -> Array:
    """In hertz, for each row: from the nearest column of frequencies to the left of `column`, or else from the first.

    Args:
        table: It may hold several curves side by side, each with frequencies of its own.
        column: Of the curve's values.
        axes: The columns of frequencies.
        filled: Which rows hold a value, and so must have a frequency.
    """
    axis = max((axis for axis in axes if axis < column), default=axes[0])
    frequency = table.numbers(axis, "Hz", blanks=True)
    check_frequencies(table, frequency, filled)
    return frequency


def check_frequencies(table: Table, frequency: Array, filled: Array) -> None:
    """Refuse a row that is `filled`, and whose frequency is missing or negative."""
    if (wrong := filled & ~(frequency >= 0)).any():
        raise table.error_at(wrong.argmax(), "the frequency is empty or negative.")


def check_one_sweep(table: Table, frequency: Array, used: Collection[int]) -> None:
    """Refuse a table that holds sweeps for several temperatures, biases or samples. Name what drifts in one sweep.

    Args:
        table: The rows of one curve.
        frequency: Of each row.
        used: The columns that the caller reads.
    """
    steps = np.diff(frequency)
    is_one_pass = (steps > 0).all() or (steps < 0).all()
    thermometers = table.columns_in("°C")
    for column in range(len(table.header)):
        is_condition = _CONDITION.search(table.names[column]) or column in thermometers
        if column in used or not is_condition:
            continue
        values = list(dict.fromkeys(filter(None, table.text(column))))
        if len(values) < 2:
            continue
        change = f"{table.header[column]} changes from {values[0]} to {values[-1]}"
        if not is_one_pass:
            raise InputError(f"{table.path} holds several sweeps: {change}. Keep the rows of one.")
        warn(f"{table.path.name}: {change} during the sweep. All rows are used as they are.")


def in_rising_order(path: Path, frequency: Array, values: Array, floor: float = 0.0) -> tuple[Array, Array]:
    """Each frequency once, with the mean of its readings. Readings that disagree are refused.

    Args:
        path: Names the file in a message.
        frequency: (rows,), in any order.
        values: (rows, ...).
        floor: The size below which values are compared with it, and not with each other.
    """
    distinct, first, place, counts = np.unique(frequency, return_index=True, return_inverse=True, return_counts=True)
    if len(distinct) == len(frequency):
        return distinct, values[first]
    flat = values.reshape(len(values), -1)
    earliest = flat[first][place]
    differences = np.abs(flat - earliest).max(axis=1)
    sizes = np.maximum(np.abs(earliest).max(axis=1), floor)
    if (disagree := differences > _REPEATABILITY * sizes).any():
        where = units.show(frequency[disagree][0], "Hz")
        raise InputError(f"{path} gives different values at {where}. If it holds several sweeps, keep one.")
    if differences.any():
        where = units.show(frequency[differences > 0][0], "Hz")
        warn(f"{path.name}: readings at the same frequency are averaged, the first of them at {where}.")
    sums = np.zeros((len(distinct), flat.shape[1]), flat.dtype)
    np.add.at(sums, place, flat)
    return distinct, (sums / counts[:, None]).reshape(len(distinct), *values.shape[1:])
