"""The flux through the sections of a ring core, from its Fourier series round the ring.

Shapes: F frequencies, S sections, W windings, E elements with Q quadrature points each.
"""

import numpy as np
from scipy.sparse import csc_array

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Choke
from emdesign.numerics import lagrange_stencils
from emdesign.solvers.fe3d.domain import MeshedCore
from emdesign.solvers.fe3d.reaction import Reaction
from emdesign.solvers.ring.fe3d.source import RingSource

SECTIONS = 48  # divisible by twice every number of windings. One more lies under each winding's middle turn.
_BINS = np.linspace(-np.pi, np.pi, 1441)  # azimuths: 14 to a wavelength of the highest harmonic that a mesh takes


def _phases(choke: Choke, harmonics: Array) -> Array:
    """(S, M): exp(jmθ) at each section, over its area."""
    middle_turns = choke.azimuths[choke.middle_turns]
    angles = np.r_[2 * np.pi / SECTIONS * np.arange(SECTIONS), middle_turns]
    return np.exp(1j * np.outer(angles, harmonics)) / choke.core_area


class SectionMeans:
    """Of the flux density in the meshed `core` of a `choke`, with the harmonics up to the `highest`."""

    def __init__(self, choke: Choke, core: MeshedCore, highest: int) -> None:
        harmonics = np.arange(highest + 1)
        both_signs = np.r_[1, np.full(highest, 2)]
        analysis = np.exp(-1j * np.outer(harmonics, _BINS))
        self._series = (_phases(choke, harmonics) * both_signs @ analysis).real  # (S, bins)
        self._binning = _binning(core)
        self.direction = core.placed.loop_field(core.elements.positions)  # h

    def __call__(self, along: Array) -> Array:
        """(S, n), from B·h (E, Q, n). Its integral with exp(−jmθ) over a ring is the flux's Fourier coefficient."""
        binned = self._binning @ along.reshape(-1, along.shape[-1])
        return self._series @ binned


class RingSections:
    """Of a `reaction` to the windings of a `source`, whose mesh takes harmonics up to the `highest`."""

    def __init__(self, reaction: Reaction, source: RingSource, highest: int) -> None:
        self._reaction = reaction
        self._means = SectionMeans(source.choke, reaction.domain.cores[0], highest)
        # Of the other harmonics, a flat face lets in 2μ / (μ + 1).
        in_air = MU0 * (_phases(source.choke, source.harmonics[highest:]) @ source.section_flux[highest:]).real
        self._unmeshed = (1 + reaction.images[..., None]) * in_air  # (F, S, W)

    def flux_density(self) -> Array:
        """(F, S, W), for an ampere in each winding."""
        return self._reaction.flux(0, self._means.direction, self._means) + self._unmeshed

    def of_bias(self, flux_density: Array, bias: Array) -> Array:
        """(S,), from the static `flux_density` (E, Q, 3) under the currents `bias` (W,)."""
        along = np.vecdot(flux_density, self._means.direction)
        return self._means(along[..., None]).ravel() + self._unmeshed[0].real @ bias


def _binning(core: MeshedCore) -> csc_array:
    """(bins, E·Q): each quadrature point's volume, shared between the two nearest azimuths."""
    _, angles, _ = core.placed.cylindrical(core.elements.positions)
    rows, shares = lagrange_stencils(_BINS, angles.ravel(), 2)
    weights = shares * core.elements.volumes.reshape(-1, 1)
    column_starts = 2 * np.arange(angles.size + 1)
    return csc_array((weights.ravel(), rows.ravel(), column_starts), (len(_BINS), angles.size))
