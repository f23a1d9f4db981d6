import json

import numpy as np
import pytest

import emdesign
from emdesign.errors import InputError
from emdesign.optimize import Problem, Variable, optimize
from emdesign.optimize.methods.guided import guided
from emdesign.sampling import plan
from emdesign.surrogates.table import ColumnFit, Coverage

STUDY = """
[table]
file = "runs.csv"

[variables]
width = ["1 mm", "5 mm"]
height = ["1 mm", "5 mm"]
gap = "0.5 mm"

[optimize]
minimize = "loss"
subject_to = ["inductance == 6 uH"]
"""


def rows(count=50):
    """At a gap of 0.5 mm, the least width + 1.5·height with width·height = 6 is 6, at (3, 2)."""
    width, height, gap = ([1, 1, 0] + plan("maximin", count, 3) * [4, 4, 1]).T
    return np.column_stack([width, height, gap, width + 1.5 * height + gap - 0.5, width * height])


def write(folder, study=STUDY, header="width (mm),height (mm),gap (mm),loss (W),inductance (uH)", lines=None):
    lines = [",".join(map(repr, row)) for row in rows().tolist()] if lines is None else lines
    (folder / "runs.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
    (folder / "study.toml").write_text(study, encoding="utf-8")
    return folder / "study.toml"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return emdesign.load_study(write(tmp_path_factory.mktemp("table")))


def test_the_optimum_with_a_held_input_and_an_equality(study):
    result = study.run()
    assert result.feasible
    assert list(result.design.values()) == pytest.approx([3e-3, 2e-3], rel=0.01)
    assert dict(result.metrics) == pytest.approx({"loss": 6, "inductance": 6e-6}, rel=2e-3)
    assert [note.split()[0] for note in result.warnings if "validation error" in note] == ["loss", "inductance"]
    assert not any("outside" in note for note in result.warnings)


def test_an_answer_beyond_the_data_says_so(study):
    result = study.run(gap=2e-3)
    assert any(note.startswith("gap = 2 mm lies outside the data") for note in result.warnings)


def test_a_column_may_have_a_meter_s_prefixes(tmp_path):
    lines = [",".join(map(repr, row)) + "u" for row in rows().tolist()]
    path = write(tmp_path, header="width (mm),height (mm),gap (mm),loss (W),inductance (H)", lines=lines)
    predicted = emdesign.load_study(path).evaluate(width=3e-3, height=2e-3).metrics["inductance"]
    assert predicted == pytest.approx(6e-6, rel=0.01)


def test_the_report_shows_the_validation(study, tmp_path):
    page = study.run(out=tmp_path).report.read_text(encoding="utf-8")
    assert "boosted trees" in page


def test_a_spreadsheets_table_gives_the_same(study, tmp_path):
    lines = [";".join(repr(cell).replace(".", ",") for cell in row) for row in rows().tolist()]
    header = "Runs of March\n\nWidth [mm];HEIGHT [mm];Gap [mm];Loss [W];Inductance [µH]"
    other = emdesign.load_study(write(tmp_path, header=header, lines=[*lines, "2;2;0,5;;", ";;;;"])).evaluate()
    assert other.metrics["loss"] == pytest.approx(study.evaluate().metrics["loss"])
    assert "1 with empty cells" in " ".join(other.warnings)


def test_words_whole_numbers_and_a_unit_of_its_own(tmp_path):
    lines = [
        f"{turns},{grade},{10 - (turns - 4.2) ** 2 + bonus}"
        for turns in range(1, 9)
        for grade, bonus in (("N87", 0), ("N97", 3), ("3C90", 1))
    ]
    text = """
        table.file = "runs.csv"
        variables = { turns = [1, 8], grade = ["n87", "n97", "3c90"] }
        optimize.maximize = "strength"
    """
    result = emdesign.load_study(write(tmp_path, text, "turns,grade,strength (MPa)", lines)).run()
    assert json.dumps(result.design) == '{"turns": 4, "grade": "n97"}'
    assert result.metrics["strength"] == pytest.approx(12.96, abs=0.05)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"study": STUDY.replace("gap =", "gab =")}, "Did you mean gap"),
        ({"study": STUDY.replace('"0.5 mm"', "0.5")}, "no unit"),
        ({"lines": ["1,2,3,4,5", "2,3,4,5,6"]}, "too few"),
        ({"lines": [*["1,2,3,4,5"] * 9, "1,2,3,n/a,5"]}, "line 11"),
        ({"header": "width (mm),height (mm),gap (mm),model", "lines": ["1,2,3,a", "1,2,3,b"]}, "mixes the models"),
    ],
)
def test_refusals(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        emdesign.load_study(write(tmp_path, **changes)).run()


def test_a_gap_within_the_ranges_is_remote():
    points = plan("sobol", 400, 2)
    coverage = Coverage(points[points.sum(axis=1) < 1])
    assert coverage.remoteness(np.array([0.3, 0.3])) < 1 < 3 < coverage.remoteness(np.array([0.8, 0.8]))


def test_trees_predict_a_staircase_and_the_network_guides():
    X = plan("random", 600, 2)
    fit = ColumnFit.of(X, np.floor(8 * X[:, 0]) + np.floor(8 * X[:, 1]))
    assert (fit.predicts, fit.guides) == ("boosted trees", "neural network")


def test_constraints_hold_on_the_truth_where_the_guide_is_off():
    problem = Problem((Variable(0, 1),) * 2, (0,), 1, lambda x, y: (x[:, :1] + x[:, 1:] ** 2, 1 - y))
    method = guided(problem, lambda x: x.sum(axis=1, keepdims=True) + 0.1)
    outcome = optimize(problem, lambda _, x: x.sum(axis=1, keepdims=True), method=method)
    assert outcome.feasible
    assert outcome.history.designs[outcome.best] == pytest.approx([0.5, 0.5], abs=2e-3)
