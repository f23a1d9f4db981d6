"""The array type of all annotations, and how to work through a long one. Shapes stand in the docstrings."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Number = Any  # a float, or an array of them

_IN_CACHE = 20_000  # numbers: a few arrays of so many stay in a processor's second-level cache


def pieces(count: int, cost: int, at_once: int = _IN_CACHE) -> Iterator[slice]:
    """Slices of `count` items that take `cost` numbers each, with about so many numbers `at_once` in each."""
    size = max(1, at_once // cost)
    return (slice(first, first + size) for first in range(0, count, size))
