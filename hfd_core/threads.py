"""Compiled work on all cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import joblib

from hfd_core import checks
from hfd_core.progress import progress

S = TypeVar("S")
T = TypeVar("T")


def in_threads(
    job: Callable[[S], T], items: Sequence[S], what: str, threads: int | None = None
) -> list[T]:
    """Do a job for each item, with a progress bar. By default there is a thread for each core."""
    threads = joblib.cpu_count() if threads is None else checks.whole("threads", threads)
    if threads == 1 or len(items) == 1:
        return list(progress(map(job, items), len(items), what))
    pool = ThreadPoolExecutor(threads)

    def results() -> Iterator[T]:
        context = copy_context()  # which tells the jobs that a bar is already showing
        yield from pool.map(lambda item: context.copy().run(job, item), items)

    try:
        return list(progress(results(), len(items), what))
    finally:
        pool.shutdown(cancel_futures=True)  # an interrupt must not wait for the whole batch
