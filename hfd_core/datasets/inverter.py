"""An inverter-fed synchronous machine, with one recording of each state.

Bacha, El Idrissi, Janati Idrissi and Lmai (2025), doi:10.1016/j.dib.2025.111286, CC BY 4.0.
"""

import hashlib
from collections.abc import Sequence
from io import BytesIO

import numpy as np
import pandas as pd
import xarray as xr

from hfd_core import checks
from hfd_core.datasets.sources import Archive
from hfd_core.runs import make_runs

ARCHIVE = Archive(
    "inverter",
    "https://raw.githubusercontent.com/bachaabdelkabir/PMSM-inverter-fault-diagnosis/"
    "f4d5fa0fb883c875bb27066d4f4c2e7ea99f7dea/dataset%20CSV.csv",
    "acfd0f89d4589db103ae8cc0af5b64726196fb49460da90e9054d042b642736b",
    zipped=False,
)
FILE = "dataset CSV.csv"
READINGS_SHA256 = "d035f9e972ee10689b6af5f85923ee51d5aa48f5c13666dec5a1d5a0d457e5c7"
RATE = 10
ZERO = 508  # counts at no current
STEADY = slice(1950, 4200)  # of the healthy recording
LABELS = {
    "F0": "healthy",
    "F1": "b_upper_open",
    "F2": "c_lower_open",
    **dict.fromkeys(["F3", "F4", "F5"], "short_circuit"),
    **dict.fromkeys(["F6", "F7", "F8"], "overheating"),
}


def load_inverter(
    recordings: Sequence[str] = ("F0", "F1", "F2"), length: int = 128
) -> xr.DataArray:
    """Load three phase currents, in counts from zero, cut end to end into runs.

    The group is the recording, and the label is the publisher's under our names. Only a and b were
    measured; c is minus their sum. Of the healthy recording, only the steady stretch is used.

    Args:
        recordings: F0 is healthy, F1 and F2 have an open switch, F3–5 short circuits, and F6–8
            overheating.
        length: Samples in a run, at 10 Hz. A period has about 46. Each recording's remainder is
            left out.

    Raises:
        DataUnavailableError: The file is not under ``HFD_DATA`` and cannot be downloaded.
    """
    length = checks.whole("length", length)
    recordings = checks.some_of("recording", recordings, LABELS)
    table, pieces = _table(), []
    for recording in recordings:
        a, b = table.loc[recording == table.FDD, ["Ia", "Ib"]].to_numpy(np.float32).T - ZERO
        currents = np.column_stack([a, b, -a - b])[STEADY if recording == "F0" else slice(None)]
        if len(currents) < length:
            raise ValueError(
                f"length must be at most the {len(currents)} samples of {recording}, got {length}"
            )
        pieces.append(currents[: len(currents) // length * length].reshape(-1, length, 3))
    group = np.repeat(recordings, [len(piece) for piece in pieces])
    return make_runs(
        np.concatenate(pieces),
        rate=RATE,
        units={f"current_{phase}": "counts" for phase in "abc"},
        label=[LABELS[recording] for recording in group],
        group=group,
    )


def _table() -> pd.DataFrame:
    columns = {"Ia": float, "Ib": float, "FDD": str}
    try:
        table = pd.read_csv(BytesIO(ARCHIVE.read(FILE)), dtype=columns)
        table = table[list(columns)].dropna(how="all")
    except (ValueError, KeyError) as error:
        raise ValueError(
            f"inverter/{FILE} must be comma-separated, with numbers in Ia and Ib and the recording "
            f"in FDD: {error}"
        ) from None
    # Rows carry no time, so nothing else would show that some were lost or sorted.
    readings = table.assign(FDD=pd.Index(LABELS).get_indexer(table.FDD)).to_numpy("<f8")
    if hashlib.sha256(readings.tobytes()).hexdigest() != READINGS_SHA256:
        raise ValueError(
            f"inverter/{FILE} differs from the published file: among its {len(table):,} rows, some "
            "are missing, reordered or changed in Ia, Ib or FDD. Fetch it again"
        )
    return table
