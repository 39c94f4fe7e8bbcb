"""The one progress bar."""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from multiprocessing import parent_process
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

_nested = ContextVar("nested", default=False)


def progress(items: Iterable[T], total: int | None, what: str) -> Iterator[T]:
    """Iterate, with a bar on standard error once the work has taken two seconds.

    Only the outermost bar shows, since notebooks cannot draw one beneath another, and a worker
    process shows none.
    """
    nested = _nested.get() or parent_process() is not None
    _nested.set(True)
    try:
        yield from tqdm(items, what, total, leave=False, mininterval=1, delay=2, disable=nested)
    finally:
        _nested.set(nested)
