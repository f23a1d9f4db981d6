import numpy as np
import pytest
from pytest import approx

from emdesign.constants import MU0
from emdesign.solvers.ring.winding_eddy import WindingEddy

# benchmarks/fe25d_eddy.py, fourth-order elements in NGSolve, at a/δ = 1, 4 and 15: R11 + R12 and R11 − R12 in mΩ.
PLANAR_ELEMENTS = [
    ((18, 30, 15, 9, 2, 0.5, 150, 2000), {}, [1.0278, 3.6935, 13.713], [1.346, 9.1656, 39.925]),
    ((10, 15, 10, 6, 0.5, 0.1, 40, 2000), {}, [5.5445, 24.064, 95.385], [6.2082, 30.122, 118.79]),
    (
        (10, 15, 10, 4, 0.5, 0.3, 60, 2000),
        {"arrangement": "bifilar"},
        [3.8402, 17.685, 69.966],
        [3.1997, 8.6403, 32.493],
    ),
    ((8, 14, 7, 4, 0.7, 0.3, 70, None), {}, [1.5398, 4.2027, 14.961], [1.5177, 3.9386, 13.928]),
]


@pytest.mark.parametrize(("design", "others", "common", "opposed"), PLANAR_ELEMENTS)
def test_resistance_agrees_with_planar_elements(ring, design, others, common, opposed):
    choke = ring(*design, **others)
    frequency = np.array([1, 16, 225]) / (np.pi * MU0 * choke.wire.conductivity * choke.wire_radius**2)
    resistance = 1e3 * WindingEddy(choke, frequency).resistance[:, 0]
    assert resistance @ [1, 1] == approx(common, rel=0.025)
    assert resistance @ [1, -1] == approx(opposed, rel=0.025)


def test_direct_current_sees_ohms_law(ring):
    choke = ring(10, 15, 10, 6, 0.5, 0.1, 40, 2000)
    wires = WindingEddy(choke, np.array([0, 1e6]))
    assert wires.resistance[0] == approx(np.eye(2) * choke.wire_length / 2 / (58e6 * np.pi * 0.25e-6))
    assert not wires.inductance_change[0].any()


def test_litz_loses_as_its_strands_do_in_the_bundles_field(ring):
    """Thin strands lose σω²B²πa⁴/4 each, so the excess goes as f² and, at equal fill, as the strand's radius²."""
    excess = []
    for strands in (100, 400):
        choke = ring(10, 15, 10, 6, 0.5, 0.1, 60, 2000, strands=strands, strand_radius=0.35e-3 / strands**0.5)
        resistance = WindingEddy(choke, np.array([0, 1e4, 2e4])).resistance[:, 0, 0]
        excess.append(resistance[1:] - resistance[0])
    assert excess[0][1] / excess[0][0] == approx(4, rel=1e-3)
    assert excess[0] / excess[1] == approx(4, rel=0.01)


def test_many_close_turns_lose_as_few_do_at_the_same_pitch(ring):
    """Four times the ring with four times the turns has the same field at each wire."""
    ratios = []
    for size in (1, 4):
        choke = ring(17 * size + 0.6, 19 * size - 0.6, 10 * size, 100 * size, 0.5, 0.1, 360, 2000, windings=1)
        direct, alternating = WindingEddy(choke, np.array([0, 1e7])).resistance.sum(axis=(1, 2))
        ratios.append(alternating / direct)
    assert ratios[1] == approx(ratios[0], rel=0.005)
