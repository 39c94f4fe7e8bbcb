"""The actuator paper's network, its windows, and its classical rival."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.pipeline import make_pipeline

from hfd_core.evaluation import Task, run_experiment
from hfd_core.models import CoAttentionClassifier, MeanCurrentRule
from hfd_core.models.backend import load_keras
from hfd_core.runs import make_runs
from hfd_core.signals import Crop, by_amplitude, by_modulus, current_means, window_index
from hfd_core.simulators import actuator

SMALL = {"units": 12, "samples_per_step": 4, "epochs": 25, "batch_size": 14, "random_state": 0}


def three_phase(amplitude=1.0):
    angle = 2 * np.pi * (np.arange(600)[:, None] / 200 - np.arange(3) / 3)
    return amplitude * np.sin(angle)[None]


@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_each_cell_learns(tones, cell):
    model = CoAttentionClassifier(cell=cell, decay=1, **SMALL).fit(tones[:42], tones.label[:42])
    assert model.score(tones[42:], tones.label[42:]) > 0.9


def test_attention_and_output_follow_the_equations(tones):
    model = CoAttentionClassifier(**SMALL).fit(tones, tones.label)
    keras, network = load_keras(), model.network_
    bilinear = network.get_layer("bilinear")
    H = np.asarray(keras.Model(network.input, bilinear.input)(model.scaler_.transform(tones)))
    scores = np.einsum("rid,de,rje->rij", H, bilinear.get_weights()[0], H)
    attention = softmax(np.maximum(scores, 0.2 * scores), axis=2).mean(axis=1)
    np.testing.assert_allclose(model.attention(tones), attention, atol=1e-5)
    weights, bias = network.layers[-1].get_weights()
    expected = softmax(np.einsum("rj,rjd->rd", attention, H) @ weights + bias, axis=1)
    np.testing.assert_allclose(model.predict_proba(tones), expected, atol=1e-5)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(model)).attention(tones), attention, atol=1e-5
    )


def test_the_published_size_has_the_papers_weights_and_takes_a_step():
    model = CoAttentionClassifier(units=300, samples_per_step=1, batch_size=2, epochs=1)
    network = model.build(512, 3, 12)
    dense, gru = 4 * 300 + 2 * 301 * 300, 3 * 300 * (600 + 2)
    assert network.count_params() == dense + gru + 300**2 + 301 * 12
    matrices = [np.asarray(w) for w in network.weights if "kernel" in w.name]
    assert all(0.099 < np.abs(w).max() <= 0.1 for w in matrices)
    penalty = 1e-4 * sum((w**2).sum() for w in matrices)
    assert float(sum(network.losses)) == pytest.approx(penalty, rel=1e-4)
    model.fit(np.random.default_rng(0).standard_normal((2, 512, 3)), [0, 1])
    assert model.history_[0] > penalty * 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cell": "peephole"}, "unknown cell 'peephole'; choose from rnn, lstm, gru"),
        ({"samples_per_step": 65}, r"samples_per_step .* \[1, 64\], got 65"),
        ({"l2": -1}, "l2 .* got -1"),
        ({"attend": "no"}, "attend must be True or False"),
    ],
)
def test_bad_settings_are_named(tones, change, message):
    with pytest.raises(ValueError, match=message):
        CoAttentionClassifier(**change).fit(tones, tones.label)


def test_indexed_windows_are_the_right_slices_with_their_runs_labels(tones):
    index = window_index(tones, 20, 45, seed=1)
    assert len(np.unique(index, axis=0)) == 60 * 45  # every start, once
    cut = np.asarray(Crop(tones, 20).transform(index))
    for k in (0, 777, 2699):
        run, start = index.values[k]
        np.testing.assert_array_equal(cut[k], tones[run, start : start + 20])
        assert (index.label[k], index.group[k]) == (tones.label[run], tones.group[run])
    with pytest.raises(ValueError, match=r"per_run .* \[1, 45\], got 46"):
        window_index(tones, 20, 46)
    with pytest.raises(ValueError, match="must come from window_index"):
        Crop(tones, 21).transform(index)


def test_the_scaler_sees_only_the_runs_of_the_training_windows(tones):
    tones[30:] += 1000
    index = window_index(tones, 32, 4)[: 30 * 4]
    model = make_pipeline(Crop(tones, 32), CoAttentionClassifier(**SMALL | {"epochs": 1}))
    np.testing.assert_allclose(model.fit(index, index.label)[-1].scaler_.mean_, 160, atol=0.5)


def test_an_experiment_on_indexed_windows_never_copies_them_all():
    y = np.arange(10) % 2
    values = np.random.default_rng(0).standard_normal((10, 6000, 3)) + y[:, None, None]
    runs = make_runs(values, rate=1, units=dict.fromkeys("abc", "A"), label=y, group=range(10))
    network = CoAttentionClassifier(units=4, samples_per_step=1024, epochs=1, batch_size=64)
    method = make_pipeline(Crop(runs, 4096), network)
    index = window_index(runs, 4096, 1024)
    load_keras()
    tracemalloc.start()
    results = run_experiment({"net": method}, {"all": Task(index, max_folds=1)})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(index) * 4096 * 3 * 4 / 8
    assert results.score("net", "all").value > 90
    with pytest.raises(ValueError, match="would copy 125,829,120 values"):
        by_amplitude(Crop(runs, 4096).transform(index))


def test_normalised_currents_do_not_depend_on_size():
    for normalise in (by_amplitude, by_modulus):
        np.testing.assert_allclose(normalise(three_phase(37)), three_phase(), atol=1e-5)
        assert not normalise(three_phase(0)).any()
    swelling = three_phase() * np.linspace(1, 2, 600)[:, None]
    np.testing.assert_allclose(by_modulus(swelling), three_phase(), atol=1e-5)
    np.testing.assert_allclose(current_means(swelling)[0], [0] * 3 + [2 / np.pi] * 3, atol=1e-3)
    with pytest.raises(ValueError, match="three phase currents, got 2"):
        by_modulus(swelling[..., :2])


def test_the_rule_names_the_faults_of_a_drive_that_keeps_turning():
    states = [*actuator.STATES[:10], "a_upper_open+b_lower_open"]
    runs = actuator.random_drives(states, 1, spread=0, open_loop=0)
    assert MeanCurrentRule().fit(runs, runs.label).predict(runs).tolist() == states
    leg = actuator.random_drives("b_upper_open+b_lower_open", 1, spread=0, open_loop=0)
    assert MeanCurrentRule().fit(leg, leg.label).score(leg, leg.label) == 1
