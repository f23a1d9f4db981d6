import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emdesign.errors import InputError
from emdesign.network.circuit import Circuit
from emdesign.network.connections import check_connections
from emdesign.network.parts import Block, Branch, Measured
from emdesign.network.responses import decibels, mixed_mode
from emdesign.network.subcircuit import subcircuit

ENDS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
PORTS = ("a", "b", "c", "d")
MAINS = """.subckt mains a b c d
R1 a a1 0.01
L1 a1 b 1m
R2 c c1 0.01
L2 c1 d 1m
K1 L1 L2 0.995
Rx1 a x1 0.03
Lx1 x1 x2 15n
Cx1 x2 c 470n
Rx2 b x3 0.03
Lx2 x3 x4 15n
Cx2 x4 d 220n
Ry1 b y1 0.1
Ly1 y1 y2 10n
Cy1 y2 0 4.7n
Ry2 d y3 0.1
Ly2 y3 y4 10n
Cy2 y4 0 3.3n
.ends"""


def mains(first=470e-9):
    def choke(frequency):
        z = 0.01 * np.eye(2) + 2j * np.pi * frequency[..., None, None] * 1e-3 * np.array([[1, 0.995], [0.995, 1]])
        return ENDS @ np.linalg.inv(z) @ ENDS.T

    capacitors = [
        Branch("Cx1", ("a", "c"), 0.03, 15e-9, first),
        Branch("Cx2", ("b", "d"), 0.03, 15e-9, 220e-9),
        Branch("Cy1", ("b", "earth"), 0.1, 10e-9, 4.7e-9),
        Branch("Cy2", ("d", "earth"), 0.1, 10e-9, 3.3e-9),
    ]
    return Circuit((Block("choke", PORTS, choke), *capacitors), PORTS)


def test_mains_filter_matches_ngspice_in_every_mode(ngspice):
    frequency, theirs = ngspice.scattering(MAINS, 4, 100, 1e8)
    ours = mains().scattering(frequency)
    assert np.abs(decibels(ours) - decibels(theirs)).max() < 1e-4
    # Mode conversion falls below −200 dB, where ngspice's own rounding is 0.01 dB.
    ours, theirs = decibels(mixed_mode(ours)), decibels(mixed_mode(theirs))
    assert np.abs(ours - theirs)[ours > -180].max() < 0.01


def random_circuit(seed):
    rng = np.random.default_rng(seed)
    nodes = ["in", "out", "earth", *map(str, range(rng.integers(9)))]
    pairs = [*zip(nodes, nodes[1:] + nodes[:1], strict=True), *(rng.choice(nodes, 2, replace=False) for _ in nodes)]
    parts = []
    for k, pair in enumerate(pairs):
        resistance, inductance, capacitance = 10 ** rng.uniform([-2, -9, -11], [3, -4, -6])
        capacitance = capacitance if k >= len(nodes) else None
        parts.append(Branch(f"P{k}", tuple(pair), resistance * rng.integers(2), inductance, capacitance))
    return Circuit(tuple(parts), ("in", "out"))


@pytest.mark.parametrize("seed", range(4))
def test_random_circuits_match_ngspice(ngspice, seed):
    circuit = random_circuit(seed)
    frequency, theirs = ngspice.scattering(subcircuit("random", circuit, {}).text(), 2, 1e3, 1e8)
    assert np.abs(decibels(circuit.scattering(frequency)) - decibels(theirs)).max() < 0.01


@given(st.integers(0, 10**6))
def test_passive_reciprocal_and_continuous_at_0_hz(seed):
    s = random_circuit(seed).scattering(np.array([0, 1e-3, *np.geomspace(1, 1e9, 30)]))
    assert np.linalg.svd(s, compute_uv=False).max() < 1 + 1e-7
    np.testing.assert_allclose(s, s.swapaxes(1, 2), atol=1e-7)
    np.testing.assert_allclose(s[0], s[1], atol=1e-5)


def test_0_hz_is_exact_with_near_shorts_floating_nodes_and_loops_of_shorts():
    assert mains().scattering(np.array([0, 1e3]))[0, 1, 0] == pytest.approx(100 / 100.01, rel=1e-11)
    blocked = [Branch("C1", ("a", "m"), capacitance=1e-9), Branch("C2", ("m", "b"), capacitance=1e-9)]
    np.testing.assert_allclose(Circuit(tuple(blocked), ("a", "b")).scattering(np.zeros(1))[0], np.eye(2), atol=1e-13)
    loop = [Branch(name, ("a", "b"), inductance=1e-6) for name in ("L1", "L2")]
    np.testing.assert_allclose(Circuit(tuple(loop), ("a", "b")).scattering(np.zeros(1))[0], 1 - np.eye(2), atol=1e-13)


def test_lossless_resonance_at_an_inner_node():
    omega = 2 * np.pi * 1e6
    parts = (Branch("L", ("a", "m"), inductance=1e-5), Branch("C", ("m", "earth"), capacitance=1 / (omega**2 * 1e-5)))
    tank = (Branch("L2", ("m", "n"), inductance=1e-5), Branch("C2", ("n", "earth"), capacitance=1 / (omega**2 * 1e-5)))
    assert Circuit(parts, ("a",)).scattering(np.array([1e6])).item() == pytest.approx(-1, abs=1e-12)
    reactance = 1j * omega * 1e-5
    assert Circuit(parts + tank, ("a",)).scattering(np.array([1e6])).item() == pytest.approx(
        (reactance - 50) / (reactance + 50)
    )


def test_a_batch_equals_its_members():
    frequency, values = np.linspace(0, 3e7, 40), np.array([1e-7, 1e-6, 2e-6])
    batch = mains(values[:, None]).scattering(frequency)
    np.testing.assert_allclose(batch, [mains(value).scattering(frequency) for value in values], atol=1e-12)


def test_measured_parts_equal_the_parts_they_were_measured_on():
    known, wanted = np.geomspace(1e4, 1e8, 801), np.geomspace(1e4, 1e8, 77)
    capacitor, coil = Branch("C", ("a", "earth"), 0.3, 5e-9, 1e-8), Branch("L", ("a", "b"), 1, 1e-5)
    expected = Circuit((capacitor, coil), ("a", "b")).scattering(wanted)
    one = Measured("C", ("a", "earth"), known, Circuit((capacitor,), ("a",)).scattering(known))
    two = Measured("L", ("a", "m"), known, Circuit((coil,), ("a", "b")).scattering(known))
    through = Measured("T", ("m", "b"), known, np.tile(1 - np.eye(2), (801, 1, 1)))
    found = Circuit((one, two, through), ("a", "b")).scattering(wanted)
    assert np.abs(decibels(found) - decibels(expected)).max() < 0.001


def test_a_file_is_never_extrapolated():
    part = Measured("bead", ("a", "b"), np.array([1e6, 1e8]), np.zeros((2, 1, 1)))
    with pytest.raises(InputError, match="bead covers 1 MHz to 100 MHz, but 150 kHz to 30 MHz is needed"):
        Circuit((part,), ("a", "b")).scattering(np.array([150e3, 30e6]))


@pytest.mark.parametrize(
    ("parts", "ports", "message"),
    [
        ({"L": "ab", "C": ["B", "earth"]}, "ab", "the node 'B' floats: only C"),
        ({"L": "ab", "C": "xy", "R": "xy"}, "ab", "C and R float"),
        ({"L": "ab"}, "abz", "the port 'z' is connected to no part"),
        ({"L": "ab", "C": "aa"}, "ab", "C has all its ends on the node 'a'"),
        ({"L": "ab"}, "aa", "port 2 is on 'a'"),
    ],
)
def test_slips_are_named(parts, ports, message):
    with pytest.raises(InputError, match=message):
        check_connections(parts, ports)
