"""Faulty runs beside healthy ones, for the reader to choose among."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from IPython.display import HTML

from hfd_core import checks
from hfd_core.plots.scripted import scripted
from hfd_core.plots.style import pretty
from hfd_core.runs import DIMS, describe

LEVELS = 2**16 - 1


def explorer(systems: Mapping[str, xr.DataArray], notes: Mapping[str, str] | None = None) -> HTML:
    """Menus for the system, the fault, its ``severity`` and added noise. It loads nothing.

    Args:
        systems: Labelled runs for each. The first ``healthy`` run is drawn as a line, and the range
            of any further ones as a band. A fault has one run for each severity.
        notes: What to look for, by label.
    """
    scene = {name: _system(runs, notes or {}) for name, runs in systems.items()}
    return scripted("explorer", scene, "The explorer")


def _system(runs: xr.DataArray, notes: Mapping[str, str]) -> dict[str, Any]:
    runs, about = runs.transpose(*DIMS), describe(runs)
    checks.one_of("label", "healthy", about.label.unique())
    low, high = runs.values.min(axis=(0, 1)), runs.values.max(axis=(0, 1))
    step = np.where(high > low, high - low, 1) / LEVELS

    def packed(signals: np.ndarray) -> str:
        return b64encode(((signals - low) / step).round().astype("<u2").T.tobytes()).decode()

    healthy, *others = runs.values[about.label == "healthy"]
    faults = {
        pretty(label): {
            "note": notes.get(label, ""),
            "severities": rows.severity.tolist() if len(rows) > 1 else [],
            "runs": [packed(runs.values[i]) for i in rows.index],
        }
        for label, rows in about[about.label != "healthy"].groupby("label", sort=False)
    }
    return {
        "channels": [
            f"{pretty(c)} ({u})" for c, u in zip(runs.channel.values, runs.unit.values, strict=True)
        ],
        "low": low.tolist(),
        "step": step.tolist(),
        "time": runs.time.values[[0, -1]].tolist(),
        "healthy": packed(healthy),
        "band": [packed(np.min(others, 0)), packed(np.max(others, 0))] if others else [],
        "faults": faults,
    }
