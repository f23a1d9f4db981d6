"""The one guarded way into gmsh, which is a single global state and is not thread-safe."""

import ctypes
import json
import locale
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from emdesign.errors import SolveError

LIBRARIES = "libglu1-mesa libgl1 libxrender1 libxcursor1 libxft2 libxinerama1 libgomp1"
QUIET = {"General.Terminal": 0, "General.NumThreads": 1, "General.AbortOnError": 2}
# The sizes of all 3D meshes are set for Delaunay's algorithm. gmsh 5 has another by default, which makes a third fewer
# tetrahedra of the same sizes and doubles their error.
_DELAUNAY = {"Mesh.Algorithm3D": 1}
TRIANGLE, TETRAHEDRON, QUADRATIC_TRIANGLE = 2, 4, 9  # gmsh's types of element

_INSTALL = (
    "this needs gmsh to make a mesh, and gmsh is not installed. Run: pip install gmsh. "
    "On Arm Linux, which pip has no gmsh for, run: conda install -c conda-forge python-gmsh, or on Debian 13 or later: "
    "sudo apt-get install python3-gmsh (and make your environment with --system-site-packages). "
    "The models analytic and fe2.5d need no mesh."
)
# A line of an options file, and the quote that opens a text. Colours, which have a second dot, change no mesh.
_OPTION_LINE = re.compile(r'(?m)^((?:Geometry|Mesh)\.\w+) = ("?)(?!.*\(read-only\)$)')
_PRINT_DEFAULTS = """
import json, sys
sys.path.insert(0, sys.argv[1])
import gmsh
gmsh.initialize(readConfigFiles=False)
texts = json.loads(sys.argv[2])
print(json.dumps({n: gmsh.option.getString(n) if text else gmsh.option.getNumber(n) for n, text in texts}))
"""

_lock = threading.RLock()


@contextmanager
def gmsh_session(options: Mapping[str, float] | None = None) -> Iterator[Any]:
    """The gmsh module with an empty model, these options and otherwise its defaults. Its errors become `SolveError`.

    gmsh is left as it was found: stopped, or with the user's own current model and options.
    """
    gmsh = _import_gmsh()
    with _lock, ExitStack() as undo:
        # gmsh reads numbers by the process's locale, and changes that as it starts.
        undo.callback(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        locale.setlocale(locale.LC_NUMERIC, "C")
        if gmsh.isInitialized():
            _set_aside_users_session(gmsh, undo)
        else:
            gmsh.initialize(readConfigFiles=False, interruptible=False)
            undo.callback(gmsh.finalize)
            _restore_search_paths()
            _ignore_broken_pipes_again()
        _set_options(gmsh, {**QUIET, **_DELAUNAY, **(options or {})}, undo)
        gmsh.model.add("emdesign")
        undo.callback(gmsh.model.remove)
        try:
            yield gmsh
        except Exception as error:
            if type(error) is not Exception:  # gmsh raises only the bare class
                raise
            raise SolveError(f"gmsh failed: {error}") from error


@contextmanager
def silenced() -> Iterator[None]:
    """OpenCASCADE prints its statistics to the process's standard output, where they would spoil JSON."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def _import_gmsh() -> Any:
    try:
        import gmsh
    except ImportError:
        raise SolveError(_INSTALL) from None
    except OSError as error:
        raise SolveError(
            f"gmsh cannot load its system libraries ({error}). Install them with: sudo apt-get install {LIBRARIES}"
        ) from error
    return gmsh


def _set_options(gmsh: Any, options: Mapping[str, float | str], undo: ExitStack) -> None:
    for name, value in options.items():
        if isinstance(value, str):
            undo.callback(gmsh.option.setString, name, gmsh.option.getString(name))
            gmsh.option.setString(name, value)
        else:
            undo.callback(gmsh.option.setNumber, name, gmsh.option.getNumber(name))
            gmsh.option.setNumber(name, value)


def _set_aside_users_session(gmsh: Any, undo: ExitStack) -> None:
    """Bring all that decides a mesh to its default, until `undo` closes.

    `gmsh.option.restoreDefaults` cannot serve: it resets the user's views, and deletes their configuration files.
    """
    _set_options(gmsh, QUIET, undo)
    undo.callback(gmsh.model.setCurrent, gmsh.model.getCurrent())
    with TemporaryDirectory() as folder:
        changes = Path(folder) / "changes.opt"
        gmsh.write(str(changes))  # It lists the options that differ from their defaults.
        changed = _OPTION_LINE.findall(changes.read_text(encoding="utf-8", errors="replace"))
    if changed:
        _set_options(gmsh, _defaults(str(Path(gmsh.__file__).parent), tuple(changed)), undo)
    # All models share one bounding box, whose size scales tolerances and the default size of elements.
    corners = [[gmsh.option.getNumber(f"General.{end}{axis}") for axis in "XYZ"] for end in ("Min", "Max")]
    undo.callback(_set_bounding_box, gmsh, corners)
    _set_bounding_box(gmsh, [[0, 0, 0], [3**-0.5] * 3])  # a diagonal of 1, as when gmsh starts


@cache
def _defaults(gmsh_folder: str, options: tuple[tuple[str, str], ...]) -> dict[str, float | str]:
    """Of pairs of a name and whether it holds text. Only a gmsh that has just started, in a new process, can tell."""
    words = [sys.executable, "-P", "-c", _PRINT_DEFAULTS, gmsh_folder, json.dumps(options)]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SolveError(f"gmsh's default options could not be read: {done.stderr.strip()[-300:]}")
    return json.loads(done.stdout.splitlines()[-1])


def _set_bounding_box(gmsh: Any, corners: list[list[float]]) -> None:
    """The box is that of the model that was synchronised last."""
    gmsh.model.add("emdesign")
    for corner in corners:
        gmsh.model.geo.addPoint(*corner)
    gmsh.model.geo.synchronize()
    gmsh.model.remove()


def _restore_search_paths() -> None:
    """As it starts, gmsh adds to these behind Python's back, and the user's child processes would inherit that."""
    for name in ("PATH", "PYTHONPATH"):
        if name in os.environ:
            os.putenv(name, os.environ[name])
        else:
            os.unsetenv(name)


def _ignore_broken_pipes_again() -> None:
    """gmsh lets SIGPIPE kill the process, so that any closed socket would end a notebook or a cluster's worker.

    `signal.signal` works only in the main thread, and Dask solves in another.
    """
    if hasattr(signal, "SIGPIPE") and signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN:
        ctypes.pythonapi.PyOS_setsig(int(signal.SIGPIPE), ctypes.c_void_p(int(signal.SIG_IGN)))
