"""The magnetic circuit round the window: each drop's own permeance, beside the window's. Permeances are over μ0."""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import CoreSet
from emdesign.geometries.core_path import WALLS, path_of
from emdesign.geometries.core_shape import CoreShape
from emdesign.solvers.core_set.analytic.layout import WindowLayout
from emdesign.solvers.core_set.analytic.window import CENTRE_GAPS, DROPS, OUTER_GAP

# Smythe's capacitance of a lone disc of radius R and thickness t: ε·R·(8 + 6.95·(t/2R)^0.76)
_THIN_DISC, _RIM_FACTOR, _RIM_EXPONENT = 8, 6.95, 0.76
# Kirchhoff's ln(16πR/g) − 1, less the 4 that two thin discs have when far apart, is ln(16π·e⁻⁵·R/g).
_KIRCHHOFF = 16 * math.pi * math.exp(-5)


def iron_lengths(coil: CoreSet) -> Array:
    """(Q,): of the pieces of a `coil`'s core path, without the gap."""
    lengths = path_of(coil.halves).lengths.copy()
    lengths[0] -= coil.gap
    return lengths


def reluctances(coil: CoreSet, layout: WindowLayout, permeability: Array) -> tuple[Array, Array]:
    """(F, DROPS) each: the drops' reluctances, and the share of each one's flux that passes through iron.

    Args:
        coil: Whose core it is.
        layout: Its window.
        permeability: (F,), the core's, relative and complex.
    """
    shape, path = coil.halves, path_of(coil.halves)
    length_over_area = np.bincount(path.limbs, iron_lengths(coil) / path.areas, DROPS)
    reluctance = length_over_area / permeability[:, None]
    in_iron = np.ones_like(reluctance)

    gaps = len(layout.gap_centres)
    straight = shape.leg_area / (layout.gap * gaps)
    into_bore = _into_the_bore(shape, layout.gap) / gaps
    reluctance[:, CENTRE_GAPS] = 1 / (straight + into_bore)

    outside = round_the_outside(shape)
    if not shape.plan.walls:
        reluctance[:, WALLS] = 1 / outside
        return reluctance, in_iron
    # The air outside is in parallel with the walls.
    in_iron[:, WALLS] = 1 / (1 + outside * reluctance[:, WALLS])
    reluctance[:, WALLS] *= in_iron[:, WALLS]

    # The window holds the fringing of as much of the walls' rim as its own side is long.
    whole_rim = sum(wall.perimeter for wall in shape.plan.walls)
    rim = max(whole_rim - layout.perimeter(layout.width), 0)
    # By conformal mapping, a length of rim between faces B high has the permeance (1 + ln(πB/2g))/π.
    reach = math.e * math.pi * shape.B / (2 * layout.outer_gap)
    fringing = rim / math.pi * math.log1p(reach)
    reluctance[:, OUTER_GAP] = 1 / (shape.wall_area / layout.outer_gap + fringing)
    return reluctance, in_iron


def _into_the_bore(shape: CoreShape, gap: float) -> float:
    """A gap's fringing: as if there were no hole while that is narrow, and logarithmic once it is wide."""
    return shape.H * math.log1p(math.pi * shape.H / (4 * gap))


def round_the_outside(shape: CoreShape) -> float:
    """The permeance from yoke to yoke of a `shape` through the air outside, as between two thick discs of radius R.

    Far apart, each has Smythe's capacitance R·(8 + 6.95·(t/2R)^0.76), and the two are in series.
    Close together, Kirchhoff's edge term is R·(ln(16πR/g) − 1), and the rims' thickness adds to its logarithm.
    """
    radius = shape.plan.yoke.perimeter / (2 * math.pi)
    thickness = shape.B - shape.D
    aspect = thickness / (2 * radius)
    far_apart = (_THIN_DISC + _RIM_FACTOR * aspect**_RIM_EXPONENT) / 2
    close = math.log1p((_KIRCHHOFF * radius + thickness) / (2 * shape.D))
    return radius * (far_apart + close)


def fluxes(reluctance: Array, window: Array, turns: Array) -> tuple[Array, Array]:
    """The drops u that make the energy stationary while they add up to the ampere-turns.

    The flux Φ of each drop's own path and what the window takes from it make up one and the same flux λ.

    Args:
        reluctance: (F, DROPS).
        window: (F, S, S), its permeances with eddy currents.
        turns: (W,), of each wire.

    Returns:
        Φ (F, DROPS, W) for an ampere in each wire, and the complex inductances (F, W, W) over μ0.
    """
    drops, wires = slice(DROPS), slice(DROPS, None)
    # The unknowns are each Φ and then λ. The last equation is Ampère's law.
    system = np.zeros((len(window), DROPS + 1, DROPS + 1), complex)
    into_window = window[:, drops, drops] * reluctance[:, None]
    system[:, drops, drops] = np.eye(DROPS) + into_window
    system[:, drops, -1] = -1
    system[:, -1, drops] = reluctance
    loads = -window[:, : DROPS + 1, wires]
    loads[:, -1] = turns
    solved = np.linalg.solve(system, loads)
    flux = solved[:, drops]
    common = solved[:, -1:]
    magnetomotive = reluctance[..., None] * flux
    of_window = window[:, wires, drops] @ magnetomotive + window[:, wires, wires]
    return flux, turns[:, None] * common + of_window
