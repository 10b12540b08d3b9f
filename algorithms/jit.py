"""How every Numba kernel is compiled."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
# A call would go to one copy of a kernel in the process that compiled it, and to another in those that load it. The
# copies may order their sums differently, so the first run would differ from the rest in the last digits.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk.

    A kernel calls only kernels of its own file: Numba's cache does not notice a change in another one.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError as error:  # nothing is compiled yet, so this is Numba finding no place for its cache
        raise PermissionError(
            "compiled kernels cannot be kept, since the package and the home folder are read-only: "
            "set NUMBA_CACHE_DIR to a folder that you can write"
        ) from error


def load_compiler() -> None:
    """Import the rest of Numba now. Otherwise the first kernel does, even if it is cached."""
    cpu_target.target_context.refresh()


def is_cached(compiled: Any) -> bool:
    """Whether a kernel has been compiled for this Python since its file last changed."""
    source = Path(compiled.py_func.__code__.co_filename)
    pattern = f"{source.stem}.{compiled.__name__}-*.py{sys.version_info.major}{sys.version_info.minor}*.nbi"
    indexes = Path(compiled.stats.cache_path).glob(pattern)
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)
