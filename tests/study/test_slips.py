"""What a user sets takes effect, and what cannot is refused."""

from pathlib import Path

import pytest

from emdesign import InputError, load_study, units
from emdesign.jobs.stored import latest
from emdesign.operation.capture import read_waveform
from emdesign.study.changes import parse_change
from emdesign.study.document import bundled

ROD = Path(__file__).parents[1] / "operation/cases/rod_inductor.toml"


def changed(study, *changes):
    return load_study(study, map(parse_change, changes))


def values(study, *changes):
    return changed(study, *changes).evaluate("analytic").values


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [("3 Mm", "m", 3e-3), ("2 MH", "H", 2e-3), ("10 MA", "A", 0.01), ("1 MHZ", "Hz", 1e6), ("1 MOhm", "Ω", 1e6)],
)
def test_a_capital_m_is_mega_only_where_engineers_use_it(written, unit, value):
    assert units.parse("x", written, unit) == value


@pytest.mark.parametrize("changes", [["Core.MU_R=80"], ["core=3C90", "core=N87", "core.mu_r=80"]])
def test_setting_one_figure_keeps_a_named_materials_others(changes):
    core, named = values(ROD, *changes)["core"], values(ROD)["core"]
    assert (core.mu_r, core.loss) == (80, named.loss)


@pytest.mark.parametrize(
    "changes",
    [["COIL_RADIUS=5mm"], ["component.coil_radius=5mm"], ["coil_radius=4mm", "component.coil_radius=5mm"]],
)
def test_a_set_value_overrides_a_link(changes):
    study = changed(ROD, *changes)
    assert study.evaluate("analytic").component.coil_radius == 5e-3
    assert list(study.definition.space.axes) == ["turns", "wire_radius"]


def test_the_last_word_on_a_key_holds():
    assert values("solenoid", "turns=7", "component.turns=5")["turns"] == 5
    assert values("solenoid", "turns=7", "links.turns=5")["turns"] == 5
    assert values("solenoid", "current_peak_to_peak=2A").get("current_rms") is None
    assert len(changed("solenoid", "optimize.MAXIMIZE=quality").definition.objectives) == 1
    assert len(changed("solenoid", "optimize.minimize=volume", "optimize.maximize=quality").definition.objectives) == 2


def test_python_arguments_take_effect():
    study = load_study(ROD)
    assert study.evaluate("analytic", Coil_Radius=5e-3).component.coil_radius == 5e-3
    air = load_study("solenoid").sweep([{"name": "mine", "turns": 9}], model="analytic", core=None)
    assert air["peak_flux_density"].fillna(0)[0] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("duty=0.2", "duty has no effect without waveform"),
        ("variables.enamel_permittivity=[2,4]", "has no effect without enamel"),
        ("seed=3", "Did you mean optimize.seed"),
        ("title.x=5", "title must be a text"),
        ("wire_radius=0.002", 'Write "0.002 m"'),
        ("wire.conductivity=58e6", r'Write "5.8e\+07 S/m"'),
        ("current_rms=1e300A", "limit"),
        ("variables.turns=[1,1e20]", "turns reaches past the limit"),
        ("turns=1000000", "no design of the plan can be built.*limit of 1 to 1000"),
        (f"sweep.points={10**400}", "at most 1,000,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_setting_that_cannot_work_is_refused(change, cause):
    with pytest.raises(InputError, match=f"^solenoid.toml: .*{cause}"):
        changed("solenoid", change).sweep(model="analytic")


@pytest.mark.parametrize("idle", ["operating_point", "calibration"])
def test_a_table_that_nothing_reads_is_refused(idle):
    circuit = {"ports": "a b", "parts": {"R": {"kind": "resistor", "nodes": "a b", "value": "1 ohm"}}}
    for subject in ({"filter": circuit}, {"models": {"bench": {"BY_HAND": True}}}):
        with pytest.raises(InputError, match=rf"\[{idle}\] has no effect"):
            load_study(subject | {idle: {"frequency": "1 MHz"}})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("turns = 10", 'turns = 10\nKIND = "choke"', "gives kind twice"),
        ("turns = 10", "turns = 10\nturns = 11", "stands twice"),
        ("turns = 10", "turns = " + "9" * 5000, "not valid TOML"),
        ("mu_r = 5000", r'file = "C:\Users\mu.csv"', "forward slashes"),
        ("mu_r = 5000", "mu_r = 2,5", "decimal point"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_in_a_file_saved_on_windows(tmp_path, old, new, cause):
    path = tmp_path / "mine.toml"
    path.write_text(bundled()["solenoid"].read_text("utf-8").replace(old, new), "cp1252", "replace")
    with pytest.raises(InputError, match=f"^mine.toml: .*{cause}"):
        load_study(path)


def test_a_design_table_with_a_row_of_units_remarks_and_totals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "Name,Wire Radius (Mm),turns,Remarks\n,Mm,-,\na,1.5,8,new\nb,2,9,\nTotal,3.5,17,\n"
    (tmp_path / "designs.csv").write_text(text)
    table = changed("solenoid", "sweep.table=designs.csv").sweep(model="analytic")
    assert table[["wire_radius", "turns"]].to_numpy().tolist() == [[1.5e-3, 8], [2e-3, 9]]


@pytest.mark.parametrize("table", [5, {"turns": [1, 2], "layers": [1]}, {"turns": [3], "Turns": [4]}])
def test_a_bad_table_from_python(table):
    with pytest.raises(InputError):
        load_study("solenoid").sweep(table, model="analytic")


def test_links_follow_an_edited_table_of_results():
    study = load_study("choke")
    again = study.sweep(study.sweep(points=4, model="analytic").assign(ring_width=3e-3), model="analytic").dropna(
        subset="outer_radius"
    )
    assert len(again) and (again["outer_radius"] - again["inner_radius"]).to_numpy() == pytest.approx(3e-3)


def test_a_waveforms_columns_are_found_by_their_units(tmp_path):
    path = tmp_path / "scope.csv"
    path.write_text("I (A),t (us),U (V),note\n0,0,5,on\n1,3,-5,off\n1e-9,10,5,\n")
    wave = read_waveform({"file": path.name}, tmp_path)
    assert (wave.times.tolist(), wave.currents.tolist()) == (pytest.approx([0, 3e-6, 1e-5]), [0, 1, 1e-9])
    path.write_text("t (us),I1 (A),I2 (A)\n0,0,1\n3,1,0\n")
    with pytest.raises(InputError, match="several columns that could be the current"):
        read_waveform({"file": path.name}, tmp_path)


def test_a_ledger_opens_after_its_project_has_moved(tmp_path):
    old, new = tmp_path / "bobine é", tmp_path / "moved"
    old.mkdir()
    (old / "i.csv").write_text("t (us),I (A)\n0,0\n3,1\n10,0\n")
    text = bundled()["solenoid"].read_text("utf-8").replace('"1 A"', '"1 A"\nwaveform = { file = "i.csv" }')
    (old / "mine.toml").write_text(text, "utf-8")
    table = load_study(old / "mine.toml").sweep(points=4, model="analytic", out=old / "results")
    old.rename(new)
    assert latest(new / "results").table.equals(table)
