"""An assembly that is put together in Python, solved without a study."""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from emdesign import units
from emdesign.errors import InputError, unknown
from emdesign.geometries import Assembly, Component
from emdesign.solvers import Resolution, Response, registry


def solve(design: Assembly | Component, frequency: float | str | Iterable[float | str], model: str) -> Response:
    """The windings' small-signal response, with no operating point: every core has its initial permeability.

    Args:
        design: An assembly, such as `choke.assembly + Assembly.of_solid(...)`, or a component.
        frequency: In hertz or as a text with its unit, or several such.
        model: Its name, such as "ngsolve" or "ngsolve:fine".

    Returns:
        The matrices `resistance`, `inductance` and `impedance` (frequencies × windings × windings), with
        `losses(currents)` in each region and winding, and `field_at(currents, points)` at the first frequency.
    """
    name, _, resolution = model.strip().casefold().partition(":")
    if name not in registry.MODELS:
        raise unknown("model", name, registry.MODELS)
    resolutions: dict[str, Resolution] = {each: each for each in get_args(Resolution)}
    if resolution and resolution not in resolutions:
        raise unknown(f"suffix of {name}:", resolution, resolutions)
    given = np.atleast_1d(np.asarray(frequency, object)).tolist()
    hertz = np.array([units.parse("frequency", each, "Hz") if isinstance(each, str) else each for each in given], float)
    if hertz.ndim != 1 or not len(hertz) or not (np.isfinite(hertz) & (hertz >= 0)).all():
        raise InputError("frequency must be a number of hertz from 0 up, or a list of such.")
    assembly = design if isinstance(design, Assembly) else design.assembly
    if not assembly.windings:
        raise InputError("the assembly has no winding. Add a part that has one, such as a study's component.assembly.")
    return registry.solve(name, assembly, hertz, resolution=resolutions.get(resolution, "normal"))
