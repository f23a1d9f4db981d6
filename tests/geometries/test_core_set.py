"""Core sets and their catalogues: names, dimensions, what fits, and the solids."""

import math

import numpy as np
import pytest

import emdesign
from emdesign.errors import BuildError, InputError
from emdesign.geometries import CoreSet, Pose, catalogue
from emdesign.geometries.core_path import path_of
from emdesign.geometries.core_shape import CoreShape
from emdesign.materials import Core
from emdesign.materials.wire_catalogue import named_litz
from emdesign.materials.wire_sizes import wire_radius, wire_sizes
from emdesign.solvers.cad import add_solid
from emdesign.solvers.meshing import gmsh_session

E25 = CoreShape(family="E", A=25e-3, B=12.5e-3, C=7.2e-3, D=8.95e-3, E=17.9e-3, F=7.2e-3)


def coil(shape="ETD34", **keys):
    shape = catalogue.core_shape(shape) if isinstance(shape, str) else shape
    return CoreSet.of(**{"shape": shape, "core": Core(2000.0), "turns": 4, "wire_radius": 0.2e-3} | keys)


def study(kind="core_set", variables=None, **keys):
    tables = {"component": {"kind": kind, "core": "N87", **keys}, "operating_point": {"frequency": "10 kHz"}}
    return emdesign.load_study(tables | ({"variables": variables} if variables else {}))


def component(kind="core_set", **keys):
    return study(kind, **keys).evaluate("analytic", current_rms=1e-3).component


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("ETD34", "ETD 34/17/11"),
        ("etd-34", "ETD 34/17/11"),
        ("e 42/21/15", "E 42/21/15"),
        ("EE42x21x15", "E 42/21/15"),
        ("EF25", "E 25/13/7"),
        ("E 25,4/10/7", "E 25.4/10/7"),
        ("ELP 22/6/16", "E 22/6/16"),
        ("pot 26/16", "P 26/16"),
        ("rm8", "RM 8"),
        ("R25x15x10", "T 25/15/10"),
        ("w358", "W358"),
    ],
)
def test_names_are_read_as_people_type_them(typed, name):
    assert catalogue.any_shape(typed).name == name


@pytest.mark.parametrize(
    ("typed", "message"), [("E42", "ambiguous.*E 42/21/15"), ("ETD 36", "Did you mean"), ("T 25/15/10", "choke")]
)
def test_a_name_that_is_no_core_set_says_why(typed, message):
    with pytest.raises(InputError, match=message):
        catalogue.core_shape(typed)


@pytest.mark.parametrize(
    ("name", "least", "effective"), [("E 42/21/15", 175, 178), ("ETD34", 91.6, 97.3), ("P 26/16", 76.1, 96.3)]
)
def test_sections_are_those_of_iec_60205(name, least, effective):
    """In mm², as OpenMagnetics works them out."""
    path = path_of(catalogue.core_shape(name))
    assert 1e6 * path.areas.min() == pytest.approx(least, rel=0.005)
    assert 1e6 * path.effective_area == pytest.approx(effective, rel=0.02)


def test_an_e_core_by_hand():
    made = coil(E25, gap=1e-3, core_clearance=1e-3, stacks=2)
    assert made.core_volume == pytest.approx(14.4e-9 * (25 * 25 - 10.7 * 17.9 - 7.2))
    assert made.wire_length == pytest.approx(4e-3 * (2 * (7.2 + 14.4) + 2 * math.pi * 1.2))
    assert made.envelope == pytest.approx((math.hypot(12.5e-3, 7.2e-3), 25e-3))
    assert made.figures["window_fill"] == pytest.approx(4 * math.pi * 0.04 / (5.35 * 17.9))


def test_gaps_and_a_spacer_add_to_the_residual_gap():
    made = coil(gap=0.9e-3, gaps=3, spacer=0.1e-3)
    bottoms, tops = np.transpose(made.leg_pieces)
    assert bottoms[1:] - tops[:-1] == pytest.approx([1.005e-3 / 3] * 3)
    assert tops - bottoms == pytest.approx([(24.2e-3 - 0.9e-3) / 4] * 4)
    assert made.envelope[1] == pytest.approx(34.6e-3 + 0.105e-3)


@pytest.mark.parametrize("name", ["E 42/21/15", "EFD20", "EP13", "ETD34", "EQ25", "PQ26/25", "RM10", "PM50", "P26/16"])
def test_opencascade_finds_the_same_volume(name):
    solid = coil(name, gap=0.5e-3).assembly.regions[0].solid
    with gmsh_session() as gmsh:
        halves = add_solid(gmsh.model.occ, solid, Pose.at(0.01, rotation=1, upright=True), 1e-3)
        volumes = [gmsh.model.occ.getMass(3, half) for half in halves]
    assert volumes == pytest.approx([0.5e9 * solid.volume] * 2)


def test_every_shape_has_walls_that_stand_on_its_yoke_outside_the_window():
    for name in catalogue.shape_names():
        shape = catalogue.core_shape(name)
        for wall in shape.plan.walls:
            assert 0 < wall.area < shape.plan.yoke.area, name
            assert wall.reach <= shape.plan.yoke.reach * (1 + 1e-9), name
            assert min(map(abs, wall.corners)) >= shape.E / 2 * (1 - 1e-9), name


def test_a_refusal_names_what_would_fit():
    # The bobbin leaves 20.9 mm by 5.8 mm, and 1 mm wire of grade 2 is 1.08 mm thick.
    with pytest.raises(BuildError, match=r"ETD 34/17/11.*layers = 3"):
        coil(turns=40, wire_radius=0.5e-3)
    with pytest.raises(BuildError, match="at most 95 turns, with layers = 5"):
        coil(turns=96, layers=5, wire_radius=0.5e-3)
    assert min(coil(turns=95, layers=5, wire_radius=0.5e-3).margins.values()) > 0
    assert min(coil(turns=100, layers=5, wire_radius=0.5e-3, bobbin=False).margins.values()) > 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"wire_width": 1e-3}, "one of wire_radius"),
        ({"stacks": 2}, "only E cores"),
        ({"gap": 30e-3}, "nothing of the centre leg"),
        ({"core": None}, "needs a core"),
        ({"litz": named_litz("60x0.1")}, "litz already sets wire_radius"),
        ({"enamel_grade": 4}, "1, 2 or 3"),
    ],
)
def test_contradictions_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        coil(**keys)


def test_an_inline_shape_names_the_letter_that_it_lacks():
    with pytest.raises(InputError, match="family E needs C"):
        study(shape={"family": "E"} | dict(zip("ABDEF", ["25 mm", "12 mm", "9 mm", "18 mm", "7 mm"], strict=True)))


def test_a_named_wire_brings_its_enamel():
    """IEC 60317 gives 0.545 to 0.566 mm for grade 2, and NEMA MW 1000 gives 1.095 mm for heavy build."""
    metric, gauge = (component(shape="ETD34", turns=5, wire_radius=size) for size in ("IEC 0.5 mm", "AWG 18"))
    assert 0.545e-3 < metric.pitches[1] < 0.566e-3
    assert gauge.pitches[1] == pytest.approx(1.095e-3, rel=1e-3)
    assert gauge.core_clearance - gauge.enamel == pytest.approx(gauge.shape.bobbin.tube)
    rod = {"turns": 5, "wire_radius": "AWG 18", "coil_radius": "5 mm", "turn_gap": "0.2 mm"}
    assert component("solenoid", **rod).enamel == 0
    assert component("solenoid", **rod, enamel_grade=2).enamel == gauge.enamel


def test_intermediate_sizes_are_known_and_leave_the_preferred_series_alone():
    assert wire_radius("IEC 0.75 mm") == 0.375e-3
    assert "IEC 0.75 mm" in wire_sizes("IEC R40").keys() - wire_sizes("IEC").keys()


@pytest.mark.parametrize("typed", ["60 x 0.1 mm", "Litz 60x0,1", "60×100 µm", "60/38", "60 x AWG 38"])
def test_litz_by_name(typed):
    wire = component(shape="ETD34", turns=5, litz=typed).conductor
    assert (wire.strands, wire.strand_radius) == pytest.approx((60, 0.05e-3), rel=0.01)
    assert 0.45 < wire.fill < 0.7


@pytest.mark.parametrize(
    ("shape", "stacks", "nanohenries"),
    [("T 27/14.7/11.2", 1, 75), ("T 33/19.9/10.7", 2, 122), ("T 40/24/14.5", 1, 81), ("T 47/24/18.0", 1, 135)],
)
def test_a_powder_ring_has_its_makers_inductance_factor(shape, stacks, nanohenries):
    """Magnetics' figures for Kool Mµ 60. They leave out the flux between the wire and the core."""
    ring = {"kind": "choke", "windings": 1, "shape": shape, "stacks": stacks, "core": "Kool Mu 60", "turns": 150}
    ring |= {"wire_radius": "0.1 mm", "core_clearance": "0.02 mm", "winding_span": "360 deg"}
    study = emdesign.load_study({"component": ring, "operating_point": {"frequency": "10 kHz", "current_rms": "1 mA"}})
    assert study.evaluate("analytic").metrics["inductance"] / 150**2 == pytest.approx(1e-9 * nanohenries, rel=0.015)


def test_a_toroid_brings_its_size_and_coating():
    keys = {"turns": 8, "wire_radius": "0.3 mm", "winding_span": "120 deg", "shape": "T 25/15/10"}
    choke = component("choke", **keys, stacks=2)
    assert (choke.outer_radius, choke.inner_radius, choke.height) == pytest.approx((12.5e-3, 7.5e-3, 20e-3))
    assert choke.core_clearance == pytest.approx(0.3e-3)
    with pytest.raises(InputError, match="shape already sets height"):
        component("choke", **keys, height="5 mm")


def test_a_family_is_a_variable():
    searched = study(variables={"shape": {"catalogue": ["etd", "PQ"]}}, turns=3, wire_radius="0.2 mm", gap="0.3 mm")
    variable = searched.definition.space.described("shape")
    assert len(variable.features) == len(catalogue.shape_names(["ETD", "PQ"]))
    assert searched.evaluate("analytic", shape="PQ 20/20").component.shape.family == "PQ"


def test_the_command_filters(command):
    listed = command("shapes", "--family", "ETD", "--where", "90 mm2 <= effective_area <= 130 mm2", "--json").json
    assert list(listed["shapes"]) == ["ETD 34/17/11", "ETD 39/20/13"]


def test_the_default_model_of_a_choice_takes_a_drum_too():
    searched = study(variables={"shape": ["ETD34", "DRH-28X25-4C"]}, turns=3, wire_radius="0.5 mm")
    default, quick = (searched.evaluate(model, shape="DRH-28X25-4C", current_rms=0.01) for model in (None, "analytic"))
    assert default.metrics["inductance"] == pytest.approx(quick.metrics["inductance"], rel=0.15)
