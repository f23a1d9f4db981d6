"""Writes api.md beside this file, from the docstrings of the names that users may rely on."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

INTRODUCTION = """\
# Python API reference

This page is made from the docstrings, by `python docs/make_api.py`. For a tour with examples, see [Python](python.md).
Plain numbers are in SI units. Shapes of arrays are given in brackets, with F for frequencies and W for windings.
"""


def public(module: str) -> list[str]:
    return [f"{module}:{name}" for name in import_module(f"emdesign.{module}").__all__]


# Each entry is "module:name" within emdesign. After a class come the members to list, or * for all of its own.
CHAPTERS = {
    "Studies": [":load_study", "api:Study *", ":minimize"],
    "What a study returns": [
        "study.subject:Evaluation model design network",
        "operation.subject:ComponentEvaluation component response extremes",
        "filters.evaluation:FilterEvaluation scattering emission couplings",
        "filters.coupling_costs:CouplingCost",
        "filters.emission_spectrum:EmissionSpectrum",
        "jobs.result:Result bound runners_up easing active violated front history evaluation",
        "jobs.prospects:Alternative",
        "jobs.sweep:Sweep",
        "jobs.comparison:Comparison",
        "jobs.bench:Proposal",
    ],
    "Parts and their fields": [
        *(f"geometries:{name}" for name in ("Solenoid", "Choke", "ChokePair", "CoreSet", "BodyOfRevolution")),
        "geometries:RevolvedRegion",
        "geometries:RevolvedWinding",
        "geometries.catalogue:core_shape",
        "geometries:Assembly of_solid placed volume wire_length envelope_volume",
        "geometries:Pose at",
        "geometries.solids:block",
        "geometries.solids:can",
        ":read_step",
        ":solve",
        "solvers.registry:solve",
        "solvers:Response impedance resistances losses",
        *public("solvers.export"),
        "solvers.femm:available",
        "solvers.femm:write_lua",
    ],
    "Materials": [
        "materials:core_from",
        "materials:core_family",
        "materials:Core at permeability relative_permittivity loss_density",
        "materials.core_loss:loss_density",
        "materials.core_loss:triangle",
    ],
    "Measurements and networks": [
        *public("measurements"),
        "network.responses:insertion_loss",
        "network.responses:mixed_mode",
    ],
    "Sampling plans": public("sampling"),
    "Surrogates": public("surrogates"),
}
# Users are handed these, and never make one, so their constructors are not shown.
RETURNED = {
    "Study",
    "Evaluation",
    "ComponentEvaluation",
    "FilterEvaluation",
    "EmissionSpectrum",
    "CouplingCost",
    "Result",
}
RETURNED |= {"Alternative", "Sweep", "Comparison", "Proposal", "Response"}
HEADINGS = {"Args": "Argument | Meaning", "Attributes": "Attribute | Meaning", "Raises": "Raises | When"}


def markdown(docstring: str) -> str:
    """The docstring, with its Args, Attributes and Raises as tables."""
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        heading, _, body = paragraph.partition(":\n")
        if heading in HEADINGS:
            entries = (" ".join(entry.split()).partition(": ") for entry in re.split(r"\n(?= {4}\S)", body))
            rows = [f"| `{name}` | {text.replace('|', '&#124;')} |" for name, _, text in entries]
            paragraph = "\n".join([f"| {HEADINGS[heading]} |", "|---|---|", *rows])
        elif heading == "Returns":
            paragraph = "**Returns:** " + " ".join(body.split())
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def arguments(function: object) -> str:
    """Its signature without types, which the docstring gives in words."""
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for name, each in signature.parameters.items() if name != "self"]
    plain = [each if _is_plain(each.default) else each.replace(default=...) for each in parameters]
    return str(inspect.Signature(plain)).replace("=Ellipsis", "=…")


def _is_plain(default: object) -> bool:
    return default is inspect.Parameter.empty or isinstance(default, str | float | int | tuple | None)


def member(owner: type, name: str) -> str:
    found = getattr(owner, name)
    call = arguments(found) if callable(found) else ""
    return f"#### `{owner.__name__}.{name}{call}`\n\n{markdown(inspect.getdoc(found))}"


def entry(listed: str) -> str:
    path, *members = listed.split()
    module, name = path.split(":")
    module = f"emdesign.{module}".rstrip(".")
    found = resolve_name(f"{module}:{name}")
    if not callable(found):
        return ""
    if members == ["*"]:
        members = [name for name in vars(found) if not name.startswith("_")]
    call = "" if name in RETURNED else f"`{module}.{name}{arguments(found)}`"
    parts = [f"### {name}", call, markdown(inspect.getdoc(found)), *(member(found, each) for each in members)]
    return "\n\n".join(filter(None, parts))


def page() -> str:
    contents = " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in CHAPTERS)
    parts = [INTRODUCTION + "\n" + contents]
    for title, names in CHAPTERS.items():
        parts += [f"## {title}", *filter(None, map(entry, names))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
