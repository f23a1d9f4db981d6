"""Solids from STEP files."""

import math

import numpy as np
import pytest
from pytest import approx

import emdesign
from emdesign.errors import InputError
from emdesign.geometries import Assembly, Pose, Solenoid
from emdesign.geometries.solids import block, can
from emdesign.materials import COPPER
from emdesign.solvers import registry
from emdesign.solvers.export import write_step

MM = 1e-3


def saved(solid, path, pose=None):
    write_step(Assembly.of_solid("metal", solid, COPPER).placed(pose or Pose()), path)
    return path


@pytest.fixture(scope="module")
def plate(tmp_path_factory):
    return saved(block(20 * MM, 10 * MM, 2 * MM), tmp_path_factory.mktemp("step") / "plate.step")


def test_a_can_keeps_its_volume_its_section_and_its_hollow(tmp_path):
    solid = emdesign.read_step(saved(can(5 * MM, 6 * MM, MM), tmp_path / "can.stp"))
    assert solid.volume == approx(math.pi * (6 * 6 * 8 - 5 * 5 * 6) * MM**3)
    assert (solid.extent.outer, solid.extent.height) == approx((6 * MM, 8 * MM))
    assert sum(each.width * each.height for each in solid.section) == approx(18 * MM**2, rel=0.03)
    points = np.array([[0, 0, 0], [5.5, 0, 1], [0, 9, 8]]) * MM
    assert solid.distance(points) == approx(np.array([3, 0, 5]) * MM, rel=0.01)


def test_the_files_own_unit_counts_and_its_content_is_its_identity(plate, tmp_path):
    (other := tmp_path / "centimetres.step").write_text(plate.read_text().replace(".MILLI.", ".CENTI."))
    small, large = emdesign.read_step(plate), emdesign.read_step(other)
    assert (small.volume, large.volume) == approx((400 * MM**3, 400e3 * MM**3))
    assert small != large and repr(small) != repr(large)
    assert small == emdesign.read_step(plate) and len(repr(small)) < 200


def test_it_is_placed_drawn_exported_and_solved_as_the_same_block_is(plate, tmp_path):
    from emdesign.report.perspective import perspective

    pytest.importorskip("ngsolve")
    solid, pose = emdesign.read_step(plate), Pose.at(z=-3 * MM, rotation=math.pi / 2)
    again = emdesign.read_step(saved(solid, tmp_path / "again.step", pose))
    np.testing.assert_allclose(again.box / MM, [[-5, -10, -4], [5, 10, -2]])
    coil = Solenoid(turns=1, wire_radius=0.5 * MM, coil_radius=4 * MM, turn_gap=MM, core=None, winding="rings").assembly
    built, read = (
        coil + Assembly.of_solid("plate", each, COPPER).placed(pose)
        for each in (block(20 * MM, 10 * MM, 2 * MM), solid)
    )
    assert list(registry.solvers_for(read)) == ["ngsolve"]
    assert perspective(read).axes[0].images[0].get_array().min() < 200
    first, second = (emdesign.solve(each, "2 kHz", "ngsolve:coarse").losses([1])["2.plate"] for each in (built, read))
    assert second == approx(first, rel=0.03)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "solid plate", "no STEP file"),
        (lambda text: text[: len(text) // 2], "damaged|no solid"),
        (None, "be read"),
    ],
)
def test_a_bad_file_is_named(plate, tmp_path, edit, message):
    if edit:
        (tmp_path / "bad.step").write_text(edit(plate.read_text()))
    with pytest.raises(InputError, match=f"bad.step.*({message})"):
        emdesign.read_step(tmp_path / "bad.step")
