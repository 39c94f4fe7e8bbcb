"""A fitted method, with all that it takes to diagnose new files."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hfd_core.datasets.tables import load_tables
from hfd_core.datasets.tables.formats import Files
from hfd_core.diagnoser.novelty import Familiarity
from hfd_core.diagnoser.sizing import MONITOR
from hfd_core.diagnoser.storage import read_model, write_model

UNKNOWN, FAULT = "unknown", "fault"


@dataclass(frozen=True, eq=False, repr=False)
class Diagnoser:
    """What :func:`train` returns, and :func:`load_diagnoser` reads.

    Args:
        method: Its name.
        settings: Those that were changed to suit the data, or given.
        labels: The diagnoses that it can give. For negative selection: healthy, then ``fault``.
        channels: Their names, in the pipeline's order.
        window: Samples that the pipeline sees at once.
        layout: The training files' columns of runs and times, and their step in time.
        pipeline: The fitted method, from raw windows onward.
        familiarity: Tells whether a run is unlike the training runs.
    """

    method: str
    settings: dict[str, Any]
    labels: list[Any]
    channels: list[str]
    window: int
    layout: dict[str, Any]
    pipeline: Any
    familiarity: Familiarity

    def __repr__(self) -> str:
        return (
            f"Diagnoser({self.method}: {self.window} samples of {self.channels} to {self.labels})"
        )

    def diagnose(self, files: Files | xr.DataArray, **reading: Any) -> pd.DataFrame:
        """A row for each run: ``run``, ``diagnosis``, ``confidence`` and ``unlike_training``.

        A run that is unlike the training runs is ``unknown``, with no confidence. The confidence is
        the mean of its windows' probabilities, if the method gives any. ``attrs["notes"]`` says how
        the files were read.

        Args:
            files: Files, folders, or an array of runs.
            reading: ``run``, ``time``, ``sep``, ``decimal``, ``skip_rows`` or ``sheet``, as in
                :func:`~hfd_core.datasets.load_tables`.
        """
        runs = load_tables(
            files, channels=self.channels, window=self.window, like=self.layout, **reading
        )
        names = runs.recording.values
        if isinstance(files, xr.DataArray) and "recording" in files.coords:
            names = files.recording.values[names.astype(int)]
        run, names = pd.factorize(names)
        table = self.vote(runs.values, run)
        if self.method != MONITOR:  # to which every fault is unlike its training
            table["diagnosis"] = table.diagnosis.astype(object).mask(table.unlike_training, UNKNOWN)
            table["confidence"] = table.confidence.mask(table.unlike_training)
        table.insert(0, "run", names)
        table.attrs["notes"] = runs.notes
        return table

    def vote(self, windows: np.ndarray, run: np.ndarray) -> pd.DataFrame:
        """Each run's likeliest label, however unlike the training. ``run`` counts from zero."""
        graded = hasattr(self.pipeline, "predict_proba")
        if graded:
            shares = self.pipeline.predict_proba(windows.clip(-1e15, 1e15))  # squares stay finite
        else:
            options = [1, -1] if self.method == MONITOR else self.labels
            shares = self.pipeline.predict(windows)[:, None] == np.array(options)
        means = pd.DataFrame(np.nan_to_num(shares.astype(float))).groupby(run).mean().to_numpy()
        return pd.DataFrame(
            {
                "diagnosis": [self.labels[best] for best in means.argmax(axis=1)],
                "confidence": means.max(axis=1) if graded else np.nan,
                "unlike_training": self.familiarity.unlike(windows, run),
            }
        )

    def save(self, path: str | Path, replace: bool = False) -> None:
        """Write the model whole or not at all. An existing file is kept, unless ``replace``."""
        about = {field.name: getattr(self, field.name) for field in fields(self)}
        fitted = {name: about.pop(name) for name in ("pipeline", "familiarity")}
        write_model(Path(path), about, fitted, replace)


def load_diagnoser(path: str | Path) -> Diagnoser:
    """Open a saved model. It may name only types on a fixed list, and runs no code of its own."""
    description, fitted = read_model(Path(path))
    try:
        return Diagnoser(**description, **fitted)
    except TypeError as error:
        raise ValueError(f"{path} cannot be opened as a model: {error}") from None
