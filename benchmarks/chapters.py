"""Time from the start of each quick chapter's kernel to its first figure, with an empty cache."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from hfd_core.book.execute import execute
from hfd_core.book.exercises import is_exercise
from hfd_core.book.sources import chapters, read_source, write_notebook
from hfd_core.files import book_root


def main():
    for name, source in chapters(book_root()).items():
        notebook = read_source(source)
        shows = [i for i, cell in enumerate(notebook.cells) if "plots.show(" in cell.source]
        if not shows or is_exercise(source):
            continue
        notebook.cells = notebook.cells[: shows[0] + 1]
        notebook.metadata.pop("jupytext", None)
        with TemporaryDirectory() as folder:
            os.environ["HFD_CACHE"] = folder
            write_notebook(notebook, path := Path(folder, f"{name}.ipynb"))
            start = perf_counter()
            execute(path, "quick", show_progress=False)
            print(f"{name}: first figure after {perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
