"""What a study says about one design, however it is spelt, so that two forms of a study can be compared.

A statement is never stored. Both studies are read by the same release, so whatever a release changes in its classes,
its defaults or its catalogue, it changes on both sides.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from emdesign import units
from emdesign.errors import InputError
from emdesign.filters.metrics import FilterTable
from emdesign.jobs.stored_study import names_file
from emdesign.study.definition import Definition
from emdesign.study.parameters import Values, parameters_of
from emdesign.tables.headings import plain_name
from emdesign.writing import content_digest

ROUNDING = 1e-9  # by which two ways to write one number may differ

Statement = dict[str, Any]


def statement(study: Definition, design: Values, metrics: Collection[str] = ()) -> Statement:
    """The design's dimensions, materials, operating point and circuit, with all defaults filled in.

    Args:
        study: Its goals, models, ranges and band are left out.
        design: The variables' values.
        metrics: Those of a filter whose definitions count too.
    """
    values = study.space.values(design)
    # A variable that only serves a link counts through that link.
    parameters = study.subject.parameters or study.space.parameters
    said = {name: values.get(name, each.default) for name, each in parameters.items()}
    return {"kind": kind(study)} | said | study.subject.implied(values) | dict(_circuit(study, metrics))


def kind(study: Definition) -> str:
    """What the study designs, in a word."""
    if "filter" in study.document or "component" not in study.document:
        return next((table for table in ("filter", "table") if table in study.document), "user's model")
    return plain_name(str(_lower(study.document["component"])["kind"]))


def differences(then: Statement, now: Statement, unit_of: dict[str, str]) -> list[str]:
    """Each as a phrase, such as "turns was 12, and is now 10". `unit_of` gives the numbers' units."""
    names = ["kind"] if then["kind"] != now["kind"] else dict.fromkeys([*then, *now])
    found = []
    for name in names:
        if not same(then.get(name), now.get(name)):
            old, new = (_shown(each.get(name), unit_of.get(name, "")) for each in (then, now))
            found.append(f"{name} has changed" if old == new else f"{name} was {old}, and is now {new}")
    return found


def same(one: Any, other: Any, tolerance: float = ROUNDING) -> bool:
    """Whether two values of a parameter mean the same. A material's name is no part of its meaning."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=tolerance)
    return repr(_nameless(one)) == repr(_nameless(other))


def _nameless(value: Any) -> Any:
    named: Any = value
    return replace(named, name="") if is_dataclass(value) and hasattr(value, "name") else value


def _shown(value: Any, unit: str) -> str:
    if value is None or isinstance(value, int | float):
        return units.shown(value, unit, 6)
    return str(getattr(value, "name", "")) or (value if isinstance(value, str) else "another")


def _circuit(study: Definition, metrics: Collection[str]) -> Iterator[tuple[str, Any]]:
    """What [filter] says besides the values of its parts, which are parameters."""
    if "filter" not in study.document:
        return
    folder, table = study.space.folder, _lower(study.document["filter"])
    for name, parameter in parameters_of(FilterTable).items():
        if name not in ("parts", "metrics"):
            yield name, _plain(table.get(name, parameter.default), folder)
    parameters = {name.casefold() for name in study.subject.parameters}
    for part, written in table["parts"].items():
        others = {
            key: value
            for key, value in _lower(written).items()
            if key != "value" and f"{part.casefold()}_{key}" not in parameters
        }
        yield f"the part {part}", _plain(others, folder)
    for name, written in (table.get("metrics") or {}).items():
        if name in metrics or f"worst_case_{name}" in metrics:
            yield f"the metric {name}", _plain(written, folder)


def _plain(written: Any, folder: Path) -> Any:
    """Without what TOML leaves free: order, letter case, spacing and prefixes. A file stands for its contents."""
    if isinstance(written, dict):
        return sorted((key, _plain(value, folder)) for key, value in _lower(written).items())
    if isinstance(written, list | tuple):
        return [_plain(each, folder) for each in written]
    if not isinstance(written, str):
        return float(written) if isinstance(written, int) else written
    if names_file(written, folder):
        return [content_digest((folder / written).read_bytes())]
    try:
        return units.split(written)[0]
    except InputError:
        words = written.casefold().replace(",", " ").split()
        return [_plain(word, folder) for word in words] if words[1:] else written.strip().casefold()


def _lower(table: Values) -> dict[str, Any]:
    return {key.casefold(): value for key, value in table.items()}
