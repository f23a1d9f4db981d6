"""The section of a hollow cylinder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rectangle:
    """In the half-plane of r and z."""

    inner: float
    outer: float
    bottom: float
    top: float

    @property
    def width(self) -> float:
        return self.outer - self.inner

    @property
    def height(self) -> float:
        return self.top - self.bottom
