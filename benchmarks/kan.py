"""Training speed of the KAN convolution, against keras-efficient-kan and an ordinary CNN."""

from time import perf_counter

import numpy as np

from hfd_core.models import KANClassifier, PlainCNN
from hfd_core.models.backend import load_keras


class Unfolded(KANClassifier):
    """The peer has only a dense layer, so each patch of samples becomes one of its inputs."""

    def body(self, x, layers):
        from keras_efficient_kan import KANLinear

        ops, reach = load_keras().ops, self.width // 2
        for filters in self.filters:
            length, padded = x.shape[1], layers.ZeroPadding1D(reach)(x)
            patches = ops.concatenate([padded[:, i : i + length] for i in range(self.width)], -1)
            x = KANLinear(filters, grid_size=5, base_activation="silu", use_layernorm=False)(
                patches
            )
        return layers.GlobalAveragePooling1D()(x)


def windows_per_second(model, X):
    """Through ``fit``, once compiled; the best of three."""
    y, times = np.arange(len(X)) % 6, []
    model.fit(X[: model.batch_size], y[: model.batch_size])
    for _ in range(3):
        start = perf_counter()
        model.fit(X, y)
        times.append(perf_counter() - start)
    return model.epochs * len(X) / min(times)


def main():
    shape = {"filters": (12, 11, 12), "width": 3}
    for steps, count in [(100, 2560), (600, 640)]:
        X = np.random.default_rng(2027).standard_normal((count, steps, 3), np.float32)
        ours = windows_per_second(KANClassifier(**shape, epochs=10), X)
        peer = windows_per_second(Unfolded(**shape, epochs=1), X)
        plain = windows_per_second(PlainCNN(**shape, epochs=10), X)
        print(
            f"KAN 12-11-12, {steps} steps: ours {ours:,.0f} windows/s, {ours / peer:.1f}× as fast "
            f"as keras-efficient-kan; an ordinary CNN is {plain / ours:.1f}× as fast as ours"
        )


if __name__ == "__main__":
    main()
