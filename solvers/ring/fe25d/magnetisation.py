"""How a ring core is magnetised by the field of a turn, for every permeability at once.

Write a turn's field in air as H = T − ∇φ, with T = δ(θ)/r inside its outline χ(r, z). Harmonic m of φ solves
∫ (∇φ·∇v + m² φ v / r²) r = ∫ χ (m / r) v. Within the core that field is ∇(Φ0 sin mθ) / π, with Φ0 = 1/m − φ.

On the core's surface let G be the inverse matrix of all space and N that of the core alone. The solutions of
G v = g N v are the ring's magnetisation modes, and 0 < g ≤ 1 their demagnetising factors. With c = vᵀΦ0 and the
susceptibility χm = μr − 1, the core adds ΔW_m = Σ c² χm / (1 + g χm) to the harmonic's energy, and
μ0 · [ΔW_0 / 2π + Σ ΔW_m cos(mθ) / π] to the mutual inductance of two turns an angle θ apart.

Shapes: M harmonics, K solved ones, B modes of each, L layers of turns, W windings. Lengths are in units of the core's
outer radius.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Choke
from emdesign.solvers.ring.fe25d.grid import GridFineness, TensorGrid, upper_half
from emdesign.solvers.ring.fe25d.laplacian import SeparableLaplacian, eigenpairs
from emdesign.solvers.ring.in_air import layer_outlines


class MagnetisationModes:
    """The modes of a `choke`'s core on a grid of this `fineness`, and how strongly each layer excites them."""

    def __init__(self, choke: Choke, fineness: GridFineness) -> None:
        self._grid = grid = TensorGrid(choke, fineness)
        self.unit = grid.unit
        self.harmonics = grid.harmonics
        m = self.harmonics.solved
        self.core = SeparableLaplacian(*grid.core, m)
        self.space = SeparableLaplacian(*grid.space, m)
        of_space = self.space.green(grid.space_rows, grid.columns)
        of_core = self.core.green(grid.core_rows, grid.columns)
        self.demagnetising, self._modes = eigenpairs(of_space, of_core)  # g (K, B), and v (K, surface, B)

        outlines = layer_outlines(choke, fineness.corner_points)
        loads = np.array([self._load(upper_half(outline)) for outline in outlines])
        potential = self.space.solve(np.multiply.outer(m, loads))
        on_surface = 1 / m[:, None, None] - potential[..., grid.space_rows, grid.columns]
        self.excitation = on_surface @ self._modes  # c (K, L, B)

        azimuths = choke.azimuths.reshape(choke.windings, -1)
        layers = np.split(azimuths, np.cumsum(choke.layer_turns)[:-1], axis=1)
        spectra = [[self.harmonics.of_turns(turns) for turns in layer] for layer in layers]
        self.winding_spectra: Array = np.array(spectra)  # (L, W, M)

    def _load(self, path: Array) -> Array:
        """∫ χ v ds dz under the upper half of a turn, as a line integral by Green's theorem."""
        s, z, weights, segments = self._grid.along(path)
        steps = np.diff(path, axis=0)[segments]
        dz = weights * steps[:, 1] / np.linalg.norm(steps, axis=1)
        return -self.space.radial.integrals(s).T * dz @ self.space.axial.values(z)

    def field_ratios(self, susceptibility: Array) -> Array:
        """(…, K, B): each mode's field within a core of this `susceptibility` (…), over that in air."""
        return 1 / (1 + susceptibility[..., None, None] * self.demagnetising)

    @property
    def section_flux(self) -> Array:
        """(K, B): each mode's ∫ H_θ dr dz over the whole section."""
        return 2 * self._modes.sum(axis=1) / self.harmonics.solved[:, None]

    def potential_within(self, susceptibility: Array) -> Array:
        """(K, L, radial, axial): the potential of the whole field, on `core`, for one `susceptibility`."""
        return self._from_surface(self.core, self._grid.core_rows, self.field_ratios(susceptibility))

    def potential_of_core(self, susceptibility: Array) -> Array:
        """(K, L, radial, axial): the potential of the field that the core adds, on `space`."""
        magnetisation = susceptibility * self.field_ratios(susceptibility)
        return self._from_surface(self.space, self._grid.space_rows, -magnetisation)

    def _from_surface(self, laplacian: SeparableLaplacian, rows: Array, weights: Array) -> Array:
        """The potential of the modes' surface charges, each weighted (K, B)."""
        harmonics, layers, _ = self.excitation.shape
        loads = np.zeros((harmonics, layers, laplacian.radial.size, laplacian.axial.size), weights.dtype)
        amplitudes = self.excitation * weights[:, None]
        loads[..., rows, self._grid.columns] = amplitudes @ self._modes.mT
        return laplacian.solve(loads)
