"""What a Python program calls. The command line is a thin layer over this. Plain numbers are in SI units."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from emdesign import report
from emdesign.errors import InputError, unknown
from emdesign.study import document
from emdesign.study.changes import changed
from emdesign.study.definition import Definition
from emdesign.study.parameters import as_written, parameters_of, spelling
from emdesign.study.settings import OptimizeSettings, SweepSettings
from emdesign.study.subject import Evaluation
from emdesign.threads import one_thread
from emdesign.writing import check_replaceable

if TYPE_CHECKING:
    import pandas as pd

    from emdesign.jobs.bench import Proposal
    from emdesign.jobs.comparison import Comparison
    from emdesign.jobs.result import Result
    from emdesign.jobs.solving import Options
    from emdesign.jobs.sweep import Sweep

Place = str | os.PathLike[str]
Done = TypeVar("Done", "Result", "Sweep", "Comparison")


def load_study(
    study: Place | Mapping[str, Any],
    changes: Mapping[str, Any] | Iterable[tuple[str, Any]] = (),
    *,
    allow_code: bool = False,
) -> "Study":
    """Read and check a study.

    Args:
        study: A study file, the name of a bundled study, or a dictionary of a study's tables.
        changes: What `--set` gives, written as in the file: `{"wire_radius": "2 mm", "optimize.seed": 3}`.
        allow_code: Let the study's models run the commands and Python code that they name.

    Returns:
        The study, with nothing solved yet.

    Raises:
        InputError: If the study is wrong. The message names the file, the key and the right form.
    """
    if isinstance(study, Mapping):
        path, tables = Path("study"), document.as_document(study)
    else:
        path, tables = document.load(os.fspath(study))
    with document.naming(path):
        tables = changed(tables, changes.items() if isinstance(changes, Mapping) else changes)
    return Study(Definition(tables, path, allow_code))


class Study:
    """A component or a filter, with its operating point, variables and goals. `load_study` makes one.

    Plain numbers are in SI units, with angles in radians and temperatures in °C. A text with a unit, such as "2 mm",
    works too. Nothing is written to disk, or read from an earlier call, unless `out` names a folder.
    """

    def __init__(self, definition: Definition) -> None:
        self.definition = definition

    def __repr__(self) -> str:
        return f"<Study {self.definition.title!r}>"

    @property
    def metrics(self) -> dict[str, str]:
        """The SI unit of each metric that the study's designs have, by the metric's name."""
        return dict(self.definition.metrics)

    def evaluate(self, model: Any = None, **design: Any) -> Evaluation:
        """Solve one design.

        Args:
            model: Such as "fe2d:fine", or a function from a design to its metrics, both dictionaries in SI units.
                By default, the quickest model that is right for the component.
            **design: The values that differ from the study's. `frequency` may be an array of up to 100,001 values.
                A variable that has no value takes the middle of its range, with a warning.

        Returns:
            The design's metrics and warnings.

        Raises:
            BuildError: If the design cannot be built, or the model cannot take it.
            SolveError: If the solve fails, or misses its own checks.
        """
        study = self.definition
        try:
            level = study.level(model)
            given = {spelling("name", key, study.space.parameters) for key in design}
            unset = {name: value for name, value in study.middle.items() if name not in given}
            with one_thread(level.seconds):
                evaluation = study.subject.evaluate(study.space.values(unset | design), level)
        except InputError as error:
            raise document.named(error, study.path) from None
        if unset:
            evaluation.warnings.append(f"With no value given, the middle of the range is used for {', '.join(unset)}.")
        return evaluation

    def run(self, **options: Any) -> "Result":
        """Find the best design, as the study's [optimize] table asks.

        Args:
            **options: Keys of [optimize], such as `seed`, `budget` and `models`; dimensions to fix; and how to work.
                `out` is a folder for the ledger and the report, and a run that was cut short resumes there. `jobs`
                is the number of worker processes, and `scheduler` the address of a Dask cluster's. `progress` is
                called with the designs done, their total or None, and a remark. `force` replaces files in `out` that
                emdesign did not write.

        Returns:
            The best design and its metrics. If no design is feasible, the closest one, with `feasible` false.
        """
        from emdesign.jobs.optimisation import run

        how, changes = _split(options)
        return _reported(partial(run, self._with("optimize", OptimizeSettings, changes)), how, report.FILE)

    def sweep(self, table: Any = None, **options: Any) -> "pd.DataFrame":
        """Solve many designs.

        Args:
            table: The designs, in place of a plan: a CSV file, a DataFrame or a list of dictionaries.
            **options: As for `run`, but with the keys of [sweep], such as `plan`, `points` and `model`.

        Returns:
            A row for each model and design, with the variables and metrics in the SI units that `attrs["units"]`
            names. A design that failed has no metrics, and the cause under `failure`.
        """
        if table is not None:
            options["table"] = str(Path(table).resolve()) if isinstance(table, str | os.PathLike) else table
        return self.swept(**options).table

    def swept(self, **options: Any) -> "Sweep":
        """As `sweep`, but with the counts of solves, the warnings and the files' paths beside the table."""
        from emdesign.jobs.sweep import sweep

        how, changes = _split(options)
        return _reported(partial(sweep, self._with("sweep", SweepSettings, changes)), how, report.FILE)

    def compare(self, models: Iterable[Any] = (), points: int | None = None, **options: Any) -> "Comparison":
        """Solve one sample of designs on several models, and judge them against the last.

        Args:
            models: Their names, the most accurate last. By default, those of [optimize].
            points: The designs in the sample. By default, 10 for each variable and 10 more.
            **options: `out`, `jobs`, `scheduler`, `progress` and `force`, as for `run`.

        Returns:
            Each model's cost and errors, and how much each variable matters.
        """
        from emdesign.jobs.comparison import compare

        how, others = _split(options)
        if others:
            raise unknown("option", next(iter(others)), vars(how))
        listed = [models] if isinstance(models, str) else list(models)
        return _reported(partial(compare, self.definition, models=listed, points=points), how, report.COMPARISON_FILE)

    def export(self, path: Place, model: Any = None, *, force: bool = False, **design: Any) -> Path:
        """Write one design for another program.

        Args:
            path: Its suffix says what to write: Touchstone (.s2p, .s4p), a SPICE subcircuit (.cir), solids (.step),
                the field (.vtu), a script for FEMM (.lua), or a build sheet (.html).
            model: As for `evaluate`.
            force: Replace a file that emdesign did not write, or that has been edited since.
            **design: As for `evaluate`.

        Returns:
            The file's path.
        """
        study, target = self.definition, Path(path)
        with document.naming(study.path):
            if not target.parent.is_dir() or target.is_dir():
                raise InputError(f"{target} cannot be written: name a file in a folder that exists.")
            level = study.level(model)
            with one_thread(level.seconds):
                values = study.space.values(study.middle | design)
                if target.suffix.casefold() == ".html":
                    from emdesign.report import write_sheet

                    write_sheet(study.subject.evaluate(values, level), study.title, target, force)
                else:
                    study.subject.export(values, level, target, study.title, force)
        return target

    def ask(self, out: Place, count: int = 1) -> "Proposal":
        """Propose the next designs to build and measure, or to solve in another program.

        Args:
            out: The folder that holds what has been told so far, and gets the form to fill in.
            count: How many designs to propose at once.

        Returns:
            The designs, the path of their form, and the best result told so far.
        """
        from emdesign.jobs import bench

        return bench.ask(self.definition, Path(out), count)

    def tell(self, out: Place, form: Place | None = None, **result: Any) -> int:
        """Record results that were measured, or solved in another program.

        Args:
            out: The folder of `ask`.
            form: A filled-in form.
            **result: In place of a form, one result: the variables, with the metrics or a `failure`.

        Returns:
            How many results were recorded.
        """
        from emdesign.jobs import bench

        study = self.definition
        told = [bench.told_by_name(study, result)] if form is None else bench.told_in_table(study, Path(form))
        bench.tell(study, Path(out), told)
        return len(told)

    def _with(self, table: str, settings: type, changes: Mapping[str, Any]) -> Definition:
        """The study with keys of one of its tables changed, or dimensions fixed."""
        study = self.definition
        keys = parameters_of(settings)
        written = []
        with document.naming(study.path):
            for key, value in changes.items():
                meant = "model" if (table, key) == ("sweep", "models") else key
                name = spelling("option", meant, [*keys, *study.space.parameters])
                if value is None and name != "core":  # None leaves a key as it is, but as a core it is air.
                    continue
                if name in keys:
                    written.append((f"{table}.{name}", as_written(value, keys[name].unit)))
                else:
                    written.append((name, as_written(value, study.space.parameters[name].unit)))
        if not written:
            return study
        return Definition(changed(study.document, written), study.path, study.allow_code, like=study)


def _split(options: dict[str, Any]) -> tuple["Options", dict[str, Any]]:
    """The options that say how to work, and the others."""
    from emdesign.jobs.solving import Options

    how = {field.name: options[field.name] for field in fields(Options) if field.name in options}
    if how.get("out") is not None:
        how["out"] = Path(how["out"])
    return Options(**how), {name: value for name, value in options.items() if name not in how}


def _reported(job: Callable[["Options"], Done], options: "Options", file: str) -> Done:
    """Do a job and, if it has an output folder, write its report there. A file in the way is refused beforehand."""
    if options.out is None:
        return job(options)
    check_replaceable(options.out / file, options.force)
    done = job(options)
    done.report = report.write_report(done, options.out / file, options.force)
    return done
