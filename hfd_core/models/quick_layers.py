"""Dropout and max pooling, in forms that XLA runs several times faster than Keras's on a CPU.

Importing this module imports Keras.
"""

from math import prod
from typing import Any

import numpy as np

from hfd_core.models.backend import load_keras

keras = load_keras()
ops = keras.ops


def scrambled(bits: Any) -> Any:
    """MurmurHash3's last step: each of the 32 bits that go in changes half of those that leave."""
    for shift, factor in [(16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)]:
        bits = ops.bitwise_xor(bits, ops.right_shift(bits, shift)) * np.uint32(factor)
    return bits


@keras.saving.register_keras_serializable("hfd_core")
class Dropout(keras.layers.Dropout):  # type: ignore[name-defined]
    """Draws two random numbers for a batch, and makes the rest by hashing each value's place."""

    def call(self, x: Any, training: bool = False) -> Any:
        if not (training and self.rate):
            return x
        keys = ops.cast(
            keras.random.randint((2,), 0, 2**31 - 1, seed=self.seed_generator), "uint32"
        )
        place = ops.cast(ops.arange(ops.shape(x)[0] * prod(x.shape[1:])), "uint32")
        bits = scrambled(scrambled(place + keys[0]) + keys[1])
        kept = ops.reshape(bits >= np.uint32(self.rate * 2**32), ops.shape(x))
        return ops.where(kept, x * (1 / (1 - self.rate)), 0.0)


@keras.saving.register_keras_serializable("hfd_core")
class MaxOfPairs(keras.layers.Layer):  # type: ignore[name-defined]
    """Max pooling by two, along every axis between the batch and the channels."""

    def call(self, x: Any) -> Any:
        for axis in range(1, len(x.shape) - 1):
            before, half, after = x.shape[1:axis], x.shape[axis] // 2, x.shape[axis + 1 :]
            x = ops.reshape(x, (-1, x.shape[axis], prod(after)))[:, : 2 * half]
            first, second = ops.split(ops.reshape(x, (-1, 2 * prod(after))), 2, axis=1)
            x = ops.reshape(ops.where(first >= second, first, second), (-1, *before, half, *after))
        return x

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], *(size // 2 for size in shape[1:-1]), shape[-1]
