"""Pieces that several networks share."""

from collections.abc import Sequence
from typing import Any

from hfd_core import checks


def strided_convolution(x: Any, layers: Any, filters: int, kernel: int, stride: int) -> Any:
    """``Conv1D(filters, kernel, stride)`` with a ReLU, in a form that trains faster on a CPU.

    Folding each ``stride`` samples into the channels leaves the same sums over the same weights,
    but as a convolution of stride one, whose gradient XLA computes several times faster.
    """
    _, length, channels = x.shape
    if kernel % stride:
        return layers.Conv1D(filters, kernel, stride, activation="relu")(x)
    x = layers.Cropping1D((0, length % stride))(x)
    x = layers.Reshape((length // stride, stride * channels))(x)
    return layers.Conv1D(filters, kernel // stride, activation="relu")(x)


def max_pool(x: Any) -> Any:
    """Halve a signal's length, or an image's sides, by keeping the larger of two neighbours."""
    from hfd_core.models.quick_layers import MaxOfPairs

    if min(x.shape[1:-1]) < 2:
        raise ValueError(f"max pooling needs two samples along each axis, got {x.shape[1:-1]}")
    return MaxOfPairs()(x)


def drop(x: Any, rate: float) -> Any:
    """Dropout: in training, zero this share of the values and scale up the rest."""
    from hfd_core.models.quick_layers import Dropout

    return Dropout(checks.number("dropout", rate, 0, 1, below=True))(x)


def dense_head(x: Any, layers: Any, widths: Sequence[int], dropout: float) -> Any:
    """Flatten, then fully connected layers, each with a ReLU and dropout."""
    checks.number("dropout", dropout, 0, 1, below=True)
    x = layers.Flatten()(x)
    for width in checks.sizes("dense", widths):
        x = drop(layers.Dense(width, activation="relu")(x), dropout)
    return x
