"""The estimator: scale, draw, test, add detectors, and repeat."""

import warnings
from dataclasses import dataclass
from itertools import count
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from hfd_core import checks
from hfd_core.immune import detectors
from hfd_core.immune.space import NORMS, Space
from hfd_core.immune.stopping import RULES
from hfd_core.progress import progress
from hfd_core.runs import check_names, names_along

DETECTORS = ("grown", "enlarged", "variable", "fixed")
MAX_COVERAGE = 0.9999
PATIENCE = 20  # rounds in a row that add no detector
CLEARANCE = 1 - 1e-9  # keeps rounding from letting a detector touch self
WITNESSES, MAX_DRAWS = 10_000, 400_000


@dataclass(repr=False, eq=False)
class NegativeSelection(OutlierMixin, BaseEstimator):
    """A novelty detector that fits on healthy points alone. It predicts 1, or -1 for a fault.

    Features are scaled so that the healthy range is 0 to 1, and radii are in those units. A point
    is a fault if a detector covers it, or if it lies more than the self radius outside that range.
    A feature that was constant may change only by rounding.

    Args:
        self_radius: Points this near to a healthy one are always healthy.
        coverage: The share of the remaining space that detectors must cover, up to 0.9999.
        detector: ``"grown"`` (large balls, chosen greedily), ``"enlarged"`` (the paper's),
            ``"variable"`` (the V-detector) or ``"fixed"``.
        stopping: ``"exact"`` misses the coverage with a probability of at most ``significance``.
            ``"paper"`` and ``"streak"`` miss it more often.
        significance: Of the coverage test.
        metric: ``"euclidean"``, ``"manhattan"`` or ``"chebyshev"``.
        detector_radius: Of fixed detectors.
        false_alarm_rate: If given, it sets the self radius in place of ``self_radius``. Each
            healthy point, or each of ``fit``'s groups, is held out in turn, and the radius is the
            smallest that would flag no more than this share of them.
        max_detectors: The fit ends here, with a warning, if the coverage is not reached.
        random_state: Seeds the candidates.

    Attributes:
        centres_: Of the detectors, scaled, in the order in which they were added.
        radii_: Of the detectors.
        self_radius_: The radius that was used.
        converged_: Whether the stopping rule was met.
    """

    self_radius: float = 0.05
    coverage: float = 0.99
    detector: str = "grown"
    stopping: str = "exact"
    significance: float = 0.1
    metric: str = "euclidean"
    detector_radius: float = 0.1
    false_alarm_rate: float | None = None
    max_detectors: int = 50_000
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Generate detectors around healthy points (point, feature)."""
        self._check_settings()
        healthy = validate_data(self, X, dtype=float, ensure_min_samples=2)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        low, span = healthy.min(axis=0), np.ptp(healthy, axis=0)
        span = np.where(span > 0, span, np.maximum(1e-5 * np.abs(low), 1e-30))
        points, norm = (healthy - low) / span, NORMS[self.metric]
        radius = self.self_radius
        if self.false_alarm_rate is not None:
            radius = _radius_for(self.false_alarm_rate, points, groups, norm)
        space = Space(points, radius, norm)
        cube = (rng.uniform(0, 1, (256, len(low))) * points.max(axis=0) for _ in range(40))
        if self.false_alarm_rate is None and all(space.is_self(part).all() for part in cube):
            raise ValueError(f"self_radius fills the whole healthy range; lower it from {radius:g}")

        self.centres_, self.radii_, self.converged_ = self._generate(space, rng)
        self.low_, self.span_, self.channels_ = low, span, names_along(X, "feature")
        self.space_, self.self_radius_, self.offset_ = space, radius, 0.0
        if not self.converged_:
            cause = (
                "raise max_detectors"
                if len(self.radii_) == self.max_detectors
                else "no more find room"
            )
            warnings.warn(
                f"{len(self.radii_):,} detectors did not reach the coverage of {self.coverage}; "
                + cause,
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _check_settings(self) -> None:
        checks.one_of("detector", self.detector, DETECTORS)
        checks.one_of("stopping", self.stopping, RULES)
        checks.one_of("metric", self.metric, NORMS)
        checks.number("coverage", self.coverage, 0.01, MAX_COVERAGE)
        checks.number("significance", self.significance, 1e-9, 0.5)
        checks.whole("max_detectors", self.max_detectors)
        for name in ("self_radius", "detector_radius", "false_alarm_rate"):
            value = getattr(self, name)
            if value is not None or name != "false_alarm_rate":
                checks.number(name, value, 0, 1, above=True, below=True)

    def _generate(self, space: Space, rng: np.random.Generator) -> tuple[Any, Any, bool]:
        centres, radii, idle = np.empty((0, len(space.low))), np.empty(0), 0
        for round_ in progress(count(1), None, "adding detectors"):
            draws, allowed = RULES[self.stopping](self.coverage, self.significance, round_)
            missed = space.missed(draws, centres, radii, rng)
            room = self.max_detectors - len(radii)
            if len(missed) <= allowed or not room or idle == PATIENCE:
                break
            if self.detector == "grown":
                # A greedy choice needs many more points to go by. It aims to cut the misses to a
                # quarter, or to where the test is likely to pass.
                more = ceil(min(draws * WITNESSES / len(missed), MAX_DRAWS))
                points = np.vstack([missed, space.missed(more, centres, radii, rng)])
                share = max(allowed, 0.5) / draws * (draws + more) / len(points)
                points = points[: 2 * WITNESSES]
                spare = np.clip(share, 0.25, 0.9) * len(points)
                new_centres, new_radii = detectors.greedy_cover(space, points, spare, rng, room)
            else:
                new_centres, new_radii = self._in_turn(space, missed, room)
            centres = np.vstack([centres, new_centres])
            radii = np.append(radii, CLEARANCE * new_radii)
            idle = 0 if len(new_radii) else idle + 1
        return centres, radii, len(missed) <= allowed

    def _in_turn(self, space: Space, missed: np.ndarray, limit: int) -> detectors.Balls:
        # A streak starts anew after each detector. No round needs more points than detectors.
        limit = 1 if self.stopping == "streak" else limit
        if self.detector == "fixed":
            balls = detectors.fixed(space, missed, self.detector_radius)
            return detectors.in_turn(space, balls[0], balls, limit)
        make = detectors.enlarged if self.detector == "enlarged" else detectors.variable
        return detectors.in_turn(space, missed[:limit], make(space, missed[:limit]), limit)

    def scaled(self, X: ArrayLike) -> np.ndarray:
        """Points in the units of ``centres_``."""
        check_is_fitted(self, "space_")
        check_names(X, self.channels_, "feature")
        return (validate_data(self, X, dtype=float, reset=False) - self.low_) / self.span_

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The scaled distance to the nearest detector or to the box's wall. A fault is negative."""
        points, space = self.scaled(X).clip(-1e100, 1e100), self.space_
        walls = np.minimum(points - space.low, space.high - points).min(axis=1)
        return np.minimum(space.margins(points, self.centres_, self.radii_), walls)

    def measured_coverage(self, points: int = 100_000, seed: int = 0) -> pd.Series:
        """The share of fresh non-self points that the first k detectors cover, for growing k."""
        check_is_fitted(self, "space_")
        rng = np.random.default_rng([checks.whole("seed", seed, 0), 1])  # unlike any fit's
        left = self.space_.missed(
            checks.whole("points", points), self.centres_[:0], self.radii_[:0], rng
        )
        total, k = len(left), 0
        shares = {0: float(not total)}
        while k < len(self.radii_):
            part = slice(k, k := min(k + 1 + k // 50, len(self.radii_)))
            left = left[
                self.space_.margins(left, self.centres_[part], self.radii_[part], True) >= 0
            ]
            shares[k] = 1 - len(left) / max(total, 1)
        return pd.Series(shares, name="coverage").rename_axis("detectors")

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The same as :meth:`decision_function`."""
        return self.decision_function(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """1 for a healthy point, and -1 for a fault."""
        return np.where(self.decision_function(X) < 0, -1, 1)


def _radius_for(rate: float, points: np.ndarray, groups: ArrayLike | None, norm: float) -> float:
    """A quantile of the distances from held-out points to the rest, as in conformal prediction."""
    rank = ceil(round((len(points) + 1) * (1 - rate), 6))
    if rank > len(points):
        raise ValueError(
            f"a false_alarm_rate of {rate:g} needs at least {ceil(1 / rate) - 1} healthy points, "
            f"got {len(points)}"
        )
    if groups is None:
        distances = KDTree(points).query(points, 2, p=norm)[0][:, 1]
    else:
        groups = np.asarray(groups)
        if groups.shape != (len(points),) or len(np.unique(groups)) < 2:
            raise ValueError(
                "groups must have a value for each point, and at least two that differ"
            )
        held_out = (groups == group for group in np.unique(groups))
        distances = np.concatenate(
            [KDTree(points[~h]).query(points[h], p=norm)[0] for h in held_out]
        )
    if not (radius := float(np.sort(distances)[rank - 1])):
        raise ValueError("false_alarm_rate gives a self radius of 0, since most points have twins")
    return radius
