"""Finding the files, and opening each kind as a table."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hfd_core import checks
from hfd_core.datasets.tables.delimited import read_delimited
from hfd_core.datasets.tables.table import Request, Table, key
from hfd_core.runs import DIMS, MAX_VALUES, describe, open_runs

Files = str | PathLike[str] | Iterable[str | PathLike[str]]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
IN_FOLDERS = (".csv", ".tsv", *WORKBOOKS, ".parquet", ".nc")
MAX_FILES, MAX_BYTES, MAX_WORKBOOK_BYTES = 100_000, 4 * 10**9, 2 * 10**8


def naturally(text: str) -> tuple[list[Any], str]:
    """A key that sorts run 2 before run 10."""
    parts = re.split(r"([0-9]{1,99})", text)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def find_files(files: Files) -> tuple[dict[str, Path], list[str]]:
    """Each file under its name, or its path if two share a name.

    A folder gives all its tables. Its other files are listed second.
    """
    found: dict[Path, Path] = {}
    seen: list[Path] = []
    for given in map(Path, [files] if isinstance(files, str | PathLike) else files):
        given = given.expanduser()
        inside = [given]
        if given.is_dir():
            visible = [
                path
                for path in given.rglob("*")
                if path.is_file()
                and not any(part.startswith((".", "~$")) for part in path.relative_to(given).parts)
            ]
            seen += visible
            inside = [path for path in visible if path.suffix.lower() in IN_FOLDERS]
            if not inside:
                raise ValueError(f"the folder {given} holds no {', '.join(IN_FOLDERS)} file")
        elif not given.is_file():
            raise FileNotFoundError(f"there is no file {given}")
        found |= {path.absolute(): path for path in inside}
    checks.number("the number of files", len(found), 1, MAX_FILES)
    if (size := sum(path.stat().st_size for path in found)) > MAX_BYTES:
        raise ValueError(f"the files must hold at most {MAX_BYTES:,} bytes in all, got {size:,}")
    shared = max(Counter(path.name for path in found).values()) > 1
    named = {path.as_posix() if shared else path.name: path for path in found.values()}
    others = sorted(path.as_posix() for path in seen if path.absolute() not in found)
    return {name: named[name] for name in sorted(named, key=naturally)}, others


def read_table(file: str, path: Path, request: Request) -> Table:
    ending = path.suffix.lower()
    checks.one_of(f"ending of {file}", ending, [*IN_FOLDERS, ".txt", ".dat"])
    if ending == ".nc":
        return table_of_runs(file, open_runs(path), request)
    if ending == ".parquet":
        return _read_parquet(file, path)
    if ending in WORKBOOKS:
        return _read_workbook(file, path, request)
    return read_delimited(file, path.read_bytes(), request)


def table_of_runs(file: str, runs: xr.DataArray, request: Request) -> Table:
    """Runs as a long table, with those of their coordinates that may be asked for."""
    if set(runs.dims) != set(DIMS):
        raise ValueError(f"{file} must have the dimensions {DIMS}, got {runs.dims}")
    runs = runs.transpose(*DIMS)
    count, length, channels = runs.shape
    about = describe(runs).assign(run=range(count))
    about = about[[n for n in about if key(n) in {"run", *request.needed, *request.as_text}]]
    rows = about.iloc[np.arange(count).repeat(length)].reset_index(drop=True)
    samples = pd.DataFrame(runs.values.reshape(-1, channels))
    cells = pd.concat([rows.assign(time=np.tile(runs.time, count)), samples], axis="columns")
    cells.index += 1
    return Table(file, cells, [*about, "time", *map(str, runs.channel.values)], of_runs=True)


def _read_parquet(file: str, path: Path) -> Table:
    from pyarrow import ArrowException, parquet, types

    try:
        with parquet.ParquetFile(path) as source:
            size = source.metadata.num_rows * source.metadata.num_columns
            checks.number(f"the number of cells in {file}", size, 0, MAX_VALUES)
            if nested := [f.name for f in source.schema_arrow if types.is_nested(f.type)]:
                raise ValueError(f"{file}, column {nested[0]!r}: a cell must hold one value")
            cells = source.read().to_pandas()
    except ArrowException as error:
        raise ValueError(f"{file} cannot be read as Parquet: {error}") from None
    cells = cells.reset_index(drop=not any(cells.index.names))
    cells.index += 1
    return Table(file, cells, list(cells))


def _read_workbook(file: str, path: Path, request: Request) -> Table:
    from python_calamine import CalamineError

    checks.number(f"the size of {file} in bytes", path.stat().st_size, 0, MAX_WORKBOOK_BYTES)
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(f"{file} cannot be read as a workbook: {error}") from None
    filled = [name for name, sheet in sheets.items() if sheet.size]
    if request.sheet is None and len(filled) != 1:
        raise ValueError(f"{file} must have one sheet with data, or else give --sheet: {filled}")
    name = filled[0] if request.sheet is None else request.sheet
    checks.one_of(f"sheet of {file}", name, sheets)
    # As CSV, a sheet gets the same search for its header, and the same messages.
    text = sheets[name].to_csv(header=False, index=False)
    table = read_delimited(file, text.encode(), replace(request, sep=",", decimal="."))
    table.notes[0] = f"sheet {name!r}," + table.notes[0].rpartition(",")[2]
    return table
