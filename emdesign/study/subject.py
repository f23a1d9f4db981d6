"""What a study designs (a component, a filter, a table's inputs), and the levels on which that is solved."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.display import ShownAsHtml
from emdesign.errors import InputError
from emdesign.optimize.problem import Estimator, Method, Problem
from emdesign.study.parameters import Parameter, Values, spelling
from emdesign.study.settings import Band
from emdesign.writing import check_replaceable, write_file


def digest(text: str) -> str:
    """A short key that stands for an identity."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


@dataclass(frozen=True)
class ModelOutput:
    """What the ledger keeps of a solve: numbers, arrays and None, by name."""

    results: dict[str, Any]
    warnings: tuple[str, ...] = ()


class MetricTraits(Protocol):
    """What a search and a report must know of a metric, besides its unit."""

    @property
    def signed(self) -> bool:
        """Whether it passes through zero, so that it has no logarithm, and no error as a share of itself."""

    @property
    def ceiling(self) -> float | None:
        """What it counts as where it has no value, if that is because it lies beyond reach."""


def as_number(value: Any, traits: MetricTraits | None) -> Any:
    """A metric's value for objectives and constraints. Where it has none: its ceiling, or else NaN."""
    if value is not None:
        return value
    return np.nan if traits is None or traits.ceiling is None else traits.ceiling


class Metrics(Mapping[str, Any]):
    """Metrics by name, in SI units. Each is computed when first read."""

    def __init__(
        self,
        names: Collection[str],
        compute: Callable[[str], Any],
        known: Values | None = None,
        costly: Collection[str] = (),
    ) -> None:
        self._names, self._compute, self._costly = names, compute, costly
        self.known = dict(known or {})

    def __getitem__(self, name: str) -> Any:
        if name not in self.known:
            if name not in self._names:
                raise KeyError(f"no metric {name!r}. There are {', '.join(self._names)}.")
            self.known[name] = self._compute(name)
        return self.known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        shown = {name: self[name] for name in self._names if name in self.known or name not in self._costly}
        unread = ", ".join(name for name in self._names if name not in shown)
        return f"{shown!r} and, computed when read: {unread}" if unread else repr(shown)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (self.known,)


# level, designs, wanted metrics → each design's solve, or None where it failed
SolveAll = Callable[["Level", list[dict[str, Any]], Collection[str]], list[ModelOutput | None]]


class Level(ABC):
    """One model of the hierarchy. It is sent to workers, so it must pickle."""

    name: str
    seconds: float  # nominal, for one solve
    isolated = False  # whether a solve may take its process down, and so must not run in the driver's
    local = False  # whether it stays in the driver's process unless workers are asked for
    checks = False  # whether its solves depend on a `Reduction`'s `checked` parameters too

    @abstractmethod
    def identity(self, values: Values) -> str:
        """Everything that the solve depends on. Raises `BuildError` for a design that cannot be built."""

    @abstractmethod
    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        """All that is cheap, and as much more as the wanted metrics need."""

    def prepare(self, solve: SolveAll, wanted: Collection[str]) -> None:  # noqa: B027
        """Have a job make the solves of other levels that this one learns from."""

    def covers(self, solved: ModelOutput, wanted: Collection[str]) -> bool:
        """Whether a stored solve of the same identity is enough for the wanted metrics."""
        return all(name in solved.results for name in wanted)


@dataclass(frozen=True)
class Reduction:
    """What the optimiser's surrogates model: a few smooth outputs of each solve, from which the metrics follow."""

    size: int
    # a design (its variables), its solve → the outputs (size,)
    outputs: Callable[[Values, ModelOutput], Any]
    # the designs' numbers by name, each (n,) or a scalar, and outputs (n, size) → the wanted metrics, each (n,)
    metrics: Callable[[Values, Array], dict[str, Array]]
    # The parameters on which no solve depends.
    unsolved: frozenset[str] = field(default_factory=frozenset)
    # A quicker and smoother stand-in for `metrics`, to search on.
    rough_metrics: Callable[[Values, Array], dict[str, Array]] | None = None
    # What the methods other than `auto` model, where the outputs are too many for a surrogate each.
    otherwise: "Reduction | None" = None
    # Those of the `unsolved` on which the solves of a level that `checks` do depend.
    checked: frozenset[str] = field(default_factory=frozenset)
    # designs (n, d) → the subject's margins (n, limits), where it can give them for many designs at once
    margins: Callable[[Array], Array] | None = None


class Subject(ABC):
    """Made from the study's tables, its folder and its band."""

    parameters: dict[str, Parameter]  # what can be set or varied
    given: dict[str, Any]  # those that the file sets
    default_model: str
    default_levels: tuple[str, ...]
    calibration: Any = None  # of its wound component, where the study has [calibration]

    def __init__(self, document: dict[str, Any], folder: Path, band: Band) -> None:
        self.folder, self.band = folder, band

    @abstractmethod
    def metrics(self, values: Values) -> dict[str, str]:
        """The unit of every metric that such a design has."""

    @abstractmethod
    def level(self, name: str) -> Level:
        """The built-in model of that name."""

    def traits(self, values: Values) -> Mapping[str, MetricTraits]:
        """Of those of such a design's metrics that have any."""
        return {}

    def implied(self, values: Values) -> dict[str, Any]:
        """What the parameters come to whose defaults follow from others, so that to state one changes nothing."""
        return {}

    def limits(self, written: str, values: Values, varied: Collection[str]) -> list[str]:
        """The constraints that a written one stands for, in a study that sets or varies these parameters."""
        return [written]

    def costly(self, level: Level) -> dict[str, bool]:
        """The metrics that need further solves, and whether `emdesign eval` prints each unasked."""
        return {}

    def complete(self, given: Collection[str]) -> None:  # noqa: B027
        """Raise `InputError` if the study sets or varies too few parameters."""

    def check_goals(self, wanted: Collection[str], level: Level, space: Any) -> None:  # noqa: B027
        """Raise `InputError` if a search for these metrics could profit from data that a material lacks."""

    def check(self, values: Values) -> None:  # noqa: B027
        """Raise `BuildError`, cheaply, if the design cannot be built."""

    def check_limit(self, smaller: str, larger: str) -> None:  # noqa: B027
        """Raise `InputError` if the constraint between these two expressions would not mean what it seems to."""

    def margins(self, values: Values) -> dict[str, float]:
        """The smooth limits among those that `check` holds, each of the order of 1 and negative where it is broken.

        A design that cannot be built has them too, unless it is too far gone: then some or all are missing.
        """
        return {}

    def finish(self, values: Values, solved: ModelOutput) -> ModelOutput:
        """The metrics of a design, given its solve."""
        return solved

    def evaluate(self, values: Values, level: Level) -> "Evaluation":
        solved = self.finish(values, level.solve(values, self.metrics(values)))
        metrics = Metrics(solved.results, solved.results.__getitem__, solved.results)
        return Evaluation(self, values, level, metrics, list(solved.warnings))

    def evaluate_again(self, values: Values, level: Level, solved: ModelOutput) -> "Evaluation":
        """As `evaluate`, of a design that this release has just `solved`. A subject may save itself the solve."""
        return self.evaluate(values, level)

    def network(self, values: Values, level: Level) -> Any:
        """The design's S-parameters over the band, as a `skrf.Network`."""
        raise InputError("this kind of study has no S-parameters.")

    def reduction(self, wanted: tuple[str, ...], space: Any) -> Reduction:
        traits = self.traits(space.values(space.middle))
        return Reduction(
            len(wanted),
            lambda _, solved: [as_number(solved.results[name], traits.get(name)) for name in wanted],
            lambda _, outputs: dict(zip(wanted, outputs.T, strict=True)),
        )

    def estimator(self, wanted: tuple[str, ...], space: Any) -> Estimator | None:
        """Quick formulas for the `reduction`'s outputs, if the study searches a catalogue that has any."""
        return None

    def method(self, problem: Problem, space: Any, wanted: tuple[str, ...], level: Level) -> Method | None:
        """What `auto` stands for with one objective and one level, if this subject has a method of its own."""
        return None

    def exporters(self) -> dict[str, Callable[[Values, Any, Path, str], None]]:
        """By file suffix: what writes a design, on a model, to a path, under a title."""
        return {}

    def export(self, values: Values, level: Level, path: Path, title: str, force: bool = False) -> None:
        """Write a design as the suffix of `path` says. An exporter that fails leaves nothing behind."""
        exporters = self.exporters()
        if not exporters:
            raise InputError("this kind of study has nothing to export.")
        # A build sheet is written above this layer, but belongs among the suffixes that a message offers.
        write = exporters[spelling("kind of file", path.suffix, [*exporters, ".html"])]
        check_replaceable(path, force)
        with TemporaryDirectory() as folder:
            draft = Path(folder, path.name)
            write(values, level, draft, title)
            write_file(path, draft.read_bytes(), force)


@dataclass
class Evaluation(ShownAsHtml):
    """One design, solved on one model.

    Attributes:
        metrics: A mapping from names to values in SI units. Each is computed when first read. Where `frequency` is an
            array, so is each metric that depends on it.
        warnings: What to know before trusting the numbers. Reading a metric that needs further solves may add to them.
    """

    subject: Subject = field(repr=False)
    values: Values = field(repr=False)
    level: Level = field(repr=False)
    metrics: Metrics
    warnings: list[str]

    @property
    def model(self) -> str:
        """The name of the model that solved it."""
        return self.level.name

    @property
    def design(self) -> dict[str, Any]:
        """Every number and word that the study sets, by name and in SI units."""
        return {name: value for name, value in self.values.items() if isinstance(value, int | float | str)}

    @property
    def network(self) -> Any:
        """The S-parameters for 50 Ω over the study's [band], as a `skrf.Network`."""
        return self.subject.network(self.values, self.level)
