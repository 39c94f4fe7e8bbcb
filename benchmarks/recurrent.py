"""Training speed of the paper's GRU, against the same network from Keras's own layer."""

from time import perf_counter

import numpy as np

from hfd_core.models import RecurrentClassifier
from hfd_core.models.blocks import dense_head


class PlainGRU(RecurrentClassifier):
    def body(self, x, layers):
        averaged = self.pooling == "mean"
        x = layers.GRU(self.units, reset_after=False, return_sequences=averaged)(x)
        x = layers.GlobalAveragePooling1D()(x) if averaged else x
        return dense_head(x, layers, self.dense, self.dropout)


def runs_per_second(model, X):
    """Through ``fit``, once compiled."""
    y = np.arange(len(X)) % 6
    model.fit(X[: model.batch_size], y[: model.batch_size])
    start = perf_counter()
    model.fit(X, y)
    return model.epochs * len(X) / (perf_counter() - start)


def main():
    for steps, runs, epochs in [(100, 2560, 10), (5000, 128, 3)]:
        X = np.random.default_rng(2027).standard_normal((runs, steps, 40), np.float32)
        for pooling in ("mean", "last"):
            settings = {"pooling": pooling, "epochs": epochs, "batch_size": 64}
            ours, plain = (
                runs_per_second(model(**settings), X) for model in (RecurrentClassifier, PlainGRU)
            )
            print(
                f"GRU, {steps:,} steps × 40, {pooling} state: ours {ours:,.0f} runs/s; "
                f"Keras's GRU under XLA {plain:,.0f}; ours is {ours / plain:.1f}× as fast"
            )


if __name__ == "__main__":
    main()
