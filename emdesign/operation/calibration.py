"""[calibration]: the core's μ(f) and the stray capacitance, from measured samples.

A sample's admittance is that of its windings, which goes as 1/(N²·μ), plus that of its stray capacitance, which the
model gives up to a factor. So each sample implies a μ(f) of its own, and the factors are those that make the
samples agree. A causal, passive curve is then fitted to their mean.
"""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import InputError
from emdesign.geometries import Component
from emdesign.geometries.wound import Wound
from emdesign.materials import Core
from emdesign.materials.loss_laws import BoundedLoss
from emdesign.materials.permeability_table import fitted_core
from emdesign.measurements import Measurement, read_impedance
from emdesign.numerics import lagrange_stencils
from emdesign.operation.field_model import FieldModel
from emdesign.operation.stray import Stray
from emdesign.solvers import Response
from emdesign.solvers.ladder import mode_impedance, terminals
from emdesign.solvers.registry import default_model
from emdesign.study.parameters import Parameter, Values, parameters_of, read_settings, read_values, require

MOST_SAMPLES = 100
WORST_MISS = 0.4  # rms: a fit that misses a sample by more is refused
_PER_DECADE = 20
_HIGHEST_NIZN = 2500  # μr: a core with more is MnZn ferrite or metal, which screens the electric field
_DIELECTRIC = Core(1.0, permittivity=12.0, bulk_currents=False)  # as the catalogue's NiZn ferrites
# What a sample's impedance is uncertain by: an analyser's basic accuracy, and 3 cm of leads that the model lacks.
_READING_ERROR, _LEAD_INDUCTANCE = 0.01, 30e-9
_CUBIC = 4  # points of each interpolating polynomial
_FILE = {"file": Parameter("file", str)} | {key: Parameter(key, str, default="") for key in ("fixture", "pins")}


@dataclass(frozen=True)
class CalibrationSettings:
    measurements: Any
    fixture: str = ""
    pins: str = ""


@dataclass(frozen=True)
class Sample:
    name: str
    part: Wound
    measured: Measurement

    @property
    def highest(self) -> float:
        """Up to where the sample tells of its core and capacitance, rather than of its leads and inner resonances."""
        frequency, size = self.measured.frequency, np.abs(self.measured.impedance)
        peak = int(size.argmax())
        dip = frequency[peak + size[peak:].argmin()]
        return float(max(dip / 4, min(3 * frequency[peak], dip)))

    def impedance(self, frequency: Array) -> Array:
        """Between the measured points, and NaN outside the band that counts."""
        # f/Z goes as 1/L − ω²·C, which stays smooth through the sharpest peak of Z.
        smooth = self.measured.frequency / self.measured.impedance
        rows, weights = lagrange_stencils(np.log(self.measured.frequency), np.log(frequency), _CUBIC)
        found = frequency / (weights * smooth[rows]).sum(axis=-1)
        return np.where((frequency >= self.measured.frequency[0]) & (frequency <= self.highest), found, np.nan)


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
        self.samples = _samples(written, {"core": Core(1.0), **given} if self.fits_core else given, shape, folder)
        self.core = self.samples[0].part.core
        low, high = min(s.measured.frequency[0] for s in self.samples), max(s.highest for s in self.samples)
        self.frequency = np.geomspace(low, high, int(_PER_DECADE * np.clip(np.log10(high / low), 1, 10)))
        self._measured = np.array([sample.impedance(self.frequency) for sample in self.samples])
        for sample, row in zip(self.samples, self._measured, strict=True):
            if np.isfinite(row).sum() < 3 or sample.highest < 2 * sample.measured.frequency[0]:
                raise InputError(f"[calibration]: {sample.name} must show a rising impedance over an octave or more.")
        self._strays: dict[str, Stray] = {}
        if self.fits_core:
            self._adopt(self._first_guess())
        # The model is linearised about the core so far. Its leakage depends on μ only where that is low.
        for _ in range(4 if self.fits_core and self.core and self.core.mu_r.real < 500 else 1):
            responses, about = self._solved(self.model), self._permeability
            self._strays[self.model.name] = stray = self._fitted_stray(responses)
            windings, across = self._split(responses, stray)
            if self.fits_core and not stray.turns:
                # Nothing has checked the capacitance, so μ is read only where that carries little of the current.
                telling = np.logical_and.accumulate(~(np.abs(across * self._measured) > 0.1), axis=1)
                self._measured = np.where(telling, self._measured, np.nan)
            if self.fits_core:
                self._adopt(self._mean_permeability(windings, across))
        misses = self._misses(windings, across, self._permeability - about)
        self._check(misses)
        self.miss = float(np.sqrt(np.nanmean(np.abs(misses) ** 2)))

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
        below = self.frequency <= max(peak / 2, 2 * self.samples[fewest].measured.frequency[0])
        return np.where(below, impedance / self._per_permeability[fewest], np.nan)

    def _split(self, responses: list[Response], stray: Stray) -> tuple[Array, Array]:
        """(samples, F) each: the windings' impedance, and the stray admittance across them."""
        windings = np.array([1 / np.linalg.inv(response.impedance).sum((1, 2)) for response in responses])
        whole = [
            mode_impedance(terminals(stray.applied(response, sample.part.assembly), sample.part.turn_winding))
            for response, sample in zip(responses, self.samples, strict=True)
        ]
        return windings, 1 / np.array(whole) - 1 / windings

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
            return (1 / changed + across - 1 / self._measured) / np.maximum(
                1 / np.abs(windings), 1 / np.abs(self._measured)
            )

    def _fitted_stray(self, responses: list[Response]) -> Stray:
        """A free μ(f) could absorb one sample's capacitance, so the one of fewest turns shares the next's scale."""
        from scipy.optimize import least_squares

        turns = tuple(sorted({sample.part.turns for sample in self.samples})[self.fits_core :])
        if not turns or responses[0].capacitance is None:
            return Stray()

        def residual(logarithms: Array) -> Array:
            parts = self._split(responses, Stray(turns, tuple(np.exp(logarithms))))
            change = self._mean_permeability(*parts) - self._permeability if self.fits_core else np.zeros(1)
            misses = np.nan_to_num(self._misses(*parts, change))
            # The pull towards the model's own capacitance decides only where the band shows none.
            return np.concatenate([misses.real.ravel(), misses.imag.ravel(), 0.03 * logarithms])

        # The cost is rough far from its minimum, so a scan over a common factor finds the start.
        start = min(np.outer(np.linspace(-1.5, 3, 16), np.ones(len(turns))), key=lambda x: np.abs(residual(x)).sum())
        found = least_squares(residual, start, bounds=(-5, 5), loss="soft_l1", f_scale=0.1, xtol=1e-5).x
        return Stray(turns, tuple(float(f"{scale:.4g}") for scale in np.exp(found)))

    def _adopt(self, permeability: Array) -> None:
        assert self.core is not None
        known = np.isfinite(permeability)
        if known.sum() < 3:
            raise InputError("[calibration]: capacitance hides the core in this band. Add a sample of fewer turns.")
        fit = fitted_core(self.frequency[known], permeability[known].real, -permeability[known].imag, "calibrated")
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


def calibrated(written: Values, given: Values, example: Component, folder: Path) -> Calibration:
    """As `Calibration`, but a core that the study leaves out is a dielectric if that fits its samples better."""
    fits = [Calibration(written, given, example, folder)]
    core = fits[0].core
    if "core" not in given and core and core.mu_r.real < _HIGHEST_NIZN and fits[0].stray(fits[0].model).turns:
        with suppress(InputError):  # The samples may rule a dielectric out.
            fits.append(Calibration(written, {**given, "core": _DIELECTRIC}, example, folder))
    return min(fits, key=lambda fit: fit.miss)


def _samples(written: Values, given: Values, shape: type[Wound], folder: Path) -> list[Sample]:
    settings = read_settings(CalibrationSettings, "[calibration]", written, folder)
    if not isinstance(settings.measurements, list) or not 1 <= len(settings.measurements) <= MOST_SAMPLES:
        example = '[{ file = "10.s2p", turns = 10 }, { file = "20.s2p", turns = 20 }]'
        raise InputError(f"[calibration] needs 1 to {MOST_SAMPLES} samples, as in measurements = {example}.")
    keys = {name: each for name, each in parameters_of(shape).items() if name != "core"}
    shared = {field.name: given[field.name] for field in fields(shape) if field.name in given}
    samples = []
    for number, entry in enumerate(settings.measurements, 1):
        label = f"[calibration] measurement {number}"
        own = read_values(label, entry, keys | _FILE, folder)
        require(label, {"turns": keys["turns"]} | _FILE, own)
        require(label, parameters_of(shape), {*shared, *own, *shape.brought_by(shared | own)})
        name = own.pop("file")
        measured = read_impedance(folder / name, own.pop("fixture", settings.fixture), own.pop("pins", settings.pins))
        try:
            samples.append(Sample(name, shape.of(**shared | own), measured))
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
    return samples
