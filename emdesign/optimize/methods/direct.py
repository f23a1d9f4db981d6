"""SciPy's solvers, run on the expensive model itself. They are the baselines that surrogates must beat."""

import numpy as np
from scipy import optimize

from emdesign.arrays import Array
from emdesign.optimize.methods.scaled import DIFFERENCE_STEP, MARGIN, Scaled, merit, stencil
from emdesign.optimize.methods.search import Response, UnitProblem
from emdesign.sampling import plan

# The first step of the derivative-free solvers, in the unit box.
_RADIUS = 0.2
# Points that SLSQP may try without coming closer to the constraints.
_PATIENCE = 12
# In the unit box: the step at which a solver without derivatives stops. It is a hundredth of a per cent of each range.
LAST_STEP = 1e-4


class _StalledError(Exception):
    pass


def slsqp(search: UnitProblem) -> None:
    descend(search, *truth_and_start(search))


def descend(search: UnitProblem, response: Response, start: Array, bounds: Array | None = None) -> Array:
    """SLSQP from a point that does not fail, within `bounds` (d, 2) or the unit box."""
    scaled = scaled_around(search, response, start, DIFFERENCE_STEP)
    limits = {"type": "ineq", "fun": lambda x: -scaled(x)[1:], "jac": lambda x: -scaled.jacobian(x)[1:]}
    tried: list[Array] = []

    def objective(x: Array) -> float:
        """SLSQP would go on to its limit of iterations where nothing is feasible, or differences are too coarse."""
        tried.append(x.copy())
        if len(tried) > _PATIENCE:
            excess = [_excess(scaled, each) for each in tried]
            stays_outside = min(excess[-_PATIENCE:]) > 0.99 * min(excess[:-_PATIENCE]) > 0
            has_arrived = min(excess[-3:]) == 0 and np.ptp(tried[-3:], axis=0).max() < DIFFERENCE_STEP
            if stays_outside or has_arrived:
                raise _StalledError
        return scaled(x)[0]

    try:
        return optimize.minimize(
            objective,
            start,
            jac=lambda x: scaled.jacobian(x)[0].copy(),
            method="SLSQP",
            bounds=_box(search) if bounds is None else bounds,
            constraints=[limits] if scaled.constrained else [],
            options={"ftol": 1e-7, "maxiter": 60},
        ).x
    except _StalledError:
        return min(tried, key=lambda x: (_excess(scaled, x), scaled(x)[0]))


def _excess(scaled: Scaled, point: Array) -> float:
    return np.maximum(scaled(point)[1:] - MARGIN, 0).sum()


def holding(point: Array, held: list[bool]) -> Array:
    """Bounds (d, 2) that keep some variables where they are."""
    return np.column_stack([np.where(held, point, 0), np.where(held, point, 1)])


def cobyla(search: UnitProblem) -> None:
    polish(search, truth_and_start(search)[1], _RADIUS)


def polish(search: UnitProblem, start: Array, radius: float) -> None:
    """COBYLA on the truth, from a point that does not fail."""
    scaled = scaled_around(search, search.model(search.last), start, radius)
    _by_trust_region("COBYLA", scaled, start, {"rhobeg": radius, "tol": LAST_STEP, "maxiter": 10**6})


def cobyqa(search: UnitProblem) -> None:
    truth, start = truth_and_start(search)
    options = {"initial_tr_radius": _RADIUS, "final_tr_radius": LAST_STEP}
    _by_trust_region("COBYQA", scaled_around(search, truth, start, _RADIUS), start, options)


def _by_trust_region(method: str, scaled: Scaled, start: Array, options: dict[str, float]) -> None:
    limits = optimize.NonlinearConstraint(lambda x: scaled(x)[1:], -np.inf, 0)
    optimize.minimize(
        lambda x: scaled(x)[0],
        start,
        method=method,
        bounds=_box(scaled.search),
        constraints=[limits] if scaled.constrained else [],
        options=options,
    )


def nelder_mead(search: UnitProblem) -> None:
    """With an exact penalty, which is raised if the simplex ends outside the constraints."""
    truth, point = truth_and_start(search)
    scaled = scaled_around(search, truth, point, _RADIUS)
    for weight in (5, 500):
        options = {
            "initial_simplex": np.vstack([point, stencil(point, _RADIUS)]),
            "xatol": LAST_STEP,
            "adaptive": len(point) > 2,
        }
        point = optimize.minimize(
            lambda x, weight: merit(scaled(x), weight),
            point,
            (weight,),
            "Nelder-Mead",
            bounds=_box(search),
            options=options,
        ).x
        if (scaled(point)[1:] <= MARGIN).all():
            break


def l_bfgs_b(search: UnitProblem) -> None:
    """On the augmented Lagrangian f + Σ max(0, λ + w·c)² / 2w, since L-BFGS-B itself knows only bounds."""
    truth, point = truth_and_start(search)
    scaled = scaled_around(search, truth, point, DIFFERENCE_STEP)

    def lagrangian(x: Array, multipliers: Array, weight: float) -> tuple[float, Array]:
        pull = np.maximum(multipliers + weight * scaled(x)[1:], 0)
        return scaled(x)[0] + pull @ pull / (2 * weight), np.r_[1, pull] @ scaled.jacobian(x)

    multipliers = np.zeros(len(scaled(point)) - 1)
    for weight in 30 * 3.0 ** np.arange(8):
        point = optimize.minimize(
            lagrangian,
            point,
            (multipliers, weight),
            "L-BFGS-B",
            True,
            bounds=_box(search),
            options={"ftol": 1e-7, "maxls": 8},
        ).x
        constraints = scaled(point)[1:]
        multipliers = np.maximum(multipliers + weight * constraints, 0)
        if (np.where(multipliers > 0, np.abs(constraints), constraints) <= MARGIN).all():
            break


def direct(search: UnitProblem) -> None:
    """DIRECT, with an exact penalty. Its first points, the centre and a third of the box away, give the scales."""
    thirds = np.eye(search.dimensions) / 3
    scaled = scaled_by(search, 0.5 + np.vstack([np.zeros(search.dimensions), thirds, -thirds]))
    most = min(20 * search.budget, 100_000)
    optimize.direct(lambda x: merit(scaled(x)), _box(search), maxfun=most, maxiter=most)


def differential_evolution(search: UnitProblem) -> None:
    """Each generation is one batch. The population is small enough for about ten generations."""
    size = int(np.clip(search.budget // 10, max(6, search.dimensions + 2), 15 * search.dimensions))
    population = plan("latin", size, search.dimensions, search.seed)
    scaled = scaled_by(search, population)
    limits = optimize.NonlinearConstraint(lambda x: scaled(x.T)[..., 1:].T, -np.inf, 0)
    optimize.differential_evolution(
        lambda x: scaled(x.T)[:, 0] if x.size else np.empty(0),
        _box(search),
        constraints=[limits] if scaled.constrained else (),
        init=population,
        rng=search.rng,
        tol=0,
        atol=1e-6,
        polish=False,
        vectorized=True,
        updating="deferred",
    )


def working(search: UnitProblem, level: int, point: Array) -> Array:
    """The point if it can be solved, or else the nearest one that can."""
    if np.isfinite(search.solve(level, point[None])).all():
        return point
    points, _ = search.sample(level, 1, working=1)
    return points[np.linalg.norm(points - point, axis=1).argmin()]


def truth_and_start(search: UnitProblem) -> tuple[Response, Array]:
    return search.model(search.last), working(search, search.last, search.start)


def scaled_around(search: UnitProblem, response: Response, start: Array, step: float) -> Scaled:
    return Scaled(search, response, np.vstack([start, stencil(start, step)]))


def scaled_by(search: UnitProblem, points: Array) -> Scaled:
    """The truth, scaled by its values at a global method's first points."""
    truth = search.model(search.last)
    truth(points)
    return Scaled(search, truth, search.sample(search.last, 2)[0])


def _box(search: UnitProblem) -> list[tuple[int, int]]:
    return [(0, 1)] * search.dimensions
