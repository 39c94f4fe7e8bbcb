"""The one progress bar."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextvars import ContextVar
from multiprocessing import parent_process
from threading import Event
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

_nested = ContextVar("nested", default=False)
abandoned: ContextVar[tuple[Event, ...]] = ContextVar("abandoned", default=())


def progress(items: Iterable[T], total: int | None, what: str) -> Iterator[T]:
    """Iterate, with a bar on standard error once the work has taken two seconds.

    Only the outermost bar shows, since notebooks cannot draw one beneath another, and a worker
    process shows none. In a thread whose work is ``abandoned``, the next item is an error.
    """
    nested = _nested.get() or parent_process() is not None
    _nested.set(True)
    try:
        for item in tqdm(items, what, total, leave=False, mininterval=1, delay=2, disable=nested):
            if any(event.is_set() for event in abandoned.get()):
                raise CancelledError
            yield item
    finally:
        _nested.set(nested)
