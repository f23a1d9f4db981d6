"""Each kind of component, from its own example, through everything that a study can do. No kind is named here."""

import numpy as np
import pytest

import emdesign
from emdesign.geometries import KINDS
from emdesign.geometries.cut import cut_of
from emdesign.solvers import registry

pytestmark = pytest.mark.parametrize("kind", KINDS)


def study_of(kind):
    return emdesign.load_study(
        {
            "component": {"kind": kind, **KINDS[kind].example},
            "operating_point": {"frequency": "100 kHz"},
            "variables": {"current_rms": ["0.5 A", "2 A"]},
            "optimize": {"minimize": "loss", "budget": 4},
            "band": {"start": "10 kHz", "stop": "1 MHz", "points": 5},
        }
    )


def quickest(study):
    return f"{study.definition.subject.default_levels[0]}:coarse"


def test_it_evaluates_and_its_losses_add_up(kind):
    study = study_of(kind)
    design = study.evaluate(f"{study.definition.subject.default_model}:coarse", current_rms=1.0)
    cheap = {name: design.metrics[name] for name in design.metrics if name not in design.subject.costly(design.level)}
    assert np.isfinite(list(cheap.values())).all()
    losses = design.response.losses(design.component.role.load)
    assert tuple(losses) == design.component.assembly.names
    assert min(loss.item() for loss in losses.values()) >= 0
    assert sum(losses.values()).item() == pytest.approx(cheap["loss"])


def test_its_models_agree(kind):
    """Within 25 %, which is what the roughest of them is good to."""
    component = study_of(kind).evaluate(quickest(study_of(kind))).component
    mode, at = component.role.magnetising, np.array([1e3])
    quick = [name for name, solver in registry.solvers_for(component.assembly).items() if solver.seconds < 0.1]
    inductances = [mode @ registry.solve(name, component, at).inductance[0] @ mode for name in quick]
    assert inductances == pytest.approx([inductances[0]] * len(quick), rel=0.25)


def test_it_optimises_and_reports(kind, tmp_path):
    study = study_of(kind)
    result = study.run(models=[quickest(study)], out=tmp_path)
    assert result.design["current_rms"] == pytest.approx(0.5, rel=0.01)
    page = result.report.read_text(encoding="utf-8")
    assert "to scale" in page
    assert "could not be computed" not in page


def test_it_sweeps(kind):
    study = study_of(kind)
    table = study.sweep(plan="grid", points=2, model=quickest(study))
    assert table["loss"].iloc[1] / table["loss"].iloc[0] == pytest.approx(16)


def test_it_exports(kind, tmp_path):
    study = study_of(kind)
    component = study.evaluate(quickest(study)).component
    ports, with_field = 2 * component.role.windings, f"{study.definition.subject.default_model}:coarse"
    starts = {f"s{ports}p": "# ", "cir": ".subckt", "step": "ISO-10303-21", "vtu": "UnstructuredGrid"}
    starts["html"] = "DC resistance"
    if cut_of(component.assembly):
        starts["lua"] = "mi_probdef"
    for suffix, mark in starts.items():
        path = study.export(tmp_path / f"part.{suffix}", with_field if suffix == "vtu" else quickest(study))
        assert mark.casefold() in path.read_text(encoding="utf-8").casefold()
