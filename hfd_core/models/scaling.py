"""Checking and scaling a classifier's input."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hfd_core.runs import as_signals


class SameChannels(TransformerMixin, BaseEstimator):
    """Refuse channels other than the training set's. Later steps see no names, so it goes first."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.n_channels_, self.channels_ = as_signals(X).shape[2], _channel_names(X)
        return self

    def checked(self, X: ArrayLike) -> np.ndarray:
        """``X`` as an array, if it has the same channels in the same order."""
        check_is_fitted(self)
        values, names = as_signals(X), _channel_names(X)
        if values.shape[2] != self.n_channels_:
            raise ValueError(f"X must have {self.n_channels_} channels, got {values.shape[2]}")
        if names and self.channels_ and names != self.channels_:
            raise ValueError(f"X must have the channels {self.channels_}, got {names}")
        return values

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self.checked(X)


class ChannelScaler(SameChannels):
    """Standardise each channel by its mean and spread over the whole training set.

    Scaling each run by itself would erase the pressure level, which is where leaks show.
    """

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        values = super().fit(X).checked(X)
        mean = values.mean(axis=(0, 1), dtype=float)
        spread = np.sqrt(np.mean([np.mean((run - mean) ** 2, axis=0) for run in values], axis=0))
        self.mean_ = mean.astype(np.float32)
        self.scale_ = np.where(spread > 0, spread, 1).astype(np.float32)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return (self.checked(X) - self.mean_) / self.scale_


def _channel_names(X: Any) -> list[str]:
    return X.channel.values.tolist() if "channel" in getattr(X, "coords", ()) else []
