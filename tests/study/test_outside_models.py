import sys

import pandas as pd
import pytest

from emdesign import InputError, SolveError, load_study

# The least of gap²·1e6 + 1 with width >= 2 mm and gap >= width is 5 W, at 2 mm.
PLAIN = """
[variables]
gap = ["1 mm", "5 mm"]
[optimize]
minimize = "loss"
subject_to = ["gap >= 2 mm"]
[models.mine]
metrics = { loss = "W" }
"""
SCRIPT = """
import os, sys, time
def solve(design):
    gap = round(design["gap"] * 1e3, 6)
    if gap == 2:
        os.abort()
    if gap == 3:
        time.sleep(60)
    if gap == 4:
        return {"loss": float("nan")}
    return {"loss": gap**2 + 1}
"""


def written(folder, rest, **options):
    (folder / "study.toml").write_text(PLAIN + rest)
    return load_study(folder / "study.toml", **options)


@pytest.mark.parametrize(
    ("name", "text"), [("out.txt", "Loss = {} W"), ("out.json", '{{"loss": {}}}'), ("out.csv", "loss (W)\\n{}")]
)
def test_a_command_with_a_template(tmp_path, name, text):
    (tmp_path / "deck.in").write_text("${gap in mm}")
    loss = "float(open(sys.argv[1]).read()) ** 2 + 1"
    (tmp_path / "my solver.py").write_text(f"import sys\nopen('{name}', 'w').write('{text}'.format({loss}))")
    words = [sys.executable, "my solver.py", "${input}", "; touch pwned"]
    table = f'command = {words}\ntemplate = "deck.in"\noutput = "{name}"'
    with pytest.raises(InputError, match=r"would run the command .*my solver.py.*--allow-code"):
        written(tmp_path, table).evaluate()
    assert written(tmp_path, table, allow_code=True).evaluate(gap=3e-3).metrics["loss"] == pytest.approx(10)
    assert not (tmp_path / "pwned").exists()


@pytest.mark.parametrize("placeholder", ["${gap in kHz}", "${GAP in furlong}"])
def test_a_template_cannot_ask_for_a_unit_of_another_kind(tmp_path, placeholder):
    (tmp_path / "deck.in").write_text(placeholder)
    table = f'command = {[sys.executable]}\ntemplate = "deck.in"\noutput = "out.txt"'
    with pytest.raises(InputError, match=r"cannot fill in \$.* is a quantity in m\."):
        written(tmp_path, table, allow_code=True).evaluate()


@pytest.mark.parametrize("text", ["{loss: 1}", "3.5"])
def test_an_output_that_is_no_json_object_is_a_failed_solve(tmp_path, text):
    words = [sys.executable, "-c", f'print("{text}", file=open("out.json", "w"))']
    with pytest.raises(SolveError, match=r"out\.json that is no JSON object"):
        written(tmp_path, f'command = {words}\noutput = "out.json"', allow_code=True).evaluate()


def test_a_function_that_writes_to_an_open_log_is_a_model(tmp_path):
    with (tmp_path / "log.txt").open("w") as log:

        def solve(design):
            print(design, file=log)
            return {"loss": 1e3 * design["gap"]}

        table = written(tmp_path, "by_hand = true").sweep(points=2, model=solve)
    assert table["loss"].tolist() == pytest.approx([1, 5])


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_crash_a_hang_and_a_nan_each_cost_one_design(tmp_path, jobs):
    (tmp_path / "solver.py").write_text(SCRIPT)
    table = written(tmp_path, 'python = "solver.py:solve"', allow_code=True).sweep(points=9, jobs=jobs, time_limit=0.5)
    failures = table["failure"].dropna()
    assert failures.index.tolist() == [2, 4, 6]
    assert all(cause in text for cause, text in zip(["crashed", "time limit", "no finite loss"], failures, strict=True))
    assert table["loss"].dropna().tolist() == pytest.approx([2, 3.25, 7.25, 13.25, 21.25, 26])


def test_asking_and_telling_finds_the_optimum(tmp_path):
    study, out = written(tmp_path, "by_hand = true"), tmp_path / "bench"
    for round_ in range(15):
        proposal = study.ask(out)
        if not proposal.designs:
            break
        assert study.ask(out).designs == proposal.designs
        if round_ % 2:
            form = pd.read_csv(proposal.form)
            form.assign(**{"loss (W)": 1e6 * form["gap (m)"] ** 2 + 1}).to_csv(
                proposal.form, index=False, sep=";", decimal=","
            )
            study.tell(out, proposal.form)
        else:
            for design in proposal.designs:
                gap = round(design["gap"], 6)  # as built
                study.tell(out, gap=gap, loss=1e6 * gap**2 + 1)
    assert not proposal.designs
    assert proposal.best.metrics["loss"] == pytest.approx(5, rel=0.01)
