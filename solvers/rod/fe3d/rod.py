"""A solenoid's rod on its grid, and what it adds to the inductance of the coil's current distributions.

Shapes: T turns, M modes, J distributions, F frequencies, S sections.
"""

import math
from typing import cast

import numpy as np
from scipy.special import ndtr

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.fe3d.cores import cores_of
from emdesign.solvers.fe3d.domain import Domain
from emdesign.solvers.fe3d.reaction import Reaction
from emdesign.solvers.fe3d.saturation import magnetise
from emdesign.solvers.projection import real_times
from emdesign.solvers.rod.fe3d.coil import Coil
from emdesign.solvers.rod.fe3d.domain import RevolvedDomain
from emdesign.solvers.rod.fe3d.harmonics import Harmonics
from emdesign.solvers.rod.fe3d.sizing import RodFineness, rod_grid
from emdesign.solvers.rod.fe3d.source import RodSource
from emdesign.solvers.rod.fe3d.wavenumbers import WavenumberSplit

SECTIONS = 21  # at most; an odd number has one in the middle, where the flux peaks


class MeshedRod:
    """Its first distribution is that of direct current, with the leads. Later ones carry no net current.

    Args:
        coil: The wire.
        fineness: One of `sizing.FINENESS`.
        permeability: (F,), the rod's effective one, without bias.
        bias: (1,), the direct current.
    """

    def __init__(self, coil: Coil, fineness: RodFineness, permeability: Array, bias: Array | None) -> None:
        self._coil = coil
        self._bias = bias
        grid = rod_grid(coil.solenoid, fineness, bias is not None)
        self._split = WavenumberSplit(coil, grid.cutoff)
        harmonics = Harmonics(self._highest_harmonic(fineness.end_harmonics))
        (placed,) = cores_of(coil.solenoid.assembly)
        self.domain = domain = RevolvedDomain(placed, grid, harmonics)
        (self._core,) = domain.cores
        self._source = RodSource(self._split, harmonics, domain.node_radii, domain.node_heights)
        self.image_inductance = self._split.image_inductance()

        potential = domain.interpolated(self._source.potential(coil.direct, 1))[:, None]
        linked = np.zeros((1, 1))
        for_kernel = cast(Domain, domain)
        self._static_flux, susceptibilities = magnetise(for_kernel, potential, linked, [permeability - 1], bias)
        (self.susceptibility,) = susceptibilities
        self.reaction = Reaction(for_kernel, potential, linked, susceptibilities)
        self.images = self.susceptibility.image(self._under_winding())  # (F,)

    def _highest_harmonic(self, for_ends: int) -> int:
        """A helix turns the wavenumber k along the rod into the order k·rise round it. Rings have no such field."""
        if self._coil.helix is None:
            return 0
        wavenumber = self._split.highest
        resolved = wavenumber * self._coil.solenoid.core_radius
        return math.ceil(min(resolved, wavenumber * self._coil.rise + for_ends))

    def _under_winding(self) -> Array:
        """The rod's volumes, weighted by the energy that waves as short as the cut-off have in them."""
        solenoid, elements = self._coil.solenoid, self._core.elements
        depths = solenoid.core_radius - elements.radial.points
        beyond = np.maximum(abs(elements.axial.points) - solenoid.turns_per_layer * solenoid.pitch / 2, 0)
        distances = np.hypot(beyond[:, None], depths)
        return elements.volumes * np.exp(-2 * self._split.cutoff * distances).reshape(-1, 1)

    def add(self, distributions: Array, row: int) -> None:
        """Add real `distributions` (T·M, n), which are wanted at the frequency of one `row`."""
        by_turn = distributions.T.reshape(-1, *self._coil.direct.shape)
        potentials = [self.domain.interpolated(self._source.potential(each, 0)) for each in by_turn]
        self.reaction.add_sources(np.column_stack(potentials), row)

    def potentials(self, row: int, mix: Array) -> tuple[Array, Array]:
        """u and ψ of `fe3d.reaction`, for a `mix` (J,) of distributions at the frequency of a `row`."""
        reaction = self.reaction
        total = real_times(reaction.basis, reaction.amplitudes([row])[0] @ mix)
        return total, real_times(reaction.potential, mix)

    def linkage(self, row: int, mix: Array) -> Array:
        """(T·M,): the grid's flux through each mode, for a `mix` (J,) of distributions at the frequency of a `row`."""
        total, of_wire = self.potentials(row, mix)
        charges = real_times(self.domain.stiffness, of_wire - total)
        real = self._source.transposed(self.domain.transposed(charges.real))
        imaginary = self._source.transposed(self.domain.transposed(charges.imag))
        return MU0 * (real + 1j * imaginary).ravel()

    def section_flux_density(self, mixes: Array) -> tuple[Array, Array | None]:
        """(F, S, 1) for an ampere with the `mixes` (F, J), and (S,) for the bias. All lie under the winding."""
        solenoid, reaction = self._coil.solenoid, self.reaction
        turns = solenoid.turns_per_layer
        half_pitches = np.unique(np.linspace(1, 2 * turns - 1, SECTIONS).round()) - turns
        heights = half_pitches * solenoid.pitch / 2

        smoothing = self.domain.grid.cell / 2
        steps = np.array([self._step(height, smoothing) for height in heights]) / solenoid.core_area
        of_field = steps @ (self._core.stiffness @ reaction.basis)
        of_terms = [steps @ (matrix @ reaction.basis) for matrix in self.susceptibility.matrices()]
        per_amplitude = of_field + np.tensordot(self.susceptibility.coefficients, of_terms, 1)
        on_grid = MU0 * per_amplitude @ (reaction.amplitudes() @ mixes[..., None])

        # Of the rest, a flat face lets in 2μ / (μ + 1).
        in_air = self._split.missed_flux(heights, smoothing) / solenoid.core_area
        missed = np.outer(1 + self.images, in_air)
        small_signal = on_grid + missed[..., None]
        if self._bias is None:
            return small_signal, None
        (static,) = self._static_flux
        return small_signal, steps @ self._core.elements.load(static) + missed[0].real * self._bias

    def _step(self, height: float, smoothing: float) -> Array:
        """(N,): a potential v that rises by 1 about a `height`. ∫ B·∇v is the mean flux of a Gaussian slab there."""
        domain = self.domain
        rising = ndtr((domain.node_heights - height) / smoothing)
        values = np.zeros((len(rising), len(domain.node_radii), len(domain.harmonics.orders)))
        values[..., 0] = rising[:, None] / (rising[-1] - rising[0]) / domain.harmonics.values[0, 0]
        return domain.interpolated(values)
