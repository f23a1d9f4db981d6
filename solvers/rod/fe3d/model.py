"""The `fe3d` model of a solenoid: a true helix with its leads, or rings, round a rod of splines and harmonics."""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError, SolveError
from emdesign.geometries import Solenoid
from emdesign.solvers import Resolution, Response
from emdesign.solvers.core_eddy import cylinder_permeability
from emdesign.solvers.filaments import magnetic_field
from emdesign.solvers.rod.fe3d.coil import Coil
from emdesign.solvers.rod.fe3d.crowding import Crowding
from emdesign.solvers.rod.fe3d.fields import RodField
from emdesign.solvers.rod.fe3d.orders import orders_for
from emdesign.solvers.rod.fe3d.rod import MeshedRod
from emdesign.solvers.rod.fe3d.sizing import FINENESS

MOST_TURNS = 400  # for which the memory still holds five orders of modes
_DIRECT = 1e-3  # Hz, which stands for direct current within the wire: the skin depth is then 2 m


def solve(
    solenoid: Solenoid, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """The magnetic problem. The registry borrows the stray capacitance from the axisymmetric model.

    Args:
        solenoid: The design.
        frequency: (F,), in hertz and in any order.
        resolution: Of the mesh, and of the modes round the wire.
        bias: (1,), the direct current.
    """
    _check_limits(solenoid)
    fineness = FINENESS[resolution]
    wire_frequency = np.maximum(frequency, _DIRECT)
    orders = orders_for(solenoid, wire_frequency.max(), fineness.foldings, fineness.usual_orders)
    coil = Coil(solenoid, orders)
    rod = None
    if solenoid.core is not None:
        permeability = cylinder_permeability(solenoid.core, solenoid.core_area, frequency)
        rod = MeshedRod(coil, fineness, permeability, bias)

    of_wire, of_core, mixes = Crowding(coil, rod, wire_frequency).solution()
    of_wire += coil.of_leads(wire_frequency)
    wire_resistance = coil.bend_resistance() - 2 * np.pi * wire_frequency * of_wire.imag
    core_resistance = 2 * np.pi * frequency * (0 - of_core.imag)  # never −0
    resistance = wire_resistance + core_resistance
    inductance = (of_wire + of_core).real
    if not np.isfinite(inductance + resistance).all():
        raise SolveError("fe3d found no finite impedance. Check the core's permeability and the frequencies.")

    def of_wires(currents: Array, points: Array) -> Array:
        paths = coil.paths()
        return magnetic_field(paths, np.repeat(currents, len(paths)), points, solenoid.wire_radius)

    response = Response(
        frequency,
        resistance.reshape(-1, 1, 1),
        inductance.reshape(-1, 1, 1),
        core_resistance.reshape(-1, 1, 1),
        section_flux_density=np.zeros((len(frequency), 1, 1)),
        bias_flux_density=None if bias is None else np.zeros(1),
        field_at=lambda currents, points: MU0 * of_wires(currents, np.asarray(points, float)),
    )
    if rod is None:
        return response
    field = RodField(rod, mixes[0], of_wires)
    section_flux_density, bias_flux_density = rod.section_flux_density(mixes)
    return replace(
        response,
        section_flux_density=section_flux_density,
        bias_flux_density=bias_flux_density,
        core_field=field.in_cores,
        field_mesh=field.on_mesh,
        field_at=field.at,
    )


def _check_limits(solenoid: Solenoid) -> None:
    if solenoid.winding == "helix" and solenoid.helix is None:
        raise BuildError(
            f'fe3d winds a helix in one layer only. For layers = {solenoid.layers}, set winding = "rings".'
        )
    if solenoid.turns > MOST_TURNS:
        raise BuildError(f"turns = {solenoid.turns} is above fe3d's limit of {MOST_TURNS} for a solenoid. Use fe2d.")
