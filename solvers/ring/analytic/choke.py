"""A choke as a `straightened` ring, with each wire's eddy currents as a dipole and a quadrupole in its row.

Shapes: F frequencies, T turns, W windings. Every `mu` holds the core's permeabilities, as (F, 1).
"""

import math
from functools import partial

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Choke
from emdesign.solvers import row, wire
from emdesign.solvers.core_eddy import bar_permeability, image_strength, static_permeability
from emdesign.solvers.filaments import incidence
from emdesign.solvers.model import Resolution
from emdesign.solvers.projection import at_least, symmetric_part
from emdesign.solvers.response import Response
from emdesign.solvers.ring.analytic.capacitance import choke_capacitance
from emdesign.solvers.ring.analytic.straightened import ORDERS, StraightenedRing

SECTIONS = 24  # divisible by twice every number of windings, so sections cut their middles and the gaps between them
_SECTION_WAVES = np.exp(-2j * np.pi / SECTIONS * np.outer(np.arange(SECTIONS), ORDERS))
_SHELLS = (np.arange(6)[:, None] + 0.5) / 6  # of the ring's width: where the core's local flux density is given
_MULTIPOLES = 3  # as `row` takes them
_TOUCHING = 0.5  # the wires' radius over their pitch
_LEAST_INDUCTANCE = 0.01  # per length, over μ0/2π: a twenty-fifth of a wire's internal one
_TINY = 1e-300  # stands for 0 in a denominator


def solve(choke: Choke, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None) -> Response:
    """The response of a `choke`. The arguments are those of every `Model`, but `resolution` and `bias` are unused."""
    ring, mu = by_windings(choke, frequency)
    return response(ring, frequency, mu)


def by_windings(choke: Choke, frequency: Array) -> tuple[StraightenedRing, Array]:
    """The `choke` with a pattern of current for each winding, and its `mu` at each `frequency`."""
    mu = bar_permeability(choke.core, choke.section, frequency)
    return StraightenedRing(choke, incidence(choke.turn_winding)), mu[:, None]


def by_turns(choke: Choke) -> tuple[StraightenedRing, Array]:
    """The `choke` with a pattern of current for each turn, and its static `mu`."""
    mu = static_permeability(choke.core)
    return StraightenedRing(choke, np.eye(len(choke.turn_winding))), np.full((1, 1), mu)


def response(ring: StraightenedRing, frequency: Array, mu: Array) -> Response:
    """Of the `ring` and the `mu` that `by_windings` gives for this `frequency`."""
    choke = ring.choke
    omega = 2 * math.pi * frequency[:, None, None]
    lengths = np.diag(ring.turn_length * ring.totals)
    resistance_per_length, internal = wire.internal_impedance(choke.conductor, frequency[:, None, None])
    skin_resistance = resistance_per_length * lengths
    responses, incident = _multipoles(ring, frequency)

    def proximity(turns: slice | Array) -> Array:
        """(F, W, W): the complex inductance that the eddy currents in these turns add."""
        own = incident[:, turns]
        return np.tensordot(responses, own.mT @ own, axes=1)

    of_core = ring.core_inductance(mu)
    inductance = symmetric_part(ring.air_inductance() + of_core + proximity(slice(None)) + internal * lengths)
    core_resistance = omega * (0 - of_core.imag)  # subtracted, so that no loss is +0 and not −0

    def split_resistance() -> Array:
        shares = [] if choke.core is None else [core_resistance]
        for winding, own_entry in enumerate(np.eye(choke.windings)):
            of_eddy_currents = -omega * proximity(choke.turn_winding == winding).imag
            shares.append(own_entry * skin_resistance + of_eddy_currents)
        return np.array(shares)

    # In a core of low permeability the flux peaks under a turn, not between two.
    middle_turns = ring.phases[:, choke.middle_turns]
    flux_density = ring.flux_density(mu, np.concatenate([_SECTION_WAVES, middle_turns.T.conj()]))
    return Response(
        frequency,
        skin_resistance - omega * inductance.imag,
        at_least(inductance.real, least_inductance(ring, mu)),
        core_resistance,
        flux_density,
        split_resistance=split_resistance,
        core_field=None if choke.core is None else partial(_core_field, choke, flux_density),
        turn_inductance=lambda: turn_inductance(*by_turns(choke)),
        capacitance=partial(choke_capacitance, choke),
    )


def _core_field(choke: Choke, flux_density: Array, currents: Array) -> list[tuple[Array, Array]]:
    """The circulating flux falls as 1/r, and the leakage flux is taken as uniform over a section."""
    in_sections = flux_density[0, :SECTIONS] @ currents
    radii = choke.inner_radius + choke.section.width * _SHELLS
    profile = 1 / radii / np.mean(1 / radii)
    local = in_sections + in_sections.mean() * (profile - 1)
    volumes = radii / radii.sum() * choke.core_volume / SECTIONS
    return [(np.repeat(volumes, SECTIONS), np.abs(local).ravel())]


def least_inductance(ring: StraightenedRing, mu: Array) -> Array:
    """(F, 1): less than any of the `ring`'s patterns has, unless the core's own eddy currents take `mu` below 1.

    The dipoles can exclude more flux than there is where a turn is a loop hardly wider than its wire.
    """
    length = ring.turn_length * ring.totals[0]
    least = _LEAST_INDUCTANCE * MU0 / (2 * math.pi) * length
    return np.where(mu.real >= 1, least, -np.inf)


def turn_inductance(ring: StraightenedRing, mu: Array) -> Array:
    """(T, T) at direct current, of the `ring` and the `mu` that `by_turns` gives."""
    _, internal = wire.internal_impedance(ring.choke.conductor, np.zeros(1))
    (of_core,) = ring.core_inductance(mu)
    return ring.air_inductance() + of_core + np.diag(internal * ring.choke.turn_lengths)


def _multipoles(ring: StraightenedRing, frequency: Array) -> tuple[Array, Array]:
    """The dipoles across the row, those along it and the quadrupoles, in each of the three cuts.

    Returns:
        The complex inductance (F, 9) that each adds for a unit incident field, and those fields (9, T, W).
    """
    choke = ring.choke
    cuts = ring.cuts
    count = choke.turns_per_layer * choke.windings // choke.sectors  # of the wires in a row
    angle = min(choke.winding_span / count, math.pi)
    pitch = 2 * math.sin(angle / 2) * cuts.radius.ravel()
    crowding = np.minimum(choke.wire_radius / pitch, _TOUCHING)

    mu = 1.0 if choke.core is None else abs(choke.core.mu_r)
    fields = 2 * math.pi * choke.wire_radius * np.array(ring.wire_fields(mu))
    direct, mirrored = cuts.quadrupoles(image_strength(mu))
    couplings = np.array([mirrored + direct, mirrored - direct])
    incident = np.concatenate([*fields, couplings[0] @ ring.loads])

    # The dipoles keep the pattern of the field that drives them, and screen each other by its Rayleigh quotient.
    screening = (fields * (couplings @ fields)).sum(axis=(2, 3))
    in_endless_row = (fields * fields).sum(axis=(2, 3)) * row.ZETA2 * crowding**2
    sides = screening / (in_endless_row + _TINY)

    gamma = wire.reflections(choke.conductor, frequency[:, None], _MULTIPOLES)
    dipoles = [row.polarisability(gamma, crowding, side) for side in sides]
    quadrupoles = row.quadrupole(gamma, crowding, row.neighbours(count))
    unit = MU0 / (2 * math.pi) * cuts.length
    responses = np.concatenate([unit * each for each in (*dipoles, quadrupoles)], axis=1)
    return responses, incident
