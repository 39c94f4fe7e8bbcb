"""The ZeMA hydraulic test rig: 2205 load cycles of 60 s, with four components' conditions set.

Helwig, Pignanelli and Schütze (2015), doi:10.24432/C5CW21, CC BY 4.0.
"""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
import pandas as pd
import xarray as xr

from hfd_core import checks
from hfd_core.datasets.sources import Archive
from hfd_core.runs import make_runs

ARCHIVE = Archive(
    "zema",
    "https://archive.ics.uci.edu/static/public/447/condition+monitoring+of+hydraulic+systems.zip",
    "24128aad2ee45eea7e6b63ebbd9992cdf25d0483a2cebefbfc13bc69079af1f2",
)
CYCLE_SECONDS = 60
TARGETS = ("cooler", "valve", "pump", "accumulator")
UNITS = {
    **{f"PS{i}": "bar" for i in range(1, 7)},
    "EPS1": "W",
    **{f"FS{i}": "L/min" for i in range(1, 3)},
    **{f"TS{i}": "°C" for i in range(1, 5)},
    "VS1": "mm/s",
    "CE": "%",
    "CP": "kW",
    "SE": "%",
}


def load_zema(sensors: Sequence[str], target: str = "pump", rate: int = 1) -> xr.DataArray:
    """Load one run for each cycle.

    Every run carries ``cycle``, the four targets, and whether the rig had ``settled``. Its group
    is its block: consecutive cycles with one cooler and accumulator setting.

    Args:
        sensors: From PS1–6, EPS1, FS1–2, TS1–4, VS1, CE, CP and SE.
        target: The label: ``cooler``, ``valve``, ``pump`` or ``accumulator``.
        rate: Samples per second. Faster sensors are averaged down to it.

    Raises:
        DataUnavailableError: The files are not under ``HFD_DATA`` and cannot be downloaded.
    """
    sensors = checks.some_of("sensor", sensors, UNITS)
    checks.one_of("target", target, TARGETS)
    rate = checks.whole("rate", rate)

    profile = _matrix("profile.txt")
    if profile.shape[1] != len(TARGETS) + 1:
        raise ValueError(f"zema/profile.txt must have 5 columns, got {profile.shape[1]}")
    states = dict(zip(TARGETS, profile.T.astype(int), strict=False))
    changed = np.diff(states["cooler"]).astype(bool) | np.diff(states["accumulator"]).astype(bool)
    return make_runs(
        np.stack([_sensor(name, rate, len(profile)) for name in sensors], -1, dtype=np.float32),
        rate=rate,
        units={name: UNITS[name] for name in sensors},
        label=states[target],
        group=np.cumsum([0, *changed]),
        cycle=np.arange(len(profile)),
        settled=profile[:, -1] == 0,
        **states,
    )


def _matrix(name: str) -> np.ndarray:
    try:
        table = pd.read_csv(BytesIO(ARCHIVE.read(name)), sep=r"\s+", header=None, dtype=float)
    except ValueError as error:
        raise ValueError(
            f"zema/{name} must be a tab-separated matrix of numbers: {error}"
        ) from None
    gaps = np.argwhere(~np.isfinite(table.to_numpy()))
    if len(gaps):
        raise ValueError(f"zema/{name} has a gap in row {gaps[0, 0] + 1}, column {gaps[0, 1] + 1}")
    return table.to_numpy()


def _sensor(name: str, rate: int, cycles: int) -> np.ndarray:
    values = _matrix(f"{name}.txt")
    held, remainder = divmod(values.shape[1], CYCLE_SECONDS)
    if len(values) != cycles or remainder:
        raise ValueError(
            f"zema/{name}.txt must have {cycles} rows, as profile.txt has, and a multiple of "
            f"{CYCLE_SECONDS} columns, got {values.shape[0]} × {values.shape[1]}"
        )
    if held % rate:
        raise ValueError(f"rate must divide the {held} Hz that zema/{name}.txt holds, got {rate}")
    return values.reshape(cycles, CYCLE_SECONDS * rate, -1).mean(axis=-1)
