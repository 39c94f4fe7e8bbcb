"""Exercises: their self-checks, and their two versions, with solutions folded away or removed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from IPython.display import Markdown, display
from nbformat import NotebookNode

SOLUTION, CHECK_KEY = "solution", "hfd_check"


def check(answer: Any, is_right: Callable[[Any], Any], hint: str) -> None:
    """A self-check. An answer of None is not tried yet, and a wrong one raises the hint."""
    if answer is not None and not is_right(answer):
        raise AssertionError(f"Not yet. {' '.join(hint.split())}")
    text = "*Not tried yet.*" if answer is None else "✓ *The check passes.*"
    display(Markdown(text), metadata={CHECK_KEY: answer is not None})


def is_exercise(source: Path) -> bool:
    return source.parent.name == "exercises"


def is_solution(cell: NotebookNode) -> bool:
    return SOLUTION in cell.metadata.get("tags", ())


def check_results(notebook: NotebookNode) -> list[bool]:
    """For each self-check of an executed notebook, whether it had an answer."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return [o.metadata[CHECK_KEY] for o in outputs if CHECK_KEY in o.get("metadata", ())]


def fold_solutions(notebook: NotebookNode) -> None:
    for cell in filter(is_solution, notebook.cells):
        if cell.cell_type == "code":
            cell.metadata.tags.append("hide-cell")
            prompts = {
                f"code_prompt_{act}": f"{act.title()} the solution" for act in ("show", "hide")
            }
            cell.metadata.setdefault("mystnb", {}).update(prompts)
        else:
            summary = "<summary>Show the explanation</summary>"
            cell.source = f'<details class="solution">{summary}\n\n{cell.source}\n\n</details>'


def remove_solutions(notebook: NotebookNode) -> None:
    """And all outputs, which would give them away."""
    notebook.cells = [cell for cell in notebook.cells if not is_solution(cell)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
