"""Objectives, constraints and links: arithmetic on names and quantities, checked for its dimensions.

Python's parser builds the tree. Only the nodes listed here are followed, and nothing is ever executed.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from emdesign import units
from emdesign.errors import InputError
from emdesign.study.parameters import Values, spelling

LONGEST = 500  # characters
DECIBEL_SIZE = 10.0  # what a constraint's violation is measured in, where its unit is dB
EQUAL_WITHIN = 1e-3  # of the limit: the slack that "==" allows

# Masses are held in grams and densities in kg/m³. So the two have a base each, and no expression can mix them up.
_BASES = ("m", "V", "A", "s", "K", "g", "kg", "rad", "dB")
_POWERS: dict[str, dict[str, int]] = {base: {base: 1} for base in _BASES} | {
    "": {},
    "m²": {"m": 2},
    "m³": {"m": 3},
    "Hz": {"s": -1},
    "Ω": {"V": 1, "A": -1},
    "H": {"V": 1, "A": -1, "s": 1},
    "F": {"V": -1, "A": 1, "s": 1},
    "W": {"V": 1, "A": 1},
    "T": {"V": 1, "s": 1, "m": -2},
    "W/m³": {"V": 1, "A": 1, "m": -3},
    "m³/F": {"m": 3, "V": 1, "A": -1, "s": -1},
    "S/m": {"V": -1, "A": 1, "m": -1},
    "A/m": {"A": 1, "m": -1},
    "m/s": {"m": 1, "s": -1},
    "kg/m³": {"kg": 1, "m": -3},
    "K/W": {"K": 1, "V": -1, "A": -1},
    "W/(m·K)": {"V": 1, "A": 1, "m": -1, "K": -1},
    "°C": {"K": 1},
    "dBµV": {"dB": 1},
}
# What counts as a large miss of a limit of zero.
_TYPICAL = {"H": 1e-6, "F": 1e-9, "m": 1e-3, "m³": 1e-6, "Hz": 1e6, "K": 10.0, "°C": 10.0}

# A number, any unit after it, and any "/word" after that.
_QUANTITY = re.compile(
    r"(?<![\w.])((?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?)(\s*(?:[^\W\d]|[°%])\w*(?:\^[23])?)?(/\w+(?:\^[23])?)?"
)
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*"})
_MARK = "name_"  # is put before every name, which may be one of Python's own words, such as "yield"
_ARITHMETIC = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power}
_FUNCTIONS: dict[str, Any] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
}


@dataclass(frozen=True)
class Expression:
    """Takes numbers or arrays by name."""

    text: str
    names: frozenset[str]
    dimension: tuple[float, ...]
    function: Callable[[Values], Any]
    own_unit: str = ""  # of a lone name or quantity. Its dimension alone could not tell °C from K.

    def __call__(self, values: Values) -> Any:
        with np.errstate(all="ignore"):
            return self.function(values)

    @property
    def unit(self) -> str:
        """Its SI unit, or "" if it has none with a name."""
        if self.own_unit == "°C":
            return self.own_unit
        return next((unit for unit in _POWERS if dimension(unit) == self.dimension), "")


@dataclass(frozen=True)
class Constraint:
    """`smaller` ≤ `larger`, give or take `slack` of their size."""

    smaller: Expression
    larger: Expression
    slack: float = 0.0
    rising: bool = True  # whether it was written with the smaller side first

    @property
    def names(self) -> frozenset[str]:
        return self.smaller.names | self.larger.names

    @property
    def measured(self) -> Expression:
        """The side that the design changes; where both do, the one written first."""
        return self.smaller if self.smaller.names and (self.rising or not self.larger.names) else self.larger

    @property
    def text(self) -> str:
        if self.measured is self.smaller:
            return f"{self.smaller.text} <= {self.larger.text}"
        return f"{self.larger.text} >= {self.smaller.text}"

    def violation(self, values: Values) -> Any:
        """Relative to the limit, and positive where the constraint is not met."""
        smaller, larger = self.smaller(values), self.larger(values)
        unit = self.measured.unit
        if unit == "dB":
            size = DECIBEL_SIZE
        elif self.smaller.names and self.larger.names:
            size = np.maximum((abs(smaller) + abs(larger)) / 2, 1e-300)
        else:
            size = abs(larger if self.smaller.names else smaller) or _TYPICAL.get(unit, 1.0)
        return (smaller - larger) / size - self.slack


def dimension(unit: str) -> tuple[float, ...]:
    return tuple(float(_POWERS[unit].get(base, 0)) for base in _BASES)


def parse_expression(text: str, known: Mapping[str, str]) -> Expression:
    """`known` gives the unit of every name that may be used."""
    return _parse(text, known, lambda reader, tree: reader.read(tree))


def parse_constraints(text: str, known: Mapping[str, str]) -> list[Constraint]:
    """One constraint for each comparison of a chain such as "2.5 uH <= inductance <= 3.5 uH"."""
    return _parse(text, known, lambda reader, tree: reader.comparisons(tree))


def _parse(text: str, known: Mapping[str, str], read: Callable[["_Reader", ast.expr], Any]) -> Any:
    if len(text) > LONGEST:
        raise InputError(f'"{text[:30]}…" is longer than the limit of {LONGEST} characters.')
    reader = _Reader(known)
    try:
        return read(reader, reader.tree(text))
    except (SyntaxError, RecursionError):
        raise InputError(f'"{text}" cannot be read. Write it like "loss / volume" or "inductance >= 2 uH".') from None
    except InputError as error:
        raise InputError(f'"{text}": {error}') from None


class _Reader:
    def __init__(self, known: Mapping[str, str]) -> None:
        self.known = known
        self.quantities: dict[str, Expression] = {}

    def tree(self, text: str) -> ast.expr:
        """Of a text as engineers write it, once that is put in Python's syntax."""
        plain = text.strip().translate(_SIGNS)
        plain = re.sub(r"(?<![<>=!])=(?![=<>])", "==", plain)
        plain = re.sub(r"\|([^|]+)\|", r"abs(\1)", plain)
        plain = _QUANTITY.sub(self.set_aside, plain)
        plain = plain.replace("^", "**")
        plain = re.sub(r"(?<![\w.])(?=[^\W\d_])", _MARK, plain)
        return ast.parse(plain, mode="eval").body

    def set_aside(self, match: re.Match[str]) -> str:
        """Swap a quantity for a name. What follows a slash belongs to the unit unless it is a name: "2 W/volume"."""
        _, written_unit, divisor = match.groups("")
        if written_unit and divisor[1:].partition("^")[0] not in self.known:
            divisor = ""
        text = match[0].removesuffix(divisor)
        try:
            value, unit = units.split(text)
        except InputError as error:
            raise InputError(f"{text} {error}") from None
        name = f"_{len(self.quantities)}_"
        self.quantities[name] = Expression(text, frozenset(), dimension(unit), lambda _: value, unit)
        return name + _QUANTITY.sub(self.set_aside, divisor)

    def text(self, node: ast.expr) -> str:
        written = ast.unparse(node).replace(_MARK, "").replace(" ** ", "^")
        return re.sub(r"\b_\d+_\b", lambda match: self.quantities[match[0]].text, written)

    def comparisons(self, node: ast.expr) -> list[Constraint]:
        if not isinstance(node, ast.Compare):
            raise InputError('a constraint compares, as "inductance >= 2.5 uH" does.')
        found = []
        sides = [self.read(side) for side in (node.left, *node.comparators)]
        for relation, (left, right) in zip(node.ops, pairwise(sides), strict=True):
            _common_dimension([left, right])
            if not left.names | right.names:
                raise InputError(f"{left.text} and {right.text} are both fixed. Name a metric or a variable.")
            if isinstance(relation, ast.Eq):
                found += [Constraint(left, right, EQUAL_WITHIN), Constraint(right, left, EQUAL_WITHIN, rising=False)]
            elif isinstance(relation, ast.Lt | ast.LtE):
                found.append(Constraint(left, right))
            elif isinstance(relation, ast.Gt | ast.GtE):
                found.append(Constraint(right, left, rising=False))
            else:
                raise InputError("compare with <=, >= or ==.")
        lows = [each.smaller for each in found if not each.smaller.names]
        highs = [each.larger for each in found if not each.larger.names]
        if len(sides) == 3 and lows and highs and lows[0]({}) > highs[0]({}):
            raise InputError(f"the limits are reversed: nothing is above {lows[0].text} and below {highs[0].text}.")
        return found

    def read(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(id=name) if name in self.quantities:
                return self.quantities[name]
            case ast.Name() | ast.Attribute() if re.fullmatch(r"[\w.]+", self.text(node)):
                if self.text(node) == "pi" and "pi" not in self.known:
                    return Expression("pi", frozenset(), dimension(""), lambda _: np.pi)
                name = spelling("metric or variable", self.text(node), self.known)
                unit = self.known[name]
                return Expression(name, frozenset([name]), dimension(unit), operator.itemgetter(name), unit)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                term = self.read(operand)
                signed = np.negative if isinstance(sign, ast.USub) else np.positive
                return self._apply(node, signed, [term], term.dimension)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                terms = [self.read(left), self.read(right)]
                return self._apply(node, _ARITHMETIC[type(op)], terms, _combined_dimension(op, *terms))
            case ast.Call(func=ast.Name() as function, args=[_, *_] as args, keywords=[]):
                name = spelling("function", self.text(function), _FUNCTIONS)
                terms = [self.read(each) for each in args]
                return self._apply(node, _FUNCTIONS[name], terms, _function_dimension(name, terms))
        raise InputError(f"only names, quantities, + - * / ^ and {', '.join(_FUNCTIONS)} may be used.")

    def _apply(self, node: ast.expr, function: Any, terms: list[Expression], powers: tuple[float, ...]) -> Expression:
        names = frozenset().union(*(term.names for term in terms))
        return Expression(self.text(node), names, powers, lambda at: function(*(term.function(at) for term in terms)))


def _common_dimension(terms: list[Expression]) -> tuple[float, ...]:
    """Zero needs no unit. Where a name and a quantity differ, the quantity is taken to be at fault."""
    named = [term for term in terms if term.names]
    nonzero = [term for term in terms if not term.names and term({})]
    first, *others = named + nonzero or terms
    for other in others:
        if other.dimension != first.dimension:
            fault = "the wrong unit" if any(other.dimension) else "no unit"
            unnamed = "has another" if any(first.dimension) else "has none"
            kind = f"is in {first.unit}" if first.unit else unnamed
            raise InputError(f"{other.text} has {fault}: {first.text} {kind}.")
    return first.dimension


def _combined_dimension(op: ast.operator, left: Expression, right: Expression) -> tuple[float, ...]:
    if isinstance(op, ast.Add | ast.Sub):
        return _common_dimension([left, right])
    if isinstance(op, ast.Pow):
        if any(right.dimension) or (right.names and any(left.dimension)):
            raise InputError(f"the power {right.text} must be a plain number.")
        return tuple(power * float(right({})) if power else 0.0 for power in left.dimension)
    sign = 1 if isinstance(op, ast.Mult) else -1
    return tuple(a + sign * b for a, b in zip(left.dimension, right.dimension, strict=True))


def _function_dimension(name: str, terms: list[Expression]) -> tuple[float, ...]:
    takes_several = name in ("min", "max")
    if takes_several and len(terms) == 1:
        raise InputError(f"{name} takes two terms or more, with a space after each comma.")
    if not takes_several and len(terms) > 1:
        raise InputError(f"{name} takes one term.")
    powers = _common_dimension(terms)
    if name in ("abs", "min", "max"):
        return powers
    if name == "sqrt":
        return tuple(power / 2 for power in powers)
    if any(powers) and not (name in ("sin", "cos") and powers == dimension("rad")):
        raise InputError(f"{name} needs a plain number. Divide {terms[0].text} by a quantity of its kind.")
    return dimension("")
