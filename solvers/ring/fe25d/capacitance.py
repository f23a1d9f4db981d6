"""The capacitances of a choke's turns and core, from a three-dimensional electrostatic field.

Three ranges add up. Line charges and dipoles along the turns, with the core's harmonics, give the field in 3D. The
next few multipoles are added from plane cuts across the turns. What those still miss in the narrow gap between two
conductors comes from the exact solution of that pair alone, as lubrication forces are in Stokesian dynamics
(Durlofsky, Brady and Bossis, Journal of Fluid Mechanics 180, 1987).

Capacitances are in units of 4πε0 until the end. Shapes: T turns, which the core follows.
"""

import math
from collections.abc import Callable

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import EPSILON0
from emdesign.errors import BuildError
from emdesign.geometries import Choke
from emdesign.geometries.wires import RoundWire
from emdesign.solvers.line_capacitance import maxwell_matrix
from emdesign.solvers.projection import symmetric_part
from emdesign.solvers.ring.fe25d.line_charges import STATIONS, HalfTurn, elastance
from emdesign.solvers.ring.wire_rows import WireRows, translation
from emdesign.solvers.splines import gauss_points

MOST_TURNS = 800  # of all windings; memory grows as their square
_FEWEST_ORDERS, _MOST_ORDERS = 2, 4  # in the plane cuts
_MOST_MULTIPOLES = 160  # orders times turns, since a cut's cost grows as their cube
# In wire radii, from the axis to the innermost wires. A few wires that fill the hole do not unroll into a row.
_SMALLEST_ROW = 3
_FACES_CORE = np.array([1, 0, 1, 0, 1])  # of each station: a bend leaves the core's edge behind it

_PAIR_ORDERS = 60  # stand for the exact solution of two enamelled wires
_NARROWEST_GAP = 1e-5  # in wire radii: bare wires that touch have no finite capacitance
_WIDEST_GAP = 4.0  # beyond it the multipoles miss nothing
_TABULATED_GAPS = 32
_NEGLIGIBLE = 1e-12  # stands for 0 under a logarithm
_PANELS = np.array([0, 0.05, 0.3, 1])  # along a segment: wires are closest at its inner end, so the points crowd there


def capacitance(choke: Choke) -> Array:
    """Maxwell's matrix of the `choke`'s turns and then its core, if there is one that conducts, in open space."""
    turns = len(choke.azimuths)
    if turns > MOST_TURNS:
        raise BuildError(f"the stray capacitance is limited to {MOST_TURNS} turns in all. This choke has {turns}.")
    choke = choke.uncoated
    orders = _orders(choke)
    layers = [HalfTurn(choke, choke.offset(layer)) for layer in range(choke.layers)]
    lengths = np.array([layer.lengths for layer in layers])[choke.turn_layer].T  # (stations, T)
    radii = np.array([layer.radii for layer in layers])[choke.turn_layer].T
    conducts = choke.core is not None and not choke.core.is_dielectric
    permittivity = 1.0 if choke.core is None else choke.core.permittivity
    mirrored = 1.0 if conducts else (permittivity - 1) / (permittivity + 1)

    partial = _gap_capacitances(choke, layers, _FACES_CORE, orders)
    for length, radius, image in zip(lengths, radii, -mirrored * _FACES_CORE, strict=True):
        with_core = np.append(length, length[0])  # the core counts as long as the first layer
        mean_length = (with_core + with_core[:, None]) / 2
        partial += mean_length * _beyond_dipoles(choke, radius, image, orders)
    if not conducts:
        partial[-1] = partial[:, -1] = 0
    maxwell = _with_dipoles(choke, lengths) + maxwell_matrix(partial)
    maxwell = 4 * np.pi * EPSILON0 * symmetric_part(maxwell)
    return maxwell if conducts else maxwell[:-1, :-1]


def _orders(choke: Choke) -> int:
    """Of the multipoles in the plane cuts."""
    innermost = choke.inner_radius - choke.offset(choke.layers - 1)
    if innermost <= _SMALLEST_ROW * choke.wire_radius:
        return 1
    affordable = _MOST_MULTIPOLES // len(choke.azimuths)
    return max(_FEWEST_ORDERS, min(_MOST_ORDERS, affordable))


def _reflections(wire: RoundWire, orders: int) -> Array:
    """Γ_n of a conductor in its enamel, at the enamel's surface."""
    order = np.arange(1, orders + 1)
    of_metal = (wire.radius / wire.outside_radius) ** (2 * order)
    of_enamel = (wire.enamel_permittivity - 1) / (wire.enamel_permittivity + 1)
    return -(of_enamel + of_metal) / (1 + of_enamel * of_metal)


def _enamel_elastance(wire: RoundWire) -> float:
    """Of a unit length, as a coaxial capacitor."""
    return 2 * math.log1p(wire.enamel / wire.radius) / wire.enamel_permittivity


def _with_dipoles(choke: Choke, lengths: Array) -> Array:
    """(T + 1, T + 1), from the stations' charges and dipoles.

    The sectors are alike, so the matrix is block circulant, and each phase step from sector to sector is solved alone.
    """
    matrix, of_core, core_alone = elastance(choke)
    turns = len(matrix)  # of one sector
    sectors = choke.sectors
    matrix = matrix.reshape(of_core.size, sectors, of_core.size)

    # The energy that each density stores in the enamel.
    (reflection,) = _reflections(choke.conductor, 1)
    of_dipole = -2 * (1 + 1 / reflection)
    per_length = [_enamel_elastance(choke.conductor), of_dipole, of_dipole]
    in_enamel = np.diag(np.kron(per_length, 1 / lengths.T[:turns]).ravel())

    # A turn's potential acts on its charges alone, and the core's on all densities.
    is_charge = np.repeat([1, 0, 0], STATIONS)
    of_turns = np.kron(np.eye(turns), is_charge).T
    loads = np.column_stack([of_turns, -of_core.ravel()])
    by_step = []
    for step in range(sectors // 2 + 1):
        phases = np.exp(-2j * np.pi * step / sectors * np.arange(sectors))
        system = np.real_if_close(phases) @ matrix + in_enamel
        hermitian = (system + system.conj().T) / 2
        by_step.append(loads.T @ np.linalg.solve(hermitian, loads))

    blocks = np.fft.irfft(np.array(by_step)[:, :-1, :-1], sectors, axis=0)
    among_turns = np.vstack([np.concatenate(np.roll(blocks, row, axis=0), axis=1) for row in range(sectors)])
    in_phase = by_step[0]
    to_core = np.tile(in_phase[-1, :-1], sectors)
    core = core_alone + sectors * in_phase[-1, -1]
    return np.block([[among_turns, to_core[:, None]], [to_core, core]])


def _plane_capacitance(choke: Choke, radius: Array, image: float, orders: int) -> Array:
    """(T, T) per length: Maxwell's matrix in one cut. The multipoles add bᵀ (Γ⁻¹ − C)⁻¹ b to the potentials."""
    wire = choke.conductor
    identity = np.eye(len(radius))
    rows = WireRows(choke, radius[None], wire.outside_radius, image, orders)
    incident = rows.of_sources(identity)[:, 0]
    incident = np.stack([incident.real, incident.imag], axis=1).reshape(-1, len(radius))
    inverse_reflections = np.repeat(1 / _reflections(wire, orders), 2 * len(radius))
    system = np.diag(inverse_reflections) - rows.matrix()[0]
    multipoles = np.linalg.solve(system, incident)
    potentials = rows.potentials[0] + incident.T @ multipoles
    return np.linalg.inv(2 * potentials + _enamel_elastance(wire) * identity)


def _beyond_dipoles(choke: Choke, radius: Array, image: float, orders: int) -> Array:
    """(T + 1, T + 1) per length: the partial capacitances that the higher multipoles add in a plane cut."""
    with_dipoles = _plane_capacitance(choke, radius, image, 1)
    with_all = _plane_capacitance(choke, radius, image, orders)
    partial = np.pad(with_dipoles - with_all, (0, 1))
    partial[-1] = partial[:, -1] = image * partial.sum(axis=0)
    return partial


def _pair_capacitance(wire: RoundWire, gaps: Array, orders: int) -> Array:
    """Per length, between two parallel wires whose enamel is `gaps` radii apart."""
    order = np.arange(1, orders + 1)
    distance = 2 + gaps
    powers = distance[:, None] ** -order
    numbers = order.tolist()  # Python's integers, since the binomials outgrow NumPy's
    translations = np.abs([[translation(n, m) for m in numbers] for n in numbers])
    coupling = translations * powers[:, :, None] * powers[:, None]
    system = np.diag(1 / _reflections(wire, orders)) + coupling
    incident = (powers / np.sqrt(order))[..., None]
    multipoles = np.linalg.solve(system, incident)
    of_multipoles = (incident.mT @ multipoles).ravel()
    of_one_wire = 2 * (np.log(distance) + of_multipoles) + _enamel_elastance(wire)
    return 1 / (2 * of_one_wire)


def _missed_capacitance(wire: RoundWire, orders: int) -> Callable[[Array], Array]:
    """From the distance of two wires' centres to the capacitance per length that so many orders miss."""
    # The table runs over the gap of air that has the same capacitance, in wire radii.
    least = max(2 * wire.enamel / wire.enamel_permittivity / wire.outside_radius, _NARROWEST_GAP)
    table = np.geomspace(least, _WIDEST_GAP + least, _TABULATED_GAPS)
    of_enamel = least if wire.enamel else 0
    gaps = table - of_enamel
    of_bare_cylinders = 1 / (4 * np.arccosh(1 + table / 2))
    exact = _pair_capacitance(wire, gaps, _PAIR_ORDERS) if wire.enamel else of_bare_cylinders
    missed = exact - _pair_capacitance(wire, gaps, orders)
    log_missed = np.log(missed.clip(_NEGLIGIBLE))

    def interpolated(distance: Array) -> Array:
        gap = (distance / wire.outside_radius - 2).clip(0) + of_enamel
        return np.exp(np.interp(np.log(gap), np.log(table), log_missed, right=-np.inf))

    return interpolated


def _gap_capacitances(choke: Choke, layers: list[HalfTurn], facing: Array, orders: int) -> Array:
    """(T + 1, T + 1): the partial capacitances that the multipoles miss between each two conductors."""
    missed = _missed_capacitance(choke.conductor, orders)
    r = np.array([layer.vertices[:, 0] for layer in layers])[choke.turn_layer]
    lengths = np.array([layer.segment_lengths for layer in layers])[choke.turn_layer]
    inner_legs = r[:, 0] * np.exp(1j * choke.azimuths)
    reach = (2 + _WIDEST_GAP) * choke.conductor.outside_radius
    close = abs(inner_legs[:, None] - inner_legs) < reach
    first, second = np.nonzero(np.triu(close, 1))

    fractions, weights = gauss_points(_PANELS)
    radii = r[:, :-1, None] + np.diff(r)[..., None] * fractions
    angle = (choke.azimuths[first] - choke.azimuths[second]).reshape(-1, 1, 1)
    rise = (choke.offsets[first] - choke.offsets[second]).reshape(-1, 1, 1)
    squared_chord = 4 * radii[first] * radii[second] * np.sin(angle / 2) ** 2
    per_length = missed(np.sqrt(squared_chord + rise**2)) @ weights

    partial = np.zeros((len(r) + 1, len(r) + 1))
    partial[first, second] = np.vecdot(per_length, lengths[first] + lengths[second]) / 2
    # A wire has twice the capacitance to a plane that it has to its image.
    facing_length = (facing @ layers[0].lengths) * (choke.turn_layer == 0)
    partial[:-1, -1] = 2 * facing_length * missed(2 * choke.offsets)
    return partial + partial.T
