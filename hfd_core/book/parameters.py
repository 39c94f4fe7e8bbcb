"""A notebook's parameters, and turning text from the command line into their types."""

import ast
from collections.abc import Mapping
from typing import Any

from nbformat import NotebookNode

from hfd_core import checks

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def declared(notebook: NotebookNode) -> dict[str, Any]:
    """The names and defaults in the cell that is tagged ``parameters``."""
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    if len(cells) != 1:
        raise ValueError(f"a chapter needs one cell tagged 'parameters', got {len(cells)}")
    defaults = {}
    for line in ast.parse(cells[0].source).body:
        match line:
            case (
                ast.Assign(targets=[ast.Name(name)], value=ast.expr() as value)
                | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
            ):
                defaults[name] = _literal(value)
    return defaults


def resolve(notebook: NotebookNode, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given parameters, with text turned into the type of each one's default."""
    defaults = declared(notebook)
    for name in given:
        checks.one_of("parameter", name, defaults)
    return {
        name: _convert(name, value, defaults[name]) if isinstance(value, str) else value
        for name, value in given.items()
    }


def _literal(source: str | ast.expr) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError):
        return None


def _convert(name: str, text: str, default: Any) -> Any:
    if isinstance(default, bool):
        checks.one_of(f"value of {name}", text.lower(), _TRUTH)
        return _TRUTH[text.lower()]
    if isinstance(default, str):
        return text
    value = _literal(text)
    if default is None:  # no type to go by
        value = {"true": True, "false": False}.get(text.lower(), value)
        return text if value is None and text != "None" else value
    if isinstance(default, float) and type(value) is int:
        return float(value)
    if isinstance(default, list | tuple) and isinstance(value, list | tuple):
        return list(value)  # papermill would pass a tuple as text
    if type(value) is not type(default):
        raise ValueError(
            f"{name} must be of type {type(default).__name__}, like {default!r}, got {text!r}"
        )
    return value
