"""The scalar potential of a choke's turns on the surface of its core.

Under a thin wire close to the core, the potential has a step that no affordable mesh follows. It is therefore
written as a Fourier series round the ring. The finite elements take the low harmonics. To the high ones the surface is
a flat face, and the method of images gives their effect.

Shapes: M harmonics, P points round the section, W windings, n points on a surface. Places r + jz are complex.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Choke
from emdesign.numerics import gauss, lagrange_matrix
from emdesign.solvers.core_eddy import image_strength, static_permeability
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.filaments import incidence
from emdesign.solvers.projection import symmetric_part
from emdesign.solvers.ring.in_air import layer_outlines

MOST_MESHED = 100  # harmonics: more would not fit the limit of elements
_SIDE_POINTS = 20  # Gauss points along each side of the section
_ANGLES = 48  # Chebyshev points in θ, at which one turn's potential is sampled
_WIDEST_STEP = 0.2  # in radians: the samples crowd towards the wire at least so much
# The series has at least so many harmonics, and goes on until the wire's field has fallen by so many e-foldings.
_LEAST_HARMONICS, _FOLDINGS = 128, 4
_DIFFERENCE_STEP = 1e-3  # of the wire's distance from the core, for the normal derivative


def turn_potential(outline: Array, r: Array, angle: Array, z: Array) -> Array:
    """−Ω / 4π, whose gradient is the field of an ampere round a turn in the plane θ = 0.

    The solid angle Ω is summed over triangles from the point's foot in that plane (Van Oosterom and Strackee, IEEE
    Transactions on Biomedical Engineering 30, 1983).

    Args:
        outline: (V, 2), r and z of the turn's corners.
        r, angle, z: The points' cylindrical coordinates, which broadcast.
    """
    foot = r * np.cos(angle)
    off_plane = (r * np.sin(angle))[..., None]
    across = outline[:, 0] - foot[..., None]
    up = outline[:, 1] - z[..., None]
    distance = np.sqrt(across**2 + up**2 + off_plane**2)
    next_across, next_up, next_distance = (np.roll(each, -1, axis=-1) for each in (across, up, distance))
    cross = across * next_up - up * next_across
    dot = across * next_across + up * next_up + off_plane**2
    denominator = distance * next_distance + dot + abs(off_plane) * (distance + next_distance)
    half_solid_angle = np.arctan2(cross, denominator).sum(axis=-1)
    return np.sign(off_plane[..., 0]) * half_solid_angle / (2 * np.pi)


class RingSource:
    """On the choke's core, each winding's ψ is Im Σ amplitude · exp(jmθ), and so is its normal field.

    Args:
        choke: The design.
        corner_points: Of a turn's polygon, on each bend.
    """

    def __init__(self, choke: Choke, corner_points: int) -> None:
        self.choke = choke
        self._outlines = layer_outlines(choke, corner_points)
        self._corners = choke.outline(0, 1) @ [1, 1j]
        self._sides = sides = np.roll(self._corners, -1) - self._corners
        nodes, weights = gauss(_SIDE_POINTS)
        places = (self._corners[:, None] + np.outer(sides, nodes)).ravel()
        normals = np.repeat(1j * sides / abs(sides), _SIDE_POINTS)
        areas = places.real * np.outer(abs(sides), weights).ravel()  # per radian

        needed = max(_LEAST_HARMONICS, _FOLDINGS * choke.outer_radius / choke.offset())
        self.harmonics = np.arange(1, 2 ** math.ceil(math.log2(needed)))
        step = _DIFFERENCE_STEP * min(choke.offset(), choke.inner_radius)
        outside, inside = self._series(np.array([places + step * normals, places - step * normals]))
        self._amplitudes = (outside + inside) / 2  # (W, M, P)
        normal_field = (outside - inside) / (2 * step)

        # (M, W, W): ∫ ∇ψ·∇ψ over the core, which is ∮ ψ ∂ψ/∂n.
        products = (self._amplitudes * areas).swapaxes(0, 1) @ normal_field.conj().transpose(1, 2, 0)
        self.energies = symmetric_part(np.pi * products.real)
        # (M, W), of Re Σ amplitude · exp(jmθ). What leaves the surface is missing from the next section.
        self.section_flux = (normal_field @ areas / self.harmonics).T

    def _series(self, places: Array) -> Array:
        """(k, W, M, P): each winding's amplitudes at `places` (k, P)."""
        choke = self.choke
        windings = incidence(choke.turn_winding)
        count, points = places.shape
        amplitudes = np.zeros((count, choke.windings, len(self.harmonics), points), complex)
        for layer, outline in enumerate(self._outlines):
            own = choke.turn_layer == layer
            phases = np.exp(-1j * np.outer(self.harmonics, choke.azimuths[own]))
            winding_factors = (phases @ windings[own]).T
            amplitudes += winding_factors[..., None] * self._sine_series(outline, places)[:, None]
        return amplitudes

    def _sine_series(self, outline: Array, places: Array) -> Array:
        """(k, M, P): of one turn at θ = 0, at `places` (k, P). A sinh map samples it most densely beside the wire."""
        width = min(self.choke.offset() / self.choke.outer_radius, _WIDEST_STEP)
        span = math.asinh(math.pi / width)
        nodes = chebyshev.chebpts1(_ANGLES)
        angles = width * np.sinh(span * (nodes[:, None] + 1) / 2)
        potential = turn_potential(outline, places.real[:, None], angles, places.imag[:, None])
        sawtooth = (np.pi - angles) / (2 * np.pi)  # takes out the loop field, and with it the jump at the turn

        count = len(self.harmonics) + 1
        even_angles = np.pi * np.arange(count) / count
        even_nodes = 2 * np.arcsinh(even_angles / width) / span - 1
        fit = np.linalg.inv(chebyshev.chebvander(nodes, _ANGLES - 1))
        resampling = chebyshev.chebvander(even_nodes, _ANGLES - 1) @ fit
        sine_transform = -2 / count * np.fft.rfft(resampling, 2 * count, axis=0).imag[1:count]
        return sine_transform @ (potential + sawtooth)

    def harmonics_to_mesh(self, air: Array, tolerance: float) -> int:
        """How many harmonics the elements must take.

        An image misjudges a harmonic by about 1 / (1 + its wavenumber times the section's size).

        Args:
            air: (W, W), the windings' inductances in air.
            tolerance: The relative error that the rest may cause in the inductance of any pattern of currents.
        """
        choke = self.choke
        permeability = static_permeability(choke.core)
        image = abs(image_strength(permeability))
        round_ring = permeability * choke.turns**2 * choke.core_area / (2 * np.pi * choke.outer_radius)
        permeance = air / MU0 + 2 * image * self.energies.sum(axis=0) + round_ring
        normalising = np.linalg.inv(np.linalg.cholesky(permeance))

        size = math.sqrt(choke.core_area)
        wavenumbers = self.harmonics / choke.outer_radius
        errors = image * self.energies / (1 + wavenumbers * size)[:, None, None]
        tails = np.cumsum(errors[::-1], axis=0)[::-1]  # from each harmonic upwards
        worst = np.linalg.eigvalsh(normalising @ tails[:MOST_MESHED] @ normalising.T)[:, -1]
        return int(np.count_nonzero(worst > tolerance))

    def on_core(self, core: PlacedCore, points: Array, highest: int) -> Array:
        """(n, W): the harmonics up to the `highest`, at `points` (n, 3) on the surface of the choke's `core`."""
        r, angle, z = core.cylindrical(points)
        relative = ((r + 1j * z)[:, None] - self._corners) / self._sides  # (n, 4): 0 to 1 along each side
        along = relative.real.clip(0, 1)
        side = abs((relative - along) * self._sides).argmin(axis=1)
        each = np.arange(len(points))
        nodes, _ = gauss(_SIDE_POINTS)
        interpolation = np.zeros((*relative.shape, _SIDE_POINTS))
        interpolation[each, side] = lagrange_matrix(nodes, along[each, side], _SIDE_POINTS)
        amplitudes = self._amplitudes[:, :highest] @ interpolation.reshape(len(points), -1).T
        phases = np.exp(1j * np.outer(self.harmonics[:highest], angle))
        return (amplitudes * phases).imag.sum(axis=1).T
