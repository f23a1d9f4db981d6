import re

import numpy as np
import pytest

from emdesign import InputError
from emdesign.filters.ladder import ladder
from emdesign.report.filter import sections
from emdesign.report.page import render, styled

COIL = {"kind": "inductor", "nodes": "in out", "value": "10 uH", "esr": "1 Ohm", "parallel_capacitance": "2 pF"}
SHUNT = {"kind": "capacitor", "nodes": "out earth", "value": "1 nF"}
AT = {"attenuation": "S21", "at": "1 MHz"}


def test_spelling_does_not_matter(load):
    loose = {"L": COIL | {"nodes": ["IN", " Out"]}, "C": {"Kind": "Capacitor", "NODES": "OUT, GND", "Value": "1nF"}}
    clean = load("in out", {"L": COIL, "C": SHUNT}, {"a": AT})
    assert (
        load(["in", "out"], loose, {"a": {"Attenuation": "s21", "at": "1MHz"}}).evaluate().metrics["a"]
        == clean.evaluate().metrics["a"]
    )


@pytest.mark.parametrize(
    ("shunt", "metric", "message"),
    [
        ({"kind": "capacitr"}, {}, "for C: 'capacitr'. Did you mean capacitor?"),
        ({"nodes": "otu earth"}, {}, "the node 'otu' floats: only C"),
        ({"nodes": "out in earth"}, {}, "C needs 2 nodes, but has 3"),
        ({"value": 10}, {}, 'C = 10 has no unit. Write "10 nF"'),
        ({"value": "10 uH"}, {}, "has the wrong unit"),
        ({"value": "-1 nF"}, {}, "C = -1 nF cannot be negative"),
        ({"value": None}, {}, "C lacks its value"),
        ({"tolerance": 10}, {}, "C_tolerance must be below 100 %"),
        ({"essl": "1 nH"}, {}, "Did you mean esl?"),
        ({"kind": "component", "value": None}, {}, "there is no [component]"),
        ({"same_as": "L"}, {}, "C is the same as another part"),
        ({"kind": "touchstone", "file": "absent.s2p", "value": None}, {}, "absent.s2p does not exist"),
        ({}, {"attenuation": "common_mode"}, "a: common_mode needs two lines"),
        ({}, {"band": ["1 MHz", "2 MHz"]}, "exactly one of at, band, mask and noise"),
        ({}, {"at": None, "mask": [["2 MHz", "3 dB"], ["1 MHz", "3 dB"]]}, "rising order"),
        ({}, {"at": None, "mask": [["1 MHz", 3]]}, 'Write "3 dB"'),
        ({}, {"at": None, "mask": [["1 MHz", "-30 dB"]]}, "a mask on attenuation is positive"),
        ({}, {"terminations": "75/75"}, "unknown terminations"),
        ({}, {"headroom": "6 dB"}, "go with noise"),
    ],
)
def test_a_slip_is_named(load, shunt, metric, message):
    shunt, metric = (
        {key: value for key, value in table.items() if value is not None} for table in (SHUNT | shunt, AT | metric)
    )
    with pytest.raises(InputError, match=re.escape(message)):
        load("in out", {"L": COIL, "C": shunt}, {"a": metric}).evaluate()


def test_slips_about_modelled_parts(load, choke):
    with pytest.raises(InputError, match="L needs 4 nodes, the start and the end of each winding"):
        load("in out", {"L": choke | {"nodes": "in out"}})
    with pytest.raises(InputError, match="L: turns = 90 do not fit"):
        load("a b c d", {"L": choke | {"nodes": "a b c d"}}).evaluate(L_turns=90)
    with pytest.raises(InputError, match="L has both ends of a winding on the node 'N'"):
        load("a b N", {"L": choke | {"nodes": "a b N n"}})
    with pytest.raises(InputError, match="no part uses"):
        load("in out", {"L": COIL}, component=choke)
    for name in ("volume", "height", "loss"):
        with pytest.raises(InputError, match=f"the name {name} would mean two things"):
            load("in out c d", {"L": {"kind": "component", "nodes": "in out c d"}, name: SHUNT}, component=choke)


def test_a_part_from_its_touchstone_file(load, tmp_path):
    band = {"start": "100 kHz", "stop": "50 MHz", "points": 801}
    path = load("in out", {"L": COIL}, band=band).export(tmp_path / "coil.s2p")
    parts = {"L": {"kind": "touchstone", "file": str(path), "nodes": "in out"}, "C": SHUNT}
    metrics = {"a": {"attenuation": "S21", "band": ["3 MHz", "50 MHz"]}}
    measured, lumped = (load("in out", each, metrics, {"line_voltage": "9 V"}) for each in (parts, parts | {"L": COIL}))
    assert dict(measured.evaluate().metrics) == pytest.approx(dict(lumped.evaluate().metrics), rel=1e-4)
    with pytest.raises(InputError, match="the file of L covers 100 kHz to 50 MHz, but 60 MHz is needed"):
        load("in out", parts, {"a": AT | {"at": "60 MHz"}})
    with pytest.raises(InputError, match="the file of L covers"):
        measured.export(tmp_path / "wide.s2p")
    assert not (tmp_path / "wide.s2p").exists()


def test_a_file_for_another_reference_impedance(load, tmp_path):
    reflection = (100 - 75) / (100 + 75)
    (tmp_path / "r.s1p").write_text(f"# MHz S RI R 75\n0.5 {reflection} 0\n2 {reflection} 0\n")
    parts = {"R": {"kind": "touchstone", "file": str(tmp_path / "r.s1p"), "nodes": "in out"}}
    assert load("in out", parts, {"a": AT}).evaluate().metrics["a"] == pytest.approx(20 * np.log10(2))


def test_every_part_is_drawn_once_and_names_stay_text(load, choke):
    parts = {
        "Y": SHUNT | {"nodes": "<b>$x$ earth"},
        "L": COIL | {"nodes": "<b>$x$ m", "tolerance": "5 %"},
        "bridge": SHUNT | {"nodes": "a <b>$x$"},
        "CM": choke | {"nodes": "a m c d"},
        "X": SHUNT | {"nodes": "c a"},
    }
    design = load(["a", "<b>$x$", "c", "d"], parts).evaluate("analytic")
    rails, columns, loose = ladder(design.subject.netlist, {})
    assert rails == [["a", "m", "<b>$x$"], ["c", "d"]]
    assert [(c.symbol.entry.name, c.rails) for c in columns] == [
        ("X", (1, 0)),
        ("CM", (0, 1)),
        ("L", (0,)),
        ("Y", (0, 2)),
    ]
    assert [symbol.entry.name for symbol in loose] == ["bridge"]
    with styled():
        found = sections(design, None)
        assert "&lt;b&gt;$x$" in found[1].items[0].svg
        assert "tolerances" in found[4].items[0].svg
        page = render("", found)
    assert "<b>" not in page and "10 µH, ESR 1 Ω" in page
