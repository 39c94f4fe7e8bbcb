"""Where the project's files are, and how they are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import platformdirs


def book_root(*, shipped: bool = False) -> Path:
    """The folder that holds ``_toc.yml``, ``book/`` and ``data/``.

    That is the nearest one at or above the working directory, so that a reader's own copy wins.
    Failing that, or with ``shipped``, it is the checkout or the copy inside the installed package.
    """
    package = Path(__file__).resolve().parent
    nearby = [] if shipped else [Path.cwd(), *Path.cwd().parents]
    for folder in [*nearby, package / "_sources", package.parent]:
        if (folder / "_toc.yml").is_file() and (folder / "book").is_dir():
            return folder
    raise FileNotFoundError(f"the book's sources are missing from {package}; reinstall the package")


def cache_root() -> Path:
    """The folder that ``HFD_CACHE`` names, or else ``hfd`` in the user's cache."""
    folder = os.environ.get("HFD_CACHE") or platformdirs.user_cache_dir("hfd", False)
    return Path(folder).expanduser()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes ``path`` only when the writing has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
