"""How much memory a solve will take, said before it starts, and the limits on that."""

import sys
from functools import cache
from importlib.metadata import distributions

import psutil

from emdesign.errors import BuildError
from emdesign.solvers.ngsolve.grades import MeshGrade
from emdesign.solvers.ngsolve.symmetry import Cell

MOST_UNKNOWNS = 1_000_000  # about 20 GB, and ten minutes of one core
# Fitted to the peak memory of solves, in bytes: the libraries; the matrices and fields; and the factors. Those go
# as the unknowns in a wedge, and in space as a power of them, which depends on how the solver orders them.
_LIBRARIES, _EACH_UNKNOWN, _EACH_IN_A_WEDGE = 0.35e9, 5e3, 3.5e3
_BY_DISSECTION, _BY_DEGREE = (150, 4 / 3), (6, 1.7)  # a factor and a power
_ADVICE = "Use ngsolve:coarse, a lower frequency or fewer turns, or another model."


@cache
def has_pardiso() -> bool:
    """NGSolve finds Intel's solver if pip has installed `mkl`."""
    return any(distributions(name="mkl"))


def needed(unknowns: float, cell: Cell) -> float:
    """In bytes."""
    fill, power = _BY_DISSECTION if has_pardiso() else _BY_DEGREE
    factors = _EACH_IN_A_WEDGE * unknowns if cell.is_wedge else fill * unknowns**power
    return _LIBRARIES + _EACH_UNKNOWN * unknowns + factors


def check_cells(cells: float, grade: MeshGrade, cell: Cell) -> None:
    """Refuse a mesh that is going to have at least so many `cells`, each with its share of the scalar potential."""
    # Six tetrahedra fill a cube, which has order³ nodes of its own.
    _check(cells * grade.order**3 / 6, cell, "more than")


def announce(unknowns: int, cell: Cell) -> None:
    """On standard error, unless the solve is refused."""
    _check(unknowns, cell, "about")
    print(f"ngsolve: {unknowns:,} unknowns, about {needed(unknowns, cell) / 1e9:.1f} GB of memory.", file=sys.stderr)


def _check(unknowns: float, cell: Cell, roughly: str) -> None:
    size = needed(unknowns, cell)
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    wanted = f"ngsolve would need {roughly} {round(unknowns, -3):,.0f} unknowns and {size / 1e9:,.1f} GB"
    if unknowns > MOST_UNKNOWNS:
        raise BuildError(f"{wanted}, above its limit of {MOST_UNKNOWNS:,} unknowns. {_ADVICE}")
    if size > free:
        raise BuildError(f"{wanted}, and this machine has {free / 1e9:.1f} GB free. {_ADVICE}")
