"""Where in a part an operation's loss arises, and how it would change with temperature, without another solve.

Shapes: W windings, T loops of all windings, R regions. A pair (2,) is of the windings and of the cores.
"""

import math
from functools import cache, cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Winding
from emdesign.geometries.cut import axial_cut
from emdesign.materials import Conductor, Core
from emdesign.materials.core_loss import loss_density
from emdesign.operation.losses import TYPICAL_BETA
from emdesign.operation.operation import Operation

# Eddy loss goes as this power of the resistivity: the skin effect's in solid metal, and that of strands in a field.
_SOLID, _STRANDED = 0.5, -1.0
BELOW_CURIE = 3.0  # K: here a core still has its permeability
_TREND_STEP = 20.0  # K. A ferrite's valley of loss is several times as wide.
_SLIGHT = 0.01  # of the windings' loss: a core that loses less is not followed
_TINY = 1e-300


class CoreLossTrend:
    """The logarithm of the first core's loss density against temperature, at an operation's swing of flux.

    It is straight between temperatures `_TREND_STEP` apart, each of which is worked out when it is first needed.
    """

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._at_step = cache(self._worked_out)

    def level(self, temperature: float) -> float:
        step, share = divmod(temperature / _TREND_STEP, 1.0)
        return (1 - share) * self._at_step(step) + share * self._at_step(step + 1)

    def _worked_out(self, step: float) -> float:
        at, current = self._operation, self._operation.winding_currents.leading
        core = at.assembly.cores[0].material
        frequency = float(current.order * at.frequency[0])
        amplitude = at.linear.section_flux(current.pattern, current.order).max() * np.ptp(current.extremes) / 2
        if core.is_past_curie or not (frequency and amplitude):
            return 0.0
        warm = core.at(min(step * _TREND_STEP, core.curie_temperature - BELOW_CURIE))
        amplitude = min(amplitude, at.peak_flux_density[0])
        density = float(loss_density(warm, frequency, amplitude))
        return math.log(max(density, _TINY))


class HeatSources:
    """Of an operation at one frequency. The `trend` of the same design at another temperature saves work."""

    def __init__(self, operation: Operation, trend: CoreLossTrend | None = None) -> None:
        if len(operation.frequency) > 1:
            raise BuildError("each frequency warms the part differently. For its own temperature, give one frequency.")
        self.trend = trend or CoreLossTrend(operation)
        self.operation, self.assembly = operation, operation.assembly
        self.losses = np.array([operation.winding_loss[0], operation.core_loss[0]])

    @cached_property
    def _in_direct_resistance(self) -> tuple[Array, Array]:
        """(T,) each: what the direct and the alternating currents would lose in each loop at 0 Hz."""
        currents, loops = self.operation.winding_currents, self.assembly.loops()
        lengths = 2 * (loops.sides.sum(axis=1) + np.pi * loops.bends)
        per_metre = np.array([_resistance_per_metre(winding) for winding in self.assembly.windings])
        alternating = sum(each.share * abs(each.phasors) ** 2 for each in currents.alternating)
        direct = per_metre * abs(currents.direct) ** 2
        varying = per_metre * alternating
        winding = self.assembly.loop_winding
        return lengths * direct[winding], lengths * varying[winding]

    @cached_property
    def _shares(self) -> tuple[Array, Array]:
        """Of the windings' loss in each loop (T,) and each metal region (R,), and of the cores' in each core (R,)."""
        response, pattern = self.operation.response, self.operation.winding_currents.leading.pattern
        direct, varying = self._in_direct_resistance
        if response.turn_losses is not None and varying.any():
            varying = response.turn_losses(pattern)[_turn_of_each_loop(self.assembly.windings)]
        regions = self.assembly.regions
        is_core = np.array([isinstance(each.material, Core) for each in regions], bool)
        is_metal = np.array([isinstance(each.material, Conductor) for each in regions], bool)
        in_regions = np.ones(len(regions))
        if len(self.assembly.parts[0].regions) > 1:
            by_name = np.array([each[0] for each in response.losses(pattern).values()])
            in_regions = np.abs(by_name[: len(regions)])
            varying = by_name[len(regions) :].sum() * _normalised(varying)

        eddy_loss = max(self.losses[0] - direct.sum(), 0)
        eddy = eddy_loss * _normalised(np.append(varying, in_regions * is_metal))
        of_windings = _normalised(eddy + np.append(direct, np.zeros(len(regions))))
        if not in_regions[is_core].any():
            in_regions = np.array([each.solid.volume for each in regions])
        return of_windings, _normalised(is_core * in_regions)

    def in_first_part(self, losses: Array) -> tuple[Array, Array]:
        """The watts in its loops and in its regions, where the whole has these `losses` (2,)."""
        of_windings, of_cores = self._shares
        part, loops = self.assembly.parts[0], len(self.assembly.loop_winding)
        in_loops, in_metal = np.split(losses[0] * of_windings, [loops])
        own_loops = sum(winding.loop_count for winding in part.windings)
        return in_loops[:own_loops], (in_metal + losses[1] * of_cores)[: len(part.regions)]

    @cached_property
    def core_pattern(self) -> tuple[Array, Array] | None:
        """Points r + jz in the cores, and the loss density at each in any unit, where the model solved an axial cut."""
        at, current = self.operation, self.operation.winding_currents.leading
        if at.model.family != "fe2d" or not self.losses[1] or (cut := axial_cut(self.assembly)) is None:
            return None
        middles = (cut.sections.starts + cut.sections.ends) / 2
        flux_density = at.linear.section_flux(current.pattern, current.order)[0]
        densities = flux_density ** (TYPICAL_BETA if self.assembly.cores[0].material.loss else 2.0)
        if cut.symmetric:
            return np.append(middles, middles.conj()), np.tile(densities, 2)
        return middles, densities

    def forecast(self, temperatures: Array) -> Array:
        """(2,): about what the losses would be at these `temperatures` (2,), with the same currents and flux."""
        wire = self.assembly.windings[0].conductor
        resistivity = wire.metal.conductivity / wire.metal.at(temperatures[0]).conductivity
        eddy = resistivity ** (_STRANDED if wire.metal_area < wire.area else _SOLID)
        of_windings = self._direct_share * resistivity + (1 - self._direct_share) * eddy
        of_cores = 1.0
        if self.losses[1] > _SLIGHT * self.losses[0]:
            now = self.assembly.cores[0].material.temperature
            of_cores = math.exp(self.trend.level(temperatures[1]) - self.trend.level(now))
        return self.losses * [of_windings, of_cores]

    @cached_property
    def _direct_share(self) -> float:
        return min(np.sum(self._in_direct_resistance) / self.losses[0], 1.0) if self.losses[0] > 0 else 1.0


def _resistance_per_metre(winding: Winding) -> float:
    """Of one loop, for the winding's current."""
    wire = winding.conductor
    return (wire.passes / winding.parallel) ** 2 / (wire.metal.conductivity * wire.metal_area)


def _turn_of_each_loop(windings: tuple[Winding, ...]) -> Array:
    """(T,). Wires in parallel make one turn."""
    turns, first = [], 0
    for winding in windings:
        wound = [first] * winding.parallel
        for index, row in enumerate(winding.rows):
            turns.append(wound[index % winding.parallel] + np.arange(row.count))
            wound[index % winding.parallel] += row.count
        first = wound[0]
    return np.concatenate(turns)


def _normalised(weights: Array) -> Array:
    return weights / (weights.sum() or 1.0)
