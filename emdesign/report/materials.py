"""The curves of core materials."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials import Core
from emdesign.materials.core_loss import loss_density
from emdesign.report.page import COLOURS, Picture, Section, figure, logarithmic, render, styled
from emdesign.units import show

_MOST_CURVES = len(COLOURS)


def permeability_picture(core: Core) -> Picture:
    made, axes = figure()
    frequency = np.geomspace(1e3, 2e8, 200)
    mu = core.permeability(frequency)
    axes.plot(frequency, mu.real, label="μ′")
    axes.plot(frequency, -mu.imag, label="μ″")
    for span in ((frequency[0], core.valid_range[0]), (core.valid_range[1], frequency[-1])):
        if span[0] < span[1]:
            axes.axvspan(*span, color="0.94", zorder=0)
    axes.set(xlabel="frequency", ylabel="permeability", xlim=frequency[[0, -1]], ylim=(1, 2 * np.abs(mu).max()))
    logarithmic(axes, "x", "Hz")
    logarithmic(axes, "y")
    axes.legend(loc="best")
    return Picture(made, "Relative permeability. Shaded bands are extrapolated.")


def materials_page(cores: Sequence[Core], frequency: float) -> str:
    """Cores of one family, or a few of any, share their axes. Losses are those of sines about `frequency`."""
    groups: dict[str, list[Core]] = {}
    for core in cores:
        groups.setdefault("Core materials" if len(cores) <= _MOST_CURVES else _series(core), []).append(core)
    with styled():
        sections = [
            Section(
                title if len(group) <= _MOST_CURVES else f"{title}: {part[0].name} to {part[-1].name}",
                _pictures(part, frequency),
                _sources(part),
            )
            for title, group in groups.items()
            for part in (group[start : start + _MOST_CURVES] for start in range(0, len(group), _MOST_CURVES))
        ]
        return render("Core materials", sections)


def _series(core: Core) -> str:
    return f"{core.maker} {core.family}".strip() or "Tables"


def _sources(cores: Sequence[Core]) -> list[str]:
    names: dict[str, list[str]] = {}
    for core in cores:
        names.setdefault(core.source, []).append(core.name)
    return [f"{', '.join(named)}: {source}." for source, named in names.items()]


def _pictures(cores: Sequence[Core], frequency: float) -> list[Picture]:
    celsius, hertz = f"{cores[0].temperature:g} °C", show(frequency, "Hz")
    pictures = [permeability_picture(cores[0]) if len(cores) == 1 else _spectra(cores)]
    if saturating := [core for core in cores if core.magnetisation]:
        made, axes = _curves(saturating, _under_bias, "H (A/m)", "incremental permeability")
        logarithmic(axes, "x")
        pictures.append(Picture(made, f"Permeability under a DC field at {celsius}."))
    if warming := [core for core in cores if core.warming]:
        made, _ = _curves(warming, _over_temperature, "temperature (°C)", "static permeability")
        pictures.append(Picture(made, "Permeability against temperature."))
    if lossy := [core for core in cores if core.loss and not core.is_past_curie]:
        amplitude = np.geomspace(1e-3, 0.2, 40)
        made, axes = _curves(
            lossy,
            lambda core: (amplitude, loss_density(core, frequency, amplitude)),
            "peak flux density",
            "loss per m³",
        )
        logarithmic(axes, "x", "T")
        logarithmic(axes, "y", "W")
        pictures.append(Picture(made, f"Core loss under a sine at {hertz} and {celsius}."))
    return pictures


def _curves(cores: Sequence[Core], curve: Callable[[Core], tuple[Array, Array]], x: str, y: str) -> tuple[Figure, Axes]:
    made, axes = figure()
    for core in cores:
        axes.plot(*curve(core), label=core.name)
    axes.set(xlabel=x, ylabel=y)
    axes.legend(loc="best")
    return made, axes


def _spectra(cores: Sequence[Core]) -> Picture:
    frequency = np.geomspace(1e3, 2e8, 120)
    made, axes = _curves(
        cores, lambda core: (frequency, core.permeability(frequency).real), "frequency", "permeability"
    )
    for core, colour in zip(cores, COLOURS, strict=False):
        axes.plot(frequency, -core.permeability(frequency).imag, color=colour, linestyle="--")
    logarithmic(axes, "x", "Hz")
    logarithmic(axes, "y")
    axes.set_ylim(1, 2 * max(abs(core.mu_r) for core in cores))
    return Picture(made, "Relative permeability: μ′ solid, and μ″ dashed.")


def _under_bias(core: Core) -> tuple[Array, Array]:
    assert core.magnetisation is not None
    field = core.magnetisation.saturation_flux_density / core.mu_r.real * np.geomspace(0.01, 5, 80)
    return field / MU0, core.magnetisation.flux_density(field)[1]


def _over_temperature(core: Core) -> tuple[Array, Array]:
    celsius = np.linspace(-40, min(core.curie_temperature, 200), 60)
    return celsius, np.array([core.at(each).mu_r.real for each in celsius])
