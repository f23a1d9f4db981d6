"""Skin and proximity effect in a choke's windings, with the wires' reaction to each other and to the core.

Let b be the orders of `wire_rows` that the currents themselves make at the wires. The first of them is the field, which
may come from a 3D model. The wires' multipoles x then solve (Γ⁻¹ − C)·x = b, and add the inductance μ0/2π · bᵀx per
length. C is real, so the loss is ω·μ0/2π · Σ Im(1/Γ_n)·|x_n|², wire by wire. The turns' sharp `bends` add to that.

Only Γ depends on frequency, so the system is projected (see `projection`), in two steps: on a block Krylov space of C
that keeps the orders apart, and then on its solutions at a few skin depths.

Shapes: F frequencies, N orders, G cuts, P stations that share a cut, T turns, W windings, J Krylov vectors of each
order, B solutions. Before the projection, the imaginary unit in x and b is geometric.
"""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Choke
from emdesign.solvers import wire
from emdesign.solvers.core_eddy import image_strength, static_permeability
from emdesign.solvers.filaments import incidence
from emdesign.solvers.projection import solve_reduced, symmetric_part
from emdesign.solvers.ring import bends
from emdesign.solvers.ring.stations import Stations, planar_stations
from emdesign.solvers.ring.wire_rows import WireRows

_KRYLOV_STEPS = 3
_SAMPLES = np.array([0.3, 2, 6, 100])  # wire radius over skin depth, from the f² law of the loss to the √f law
_INDEPENDENT = 1e-7  # the least eigenvalue of unit vectors' Gram matrix that single precision can tell from 0
_TINY = 1e-30  # stands for 0 in a denominator

_NEARLY_DIRECT = 1e-3  # Hz

_E_FOLDS = 3  # by which the first order that is left out has fallen: its share of the energy is then about 0.25 %
_MOST_ORDERS = 10
_ALWAYS_AFFORDABLE = 5  # orders. Between touching enamelled wires, more would add about 0.3 % to the loss.
_MOST_MULTIPOLES = 1000  # orders times turns, since the cost grows as their square
_FAR_APART = 10  # in diameters: from here on, the dipoles nearly suffice


class WindingEddy:
    """The windings' `resistance` (F, W, W), and their `inductance_change` (F, W, W) from direct current.

    Args:
        choke: Gives the wires and the core.
        frequency: (F,), which may hold 0.
        stations: The field at the wires. By default, that of the planar cut.
    """

    def __init__(self, choke: Choke, frequency: Array, stations: Stations | None = None) -> None:
        self._choke = choke
        self._omega = 2 * np.pi * frequency[:, None, None]
        lengths = np.diag(np.bincount(choke.turn_winding, choke.turn_lengths))
        resistance, internal = wire.internal_impedance(choke.conductor, np.append(frequency, 0.0))
        self._skin_resistance = resistance[:-1, None, None] * lengths
        self.resistance = self._skin_resistance
        self.inductance_change = (internal[:-1] - internal[-1])[:, None, None] * lengths
        self._proximity = None
        if frequency.any():
            self._proximity = _Proximity(choke, frequency, stations or planar_stations(choke))
            added = self._proximity.inductance()
            self.resistance = self.resistance - self._omega * added.imag
            self.inductance_change += added.real

    def by_winding(self) -> Array:
        """(W, F, W, W): the part of `resistance` that each winding's own wire dissipates."""
        own_entry = np.eye(self._choke.windings)[:, None, :, None]
        skin = own_entry * self._skin_resistance
        if self._proximity is None:
            return skin
        return skin + self._omega * self._proximity.dissipation()


@dataclass(frozen=True)
class _KrylovSystem:
    """The multipoles' system on an orthonormal basis of J vectors for each order."""

    basis: Array  # (N, 2·G·T·P, J)
    coupling: Array  # (N·J, N·J): C
    incident: Array  # (N·J, W): b
    of_bends: Array  # (N·J, W): what b would be, if the field were the wire's curvature


class _Proximity:
    """The wires' multipoles at each frequency, for an ampere in each winding."""

    def __init__(self, choke: Choke, frequency: Array, stations: Stations) -> None:
        self._alternating = (frequency > 0)[:, None, None]
        frequency = np.append(np.maximum(frequency, _NEARLY_DIRECT), _NEARLY_DIRECT)
        # The winding of each row of the Krylov basis.
        rows = (2, *stations.radius.shape, stations.length.shape[1])
        self._row_winding = np.broadcast_to(choke.turn_winding[:, None], rows).ravel()
        self._krylov = _krylov_system(choke, stations)
        orders, _, size = self._krylov.basis.shape
        order = np.arange(1, orders + 1)

        basis = _sampled_basis(choke, self._krylov, order)
        self._by_order = basis.reshape(orders, size, -1)
        coupling = basis.T @ self._krylov.coupling @ basis
        self._incident = basis.T @ self._krylov.incident

        inverse_reflections = 1 / wire.reflection(choke.conductor, frequency[:, None], order)
        terms = np.concatenate([self._by_order.mT @ self._by_order, [-coupling]])
        coefficients = np.column_stack([inverse_reflections, np.ones(len(frequency))])
        multipoles = solve_reduced(terms, coefficients, self._incident)
        self._inverse_reflections = inverse_reflections[:-1]
        self._multipoles = self._alternating * multipoles[:-1]  # (F, B, W)

        # Row w is what the bends of the winding w add. What they add at direct current is no eddy current's.
        slope = bends.slope_field(choke.conductor, frequency)[:, None, None]
        in_bends = MU0 / np.pi * slope * ((basis.T @ self._krylov.of_bends).T @ multipoles)
        squared = np.bincount(choke.turn_winding, (stations.length * _curvature(choke, stations) ** 2).sum(axis=(0, 1)))
        in_bends += bends.own_inductance(choke.conductor, frequency)[:, None, None] * np.diag(squared)
        self._in_bends = self._alternating * (in_bends[:-1] - in_bends[-1].real)

    def inductance(self) -> Array:
        """(F, W, W), complex: what the proximity effect adds."""
        return symmetric_part(MU0 / (2 * np.pi) * self._incident.T @ self._multipoles + self._in_bends)

    def dissipation(self) -> Array:
        """(W, F, W, W): each winding's share of −Im `inductance`."""
        shapes = self._krylov.basis @ self._by_order
        shares = []
        for winding in range(self._incident.shape[1]):
            own = shapes[:, self._row_winding == winding]
            form = np.tensordot(self._inverse_reflections.imag, own.mT @ own, axes=1)
            hermitian = self._multipoles.conj().mT @ form @ self._multipoles
            shares.append(hermitian.real)
        own_row = np.eye(len(shares))[:, None, :, None]
        return MU0 / (2 * np.pi) * np.array(shares) - symmetric_part(own_row * self._in_bends.imag)


def _orders(choke: Choke) -> int:
    """Enough for the closest two wires or images, but fewer for very many turns."""
    legs = (choke.inner_radius - choke.offsets) * np.exp(1j * choke.azimuths)
    distances = abs(legs[: choke.turns, None] - legs)
    np.fill_diagonal(distances, np.inf)
    closest = distances.min()
    if choke.core is not None:
        closest = min(closest, 2 * choke.offset())
    # Between two cylinders s diameters apart, the order n falls as exp(−n·arcosh s).
    spacing = min(closest / (2 * choke.wire_radius), _FAR_APART)
    wanted = math.ceil(_E_FOLDS / math.acosh(spacing))
    affordable = max(_ALWAYS_AFFORDABLE, _MOST_MULTIPOLES // len(legs))
    return min(wanted, affordable, _MOST_ORDERS)


def _curvature(choke: Choke, stations: Stations) -> Array:
    """(G, P, T). In litz every strand takes every place, and no current can crowd to the inside of a bend."""
    return stations.curvature * (choke.conductor.strands == 1)


def _first_order(choke: Choke, stations: Stations, field: Array) -> Array:
    """(G, T, P, W): the first order of b for a `field` (G, P, T, W), times the root of each station's length."""
    return (-2 * np.pi * choke.wire_radius * field * np.sqrt(stations.length)[..., None]).swapaxes(1, 2)


def _incident_orders(choke: Choke, stations: Stations, rows: WireRows, of_bends: Array) -> Array:
    """(N, G, T, P·W): b, times the root of each station's length, so that plain sums integrate along the wire."""
    in_cuts = rows.of_sources(incidence(choke.turn_winding))
    incident = np.repeat(in_cuts[:, :, :, None], stations.length.shape[1], axis=3)
    incident *= np.sqrt(stations.length).swapaxes(1, 2)[..., None]
    incident[0] = _first_order(choke, stations, stations.field) + bends.FIELD_SHIFT * of_bends
    return incident.reshape(*incident.shape[:3], -1)


def _krylov_system(choke: Choke, stations: Stations) -> _KrylovSystem:
    """The projection on each order of b, C·b and C²·b."""
    image = image_strength(static_permeability(choke.core))
    rows = WireRows(choke, stations.radius, choke.wire_radius, image, _orders(choke))

    def real_columns(x: Array) -> Array:
        """(…, 2·G·T·P, W) from complex (…, G, T, P·W)."""
        parts = np.stack([x.real, x.imag], axis=-4)
        return parts.reshape(*x.shape[:-3], -1, choke.windings)

    vectors = []
    products = []  # of C with each, from order to order
    of_bends = _first_order(
        choke, stations, 1j * _curvature(choke, stations)[..., None] * incidence(choke.turn_winding)
    )
    step = _incident_orders(choke, stations, rows, of_bends)
    for _ in range(_KRYLOV_STEPS):
        product = rows.of_multipoles(step)
        vectors.append(real_columns(step))
        products.append(real_columns(product))
        step = product.sum(axis=1)

    spanning = np.concatenate(vectors, axis=-1)
    to_basis = _orthonormalising(spanning)
    basis = spanning @ to_basis
    blocks = basis.mT[:, None] @ np.concatenate(products, axis=-1) @ to_basis  # (N, N, J, J)
    incident = (basis.mT @ vectors[0]).reshape(-1, choke.windings)
    coupling = blocks.swapaxes(1, 2).reshape(len(incident), -1)
    of_bends_projected = np.zeros_like(incident)
    of_bends_projected[: basis.shape[-1]] = basis[0].T @ real_columns(of_bends.reshape(*of_bends.shape[:2], -1))
    return _KrylovSystem(basis, symmetric_part(coupling), incident, of_bends_projected)


def _orthonormalising(vectors: Array) -> Array:
    """(N, J, J): what makes the columns of `vectors` (N, rows, J) orthonormal, and the dependent ones zero."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True) + _TINY
    units = vectors / norms
    eigenvalues, eigenvectors = np.linalg.eigh(units.mT @ units)
    eigenvalues[eigenvalues <= _INDEPENDENT] = np.inf
    return eigenvectors / norms.mT / np.sqrt(eigenvalues)[:, None]


def _sampled_basis(choke: Choke, system: _KrylovSystem, order: Array) -> Array:
    """(N·J, B), orthonormal. −|Γ| runs over the same range as Γ, but gives real solutions."""
    radius = choke.strand_radius or choke.wire_radius
    one_skin_depth = 1 / (np.pi * MU0 * choke.wire.conductivity * radius**2)
    frequency = one_skin_depth * _SAMPLES[:, None] ** 2
    reflections = -abs(wire.reflection(choke.conductor, frequency, order))
    reflections = np.repeat(reflections, system.basis.shape[-1], axis=1)
    # As (1 − C·Γ)·y = b with x = Γ·y, which stays well scaled where Γ is small.
    matrices = np.eye(len(system.coupling)) - system.coupling * reflections[:, None]
    solutions = reflections[..., None] * np.linalg.solve(matrices, system.incident)
    return np.linalg.qr(np.hstack(solutions)).Q
