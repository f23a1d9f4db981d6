"""A JSON Schema of the study file, from the same dataclasses that read it. Editors complete keys with it."""

from typing import Any

from emdesign import materials
from emdesign.filters.places import PlaceTable, ShapeTable
from emdesign.filters.settings import FilterTable
from emdesign.geometries import KINDS
from emdesign.keys import json_schema
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.samples import CalibrationSettings
from emdesign.operation.tolerances import CoreTolerances
from emdesign.optimize.methods import METHODS
from emdesign.sampling import PLANS
from emdesign.solvers.registry import MODELS
from emdesign.study.parameters import parameters_of
from emdesign.study.settings import Band, OptimizeSettings, SweepSettings
from emdesign.user_models.table import TableSettings

Schema = dict[str, Any]

_TABLES = {
    "operating_point": OperatingPoint,
    "calibration": CalibrationSettings,
    "filter": FilterTable,
    "table": TableSettings,
    "optimize": OptimizeSettings,
    "sweep": SweepSettings,
    "band": Band,
}


def schema() -> Schema:
    kinds = [
        {
            "if": {"properties": {"kind": {"const": name}}},
            "then": _table(kind, kind={"const": name}, **_tolerances(kind)),
        }
        for name, kind in KINDS.items()
    ]
    properties: Schema = {
        "title": {"type": "string"},
        "component": {"properties": {"kind": {"enum": list(KINDS)}}, "required": ["kind"], "allOf": kinds},
        "variables": {"type": "object", "description": "name = [low, high], { values = [...] } or { series, range }"},
        "links": {"type": "object", "additionalProperties": {"type": "string"}},
        "models": {"type": "object", "additionalProperties": {"type": "object"}},
    } | {name: _table(table) for name, table in _TABLES.items()}
    properties["filter"]["properties"]["parts"] = _tables_with(PlaceTable, ShapeTable)
    properties["filter"]["properties"]["catalogue"] = _tables_with(ShapeTable)
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "emdesign study"}
    return head | {"type": "object", "properties": properties, "additionalProperties": False}


def _table(table: type, **more: Schema) -> Schema:
    described = json_schema(parameters_of(table))
    for name, words in _examples().items():
        if name in described["properties"]:
            _suggest(described["properties"][name], words)
    described["properties"] |= more
    return described


def _tables_with(*keys: type) -> Schema:
    """Tables under names of the user's own, each with these keys among others."""
    known = {name: each for table in keys for name, each in json_schema(parameters_of(table))["properties"].items()}
    return {"type": "object", "additionalProperties": {"type": "object", "properties": known}}


def _tolerances(kind: Any) -> dict[str, Schema]:
    properties: dict[str, Schema] = json_schema(CoreTolerances.parameters(kind))["properties"]
    return properties


def _examples() -> dict[str, list[str]]:
    """The names that an editor offers for each key."""
    models = sorted(MODELS)
    return {
        "core": ["air", *materials.cores()],
        "wire": list(materials.CONDUCTORS),
        "method": list(METHODS),
        "plan": list(PLANS),
        "model": models,
        "models": models,
    }


def _suggest(described: Schema, words: list[str]) -> None:
    """Offer the words wherever a text may stand: alone, or in a list."""
    if described.get("type", "string") == "string" and "anyOf" not in described:
        described["examples"] = words
    for inner in (*described.get("anyOf", ()), *([described["items"]] if "items" in described else ())):
        _suggest(inner, words)
