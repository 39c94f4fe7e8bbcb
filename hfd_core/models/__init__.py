"""Classifiers with scikit-learn's interface. Keras is imported when the first one is fitted."""

from hfd_core.models.base import NetworkClassifier
from hfd_core.models.baselines import FoldedLSTM, ImageCNN, Perceptron
from hfd_core.models.multichannel_cnn import MultichannelCNN
from hfd_core.models.scaling import ChannelScaler, SameChannels

__all__ = [
    "ChannelScaler",
    "FoldedLSTM",
    "ImageCNN",
    "MultichannelCNN",
    "NetworkClassifier",
    "Perceptron",
    "SameChannels",
]
