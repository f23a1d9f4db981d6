"""Two chokes, coupled through the magnetic charges that each one's leakage flux leaves on its ring.

Far apart this is the dipole law. The core's response to the other choke is in the charges already, by reciprocity.
Left out is the second order, by which a neighbour changes a choke's own inductance. The stored fields of `layout` have
that too, but take 30 times as long for each new choke, and a search for a pair's dimensions tries hundreds. So they
serve only the resolution `fine`.

Shapes: F frequencies, W windings of one choke, P points round a ring.
"""

import math
from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.layout.response import joined
from emdesign.solvers.model import Resolution
from emdesign.solvers.projection import at_least
from emdesign.solvers.response import Response
from emdesign.solvers.ring import PlacedChokes
from emdesign.solvers.ring.analytic import choke
from emdesign.solvers.ring.analytic.straightened import ORDERS, StraightenedRing

_HARMONICS = 5  # the higher ones die away within a fifth of the ring's radius
_POINTS = 16  # three to the shortest wave
_BEARINGS = np.exp(2j * np.pi / _POINTS * np.arange(_POINTS))
# −d/dθ of each wave, at the points round the ring.
_SLOPES = 2j / _POINTS * ORDERS[:_HARMONICS] * _BEARINGS[:, None] ** -ORDERS[:_HARMONICS]
# A section's charge lies on four circles, this share of its width and height from its middle. That is the standard
# deviation of the charge on a conducting strip.
_SPREAD = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) / math.sqrt(8)


def solve(
    pair: PlacedChokes, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """The response of a `pair`. The arguments are those of every `Model`, but `bias` is unused."""
    if resolution == "fine":
        from emdesign.solvers.layout.model import quick

        return quick(pair.assembly, frequency)
    ring, mu = choke.by_windings(pair.choke, frequency)
    alone = replace(choke.response(ring, frequency, mu), names=pair.choke.assembly.names)
    charges = _charges(ring, mu)
    coupling = _coupling(pair, ring)

    def lagging() -> Array:
        """A core dissipates where its own charges lag."""
        in_first = charges.imag.mT @ coupling @ charges.real
        in_second = charges.real.mT @ coupling @ charges.imag
        return _off_diagonal(np.array([in_first, in_second]))

    interaction = _off_diagonal(charges.mT @ coupling @ charges)
    both = joined(pair.assembly, [alone, alone], interaction, lagging if pair.choke.core else None)
    return replace(both, inductance=at_least(both.inductance, choke.least_inductance(ring, mu)))


def _charges(ring: StraightenedRing, mu: Array) -> Array:
    """(F, P, W), complex: the magnetic charge over μ0 at each point, for an ampere in each pattern."""
    shapes = (_SLOPES[:, :, None] * ring.spectrum[:_HARMONICS]).real
    flux = ring.outer_flux(mu)[:, :_HARMONICS]
    return np.tensordot(flux, shapes, axes=(1, 1)) / ring.radius


def _coupling(pair: PlacedChokes, ring: StraightenedRing) -> Array:
    """(P, P): −μ0/4πd, from each point of the first ring to each of the second."""
    section = pair.choke.section
    radii = ring.radius + section.width * _SPREAD[:, 0]
    heights = section.height * _SPREAD[:, 1]
    in_plane = (radii[:, None] * _BEARINGS).ravel()
    points = np.array([in_plane.real, in_plane.imag, heights.repeat(_POINTS)])
    first, second = pair.frames @ points + pair.centres[..., None]
    apart = first[:, :, None] - second[:, None]
    distance = np.sqrt((apart * apart).sum(axis=0))

    # Each point stands for an arc, which matters where two rings come closer than its length.
    half_arc = math.pi * ring.radius / _POINTS
    inverse_distance = np.arcsinh(half_arc / distance) / half_arc
    circles = len(_SPREAD)
    summed = inverse_distance.reshape(circles, _POINTS, circles, _POINTS).sum(axis=(0, 2))
    return -MU0 / (4 * math.pi * circles**2) * summed


def _off_diagonal(mutual: Array) -> Array:
    """[[0, mutual], [mutualᵀ, 0]], of stacks of matrices."""
    idle = np.zeros_like(mutual)
    return np.block([[idle, mutual], [mutual.mT, idle]])
