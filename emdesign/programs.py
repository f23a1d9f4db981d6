"""Runs another program, without a shell, so that nothing that it starts outlives it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import which
from tempfile import TemporaryFile

from emdesign.errors import SolveError
from emdesign.time_limits import current_deadline, end_descendants, spared

# Waits until its input closes, which happens however our process ends, and then kills its own process group.
_GUARD = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
# Windows hands a batch file's arguments to cmd.exe, which reads these as commands, and has no sure way to quote them.
_BATCH_SUFFIXES, _BATCH_SPECIALS = (".bat", ".cmd"), '"%!^&|<>\r\n'


def find_program(name: str, folder: Path) -> str | None:
    """The whole path of a program in `folder` or on the PATH.

    Windows starts `solver.bat` only by that whole name, though it is typed as `solver`.
    """
    found = which(name, path=folder) or which(name)
    return found and str(Path(found).absolute())


def run_program(words: Sequence[str], folder: Path, time_limit: float | None = None) -> tuple[int, str]:
    """The exit status, and all that was printed.

    Args:
        words: the program and its arguments.
        folder: where it runs.
        time_limit: seconds after which `subprocess.TimeoutExpired` is raised. The solve's own limit holds as well.
    """
    _check_batch_arguments(words)
    with TemporaryFile("w+", errors="replace") as log, _process_group() as group:
        try:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env=os.environ,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=group,
            )
        except OSError as error:
            raise SolveError(f"{words[0]} could not be started: {error.strerror}.") from error
        try:
            status = _wait(process, time_limit)
        finally:
            if process.poll() is None:
                # By descent, since Windows has no groups, and `timeout` and `mpirun` put their children in new ones.
                end_descendants(process.pid)
                process.kill()
                process.wait()
        log.seek(0)
        return status, log.read()


def _wait(process: subprocess.Popen[bytes], time_limit: float | None) -> int:
    deadline = current_deadline.get()
    if deadline is None:
        return process.wait(time_limit)
    left = deadline.end - time.monotonic()
    if time_limit is not None and time_limit < left:
        return process.wait(time_limit)
    try:
        return process.wait(left)
    except subprocess.TimeoutExpired:
        raise deadline.error from None


@contextmanager
def _process_group() -> Iterator[int | None]:
    """A new process group, whose members are killed when the block ends or this process dies."""
    if sys.platform == "win32":
        yield None
        return
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0) as guard:
        spared.add(guard.pid)
        try:
            yield guard.pid
        finally:
            # A process that was forked meanwhile may hold the pipe open, so a line is sent too.
            guard.communicate(b"\n")
            spared.discard(guard.pid)


def _check_batch_arguments(words: Sequence[str]) -> None:
    if not words[0].casefold().endswith(_BATCH_SUFFIXES):
        return
    for word in words:
        if special := set(word) & set(_BATCH_SPECIALS):
            raise SolveError(
                f"a batch file cannot be given {word!r}: Windows would read {min(special)!r} as part of a command. "
                "Pass the value in the template."
            )
