"""How the simulators use numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def law(function: F) -> F:
    """Compile a function. Division by zero gives infinity, as in NumPy, for the solver to catch."""
    return cast(F, njit(error_model="numpy", forceinline=True)(function))
