"""How every Numba kernel is compiled."""

import hashlib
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


def cache_mark(compiled: Any) -> Path:
    """The name for a file in a kernel's cache. It changes with the algorithms, with Numba and with Python."""
    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return Path(compiled.stats.cache_path, f"compiled-{digest.hexdigest()[:16]}")
