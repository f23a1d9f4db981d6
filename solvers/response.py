"""What every model returns.

Shapes: F frequencies, R regions, W windings, T turns, S cross-sections of the cores.
Currents are rms phasors, one a winding, and time goes as exp(+jωt).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array


@dataclass(frozen=True)
class FieldMesh:
    """A field on straight triangles (in r, z or x, y) or tetrahedra, with its values at the points.

    The names of values are `flux_density` (a vector) and, in 2D, `flux_function` and `current_density`.
    """

    points: Array
    cells: Array
    values: dict[str, Array]


@dataclass(frozen=True)
class Response:
    """The windings' small-signal behaviour in open space, about the bias if there is one.

    Shapes count F frequencies and W windings. Currents are rms phasors. What costs extra is a function, and is computed
    only when called; a model that cannot give it has None there. Fields are at the first frequency.

    Attributes:
        frequency: (F,), in hertz.
        resistance: (F, W, W), in ohms.
        inductance: (F, W, W), in henries.
        core_resistance: (F, W, W): the part of `resistance` that is dissipated in the core.
        turn_losses: From the currents (W,) in amperes to the loss in each turn, in watts.
        wire_currents: (F, wires, W): the current in each wire for an ampere in each winding, if some are in parallel.
        field_at: From the currents (W,) and points (n, 3) in metres to the flux density (n, 3) in tesla. Only the
            three-dimensional models have it.
    """

    frequency: Array  # (F,), which may hold 0
    resistance: Array  # (F, W, W)
    inductance: Array  # (F, W, W)
    core_resistance: Array  # (F, W, W): the part of `resistance` that is dissipated in the core
    section_flux_density: Array  # (F, S, W): flux through a section over its area, for an ampere in each winding
    bias_flux_density: Array | None = None  # (S,): the same for the bias, along the B–H curve
    warnings: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of the assembly's regions, and then of its windings

    # (R + W, F, W, W): the part of `resistance` that each region and then each winding dissipates.
    # It may be Hermitian: currents out of phase move loss from one place to another, and leave its sum alone.
    # One winding with one core or none needs no such function: `core_resistance` tells them apart.
    split_resistance: Callable[[], Array] | None = None
    # currents (W,) → the loss (T,) in each turn, in watts
    turn_losses: Callable[[Array], Array] | None = None
    # currents (W,) → for each core, the volumes (Q,) of the pieces that make it up and the rms flux density in each
    core_field: Callable[[Array], list[tuple[Array, Array]]] | None = None
    # (T, T), real: turn-by-turn inductances, which shape the winding's inner resonances
    turn_inductance: Callable[[], Array] | None = None
    # Maxwell's matrix of the turns and then the regions that conduct, in open space
    capacitance: Callable[[], Array] | None = None
    # (T,): across each "turn" that stands for a block of many, if there is any
    inner_capacitance: Array | None = None
    # (F, P, W): the current in each of all the windings' P wires for an ampere in each winding, if some are in parallel
    wire_currents: Array | None = None
    # currents (W,) → the field on the model's own mesh
    field_mesh: Callable[[Array], FieldMesh] | None = None
    # currents (W,), points (n, 3) → flux density (n, 3), from the models that are three-dimensional
    field_at: Callable[[Array, Array], Array] | None = None
    # bias (W,) → the solver's response about that one, from the mesh and the fields that it has. See `registry.solve`.
    rebiased: Callable[[Array], "Response"] | None = None

    @property
    def impedance(self) -> Array:
        """(F, W, W), in ohms and without stray capacitance."""
        return self.resistance + 2j * np.pi * self.frequency[:, None, None] * self.inductance

    @property
    def resistances(self) -> dict[str, Array]:
        """The part (F, W, W) of `resistance` that each region and each winding dissipates, by its name."""
        return {name: matrix.real for name, matrix in self.dissipation().items()}

    def dissipation(self) -> dict[str, Array]:
        """The same as Hermitian matrices, which hold for currents that are out of phase too."""
        if self.split_resistance is not None:
            return dict(zip(self.names, self.split_resistance(), strict=True))
        *cores, winding = self.names
        return dict.fromkeys(cores, self.core_resistance) | {winding: self.resistance - self.core_resistance}

    def losses(self, currents: Array) -> dict[str, Array]:
        """The small-signal loss (F,) in watts in each region and each winding, for rms `currents` (W,)."""
        return {name: in_mode(matrix, np.asarray(currents)) for name, matrix in self.dissipation().items()}


def in_mode(matrix: Array, currents: Array) -> Array:
    """Re(iᴴ·M·i) of matrices (…, W, W), for the currents i (W,)."""
    return (matrix @ currents @ currents.conj()).real
