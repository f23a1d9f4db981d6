"""What placed parts add to each other's inductances: all of them together, less each alone in open space.

Both are solved on one mesh, with air in place of what is absent. The mesh's error in a part's own inductance, which may
be far larger than a neighbour's effect, so cancels.

Shapes: F frequencies, W windings and R regions of all parts, C cores of the mesh, S sections of a ring.
"""

from functools import cached_property, lru_cache

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import SolveError
from emdesign.geometries import Assembly
from emdesign.solvers.fe3d.domain import Domain
from emdesign.solvers.fe3d.fields import TetrahedralField
from emdesign.solvers.fe3d.reaction import Reaction
from emdesign.solvers.fe3d.saturation import magnetise
from emdesign.solvers.layout.fe3d.meshed import MeshedLayout
from emdesign.solvers.layout.fe3d.wires import in_air
from emdesign.solvers.model import Resolution
from emdesign.solvers.ring import choke_of
from emdesign.solvers.ring.fe3d.sections import SectionMeans

_RING_HARMONICS = 8  # of a neighbour's flux round a ring: about as many as the elements follow


class Interaction:
    """The solution on a mesh.

    Args:
        meshed: The layout.
        frequencies: F.
        susceptibilities: (C, F), without bias.
        bias: (W,), direct currents.
    """

    def __init__(
        self,
        meshed: MeshedLayout,
        frequencies: int,
        susceptibilities: tuple[tuple[complex, ...], ...],
        bias: tuple[float, ...] | None,
    ) -> None:
        self.meshed = meshed
        self._susceptibilities = np.array(susceptibilities)
        self._bias = None if bias is None else np.array(bias)
        permeance = np.tile(in_air(meshed.wires, meshed.rows, meshed.plane) + 0j, (frequencies, 1, 1))
        if meshed.cores:
            permeance += self._together.permeance()
            for reaction, _, rows in self._alone:
                permeance[:, rows, rows] -= reaction.permeance()
        if not np.isfinite(permeance).all():
            raise SolveError("fe3d found no finite coupling. Check the cores' permeabilities and the frequencies.")
        self._permeance = permeance

    @property
    def inductance(self) -> Array:
        """(F, W, W), in complex henries."""
        return MU0 * self._permeance

    def _reaction(self, domain: Domain, potential: Array, cores: list[int], rows: slice) -> Reaction:
        """Of some `cores` to the windings of some `rows`."""
        domain = domain.with_only([domain.cores[index] for index in cores])
        linked = self.meshed.sources.linked[cores, rows]
        bias = None if self._bias is None else self._bias[rows]
        _, susceptibilities = magnetise(domain, potential[:, rows], linked, list(self._susceptibilities[cores]), bias)
        for each in susceptibilities:
            each.is_uniform = False  # h may pass from one core into the next, and is then no solution by itself.
        return Reaction(domain, potential[:, rows], linked, susceptibilities)

    @cached_property
    def _together(self) -> Reaction:
        meshed = self.meshed
        domain, potential = meshed.domain, meshed.sources.potential
        if meshed.plane is not None:
            domain, potential = domain.above_plane(), potential + meshed.sources.of_images(meshed.plane)
        return self._reaction(domain, potential, list(range(len(meshed.cores))), slice(None))

    @cached_property
    def _alone(self) -> list[tuple[Reaction, list[int], slice]]:
        """For each part with a core: its solution, its cores and its rows."""
        meshed, found = self.meshed, []
        for part, rows in enumerate(meshed.rows):
            if cores := [index for index, core in enumerate(meshed.cores) if core.part == part]:
                found.append((self._reaction(meshed.domain, meshed.sources.potential, cores, rows), cores, rows))
        return found

    def lagging_by_region(self) -> Array:
        """(R, F, W, W): each region's share of the imaginary part of `inductance`."""
        shares = np.zeros((len(self.meshed.assembly.regions), *self._permeance.shape))
        if self.meshed.cores:
            by_core = self._together.loss_permeances()
            for reaction, cores, rows in self._alone:
                by_core[cores, :, rows, rows] -= reaction.loss_permeances()
            np.add.at(shares, [core.region_number for core in self.meshed.cores], MU0 * by_core)
        return shares

    @cached_property
    def added_to_rings(self) -> dict[int, Array]:
        """For each part that is a choke: what the others add to the flux density (F, S, W) in its ring's sections.

        Unlike a rod's, a ring's windings do not link all the flux that a neighbour sends through it.
        """
        meshed, added = self.meshed, {}
        for alone, (index, *_), rows in self._alone:
            part = meshed.cores[index].part
            if choke := choke_of(meshed.assembly.unplaced(part)):
                means = SectionMeans(choke, meshed.domain.cores[index], _RING_HARMONICS)
                added[part] = self._together.flux(index, means.direction, means)
                added[part][..., rows] -= alone.flux(0, means.direction, means)
        return added

    @cached_property
    def field(self) -> TetrahedralField:
        """In open space, if there is a core."""
        return TetrahedralField(self._together, np.eye(self._permeance.shape[-1]), self.meshed.of_wires)


# An operating point asks for one design at several frequencies and biases, which often change no core's permeability.
_meshed, _interaction = lru_cache(1)(MeshedLayout), lru_cache(1)(Interaction)


def solve(
    assembly: Assembly,
    frequency: Array,
    plane: float | None = None,
    resolution: Resolution = "normal",
    bias: Array | None = None,
) -> Interaction:
    """The arguments are those of `layout.interaction`, and the direct currents `bias` (W,)."""
    meshed = _meshed(assembly, plane, resolution)
    susceptibilities = tuple(tuple(core.susceptibility(frequency)) for core in meshed.cores)
    return _interaction(meshed, len(frequency), susceptibilities, None if bias is None else tuple(bias))
