"""A solenoid's wire in empty space, with the current's distribution over each turn's section as unknowns.

The metal is replaced by a current on its surface that makes the same field outside (De Zutter and Knockaert, IEEE
Transactions on Microwave Theory and Techniques 53, 2005). Round the section it is a sum of modes 1, cos nα and sin nα,
each over √(the filament's length), which takes the wire's bend out of Bessel's equation to first order. The modes
couple through Neumann's integral along the true helical filaments, and each meets a surface impedance in closed form.

Shapes: T turns, M modes, P filaments round a section, F frequencies. Inductances are complex: Z / jω.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Solenoid
from emdesign.numerics import gauss
from emdesign.solvers import wire
from emdesign.solvers.rod.fe3d.leads import lead_inductance, lead_lengths

_DISTANT, _DISTANT_ORDERS = 10, 3  # beyond so many wire radii only so many orders couple: the next falls as 10⁻⁴
_FILAMENTS_PER_ORDER = 4  # twice what the highest mode needs. A multiple of 4 puts neighbours' filaments face to face.
# Gauss points along half a turn: a least number, more for each e-folding of the integrand's peak, and more for a
# steep helix, up to a limit.
_LEAST_POINTS, _POINTS_PER_FOLDING, _POINTS_PER_SLOPE, _MOST_FOR_SLOPE = 10, 3, 8, 40
_SECTION_STRIPS = 64  # of the midpoint rule across a section, which converges geometrically
_PATH_POINTS = 48  # of a turn as a polygon, whose area is then 0.3 % short of the circle's


class SurfaceFilaments(NamedTuple):
    """On a turn's surface, where they cross a plane through the axis."""

    r: Array  # (P,)
    z: Array  # (P,), from the wire's centre
    currents: Array  # (P, M), of each mode


class Coil:
    """The wire of a `solenoid`, with modes up to the order `orders`."""

    def __init__(self, solenoid: Solenoid, orders: int) -> None:
        self.solenoid = solenoid
        self.orders = orders
        self.helix = solenoid.helix
        self.rise = 0.0 if self.helix is None else self.helix.rise
        self.order = (np.arange(2 * orders + 1) + 1) // 2  # (M,): n of 1, cos α, sin α, cos 2α, …
        self.phase = np.r_[1, np.tile([1, 1j], orders)]  # a mode is Re(conj(phase) · exp(jnα))
        turn_radii, self.heights = solenoid.centres.T
        self.layer_radii, self.layer = np.unique(turn_radii, return_inverse=True)
        self.lengths = 2 * np.pi * np.hypot(turn_radii, self.rise)

        by_layer = [self.filaments(radius, orders).currents.sum(axis=0) for radius in self.layer_radii]
        self.net_currents = np.array(by_layer)[self.layer]  # (T, M), of each mode
        self._dc_resistances = np.where(self.order, (self.order + 1) / 2, 1)  # (M,), over the straight wire's
        conductances = self.net_currents / self._dc_resistances
        if solenoid.strands > 1:  # Every strand of litz carries the same current.
            conductances[:, 1:] = 0
        # (T, M): the amplitudes of one ampere of direct current
        self.direct = conductances / np.vecdot(conductances, self.net_currents)[:, None]

    def paths(self, points_per_turn: int = _PATH_POINTS) -> Array:
        """(loops, V, 3): the centre line as closed polygons. A helix with its leads is one, and each ring is one."""
        if self.helix is None:
            return self.solenoid.assembly.loops().polygons(points_per_turn // 4 + 1)
        angles = np.linspace(0, 2 * math.pi, points_per_turn, endpoint=False)
        return np.vstack([*self.helix.points(angles), self.helix.leads[:-1]])[None]

    def filaments(self, radius: float, orders: int) -> SurfaceFilaments:
        """Of a turn at this `radius`, for the modes up to `orders`.

        The plane cuts a tilted wire in an ellipse, which is kept from touching the next turn's.
        """
        wire_radius = self.solenoid.wire_radius
        count = _FILAMENTS_PER_ORDER * (orders + 1)
        angles = 2 * np.pi / count * np.arange(count)
        tilted = wire_radius * math.hypot(1, self.rise / radius)
        half_height = min(tilted, wire_radius + self.solenoid.turn_gap / 4)
        r = radius + wire_radius * np.cos(angles)
        z = half_height * np.sin(angles)

        modes = slice(2 * orders + 1)
        waves = np.exp(1j * np.outer(angles, self.order[modes]))
        shapes = (waves * self.phase[modes].conj()).real
        relative_lengths = np.hypot(r, self.rise) / math.hypot(radius, self.rise)
        return SurfaceFilaments(r, z, shapes / (count * np.sqrt(relative_lengths))[:, None])

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The distinct (n, 3) radius, other radius and difference in height of two turns, and each pair's (T, T)."""
        half_pitch = self.solenoid.pitch / 2
        steps = np.rint((self.heights[:, None] - self.heights) / half_pitch).astype(int)
        keys = np.stack(np.broadcast_arrays(self.layer[:, None], self.layer, steps), axis=-1)
        distinct, index = np.unique(keys.reshape(-1, 3), axis=0, return_inverse=True)
        radii = self.layer_radii[distinct[:, :2]]
        return np.column_stack([radii, distinct[:, 2] * half_pitch]), index.reshape(steps.shape)

    def assembled(self, blocks: Array) -> Array:
        """(T·M, T·M), from `blocks` (n, M, M), one for each of `pairs`."""
        _, index = self.pairs
        return blocks[index].swapaxes(1, 2).reshape(self.direct.size, -1)

    def external(self) -> Array:
        """(T·M, T·M): the modes' partial inductances."""
        places, index = self.pairs
        reverse = np.empty(len(places), int)  # the pair of the same two turns in the other order
        reverse[index] = index.T
        modes = len(self.order)
        blocks = np.zeros((len(places), modes, modes))
        for pair, (radius, other, height) in enumerate(places):
            if reverse[pair] <= pair:
                block = self._neumann(radius, other, height)
                blocks[pair, : len(block), : len(block)] = block
                blocks[reverse[pair]] = blocks[pair].T
        return self.assembled(blocks)

    def _neumann(self, radius: float, other: float, height: float) -> Array:
        """The mutual inductances of two turns' modes. They depend on the difference u of the angles alone."""
        wire_radius, rise = self.solenoid.wire_radius, self.rise
        least_height = max(abs(height) - 2 * math.pi * rise, 0)
        apart = math.hypot(radius - other, least_height)  # the centre lines, where they come closest
        orders = self.orders if apart < _DISTANT * wire_radius else min(self.orders, _DISTANT_ORDERS)
        first, second = self.filaments(radius, orders), self.filaments(other, orders)
        radial = first.r[:, None] - second.r
        axial = first.z[:, None] - second.z + height
        own_distance = wire_radius / len(first.r)
        softening = _softening(np.hypot(radial, axial), own_distance)
        if apart < wire_radius:  # one turn, or two of a helix whose filaments run on into each other
            np.fill_diagonal(softening, own_distance**2)

        closest = max(apart - 2 * wire_radius, own_distance)
        u, weights = self._angle_rule(radius, closest)
        product = np.outer(first.r, second.r)
        # distance² = radial² + 4·r·r′·sin²(u/2) + (axial + rise·u)², as terms of the filaments times terms of u.
        of_filaments = np.stack([radial**2 + softening + axial**2, product, axial, np.ones_like(axial)], axis=-1)
        of_angles = np.array([np.ones_like(u), 4 * np.sin(u / 2) ** 2, 2 * rise * u, (rise * u) ** 2])
        nearness = 1 / np.sqrt(of_filaments @ of_angles)
        round_axis = product * (nearness @ (weights * np.cos(u)))
        along_axis = rise**2 * (nearness @ weights)
        mutual = MU0 / (4 * np.pi) * (round_axis + along_axis)
        return first.currents.T @ mutual @ second.currents

    def _angle_rule(self, radius: float, closest: float) -> tuple[Array, Array]:
        """Points u and weights for both turns' angles, crowded by a sinh map where filaments pass at `closest`."""
        outermost = math.hypot(radius + self.solenoid.wire_radius, self.rise)
        peak_width = min(closest / outermost, 1)
        foldings = math.asinh(math.pi / peak_width)
        for_slope = min(round(_POINTS_PER_SLOPE * self.rise / radius), _MOST_FOR_SLOPE)
        nodes, weights = gauss(_LEAST_POINTS + _POINTS_PER_FOLDING * math.ceil(foldings) + for_slope)
        u = peak_width * np.sinh(foldings * nodes)
        weights = peak_width * foldings * np.cosh(foldings * nodes) * weights
        if self.helix is None:  # The integrand is even and periodic.
            return u, 4 * np.pi * weights
        u = np.r_[u, 2 * np.pi - u, -u, u - 2 * np.pi]
        overlap = 2 * np.pi - abs(u)
        return u, np.tile(weights, 4) * overlap

    def internal(self, frequency: Array) -> Array:
        """(F, M): each mode's surface impedance over jω, per length. Each `frequency` must be above 0."""
        conductor = self.solenoid.conductor
        resistance, inductance = wire.internal_impedance(conductor, frequency)
        uniform = inductance + resistance / (2j * np.pi * frequency)
        order = self.order[1:]
        reflection = wire.reflection(conductor, frequency[:, None], order)
        higher = -MU0 / (8 * np.pi * order) * (1 + 1 / reflection)
        return np.column_stack([uniform, higher])

    def bend_resistance(self) -> float:
        """What the modes' direct-current resistance lacks, at second order in the bend, of 1 / ∫ σ dA / length."""
        solenoid = self.solenoid
        if solenoid.strands > 1:
            return 0.0
        modal_length = self.lengths @ self.direct**2 @ self._dc_resistances
        angles = np.pi * (np.arange(_SECTION_STRIPS) + 0.5) / _SECTION_STRIPS
        r = solenoid.centres[:, :1] + solenoid.wire_radius * np.cos(angles)
        area_shares = 2 * np.sin(angles) ** 2 / _SECTION_STRIPS
        strip_lengths = 2 * np.pi * np.hypot(r, self.rise)
        exact_lengths = 1 / (area_shares / strip_lengths).sum(axis=1)
        return float(wire.dc_resistance(solenoid.conductor) * (exact_lengths.sum() - modal_length))

    def of_leads(self, frequency: Array) -> Array:
        """(F,): what a helix's leads add at each `frequency`, as straight round wires."""
        if self.helix is None:
            return np.zeros(len(frequency))
        within = lead_lengths(self.helix).sum() * self.internal(frequency)[:, 0]
        return lead_inductance(self.helix, self.solenoid.wire_radius) + within


def _softening(distances: Array, own_distance: float) -> Array:
    """(P, P): what to add to the squared `distances` of filaments, so that they act as the sheet that they stand for.

    At a distance g in front of one of a row of line currents 2πd apart, the potential is a sheet's if that one line is
    taken to lie at g / (1 − exp(−g/d)). That is d, the `own_distance`, for g = 0. So the rule holds in any gap.
    """
    is_facing = distances == distances.min(axis=1, keepdims=True)
    is_facing &= distances == distances.min(axis=0)
    effective = own_distance / exprel(-distances / own_distance)
    return np.where(is_facing, effective**2 - distances**2, 0)
