"""Training speed of the paper's CNN, against the same network from Keras's own Conv1D."""

from time import perf_counter

from hfd_core.models import MultichannelCNN
from hfd_core.models.backend import load_keras
from hfd_core.models.blocks import dense_head
from hfd_core.signals import add_sensor_noise, windows
from hfd_core.simulators import hydraulic


class PlainCNN(MultichannelCNN):
    def body(self, x, layers):
        for size in zip(self.filters, self.kernels, self.strides, strict=True):
            x = layers.MaxPooling1D(2)(layers.Conv1D(*size, activation="relu")(x))
        return dense_head(x, layers, self.dense, self.dropout)


def windows_per_second(model, data):
    """Through ``fit``, with scaling and compilation included."""
    start = perf_counter()
    model.fit(data, data.label)
    return model.epochs * len(data) / (perf_counter() - start)


def main():
    load_keras()
    data = windows(add_sensor_noise(hydraulic.simulate("landing-gear", 67, 2027)), 600, 200)
    ours, plain = (windows_per_second(model(), data) for model in (MultichannelCNN, PlainCNN))
    print(f"CNN, 20 epochs of {len(data):,} windows: ours {ours:,.0f} windows/s")
    print(f"  plain Conv1D under XLA: {plain:,.0f} windows/s; ours is {ours / plain:.1f}× faster")


if __name__ == "__main__":
    main()
