"""Stored fields, placed and coupled."""

from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.layout.stored import StoredField


def coupled(
    fields: Sequence[StoredField], centres: Array, frames: Array, frequency: Array, plane: float | None
) -> Array:
    ends = np.cumsum([0, *(each.windings for each in fields)])
    total = np.zeros((len(centres), ends[-1], ends[-1]), complex)
    mirror = np.array([1, 1, -1])
    for a, first in enumerate(fields):
        for b, second in enumerate(fields):
            seen = [(centres[:, b], frames[:, b], 1)] if a != b else []
            if plane is not None:
                seen.append((centres[:, b] * mirror + [0, 0, 2 * plane], frames[:, b] * mirror[:, None], -1))
            for centre, frame, sign in seen:
                turned = frames[:, a].mT @ frame
                shift = (centre - centres[:, a])[:, None] @ frames[:, a]
                for points, elements in (group.quadrature for group in second.filaments):
                    at = (points @ turned.mT + shift).reshape(-1, 3)
                    potential = sum(group.vector_potential(at) for group in first.filaments)
                    potential = np.reshape(potential, (len(centres), len(points), 3, -1))
                    block = np.einsum("nqiv,nij,qjw->nvw", potential, turned, elements, optimize=True)
                    total[:, ends[a] : ends[a + 1], ends[b] : ends[b + 1]] += sign * block
    return np.repeat(MU0 * (total + total.mT)[:, None] / 2, len(frequency), axis=1)
