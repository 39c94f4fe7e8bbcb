"""How the simulators use numba."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

from hfd_core.fingerprint import fingerprint

F = TypeVar("F", bound=Callable[..., Any])


def law(function: F) -> F:
    """Compile a function. Division by zero gives infinity, as in NumPy, for the solver to catch."""
    return njit(error_model="numpy", forceinline=True)(function)


def source_key(function: Callable[..., Any]) -> str:
    """A value for a cached kernel to close over, so that an edit to any law compiles it anew.

    numba's disk cache watches the kernel's own file and its closure, but not what it calls.
    """
    return fingerprint(function)
