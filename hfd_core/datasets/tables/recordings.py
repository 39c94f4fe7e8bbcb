"""One table's rows as runs: in order of time, evenly sampled, each with one label."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hfd_core.datasets.tables.formats import naturally
from hfd_core.datasets.tables.table import Table

RUN_NAMES = ("run", "run_id", "trial", "trial_id")
NO_TIME = "none"
_UNIT = r"(_?[(\[/]?_?([mμu]?s|sec|seconds|min)_?[)\]]?)?"
TIME_NAMES = (  # the surest first: T may be a temperature
    re.compile(rf"(time|zeit|tiempo|seconds){_UNIT}|time_?[(\[/].*"),
    re.compile(rf"(time_?stamp|date_?time)({_UNIT}|_?[(\[/].*)"),
    re.compile(rf"t{_UNIT}"),
)


class Recordings:
    """The runs of one table. A column that is ``None`` is looked for under its usual name."""

    def __init__(self, table: Table, run: Sequence[str] | None, time: str | None) -> None:
        self.table = table
        self.run = [name for name in RUN_NAMES if name in table.names][:1] if run is None else run
        self.clocks = [name for form in TIME_NAMES for name in table.names if form.fullmatch(name)]
        self.time = None if time == NO_TIME else time or next(iter(self.clocks), None)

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
            elif (uneven := (gaps > 1.6 * usual) | (gaps < 0.45 * usual)).any():
                place = uneven.argmax() + 1
                problem = (
                    f"time steps by {gaps[place - 1]:g}, but elsewhere in the run by {usual:g}; "
                    "samples are missing, or the sampling rate changes"
                )
            elif drift.max() > max(usual, 0.01 * (own[-1] - own[0])):
                place, problem = drift.argmax(), "the sampling rate changes within the run"
            else:
                continue
            advice = "If this column is not a good clock, give --time COLUMN or --time none"
            self.table.refuse(column, self.order[start + place], f"{problem}. {advice}")
        return steps

    def is_constant(self, values: np.ndarray) -> bool:
        """Whether no run has two different numbers."""
        values = values[self.order]
        return not (
            np.fmax.reduceat(values, self.starts) > np.fmin.reduceat(values, self.starts)
        ).any()

    def is_counter(self, values: np.ndarray) -> bool:
        """Whether the numbers rise at one pace in every run, as a clock does, however coarse."""
        values = values[self.order]
        rises = np.delete(np.diff(values), self.starts[1:] - 1)
        if len(rises) < 2 or not rises.min() >= 0:
            return False
        first = self.starts.repeat(self.lengths)
        risen = values - values[first]
        drift = np.abs(risen - rises.mean() * (np.arange(len(values)) - first))
        return drift.max() <= max(2 * rises.max(), 0.05 * risen.max())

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
