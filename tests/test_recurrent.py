"""The networks of the EMD-GRU paper."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, clone

from hfd_core.models import (
    ChannelScaler,
    ChannelVote,
    FusionCNN,
    GANClassifier,
    RecurrentClassifier,
)
from hfd_core.models.backend import load_keras

UNITS = 4


def random_layer(cell, pooling="last"):
    layer = RecurrentClassifier(cell=cell, units=UNITS, pooling=pooling).build(9, 3, 2).layers[1]
    rng = np.random.default_rng(0)
    layer.set_weights([rng.normal(0, 0.6, w.shape) for w in layer.get_weights()])
    return layer, rng.standard_normal((2, 9, 3)).astype("float32")


def states(cell, weights, run):
    """Equations 2 to 4 as the paper writes them: one matrix for each gate, on stacked vectors."""
    gates = "zrh" if cell == "gru" else "fioc"
    W = dict(zip(gates, np.split(np.hstack(weights[:2]), len(gates)), strict=True))
    b = dict(zip(gates, np.split(weights[2][:, 0], len(gates)), strict=True))
    if cell == "peephole":
        W |= {g: np.hstack([W[g], P]) for g, P in zip("fio", np.split(weights[3], 3), strict=True)}

    def affine(gate, *vectors):
        return W[gate] @ np.concatenate(vectors) + b[gate]

    h = c = np.zeros(UNITS)
    for x in run:
        if cell == "gru":
            z, r = expit(affine("z", x, h)), expit(affine("r", x, h))
            h = z * h + (1 - z) * np.tanh(affine("h", x, r * h))
        elif cell == "lstm":
            f, i, o = (expit(affine(gate, x, h)) for gate in "fio")
            c = f * c + i * np.tanh(affine("c", x, h))
            h = o * np.tanh(c)
        else:
            f, i = expit(affine("f", x, h, c)), expit(affine("i", x, h, c))
            c = f * c + i * np.tanh(affine("c", x, h))
            h = expit(affine("o", x, h, c)) * np.tanh(c)
        yield h


@pytest.mark.parametrize("pooling", ["last", "mean"])
@pytest.mark.parametrize("cell", ["lstm", "peephole", "gru"])
def test_cells_follow_the_papers_equations(cell, pooling):
    layer, x = random_layer(cell, pooling)
    expected = np.array([list(states(cell, layer.get_weights(), run)) for run in x])
    expected = expected[:, -1] if pooling == "last" else expected.mean(axis=1)
    np.testing.assert_allclose(layer(x), expected, atol=1e-5)


def test_the_gru_is_keras_own_with_the_reset_before_the_weights():
    layer, x = random_layer("gru")
    W, U, b = layer.get_weights()
    peer = load_keras().layers.GRU(UNITS, reset_after=False)
    peer.build(x.shape)
    peer.set_weights([W.T, U.T, b[:, 0]])
    np.testing.assert_allclose(layer(x), peer(x), atol=1e-5)


def test_networks_learn_repeat_and_load_in_a_new_process(tones, tmp_path):
    recipe = {"epochs": 60, "batch_size": 14, "learning_rate": 0.01, "random_state": 0}
    models = [RecurrentClassifier(cell=cell, **recipe) for cell in ("lstm", "peephole", "gru")]
    models.append(GANClassifier(**recipe | {"learning_rate": 0.003}))
    saved = []
    for model in models:
        model.fit(tones[:42], tones.label[:42])
        assert model.score(tones[42:], tones.label[42:]) > 0.9
        twin = clone(model).fit(tones[:42], tones.label[:42])
        np.testing.assert_array_equal(twin.predict_proba(tones), model.predict_proba(tones))
        saved.append((model, model.predict_proba(tones)))
    (tmp_path / "models").write_bytes(pickle.dumps((saved[1::2], tones.values)))
    check = (
        "import pickle, sys; saved, X = pickle.load(open(sys.argv[1], 'rb'));"
        "assert all(abs(model.predict_proba(X) - before).max() < 1e-6 for model, before in saved)"
    )
    assert subprocess.run([sys.executable, "-c", check, tmp_path / "models"]).returncode == 0


def test_each_loss_of_the_gan_moves_only_its_own_player():
    layer = GANClassifier(filters=4).build(16, 2, 3).layers[1]
    import tensorflow

    x = np.random.default_rng(0).standard_normal((8, 16, 2)).astype("float32")
    with tensorflow.GradientTape(persistent=True) as tape:
        losses = layer.game(layer.discriminator(x))
    moves = [
        [
            any(g is not None and np.any(g) for g in tape.gradient(loss, player.trainable_weights))
            for player in (layer.discriminator, layer.generator)
        ]
        for loss in losses
    ]
    assert moves == [[True, False], [False, True]]


def test_each_branch_of_the_fusion_cnn_sees_one_channel():
    keras = load_keras()
    network = FusionCNN(filters=6).build(40, 3, 2)
    (joined,) = (layer for layer in network.layers if isinstance(layer, keras.layers.Concatenate))
    x = np.zeros((1, 40, 3), "float32")
    x[..., 1] = np.random.default_rng(0).standard_normal(40)
    features = np.asarray(keras.Model(network.input, joined.output)(x))
    assert features.reshape(-1, 3, 6).any(axis=(0, 2)).tolist() == [False, True, False]


class Echo(BaseEstimator):
    """Takes its first sample for its probabilities."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return X[:, 0]


def test_the_majority_wins_and_confidence_breaks_a_tie():
    X = np.array(
        [[0.4, 0.6] * 3 + [1, 0], [0.6, 0.4] * 2 + [0, 1] * 2, [1, 0] * 2 + [0.4, 0.6] * 2]
    )
    vote = ChannelVote(Echo(), width=2).fit(X[:, None], ["a", "b", "a"])
    assert vote.predict(X[:, None]).tolist() == ["b", "b", "a"]
    np.testing.assert_allclose(vote.predict_proba(X[:, None]).sum(axis=1), 1)


def test_channels_scaled_together_keep_their_ratio():
    X = np.random.default_rng(0).standard_normal((20, 500, 4)) * [3, 4, 60, 80]
    scaled = ChannelScaler(together=2).fit_transform(X)
    np.testing.assert_allclose(scaled.std(axis=(0, 1)), [0.6, 0.8, 0.6, 0.8], atol=0.01)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RecurrentClassifier(cell="rnn"), "unknown cell 'rnn'; choose from lstm, peephole, gru"),
        (RecurrentClassifier(pooling="max"), "unknown pooling 'max'"),
        (RecurrentClassifier(units=0), "units .* got 0"),
        (RecurrentClassifier(scale_together=3), "must divide 2, got 3"),
        (ChannelVote(RecurrentClassifier()), "width must divide 2, got 5"),
        (FusionCNN(window=19), "at least 20 samples, got 19"),
        (GANClassifier(window=9), "at least 10 samples, got 9"),
    ],
)
def test_bad_settings_are_named(tones, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(tones, tones.label)


def test_the_shortest_windows_that_are_allowed_do_fit():
    assert FusionCNN().build(20, 2, 3).output_shape == (None, 3)
    assert GANClassifier().build(10, 2, 3).output_shape == (None, 3)
