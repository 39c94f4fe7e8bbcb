"""Linear discriminants on features (case, feature): plain, along one line, and by regime.

Each takes classes that count from zero, and gives logarithms of probabilities, less a constant.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

IMPOSSIBLE = -1e9  # for a class with no example
MAX_FEATURES = 1500  # the work grows as their cube


@dataclass(repr=False, eq=False)
class Discriminant(BaseEstimator):
    """Gaussian classes with one covariance: linear discriminant analysis.

    Args:
        shrinkage: Added to the variance of each standardised feature.
        grades: A number for each class. The classes then differ along one line, that of the grade,
            so that each helps to find it for the others.
    """

    shrinkage: float = 1e-2
    grades: np.ndarray | None = None

    def fit(self, X: np.ndarray, y: np.ndarray, classes: int) -> Self:
        counts = np.bincount(y, minlength=classes)
        self.mean_, spread = X.mean(axis=0, dtype=float), X.std(axis=0, dtype=float)
        scale = np.maximum(spread, 1e-6)
        Z = (X - self.mean_) / scale
        means = np.eye(classes)[y].T @ Z / np.maximum(counts, 1)[:, None]
        kept = np.sort(np.argsort(-(counts @ means**2), kind="stable")[:MAX_FEATURES])
        Z, means = Z[:, kept], means[:, kept]
        Z -= means[y]
        within = Z.T @ Z / len(Z) + self.shrinkage * np.eye(len(kept))
        W = linalg.cho_solve(linalg.cho_factor(within), means.T)
        if self.grades is not None:
            contrast = (counts > 0) * (self.grades - self.grades[counts > 0].mean())
            line = W @ contrast
            W = np.outer(line, means @ line) / max(line @ within @ line, 1e-30)
        prior = np.where(counts > 0, np.log(np.maximum(counts, 1)), IMPOSSIBLE)
        self.bias_ = prior - np.einsum("kf,fk->k", means, W) / 2
        self.weights_ = np.zeros((X.shape[1], classes))
        self.weights_[kept] = W / scale[kept, None]
        return self

    def scores(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) @ self.weights_ + self.bias_


@dataclass(repr=False, eq=False)
class LocalDiscriminants(BaseEstimator):
    """One discriminant for each regime, such as a phase of the cycle, found by k-means."""

    regimes: int = 8
    random_state: int | None = None

    def fit(self, X: np.ndarray, y: np.ndarray, classes: int, outline: np.ndarray) -> Self:
        count = min(self.regimes, len(np.unique(outline, axis=0)))
        found = KMeans(count, n_init=1, random_state=self.random_state).fit(outline)
        used = np.unique(found.labels_)
        self.centres_, self.classes_ = found.cluster_centers_[used], classes
        members = (found.labels_ == regime for regime in used)
        self.parts_ = [Discriminant().fit(X[own], y[own], classes) for own in members]
        return self

    def scores(self, X: np.ndarray, outline: np.ndarray) -> np.ndarray:
        regime, out = (
            pairwise_distances_argmin(outline, self.centres_),
            np.empty((len(X), self.classes_)),
        )
        for i, part in enumerate(self.parts_):
            out[regime == i] = part.scores(X[regime == i])
        return out
