"""One file's cells, read as text, numbers or times, with errors that say where."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from hfd_core.spreadsheet import as_written

LARGEST = float(np.finfo(np.float32).max)
NUMBERLIKE = "\\s*[-+−(]?[.,]?\\d[\\d\\s\u00a0\u202f.,']*([eE][-+]?\\d+)?[^\\d]{0,8}"


def key(name: Any) -> str:
    """A column's name without its case, accents and spacing."""
    letters = unicodedata.normalize("NFKD", as_written(str(name))).casefold()
    plain = "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf"))
    return re.sub(r"[\s_]+", "_", plain.removeprefix("# ")).strip("_")  # NumPy adds the "# "


@dataclass(frozen=True)
class Request:
    """What to look for in each file, and what the user has said of its form."""

    needed: Sequence[str]  # the keys of the columns that the header must name
    as_text: Sequence[str]  # the keys of those that stay as written, if they are there
    sep: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    sheet: str | None = None


@dataclass(eq=False)
class Table:
    """``cells`` has a column for each key, and is indexed by the rows' numbers in the file."""

    file: str
    cells: pd.DataFrame
    header: Sequence[str]
    decimal: str = "."
    notes: list[str] = field(default_factory=list)
    of_runs: bool = False  # made from an array, so that `run` and `time` are beyond doubt

    def __post_init__(self) -> None:
        self.names: dict[str, str] = {}
        for place, written in enumerate(self.header, 1):
            name = str(written).strip() or f"column {place}"
            if key(name) in self.names:
                raise ValueError(f"{self.file} has two columns named {name!r}; rename one")
            self.names[key(name)] = name
        self.cells.columns = list(self.names)
        filled = self.cells.notna().any(axis="columns").to_numpy()
        if not filled.any():
            raise ValueError(f"{self.file} has no rows beneath its header")
        if len(self.names) == 1:  # a blank between two values is then a gap, not a blank row
            filled = np.maximum.accumulate(filled) & np.maximum.accumulate(filled[::-1])[::-1]
        if not filled.all():
            self.cells = self.cells[filled]
            self.notes.append("blank rows are skipped")

    def refuse(self, column: str, place: int, problem: str) -> NoReturn:
        """Name the file, the column and the row at a place in ``cells``."""
        row = self.cells.index[place]
        raise ValueError(f"{self.file}, column {self.names[column]!r}, row {row}: {problem}")

    def require(self, column: str) -> pd.Series:
        if column not in self.names:
            listed = ", ".join(self.names.values())
            raise ValueError(f"{self.file} has no column {column!r}; its columns are {listed}")
        return self.cells[column]

    def text(self, column: str) -> pd.Categorical:
        """A column as it is written, less the spaces around each value."""
        codes, values = pd.factorize(self.require(column))
        tidy = [unicodedata.normalize("NFC", as_written(str(value).strip())) for value in values]
        distinct, merged = np.unique([*tidy, ""], return_inverse=True)  # the last is for code -1
        if not (codes := merged[codes]).all():
            self.refuse(column, int(codes.argmin()), "the cell is empty")
        return pd.Categorical.from_codes(codes - 1, distinct[1:])

    def numbers(self, column: str) -> np.ndarray:
        """A column as numbers, with NaN for whatever is none."""
        cells = self.require(column)
        if pd.api.types.is_numeric_dtype(cells):
            return cells.to_numpy(float, na_value=np.nan)
        codes, values = pd.factorize(cells)
        swap = str.maketrans("−,." if self.decimal == "," else "−.,", "-.?")
        tidy = [v.translate(swap).strip() if isinstance(v, str) else str(v) for v in values]
        return pd.to_numeric(pd.Series([*tidy, ""]), errors="coerce").to_numpy(float)[codes]

    def looks_numeric(self, column: str) -> bool:
        """Whether most cells are numbers, or written like them, as 2,282.5, (4.2) or 3 bar are."""
        cells = self.cells[column].dropna()
        if pd.api.types.is_numeric_dtype(cells):
            return len(cells) > 0
        return cells[:: 1 + len(cells) // 1000].astype(str).str.fullmatch(NUMBERLIKE).mean() > 0.5

    def finite(self, column: str) -> np.ndarray:
        """A column that must be all numbers."""
        values = self.numbers(column)
        if not (good := np.abs(values) <= LARGEST).all():
            self._refuse_cell(column, int(good.argmin()), "a finite number")
        return values

    def times(self, column: str) -> np.ndarray:
        """A column of numbers, or of ISO dates or clock times, which become seconds."""
        cells = self.require(column)
        if pd.api.types.is_numeric_dtype(cells) or ":" not in str(cells.iloc[0]):
            return self.finite(column)
        if cells.dtype.kind not in "mM":
            cells = cells.astype(str).str.strip().str.replace(",", ".")
            if re.fullmatch(r"[\d:.]+", cells.iloc[0]):
                cells = pd.to_timedelta(cells, errors="coerce")
            else:
                cells = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
        if cells.isna().any():
            wanted = "a number, or a time such as 14:05:09.5 or 2027-01-31 14:05:09.5"
            wanted += " (--time none takes the rows in order)"
            self._refuse_cell(column, int(cells.isna().argmax()), wanted)
        return ((cells - cells.min()) / pd.Timedelta(seconds=1)).to_numpy()

    def _refuse_cell(self, column: str, place: int, wanted: str) -> NoReturn:
        value = self.cells[column].iloc[place]
        if pd.isna(value) or not str(value).strip():
            self.refuse(column, place, "the cell is empty; fill the gap, or split the run there")
        hint = ""
        if re.fullmatch(r"[-+\d\s]*[.,][\d\s.,]*", str(value)):
            hint = f". The decimal mark is {self.decimal!r}, and thousands must have no mark"
        elif place == 0:
            hint = ". If that row holds units, delete it"
        self.refuse(column, place, f"{str(value)!r} is not {wanted}{hint}")
