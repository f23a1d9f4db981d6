"""An assembly with its media, on its mesh: its system, and the coefficients of that system's terms.

Shapes: F frequencies, Q terms, W windings. Bodies are numbered as in `mesh`.
"""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Assembly
from emdesign.solvers.model import Resolution
from emdesign.solvers.ngsolve import memory
from emdesign.solvers.ngsolve.media import Medium
from emdesign.solvers.ngsolve.mesh import mesh_of
from emdesign.solvers.ngsolve.space import FieldSpace
from emdesign.solvers.ngsolve.system import FieldSystem

# The most that 1/(ωμ0·σ) may be, over μ times the assembly's diameter squared. Eddy currents are then too weak to
# notice, and so this stands for direct current, and for a conductor that is not there.
_DIRECT = 1e5


class EddyCurrentProblem:
    """`media` are those of the regions and then the windings, at `frequency` (F,)."""

    def __init__(
        self, assembly: Assembly, media: list[Medium], frequency: Array, resolution: Resolution, plane: float | None
    ) -> None:
        self.assembly, self.frequency = assembly, frequency
        skins = [medium.skin(frequency) for medium in media]
        self.mesh = mesh_of(assembly, skins, resolution, plane)
        conductors = [body for body, medium in enumerate(media) if medium.admittivity is not None]
        bundles = {body: body - len(assembly.regions) for body, medium in enumerate(media) if medium.strands}
        bodies = len(media) + 2  # with the plane and the air
        self.space = FieldSpace(self.mesh, bodies, [*conductors, *bundles])
        memory.announce(int(self.space.is_free.sum()), self.mesh.cell)
        passes = np.array([winding.conductor.passes for winding in assembly.windings])
        self.system = FieldSystem(self.space, conductors, bundles, passes)
        permeability = max(abs(medium.permeability).max(initial=1) for medium in media)
        self._most_resistive = _DIRECT * permeability * (assembly.diameter / self.mesh.unit) ** 2

    def coefficients(self, media: list[Medium]) -> Array:
        """(F, Q), for the `media` of all bodies: μ, or 1/(jωμ0·σ) in the mesh's unit."""
        columns = []
        for term in self.system.terms:
            medium = media[term.body]
            if term.is_energy:
                columns.append(medium.permeability)
                continue
            admittivity = 0 if medium.admittivity is None else medium.admittivity
            k_squared = 1j * math.tau * self.frequency * MU0 * admittivity * self.mesh.unit**2
            phase = np.where(k_squared == 0, 1j, np.sign(k_squared))
            size = np.maximum(abs(k_squared), 1 / self._most_resistive)
            columns.append(1 / (phase * size))
        return np.array(columns, complex).T

    @property
    def henries(self) -> float:
        """What a coefficient times a form is worth in the whole assembly."""
        return MU0 * self.mesh.unit * self.mesh.cell.copies
