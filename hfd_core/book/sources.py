"""The chapters as files: finding, reading and copying them."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode

from hfd_core import checks
from hfd_core.book.exercises import is_exercise, remove_solutions
from hfd_core.files import atomic, book_root

TOP_LEVEL = ("_config.yml", "_toc.yml", "LICENSE", "book", "data")
_LITTER = shutil.ignore_patterns(".*", "__pycache__")


def _listed_files(entry: Any) -> list[str]:
    if isinstance(entry, dict):
        return ([entry["file"]] if "file" in entry else []) + _listed_files(list(entry.values()))
    if isinstance(entry, list):
        return [name for item in entry for name in _listed_files(item)]
    return []


def chapters(root: Path) -> dict[str, Path]:
    """Each chapter's name and ``.py`` source, in the order of the table of contents.

    A name that is already taken gets its folder in front, as in ``exercises/fair_evaluation``.
    """
    found: dict[str, Path] = {}
    try:
        contents = yaml.safe_load((root / "_toc.yml").read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{root / '_toc.yml'} is not valid YAML: {error}") from None
    for name in _listed_files(contents):
        source = (root / name).with_suffix(".py")
        if source.is_file():
            taken = source.stem in found
            found[f"{source.parent.name}/{source.stem}" if taken else source.stem] = source
    return found


def find_chapter(chapter: str) -> Path:
    """The file of a chapter given by its name or by its path."""
    path = Path(chapter)
    if path.suffix in (".py", ".ipynb") and path.is_file():
        return path.resolve()
    known = chapters(book_root())
    checks.one_of("chapter", chapter, known)
    return known[chapter]


def results_file(root: Path, source: Path) -> Path:
    """An exercise has its chapter's name, so its results have a folder of their own."""
    folder = "exercises" if is_exercise(source) else ""
    return root / "data" / "results" / folder / f"{source.stem}.json"


def read_notebook(path: Path) -> NotebookNode:
    """A ``.py`` or ``.ipynb`` file as a notebook."""
    try:
        return jupytext.reads(path.read_text(encoding="utf-8-sig"), fmt=path.suffix)
    except ValueError as error:
        raise ValueError(f"{path} cannot be read as a notebook in UTF-8: {error}") from None


def cells(notebook: NotebookNode) -> list[tuple[str, str, list[str] | None]]:
    """What the two files of a pair have in common."""
    return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]


def read_source(source: Path) -> NotebookNode:
    """A chapter to execute. Edits that only its notebook has are neither ignored nor replaced."""
    notebook, twin = read_notebook(source), source.with_suffix(".ipynb")
    newer = twin.is_file() and twin.stat().st_mtime > source.stat().st_mtime
    if newer and cells(read_notebook(twin)) != cells(notebook):
        raise ValueError(
            f'{twin.name} has edits that {source.name} lacks; run `jupytext --sync "{twin}"`'
        )
    return notebook


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def code_hash(notebook: NotebookNode) -> str:
    """A digest of the code cells alone, so that prose can change without a new run."""
    code = "\0".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    return hashlib.sha256(code.encode()).hexdigest()


def copy_sources(root: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in TOP_LEVEL:
        if (root / name).is_dir():
            shutil.copytree(root / name, target / name, ignore=_LITTER)
        elif (root / name).is_file():
            shutil.copyfile(root / name, target / name)
    for source in (target / "book").rglob("*.py"):
        source.touch()  # jupytext refuses to open a notebook that is newer than its source


def init(target: Path, student: bool = False) -> None:
    """Copy the book out of the package into a folder that has none of its files yet.

    A student's copy has exercises without solutions or outputs.
    """
    clashes = [name for name in TOP_LEVEL if (target / name).exists()]
    if clashes:
        raise FileExistsError(f"{target} already has {', '.join(clashes)}; choose another folder")
    root = book_root(shipped=True)
    if any(target.resolve().is_relative_to(root / name) for name in TOP_LEVEL):
        raise ValueError(
            f"{target} lies inside the sources that it would copy; choose another folder"
        )
    copy_sources(root, target)
    for source in filter(is_exercise, chapters(target).values() if student else ()):
        notebook = read_notebook(source)
        remove_solutions(notebook)
        write_notebook(notebook, source.with_suffix(".ipynb"))
        jupytext.write(notebook, source, fmt="py:percent")
