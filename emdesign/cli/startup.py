"""Spares a short command needless work while it loads its libraries."""

import atexit
import gc
import importlib.util
import sys
import threading

# Seconds: longer than importing NumPy and SciPy takes, and too short for solves to leave much garbage.
_PAUSE = 2.0
_UNUSED_OF_NUMPY = ("f2py", "testing")


def pause_collection() -> None:
    """Imports make a great many lasting objects, which the collector would search again and again."""
    gc.disable()
    timer = threading.Timer(_PAUSE, gc.enable)
    timer.daemon = True
    timer.start()
    # At the exit, the system takes the memory back anyway. But a user's code may rely on the last pass to flush a file.
    if "--allow-code" not in sys.argv:
        atexit.register(gc.freeze)


def defer_numpys_tools() -> None:
    """SciPy reads every name of NumPy, which would load its Fortran and test tools: a tenth of an `eval`."""
    import numpy as np

    for name in _UNUSED_OF_NUMPY:
        spec = None if name in vars(np) else importlib.util.find_spec(f"numpy.{name}")
        if spec and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
