"""Eddy and displacement currents in a core, as a change of its permeability.

The effective permeability is the mean flux density over the core's section, over μ0 times the field at its surface.
Within the core that field obeys ∇²H = γ²H, with γ² = jωμ(σ + jωε). Where half a wavelength fits the section, as in
large MnZn cores near 1 MHz, μ′ peaks and then turns negative: the dimensional resonance (Snelling, *Soft Ferrites*).
"""

import math
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.assembly import Region
from emdesign.geometries.solids import Rectangle
from emdesign.materials import Core
from emdesign.solvers.wire import bessel_ratio

_ODD = np.arange(1, 128, 2)  # The terms fall as 1/n⁵ once n·π exceeds γ·a, so these serve up to 100 skin depths.
_OPAQUE = 18  # from this argument on, tanh is 1 in double precision


def bar_permeability(core: Core | None, section: Rectangle, frequency: Array) -> Array:
    """(F,): of a core whose flux passes through a rectangle, as round a ring.

    With sides a ≤ b and q² = γ² + (nπ/a)², the field's mean is that of a plate, tanh(γa/2) / (γa/2), plus the share
    of the short sides, Σ 8/(nπ)² · γ²/q² · tanh(qb/2) / (qb/2) over odd n.

    Args:
        core: The material, or None for air.
        section: The rectangle.
        frequency: (F,), in hertz.
    """
    if core is None:
        return np.ones(len(frequency), complex)
    short, long = sorted([section.width, section.height])
    permeability = np.array(core.permeability(frequency), complex)
    admittivity = core.admittivity(frequency, short * long)
    gamma_squared = _gamma_squared(frequency, permeability, admittivity)
    conducting = gamma_squared != 0
    if not conducting.any():
        return permeability
    gamma_squared = gamma_squared[conducting]
    q_squared = gamma_squared[:, None] + (np.pi * _ODD / short) ** 2
    terms = gamma_squared[:, None] / q_squared * _plate(q_squared, long)
    short_sides = terms @ (8 / (np.pi * _ODD) ** 2)
    permeability[conducting] *= _plate(gamma_squared, short) + short_sides
    return permeability


def cylinder_permeability(core: Core | None, area: float, frequency: Array) -> Array:
    """(F,): of a core whose flux passes through a circle, as along a rod.

    With the radius b and x = γ·b, it is 2μ·I_1(x) / (x·I_0(x)).

    Args:
        core: The material, or None for air.
        area: The circle's.
        frequency: (F,) or a number, in hertz.
    """
    if core is None:
        return np.ones(np.shape(frequency), complex)
    permeability = core.permeability(frequency)
    admittivity = core.admittivity(frequency, area)
    if not np.count_nonzero(admittivity):
        return permeability
    x_squared = _gamma_squared(frequency, permeability, admittivity) * area / math.pi
    return 2 * permeability * bessel_ratio(0, x_squared)


def region_permeability(region: Region[Core], frequency: Array) -> Array:
    """(F,): of a core, with the eddy currents in the section that its main flux passes, if it names one."""
    first, *others = region.solid.section
    if not others and first.inner > 0 and region.flux_area == first.width * first.height:
        return bar_permeability(region.material, first, frequency)
    if math.isfinite(region.flux_area):
        return cylinder_permeability(region.material, region.flux_area, frequency)
    return region.material.permeability(frequency)


def static_permeability(core: Core | None) -> float:
    """The real permeability that stands for the `core` where a quantity may not depend on frequency."""
    if core is None:
        return 1.0
    (at_direct_current,) = core.permeability(np.zeros(1))
    return float(abs(at_direct_current))


def image_strength(permeability: Any) -> Any:
    """(μ − 1) / (μ + 1): of a current's image in a flat face of this relative `permeability`, a number or an array."""
    return (permeability - 1) / (permeability + 1)


def _gamma_squared(frequency: Array, permeability: Array, admittivity: Array) -> Array:
    return 2j * math.pi * frequency * MU0 * permeability * admittivity


def _plate(gamma_squared: Array, thickness: float) -> Array:
    """The mean field in a plate, over that at its faces."""
    half = np.sqrt(gamma_squared) * thickness / 2
    tanh = np.tanh(half, out=np.ones_like(half), where=half.real < _OPAQUE)
    return tanh / half
