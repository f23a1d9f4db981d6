"""A choke's turns close up: in a cut across them they are flat, periodic rows of wires over a flat core.

Three cuts stand for the inner legs, the outer legs and the legs on the two faces. With the azimuth θ and u = offset / r
as coordinates, a wire's potential is −ln|2 sinh((u + jθ)/2)| / 2π = −ln(2·(cosh u − cos θ)) / 4π.
Matrices are (3, T, T) or (T, T), over the turns.
"""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries import Choke

MOST_TURNS = 1000  # of all windings together, whose matrices grow as the square


def legs(choke: Choke) -> tuple[float, Array, Array]:
    """The `choke`'s mean offset, each cut's distance from the axis (3,) and the length of a turn it stands for (3,)."""
    layers = enumerate(choke.layer_turns)
    offset = sum(choke.offset(layer) * count for layer, count in layers) / choke.turns
    inner = choke.inner_radius
    outer = choke.outer_radius
    radius = np.array([inner - offset, outer + offset, math.sqrt(inner * outer)])
    bend = math.pi * offset / 2  # each leg takes half of the bend at either end
    upright = choke.height + bend
    level = outer - inner + bend
    return offset, radius, np.array([upright, upright, 2 * level])


class RowCuts:
    """The three cuts of a `choke`. Where a method takes an `image`, it is the strength of a wire's in the core."""

    def __init__(self, choke: Choke) -> None:
        turns = choke.windings * choke.turns
        if turns > MOST_TURNS:
            raise BuildError(f"the analytic model takes up to {MOST_TURNS} turns on a core, and this one has {turns}.")
        self.offset, radius, self.length = legs(choke)
        self.radius = radius[:, None, None]
        self._wire_radius = choke.wire_radius / self.radius

        theta = choke.azimuths[:, None] - choke.azimuths
        self._sine = np.sin(theta)
        self._versine = 2 * np.sin(theta / 2) ** 2  # 1 − cos θ, without its rounding
        # With one layer, one u serves all turns.
        offsets = choke.offsets if choke.layers > 1 else choke.offsets[:1]
        u = offsets / self.radius
        self._u_direct = u.mT - u
        self._u_image = u.mT + u

        # cosh u − cos θ is half the squared distance. For a wire and itself, that is the distance to its surface.
        self._to_wire = self._versine + (np.cosh(self._u_direct) - 1)
        diagonals = self._to_wire.reshape(3, -1)[:, :: turns + 1]
        diagonals[:] = self._wire_radius[:, 0] ** 2 / 2
        self._to_image = self._versine + (np.cosh(self._u_image) - 1)

    def direct_inductance(self) -> Array:
        """(T, T): of the rows alone."""
        return self._along_turn(np.log(2 * self._to_wire))

    def image_inductance(self) -> Array:
        """(T, T): what a core of infinite permeability adds, without the flux that circulates in it."""
        return self._along_turn(np.log(2 * self._to_image) - self._u_image)

    def fields(self, image: float) -> tuple[Array, Array]:
        """H across the rows and along them at each wire, from an ampere in another and its image."""
        scale = 1 / (4 * math.pi * self.radius)
        direct = scale / self._to_wire
        mirrored = image * scale / self._to_image
        across = self._sine * (direct + mirrored)
        along = image * scale - np.sinh(self._u_image) * mirrored
        along -= np.sinh(self._u_direct) * direct
        return across, along

    def quadrupoles(self, image: float) -> tuple[Array, Array]:
        """The potential's term of second order on a wire, over μ0/2π, from an ampere in another and from its image.

        Twice these are also the fields that the wires' dipoles make at each other.
        """
        cosine = 1 - self._versine
        scale = self._wire_radius**2 / 4
        direct = (1 - cosine * np.cosh(self._u_direct)) / self._to_wire**2
        mirrored = (1 - cosine * np.cosh(self._u_image)) / self._to_image**2
        return scale * direct, image * scale * mirrored

    def _along_turn(self, logarithms: Array) -> Array:
        weights = -MU0 / (4 * math.pi) * self.length
        return weights.dot(logarithms.reshape(3, -1)).reshape(logarithms.shape[1:])
