"""The array type of all annotations. Shapes stand in the docstrings."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Number = Any  # a float, or an array of them
