"""Fitting in other processes, and on other machines."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from hfd_core import checks


@contextmanager
def in_workers(processes: int = 2) -> Iterator[None]:
    """Run the experiments in this block in worker processes, of up to 1.5 GB each.

    XLA never frees what it compiles, about 40 MB for each architecture. joblib replaces a worker
    that has grown by 300 MB, so here any number of architectures fits in the same memory.
    """
    count = checks.whole("processes", processes, 2)  # joblib starts no worker for one
    with warnings.catch_warnings(), joblib.parallel_config(n_jobs=count):
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to a Dask scheduler, if there is one."""
    if scheduler is None:
        yield
        return
    checks.instance("scheduler", scheduler, str, 'an address such as "tcp://127.0.0.1:8786"')
    try:
        from distributed import Client
    except ImportError:
        raise ImportError('a scheduler needs Dask: pip install "hfd-core[dask]"') from None
    with Client(scheduler, timeout=10), joblib.parallel_config("dask", n_jobs=-1):
        yield
