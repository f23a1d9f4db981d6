"""The scalar potential of a coil's modes within its rod, up to the grid's cut-off wavenumber.

Within the winding, a filament at r′ and z′ that rises by c a radian has the potential

    ψ = −1/π Σ_m ∫ dk r′ K_m′(kr′) I_m(kr) (−1)^m sinc(m + kc) Im exp(j(mθ + k(z − z′))),

from the Fourier–Bessel series of 1 / distance (Jackson, *Classical Electrodynamics*, section 3.11). The product
I_m(kr)·K_m(kr′) is split at the rod's radius b, so that neither factor overflows.

Shapes: T turns, M modes, A harmonics and as many orders m, K wavenumbers, Z heights, R radii.
"""

import numpy as np
from scipy.special import ive, k0e, k1e

from emdesign.arrays import Array
from emdesign.numerics import gauss
from emdesign.solvers.rod.fe3d.harmonics import Harmonics
from emdesign.solvers.rod.fe3d.wavenumbers import DECIMALS, WavenumberSplit

_LEAD_POINTS = 12  # Gauss points along a radial lead


class RodSource:
    """The potential of a `split`'s coil as `harmonics`, at all pairs of `radii` (R,) and `heights` (Z,)."""

    def __init__(self, split: WavenumberSplit, harmonics: Harmonics, radii: Array, heights: Array) -> None:
        self._coil = coil = split.coil
        self._k = k = split.k
        self._radius = radius = coil.solenoid.core_radius
        self._m = m = np.arange(-harmonics.highest, harmonics.highest + 1)[:, None]
        orders = np.arange(harmonics.highest + 1)[:, None]
        self._at_surface = ive(orders, k * radius)  # I_m(kb), scaled

        measure = split.weights * split.window(np.hypot(k, m / radius)) / np.pi
        of_one_turn = measure * (-1.0) ** m * np.sinc(m + k * coil.rise)
        sections = np.array([self._section_spectrum(each) for each in coil.layer_radii])
        in_harmonics = harmonics.step * harmonics.values.T @ np.exp(1j * np.outer(harmonics.angles, m))  # of exp(jmθ)
        self._spectra = in_harmonics @ (sections * of_one_turn)  # (layers, M, A, K)
        self._lead_spectrum = in_harmonics @ (measure * self._of_leads())  # (A, K)
        self._turn_phases = np.exp(-1j * np.outer(coil.heights, k))  # (T, K)

        r = radii[:, None, None]
        inwards = ive(orders, k * r) / self._at_surface * np.exp(k * (r - radius))
        self._inwards = inwards[:, harmonics.orders]  # (R, A, K): I_m(kr) / I_m(kb)
        # (Z, 2K): sin kz and cos kz in turn, which multiply a spectrum's real and imaginary part.
        self._waves = np.exp(1j * (np.pi / 2 - np.outer(heights, k))).view(float)

    def _outer_factors(self, radii: Array) -> tuple[Array, Array]:
        """(n, A, K) each: K_m(kr′) and −K_m′(kr′), times I_m(kb)."""
        x = np.outer(radii, self._k)
        scaled = [k0e(x), k1e(x)]
        for m in range(1, len(self._at_surface)):  # The recurrence is stable upwards, and far quicker than `kve`.
            scaled.append(scaled[-2] + 2 * m / x * scaled[-1])
        by_order = np.stack(scaled, axis=1)
        order = abs(self._m[:, 0])
        slopes = (by_order[:, abs(order - 1)] + by_order[:, order + 1]) / 2
        unscaling = self._at_surface[order] * np.exp(self._k * self._radius - x)[:, None]
        return by_order[:, order] * unscaling, slopes * unscaling

    def _section_spectrum(self, layer_radius: float) -> Array:
        """(M, A, K): −r′ K_m′(kr′) I_m(kb) exp(−jkz′), summed over the filaments of each mode of a turn at z = 0."""
        filaments = self._coil.filaments(layer_radius, self._coil.orders)
        radii, index = np.unique(filaments.r.round(DECIMALS), return_inverse=True)
        _, slopes = self._outer_factors(radii)
        radial = radii[:, None, None] * slopes
        axial = np.exp(-1j * np.outer(filaments.z, self._k))
        return np.tensordot(filaments.currents, radial[index] * axial[:, None], (0, 0))

    def _of_leads(self) -> Array:
        """(A, K), of the two radial leads. The series follows from the axial field, and the return makes none."""
        helix = self._coil.helix
        if helix is None:
            return np.zeros((len(self._m), len(self._k)))
        (near, _, top), (far, _, _) = helix.leads[:2]
        nodes, weights = gauss(_LEAD_POINTS)
        radii = near + (far - near) * nodes
        values, _ = self._outer_factors(radii)
        along = np.tensordot((far - near) * weights / radii, values, 1)
        return -self._m * along * np.sin(self._k * top) / (np.pi * self._k)

    def potential(self, amplitudes: Array, lead_current: float) -> Array:
        """(Z, R, A): of the modes' real `amplitudes` (T, M), and a `lead_current`."""
        spectrum = lead_current * self._lead_spectrum
        for layer, spectra in enumerate(self._spectra):
            own = self._coil.layer == layer
            by_mode = amplitudes[own].T @ self._turn_phases[own]
            spectrum = spectrum + np.einsum("mk,mak->ak", by_mode, spectra)
        at_radii = np.ascontiguousarray(self._inwards * spectrum)
        return np.tensordot(self._waves, at_radii.view(float), (1, 2))

    def transposed(self, charges: Array) -> Array:
        """(T, M): each mode's potential, summed with real `charges` (Z, R, A) as weights."""
        at_radii = np.tensordot(charges, self._waves, (0, 0)).view(complex).conj()
        spectrum = (self._inwards * at_radii).sum(axis=0)
        by_layer = np.einsum("lmak,ak->lmk", self._spectra, spectrum)
        return np.einsum("tmk,tk->tm", by_layer[self._coil.layer], self._turn_phases).real
