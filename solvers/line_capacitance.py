"""Maxwell's capacitance matrix of the turns and then the cores, from line charges and their images.

Each turn is a ring of charge, with an image in the core. Where two surfaces come close their charge crowds, and the
exact capacitance of two cylinders, or of a cylinder and a plane, then adds its excess over the line charges' own.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ellipkm1, i0e, i1e, k0e, k1e

from emdesign.arrays import Array
from emdesign.constants import EPSILON0
from emdesign.geometries import Assembly
from emdesign.geometries.wires import RoundWire

_LEAST_SPACING = 1 + 1e-4  # in diameters: two bare cylinders that touch have no finite capacitance
# From so many diameters on, another wire may stand between two. Their excess fades out over the last half diameter.
_SCREENED, _FADING = 2.0, 0.5


def ring_capacitance(wire: RoundWire, along: Array, offsets: Array, radius: float, core_surface: float | None) -> Array:
    """(T + 1, T + 1) of T equal rings round a core, or (T, T) without one.

    Args:
        wire: What the rings are made of.
        along: (T,), each ring's place along the core. It is complex if the core is curved.
        offsets: (T,), each ring's distance from the core.
        radius: Of the circle that is as long as the mean turn.
        core_surface: The core's area, or None if there is no core.
    """
    a = bare_radius(wire)
    unit = math.pi * EPSILON0 * (2 * math.pi * radius)  # πε0 for a turn's length
    squared_along = np.abs(along[:, None] - along) ** 2
    squared_distance = squared_along + (offsets[:, None] - offsets) ** 2
    elastance = _ring_potential(np.maximum(squared_distance, a * a), radius)

    spacing = np.sqrt(squared_distance) / (2 * a)
    np.fill_diagonal(spacing, _SCREENED)
    in_sight = np.clip((_SCREENED - spacing) / _FADING, 0, 1)
    partial = unit * _excess(spacing) * in_sight
    if core_surface is None:
        return np.linalg.inv(elastance) + maxwell_matrix(partial)

    # Over a round core the image lies deeper than over a flat one, so that a full winding is a coaxial capacitor.
    gap = offsets.mean()
    depths = offsets - gap - radius * math.log1p(-gap / radius)
    elastance -= _ring_potential(squared_along + (depths[:, None] + depths) ** 2, radius)

    alone = math.sqrt(4 * math.pi * core_surface)  # the core's capacitance over ε0, after Chow and Yovanovich
    of_core = 1 / (1 + offsets * alone / core_surface)  # its potential at each ring, which falls as round a sphere
    voltages = np.column_stack([np.eye(len(along)), -of_core])
    maxwell = voltages.T @ np.linalg.solve(elastance, voltages)
    maxwell[-1, -1] += EPSILON0 * alone

    # A cylinder has twice the capacitance to a plane that it has to its image.
    first_layer = offsets < offsets.min() + a
    to_core = 2 * unit * _excess(offsets / a) * first_layer
    partial = np.pad(partial, (0, 1))
    partial[-1, :-1] = partial[:-1, -1] = to_core
    return maxwell + maxwell_matrix(partial)


def with_dielectric(
    in_air: Array, on_conductor: Array, permittivity: float, radius: float, offset: float, waves: Array, q: Array
) -> Array:
    """(T, T): Maxwell's matrix of turns round a dielectric core, which lies between those with none and a conductor.

    A long rod answers a wave of charge, of wavenumber q, with the share (ε − 1)/(ε + I0·K1/(I1·K0)) of a conductor's
    answer. Each pattern of charge gets the mean of that share over the waves that it holds.

    Args:
        in_air: (T, T), without a core.
        on_conductor: (T + 1, T + 1), with a conducting one.
        permittivity: Relative.
        radius: Of the core, or of the circle that has its section's area.
        offset: The turns' distance from it.
        waves: (T, n), each wave's value at each turn.
        q: (n,), their wavenumbers, evenly spaced.
    """
    elastance = np.linalg.inv(in_air)
    floating = np.linalg.inv(on_conductor)[:-1, :-1]
    answers, patterns = np.linalg.eigh(elastance - floating)

    x = q * radius
    share = (permittivity - 1) / (permittivity + i0e(x) * k1e(x) / (i1e(x) * k0e(x)))
    of_conductor = k0e(x + q * offset) ** 2 * i0e(x) / k0e(x) * np.exp(-2 * q * offset)
    content = np.abs(patterns.T @ waves) ** 2 * of_conductor + np.finfo(float).tiny
    mean_share = content @ share / content.sum(axis=1)
    return np.linalg.inv(elastance - (patterns * (mean_share * answers)) @ patterns.T)


def capacitance_of_parts(assembly: Assembly, alone: Sequence[Array]) -> Array:
    """Of all turns and then all cores. Each part sees another as one charge, on the sphere that has its capacitance.

    Args:
        assembly: Gives the parts' places.
        alone: Each part's own Maxwell matrix, of its turns and then its cores.
    """
    radii = np.array([own.sum() for own in alone]) / (4 * math.pi * EPSILON0)
    middles = assembly.middles
    apart = np.linalg.norm(middles[:, None] - middles, axis=-1)
    mutual = 1 / (4 * math.pi * EPSILON0 * np.sqrt(apart**2 + np.outer(radii, radii)))

    owner = np.repeat(np.arange(len(alone)), [len(own) for own in alone])
    elastance = mutual[np.ix_(owner, owner)]
    is_core = np.zeros(len(owner), bool)
    for number, (part, own) in enumerate(zip(assembly.parts, alone, strict=True)):
        conductors = np.flatnonzero(owner == number)
        elastance[np.ix_(conductors, conductors)] = np.linalg.inv(own)
        turns = sum(winding.loop_count for winding in part.windings)
        is_core[conductors[turns:]] = True
    order = np.argsort(is_core, kind="stable")
    return np.linalg.inv(elastance)[np.ix_(order, order)]


def maxwell_matrix(partial: Array) -> Array:
    """Of the `partial` capacitances (n, n) between conductors, with none to infinity."""
    return np.diag(partial.sum(axis=1)) - partial


def bare_radius(wire: RoundWire) -> float:
    """Of the bare wire that has the enamelled one's capacitance."""
    outside = wire.outside_radius
    return outside * (wire.radius / outside) ** (1 / wire.enamel_permittivity)


def _ring_potential(squared_distance: Array, radius: float) -> Array:
    """Of a unit charge on a ring, at a coaxial ring of the same radius: K(m) / (2π²ε0 · their greatest distance)."""
    squared_greatest = squared_distance + 4 * radius**2
    elliptic = ellipkm1(squared_distance / squared_greatest)
    return elliptic / (2 * math.pi**2 * EPSILON0 * np.sqrt(squared_greatest))


def _excess(spacing: Array) -> Array:
    """Two cylinders `spacing` diameters apart have πε0 / arcosh(s) per length, and two line charges πε0 / ln(2s)."""
    spacing = np.maximum(spacing, _LEAST_SPACING)
    return 1 / np.arccosh(spacing) - 1 / np.log(2 * spacing)
