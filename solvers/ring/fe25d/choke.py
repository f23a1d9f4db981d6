"""The `fe2.5d` model of a choke: the turns in air, plus the ring's harmonics, plus the wires' eddy currents.

Shapes: F frequencies, W windings, T turns, S sections, L layers, K solved harmonics, B modes of each.
"""

import math
from functools import cache, partial

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import SolveError
from emdesign.geometries import Choke
from emdesign.solvers import Resolution, Response
from emdesign.solvers.core_eddy import bar_permeability, static_permeability
from emdesign.solvers.filaments import incidence
from emdesign.solvers.ring.fe25d.capacitance import capacitance
from emdesign.solvers.ring.fe25d.fields import HarmonicField
from emdesign.solvers.ring.fe25d.grid import RESOLUTIONS
from emdesign.solvers.ring.fe25d.magnetisation import MagnetisationModes
from emdesign.solvers.ring.fe25d.sampling import field_mesh
from emdesign.solvers.ring.fe25d.wire_field import wire_stations
from emdesign.solvers.ring.in_air import air_inductance, distinct_angles
from emdesign.solvers.ring.winding_eddy import WindingEddy

SECTIONS = 48  # divisible by twice every number of windings, so sections cut their middles and the gaps between them
# These bound the memory of a long sweep and of many turns.
_FREQUENCIES_AT_ONCE = 128
_SERIES_AT_ONCE = 20_000


def solve(choke: Choke, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None) -> Response:
    """The response of a `choke`. The arguments are those of every `Model`; the core is linear, so `bias` is unused."""
    fineness = RESOLUTIONS[resolution]
    modes = MagnetisationModes(choke, fineness)
    permeability = bar_permeability(choke.core, choke.section, frequency)
    static = static_permeability(choke.core)
    of_core, flux_density = _core_response(choke, modes, permeability)
    stations = wire_stations(HarmonicField(choke, modes, static)) if frequency.any() else None
    wires = WindingEddy(choke, frequency, stations)

    windings = incidence(choke.turn_winding)
    air = air_inductance(choke, fineness.corner_points)
    inductance = windings.T @ air @ windings + of_core.real + wires.inductance_change
    omega = 2 * np.pi * frequency[:, None, None]
    core_resistance = omega * (0 - of_core.imag)  # subtracted, so that no loss is +0 and not −0
    resistance = wires.resistance + core_resistance
    if not np.isfinite(inductance + resistance).all():
        raise SolveError("fe2.5d found no finite impedance. Check the core's permeability and the frequencies.")

    cores = [] if choke.core is None else [core_resistance]
    field = HarmonicField(choke, modes, permeability[0])
    return Response(
        frequency,
        resistance,
        inductance,
        core_resistance,
        flux_density,
        split_resistance=cache(lambda: np.array([*cores, *wires.by_winding()])),
        core_field=None if choke.core is None else lambda currents: [field.in_core(currents)],
        turn_inductance=cache(lambda: air + _core_turn_inductance(choke, modes, static - 1)),
        capacitance=cache(partial(capacitance, choke)),
        field_mesh=partial(field_mesh, choke, field.at),
        field_at=field.at,
    )


def _ring_permeance(choke: Choke) -> float:
    """Of the harmonic m = 0, for μr = 1."""
    return MU0 * choke.height * math.log(choke.outer_radius / choke.inner_radius) / (2 * math.pi)


def _core_response(choke: Choke, modes: MagnetisationModes, permeability: Array) -> tuple[Array, Array]:
    """The complex inductance (F, W, W) that the core adds, and the flux density (F, S, W) of its sections."""
    spectra = modes.winding_spectra
    scale = MU0 * modes.unit / np.pi
    # Σ cos mθ over the pairs of turns of each two layers and windings, gathered on the solved harmonics.
    pair_sums = (spectra[:, :, None, None] * spectra.conj()).real @ modes.harmonics.interpolation.T
    residues = 2 * scale * np.einsum("lvnwk,klb,knb->kbvw", pair_sums, modes.excitation, modes.excitation)

    evenly = 2 * np.pi / SECTIONS * np.arange(SECTIONS)
    # In a core of low permeability the flux peaks under a turn, not between two.
    middle_turns = choke.azimuths[choke.middle_turns]
    at_sections = modes.harmonics.partial_series(spectra, np.append(evenly, middle_turns)).real  # (K, L, W, S)
    mode_fluxes = scale * modes.excitation * modes.section_flux[:, None]  # (K, L, B)

    distinct, index = np.unique(permeability, return_inverse=True)
    inductances = []
    fluxes = []
    for batch in np.array_split(distinct, 1 + len(distinct) // _FREQUENCIES_AT_ONCE):
        ratios = modes.field_ratios(batch - 1)
        inductances.append(np.tensordot(ratios, residues, axes=2))
        harmonic_fluxes = ratios.swapaxes(0, 1) @ mode_fluxes.mT  # (K, F, L)
        fluxes.append(np.tensordot(harmonic_fluxes, at_sections, axes=((0, 2), (0, 1))).mT)

    circulating = _ring_permeance(choke) * choke.turns
    inductance = circulating * choke.turns + np.concatenate(inductances)[index]
    flux = circulating + np.concatenate(fluxes)[index]
    permeability = permeability[:, None, None]
    return (permeability - 1) * inductance, permeability * flux / choke.core_area


def _core_turn_inductance(choke: Choke, modes: MagnetisationModes, susceptibility: float) -> Array:
    """(T, T): what a core of this susceptibility adds."""
    ratios = modes.field_ratios(np.array(susceptibility))
    energies = modes.excitation * ratios[:, None] @ modes.excitation.mT  # (K, L, L)
    scale = 2 * MU0 * modes.unit / np.pi
    amplitudes = scale * np.tensordot(energies, modes.harmonics.interpolation, axes=(0, 0))

    angles, index = distinct_angles(abs(choke.azimuths[:, None] - choke.azimuths))
    batches = np.array_split(angles, 1 + len(angles) * choke.layers**2 // _SERIES_AT_ONCE)
    series = np.concatenate([modes.harmonics.series(amplitudes, batch).real for batch in batches], axis=-1)
    leakage = series[choke.turn_layer[:, None], choke.turn_layer, index]
    return susceptibility * (_ring_permeance(choke) + leakage)
