"""Many tables as one array of runs: choosing the channels, and cutting the windows."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hfd_core import checks
from hfd_core.datasets.tables.formats import Files, find_files, read_table, table_of_runs
from hfd_core.datasets.tables.recordings import NO_TIME, RUN_NAMES, Recordings
from hfd_core.datasets.tables.table import Request, key
from hfd_core.progress import progress
from hfd_core.runs import check_size, make_runs

Columns = str | Sequence[str] | None

SHORTEST, LONGEST = 8, 100_000  # samples in a window
RATE_TOLERANCE = 0.02


def load_tables(
    files: Files | xr.DataArray,
    *,
    label: str | None = None,
    label_from: str | None = None,
    run: Columns = None,
    group: Columns = None,
    time: str | None = None,
    channels: Columns = None,
    window: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    like: dict[str, object] | None = None,
) -> xr.DataArray:
    """Read long tables, with a row for each sample: CSV, TSV, Excel, Parquet or our ``.nc``.

    Each window of the result names its ``recording``, the run that it was cut from. The attribute
    ``notes`` says what was assumed. Columns' names match whatever their case, accents and spacing.

    Args:
        files: Files, or folders to search.
        label: The column of labels; by default one named ``label``. Without any, labels are empty.
        label_from: Or else ``"file"`` or ``"folder"``, whose name is then the label.
        run: The column, or columns, that tell a file's runs apart; by default one named ``run``,
            ``run_id`` or ``trial``. Without any, each file is a run.
        group: Runs that agree in these columns, in whichever file, form a group. ``"file"`` and
            ``"folder"`` count as columns. By default one named ``group``, or else each run alone.
        time: The column that orders the samples; by default one with a name such as ``time``.
            With ``"none"``, rows are taken in order.
        channels: By default, all other columns of numbers in alphabetical order, less those that
            rise like a clock or are constant within every run.
        window: Samples in a window; by default, the shortest run's. Windows lie end to end, and
            the last steps back to end with its run, so that no sample is lost.
        sep: The separator, if it is not to be found from the file.
        decimal: The decimal mark, likewise.
        skip_rows: The number of rows above the header, likewise.
        sheet: Of a workbook that has several.
        like: The attributes of an earlier result. Its columns of runs and times are then used
            where a file has them, its rate is required, and labels and groups are not read.
    """
    if label is not None and label_from is not None:
        raise ValueError("give the label once: as a column, or from the file's or folder's name")
    checks.one_of("source of labels", label_from, [None, "file", "folder"])
    checks.one_of("decimal mark", decimal, [None, ".", ","])
    sep = {"tab": "\t", "\\t": "\t"}.get(sep or "", sep)
    if sep is not None and (len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"the separator must be one character or 'tab', got {sep!r}")
    if skip_rows is not None:
        checks.whole("the number of rows to skip", skip_rows, 0)
    if window is not None:
        checks.number("window", checks.whole("window", window), SHORTEST, LONGEST)
    labels, runs, groups, times, chosen = map(_keys, (label, run, group, time, channels))
    if clash := set(chosen) & {*labels, *runs, *groups, *times}:
        raise ValueError(
            f"{min(clash)!r} cannot be both a channel and the label, run, group or time"
        )
    needed = [*labels, *runs, *chosen, *{*times} - {NO_TIME}, *{*groups} - {"file", "folder"}]
    usual_runs, usual_time = (_keys(str((like or {}).get(n, "")).split()) for n in ("run", "time"))
    as_text = [*(labels or ["label"]), *(runs or [*usual_runs, *RUN_NAMES]), *(groups or ["group"])]
    request = Request(
        needed, [c for c in as_text if c not in chosen], sep, decimal, skip_rows, sheet
    )

    paths, others = (
        ({"the runs": Path()}, []) if isinstance(files, xr.DataArray) else find_files(files)
    )
    parts = []
    for name, path in progress(paths.items(), len(paths), "reading"):
        if isinstance(files, xr.DataArray):
            table = table_of_runs(name, files, request)
        else:
            table = read_table(name, path, request)
        own_runs, own_time = (
            asked or (usual if set(usual) <= {*table.names, NO_TIME} and not table.of_runs else [])
            for asked, usual in [(runs, usual_runs), (times, usual_time)]
        )
        parts.append(Recordings(table, own_runs or None, next(iter(own_time), None)))

    def everywhere(column: str) -> list[str]:
        """A usual column counts if any file has it. The others then need it too."""
        found = like is None and any(column in p.table.names and column not in p.run for p in parts)
        return [column] if found and column not in chosen else []

    labels = labels or ([] if label_from else everywhere("label"))
    groups = groups or [column for column in everywhere("group") if column not in labels]
    notes = _notes(parts, labels, label_from, groups)
    if others:
        notes.append(f"Not read, unless named: {others[0]}{_and_more(others)}.")
    if not chosen:
        chosen = _channels(parts, {*labels, *groups, "label"}, notes)
    elif clash := set(chosen) & {c for part in parts for c in [*part.run, part.time]}:
        raise ValueError(f"{min(clash)!r} cannot be both a channel and the run or time")
    step = _common_step(parts, float(str((like or {}).get("step", 0))))
    values, source = _windows(parts, chosen, window, notes)

    about = [
        _describe(part, path, len(parts) > 1, labels or ["@" + (label_from or "")], groups)
        for part, path in zip(parts, paths.values(), strict=True)
    ]
    recording, label_of, group_of = (
        np.concatenate(column)[source] for column in zip(*about, strict=True)
    )
    _check_spelling(label_of)
    units = dict.fromkeys((parts[0].table.names[column] for column in chosen), "")
    found = make_runs(
        values,
        rate=1 / (step or 1),
        units=units,
        label=label_of,
        group=group_of,
        recording=recording,
    )
    clock = times[0] if times else parts[0].time or ""
    return found.assign_attrs(
        notes="\n".join(notes), run=" ".join(parts[0].run), time=clock, step=step
    )


def _keys(columns: Columns) -> list[str]:
    listed = [columns] if isinstance(columns, str) else list(columns or ())
    return checks.names("columns", map(key, listed)) if listed else []


def _and_more(files: list[str]) -> str:
    return f" and {len(files) - 1} more" * (len(files) > 1)


def _notes(
    parts: list[Recordings], labels: list[str], label_from: str | None, groups: list[str]
) -> list[str]:
    """How the files were read. Files that were read alike share a line."""
    forms: dict[str, list[str]] = {}
    for part in parts:
        roles = [
            f"runs by {' and '.join(map(repr, part.run))}" if part.run else "one run in each file",
            f"time in {part.time!r}"
            if part.time
            else "no time, so rows are taken in order and the rate is not checked",
        ]
        forms.setdefault("; ".join([*part.table.notes, *roles]), []).append(part.table.file)
    notes = [f"{files[0]}{_and_more(files)}: {form}." for form, files in forms.items()]
    if labels or label_from:
        source = f"the column {labels[0]!r}" if labels else f"each {label_from}'s name"
        notes.append(f"Labels from {source}; groups by {' and '.join(map(repr, groups)) or 'run'}.")
    return notes


def _channels(parts: list[Recordings], roles: set[str], notes: list[str]) -> list[str]:
    """The columns that are a signal in any file."""
    reasons: dict[str, str] = {}
    for part in parts:
        for column in set(part.table.names) - roles - {*part.run, part.time}:
            if reasons.get(column) == "":
                continue
            if not part.table.looks_numeric(column):
                reasons.setdefault(column, "not numbers")
                continue
            values = part.table.numbers(column)
            if 2 * np.isfinite(values).sum() <= part.table.cells[column].count():
                # If such text varies it is a signal, and is refused with its cause.
                constant = part.is_constant(pd.factorize(part.table.cells[column])[0])
            else:
                constant = part.is_constant(values)
            if constant:
                reasons.setdefault(column, "constant within every run")
            elif part.is_counter(values) or column in {"column_1", *part.clocks} - {"t"}:
                reasons.setdefault(column, "a counter or a clock")
            else:
                reasons[column] = ""
    for reason in sorted(set(reasons.values()) - {""}):
        left_out = sorted(column for column in reasons if reasons[column] == reason)
        notes.append(f"Left out, as {reason}: {', '.join(left_out)}.")
    if not (chosen := sorted(column for column in reasons if not reasons[column])):
        raise ValueError(" ".join(["no column holds a signal.", *notes]))
    return chosen


def _common_step(parts: list[Recordings], required: float) -> float:
    """The time from one sample to the next, or zero if no file tells."""
    timed = [(part, part.steps) for part in parts if part.steps is not None]
    known = np.concatenate([[], *(steps[np.isfinite(steps)] for _, steps in timed)])
    if not len(known):
        return required
    step = required or float(f"{np.quantile(known, 0.5, method='lower'):.6g}")
    for part, steps in timed:
        if (odd := np.abs(steps / step - 1) > RATE_TOLERANCE).any():
            run = odd.argmax()
            part.table.refuse(
                str(part.time),
                part.order[part.starts[run]],
                f"the sampling rate differs: time steps by {steps[run]:g} in this run, but by "
                f"{step:g} in the {'training' if required else 'other'} runs",
            )
    return step


def _windows(
    parts: list[Recordings], columns: list[str], window: int | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The windows (window, time, channel), and the number of the run that each is from."""
    lengths = np.concatenate([part.lengths for part in parts])
    length = window or int(lengths.min())
    for part in parts:
        if part.lengths.min() < (least := window or max(SHORTEST, np.median(lengths) // 10)):
            raise ValueError(
                f"{part.title(int(part.lengths.argmin()))} has {part.lengths.min()} samples, but "
                + (f"a window needs {window}" if window else f"at least {least:.0f} are needed")
                + ("" if window else "; remove it, or give --window")
            )
    if length > LONGEST:
        raise ValueError(
            f"runs of {length:,} samples must be cut: give --window, up to {LONGEST:,}"
        )
    counts = -(-lengths // length)
    check_size(int(counts.sum()), length, len(columns))
    if counts.max() > 1:
        notes.append(
            f"Runs of {lengths.min():,} to {lengths.max():,} samples are cut into {counts.sum():,} "
            f"windows of {length:,}{'' if window else ', the shortest run'}."
        )
    values, done = np.empty((counts.sum(), length, len(columns)), np.float32), 0
    for part in parts:
        firsts = np.concatenate(
            [
                start + np.minimum(np.arange(0, samples, length), samples - length)
                for start, samples in zip(part.starts, part.lengths, strict=True)
            ]
        )
        rows = part.order[firsts[:, None] + np.arange(length)]
        for channel, column in enumerate(columns):
            values[done : done + len(rows), :, channel] = part.table.finite(column)[rows]
        done += len(rows)
    return values, np.arange(len(lengths)).repeat(counts)


def _describe(
    part: Recordings, path: Path, several: bool, labels: list[str], groups: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """Each run's name, label and group."""
    file, place = part.table.file, path.absolute()
    names = [f"{file}:{name}" if several else name for name in part.names] if part.run else [file]

    def joined(columns: list[str], outside: dict[str, str]) -> list[str]:
        values = [[outside[c]] * len(names) if c in outside else part.one_each(c) for c in columns]
        return list(map(" | ".join, zip(*values, strict=True)))

    places = {"file": file, "folder": str(place.parent)}
    outside = {name: value for name, value in places.items() if name not in part.table.names}
    label = joined(labels, {"@file": path.stem, "@folder": place.parent.name, "@": ""})
    return names, label, joined(groups, outside) or names


def _check_spelling(labels: np.ndarray) -> None:
    distinct = np.unique(labels).tolist()
    counts = Counter(label.casefold() for label in distinct)
    if twins := [label for label in distinct if counts[label.casefold()] > 1]:
        raise ValueError(f"the labels {twins} differ only in case; spell each state one way")
