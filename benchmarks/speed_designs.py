"""The parts that speed.py times, described once for emdesign and for the NGSolve programs. Lengths are in mm."""

from dataclasses import dataclass, field

FREQUENCY = 1e5
COUNTS = {"turns", "layers"}


def with_units(sizes):
    return {name: value if name in COUNTS else f"{value} mm" for name, value in sizes.items()}


@dataclass(frozen=True)
class Design:
    component: dict  # the keys that only emdesign is given
    sizes: dict = field(default_factory=dict)  # those that both are given
    tenfold: dict = field(default_factory=dict)  # what changes for ten times the turns
    oracle: str = ""  # the module in reference/
    solve: str = ""  # its call, with the sizes in place of {}
    large_oracle: bool = True  # in 3D, ten times the turns would take NGSolve many minutes
    skipped: tuple = ()  # models that solve it just as another does
    changes: str = "core_clearance=5e-4 + 1e-6 * k"  # makes the k-th call's design a new one

    def study(self, tenfold=False):
        component = self.component | with_units(self.sizes | (self.tenfold if tenfold else {}))
        return {"component": component, "operating_point": {"frequency": f"{FREQUENCY} Hz", "current_rms": "10 mA"}}

    def on_oracle(self, tenfold):
        sizes = self.sizes | (self.tenfold if tenfold else {})
        return self.solve.format(f"**{sizes | {'core_clearance': 0.5}}")


class Pads(Design):
    """Two coils, each on a ferrite plate, and a shield."""

    def study(self, tenfold=False):
        turns, radius = (100, 0.05) if tenfold else (10, 0.5)
        coil = {"turns": turns, "wire_radius": f"{radius} mm", "step": [f"{2.6 * radius} mm", "0 mm"]}
        windings = {name: coil | {"first": ["10 mm", z]} for name, z in (("sender", "0 mm"), ("receiver", "6 mm"))}
        regions = {
            "base": {"r": ["0 mm", "25 mm"], "z": ["-2 mm", "-1 mm"], "core": "N87"},
            "lid": {"r": ["0 mm", "25 mm"], "z": ["7 mm", "8 mm"], "core": "N87"},
            "shield": {"r": ["0 mm", "28 mm"], "z": ["-3 mm", "-2.5 mm"], "metal": "aluminium"},
        }
        return super().study() | {"component": {"kind": "revolved", "regions": regions, "windings": windings}}


ROD = {"kind": "solenoid", "core": {"mu_r": 5000}, "wire": {"conductivity": "59.6 MS/m"}}
RING = {"kind": "choke", "core": {"mu_r": 5000}, "winding_span": "150 deg"}
RING_SIZES = {"inner_radius": 18, "outer_radius": 30, "height": 15, "turns": 9, "wire_radius": 2, "core_clearance": 0.5}
THIN_TURNS = {"turns": 90, "wire_radius": 0.2}
SET = {"kind": "core_set", "core": {"mu_r": 2200}}
# The oracles' own default shapes.
POT = {"family": "pot"} | with_units({"A": 32, "B": 13.5, "D": 10, "E": 28, "F": 14})
E = {"family": "E"} | with_units({"A": 25, "B": 12.5, "C": 7.2, "D": 8.95, "E": 17.9, "F": 7.2})
WINDING = {"gap": 0.8, "wire_radius": 0.6, "turn_gap": 0.1, "layer_gap": 0.1, "core_clearance": 0.5}

DESIGNS = {
    "Rod": Design(
        ROD | {"turn_gap": "0.1 mm", "core_overhang": "1 mm"},
        {"turns": 10, "wire_radius": 3, "coil_radius": 8.87, "core_clearance": 0.5},
        {"turns": 100},
        "ngsolve_solenoid",
        f"peer.impedance(peer.Solenoid({{}}), {FREQUENCY}, peer.BASELINE)",
    ),
    "Pot core": Design(
        SET | {"shape": POT},
        WINDING | {"turns": 24, "layers": 2},
        {"turns": 240, "layers": 6, "wire_radius": 0.18},
        "ngsolve_section",
        f"peer.Pot({{}}).impedance({FREQUENCY}, peer.BASELINE)",
        skipped=("fe3d",),
    ),
    "E core": Design(
        SET | {"shape": E},
        WINDING | {"turns": 8, "layers": 1, "turn_gap": 0.3},
        {"turns": 80, "layers": 4, "wire_radius": 0.2},
        "ngsolve_e_core",
        f"peer.impedance(peer.ECore({{}}), {FREQUENCY}, peer.BASELINE)",
        large_oracle=False,
    ),
    "Choke": Design(
        RING, RING_SIZES, THIN_TURNS, "ngsolve_choke", "peer.solid(peer.Choke({}), peer.BASELINE)", large_oracle=False
    ),
    "Two chokes": Design(RING | {"kind": "choke_pair", "distance": "90 mm", "angle": "30 deg"}, RING_SIZES, THIN_TURNS),
    "Two pads": Pads({}, changes="**{'receiver.first_z': 6e-3 - 1e-6 * k}"),
}
