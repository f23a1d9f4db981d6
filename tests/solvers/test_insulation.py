"""A ring's coating and a bobbin's tube raise the capacitance between the winding and the core."""

import math

import pytest

import emdesign
from emdesign.constants import EPSILON0
from emdesign.errors import InputError

POINT = {"frequency": "100 kHz", "current_rms": "1 mA"}
WIRE = {"wire_radius": "0.4 mm", "enamel": "0.035 mm"}
RING = {"kind": "choke", "windings": 1, "core": "N30", "turns": 80, "winding_span": "360 deg", **WIRE}


def to_core(component, model=None):
    """Of all turns together."""
    evaluation = emdesign.load_study({"component": component, "operating_point": POINT}).evaluate(model)
    return -evaluation.response.capacitance()[-1, :-1].sum()


@pytest.mark.parametrize("model", ["analytic", "fe2.5d"])
def test_a_catalogue_rings_coating_counts_as_a_meshed_sleeve_does(model):
    rod = {"rod": {"r": ["0 mm", "9 mm"], "z": ["-25 mm", "25 mm"], "core": {"mu_r": 2000}}}
    sleeve = {"sleeve": {"r": ["9 mm", "9.3 mm"], "z": ["-25 mm", "25 mm"], "dielectric": {"permittivity": 3.6}}}
    turns = {"first": ["9.737 mm", "-20.3 mm"], "step": ["0 mm", "1.4 mm"], "turns": 30, **WIRE}
    on_rod = [to_core({"kind": "revolved", "regions": each, "windings": {"w": turns}}) for each in (rod | sleeve, rod)]

    ring = RING | {"shape": "T 40/24/16"}
    on_ring = [to_core(each, model) for each in (ring, ring | {"core_coating": "0 mm"})]
    assert on_ring[0] / on_ring[1] == pytest.approx(on_rod[0] / on_rod[1], rel=0.15)


def test_a_case_is_air_and_a_coating_must_fit():
    cased = RING | {"shape": "W452"}
    assert to_core(cased, "analytic") == to_core(cased | {"core_coating": "0 mm"}, "analytic")
    with pytest.raises(InputError, match="core_coating and the enamel are thicker"):
        to_core(cased | {"core_coating": "2 mm"})


@pytest.mark.parametrize("model", ["analytic", "fe2d", "fe3d"])
@pytest.mark.parametrize("family", [{"family": "pot"}, {"family": "ETD", "C": "20 mm"}])
def test_a_foil_on_a_bobbin_is_a_coaxial_capacitor(family, model):
    """A quarter of the tube is play. The foil's edges and its back add a little."""
    letters = {"A": "100 mm", "B": "50 mm", "D": "40 mm", "E": "90 mm", "F": "20 mm"}
    shape = family | letters | {"bobbin": {"tube": "1 mm", "flange": "1 mm"}}
    foil = {"turns": 1, "wire_width": "0.1 mm", "wire_height": "70 mm", "enamel": "0.025 mm"}
    layers = math.log(10.25 / 10) + math.log(11 / 10.25) / 3.6 + math.log(11.025 / 11) / 3.5
    coaxial = 2 * math.pi * EPSILON0 * 0.07 / layers
    found = to_core({"kind": "core_set", "core": "N87", "shape": shape, **foil}, model)
    assert 0.98 < found / coaxial < 1.1
