"""One table's rows as runs: in order of time, evenly sampled, each with one label."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hfd_core.datasets.tables.formats import naturally
from hfd_core.datasets.tables.table import Table

TIME_NAMES = re.compile(r"(t|time|time_?stamp|date_?time|seconds)(_?[(\[/].*|_(m?s|sec|seconds))?")


class Recordings:
    """The runs of one table. A column that is ``None`` is looked for under its usual name."""

    def __init__(self, table: Table, run: Sequence[str] | None, time: str | None) -> None:
        self.table = table
        self.run = [name for name in ["run"] if name in table.names] if run is None else run
        self.time = time or next(filter(TIME_NAMES.fullmatch, table.names), None)

        codes, columns = np.zeros(len(table.cells), int), list(map(table.text, self.run))
        for column in columns:
            ranked = column.reorder_categories(sorted(column.categories, key=naturally))
            codes = pd.factorize(codes * len(column.categories) + ranked.codes, sort=True)[0]
        times = np.arange(len(codes)) if self.time is None else table.times(self.time)
        in_order = (np.diff(codes) > 0) | ((np.diff(codes) == 0) & (np.diff(times) >= 0))
        self.order = np.arange(len(codes)) if in_order.all() else np.lexsort((times, codes))
        self.lengths = np.bincount(codes)
        self.starts = np.cumsum(self.lengths) - self.lengths
        firsts = (column[self.order[self.starts]] for column in columns)
        self.names = list(map("/".join, zip(*firsts, strict=True))) or [""]
        self.steps = None if self.time is None else self._steps(self.time, times[self.order])

    def title(self, run: int) -> str:
        return f"run {self.names[run]!r} of {self.table.file}" if self.run else self.table.file

    def _steps(self, column: str, times: np.ndarray) -> np.ndarray:
        """Each run's time from one sample to the next."""
        steps = np.full(len(self.starts), np.nan)
        for run, (start, length) in enumerate(zip(self.starts, self.lengths, strict=True)):
            if length < 2:
                continue
            own = times[start : start + length]
            gaps, steps[run] = np.diff(own), (own[-1] - own[0]) / (length - 1)
            usual = np.median(gaps)
            # Rounding and jitter pass. A lost sample does not, nor a rate that changes midway.
            drift = np.abs(own - own[0] - steps[run] * np.arange(length))
            if not gaps.all():
                place = gaps.argmin() + 1
                problem = (
                    f"row {self.table.cells.index[self.order[start + place - 1]]} has the same "
                    "time. If they are of different runs, name the runs' column with --run"
                )
            elif (uneven := (gaps > 1.6 * usual) | (gaps < 0.55 * usual)).any():
                place = uneven.argmax() + 1
                problem = (
                    f"time steps by {gaps[place - 1]:g}, but elsewhere in the run by {usual:g}; "
                    "samples are missing, or the sampling rate changes"
                )
            elif drift.max() > max(usual, 0.01 * (own[-1] - own[0])):
                place, problem = drift.argmax(), "the sampling rate changes within the run"
            else:
                continue
            self.table.refuse(column, self.order[start + place], problem)
        return steps

    def is_constant(self, values: np.ndarray) -> bool:
        """Whether no run has two different numbers."""
        values = values[self.order]
        return not (
            np.fmax.reduceat(values, self.starts) > np.fmin.reduceat(values, self.starts)
        ).any()

    def is_counter(self, values: np.ndarray) -> bool:
        """Whether the numbers rise by one and the same step, as a clock's or a row's number do."""
        rises = np.delete(np.diff(values[self.order]), self.starts[1:] - 1)
        return len(rises) > 1 and rises.min() > 0.5 * rises.max() > 0

    def one_each(self, column: str) -> np.ndarray:
        """The text that a column has for each run."""
        text = self.table.text(column)
        codes = text.codes[self.order]
        expected = codes[self.starts].repeat(self.lengths)
        if (changed := codes != expected).any():
            place = changed.argmax()
            old, new = text.categories[[expected[place], codes[place]]]
            self.table.refuse(
                column,
                self.order[place],
                f"it changes from {old!r} to {new!r} within a run. If that starts another run, "
                "name the columns that tell the runs apart with --run",
            )
        return np.asarray(text.categories, str)[codes[self.starts]]
