"""The one progress bar."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], total: int, what: str) -> Iterable[T]:
    """Iterate, with a bar on standard error once the work has taken two seconds."""
    return tqdm(items, total=total, desc=what, delay=2, mininterval=1, leave=False)
