"""Which solvers there are, and which assemblies each accepts. A model is the solvers of one name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Assembly, Component
from emdesign.geometries.cut import axial_cut, planar_cut
from emdesign.solvers import layout, parallel, ring, rod
from emdesign.solvers.core_set import core_set_of, revolved_core_set
from emdesign.solvers.model import Model, Resolution
from emdesign.solvers.prisms.wound_core import wound_core
from emdesign.solvers.response import Response


@dataclass(frozen=True)
class Solver:
    """One way to solve a model, for the assemblies that it can read."""

    model: str
    function: str  # a `Model`, imported when it is first needed
    reads: Callable[[Assembly], Any]  # gives what the function works on, or None for an assembly that it cannot take
    seconds: float  # the nominal cost of one part, fixed so that no run depends on a clock
    accurate: bool = False  # whether it solves the real geometry, and so may be a default
    saturates: bool = False  # whether it follows a B–H curve
    isolated: bool = False  # whether its mesher may take the process down
    # If it solves the magnetic problem alone: the models that may lend what shapes the resonances, the best first.
    lenders: tuple[str, ...] = ()
    heat: str = ""  # if it has no temperature field: the function that gives a component's thermal network
    version: int = 1  # raised whenever its results change, so that no stored solve is reused

    @cached_property
    def load(self) -> Model:
        model: Model = resolve_name(f"emdesign.solvers.{self.function}")
        return model


def _unlike_parts(assembly: Assembly) -> Assembly | None:
    """Any placed parts but two equal chokes, which have a quicker method."""
    return None if ring.pair_of(assembly) else layout.placed_parts(assembly)


def _whole(assembly: Assembly) -> Assembly:
    return assembly


_ELECTRIC = ("fe2.5d", "analytic", "fe2d")
SOLVERS = (
    Solver("analytic", "rod.analytic:solve", rod.solenoid_of, 1e-4, version=2, heat="rod.heat:heat_paths"),
    Solver("analytic", "ring.analytic.choke:solve", ring.choke_of, 3e-4, version=3, heat="ring.heat:heat_paths"),
    Solver("analytic", "ring.analytic.pair:solve", ring.pair_of, 2.5e-4, version=4, heat="ring.heat:heat_paths"),
    Solver("analytic", "core_set.analytic.model:solve", core_set_of, 1e-3, version=2, heat="core_set.heat:heat_paths"),
    Solver("fe2d", "fe2d.model:solve", axial_cut, 0.015, accurate=True, saturates=True, version=2),
    Solver("fe2d", "fe2d.model:solve", planar_cut, 0.08, saturates=True, lenders=_ELECTRIC, version=2),
    Solver("fe2.5d", "ring.fe25d.choke:solve", ring.choke_of, 0.01, accurate=True, version=4),
    Solver(
        "fe3d",
        "rod.fe3d.model:solve",
        rod.solenoid_of,
        0.3,
        accurate=True,
        saturates=True,
        lenders=("fe2d",),
        version=3,
    ),
    Solver(
        "fe3d", "ring.fe3d.model:solve", ring.choke_of, 0.6, accurate=True, saturates=True, isolated=True, version=4
    ),
    Solver("fe2d", "prisms.equivalent:on_fe2d", wound_core, 0.04, saturates=True, version=2),
    Solver("fe3d", "prisms.model:solve", wound_core, 0.15, accurate=True, saturates=True, lenders=("fe2d",), version=2),
    # The cut is a pot's or a drum's three-dimensional solution, so one model serves a choice among all shapes.
    Solver("fe3d", "fe2d.model:solve", revolved_core_set, 0.15, accurate=True, saturates=True, version=2),
    Solver("analytic", "layout.model:quick", _unlike_parts, 0.02, version=layout.VERSION),
    # Its versions go on from those of the ring's, which once took pairs.
    Solver(
        "fe3d",
        "layout.model:on_fe3d",
        layout.placed_parts,
        0.6,
        accurate=True,
        saturates=True,
        isolated=True,
        version=5,
    ),
    Solver("femm", "prisms.equivalent:on_femm", wound_core, 2.0, lenders=("fe2d",), version=2),
    Solver("femm", "femm.model:solve", axial_cut, 2.0, lenders=_ELECTRIC, version=2),
    Solver("femm", "femm.model:solve", planar_cut, 3.0, lenders=_ELECTRIC),
    Solver(
        "ngsolve",
        "ngsolve:solve",
        _whole,
        60.0,
        accurate=True,
        isolated=True,
        lenders=("fe2.5d", "fe2d", "fe3d"),
        version=2,
    ),
)
MODELS = tuple(dict.fromkeys(solver.model for solver in SOLVERS))


def solvers_for(assembly: Assembly) -> dict[str, Solver]:
    """The solver of each model that accepts the assembly."""
    return {solver.model: solver for solver in SOLVERS if solver.reads(assembly) is not None}


def default_model(assembly: Assembly, saturating: bool = False) -> str:
    """The quickest model that is right for the assembly, and that follows a B–H curve if that is `saturating`."""
    right = [each for each in solvers_for(assembly).values() if each.accurate and (each.saturates or not saturating)]
    if not right:
        raise BuildError("a core saturates, and no model follows a B–H curve in this assembly. Use less current.")
    return min(right, key=lambda solver: solver.seconds).model


def solve(
    model: str,
    design: Assembly | Component,
    frequency: Array,
    *,
    resolution: Resolution = "normal",
    bias: Array | None = None,
    near: Response | None = None,
) -> Response:
    """Solve a design on a model, or raise `BuildError` if the model cannot take it.

    Args:
        model: One of `MODELS`.
        design: What to solve.
        frequency: (F,), in hertz and in any order.
        resolution: Of the mesh, if the model has one.
        bias: (W,), direct currents in amperes, for a model that follows a B–H curve.
        near: What the same call gave for another bias. A solver may go on from there, which is quicker.

    Returns:
        The windings' impedance matrix at each frequency, and the fields.
    """
    assembly = design if isinstance(design, Assembly) else design.assembly
    if any(winding.parallel > 1 for winding in assembly.windings):
        in_wires = None if bias is None else parallel.direct_shares(assembly) @ bias
        separate = solve(model, assembly.separated(), frequency, resolution=resolution, bias=in_wires, near=near)
        return replace(parallel.joined(separate, assembly), names=assembly.names)
    for solver in SOLVERS:
        if solver.model == model and (problem := solver.reads(assembly)) is not None:
            if bias is not None and near is not None and near.rebiased is not None:
                response = near.rebiased(bias)
            else:
                response = solver.load(problem, frequency, resolution=resolution, bias=bias)
            return replace(response, names=assembly.names, **_borrowed(solver, assembly, response))
    raise BuildError(refusal(model, assembly))


def refusal(model: str, assembly: Assembly) -> str:
    """What to tell a user who asks for a model that does not accept the assembly."""
    others = ", ".join(solvers_for(assembly))
    flat = all(part.pose.is_flat for part in assembly.parts)
    return f"the model {model} cannot solve {'a' if flat else 'an upright'} part of this shape. Choose from {others}."


def _accepts(model: str, assembly: Assembly) -> bool:
    return any(solver.model == model and solver.reads(assembly) is not None for solver in SOLVERS)


def _borrowed(solver: Solver, assembly: Assembly, response: Response) -> dict[str, Any]:
    """The turns' matrices that the response lacks, each from a lender's solve that is made only if it is read."""
    lenders = [model for model in solver.lenders if _accepts(model, assembly)]
    if not lenders:
        return {}

    @cache
    def lent() -> Response:
        return solve(lenders[0], assembly, np.zeros(1))

    def matrix(name: str) -> Callable[[], Array]:
        return lambda: getattr(lent(), name)()

    return {name: matrix(name) for name in ("turn_inductance", "capacitance") if getattr(response, name) is None}
