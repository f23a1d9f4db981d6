import math

import numpy as np
import pytest

import emdesign
from emdesign.errors import SolveError
from emdesign.solvers import registry
from emdesign.solvers.newton import minimise_energy


class Saturating:
    """One unknown, with atan(x) = load. From |x| > 1.4, Newton's full steps run away."""

    def __init__(self, start, load):
        self.x, self.load, self.step = start, load, 0.0

    def find_direction(self):
        residual = self.load - math.atan(self.x)
        self.step = residual * (1 + self.x**2)
        return None if abs(residual) < 1e-12 else residual * self.step

    def slope(self, length):
        return (math.atan(self.x + length * self.step) - self.load) * self.step

    def curvature(self, length):
        return self.step**2 / (1 + (self.x + length * self.step) ** 2)

    def advance(self, length):
        self.x += length * self.step


@pytest.mark.parametrize("start", [0, 3, -1000])
def test_any_start_converges(start):
    energy = Saturating(start, load=1.2)
    minimise_energy(energy)
    assert energy.x == pytest.approx(math.tan(1.2))


def test_a_field_that_never_settles_is_an_error():
    energy = Saturating(0, load=1.2)
    energy.advance = lambda length: None
    with pytest.raises(SolveError, match="no field"):
        minimise_energy(energy)


@pytest.mark.parametrize("shape", ["P 14/8", "E 13/7/4"])
@pytest.mark.parametrize("parallel", [1, 2])
def test_a_solve_that_goes_on_from_another_bias_equals_a_fresh_one(shape, parallel):
    component = {"kind": "core_set", "shape": shape, "core": "N87", "gap": "0.2 mm", "turns": 4, "parallel": parallel}
    study = {"component": component | {"wire_radius": "0.2 mm"}, "operating_point": {"frequency": "100 kHz"}}
    part = emdesign.load_study(study).evaluate("analytic").component

    def solved(current, near=None):
        return registry.solve("fe2d", part, np.array([1e5]), resolution="coarse", bias=np.array([current]), near=near)

    first = solved(5.0)
    continued, fresh = solved(20.0, near=solved(-30.0, near=solved(60.0, near=first))), solved(20.0)
    assert fresh.inductance < 0.8 * first.inductance
    assert continued.inductance == pytest.approx(fresh.inductance, rel=2e-3)
    assert continued.resistance == pytest.approx(fresh.resistance, rel=2e-3)
    assert (continued.warnings, continued.names) == (fresh.warnings, fresh.names)
