"""The response of a core set: the window's field with its eddy currents, closed by the magnetic circuit.

It is one complex, symmetric energy, whose imaginary part is the loss, so the result is passive.
Shapes as in `window`, with F frequencies and Q pieces of the core.
"""

import math
from collections.abc import Callable

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import CoreSet
from emdesign.geometries.core_path import path_of
from emdesign.geometries.wires import RoundWire
from emdesign.numerics import lagrange_matrix
from emdesign.solvers.core_eddy import cylinder_permeability
from emdesign.solvers.core_set.analytic import circuit, turns
from emdesign.solvers.core_set.analytic.conductors import FlatConductors, RoundConductors
from emdesign.solvers.core_set.analytic.layout import WindowLayout, layout_of, polynomial_slices
from emdesign.solvers.core_set.analytic.window import WindowField, legendre, window_field
from emdesign.solvers.model import Resolution
from emdesign.solvers.response import Response

_MOST_ENTRIES = 2**20  # of the eddy currents' matrices that are solved at once
# The winding's response is analytic within ±π/2 of the real axis of ln f. Polynomials through so many samples, so far
# apart in ln f, follow it to 1e-5.
_STENCIL, _SAMPLE_STEP = 8, 0.35
Conductors = RoundConductors | FlatConductors


def solve(coil: CoreSet, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None) -> Response:
    """The response of a core set, with each of its wires in parallel as a winding.

    Args:
        coil: The core and its winding.
        frequency: (F,), in hertz. It may hold 0.
        resolution: Unused, since the series chooses its own length.
        bias: Unused, since this model is linear.
    """
    layout = layout_of(coil)
    path = path_of(coil.halves)
    field = window_field(layout)
    samples, between = _sampled(frequency)
    conductors = _conductors(coil, layout, samples)
    step = max(_MOST_ENTRIES // field.interaction.size, 1)
    chunks = [slice(start, start + step) for start in range(0, len(samples), step)]
    of_eddies = [field.applied.T @ _magnetisation(field, conductors, each) for each in chunks]
    window = field.energy + between(np.concatenate(of_eddies))

    permeability = cylinder_permeability(coil.core, coil.halves.leg_area, frequency)
    reluctance, in_iron = circuit.reluctances(coil, layout, permeability)
    in_columns = layout.in_columns
    flux, permeance = circuit.fluxes(reluctance, window, in_columns.sum(axis=0))

    omega = 2 * np.pi * frequency[:, None, None]
    own_resistance, own_inductance = map(between, conductors.own_impedance())
    each_wire = np.eye(coil.parallel)
    wire_resistance = (own_resistance @ in_columns)[..., None] * each_wire
    wire_inductance = (own_inductance @ in_columns)[..., None] * each_wire
    resistance = wire_resistance - omega * MU0 * permeance.imag
    inductance = wire_inductance + MU0 * permeance.real

    lossy_drops = reluctance.imag[..., None] * flux
    core_resistance = omega * MU0 * (flux.conj().mT @ lossy_drops).real
    iron_flux = in_iron[..., None] * flux
    flux_density = MU0 * iron_flux[:, path.limbs] / path.areas[:, None]

    def core_field(currents: Array) -> list[tuple[Array, Array]]:
        volumes = circuit.iron_lengths(coil) * path.areas
        return [(volumes, np.abs(flux_density[0] @ currents))]

    def turn_losses(currents: Array) -> Array:
        drops = reluctance[0] * (flux[0] @ currents)
        drives = np.concatenate([drops, currents])
        magnetisation = _magnetisation(field, _conductors(coil, layout, frequency[:1]), slice(1))[0] @ drives
        strength = field.applied @ drives + field.interaction @ magnetisation
        centres = turns.places(coil)
        columns = np.rint((centres.real - layout.first) / layout.pitch).astype(int)
        turn_currents = np.abs(currents).repeat(coil.turns)
        own = own_resistance[0, columns] * turn_currents**2
        eddy = _eddy_losses(layout, columns, centres.imag, magnetisation, strength)
        return own + omega[0].item() * MU0 * eddy

    def turn_inductance() -> Array:
        total = solve(coil, np.zeros(1)).inductance.sum()
        return turns.turn_inductance(coil, layout, total)

    return Response(
        frequency,
        resistance=resistance,
        inductance=inductance,
        core_resistance=core_resistance,
        section_flux_density=flux_density,
        core_field=core_field,
        turn_losses=turn_losses,
        turn_inductance=turn_inductance,
        capacitance=lambda: turns.capacitance(coil, layout),
    )


def _sampled(frequency: Array) -> tuple[Array, Callable[[Array], Array]]:
    """The frequencies at which to solve the winding, and what takes values (samples, …) to each `frequency`."""
    if len(frequency) > 2 * _STENCIL and frequency.any():
        is_direct = frequency == 0
        logs = np.log(np.where(is_direct, frequency.max(), frequency))
        steps = math.ceil(np.ptp(logs) / _SAMPLE_STEP)
        nodes = logs.min() + _SAMPLE_STEP * np.arange(-_STENCIL // 2, steps + _STENCIL // 2)
        if len(nodes) < len(frequency):
            weights = lagrange_matrix(nodes, logs, _STENCIL) * ~is_direct[:, None]
            weights = np.column_stack([weights, is_direct])
            return np.append(np.exp(nodes), 0), lambda values: np.tensordot(weights, values, 1)
    return frequency, lambda values: values


def _conductors(coil: CoreSet, layout: WindowLayout, frequency: Array) -> Conductors:
    wire = coil.conductor
    if isinstance(wire, RoundWire):
        return RoundConductors(wire, coil, layout, frequency)
    return FlatConductors(wire, coil, layout, frequency)


def _magnetisation(field: WindowField, conductors: Conductors, chosen: slice) -> Array:
    """(F, B, S): M = χ·H, where H is the sources' field and M's own."""
    count = len(field.interaction)
    fields = np.concatenate([field.interaction, field.applied], axis=1)
    answers = conductors.magnetisation(chosen, fields)
    to_itself = answers[..., :count]
    to_sources = answers[..., count:]
    return np.linalg.solve(np.eye(count) - to_itself, to_sources)


def _eddy_losses(layout: WindowLayout, columns: Array, z: Array, magnetisation: Array, strength: Array) -> Array:
    """(T,): each band's −Im(M·H*), shared among its turns as |H|² is at their places."""
    losses = np.zeros(len(z))
    for band, of_axial, of_radial in polynomial_slices(layout.bands):
        within = (columns >= band.columns.start) & (columns < band.columns.stop)
        along = legendre(0.5 + z[within] / band.height, 2 * band.axial)
        even = along[:, ::2]
        odd = along[:, 1 : 2 * band.radial : 2]
        axial = strength[of_axial].reshape(band.across, -1) @ even.T
        radial = strength[of_radial].reshape(band.across, -1) @ odd.T
        by_degree = np.abs(axial) ** 2 + np.abs(radial) ** 2
        squares = by_degree.sum(axis=0) + np.finfo(float).tiny  # Without a field, the shares are even.
        own = slice(of_axial.start, of_radial.stop)
        total = -(magnetisation[own] @ strength[own].conj()).imag
        losses[within] = total * squares / squares.sum()
    return losses
