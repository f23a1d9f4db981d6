"""Line charges and line dipoles along a choke's turns, beside its core, in three dimensions.

Each turn is cut into five stations: the two legs, the two pairs of bends, and the top with the bottom. A station
carries three even densities: charge, and dipoles away from the core and along θ. The dipoles are derivatives of the
charge by its place. A wire acts on itself through its centre line, seen from its surface.

The core's share comes from the same grid as its magnetisation: if a density in air gives harmonic m the potential u
on the core's surface, a grounded core adds −uᵀG⁻¹u. A dielectric one adds −uᵀ(G + N/(ε − 1))⁻¹u, where N is the same
matrix as G for the core's inside alone. Potentials are in units of 1/4πε0.

A turn's 15 densities are the stations' charges, then their dipoles away from the core, then those along θ. The first
10 lie in the turn's plane. A dipole is a unit charge times the wire's outer radius.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Choke
from emdesign.solvers.filaments import mean_potentials
from emdesign.solvers.ring.fe25d.grid import GridFineness, TensorGrid, upper_half
from emdesign.solvers.ring.fe25d.laplacian import SeparableLaplacian
from emdesign.solvers.ring.in_air import equivalent_outlines, revolved
from emdesign.solvers.ring.turn_pairs import TurnPairs

# A charge's potential falls more slowly than a dipole's, so the grid reaches farther than the magnetic one.
FINENESS = GridFineness(first_cell=0.05, growth=1.9, far=80, highest_harmonic=4.0, harmonic_growth=1.6, corner_points=5)
STATIONS = 5
_BEND_SEGMENTS = FINENESS.corner_points - 1
_STATION = np.repeat(np.arange(STATIONS), [1, _BEND_SEGMENTS, 1, _BEND_SEGMENTS, 1])  # of each segment
_CHARGES = slice(STATIONS)
_IN_PLANE = slice(2 * STATIONS)
_ALONG_THETA = slice(2 * STATIONS, None)
_DENSITIES = 3 * STATIONS

# A grounded cylinder as high as it is wide lowers the potential near a charge at its centre by this, over its radius:
# ln 2 + 2 Σ K0(nπ/2) / I0(nπ/2) over odd n.
_ENCLOSURE = 0.9206
_NEARLY_ZERO = 1e-3  # stands for m = 0 within the core, whose own problem is singular there
_STEP = 0.02  # of the wire's radius, for derivatives
_SAMPLED_ANGLES = 16  # more than for an inductance, since the series is differentiated twice


def _mean_and_slope(apart: float) -> Array:
    """(10, 10): from charges on two lines astride the centre line, so many wire radii apart, to charges and dipoles."""
    return np.kron([[0.5, 0.5], [-1 / apart, 1 / apart]], np.eye(STATIONS))


_DIFFERENCES = _mean_and_slope(_STEP)


@dataclass(frozen=True)
class HalfTurn:
    """The upper half of a line `offset` from the core. Its lengths include their mirror images."""

    choke: Choke
    offset: float

    @cached_property
    def vertices(self) -> Array:
        """(V, 2): r and z."""
        (outline,) = equivalent_outlines(self.choke, np.array([self.offset]), 0, FINENESS.corner_points)
        return upper_half(outline)

    @cached_property
    def segment_lengths(self) -> Array:
        return 2 * np.linalg.norm(np.diff(self.vertices, axis=0), axis=1)

    @cached_property
    def lengths(self) -> Array:
        """Of each station."""
        return np.bincount(_STATION, self.segment_lengths)

    @cached_property
    def shares(self) -> Array:
        """(stations, V − 1): of each station's charge, on each segment."""
        return np.eye(STATIONS)[:, _STATION] * self.segment_lengths / self.lengths[:, None]

    @cached_property
    def radii(self) -> Array:
        """Each station's mean distance from the axis."""
        r = self.vertices[:, 0]
        return self.shares @ (r[1:] + r[:-1]) / 2

    @cached_property
    def _whole(self) -> tuple[Array, Array]:
        """The closed polygon in the plane θ = 0, and each station's charge per length on its segments."""
        lower_half = self.vertices[-2:0:-1] * [1, -1]
        (polygon,) = revolved(np.vstack([self.vertices, lower_half]), np.zeros(1))
        density = self.shares / self.segment_lengths
        return polygon, np.hstack([density, density[:, ::-1]])

    def potentials_at(self, target: "HalfTurn", angles: Array, aside: float) -> Array:
        """(angles, stations of the `target`, own stations), with the target turned by `angles` and moved `aside`."""
        polygon, density = self._whole
        lines = revolved(target.vertices, angles)
        lines[..., 1] += aside
        return target.shares @ mean_potentials(polygon, lines) @ density.T

    def astride(self, width: float) -> list["HalfTurn"]:
        """Two lines that lie `width` apart, the nearer to the core first."""
        return [HalfTurn(self.choke, self.offset + side * width / 2) for side in (-1, 1)]


def elastance(choke: Choke) -> tuple[Array, Array, float]:
    """The energies of the densities on the n turns of the `choke`'s first sector.

    Returns:
        Their energy matrix (n, 15, T, 15) with all turns' densities, with the core grounded; their energy (n, 15) in
        the field of the core alone at unit potential; and that core's capacitance.
    """
    outside = choke.conductor.outside_radius
    turns = len(choke.azimuths)
    sector_turns = turns // choke.sectors
    layers = [HalfTurn(choke, choke.offset(layer)) for layer in range(choke.layers)]
    doubled = [layer.astride(_STEP * outside) for layer in layers]
    core = None if choke.core is None else _InducedCharge(choke, doubled)
    matrix = np.empty((sector_turns, _DENSITIES, turns, _DENSITIES))
    of_core = np.zeros((sector_turns, _DENSITIES))
    for first, target in enumerate(layers):
        for second, source in enumerate(layers):
            pairs = TurnPairs(choke, first, second, _SAMPLED_ANGLES, sector_turns)
            samples = _DIFFERENCES @ _in_air(doubled[first], doubled[second], pairs.angles) @ _DIFFERENCES.T
            if core:
                samples += core.reaction(first, second, pairs.angles)
            block = _with_azimuthal_dipoles(pairs, samples, outside / target.radii, outside / source.radii)
            matrix[pairs.rows[:, None], :, pairs.columns] = block
        matrix[pairs.rows, :, pairs.rows] = _own(target, outside, core, first)
        if core:
            of_core[pairs.rows, _IN_PLANE] = core.potential[first]
    return matrix, of_core, core.capacitance if core else 0.0


def _with_azimuthal_dipoles(pairs: TurnPairs, samples: Array, target_angles: Array, source_angles: Array) -> Array:
    """(rows, columns, 15, 15) from samples (angles, 10, 10), and the angles that the wire's radius spans."""
    by_target = target_angles[:, None]
    by_source = -source_angles  # moving the source lessens the angle between the two
    slopes = pairs.slopes(samples)
    curvatures = pairs.curvatures(samples[:, _CHARGES, _CHARGES])
    upper = [pairs.values(samples), slopes[..., _CHARGES] * by_source]
    lower = [by_target * slopes[..., _CHARGES, :], by_target * curvatures * by_source]
    return np.block([upper, lower])


def _own(turn: HalfTurn, outside: float, core: "_InducedCharge | None", layer: int) -> Array:
    """(15, 15): of a turn with itself.

    A straight wire's densities have the same energy from wherever on its surface they are seen. In a tight bend, the
    views from the side and from 45° err in opposite directions. Their weights 2 : 1 are fitted to finite elements.
    """
    doubled = turn.astride(_STEP * outside)
    unturned = np.zeros(1)
    slant = outside / math.sqrt(2)
    from_side = _DIFFERENCES @ _in_air(doubled, doubled, unturned, aside=outside)
    from_corners = _mean_and_slope(math.sqrt(2)) @ _in_air(turn.astride(2 * slant), doubled, unturned, aside=slant)
    (in_plane,) = (2 * from_side + from_corners) / 3 @ _DIFFERENCES.T

    # The dipoles along θ take a second difference by the angle, of two lines a wire's radius apart.
    step = _STEP * outside / turn.radii.max()
    angles = np.array([0, step])
    inner, outer = turn.astride(outside)
    turned = _in_air([outer], [inner], angles)
    if core:
        reaction = core.reaction(layer, layer, angles)
        in_plane += reaction[0]
        turned += reaction[:, _CHARGES, _CHARGES]
    curvature = 2 * (turned[1] - turned[0]) / step**2

    energies = np.zeros((_DENSITIES, _DENSITIES))
    energies[_IN_PLANE, _IN_PLANE] = in_plane
    energies[_ALONG_THETA, _ALONG_THETA] = -curvature * outside**2 / np.outer(turn.radii, turn.radii)
    return energies


def _in_air(targets: list[HalfTurn], sources: list[HalfTurn], angles: Array, aside: float = 0.0) -> Array:
    """(angles, stations of the targets, stations of the sources)."""
    return np.block([[source.potentials_at(target, angles, aside) for source in sources] for target in targets])


class _InducedCharge:
    """What the core's induced charge adds. `doubled` holds each layer's two lines."""

    def __init__(self, choke: Choke, doubled: list[list[HalfTurn]]) -> None:
        self._grid = grid = TensorGrid(choke, FINENESS)
        harmonics = np.append(0, grid.harmonics.solved)
        space = SeparableLaplacian(*grid.space, harmonics, grounded=True)
        loads = np.concatenate([self._loads(line) for layer in doubled for line in layer])
        green = space.green(grid.space_rows, grid.columns)
        on_surface = space.solve(loads[None])[..., grid.space_rows, grid.columns]
        # Take away the grounded boundary, which only the harmonic m = 0 feels.
        green[0] += _ENCLOSURE / grid.far
        on_surface[0] += _ENCLOSURE / grid.far

        if choke.core is not None and choke.core.is_dielectric:
            within = SeparableLaplacian(*grid.core, np.maximum(harmonics, _NEARLY_ZERO))
            green += within.green(grid.core_rows, grid.columns) / max(choke.core.permittivity - 1, _NEARLY_ZERO)

        by_layer = on_surface.reshape(len(harmonics), choke.layers, 2 * STATIONS, -1)
        self._on_surface = _DIFFERENCES @ by_layer
        inverse = np.linalg.inv(green)
        self._induced = self._on_surface @ inverse[:, None]
        self.potential = self._induced[0].sum(axis=-1)  # (layers, 10), of the core at unit potential
        self.capacitance = float(inverse[0].sum()) * grid.unit

    def _loads(self, line: HalfTurn) -> Array:
        """(stations, radial, axial): of a unit charge on each station."""
        s, z, weights, segments = self._grid.along(line.vertices)
        charges = np.eye(STATIONS)[:, _STATION[segments]] * weights
        charges /= charges.sum(axis=1, keepdims=True)
        radial, axial = self._grid.space
        return radial.values(s).T * charges[:, None] @ axial.values(z)

    def reaction(self, first: int, second: int, angles: Array) -> Array:
        """(angles, 10, 10): between the charges and the outward dipoles of the layers `first` and `second`."""
        harmonics = self._grid.harmonics
        energies = self._on_surface[:, first] @ self._induced[:, second].mT
        cosines = harmonics.partial_series(np.ones_like(harmonics.every), angles).real
        series = energies[0] + 2 * np.tensordot(cosines, energies[1:], axes=(0, 0))
        return -series / self._grid.unit
