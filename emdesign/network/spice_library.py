"""The text of a SPICE library, read into the flat list of one subcircuit's elements.

It may hold R, L, C, K, the linear E, F, G and H, voltage sources as ammeters, other subcircuits and parameters.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from emdesign.errors import InputError, unknown
from emdesign.network.spice_numbers import spice_number

GROUND = "0"
MOST_ELEMENTS = 400
_DEEPEST = 10  # subcircuits within each other: any deeper, and one uses itself
_OUTSIDE = ""  # the name of what stands in no subcircuit
_COMMENT = re.compile(r"(?m)^[ \t]*\*.*|;.*|[ \t]\$ .*")
_WORD = re.compile(r"(?:\{[^}]*\}|'[^']*'|[^\s,{])+")
_PARASITICS = {"rser", "rpar", "cpar"}  # LTspice's
_WITHOUT_EFFECT = {"ic", "tc", "tc1", "tc2"}  # on small signals at the nominal temperature
_CHANGING = (".if", ".inc", ".lib")  # Within a subcircuit they change its elements, and so are refused.
# How many nodes, and then how many names of other elements, stand before each kind's value.
_FORMS = {
    "r": (2, 0),
    "l": (2, 0),
    "c": (2, 0),
    "v": (2, 0),
    "k": (0, 2),
    "e": (4, 0),
    "g": (4, 0),
    "f": (2, 1),
    "h": (2, 1),
}


class SpiceElement(NamedTuple):
    kind: str
    name: str
    nodes: tuple[str, ...]
    refers_to: tuple[str, ...]
    value: float


class _Statement(NamedTuple):
    """One line with its continuations: the words that come first, and then any name=value."""

    words: list[str]
    assigned: dict[str, str]

    def __str__(self) -> str:
        assignments = [f"{name}={value}" for name, value in self.assigned.items()]
        return " ".join(self.words + assignments)


@dataclass
class _Definition:
    pins: list[str] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)
    statements: list[_Statement] = field(default_factory=list)


@dataclass(frozen=True)
class _Instance:
    """One use of a subcircuit. Its inner nodes and names get the `prefix`."""

    definition: _Definition
    pins: Mapping[str, str]  # the outer node at each
    parameters: Mapping[str, float]
    prefix: str = ""

    def node(self, word: str) -> str:
        word = _without_brackets(word)
        if word in self.pins:
            return self.pins[word]
        return GROUND if word in (GROUND, "gnd") else self.prefix + word


def _without_brackets(node: str) -> str:
    """They may group nodes, as in "E1 1 2 (3,4) 10"."""
    return node.strip("()")


def flattened_subcircuit(text: str, name: str = "") -> tuple[list[str], list[SpiceElement]]:
    """The pins and elements of the subcircuit of that `name`, or of the only one that no other uses."""
    definitions = _definitions(text)
    chosen = _chosen(definitions, name)
    definition = definitions[chosen]
    pins = definition.pins
    of_library = _evaluated(definitions[_OUTSIDE].parameters, {})
    parameters = _evaluated(definition.parameters, of_library)
    outermost = _Instance(definition, {pin: pin for pin in pins}, parameters)
    elements = list(islice(_flattened(outermost, definitions), MOST_ELEMENTS + 1))
    if len(elements) > MOST_ELEMENTS:
        raise InputError(f"{chosen} is beyond the limit of {MOST_ELEMENTS} elements.")
    for label, count in Counter(element.name for element in elements).items():
        if count > 1:
            raise InputError(f"{chosen} has {count} elements of the name {label}.")
    if len(pins) < 2 or GROUND in pins or not elements:
        raise InputError(f"{chosen} needs elements, and two or more pins other than 0.")
    return pins, elements


def _statements(text: str) -> Iterator[_Statement]:
    """In lower case, and without comments."""
    text = text.casefold().replace("μ", "u")  # Case folding has made the micro sign a Greek letter.
    lines = [line.strip() for line in _COMMENT.sub("", text).splitlines()]
    continued = "\n".join(filter(None, lines)).replace("\n+", " ")
    for line in continued.splitlines():
        spaced = " ".join(line.replace("params:", " ").split())
        statement = _Statement([], {})
        name = None
        for word in _WORD.findall(re.sub(" ?= ?", "=", spaced)):
            if "=" in word:
                name, value = word.split("=", 1)
                statement.assigned[name] = value
            elif name is None:
                statement.words.append(word)
            else:
                statement.assigned[name] += f" {word}"  # A value runs on to the next name, as in "a=2 * b".
        if statement.words:
            yield statement


def _definitions(text: str) -> dict[str, _Definition]:
    definitions = {_OUTSIDE: _Definition()}
    opened = [_OUTSIDE]
    for statement in _statements(text):
        current = definitions[opened[-1]]
        match statement.words:
            case [".subckt", name, *pins]:
                definitions[name] = _Definition([_without_brackets(pin) for pin in pins], statement.assigned)
                opened.append(name)
            case [".ends", *_]:
                opened = opened[:-1] or [_OUTSIDE]
            case [".param", *_]:
                current.parameters |= statement.assigned
            case [label, *_] if not label.startswith(".") or label.startswith(_CHANGING):
                current.statements.append(statement)
    return definitions


def _chosen(definitions: Mapping[str, _Definition], name: str) -> str:
    statements = [statement for each in definitions.values() for statement in each.statements]
    used = {words[-1] for words, _ in statements if words[0].startswith("x")}
    outermost = [each for each in definitions if each != _OUTSIDE and each not in used]
    if not name and len(outermost) != 1:
        held = ", ".join(outermost[:8]) or "none"
        raise InputError(f'it needs one .subckt, or name = "…" to choose one. It holds: {held}.')
    chosen = name.casefold() or outermost[0]
    if chosen not in definitions:
        raise unknown("subcircuit", name, outermost[:30])
    return chosen


def _flattened(instance: _Instance, definitions: Mapping[str, _Definition]) -> Iterator[SpiceElement]:
    for statement in instance.definition.statements:
        if statement.words[0].startswith("x"):
            yield from _flattened(_inner_instance(statement, instance, definitions), definitions)
        else:
            element = _element(statement, instance)
            given = _PARASITICS & statement.assigned.keys()
            parasitics = {key: spice_number(statement.assigned[key], instance.parameters) for key in given}
            yield from _with_parasitics(element, parasitics)


def _inner_instance(statement: _Statement, outer: _Instance, definitions: Mapping[str, _Definition]) -> _Instance:
    """Of a line "Xlabel nodes… name parameter=value…"."""
    label, nodes, name = statement.words[0], statement.words[1:-1], statement.words[-1]
    definition = definitions.get(name, _Definition())
    is_too_deep = outer.prefix.count(".") >= _DEEPEST
    if not definition.statements or len(definition.pins) != len(nodes) or is_too_deep:
        raise InputError(f"{label} uses a subcircuit that is missing, has other pins, or uses itself.")
    if "m" in statement.assigned and "m" not in definition.parameters:
        raise InputError(f"{label} has the multiplier m, which is not read. Write each copy on a line of its own.")
    passed = {key: spice_number(text, outer.parameters) for key, text in statement.assigned.items()}
    defaults = {key: text for key, text in definition.parameters.items() if key not in passed}
    parameters = _evaluated(defaults, {**outer.parameters, **passed})
    pins = dict(zip(definition.pins, map(outer.node, nodes), strict=True))
    return _Instance(definition, pins, parameters, f"{outer.prefix}{label}.")


def _element(statement: _Statement, instance: _Instance) -> SpiceElement:
    label, *words = statement.words
    kind = label[0]
    node_count, name_count = _FORMS.get(kind, (0, 0))
    nodes, rest = words[:node_count], words[node_count:]
    names, values = rest[:name_count], rest[name_count:]
    if kind == "v":
        values = ["0"]  # It is at rest for small signals.
    is_linear = kind in _FORMS and len(nodes) == node_count and len(values) == 1
    if not is_linear or statement.assigned.keys() - _PARASITICS - _WITHOUT_EFFECT:
        raise InputError(
            f"{str(statement)[:60]!r} is no linear element with one value. Use the maker's linear model, or its "
            "Touchstone file."
        )
    return SpiceElement(
        kind,
        instance.prefix + label,
        nodes=tuple(map(instance.node, nodes)),
        refers_to=tuple(instance.prefix + name for name in names),
        value=spice_number(values[0], instance.parameters),
    )


def _with_parasitics(element: SpiceElement, parasitics: Mapping[str, float]) -> Iterator[SpiceElement]:
    for kind, key in ("r", "rpar"), ("c", "cpar"):
        if parasitics.get(key):
            yield SpiceElement(kind, f"{element.name} {key}", element.nodes, (), parasitics[key])
    if parasitics.get("rser"):
        first, second = element.nodes[:2]
        joint = f"{element.name} rser"
        yield SpiceElement("r", joint, (joint, second), (), parasitics["rser"])
        element = element._replace(nodes=(first, joint, *element.nodes[2:]))
    yield element


def _evaluated(parameters: Mapping[str, str], outer: Mapping[str, float]) -> dict[str, float]:
    """The `outer` parameters and these, each of which may use those before it."""
    known = dict(outer)
    for name, text in parameters.items():
        known[name] = spice_number(text, known)
    return known
