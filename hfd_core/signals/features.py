"""Simple steps on arrays (run, time, channel), for use in pipelines."""

import numpy as np
from numpy.typing import ArrayLike

from hfd_core import checks
from hfd_core.runs import as_signals


def with_differences(runs: ArrayLike) -> np.ndarray:
    """Append each channel minus the next. For pressures along a line, those are the drops."""
    values = as_signals(runs)
    return np.concatenate([values, values[..., :-1] - values[..., 1:]], axis=-1)


def segment_means(runs: ArrayLike, segments: int = 30) -> np.ndarray:
    """Features (run, feature): each channel's mean over equal stretches of time."""
    values = as_signals(runs)
    count = min(checks.whole("segments", segments), values.shape[1])
    return np.hstack([part.mean(axis=1) for part in np.array_split(values, count, axis=1)])


def flatten(runs: ArrayLike) -> np.ndarray:
    """Features (run, feature): every sample of every channel."""
    values = as_signals(runs)
    return values.reshape(len(values), -1)
