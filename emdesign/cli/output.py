"""What the terminal shows. Results go to standard output; progress and warnings to standard error."""

import json
import math
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from emdesign.errors import InputWarning

PLAIN_EVERY = 10.0  # seconds between lines of progress in a log file
_input_warnings: list[str] = []


def show_input_warnings() -> None:
    """From now on, what readers say of a user's files is printed once, and listed by `print_json`."""
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        if category is not InputWarning:
            show_others(message, category, *place, **options)
        elif str(message) not in _input_warnings:
            _input_warnings.append(str(message))
            print_warnings([str(message)])

    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = show


def print_json(content: Mapping[str, Any]) -> None:
    if _input_warnings:
        content = {**content, "warnings": [*_input_warnings, *content.get("warnings", ())]}
    print(json.dumps(_strict(content), allow_nan=False))


def job_facts(done: Any) -> dict[str, Any]:
    """What the JSON of a run, a sweep and a comparison all end with."""
    return {"evaluations": done.evaluations, "warnings": done.warnings, "seconds": done.seconds, "report": done.report}


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(each) for key, each in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def print_values(heading: str, values: Mapping[str, Any], units: Mapping[str, str]) -> None:
    from emdesign.report.values import rows_of

    print_rows(heading, rows_of(values, units))


def print_rows(heading: str, rows: Sequence[Sequence[str]]) -> None:
    if rows:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(plain(heading))
        for row in rows:
            print(plain("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())
        print()


def print_sentences(*sentences: str) -> None:
    """Those that are not empty, as one paragraph."""
    if any(sentences):
        print(*map(plain, filter(None, sentences)), sep="\n", end="\n\n")


def plain(text: str) -> str:
    """Without the control characters by which a user's text could steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_warnings(texts: Iterable[str]) -> None:
    for warning in texts:
        print(f"warning: {plain(warning)}", file=sys.stderr)


@contextmanager
def progress(label: str) -> Iterator[Any]:
    """A live bar in a terminal, and now and then a line elsewhere."""
    try:
        with (_bar if sys.stderr.isatty() else _lines)(label) as update:
            yield update
    except KeyboardInterrupt:
        print("Stopped. The solves so far are kept: the same command goes on from here.", file=sys.stderr)
        raise SystemExit(1) from None


@contextmanager
def _bar(label: str) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    remark = TextColumn("{task.fields[remark]}", markup=False)
    columns = label, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), remark, TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task(label, total=None, remark="")

        def update(done: int, total: int | None, remark: str) -> None:
            bar.columns = columns if total else columns[:-1]
            bar.update(task, completed=done, total=total, remark=f"{done}/{total}, time left" if total else remark)

        yield update


@contextmanager
def _lines(label: str) -> Iterator[Any]:
    last, before = time.monotonic(), None

    def update(done: int, total: int | None, remark: str) -> None:
        nonlocal last, before
        now = time.monotonic()
        if not (total or remark):
            return
        if before is None:
            last, before = now, done
            print(f"{label}: {f'{total} designs' if total else remark}", file=sys.stderr)
        elif now - last >= PLAIN_EVERY and done > before:
            if total:
                seconds_each = (now - last) / (done - before)
                remark = f"{done} of {total}, {(total - done) * seconds_each:.0f} s left"
            print(f"{label}: {remark}", file=sys.stderr)
            last, before = now, done

    yield update
