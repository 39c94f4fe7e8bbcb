"""Each method's name and its pipeline, from raw runs to a diagnosis."""

from collections.abc import Callable
from typing import Any

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from hfd_core import checks
from hfd_core.models import (
    ChannelScaler,
    FoldedLSTM,
    ImageCNN,
    MultichannelCNN,
    Perceptron,
    SameChannels,
)
from hfd_core.signals.features import flatten, segment_means, with_differences

Step = FunctionTransformer


def _lda() -> list[Any]:
    return [StandardScaler(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-4)]


def _segments() -> list[Any]:
    return [Step(with_differences), Step(segment_means)]


METHODS: dict[str, Callable[[], list[Any]]] = {
    "cnn-v1": lambda: [MultichannelCNN()],
    "cnn-v2": lambda: [Step(with_differences), MultichannelCNN()],
    "cnn-2d": lambda: [ImageCNN()],
    "mlp": lambda: [Perceptron()],
    "lstm": lambda: [FoldedLSTM()],
    "svm": lambda: [ChannelScaler(), Step(flatten), SVC(kernel="linear")],
    # The CNN paper's k-NN scores 100% on its training set, which votes weighted by distance give.
    "knn": lambda: [ChannelScaler(), Step(flatten), KNeighborsClassifier(weights="distance")],
    "lda": lambda: [Step(flatten), *_lda()],
    "trees": lambda: [Step(flatten), ExtraTreesClassifier(n_jobs=-1)],
    "segment-lda": lambda: [*_segments(), *_lda()],
    "segment-trees": lambda: [*_segments(), ExtraTreesClassifier(n_jobs=-1)],
}


def make_method(name: str, **settings: Any) -> Pipeline:
    """A fresh pipeline. ``settings`` go to its classifier: ``make_method("cnn-v2", epochs=5)``."""
    checks.one_of("method", name, METHODS)
    steps = METHODS[name]()
    steps[-1].set_params(**settings)
    return make_pipeline(SameChannels(), *steps)
