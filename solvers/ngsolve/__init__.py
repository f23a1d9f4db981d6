"""The model `ngsolve`: eddy currents in three dimensions, in any assembly, on NGSolve's edge and nodal elements.

`mesh` makes curved tetrahedra of the smallest part that symmetry leaves. `system` states the problem in the magnetic
field H, `sweep` solves it over frequency, and `model` reads a `Response` off the solution.
"""

from importlib.util import find_spec

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.geometries import Assembly
from emdesign.solvers.model import Resolution
from emdesign.solvers.response import Response


def solve(
    assembly: Assembly, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """A `Model`, of linear cores."""
    _require_library()
    from emdesign.solvers.ngsolve.model import response_of

    return response_of(assembly, frequency, resolution)


def interaction(assembly: Assembly, frequency: Array, plane: float | None, resolution: Resolution) -> Array:
    """As `solvers.layout.interaction`."""
    _require_library()
    from emdesign.solvers.ngsolve.placement import interaction_of

    return interaction_of(assembly, frequency, plane, resolution)


def _require_library() -> None:
    if find_spec("ngsolve") is None:
        raise InputError('the model ngsolve needs the library NGSolve. In the clone, run: pip install ".[ngsolve]"')
