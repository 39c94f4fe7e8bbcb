"""Keras: imported on first use, seeded, and compiled once for each architecture."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

BACKEND = os.environ.get("KERAS_BACKEND", "tensorflow")  # backends do not share cached fits


def load_keras() -> Any:
    """The ``keras`` module, with TensorFlow's notices silenced."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # XLA has no use for it, and it is loud
    import keras

    # Each backend is named here so that its version enters the cache's keys.
    if BACKEND == "jax":
        import jax  # noqa: F401
    elif keras.backend.backend() == "tensorflow":
        import tensorflow

        tensorflow.get_logger().setLevel("ERROR")  # it warns of every new compilation
    return keras


@cache
def _shared() -> tuple[Lock, dict[str, Any]]:
    """A lock on Keras's global state, and the compiled twins. As globals they would enter keys."""
    return Lock(), {}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed Keras, which also seeds Python and NumPy; give those two their own states back."""
    with _shared()[0]:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        load_keras().utils.set_random_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def compiled_twin(network: Any, architecture: str) -> Iterator[Any]:
    """Lend a compiled copy of a network, with its weights, its dropout seeds and a fresh Adam.

    Each compilation takes XLA two seconds, and 30 MB that it never gives back. So all networks
    with one ``architecture`` take turns in one compiled copy.
    """
    keras = load_keras()
    lock, twins = _shared()
    with lock:
        if architecture not in twins:
            twin = keras.models.clone_model(network)
            twin.compile("adam", "sparse_categorical_crossentropy", jit_compile=True)
            twins[architecture] = twin
        twin = twins[architecture]
        copy_variables(network, twin)
        for variable in twin.optimizer.variables:
            variable.assign(keras.ops.zeros_like(variable.value))
        yield twin


def copy_variables(source: Any, target: Any) -> None:
    for old, new in zip(target.variables, source.variables, strict=True):
        old.assign(new.numpy())  # a true copy: JAX destroys the arrays that a step is given
