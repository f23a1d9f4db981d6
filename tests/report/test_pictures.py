import numpy as np
import pytest

from emdesign import load_study
from emdesign.report.depth_buffer import NO_FACET, nearest_facets
from emdesign.report.dimensions import dimensioned
from emdesign.report.fields import field_pictures
from emdesign.report.page import Grid, Section
from emdesign.report.perspective import is_cut_away
from emdesign.report.temperature import temperature_map


def test_each_pixel_shows_the_facet_that_a_ray_meets_first():
    rng = np.random.default_rng(0)
    origins, sides = rng.uniform(20, 40, (30, 3)), rng.uniform(-10, 10, (30, 2, 3))
    facets = origins[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ sides
    pixels = np.stack(np.meshgrid(np.arange(64), np.arange(60)), -1)
    along = np.einsum("yxni,nij->yxnj", pixels[:, :, None] - origins[:, :2], np.linalg.inv(sides[..., :2]))
    is_hit = ((along > 0) & (along < 1)).all(axis=-1)
    depths = np.where(is_hit, origins[:, 2] + (along * sides[..., 2]).sum(axis=-1), -1)
    seen = nearest_facets(facets, 64, 60)
    assert ((seen != NO_FACET) == is_hit.any(axis=-1)).all()
    at_seen = np.take_along_axis(depths, seen[..., None], axis=-1)[..., 0]
    assert at_seen == pytest.approx(depths.max(axis=-1), abs=0.01)


@pytest.mark.parametrize(("name", "is_opened"), [("wireless_pad", True), ("solenoid", False), ("choke", False)])
def test_only_what_hides_a_winding_is_cut_away(name, is_opened):
    study = load_study(name).definition
    assert is_cut_away(study.subject.builder.component(study.space.values(study.middle)).assembly) == is_opened


@pytest.mark.parametrize(("turns", "across"), [(2, "r (mm)"), (30, "z (mm)")])
def test_field_and_temperature_show_a_part_the_same_way_up(turns, across):
    coil = {"kind": "solenoid", "core": "N87", "turns": turns, "wire_radius": "0.5 mm", "turn_gap": "0.1 mm"}
    point = {"frequency": "10 kHz", "current_rms": "1 A", "ambient_temperature": "25 degC"}
    study = load_study({"component": coil | {"coil_radius": "5 mm"}, "operating_point": point})
    at = study.evaluate("fe2d:coarse").operation
    assert {each.figure.axes[0].get_xlabel() for each in (*field_pictures(at), temperature_map(at))} == {across}


def test_a_drawing_gives_the_sizes_of_the_data_sheet():
    """ETD 34/17/11, at the middle of its tolerances."""
    study = load_study("gapped_inductor").definition
    coil = study.subject.builder.component(study.space.values(study.middle | {"turns": 4}))
    figures = {text.get_text() for text in dimensioned(coil.assembly, coil.gap).axes[0].texts} - {""}
    assert figures == {"10.8", "26.3", "34.2", "24.2", "34.6"}


@pytest.mark.parametrize(("count", "thirds"), [(1, 0), (2, 0), (3, 3), (4, 0), (5, 3)])
def test_no_item_is_left_alone_in_a_row(count, thirds):
    narrow, empty, wide = Grid("", (), [("a",)]), Grid("", (), []), Grid("", "abcde", ["abcde"])
    assert Section("", [*[narrow] * count, empty, wide]).thirds == thirds
