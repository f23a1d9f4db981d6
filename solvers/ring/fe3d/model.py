"""The `fe3d` model of a choke: the turns in air, plus the meshed core, plus the wires' eddy currents."""

from dataclasses import replace
from functools import cache

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError, SolveError
from emdesign.geometries import Choke
from emdesign.geometries.pose import UNMOVED
from emdesign.geometries.solids import Revolved
from emdesign.materials import Core
from emdesign.solvers import Resolution, Response
from emdesign.solvers.core_eddy import bar_permeability, static_permeability
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.domain import Domain
from emdesign.solvers.fe3d.fields import TetrahedralField
from emdesign.solvers.fe3d.reaction import Reaction
from emdesign.solvers.fe3d.saturation import magnetise
from emdesign.solvers.filaments import incidence, magnetic_field
from emdesign.solvers.ring.fe3d.sections import RingSections
from emdesign.solvers.ring.fe3d.sizing import FINENESS, sized
from emdesign.solvers.ring.fe3d.source import RingSource
from emdesign.solvers.ring.fe25d import choke as harmonic
from emdesign.solvers.ring.in_air import air_inductance, equivalent_paths
from emdesign.units import show

MOST_TURNS = 1000  # of all windings together, whose matrices grow as the square
MOST_SLENDER = 4000  # the core's radius over the wire's distance from it, which takes 16,384 harmonics


def solve(choke: Choke, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None) -> Response:
    """The response of a `choke`. The arguments are those of every `Model`."""
    _check_limits(choke)
    fineness = FINENESS[resolution]
    windings = incidence(choke.turn_winding)
    in_air = windings.T @ air_inductance(choke, fineness.corner_points) @ windings

    # Without a core, a ring of air carries the field's mesh.
    ring = PlacedCore(Revolved((choke.section,)), UNMOVED, choke.core or Core(1))
    source = RingSource(choke, fineness.corner_points)
    plan, highest = sized(ring, source, in_air, fineness)
    domain = Domain(plan)
    (core,) = domain.cores
    potential = domain.extended([source.on_core(ring, core.surface_points, highest)])
    linked = np.full((1, choke.windings), choke.turns)
    unbiased = bar_permeability(choke.core, choke.section, frequency) - 1
    static_flux, (susceptibility,) = magnetise(domain, potential, linked, [unbiased], bias)
    reaction = Reaction(domain, potential, linked, [susceptibility])
    # What the elements miss of the turns' field is left to its image in a flat face.
    missed = source.energies.sum(axis=0) - potential.T @ (core.stiffness @ potential)
    of_core = MU0 * (reaction.permeance() + reaction.images[..., None] * (missed + missed.T))

    alone = _wires_alone(choke, frequency, susceptibility.remaining)
    core_resistance = 2 * np.pi * frequency[:, None, None] * (0 - of_core.imag)  # never −0
    resistance = alone.resistance[:-1] + core_resistance
    eddy_inductance = alone.inductance[:-1] - alone.inductance[-1]
    inductance = eddy_inductance + in_air + of_core.real
    if not np.isfinite(inductance + resistance).all():
        raise SolveError("fe3d found no finite impedance. Check the core's permeability and the frequencies.")

    def split_resistance() -> Array:
        assert alone.split_resistance is not None
        of_windings = alone.split_resistance()[-choke.windings :, :-1]
        return of_windings if choke.core is None else np.array([core_resistance, *of_windings])

    def of_wires(currents: Array, points: Array) -> Array:
        paths = equivalent_paths(choke, fineness.corner_points)
        return magnetic_field(paths, windings @ currents, points, choke.wire_radius)

    sections = RingSections(reaction, source, highest)
    field = TetrahedralField(reaction, np.eye(choke.windings), of_wires)
    return Response(
        frequency,
        resistance,
        inductance,
        core_resistance,
        section_flux_density=sections.flux_density(),
        bias_flux_density=None if bias is None else sections.of_bias(static_flux[0], bias),
        split_resistance=cache(split_resistance),
        core_field=None if choke.core is None else field.in_cores,
        turn_inductance=alone.turn_inductance,
        capacitance=alone.capacitance,
        field_mesh=field.on_mesh,
        field_at=field.at,
    )


def _check_limits(choke: Choke) -> None:
    if len(choke.azimuths) > MOST_TURNS:
        raise BuildError(f"fe3d takes at most {MOST_TURNS} turns on one core, and this has {len(choke.azimuths)}.")
    if choke.outer_radius > MOST_SLENDER * choke.offset():
        least = show(choke.outer_radius / MOST_SLENDER, "m")
        raise BuildError(f"fe3d needs core_clearance + wire_radius to be at least {least} on a core of this size.")


def _wires_alone(choke: Choke, frequency: Array, remaining: float) -> Response:
    """One choke on `fe2.5d`, which resolves the field right up to the wire, with direct current as a last frequency.

    Its core has no loss, and the share `remaining` of its static susceptibility.
    """
    if choke.core is not None:
        susceptibility = remaining * (static_permeability(choke.core) - 1)
        choke = replace(choke, core=Core(1 + susceptibility))
    return harmonic.solve(choke, np.append(frequency, 0.0))
