"""Training speed of the paper's GRU, against the same network in plain Keras."""

from functools import partial
from time import perf_counter

import numpy as np
from plain_keras import trainer

from hfd_core.models import RecurrentClassifier
from hfd_core.models.blocks import dense_head


class KerasGRU(RecurrentClassifier):
    def body(self, x, layers):
        averaged = self.pooling == "mean"
        x = layers.GRU(self.units, reset_after=False, return_sequences=averaged)(x)
        x = layers.GlobalAveragePooling1D()(x) if averaged else x
        return dense_head(x, layers, self.dense, self.dropout)


def seconds(train):
    """Once compiled."""
    train()
    start = perf_counter()
    train()
    return perf_counter() - start


def main():
    for steps, runs, epochs in [(100, 2560, 10), (5000, 128, 2)]:
        X = np.random.default_rng(2027).standard_normal((runs, steps, 40), np.float32)
        y = np.arange(runs) % 6
        for pooling in ("mean", "last"):
            settings = {"pooling": pooling, "epochs": epochs, "batch_size": 64}
            ours = epochs * runs / seconds(partial(RecurrentClassifier(**settings).fit, X, y))
            plain = epochs * runs / seconds(trainer(KerasGRU(**settings), X, y))
            print(
                f"GRU, {steps:,} steps × 40, {pooling} state: ours {ours:,.0f} runs/s; "
                f"Keras's GRU under XLA {plain:,.0f}; ours is {ours / plain:.1f}× as fast"
            )


if __name__ == "__main__":
    main()
