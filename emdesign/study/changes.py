"""What `--set`, and its counterparts in Python, change in a study's tables."""

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from emdesign.errors import InputError
from emdesign.study.document import TABLES, Document, as_document

# Keys that say the same thing, with their table. To set one takes the other away.
_RIVALS = (
    ("optimize", "minimize", "maximize"),
    ("operating_point", "current_rms", "current_peak_to_peak"),
    ("operating_point", "temperature", "ambient_temperature"),
)
# The keys of a filter's part that hold several values, and the names of those as variables.
_LISTS = {"position": ("x", "y"), "loop": ("loop_width", "loop_height"), "body": ()}


def changed(document: Document, changes: Iterable[tuple[str, Any]]) -> Document:
    """A copy of the tables, with each key set to its value."""
    document, changes = _copy(document), list(changes)
    keys = {key.casefold() for key, _ in changes}
    for table, *pair in _RIVALS:
        for key, rival in (pair, pair[::-1]):
            if table in document and keys & {key, f"{table}.{key}", f"variables.{key}"}:
                for place in (table, "variables", "links"):
                    _drop(document.get(place, {}), rival)
    for key, value in changes:
        _change(document, _of_part(document, key), value)
    return as_document(document)


def parse_change(setting: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML or, failing that, a text that needs no quotation marks."""
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not key or not equals or not text:
        raise InputError(f"--set {setting} must be KEY=VALUE, such as --set wire_radius=2mm.")
    if key.casefold() == "title" and text[0] != '"':
        return key, text
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        # A shell strips the quotation marks from ["1 mm", "2 mm"].
        if text.startswith("[") or key.casefold().endswith(("models", "model", "metrics")):
            return key, [word.strip(" \"'") for word in re.split(r",(?![^(]*\))", text.strip("[]"))]
        return key, text


def _of_part(document: Document, key: str) -> str:
    """The key that "C1.esl" or "C1_position" stands for, if C1 is a filter's part. Any other is left as it is."""
    parts = document.get("filter", {}).get(_spelt(document.get("filter", {}), "parts"))
    found = re.fullmatch(r"(\w+)\.(\w+)", key) or re.fullmatch(r"(\w+)_(\w+)", key)
    if not (found and isinstance(parts, dict) and _spelt(parts, found[1]) in parts) or found[1].casefold() in TABLES:
        return key
    part, inner = found[1], found[2].casefold()
    if _spelt(document.get("variables", {}), key) in document.get("variables", {}):
        return key
    if inner not in _LISTS:
        return part if key.casefold().endswith(".value") else f"{part}_{found[2]}"
    for name in _LISTS[inner]:
        for table in ("variables", "links"):
            _drop(document.get(table, {}), f"{part}_{name}")
    return f"filter.parts.{part}.{inner}"


def _change(document: Document, key: str, value: Any) -> None:
    """Set a key, so that nothing that the study says elsewhere overrides it."""
    path = _path_of(document, key, value)
    table, name = path[0], path[-1]
    variables = document.get("variables", {})
    links = document.get("links", {})
    if table == "variables":
        if isinstance(value, list | dict):
            _drop(links, name)
    elif len(path) == 2 and table == "links":
        _drop(variables, name)
    elif len(path) == 2 and table in ("component", "operating_point"):
        is_varied = isinstance(variables.get(_spelt(variables, name)), list | dict)
        if not is_varied:
            _drop(variables, name)
        if _spelt(links, name) in links:
            path = ["variables", name]
    _put(document, path, value)


def _path_of(document: Document, key: str, value: Any) -> list[str]:
    """The tables that lead to a key. A bare name is fixed under [variables], which overrides a range or a link.

    A key within a material, a shape or a waveform belongs to the component's own tables. A name that [variables] has
    fixed for that material is moved there first, to be its base.
    """
    path = key.split(".")
    head, inner = path[0].casefold(), path[1:]
    if head in TABLES:
        if not inner and not isinstance(value, str if head == "title" else dict):
            raise InputError(f"--set {key} needs a key within it, such as --set optimize.seed=3.")
        # A variable's name may hold dots itself, as "C1.value" does.
        return [head, ".".join(inner)] if head in ("variables", "links") and inner else [head, *inner]
    is_within_a_table = head in ("core", "wire", "waveform") and inner
    if "component" in document and (head == "kind" or is_within_a_table or _is_inline_table(head, value)):
        table = "operating_point" if head == "waveform" else "component"
        fixed = _drop(document.get("variables", {}), head)
        if isinstance(fixed, str | int):
            _put(document, [table, path[0]], fixed)
        return [table, *path]
    return ["variables", key]


def _is_inline_table(key: str, value: Any) -> bool:
    """Whether a table describes one material, shape or waveform, and not a choice among several."""
    is_table = key in ("core", "wire", "shape", "waveform") and isinstance(value, dict)
    return is_table and not {"values", "catalogue"} & set(map(str.casefold, value))


def _put(table: Document, path: list[str], value: Any) -> None:
    for written in path[:-1]:
        name = _spelt(table, written)
        if not isinstance(table.get(name), dict):
            # To change one figure of a named material keeps its others.
            table[name] = {"base": table[name]} if name in table and name.casefold() in ("core", "wire") else {}
        table = table[name]
    _drop(table, path[-1])
    table[path[-1]] = value


def _spelt(table: Document, key: str) -> str:
    return next((name for name in table if name.casefold() == key.casefold()), key)


def _drop(table: Document, key: str) -> Any:
    return table.pop(_spelt(table, key), None)


def _copy(table: Any) -> Any:
    """Of the tables alone: a user's function or DataFrame within them stays itself."""
    return {key: _copy(value) for key, value in table.items()} if isinstance(table, dict) else table
