"""Keras, imported on first use because that takes seconds."""

import logging
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def load_keras() -> Any:
    """The ``keras`` module, without TensorFlow's notices."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import keras

    logging.getLogger("tensorflow").setLevel(logging.ERROR)  # it warns of every new compilation
    return keras


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed Keras, which also seeds Python and NumPy; give those two their own states back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    load_keras().utils.set_random_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
