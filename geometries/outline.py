"""Closed curves of straight lines and arcs in a plane. Points are complex numbers, x + jy."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emdesign.arrays import Array

_ARC_STEP = math.radians(5)  # chords this long lie within 0.1 % of an arc's radius
_SAME = 1e-12  # metres: corners that are closer are one


@dataclass(frozen=True)
class Side:
    """From `start` to `end`: straight, or along the circle about the origin that passes both, the shorter way."""

    start: complex
    end: complex
    arc: bool = False

    @property
    def sweep(self) -> float:
        """The angle that it covers as seen from the origin, positive anticlockwise."""
        return cmath.phase(self.end / self.start)

    @property
    def length(self) -> float:
        return abs(self.start * self.sweep) if self.arc else abs(self.end - self.start)

    @property
    def swept_area(self) -> float:
        """Between it and the origin, positive anticlockwise."""
        if self.arc:
            return abs(self.start) ** 2 * self.sweep / 2
        return (self.start.conjugate() * self.end).imag / 2

    def distance(self, points: Array) -> Array:
        """From each of the `points` to it."""
        if self.arc:
            shares = np.angle(points / self.start * cmath.rect(1, -self.sweep / 2)) / self.sweep + 0.5
            return abs(points - self.start * np.exp(1j * self.sweep * shares.clip(0, 1)))
        shares = ((points - self.start) / (self.end - self.start)).real
        return abs(points - self.start - (self.end - self.start) * shares.clip(0, 1))

    def points(self, step: float) -> Array:
        """From its start, without its end, at most `step` apart."""
        count = math.ceil(max(self.length / step, abs(self.sweep) / _ARC_STEP if self.arc else 1))
        shares = np.arange(count) / count
        if self.arc:
            return self.start * np.exp(1j * self.sweep * shares)
        return self.start + (self.end - self.start) * shares


@dataclass(frozen=True)
class Outline:
    """Anticlockwise round a face. Every arc is centred on the origin, and is less than half a circle."""

    corners: tuple[complex, ...]
    arcs: tuple[bool, ...]  # whether the side from each corner to the next is an arc

    @classmethod
    def through(cls, *path: complex | str) -> "Outline":
        """By its corners, with the word "arc" between two that an arc joins. A repeated corner is left out."""
        corners: list[complex] = []
        arcs: list[bool] = []
        for step in path:
            if isinstance(step, str):
                arcs[-1] = True
            elif corners and abs(step - corners[-1]) < _SAME:
                arcs[-1] = False
            else:
                corners.append(complex(step))
                arcs.append(False)
        if abs(corners[-1] - corners[0]) < _SAME:
            del corners[-1], arcs[-1]
        return cls(tuple(corners), tuple(arcs))

    @classmethod
    def circle(cls, radius: float) -> "Outline":
        return cls((radius + 0j, radius * 1j, -radius + 0j, -radius * 1j), (True,) * 4)

    @property
    def sides(self) -> Iterator[Side]:
        return map(Side, self.corners, (*self.corners[1:], self.corners[0]), self.arcs)

    @cached_property
    def area(self) -> float:
        return sum(side.swept_area for side in self.sides)

    @cached_property
    def perimeter(self) -> float:
        return sum(side.length for side in self.sides)

    @cached_property
    def reach(self) -> float:
        """The greatest distance from the origin."""
        return max(map(abs, self.corners))

    def opposite(self) -> "Outline":
        """Turned by half a circle about the origin."""
        return Outline(tuple(-corner for corner in self.corners), self.arcs)

    def polygon(self, step: float = math.inf) -> Array:
        """(n,): points along it, at most `step` apart."""
        return np.concatenate([side.points(step) for side in self.sides])

    def contains(self, points: Array) -> Array:
        """Whether each point lies within it. Arcs are followed exactly."""
        # The winding number: the angle that the sides cover as seen from the point.
        angle = np.zeros(points.shape)
        for side in self.sides:
            of_chord = np.angle((side.end - points) * (side.start - points).conj())
            if side.arc:
                beyond_chord = (of_chord * side.sweep < 0) & (np.abs(points) < abs(side.start))
                of_chord += math.copysign(2 * math.pi, side.sweep) * beyond_chord
            angle += of_chord
        return angle > math.pi

    @cached_property
    def spans(self) -> tuple[tuple[float, float], ...]:
        """The stretches of the x axis, from 0 outwards, that lie within it."""
        crossings = []
        for side in self.sides:
            if (side.start.imag > 0) != (side.end.imag > 0):
                share = side.start.imag / (side.start.imag - side.end.imag)
                on_chord = (side.start + share * (side.end - side.start)).real
                crossings.append(math.copysign(abs(side.start), on_chord) if side.arc else on_chord)
        crossings.sort()
        pairs = zip(crossings[::2], crossings[1::2], strict=True)
        return tuple((max(start, 0.0), end) for start, end in pairs if end > 0)
