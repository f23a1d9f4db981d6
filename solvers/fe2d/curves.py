"""Segments and arcs, as functions of the length t along them, and their division into edges."""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array

_SLACK = 0.15  # of an edge: a stretch may be so much too long before it gets one edge more


@dataclass(frozen=True)
class Segment:
    """A straight line."""

    start: complex
    end: complex
    longest_edge: float = math.inf

    curvature = 0.0
    closed = False

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def direction(self) -> complex:
        chord = self.end - self.start
        return chord / abs(chord)

    def at(self, t: Array) -> Array:
        return self.start + t * self.direction

    def foot(self, points: Array) -> Array:
        """The t nearest to each point."""
        along = (points - self.start) * self.direction.conjugate()
        return np.minimum(np.maximum(along.real, 0), self.length)


@dataclass(frozen=True)
class Arc:
    """A whole circle if it is `closed`, or else its upper half, anticlockwise from the direction +x."""

    centre: complex
    radius: float
    closed: bool
    longest_edge: float

    @property
    def curvature(self) -> float:
        return 1 / self.radius

    @property
    def length(self) -> float:
        angle = math.tau if self.closed else math.pi
        return angle * self.radius

    @property
    def start(self) -> complex:
        return self.centre + self.radius

    @property
    def end(self) -> complex:
        return self.start if self.closed else self.centre - self.radius

    def at(self, t: Array) -> Array:
        angle = t / self.radius
        return self.centre + self.radius * np.exp(1j * angle)

    def foot(self, points: Array) -> Array:
        """The t nearest to each point. For a half circle, a point below stands for its mirror image."""
        angle = np.angle(points - self.centre)
        angle = angle % math.tau if self.closed else np.abs(angle)
        return self.radius * angle


Curve = Segment | Arc


def cross(first: Array, second: Array) -> Array:
    """The cross product of vectors in the plane."""
    return (first.conj() * second).imag


def distance(curve: Curve, points: Array) -> Array:
    """From each point to the curve."""
    nearest = curve.at(curve.foot(points))
    return np.abs(points - nearest)


def divide(samples: Array, sizes: Array, stops: Array) -> Array:
    """The nodes that divide an interval into edges of about the sizes asked for.

    Args:
        samples: Sorted places, which span the interval.
        sizes: The length that an edge should have at each.
        stops: Sorted places that must be nodes, the interval's ends among them.
    """
    # How many edges lie before each sample: ∫ dt / size, by the trapezoidal rule.
    density = 1 / sizes
    mean_density = (density[1:] + density[:-1]) / 2
    steps = samples[1:] - samples[:-1]
    edges_before = _running_sum(steps * mean_density)

    # Each stretch between two stops gets a whole number of edges, evenly spaced in that count.
    at_stops = np.interp(stops, samples, edges_before)
    wanted = at_stops[1:] - at_stops[:-1]
    granted = np.maximum(np.ceil(wanted - _SLACK), 1)
    stop_numbers = _running_sum(granted)
    node_numbers = np.arange(stop_numbers[-1] + 1)
    at_nodes = np.interp(node_numbers, stop_numbers, at_stops)
    return np.interp(at_nodes, edges_before, samples)


def _running_sum(values: Array) -> Array:
    """From 0 to the sum of them all."""
    return np.concatenate([[0], values.cumsum()])
