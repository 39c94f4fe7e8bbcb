"""Building the HTML book."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import psutil
from nbformat import NotebookNode

from hfd_core.book import launch, scorecard
from hfd_core.book.execute import ChapterError, as_written, execute
from hfd_core.book.exercises import fold_solutions
from hfd_core.book.sources import chapters, copy_sources, read_notebook, write_notebook
from hfd_core.progress import progress

BYTES_FOR_A_CHAPTER = 3.5e9  # in the quick profile


def build(root: Path, output: Path, profile: str | None) -> Path:
    """Build ``output/_build/html`` from a copy of the sources, and return its front page.

    With a profile the chapters are executed first. Without, their stored outputs are used.
    """
    stage = output / "_build" / "sources"
    shutil.rmtree(stage, ignore_errors=True)
    copy_sources(root, stage)
    installable = (root / "pyproject.toml").is_file()  # a copy from `hfd init` is not
    package = launch.turn_on_buttons(stage) if installable else None
    _write_scorecard(root, stage / "book" / "_generated")
    sources = chapters(root)
    notebooks = _stored(sources) if profile is None else _executed(list(sources.values()), profile)
    for source, notebook in notebooks.items():
        _add_alternative_text(notebook)
        fold_solutions(notebook)
        if package:
            launch.add_install_cell(notebook, package)
        notebook.metadata.pop("jupytext", None)  # a download has no .py twin
        staged = stage / source.relative_to(root)
        staged.unlink()
        write_notebook(notebook, staged.with_suffix(".ipynb"))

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


def _stored(sources: dict[str, Path]) -> dict[Path, NotebookNode]:
    for name, source in sources.items():
        if not source.with_suffix(".ipynb").is_file():
            raise ChapterError(f"{name} has no stored outputs; run `hfd publish {name}`")
    return {source: read_notebook(source.with_suffix(".ipynb")) for source in sources.values()}


def _executed(sources: list[Path], profile: str) -> dict[Path, NotebookNode]:
    """A quick chapter often leaves cores idle, so several run at once if memory allows."""
    room = int(psutil.virtual_memory().available // BYTES_FOR_A_CHAPTER)
    at_once = min(joblib.cpu_count(), room, len(sources)) if profile == "quick" else 1
    if at_once < 2:
        return {source: as_written(execute(source, profile)) for source in sources}

    def job(source: Path) -> tuple[Path, NotebookNode]:
        return source, as_written(execute(source, profile, show_progress=False))

    longest_first = sorted(sources, key=lambda source: -source.stat().st_size)
    running = joblib.Parallel(at_once, return_as="generator_unordered", batch_size=1)
    done = running(map(joblib.delayed(job), longest_first))
    return dict(progress(done, len(sources), "chapters"))


def _write_scorecard(root: Path, folder: Path) -> None:
    """The front page's figure and the download. A paper that is not yet published is left out."""
    claims = scorecard.all_claims(root, strict=False)
    folder.mkdir(exist_ok=True)
    (folder / "claims.csv").write_bytes(scorecard.claims_csv(claims))
    figure = scorecard.overview(claims, book="", scorecard="beyond/scorecard.html")
    (folder / "overview.html").write_text(figure, encoding="utf-8")


def _add_alternative_text(notebook: NotebookNode) -> None:
    """Move each figure's description from its output, where Jupyter reads it, to its cell."""
    for cell in notebook.cells:
        about = (output.get("metadata", {}) for output in cell.get("outputs", ()))
        texts = [text for entry in about if (text := entry.get("image/png", {}).get("alt"))]
        if texts:  # a cell can hold only one
            alt = texts[0] if len(texts) == 1 else "A figure, which its caption describes."
            cell.metadata["mystnb"] = {"image": {"alt": alt}}
