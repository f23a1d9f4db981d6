"""The even permeability that stands for a biased core's, where a model can take no other."""

import math

import numpy as np

from emdesign.materials import Core
from emdesign.operation.field_model import FieldModel
from emdesign.operation.operation import Operation
from emdesign.solvers.response import in_mode

_TOLERANCE = 2e-3  # of the logarithm of the share


def permeability_share(at: Operation, model: FieldModel) -> float:
    """The factor on its cores' permeability that takes as much of a part's inductance as its currents do.

    Args:
        at: The part.
        model: A quick one, which is solved some ten times.
    """
    from scipy.optimize import brentq

    if at.saturation is None:
        return 1.0
    mode = at.role.magnetising

    def inductance(log_share: float) -> float:
        def weakened(core: Core) -> Core:
            return core.scaled(math.exp(log_share)) if core.magnetisation else core

        assembly = at.component.with_materials(core=weakened).assembly
        return float(in_mode(model.solve(assembly, np.zeros(1)).inductance[0], mode))

    biased, unbiased = (float(in_mode(each.inductance[0], mode)) for each in (at.response, at.linear.response))
    if biased >= unbiased:
        return 1.0
    wanted = inductance(0.0) * biased / unbiased
    of_air = -math.log(max(core.material.mu_r.real for core in at.assembly.cores))
    if inductance(of_air) >= wanted:
        return math.exp(of_air)
    return math.exp(brentq(lambda log_share: math.log(inductance(log_share) / wanted), of_air, 0.0, xtol=_TOLERANCE))
