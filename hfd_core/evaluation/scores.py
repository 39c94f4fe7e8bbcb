"""Scores in per cent, with 95% intervals from resampling whole groups and seeds.

Predictions are a table with the columns ``label``, ``predicted``, ``group`` and ``seed``.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, stats

from hfd_core import checks

METRICS = ("accuracy", "balanced_accuracy", "recall", "precision")
RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval.

    It prints as ``91.2 (89.0 to 93.1)``, and with the format ``%`` as ``91.2% (89.0 to 93.1)``.
    """

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec, sign = (".1f", "%") if spec == "%" else (spec or ".1f", "")
        if np.isnan(self.value):
            return "undefined"
        if np.isnan(self.low):
            return f"{self.value:{spec}}{sign}"
        return f"{self.value:{spec}}{sign} ({self.low:{spec}} to {self.high:{spec}})"

    def __str__(self) -> str:
        return format(self)


def mean(values: ArrayLike, low: float = -np.inf, high: float = np.inf) -> Estimate:
    """The mean of independent values, with Student's interval kept within [low, high]."""
    sample = np.asarray(values, float)
    centre = float(sample.mean())
    if len(sample) < 2:
        return Estimate(centre, np.nan, np.nan)
    reach = float(stats.t.ppf(0.975, len(sample) - 1) * sample.std(ddof=1) / np.sqrt(len(sample)))
    return Estimate(centre, max(centre - reach, low), min(centre + reach, high))


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts, with a row for each true label and a column for each predicted one."""
    labels = _labels(predictions)
    counts = pd.crosstab(predictions.label, predictions.predicted)
    return counts.reindex(index=labels, columns=labels, fill_value=0)


def chance(predictions: pd.DataFrame, metric: str = "accuracy") -> float:
    """What always naming the commonest class scores."""
    checks.one_of("metric", metric, METRICS[:2])
    shares = predictions.label.value_counts(normalize=True)
    return 100 * float(shares.max() if metric == "accuracy" else 1 / len(shares))


def score(predictions: pd.DataFrame, metric: str = "accuracy", label: Any = None) -> Estimate:
    """One method's score in one condition. Recall and precision need a ``label``."""
    (values,) = _resampled([predictions], metric, label)
    found = _interval(values, predictions.group.nunique())
    if np.isnan(found.low):
        return found
    # Resampling finds no doubt in a perfect score, so never claim more than independent cases give.
    column = {"recall": "label", "precision": "predicted"}.get(metric)
    cases = predictions[predictions[column] == label] if column else predictions
    count = cases.example.nunique() if "example" in cases else len(cases)
    exact = stats.binomtest(round(found.value / 100 * count), count).proportion_ci(method="wilson")
    return Estimate(found.value, min(found.low, 100 * exact.low), max(found.high, 100 * exact.high))


def difference(
    first: pd.DataFrame, second: pd.DataFrame, metric: str = "accuracy", label: Any = None
) -> Estimate:
    """The first score minus the second, in points, paired on the groups and seeds they share."""
    a, b = _resampled([first, second], metric, label)
    return _interval(a - b, min(first.group.nunique(), second.group.nunique()))


def _labels(predictions: pd.DataFrame) -> pd.Index:
    return pd.Index(pd.unique(pd.concat([predictions.label, predictions.predicted])))


def _resampled(tables: list[pd.DataFrame], metric: str, label: Any) -> list[np.ndarray]:
    """For each table, the metric as observed and then in each of the same resamples."""
    checks.one_of("metric", metric, METRICS)
    for table in tables:
        mixed = [
            name for name in ("method", "condition") if name in table and table[name].nunique() > 1
        ]
        if table.empty or mixed:
            raise ValueError(
                "a score needs the predictions of one method in one condition, got "
                + (f"more than one {mixed[0]}" if mixed else "none")
            )
    both = pd.concat(tables)
    labels = _labels(both)
    checks.one_of(f"label for {metric}", label, labels if metric in METRICS[2:] else [None])
    groups, seeds = (pd.Index(np.unique(both[name])) for name in ("group", "seed"))
    rng = np.random.default_rng(0)
    group_weights, seed_weights = _weights(rng, len(groups)), _weights(rng, len(seeds))

    k = len(labels)
    scores = []
    for table in tables:
        cell = labels.get_indexer(table.label) * k + labels.get_indexer(table.predicted)
        position = groups.get_indexer(table.group), seeds.get_indexer(table.seed) * k * k + cell
        counts = sparse.coo_array(
            (np.ones(len(table)), position), (len(groups), len(seeds) * k * k)
        )
        by_seed = (group_weights @ counts.tocsc()).reshape(-1, len(seeds), k, k)
        matrices = np.einsum("rs,rsij->rij", seed_weights, by_seed)
        scores.append(_metric(matrices, metric, 0 if label is None else labels.get_loc(label)))
    return scores


def _weights(rng: np.random.Generator, count: int) -> np.ndarray:
    """How often each item is drawn in each resample. Row 0 is the sample itself."""
    return np.vstack([np.ones(count), rng.multinomial(count, np.full(count, 1 / count), RESAMPLES)])


def _metric(matrices: np.ndarray, metric: str, index: int) -> np.ndarray:
    hits = np.einsum("rii->ri", matrices)
    true, named = matrices.sum(axis=2), matrices.sum(axis=1)
    with np.errstate(invalid="ignore"):  # a resample may lack a class
        if metric == "accuracy":
            return 100 * hits.sum(axis=1) / true.sum(axis=1)
        if metric == "balanced_accuracy":
            return 100 * np.nansum(hits / true, axis=1) / (true > 0).sum(axis=1)
        return 100 * (hits / (true if metric == "recall" else named))[:, index]


def _interval(values: np.ndarray, groups: int) -> Estimate:
    if groups < 2 or np.isnan(values[0]):
        return Estimate(float(values[0]), np.nan, np.nan)
    # Plain percentiles are too narrow with few groups; go as far out as Student's t would.
    tail = stats.norm.cdf(np.sqrt(groups / (groups - 1)) * stats.t.ppf(0.025, groups - 1))
    low, high = np.nanquantile(values[1:], [tail, 1 - tail])
    return Estimate(float(values[0]), float(low), float(high))
