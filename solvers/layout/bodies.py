"""Polarisable bodies in a field, by the charges on their surfaces. Magnetic and electric bodies obey the same law.

A field of potential φ0 draws the charges q that solve (V + P/χ) q = −φ0. V holds the panels' potentials in free space,
and qᵀPq/2χ is the energy that the polarisation stores within a body of susceptibility χ. In a closed core the field
has a second part, which circles it. That part passes no surface, so it draws no charge, and however large χ is, it
never enters what is seen outside.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from emdesign.arrays import Array
from emdesign.solvers.layout.mesh import PanelMesh
from emdesign.solvers.layout.panels import Panels
from emdesign.solvers.layout.symmetry import BlockMatrix
from emdesign.solvers.layout.turns import Filaments, magnetomotive_forces

_NEUTRAL = 1e4  # a piece's net charge costs this many times the energy that it would have on the smallest panel
_OPEN = 1e-9  # metres: a path with less permeance than this, over μ, is rounding's


class Bodies:
    """The regions of a `mesh`. A piece is a connected part of one. Shapes: N panels, M nodes, E edges."""

    def __init__(self, mesh: PanelMesh) -> None:
        self.mesh = mesh
        self.panels = Panels(mesh.nodes[mesh.panels])
        count, edge_count = len(mesh.nodes), len(mesh.edges)
        numbers = np.repeat(np.arange(edge_count), 2)
        self._falls = sparse.csr_array((np.tile([1.0, -1.0], edge_count), (numbers, mesh.edges.ravel())))
        laplacian = self._falls.T @ (self._falls * mesh.permeances[:, None])
        _, node_pieces = connected_components(laplacian, directed=False)
        _, firsts = np.unique(node_pieces, return_index=True)
        earthed = sparse.csr_array((laplacian.diagonal()[firsts], (firsts, firsts)), laplacian.shape)
        self._interior = splu((laplacian + earthed).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)

        numbers = np.repeat(np.arange(len(self.panels)), 4)
        shares = self.panels.corner_shares.ravel()
        self._means = sparse.csr_array((shares, (numbers, mesh.panels.ravel())), (len(self.panels), count))
        self._members = np.eye(len(firsts))[node_pieces[mesh.panels[:, 0]]]  # (N, pieces)
        areas = self._members * self.panels.areas[:, None]
        self._even_charges = areas / areas.sum(axis=0)

    def _without_means(self, potentials: Array) -> Array:
        return np.asarray(potentials - self._members @ (self._even_charges.T @ potentials))

    @cached_property
    def exterior(self) -> BlockMatrix:
        """V (N, N), with the term that keeps each piece neutral."""
        potentials = self.panels.own_potentials(self.mesh.symmetry.copies)
        return BlockMatrix.of(potentials + self.neutrality(potentials.shape[1]), self.mesh.symmetry)

    def neutrality(self, columns: int) -> Array:
        """(N, `columns`): the term of V that makes a piece's net charge too costly to arise."""
        of_smallest = 1 / np.sqrt(4 * np.pi * self.panels.areas.min())
        return np.asarray(_NEUTRAL * of_smallest * self._members @ self._members[:columns].T)

    @cached_property
    def interior(self) -> BlockMatrix:
        """P (N, N): the mean potential on each panel, when a unit flux enters through each and leaves evenly."""
        count = len(self.panels) // self.mesh.symmetry.copies
        fluxes = np.eye(len(self.panels), count) - self._even_charges @ self._members[:count].T
        potentials = self._means @ self._interior.solve(self._means.T @ fluxes)
        return BlockMatrix.of(self._without_means(potentials), self.mesh.symmetry)

    def excitation(self, groups: Sequence[Filaments]) -> tuple[Array, Array]:
        """The field of W currents within the bodies, in its two parts.

        Returns:
            φ0 (N, W), the mean on each panel, and (E, W) the magnetomotive force along each edge that circles.
        """
        mesh, panels = self.mesh, self.panels
        points = np.concatenate([mesh.nodes, panels.points.reshape(-1, 3)])
        # Paths along the edges, and from a corner of each panel to each of its corners and Gauss points.
        starts = np.repeat(mesh.panels[:, 0], 4)
        ends = mesh.panels.ravel(), np.arange(len(mesh.nodes), len(points))
        paths = np.concatenate([mesh.edges, *(np.column_stack([starts, each]) for each in ends)])
        forces = magnetomotive_forces(groups, points, paths)
        on_edges, to_corners, to_points = np.split(forces, [len(mesh.edges), -len(starts)])

        at_nodes = self._interior.solve(self._falls.T @ (mesh.permeances[:, None] * on_edges))
        circling = on_edges - self._falls @ at_nodes
        # The nodes miss how the potential varies within a panel. That is what the Gauss points add to it.
        bilinear = np.einsum("nk,nkw->nw", panels.corner_shares, to_corners.reshape(len(panels), 4, -1))
        return self._without_means(self._means @ at_nodes + bilinear - panels.mean(to_points)), circling

    def circling_fluxes(self, circling: Array, region: int) -> Array:
        """s (k, W), where a core adds χ·sᵀs to the inductances of currents with these `circling` forces (E, W)."""
        within = self.mesh.edge_regions == region
        energies, patterns = np.linalg.eigh(circling.T @ ((self.mesh.permeances * within)[:, None] * circling))
        is_closed = energies > _OPEN
        return np.asarray(patterns[:, is_closed] * np.sqrt(energies[is_closed])).T
