"""What a search believes of the designs that it did not choose, in the study's own names and units."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from emdesign.optimize import problem
from emdesign.study.definition import Definition

EASING = problem.EASING


@dataclass(frozen=True)
class Alternative:
    """A runner-up of a search.

    Attributes:
        design: Its variables, in SI units.
        objective: Its objective, in SI units. Unless it is `solved`, this is the corrected cheap model's estimate.
        deviation: The standard deviation of that estimate.
        solved: Whether it was solved on the last model.
    """

    design: dict[str, Any]
    objective: float
    deviation: float
    solved: bool


@dataclass(frozen=True)
class Prospects:
    """Objectives are in their own unit and sign, as the study wrote them."""

    # No feasible design is likely to be better than this. None if none is likely to be feasible.
    bound: float | None = None
    runners_up: list[Alternative] = field(default_factory=list)
    # By a constraint's text: how much better the objective would be, were its limit eased by `EASING`.
    easing: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Definition, outlook: problem.Outlook) -> "Prospects":
        sign = study.objectives[0].sign
        runners_up = [
            Alternative(study.space.design(each.design.tolist()), sign * each.objective, each.deviation, each.solved)
            for each in outlook.runners_up
        ]
        gains = zip(study.constraints, outlook.easing, strict=False)
        bound = sign * outlook.bound if math.isfinite(outlook.bound) else None
        return cls(bound, runners_up, {constraint.text: gain for constraint, gain in gains if gain > 0})

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> "Prospects":
        return cls(table["bound"], [Alternative(**each) for each in table["runners_up"]], table["easing"])

    def table(self) -> dict[str, Any]:
        """As the ledger keeps it."""
        return asdict(self)
