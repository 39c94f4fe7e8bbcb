"""Views that a script draws in the reader's browser."""

import json
from html import escape
from importlib.resources import files
from typing import Any

from IPython.display import HTML


def scripted(name: str, scene: Any, what: str) -> HTML:
    """A box that holds the scene, and ``NAME.js``, which draws it. ``what`` names the view."""
    data = escape(json.dumps(scene))
    script = files(__package__).joinpath(f"{name}.js").read_text(encoding="utf-8")
    note = f"{what} needs scripts. In Jupyter, trust the notebook or run this cell."
    return HTML(f'<div data-hfd-{name}="{data}">{note}</div><script>{script}</script>')
