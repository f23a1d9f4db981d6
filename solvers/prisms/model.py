"""The model `fe3d` of a core that is a stack of prisms: from the wound core to the windings' terminals."""

from functools import cache, cached_property, lru_cache, partial

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import SolveError
from emdesign.geometries import Assembly
from emdesign.geometries.wires import RectangularWire
from emdesign.solvers.core_eddy import cylinder_permeability
from emdesign.solvers.fe2d.electrostatics import inner_capacitance
from emdesign.solvers.model import Resolution
from emdesign.solvers.prisms import equivalent
from emdesign.solvers.prisms.coil import discreteness
from emdesign.solvers.prisms.correction import CorrectionSpace
from emdesign.solvers.prisms.cuts import turn_cuts
from emdesign.solvers.prisms.eddies import WireEddies, matching_currents, own_exposure
from emdesign.solvers.prisms.fields import sampled
from emdesign.solvers.prisms.grades import GRADES, QUICK_CUTS
from emdesign.solvers.prisms.meshed_core import MeshedPrisms
from emdesign.solvers.prisms.saturation import BiasField, BiasFields
from emdesign.solvers.prisms.small_signal import CoreResponse
from emdesign.solvers.prisms.wound_core import WoundCore
from emdesign.solvers.response import Response

_KEPT_BANDS = 2  # an operating point's harmonics, and direct current alone


class PreparedCore:
    """All that depends on neither frequency nor bias. An operating point asks for a dozen solves of one design."""

    def __init__(self, core: WoundCore, resolution: Resolution) -> None:
        self.core = core
        self.grade = GRADES[resolution]
        self.meshed = MeshedPrisms(core, self.grade)
        self.discreteness = discreteness(core, self.meshed.blocks)
        self.cuts = turn_cuts(core, self.meshed.permeability, self.meshed.return_reluctance())
        self._eddies: dict[bytes, WireEddies] = {}

    @cached_property
    def correction(self) -> CorrectionSpace:
        return CorrectionSpace(self.meshed)

    @cached_property
    def exposure_in_cuts(self) -> Array:
        meshed = self.meshed
        return np.sum([cut.share * cut.exposure(meshed.blocks, meshed.spacing) for cut in self.cuts], axis=0)

    def eddies(self, frequency: Array) -> WireEddies:
        """The last few are kept, since every bias asks for the same frequencies."""
        key = frequency.astype(float).tobytes()
        found = self._eddies.get(key)
        if found is None:
            is_flat = any(isinstance(winding.conductor, RectangularWire) for winding in self.core.windings)
            grade = self.grade.flat_cuts if is_flat else self.grade.cuts
            # Without eddy currents the cuts give only the wires' resistance, which no mesh changes.
            found = WireEddies(self.core, self.cuts, frequency, grade if frequency.any() else QUICK_CUTS)
            self._eddies = dict([*self._eddies.items(), (key, found)][-_KEPT_BANDS:])
        return found


prepared = lru_cache(maxsize=1)(PreparedCore)


def solve(
    core: WoundCore, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """The windings' response.

    Args:
        core: With its windings.
        frequency: (F,), in hertz and in any order.
        resolution: Of the meshes.
        bias: (W,), direct currents about which the core follows its B–H curve.
    """
    ready = prepared(core, resolution)
    curve = core.region.material.magnetisation
    bias_fields = None if bias is None or curve is None else BiasFields(ready.correction, curve)
    return _response(ready, frequency, bias_fields, bias)


def _response(ready: PreparedCore, frequency: Array, bias_fields: BiasFields | None, bias: Array | None) -> Response:
    core = ready.core
    biased = None if bias_fields is None or bias is None else bias_fields.at(bias)
    permeability = cylinder_permeability(core.region.material, core.region.flux_area, frequency)
    field = CoreResponse(ready.meshed, lambda: ready.correction, permeability, biased)

    eddies = ready.eddies(frequency)
    own = own_exposure(core)
    matching = matching_currents(field.exposure() + own, ready.exposure_in_cuts + own)
    winding_resistance = eddies.own_resistance + matching.mT @ eddies.proximity_resistance @ matching
    expelled = matching.mT @ eddies.proximity_inductance @ matching
    inductance = field.inductance.real + ready.discreteness + eddies.own_inductance + expelled

    # The flux that the wires keep out of their own place is missing from the core too.
    remaining = np.abs(1 + _trace(expelled) / _trace(field.inductance))[:, None, None]
    omega = 2 * np.pi * frequency[:, None, None]
    core_resistance = -omega * remaining**2 * field.inductance.imag
    _check(winding_resistance, core_resistance, inductance)
    return Response(
        frequency,
        resistance=winding_resistance + core_resistance,
        inductance=inductance,
        core_resistance=core_resistance,
        section_flux_density=remaining * field.section_flux_density(),
        bias_flux_density=None if biased is None else _bias_flux_density(ready.meshed, biased, field.volumes),
        core_field=partial(_core_field, core, field, remaining[0].item()),
        split_resistance=lambda: np.array([core_resistance, *eddies.by_winding(matching)]),
        turn_losses=partial(eddies.turn_losses, matching[0]),
        capacitance=cache(partial(equivalent.capacitance, core)),
        inner_capacitance=inner_capacitance(Assembly.of([], core.windings)),
        field_at=lambda currents, points: sampled(ready.meshed, field.everywhere(currents), points),
        rebiased=partial(_response, ready, frequency, bias_fields) if bias_fields else None,
    )


def _trace(matrices: Array) -> Array:
    return np.trace(matrices, axis1=1, axis2=2)


def _check(winding_resistance: Array, core_resistance: Array, inductance: Array) -> None:
    """Every pattern of currents must lose power in the wires."""
    is_finite = np.isfinite(winding_resistance + core_resistance + inductance).all()
    if not (is_finite and np.linalg.eigvalsh(winding_resistance).min() > 0):
        raise SolveError("the wires' eddy currents in the cuts give no passive impedance.")


def _bias_flux_density(meshed: MeshedPrisms, bias: BiasField, volumes: Array) -> Array:
    """(S,)."""
    slices, to_sections = meshed.sections
    of_cells = (bias.induction[..., 2] * volumes).sum(axis=1)
    in_slices = np.bincount(slices[meshed.is_core] + 1, of_cells)[1:]
    return MU0 * to_sections @ in_slices


def _core_field(core: WoundCore, field: CoreResponse, scale: float, currents: Array) -> list[tuple[Array, Array]]:
    """The volumes make up the whole core, with the layers that stand for thin gaps."""
    volumes = field.volumes.ravel() * core.region.solid.volume / field.volumes.sum()
    return [(volumes, scale * np.linalg.norm(field.in_core(currents), axis=-1).ravel())]
