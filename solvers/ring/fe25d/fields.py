"""The field of a choke's windings and core at given places.

Cylindrical components come first, as (3, …): H_r, H_θ and H_z. Shapes: W windings, S sections, n points.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Choke
from emdesign.solvers.cylindrical import cartesian
from emdesign.solvers.filaments import magnetic_field
from emdesign.solvers.ring.fe25d.laplacian import SeparableLaplacian
from emdesign.solvers.ring.fe25d.magnetisation import MagnetisationModes
from emdesign.solvers.ring.in_air import equivalent_paths
from emdesign.solvers.splines import gauss_points

_TERMS_AT_ONCE = 1_000_000  # bounds the memory that many points take
_CORE_SECTIONS = 96  # twice as many as report their flux
_FAR = 2.0  # times the choke's size, from where the core counts as a cloud of dipoles
# Of the hole's radius. Dividing by r spoils the harmonics within it, where the core's field is nearly uniform anyway.
_NEAR_AXIS = 0.2


@dataclass(frozen=True)
class _CoreCells:
    """The core's upper half, as Gauss points in each of its sections."""

    r: Array  # (n,)
    azimuths: Array  # (S, 1)
    z: Array  # (n,)
    volumes: Array  # (n,)
    leakage: Array  # (3, W, S, n): H of the harmonics m ≥ 1


class HarmonicField:
    """Of a `choke` whose core has these `modes` and one relative `permeability`."""

    def __init__(self, choke: Choke, modes: MagnetisationModes, permeability: complex) -> None:
        self.choke = choke
        self._modes = modes
        self._permeability = permeability
        self._susceptibility = np.array(permeability - 1)

    @cached_property
    def _potential_within(self) -> Array:
        return self._modes.potential_within(self._susceptibility)

    @cached_property
    def _potential_of_core(self) -> Array:
        return self._modes.potential_of_core(self._susceptibility)

    def of_core(self, r: Array, azimuths: Array, z: Array) -> Array:
        """(3, W, …): the H that the core adds outside itself. `azimuths` broadcasts against `r` and `z` (n,)."""
        return self._summed(self._modes.space, self._potential_of_core, r, azimuths, z)

    def _leakage_within(self, r: Array, azimuths: Array, z: Array) -> Array:
        """(3, W, …): the whole H within the core, but for the harmonic m = 0."""
        return self._summed(self._modes.core, self._potential_within, r, azimuths, z)

    def _summed(self, laplacian: SeparableLaplacian, potential: Array, r: Array, azimuths: Array, z: Array) -> Array:
        """The gradient of Σ φ_m sin m(θ − θ_turn) / π, over the harmonics m ≥ 1 and the turns."""
        harmonics = self._modes.harmonics
        spectra = self._modes.winding_spectra
        amplitudes = np.array([spectra, spectra * harmonics.every])
        sums = harmonics.partial_series(amplitudes, azimuths.ravel())
        sums = sums.reshape(*sums.shape[:-1], *azimuths.shape)
        sines = sums[:, 0].imag
        their_slopes = sums[:, 1].real
        unit = self._modes.unit
        gradients = laplacian.gradient(potential, r / unit, z / unit) / (np.pi * unit)
        return np.einsum("ckl...,cklw...->cw...", gradients, np.array([sines, their_slopes, sines]))

    def _circulating(self, r: Array) -> Array:
        """(3, 1, n): the harmonic m = 0 within the core, which is the same for every winding."""
        field = np.zeros((3, 1, len(r)))
        field[1] = self.choke.turns / (2 * np.pi * r)
        return field

    @cached_property
    def _cells(self) -> _CoreCells:
        section = self.choke.section
        radii, widths = gauss_points(np.geomspace(section.inner, section.outer, 3))
        levels, heights = gauss_points(np.array([0, section.top]))
        step = 2 * np.pi / _CORE_SECTIONS
        volumes = step * np.outer(radii * widths, heights).ravel()
        r = np.repeat(radii, len(levels))
        z = np.tile(levels, len(radii))
        azimuths = step * np.arange(_CORE_SECTIONS)[:, None]
        return _CoreCells(r, azimuths, z, volumes, self._leakage_within(r, azimuths, z))

    def in_core(self, currents: Array) -> tuple[Array, Array]:
        """Volumes of the core's pieces, and the rms flux density in each, for the `currents` (W,)."""
        cells = self._cells
        per_ampere = cells.leakage + self._circulating(cells.r)[:, :, None]
        field = np.tensordot(per_ampere, currents, axes=(1, 0))
        flux_density = MU0 * abs(self._permeability) * np.linalg.norm(field, axis=0)
        return np.tile(2 * cells.volumes, _CORE_SECTIONS), flux_density.ravel()

    def at(self, currents: Array, points: Array) -> Array:
        """B (n, 3) at the `points` (n, 3), for the `currents` (W,)."""
        currents = np.asarray(currents)
        points = np.asarray(points, float)
        terms = len(self._modes.harmonics.every) + _CORE_SECTIONS * len(self._cells.r)
        batches = np.array_split(points, 1 + len(points) * terms // _TERMS_AT_ONCE)
        return MU0 * np.concatenate([self._at(currents, batch) for batch in batches])

    def _at(self, currents: Array, points: Array) -> Array:
        """B / μ0."""
        choke = self.choke
        section = choke.section
        x, y, z = points.T
        r = np.hypot(x, y)
        azimuths = np.arctan2(y, x)
        inside = (section.inner <= r) & (r <= section.outer) & (abs(z) <= section.top)
        far = np.hypot(r, z) > _FAR * math.hypot(section.outer, section.top)
        near = ~inside & ~far

        per_ampere = np.zeros((3, choke.windings, len(points)), complex)
        if inside.any():
            leakage = self._leakage_within(r[inside], azimuths[inside], z[inside])
            per_ampere[..., inside] = self._permeability * (leakage + self._circulating(r[inside]))
        if near.any():
            off_axis = np.maximum(r[near], _NEAR_AXIS * section.inner)
            per_ampere[..., near] = self.of_core(off_axis, azimuths[near], z[near])
        field = cartesian(currents @ per_ampere, azimuths)
        field[far] = self._of_dipoles(currents, points[far])

        turn_currents = currents[choke.turn_winding]
        field[~inside] += magnetic_field(equivalent_paths(choke), turn_currents, points[~inside], choke.wire_radius)
        return field

    def _of_dipoles(self, currents: Array, points: Array) -> Array:
        """Σ (3 (m·d) d / |d|⁵ − m / |d|³) / 4π, over the core's cells with the moments m, at the distances d."""
        cells = self._cells
        magnetisation = self._susceptibility * np.tensordot(cells.leakage, currents, axes=(1, 0))
        moments = _with_lower_half(cartesian(cells.volumes * magnetisation, cells.azimuths))
        in_section = np.array([cells.r, np.zeros_like(cells.r), cells.z])
        places = _with_lower_half(cartesian(in_section[:, None], cells.azimuths))

        # Products with d = point − place are multiplied out, so that the sums are matrix products.
        squared = np.vecdot(points, points)[:, None] + np.vecdot(places, places) - 2 * points @ places.T
        inverse_cube = 1 / (squared * np.sqrt(squared))
        projections = points @ moments.T - np.vecdot(places, moments)
        weights = 3 * projections * inverse_cube / squared
        along_distance = weights.sum(axis=1)[:, None] * points - weights @ places
        return (along_distance - inverse_cube @ moments) / (4 * np.pi)


def _with_lower_half(vectors: Array) -> Array:
    """(2·S·n, 3): those (S, n, 3) of the upper half, and their mirror images in z = 0."""
    return np.concatenate([vectors, vectors * [1, 1, -1]]).reshape(-1, 3)
