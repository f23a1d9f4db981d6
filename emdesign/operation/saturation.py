"""Whether a core leaves its linear range, which model then stands for it, and what the currents then see.

Shapes: F frequencies of the operating point, W windings, S sections of the cores.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries.roles import Role
from emdesign.operation.biased_solves import BiasedSolves
from emdesign.operation.characteristic import BiasTable, Characteristic, tabulated
from emdesign.operation.converter import Converter, Linkage
from emdesign.operation.currents import AlternatingCurrent, WindingCurrents
from emdesign.operation.magnetic_circuit import CURRENT_UNCERTAINTY, MagneticCircuit
from emdesign.operation.small_signal import SmallSignal
from emdesign.solvers import Response, registry
from emdesign.solvers.response import in_mode
from emdesign.units import show

NOTICED = 0.002  # the fall of inductance from which saturation is followed
TOLERATED = 0.02  # the error that saturation may leave in an inductance
_MOST_ROUNDS, _COVERED = 6, 0.03  # A converter's swing is solved for again until it moves less than this share.


def linear_crest(linear: SmallSignal, current: AlternatingCurrent) -> Array:
    """(F, S): the flux density at the crest, in a linear core. At 0 Hz the current is steady, at its rms."""
    alternating = linear.section_flux(current.pattern, current.order)
    trough, crest = current.extremes if linear.frequency.all() else _extremes(linear, current)[..., None]
    if not np.count_nonzero(current.bias):
        return np.maximum(crest, -trough) * alternating
    steady = linear.direct_flux(current.bias)
    along, against = (crest, -trough) if current.bias @ current.pattern.real >= 0 else (-trough, crest)
    return np.maximum(along * alternating + steady, against * alternating - steady)


def _extremes(linear: SmallSignal, current: AlternatingCurrent) -> Array:
    """(2, F). A steady current is taken to add to the bias."""
    steady = current.rms if current.bias @ current.pattern.real >= 0 else -current.rms
    return np.where(linear.frequency > 0, np.array(current.extremes)[:, None], steady)


def linear_limit(linear: SmallSignal) -> float:
    """The flux density up to which every core is nearly linear."""
    curves = (core.material.magnetisation for core in linear.assembly.cores)
    return min((curve.linear_limit for curve in curves if curve), default=np.inf)


class Saturation:
    """A core beyond its linear range.

    Where all currents are in one pattern, as in an inductor, the part sees the mean over its cycle. Otherwise, as in a
    choke, it is taken at the first current's crest, which is its worst moment.

    Attributes:
        linear: The solve of the model that was used, which may be a better one than was asked for.
        warnings: About that.
    """

    def __init__(
        self, linear: SmallSignal, role: Role, currents: WindingCurrents, converter: Converter | None = None
    ) -> None:
        self.linear, self.role, self.currents = linear, role, currents
        self.warnings: list[str] = []
        self._swings: dict[AlternatingCurrent, Array] = {}
        load = role.load.real
        self.follows_cycle = role.common_load is None and all(map(self._is_in_load_pattern, currents.alternating))
        self.circuit = MagneticCircuit(linear, role, load if self.follows_cycle else self._worst_moment)
        self.characteristic: Characteristic = self.circuit
        if converter is not None:
            self.currents = converter.currents(self.circuit.table().linkage, load)
        furthest = max(map(abs, self._span))
        is_slight = self.circuit.fall((1 + CURRENT_UNCERTAINTY) * furthest) <= NOTICED
        # The estimate of a slight fall may be half the real one. With it, even that error is unnoticed.
        self.is_noticed = not is_slight or linear.model.saturates
        if not is_slight:
            self._choose(furthest)
            if converter is not None and self.characteristic is not self.circuit:
                self._settle(converter)

    @classmethod
    def of(
        cls, linear: SmallSignal, role: Role, currents: WindingCurrents, crest: float, converter: Converter | None
    ) -> "Saturation | None":
        """None while the core is linear. `crest` is the flux density that the `currents` would drive in it."""
        if linear.model.ignores_saturation or _most_fall(linear, role, crest) < NOTICED:
            return None
        model = linear.model
        if model.linear or not (model.saturates or model.solver.accurate or model.family == "analytic"):
            _refuse_if_saturated(linear, crest)
            return None
        found = cls(linear, role, currents, converter)
        return found if found.is_noticed else None

    def _choose(self, furthest: float) -> None:
        """Keep the magnetic circuit if it is good enough, or else solve along the B–H curve."""
        model, assembly = self.linear.model, self.linear.assembly
        if not model.saturates:
            if self.circuit.uncertainty(furthest) <= TOLERATED:
                return
            if not model.solver.accurate:
                self.warnings.append(f"The core is saturating, which {model.name} only estimates.")
                return
            able = replace(model, solver=registry.solvers_for(assembly)[registry.default_model(assembly, True)])
            self.warnings.append(f"The core saturates too unevenly for {model.name}, so {able.name} was used.")
            self.linear = SmallSignal(assembly, able, self.linear.frequency, self.linear.orders, with_direct=True)
        self.characteristic = BiasedSolves(self.linear, self.role, self.circuit.pattern)

    def _settle(self, converter: Converter) -> None:
        """The ripple decides at which currents to solve, and the solves decide the ripple."""
        span = converter.span(self.circuit.table().linkage)
        for _ in range(_MOST_ROUNDS):
            linkage: Linkage = self.characteristic.table(*span).linkage
            solved, span = span, converter.span(linkage)
            if max(solved[0] - span[0], span[1] - solved[1]) < _COVERED * (span[1] - span[0]):
                break
        self.currents = converter.currents(linkage, self.role.load.real)

    def _is_in_load_pattern(self, current: AlternatingCurrent) -> bool:
        load = self.role.load.real
        along = self._along_load(current.bias) * load
        return bool((current.pattern == load).all() and (current.bias == along).all())

    def _along_load(self, currents: Array) -> float:
        load = self.role.load.real
        return float(currents @ load / (load @ load))

    @property
    def _worst_moment(self) -> Array:
        """(W,): the currents at the first alternating current's crest."""
        leading = self.currents.leading
        trough, crest = _extremes(self.linear, leading) * self.linear.direct_equivalent(leading.pattern, leading.order)
        swing = crest.max() if leading.bias @ leading.pattern.real >= 0 else trough.min()
        return leading.bias + swing * leading.pattern.real

    def swing(self, current: AlternatingCurrent) -> Array:
        """(2, F): the trough and the crest as direct currents, in amperes of the characteristic's pattern."""
        if not self.follows_cycle:
            return np.ones((2, len(self.linear.frequency)))
        if current not in self._swings:
            reach = _extremes(self.linear, current) * self.linear.direct_equivalent(current.pattern, current.order)
            self._swings[current] = self._along_load(current.bias) + reach
        return self._swings[current]

    @property
    def _span(self) -> tuple[float, float]:
        swings = np.array([self.swing(each) for each in self.currents.alternating])
        return float(swings.min()), float(swings.max())

    @cached_property
    def table(self) -> BiasTable:
        return self.characteristic.table(*self._span)

    @cached_property
    def response(self) -> Response:
        """What the first alternating current sees."""
        return self.characteristic.mean_response(*self.swing(self.currents.leading))

    def incremental(self, frequency: Array) -> Response:
        """At other frequencies, about the middle of that current's swing."""
        trough, crest = self.swing(self.currents.leading)
        return self.characteristic.incremental(float(trough.min() + crest.max()) / 2, frequency)

    @property
    def peak_flux_density(self) -> Array:
        """(F,)."""
        furthest = np.max([abs(self.swing(each)).max(axis=0) for each in self.currents.alternating], axis=0)
        return np.interp(furthest, self.table.current, self.table.peak_flux_density)


def _most_fall(linear: SmallSignal, role: Role, crest: float) -> float:
    """A quick bound on the fall of inductance: as if every core were at the `crest` flux density all through."""
    added = 0.0
    for core in linear.assembly.cores:
        if core.material.magnetisation:
            _, flux_density, slope = tabulated(core.material.magnetisation)
            growth = 1 / np.interp((1 + CURRENT_UNCERTAINTY) * crest, flux_density, slope) - 1 / slope[0]
            added += core.solid.volume * float(growth) / MU0
    per_ampere = linear.section_flux(role.magnetising).max(axis=1)
    inductance = abs(in_mode(linear.response.inductance[: len(per_ampere)], role.magnetising))
    return added * float((per_ampere**2 / inductance).max())


def _refuse_if_saturated(linear: SmallSignal, crest: float) -> None:
    """For a model that a user chose in order to have its own, linear answer."""
    if crest > (limit := linear_limit(linear)):
        able = registry.default_model(linear.assembly, saturating=True)
        raise BuildError(
            f"the core saturates: {show(crest, 'T', 3)} is above its linear limit of {show(limit, 'T', 3)}, "
            f"and {linear.model.name} is linear. Use {able}, or less current."
        )


def load_characteristic(linear: SmallSignal, role: Role, known: Saturation | None) -> Characteristic | None:
    """Against the direct load current. None if no such current saturates a core."""
    load = role.load.real
    if linear_limit(linear) == np.inf or not linear.direct_flux(load).any():
        return None
    kind = BiasedSolves if linear.model.saturates else MagneticCircuit
    if known is not None and known.follows_cycle and isinstance(known.characteristic, kind):
        return known.characteristic
    return kind(linear, role, load)


def linear_linkage(linear: SmallSignal, role: Role) -> Linkage:
    inductance = float(in_mode(linear.response.inductance[0], role.load))
    if inductance <= 0:
        raise BuildError(f"the part is no inductor at {show(linear.frequency[0], 'Hz')}: its core resonates.")
    return Linkage.linear(inductance)
