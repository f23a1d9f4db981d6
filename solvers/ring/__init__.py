"""The methods that exist only for windings on rings of rectangular section."""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Choke


@dataclass(frozen=True)
class PlacedChokes:
    """N copies of one choke. A point p of the copy k lies at `centres[k] + frames[k] @ p`."""

    choke: Choke
    assembly: Assembly

    @property
    def centres(self) -> Array:
        """(N, 3)."""
        return np.array([part.pose.centre for part in self.assembly.parts])

    @property
    def frames(self) -> Array:
        """(N, 3, 3)."""
        return np.array([part.pose.frame for part in self.assembly.parts])


def pair_of(assembly: Assembly) -> PlacedChokes | None:
    """The two equal chokes that are the whole assembly, if they are."""
    first, *others = (part.shape for part in assembly.parts)
    return PlacedChokes(first, assembly) if others == [first] and isinstance(first, Choke) else None


def choke_of(assembly: Assembly) -> Choke | None:
    """The choke that is the whole assembly, if one is."""
    shape = assembly.sole_shape
    return shape if isinstance(shape, Choke) else None
