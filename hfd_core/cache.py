"""The disk cache for fits and simulations."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from hfd_core.files import atomic, cache_root
from hfd_core.fingerprint import fingerprint

P = ParamSpec("P")
T = TypeVar("T")


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a function's results on disk, by its arguments and all the code that it runs.

    Entries appear whole or not at all, so a run may be killed, and two may run at once.
    """

    @wraps(function)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        key = fingerprint(function, args, sorted(kwargs.items()))
        path = cache_root() / "results" / f"{key}.pickle"
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # absent or cut short
            return pickle.loads(path.read_bytes())
        result = function(*args, **kwargs)
        # Windows refuses to replace an entry that another process has just written and opened.
        with suppress(PermissionError), atomic(path) as partial:
            partial.write_bytes(pickle.dumps(result))
        return result

    return lookup
