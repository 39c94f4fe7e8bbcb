"""Scores in per cent, with 95% intervals from whole groups and from seeds.

Predictions are a table with the columns ``label``, ``predicted``, ``group`` and ``seed``.
"""

from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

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

    def above(self, mark: float) -> "Estimate":
        """By how much the value exceeds a mark."""
        return Estimate(self.value - mark, self.low - mark, self.high - mark)

    def below(self, mark: float) -> "Estimate":
        """By how much the value falls short of a mark."""
        return Estimate(mark - self.value, mark - self.high, mark - self.low)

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
    ((resampled, by_seed),) = _resampled([predictions], metric, label)
    cases = _cases(predictions, metric, label)
    found = _interval(resampled, cases.group.nunique(), _seed_reach(by_seed))
    if np.isnan(found.low):
        return found
    # Resampling is too sure of rare errors, so never claim more than independent cases would give.
    count = cases.example.nunique() if "example" in cases else len(cases)
    floor = stats.binomtest(round(found.value / 100 * count), count).proportion_ci(method="wilson")
    low, high = np.clip(
        [min(found.low, 100 * floor.low), max(found.high, 100 * floor.high)], 0, 100
    )
    return Estimate(found.value, float(low), float(high))


def difference(
    first: pd.DataFrame, second: pd.DataFrame, metric: str = "accuracy", label: Any = None
) -> Estimate:
    """The first score minus the second, in points, paired on the groups and seeds they share."""
    (a, a_seeds), (b, b_seeds) = _resampled([first, second], metric, label)
    if a_seeds.index.equals(b_seeds.index):
        seed_reach = _seed_reach(a_seeds - b_seeds)
    else:
        seed_reach = np.hypot(_seed_reach(a_seeds), _seed_reach(b_seeds))
    groups = min(_cases(table, metric, label).group.nunique() for table in (first, second))
    return Estimate(*np.clip(astuple(_interval(a - b, groups, seed_reach)), -100, 100).tolist())


def _labels(predictions: pd.DataFrame) -> pd.Index:
    return pd.Index(pd.unique(pd.concat([predictions.label, predictions.predicted])))


def _cases(predictions: pd.DataFrame, metric: str, label: Any) -> pd.DataFrame:
    """The rows that a metric counts."""
    column = {"recall": "label", "precision": "predicted"}.get(metric)
    return predictions[predictions[column] == label] if column else predictions


def _resampled(
    tables: list[pd.DataFrame], metric: str, label: Any
) -> list[tuple[np.ndarray, pd.Series]]:
    """For each table, the metric in each of the same resamples of groups, and for each seed."""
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
    labels, groups = _labels(both), pd.Index(np.unique(both.group))
    checks.one_of(f"label for {metric}", label, labels if metric in METRICS[2:] else [None])
    index = 0 if label is None else labels.get_loc(label)

    def matrices(table: pd.DataFrame, column: str, values: pd.Index) -> np.ndarray:
        """A confusion matrix for each value of a column."""
        counts = np.zeros((len(values), len(labels), len(labels)))
        true, named = labels.get_indexer(table.label), labels.get_indexer(table.predicted)
        np.add.at(counts, (values.get_indexer(table[column]), true, named), 1)
        return counts

    weights = _weights(len(groups))
    scores = []
    for table in tables:
        resampled = np.tensordot(weights, matrices(table, "group", groups), axes=1)
        seeds = pd.Index(np.unique(table.seed))
        by_seed = pd.Series(_metric(matrices(table, "seed", seeds), metric, index), seeds)
        scores.append((_metric(resampled, metric, index), by_seed))
    return scores


@lru_cache(maxsize=2)
def _weights(groups: int) -> np.ndarray:
    """How often each group is drawn in each resample. Row 0 is the sample itself."""
    draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
    return np.vstack([np.ones(groups), draws])


def _metric(matrices: np.ndarray, metric: str, index: int) -> np.ndarray:
    hits = np.einsum("rii->ri", matrices)
    true, named = matrices.sum(axis=2), matrices.sum(axis=1)
    with np.errstate(invalid="ignore"):  # a resample may lack a class
        if metric == "accuracy":
            return 100 * hits.sum(axis=1) / true.sum(axis=1)
        if metric == "balanced_accuracy":
            return 100 * np.nansum(hits / true, axis=1) / (true > 0).sum(axis=1)
        return 100 * (hits / (true if metric == "recall" else named))[:, index]


def _seed_reach(by_seed: pd.Series) -> float:
    """Half of Student's interval over the seeds. One seed shows nothing of their scatter."""
    if by_seed.count() < 2:
        return 0.0
    found = mean(by_seed.dropna())
    return found.high - found.value


def _interval(resampled: np.ndarray, groups: int, seed_reach: float) -> Estimate:
    value = float(resampled[0])
    if groups < 2 or np.isnan(value):
        return Estimate(value, np.nan, np.nan)
    # Plain percentiles are too narrow with few groups; go as far out as Student's t would.
    tail = stats.norm.cdf(np.sqrt(groups / (groups - 1)) * stats.t.ppf(0.025, groups - 1))
    reach = np.abs(np.nanquantile(resampled[1:], [tail, 1 - tail]) - value)
    if np.allclose(reach, 0):  # all groups agree: Wilson's doubt about the next one
        reach += 100 * 1.96**2 / (groups + 1.96**2)
    below, above = np.hypot(reach, seed_reach).tolist()
    return Estimate(value, value - below, value + above)
