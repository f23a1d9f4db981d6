"""Values as SPICE writes them: 4.7uF, 4k7, or arithmetic on such values and on parameters. Text is in lower case."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from emdesign.errors import InputError

_LONGEST = 500  # characters, which keeps the parser's recursion shallow
_SUFFIXES = {
    "t": 1e12,
    "g": 1e9,
    "meg": 1e6,
    "k": 1e3,
    "mil": 25.4e-6,
    "m": 1e-3,
    "u": 1e-6,
    "n": 1e-9,
    "p": 1e-12,
    "f": 1e-15,
}
_NUMBER = re.compile(
    r"""(?<![\w.])
    (?P<digits>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)
    (?P<suffix>meg|mil|[tgkmunpf])?
    [a-z]*  # a unit, which is ignored
    (?![\w.])""",
    re.VERBOSE,
)
# The RKM code, in which the suffix stands for the decimal point. An r scales nothing.
_RKM = re.compile(r"(?<![\w.])(\d+)(meg|[tgkmunpfr])(\d+)")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def spice_number(text: str, parameters: Mapping[str, float]) -> float:
    """The value of `text`, which may stand in braces or quotes and use the `parameters`."""
    names = {"pi": math.pi, **parameters}

    def value(node: ast.AST) -> Any:
        match node:
            case ast.BinOp(left, operation, right):
                return _OPERATORS[type(operation)](value(left), value(right))
            case ast.UnaryOp(operation, operand):
                return _OPERATORS[type(operation)](value(operand))
            case ast.Constant(float(number)):
                return number
            case ast.Name(name):
                return names[name]
        raise SyntaxError

    if len(text) > _LONGEST:
        raise InputError(f"{text[:60]!r} is beyond the limit of {_LONGEST} characters for a value.")
    plain = _RKM.sub(r"\1.\3\2", text.strip("{}' "))
    plain = _NUMBER.sub(_scaled, plain).replace("^", "**")
    try:
        return float(value(ast.parse(plain, mode="eval").body))
    except (ArithmeticError, KeyError, SyntaxError, TypeError, ValueError):
        raise InputError(f"{text[:60]!r} is no number, nor arithmetic on numbers and parameters.") from None


def _scaled(number: re.Match[str]) -> str:
    return repr(float(number["digits"]) * _SUFFIXES.get(number["suffix"], 1.0))
