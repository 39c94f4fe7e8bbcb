"""Colab and Binder buttons, which appear once ``_config.yml`` names a repository on GitHub."""

import re
from pathlib import Path

import yaml
from nbformat import NotebookNode, v4

BRANCH = "notebooks"  # to which the GitHub workflow pushes the staged sources

INSTALL = """from importlib.util import find_spec

if find_spec("hfd_core") is None:  # as on Colab
    %pip install --quiet "{package}"
    print("Installed. Restart the runtime, then run all cells.")"""


def turn_on_buttons(stage: Path) -> str | None:
    """Point the staged book's buttons at its notebooks. Returns what pip must install, if any."""
    file = stage / "_config.yml"
    try:
        config = yaml.safe_load(file.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"_config.yml is not valid YAML: {error}") from None
    address = str((config.get("repository") or {}).get("url") or "").strip()
    if not address.startswith("https://github.com/"):
        return None
    address = address.rstrip("/").removesuffix(".git")
    if not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", address, re.ASCII):
        raise ValueError(f"repository.url must be https://github.com/OWNER/NAME, got {address!r}")
    config["repository"] |= {"url": address, "branch": BRANCH}
    config["launch_buttons"] = {
        "colab_url": "https://colab.research.google.com",
        "binderhub_url": "https://mybinder.org",
        "notebook_interface": "jupyterlab",
    }
    file.write_text(yaml.safe_dump(config), encoding="utf-8")
    package = f"git+{address}"
    (stage / "requirements.txt").write_text(f"{package}\n", encoding="utf-8")  # for Binder
    (stage / "runtime.txt").write_text("python-3.11\n", encoding="utf-8")
    return package


def add_install_cell(notebook: NotebookNode, package: str) -> None:
    """In the notebook that a reader opens, but not on its page."""
    cell = v4.new_code_cell(INSTALL.format(package=package), metadata={"tags": ["remove-cell"]})
    cell.id = "install"
    notebook.cells.insert(1, cell)
