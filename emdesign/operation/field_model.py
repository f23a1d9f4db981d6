"""A model's name, such as "fe2d:coarse", as something that solves."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.geometries import Assembly
from emdesign.operation.stray import UNCALIBRATED, Stray
from emdesign.processes import require_worker
from emdesign.solvers import Resolution, Response, registry
from emdesign.study.parameters import spelling

# Nominal, as shares of a solver's own. A linear model is spared the solves along the B–H curve.
_COSTS = {"coarse": 0.4, "normal": 1.0, "fine": 4.0}
_LINEAR_COST = 0.5


@dataclass(frozen=True)
class FieldModel:
    """`solver` and `parts` are those of a typical design, and give the model's nominal figures."""

    solver: registry.Solver
    parts: int = 1
    resolution: Resolution = "normal"
    linear: bool = False
    stray: Stray = UNCALIBRATED
    ignores_saturation: bool = False  # and so never refuses it: fit for a first guess or a picture, never for a result

    @classmethod
    def named(cls, name: str, typical: Assembly) -> "FieldModel":
        """From a name with its suffixes, for designs like the `typical` one."""
        written, *words = name.split(":")
        solvers = registry.solvers_for(typical)
        if written.strip().casefold() in set(registry.MODELS) - set(solvers):
            raise InputError(registry.refusal(written, typical))
        family = spelling("model", written, solvers)
        suffixes = {spelling(f"suffix of {family}:", word, (*get_args(Resolution), "linear")) for word in words}
        resolutions = [each for each in get_args(Resolution) if each in suffixes] or ["normal"]
        if len(resolutions) > 1:
            raise InputError(f"the model {name} has two resolutions. Keep one.")
        return cls(solvers[family], len(typical.parts), resolutions[0], "linear" in suffixes)

    @property
    def family(self) -> str:
        return self.solver.model

    @cached_property
    def name(self) -> str:
        resolution = "" if self.resolution == "normal" else f":{self.resolution}"
        return self.family + resolution + (":linear" if self.linear else "")

    @property
    def saturates(self) -> bool:
        return self.solver.saturates and not self.linear

    @property
    def seconds(self) -> float:
        return self.parts * self.solver.seconds * _COSTS[self.resolution] * (_LINEAR_COST if self.linear else 1)

    def solve(
        self, assembly: Assembly, frequency: Array, bias: Array | None = None, near: Response | None = None
    ) -> Response:
        """As `registry.solve`."""
        if self.solver.isolated:
            require_worker()
        response = registry.solve(self.family, assembly, frequency, resolution=self.resolution, bias=bias, near=near)
        return self.stray.applied(response, assembly)
