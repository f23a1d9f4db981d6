import numpy as np
import pytest

from emdesign import InputError, load_study
from emdesign.geometries import KINDS
from emdesign.study.changes import parse_change


def loss(path, *changes):
    return load_study(path, map(parse_change, changes)).evaluate("analytic").metrics["loss"]


@pytest.mark.parametrize(
    "replacements",
    [
        [("title =", "\ufefftitle ="), ("\n", "\r\n")],
        [("[component]", "\n\n[Component]"), ('kind = "solenoid"', 'Kind = "Solenoid"'), ("turns =", "TURNS =")],
        [('"8.87 mm"', '"8,87 mm"'), ('"100 kHz"', '"0.1MHz"'), ('"1 A"', '"1000 mA"'), ("turns = 10", "turns = 10.0")],
        [('"0.5 mm"', '"500 µm"'), ('"0.1 mm"', f'"{0.1 / 0.0254!r} mil"'), ('"8.87 mm"', f'"{8.87 / 25.4!r} in"')],
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(edited, replacements):
    assert loss(edited(*replacements)) == pytest.approx(loss("solenoid"), rel=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("turn_gap", "turn_gab", "'turn_gab'. Did you mean turn_gap"),
        ("[optimize]", "[optimise]", "Did you mean optimize"),
        ("minimize", "minimise", "Did you mean minimize"),
        ('"loss"', '"los"', "Did you mean loss"),
        ('"fe2d:coarse"', '"fe2d:corse"', "Did you mean coarse"),
        ('"fe2d:coarse"', '"fe2.5d"', "fe2.5d cannot solve a part of this shape"),
        ('wire_radius = "3 mm"', "wire_radius = 3", 'wire_radius = 3 has no unit. Write "3 mm"'),
        ('wire_radius = "3 mm"', "wire_radius = 3 mm", "quotation marks"),
        ('wire_radius = "3 mm"', "wire_radius = “3 mm”", "straight quotation marks"),
        ('"100 kHz"', '"100 mm"', "frequency.*wrong unit"),
        ('"100 kHz"', '"-1 Hz"', "frequency.*limit"),
        ('["1 mm", "3 mm"]', '["3 mm", "1 mm"]', "wire_radius.*reversed"),
        ('["1 mm", "3 mm"]', '["1 mm", "2 mm", "3 mm"]', "values"),
        ('["1 mm", "3 mm"]', "[1, 3]", "no unit"),
        ('coil_radius = ["5', 'coil_radios = ["5', "Did you mean coil_radius"),
        ('"8.87 mm"', '"3 mm"', "core's radius"),
        ('"8.87 mm"', '"nan mm"', "not a finite number"),
        ("mu_r = 5000", "mu_r = nan", "mu_r"),
        ("turns = 10", "turns = 10.5", "whole number"),
        ("turns = 10", "turns = 1000000", "limit"),
        ("turns = 10", "", "lacks turns"),
        ("turns = 10", 'turns = 10\nfrequency = "1 Hz"', "belongs under \\[operating_point\\]"),
        ('kind = "solenoid"', "", "needs a kind"),
    ],
)
def test_a_mistake_gets_a_message_that_names_the_file_and_the_cause(edited, old, new, cause):
    with pytest.raises(InputError, match=f"^mine.toml: .*{cause}"):
        loss(edited((old, new)))


@pytest.mark.parametrize("text", ["", "\n# only a remark\n"])
def test_an_empty_file(tmp_path, text):
    (tmp_path / "empty.toml").write_text(text)
    with pytest.raises(InputError, match=r"empty\.toml: the file is empty"):
        load_study(tmp_path / "empty.toml")


def test_set_and_python_and_the_file_agree(edited):
    expected = loss(edited(('wire_radius = "3 mm"', 'wire_radius = "2 mm"'), ("5000", "80"), ("100 kHz", "1 MHz")))
    assert loss("solenoid", "wire_radius=2mm", "core.mu_r=80", "operating_point.frequency=1 MHz") == expected
    given = {"wire_radius": np.float64(2e-3), "frequency": "1MHz", "core": {"mu_r": 80}}
    assert load_study("solenoid").evaluate("analytic", **given).metrics["loss"] == expected


def test_links_and_free_variables(edited):
    path = edited(
        ('coil_radius = ["5 mm", "10 mm"]', 'rod = ["2 mm", "6 mm"]'),
        append='\n[links]\ncoil_radius = "rod + wire_radius + core_clearance"\n',
    )
    study = load_study(path)
    assert study.evaluate("analytic", rod=5e-3, wire_radius=1e-3).component.core_radius == pytest.approx(5e-3)
    assert "middle of the range is used for rod" in study.evaluate("analytic").warnings[0]
    with pytest.raises(InputError, match="circle"):
        load_study(path, {"links.turn_gap": "core_clearance", "links.core_clearance": "turn_gap"})


def test_a_link_to_the_frequency_refuses_an_array_of_them():
    study = load_study("solenoid", {"links.turn_gap": "0.1 mm * frequency / 100 kHz"})
    assert study.evaluate("analytic", frequency=2e5).component.turn_gap == pytest.approx(0.2e-3)
    with pytest.raises(InputError, match="needs one frequency"):
        study.evaluate("analytic", frequency=[1e5, 2e5])


def test_standard_wire_sizes_as_a_variable():
    study = load_study("solenoid", {"variables.wire_radius": {"series": "awg", "range": ["AWG 12", "AWG 10"]}})
    diameters = 2 * np.array(study.definition.space.axes["wire_radius"].variable.values)
    assert diameters == pytest.approx([2.053e-3, 2.305e-3, 2.588e-3], rel=3e-4)  # ASTM B258


@pytest.mark.parametrize(
    "design",
    [{"wire_radus": 1e-3}, {"wire_radius": np.nan}, {"turns": True}, {"wire_radius": [1e-3]}, {"frequency": []}],
)
def test_bad_python_arguments(design):
    with pytest.raises(InputError):
        load_study("solenoid").evaluate("analytic", **design)


def test_the_bundled_solenoid_is_the_reference_problem(reference):
    assert (
        load_study(reference / "studies/solenoid.toml").definition.document
        == load_study("solenoid").definition.document
    )


def test_the_schema_takes_every_bundled_study_and_no_misspelt_key():
    import jsonschema

    from emdesign.schema import schema
    from emdesign.study.document import bundled, read_document

    validator = jsonschema.Draft7Validator(schema())
    for path in bundled().values():
        validator.validate(read_document(path))
    assert not validator.is_valid({"component": {"kind": "solenoid", "inner_radius": "1 mm"}})
    assert not validator.is_valid({"operating_point": {"frequency": 50}})


def test_a_core_may_vary_over_families_of_the_catalogue(edited):
    def labels(line):
        return load_study(edited(("[variables]", f"[variables]\n{line}"))).definition.space.axes["core"].labels

    ferrites = labels('core = { catalogue = "power ferrite" }')
    assert {"N87", "3C90"} <= set(ferrites) and "Fair-Rite 43" not in ferrites
    assert labels('core = { catalogue = ["power ferrite", "Power Ferrite"] }') == ferrites
    with pytest.raises(InputError, match="turns has no catalogue"):
        labels('turns = { catalogue = "power ferrite" }')
    with pytest.raises(InputError, match="catalogue alone"):
        labels('core = { catalogue = "power ferrite", values = ["air"] }')


def test_a_changed_table_is_one_shape_or_a_choice_among_many():
    study = {"component": {"kind": "core_set", **KINDS["core_set"].example}, "operating_point": {"frequency": "1 kHz"}}
    wider = KINDS["core_set"].example["shape"] | {"A": "30 mm"}
    assert load_study(study, {"shape": wider}).evaluate("analytic").component.shape.A == 0.03
    assert "core" in load_study(study, {"core": {"catalogue": "power ferrite"}}).definition.space.axes
