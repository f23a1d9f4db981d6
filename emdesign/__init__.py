"""emdesign: a design assistant for inductors, EMC chokes and filters."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from emdesign import display
from emdesign.errors import BuildError, InputError, SolveError

if TYPE_CHECKING:
    from emdesign.api import load_study
    from emdesign.optimize import minimize
    from emdesign.solvers.direct import solve
    from emdesign.solvers.step_import import read_step

# In a checkout, solvers/, geometries/ and studies/ lie beside this package, and symbolic links lead to them. Where Git
# makes no links, as on Windows, it writes a plain file in the place of each.
# pathlib is left out, since its import would slow `emdesign --help`.
if os.path.isfile(f"{__path__[0]}/solvers"):  # noqa: PTH113
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120

__all__ = ["BuildError", "InputError", "SolveError", "load_study", "minimize", "read_step", "solve"]

# Loaded on first use, so that `emdesign --help` does not wait for SciPy.
_HOMES = {
    "load_study": "emdesign.api",
    "minimize": "emdesign.optimize",
    "read_step": "emdesign.solvers.step_import",
    "solve": "emdesign.solvers.direct",
}


def _notebook() -> Any:
    return import_module("emdesign.report.notebook")


# The layers below know only `display`. Here, at the top, the report is plugged into it.
display.renderers["html"] = lambda shown: _notebook().html(shown)
display.renderers["svg"] = lambda component: _notebook().svg(component)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'emdesign' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
