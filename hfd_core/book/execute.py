"""Executing chapters with papermill, and publishing the full profile."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, from_dict
from traitlets.config import Config

from hfd_core import checks
from hfd_core.book import parameters
from hfd_core.book.chapter import PROFILES, RESULTS_KEY
from hfd_core.book.exercises import check_results, is_exercise, is_solution
from hfd_core.book.sources import code_hash, read_source, results_file, write_notebook
from hfd_core.files import atomic

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class ChapterError(RuntimeError):
    """A cell of a chapter failed."""


def execute(
    source: Path, profile: str, given: Mapping[str, Any] | None = None, show_progress: bool = True
) -> NotebookNode:
    """Run a chapter in a new kernel. Returns it with its outputs, less logs and progress bars."""
    notebook = read_source(source)
    try:
        chosen = parameters.resolve(notebook, {"profile": profile, **(given or {})})
    except (ValueError, SyntaxError) as error:
        raise ValueError(f"{source.stem}: {error}") from None
    checks.one_of("profile", chosen["profile"], PROFILES)
    if is_exercise(source):
        chosen["profile"] = "quick"  # they have no other size
    metadata = from_dict({**notebook.metadata, "kernelspec": KERNEL})
    notebook.metadata = from_dict(metadata)
    for name in ("HFD_DATA", "HFD_CACHE"):  # the kernel starts in the chapter's folder
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).expanduser().resolve())
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            chosen,
            cwd=source.parent,
            progress_bar=show_progress and {"desc": source.stem},
            stderr_file=sys.stderr if show_progress else None,
            config=Config(KernelManager={"transport_encryption": "auto"}),
        )
    except papermill.PapermillExecutionError as error:
        raise ChapterError(
            f"the chapter {source.stem} failed in this cell:\n\n{error.source}\n\n"
            f"{error.ename}: {error.evalue}"
        ) from error
    except DeadKernelError as error:
        raise ChapterError(
            f"the kernel of the chapter {source.stem} died, perhaps for lack of memory; "
            "run it again to resume from the cache"
        ) from error

    if any(map(is_solution, notebook.cells)) and not all(check_results(notebook)):
        raise ChapterError(f"the solutions of {source.stem} leave a self-check without an answer")

    # Papermill's notes hold times and paths, which would change the file on every run.
    notebook.metadata = from_dict({**metadata, "language_info": notebook.metadata.language_info})
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags = cell.metadata.get("tags")
        cell.metadata = from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def as_written(notebook: NotebookNode) -> NotebookNode:
    """Without the cell that papermill adds, so that the cells are those of the source."""
    kept = [c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", ())]
    return from_dict({**notebook, "cells": kept})


def publish(source: Path, root: Path) -> None:
    """Run the full profile, then replace the chapter's notebook and its ``data/results`` file."""
    commit = _commit(root)
    notebook = as_written(execute(source, "full"))
    records = [
        output.metadata[RESULTS_KEY]
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if RESULTS_KEY in output.get("metadata", ())
    ]
    if not records:
        raise ChapterError(f"the chapter {source.stem} must end by calling Chapter.finish")
    results = {"commit": commit, "code_sha256": code_hash(notebook), **records[-1]}
    write_notebook(notebook, source.with_suffix(".ipynb"))
    source.touch()  # jupytext refuses to open a notebook that is newer than its source
    with atomic(results_file(root, source)) as partial:
        text = json.dumps(results, indent=1, ensure_ascii=False, allow_nan=False)
        partial.write_text(text + "\n", encoding="utf-8", newline="\n")


def _commit(root: Path) -> str | None:
    try:
        found = subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):  # a copy from `hfd init` need not be in git
        return None
    return found.stdout.decode().strip()
