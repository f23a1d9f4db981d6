"""What each resolution means for the meshes. Lengths are in halves of the centre leg's width."""

from dataclasses import dataclass, replace

from emdesign.solvers.fe2d import grades as fe2d
from emdesign.solvers.model import Resolution


@dataclass(frozen=True)
class PrismGrade:
    """The settings of one resolution. The `rim` decides the error in inductance more than any other."""

    size: float  # of the elements in and near the core
    corner: float  # of the elements along the centre leg's edges
    rim: float  # of the elements along a gap's rim, over the gap's length
    growth: float  # the ratio of successive distances from a rim, an edge or the core
    arc: float  # the widest angle of a circle that one edge stands for, in radians
    cuts: fe2d.Grade  # of the eddy currents in round wire
    flat_cuts: fe2d.Grade  # of those in flat wire and foil


_FINE_CUTS = fe2d.GRADES["normal"]
# The eddy currents' inductance is a small difference from that at 0 Hz, and so needs a close sweep.
QUICK_CUTS = replace(fe2d.GRADES["coarse"], sweep=_FINE_CUTS.sweep)  # within 0.3 % in resistance
_FLAT_CUTS = replace(QUICK_CUTS, order=4)  # within 0.1 %

GRADES: dict[Resolution, PrismGrade] = {
    "coarse": PrismGrade(size=1.6, corner=0.4, rim=0.35, growth=4.5, arc=0.6, cuts=QUICK_CUTS, flat_cuts=QUICK_CUTS),
    "normal": PrismGrade(size=1.1, corner=0.25, rim=0.16, growth=3.5, arc=0.4, cuts=QUICK_CUTS, flat_cuts=_FLAT_CUTS),
    "fine": PrismGrade(size=0.7, corner=0.1, rim=0.06, growth=2.7, arc=0.27, cuts=_FINE_CUTS, flat_cuts=_FINE_CUTS),
}
