"""Building the HTML book."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from nbformat import NotebookNode

from hfd_core.book.execute import ChapterError, as_written, execute
from hfd_core.book.sources import chapters, copy_sources, read_notebook, write_notebook


def build(root: Path, output: Path, profile: str | None) -> Path:
    """Build ``output/_build/html`` from a copy of the sources, and return its front page.

    With a profile the chapters are executed first. Without, their stored outputs are used.
    """
    stage = output / "_build" / "sources"
    shutil.rmtree(stage, ignore_errors=True)
    copy_sources(root, stage)
    for name, source in chapters(root).items():
        stored = source.with_suffix(".ipynb")
        if profile is None and not stored.is_file():
            raise ChapterError(f"{name} has no stored outputs; run `hfd publish {name}`")
        notebook = (
            read_notebook(stored) if profile is None else as_written(execute(source, profile))
        )
        staged = stage / source.relative_to(root)
        staged.unlink()
        write_notebook(_with_alternative_text(notebook), staged.with_suffix(".ipynb"))

    for stale in ("html", ".doctrees"):
        shutil.rmtree(output / "_build" / stale, ignore_errors=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--path-output", str(output), "--warningiserror", "--keep-going", "--quiet"]
    utf8 = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(
        [*command, str(stage), *options], env=utf8, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise RuntimeError(f"the site did not build; Sphinx's warnings are errors:\n{done.stderr}")
    return output / "_build" / "html" / "index.html"


def _with_alternative_text(notebook: NotebookNode) -> NotebookNode:
    """Move each figure's description from its output, where Jupyter reads it, to its cell."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell.metadata["mystnb"] = {"image": {"alt": alt}}
    return notebook
