"""[calibration]: the core's μ(f) and the stray capacitance, from measured samples.

A sample's admittance is that of its windings, which goes as 1/(N²·μ), plus that of its stray capacitance, which the
model gives up to a factor. So each sample implies a μ(f) of its own, and the factors are those that make the
samples agree. A causal, passive curve is then fitted to their mean.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import InputError
from emdesign.geometries import Component
from emdesign.geometries.wound import Wound
from emdesign.materials import Core
from emdesign.materials.loss_laws import BoundedLoss
from emdesign.materials.permeability_table import fitted_core
from emdesign.operation.field_model import FieldModel
from emdesign.operation.samples import Sample, read_samples
from emdesign.operation.stray import Stray
from emdesign.solvers import Response
from emdesign.solvers.ladder import mode_impedance, terminals
from emdesign.solvers.registry import default_model
from emdesign.study.parameters import Values

WORST_MISS = 0.4  # rms: a fit that misses a sample by more is refused
_PER_DECADE, _MOST_DECADES = 20, 10  # of the frequencies that are fitted. A relaxation is about a decade wide.
_LEAST_POINTS = 3
# The model is linearised about the core so far. Its leakage depends on μ only below this μr, and takes so many rounds.
_LOW_PERMEABILITY, _ROUNDS = 500, 4
_SLIGHT_STRAY = 0.1  # of the current: up to it, a capacitance that nothing has checked hardly moves μ
_HIGHEST_NIZN = 2500  # μr: a core with more is MnZn ferrite or metal, which screens the electric field
_DIELECTRIC = Core(1.0, permittivity=12.0, bulk_currents=False)  # as the catalogue's NiZn ferrites
# What a sample's impedance is uncertain by: an analyser's basic accuracy, and 3 cm of leads that the model lacks.
_READING_ERROR, _LEAD_INDUCTANCE = 0.01, 30e-9
# In natural logarithms of the capacitance's factor: the starts that are tried, and the bound to either side.
_SCAN, _FURTHEST = np.linspace(-1.5, 3, 16), 5
_PULL = 0.03  # towards the model's own capacitance. It is so weak that it decides only where the band shows none.
_OUTLIER = 0.1  # a relative miss beyond which a point counts linearly, and not by its square


class Calibration:
    """`core` and `stray` for the study's component. A rod's inductance tells little of μ, so a rod's core is kept."""

    def __init__(self, written: Values, given: Values, example: Component, folder: Path) -> None:
        """The samples are of the `example`'s kind."""
        if not isinstance(example, Wound):
            raise InputError(f"[calibration] fits chokes and solenoids, and cannot take a {example.kind}.")
        shape, typical = type(example), example.assembly
        closed = all(np.isfinite(core.core_factor) for core in typical.cores)
        self.fits_core = closed and given.get("core", ...) is not None
        self.model = FieldModel.named(default_model(typical), typical)
        self.samples = read_samples(written, {"core": Core(1.0), **given} if self.fits_core else given, shape, folder)
        self.core = self.samples[0].part.core
        self.frequency = _band(self.samples)
        self._measured = np.array([_rising_impedance(sample, self.frequency) for sample in self.samples])
        self._strays: dict[str, Stray] = {}
        if self.fits_core:
            self._adopt(self._first_guess())
        is_low = self.fits_core and self.core is not None and self.core.mu_r.real < _LOW_PERMEABILITY
        for _ in range(_ROUNDS if is_low else 1):
            misses = self._fit_once()
        self._check(misses)
        self.miss = float(np.sqrt(np.nanmean(np.abs(misses) ** 2)))

    def _fit_once(self) -> Array:
        """Fit the capacitance and then the core, about the core so far. Returns the `_misses` that are left."""
        responses = self._solved(self.model)
        before = self._permeability
        stray = self._strays[self.model.name] = self._fitted_stray(responses)
        windings, across = self._split(responses, stray)
        if self.fits_core:
            if not stray.turns:
                is_capacitive = np.abs(across * self._measured) > _SLIGHT_STRAY
                from_there_on = np.logical_or.accumulate(is_capacitive, axis=1)
                self._measured = np.where(from_there_on, np.nan, self._measured)
            self._adopt(self._mean_permeability(windings, across))
        return self._misses(windings, across, self._permeability - before)

    def stray(self, model: FieldModel) -> Stray:
        """The analytic model estimates capacitance in its own way, so it gets its own factors."""
        source = model if model.family == "analytic" else self.model
        if source.name not in self._strays:
            self._strays[source.name] = self._fitted_stray(self._solved(source))
        return self._strays[source.name]

    def predicted(self, sample: Sample, frequency: Array) -> Array:
        """The calibrated default model's impedance of a sample."""
        part = replace(sample.part, core=self.core)
        response = replace(self.model, stray=self.stray(self.model)).solve(part.assembly, frequency)
        return mode_impedance(terminals(response, part.turn_winding))

    @property
    def _permeability(self) -> Array:
        return (self.core or Core(1.0)).permeability(self.frequency)

    @cached_property
    def _per_permeability(self) -> Array:
        """(samples, F): ∂Z/∂μ of the flux that goes round a ring."""
        parts = [sample.part for sample in self.samples]
        turns_squared_over_factor = [part.turns**2 / part.assembly.cores[0].core_factor for part in parts]
        return 2j * np.pi * MU0 * np.outer(turns_squared_over_factor, self.frequency)

    def _solved(self, model: FieldModel) -> list[Response]:
        return [model.solve(replace(sample.part, core=self.core).assembly, self.frequency) for sample in self.samples]

    def _first_guess(self) -> Array:
        """μ from the sample of fewest turns below its resonance, as if all its impedance were the core's."""
        fewest = np.argmin([sample.part.turns for sample in self.samples])
        impedance = self._measured[fewest]
        peak = self.frequency[np.nanargmax(np.abs(impedance))]
        below = self.frequency <= max(peak / 2, 2 * self.samples[fewest].lowest)
        return np.where(below, impedance / self._per_permeability[fewest], np.nan)

    def _split(self, responses: list[Response], stray: Stray) -> tuple[Array, Array]:
        """(samples, F) each: the windings' impedance, and the stray admittance across them."""
        windings, whole = np.empty((2, *self._measured.shape), complex)
        for row, (response, sample) in enumerate(zip(responses, self.samples, strict=True)):
            in_parallel = np.linalg.inv(response.impedance).sum(axis=(1, 2))
            windings[row] = 1 / in_parallel
            scaled = stray.applied(response, sample.part.assembly)
            whole[row] = mode_impedance(terminals(scaled, sample.part.turn_winding))
        return windings, 1 / whole - 1 / windings

    def _mean_permeability(self, windings: Array, across: Array) -> Array:
        """(F,): of what the samples imply, each weighted by the inverse of its variance. NaN where none tells."""
        with np.errstate(invalid="ignore"):
            bare = 1 / (1 / self._measured - across)
            own = self._permeability + (bare - windings) / self._per_permeability
            # ∂ln Z/∂ln μ: a sample says little of μ where its capacitance or its wire has taken over.
            sensitivity = np.abs(self._per_permeability * own * self._measured / bare**2).clip(max=1)
            of_leads = 2 * np.pi * self.frequency * _LEAD_INDUCTANCE / np.abs(bare)
            weights = sensitivity**2 / (_READING_ERROR**2 + of_leads**2)
            return np.nansum(weights * own, axis=0) / np.nansum(weights, axis=0)

    def _misses(self, windings: Array, across: Array, change: Array) -> Array:
        """(samples, F): the admittance's relative error, once μ has changed by so much.

        It is relative to the larger branch, and not to their sum, so that a sharp resonance makes no false minimum.
        """
        with np.errstate(invalid="ignore"):
            changed = windings + self._per_permeability * change if self.fits_core else windings
            error = 1 / changed + across - 1 / self._measured
            larger = np.maximum(1 / np.abs(windings), 1 / np.abs(self._measured))
            return error / larger

    def _fitted_stray(self, responses: list[Response]) -> Stray:
        """A free μ(f) could absorb one sample's capacitance, so the one of fewest turns shares the next's scale."""
        from scipy.optimize import least_squares

        counts = sorted({sample.part.turns for sample in self.samples})
        turns = tuple(counts[1:] if self.fits_core else counts)
        if not turns or responses[0].capacitance is None:
            return Stray()

        def residual(logarithms: Array) -> Array:
            parts = self._split(responses, Stray(turns, tuple(np.exp(logarithms))))
            change = self._mean_permeability(*parts) - self._permeability if self.fits_core else np.zeros(1)
            misses = np.nan_to_num(self._misses(*parts, change))
            return np.concatenate([misses.real.ravel(), misses.imag.ravel(), _PULL * logarithms])

        # The cost is rough far from its minimum, so a scan over a common factor finds the start.
        starts = np.outer(_SCAN, np.ones(len(turns)))
        start = min(starts, key=lambda each: np.abs(residual(each)).sum())
        bounds = -_FURTHEST, _FURTHEST
        found = least_squares(residual, start, bounds=bounds, loss="soft_l1", f_scale=_OUTLIER, xtol=1e-5).x
        return Stray(turns, tuple(float(f"{scale:.4g}") for scale in np.exp(found)))

    def _adopt(self, permeability: Array) -> None:
        assert self.core is not None
        known = np.isfinite(permeability)
        if known.sum() < _LEAST_POINTS:
            raise InputError("[calibration]: capacitance hides the core in this band. Add a sample of fewer turns.")
        permeability = permeability[known]
        fit = fitted_core(self.frequency[known], permeability.real, -permeability.imag, "calibrated")
        # The samples' eddy currents are within their μ(f).
        area = self.samples[0].part.assembly.cores[0].flux_area
        # A measured core is a real one, which has hysteresis that the small signal did not show.
        loss = self.core.loss or BoundedLoss()
        core = replace(self.core, name="calibrated", valid_range=fit.valid_range, sample_area=area, loss=loss)
        self.core = core.with_permeability(fit.mu_r, fit.dispersion)

    def _check(self, misses: Array) -> None:
        errors = np.sqrt(np.nanmean(np.abs(misses) ** 2, axis=1))
        if errors.max() > WORST_MISS:
            worst = self.samples[int(errors.argmax())]
            raise InputError(
                f"[calibration]: the best fit misses {worst.name} by {errors.max():.0%}. "
                "Check every sample's turns, the dimensions and the fixture."
            )


def _band(samples: list[Sample]) -> Array:
    low = min(sample.lowest for sample in samples)
    high = max(sample.highest for sample in samples)
    decades = np.clip(np.log10(high / low), 1, _MOST_DECADES)
    return np.geomspace(low, high, int(_PER_DECADE * decades))


def _rising_impedance(sample: Sample, frequency: Array) -> Array:
    impedance = sample.impedance(frequency)
    if np.isfinite(impedance).sum() < _LEAST_POINTS or sample.highest < 2 * sample.lowest:
        raise InputError(f"[calibration]: {sample.name} must show a rising impedance over an octave or more.")
    return impedance


def calibrated(written: Values, given: Values, example: Component, folder: Path) -> Calibration:
    """As `Calibration`, but a core that the study leaves out is a dielectric if that fits its samples better."""
    first = Calibration(written, given, example, folder)
    fits = [first]
    may_be_nizn = "core" not in given and first.core is not None and first.core.mu_r.real < _HIGHEST_NIZN
    if may_be_nizn and first.stray(first.model).turns:
        with suppress(InputError):  # The samples may rule a dielectric out.
            fits.append(Calibration(written, {**given, "core": _DIELECTRIC}, example, folder))
    return min(fits, key=lambda fit: fit.miss)
