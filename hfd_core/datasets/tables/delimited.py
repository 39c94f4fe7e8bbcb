"""CSV as people save it: finding the separator, the header and the decimal mark."""

import csv
import re
import warnings
from collections import Counter
from contextlib import suppress
from functools import partial
from io import BytesIO, StringIO
from itertools import islice

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from hfd_core.datasets.tables.table import Request, Table, key

SEPARATORS = "\t;|,"  # the comma comes last, since it may be a decimal mark
HEAD_ROWS, HEAD_CHARACTERS = 300, 10**7  # in which the form is looked for
MAX_COLUMNS = 2000
NUMBER = re.compile(r"[-+−]?(?=[.,]?\d)\d*([.,]?)\d*([eE][-+]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

Rows = list[list[str]]


def read_delimited(file: str, data: bytes, request: Request) -> Table:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    if not data.strip() or "\0" in text:
        raise ValueError(f"{file} is {'not text' if data.strip() else 'empty'}; save it as CSV")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = list(islice(StringIO(text[:HEAD_CHARACTERS]), (request.skip_rows or 0) + HEAD_ROWS))
    sep = request.sep or _separator(lines)
    try:
        rows = list(csv.reader(lines, delimiter=sep, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"{file} cannot be read as CSV: {error}") from None
    top = _header_row(file, rows, request, sep)
    header = rows[top]
    if len(header) > MAX_COLUMNS:
        raise ValueError(f"{file} must have at most {MAX_COLUMNS:,} columns, got {len(header):,}")
    as_text = [place for place, name in enumerate(header) if key(name) in request.as_text]
    decimal = request.decimal or _decimal_mark(file, rows[top + 1 :], as_text, sep)

    data = text.encode()
    del decoded, text
    parse = partial(
        pd.read_csv,
        sep=sep,
        decimal=decimal,
        skiprows=top,
        header=0,
        names=range(len(header)),
        index_col=False,
        keep_default_na=False,  # NA is a good label
        na_values=[""],
        skip_blank_lines=False,  # which keeps the rows' numbers
        skipinitialspace=True,
    )
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop a field
            cells = parse(BytesIO(data), dtype=dict.fromkeys(as_text, str))
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise ValueError(f"{file}{_malformed(data, sep, top, len(header), error)}") from None
    cells.index += top + 2
    form = f"{encoding}, separator {sep!r}, decimal mark {decimal!r}, header in row {top + 1}"
    table = Table(file, cells, header, decimal, [form])
    for place, column in enumerate(() if request.decimal else table.names):
        if table.cells[column].dtype == float and _could_be_thousands(table.numbers(column)):
            _check_thousands(table, column, parse(BytesIO(data), usecols=[place], dtype=str)[place])
    return table


def _separator(lines: list[str]) -> str:
    """From the later lines, since the first may be a title."""
    filled = [line for line in lines if line.strip(SEPARATORS + " \n")]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    for size in (min(len(filled) // 2, 30), 1):  # one line alone, if the others are ragged
        sample = re.sub(r'"[^"]*"', "x", "".join(filled[-size:]))  # quotes mislead the sniffer
        with suppress(csv.Error):
            return sniffer.sniff(sample[:100_000], SEPARATORS).delimiter
    return ","  # a single column


def _header_row(file: str, rows: Rows, request: Request, sep: str) -> int:
    """The first row that names the columns asked for, and has a name over most of the data."""
    if request.skip_rows is not None:
        if not any(map(any, rows[request.skip_rows :][:1])):
            raise ValueError(f"{file} has no header after {request.skip_rows} skipped rows")
        return request.skip_rows
    filled = {i: [c.strip() for c in row if c.strip()] for i, row in enumerate(rows) if any(row)}
    typical = Counter(map(len, filled.values())).most_common(1)[0][0] if filled else 0
    titled = [
        i
        for i, cells in filled.items()
        if len(cells) >= typical - (not rows[i][0])  # an index may have no name
        and not any(map(NUMBER.fullmatch, cells))
    ]
    named = [i for i, cells in filled.items() if set(request.needed) <= set(map(key, cells))]
    candidates = [i for i in named if i in titled] or (named if request.needed else [])
    first_data = min((i for i in filled if any(map(NUMBER.fullmatch, filled[i]))), default=0)
    if not request.needed and len(candidates) > 1 and candidates[1] < first_data:
        raise ValueError(
            f"{file}: row {candidates[0] + 1} or row {candidates[1] + 1} may be the header. "
            "Say which with --skip-rows, and delete any row of units"
        )
    if not candidates and not titled:
        raise ValueError(
            f"{file} has no row of column names, when split at {sep!r}; add one, or give --sep"
        )
    return (candidates or titled)[0]  # if a name is missing, the error comes when it is wanted


def _decimal_mark(file: str, rows: Rows, as_text: list[int], sep: str) -> str:
    cells = (c.strip() for row in rows for place, c in enumerate(row) if place not in as_text)
    marked = [match for match in map(NUMBER.fullmatch, cells) if match and match[1]]
    usual = "," if sep == ";" else "."
    mark = Counter(match[1] for match in marked).most_common(1)[0][0] if marked else usual
    if mark != usual and all(MAYBE_THOUSANDS.fullmatch(match[0]) for match in marked):
        raise ValueError(
            f"{file}: in {marked[0][0]}, the {mark!r} may mark decimals or thousands. Give "
            f"--decimal '{mark}', or save the file without marks for thousands"
        )
    return mark


def _could_be_thousands(values: np.ndarray) -> bool:
    """A quick test, since reading a column again as text is slow."""
    size = np.abs(values)
    marked = size[size > np.floor(size)]
    if not len(marked) or marked.min() < 1 or (marked.round(3) != marked).any():
        return False
    return bool(((size == np.floor(size)) & (size >= 100)).any() and np.nanmax(size) < 1000)


def _check_thousands(table: Table, column: str, written: pd.Series) -> None:
    """Refuse a column that has only the likes of 912 and 1.069."""
    distinct = pd.Series(written.dropna().unique()).str.strip()
    marked = distinct[distinct.str.contains(table.decimal, regex=False)]
    if (
        marked.str.fullmatch(MAYBE_THOUSANDS.pattern).all()
        and distinct.str.fullmatch(r"-?\d{3}").any()
    ):
        problem = (
            f"the {table.decimal!r} may mark decimals or thousands. Give --decimal "
            f"'{table.decimal}', or save the file without marks for thousands"
        )
        table.refuse(column, int((table.numbers(column) % 1 > 0).argmax()), problem)


def _malformed(data: bytes, sep: str, top: int, width: int, error: Exception) -> str:
    rows = csv.reader(StringIO(data.decode()), delimiter=sep, skipinitialspace=True)
    with suppress(csv.Error):
        for number, row in enumerate(rows, 1):
            if number > top and len(row) > width:
                return (
                    f", row {number}: it has {len(row)} fields, but the header has {width}, "
                    f"when split at {sep!r}"
                )
    return f" cannot be read as CSV: {error}"
