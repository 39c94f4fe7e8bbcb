"""The book's own diagnoser, and its parts."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from hfd_core.models import Committee
from hfd_core.models.discriminants import Discriminant, LocalDiscriminants
from hfd_core.signals import Views


def test_the_discriminant_is_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 300, p=[0.6, 0.3, 0.1])
    X = (rng.standard_normal((300, 5)) + y[:, None]) @ rng.normal(0, 50, (5, 5))
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    ours = softmax(Discriminant(1e-14).fit(X, y, 3).scores(X), axis=1)
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_grades_help_when_the_classes_lie_on_a_line():
    rng, grades = np.random.default_rng(0), np.arange(6.0)
    y = np.arange(3120) % 6
    X = rng.standard_normal((len(y), 60))
    X[:, 0] += 3 * grades[y]

    def accuracy(model):
        return np.mean(model.fit(X[:120], y[:120], 6).scores(X[120:]).argmax(axis=1) == y[120:])

    assert accuracy(Discriminant(grades=grades)) > accuracy(Discriminant()) + 0.02


def test_local_discriminants_follow_a_sign_that_turns_with_the_regime():
    rng = np.random.default_rng(0)
    y, regime = rng.integers(2, size=(2, 400))
    X = np.column_stack([(y ^ regime) + 0.1 * rng.standard_normal(400), regime])
    local = LocalDiscriminants(2, 0).fit(X[:200], y[:200], 2, X[:200, 1:])
    assert (local.scores(X[200:], X[200:, 1:]).argmax(axis=1) == y[200:]).all()


def test_views_ignore_units_and_residuals_find_a_small_difference():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    common = 50 * rng.standard_normal((80, 32, 1))
    X = common + 0.1 * rng.standard_normal((80, 32, 2)) + y[:, None, None] * [0, 0.5]
    other = X * [1e5, 1e-3] + [1e5, 0]
    for name, values in Views().fit(X).transform(X).items():
        np.testing.assert_allclose(Views().fit(other).transform(other)[name], values, atol=0.02)
    assert Committee(["trees"], 20, 0).fit(X[:40], y[:40]).score(X[40:], y[40:]) == 1


def test_it_hears_a_vibration_that_block_means_would_hide():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = np.sin(np.arange(4096) * (0.5 + y[:, None]) + rng.uniform(0, 7, (60, 1)))[..., None]
    X += rng.standard_normal(X.shape)
    assert Committee(trees=20, random_state=0).fit(X[:40], y[:40]).score(X[40:], y[40:]) == 1


def test_inner_folds_keep_groups_whole():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 5
    X = rng.standard_normal((40, 16, 2))[groups] + 0.01 * rng.standard_normal((200, 16, 2))
    model = Committee(["trees"], 20, 0)
    assert model.fit(X, groups % 2).inner_accuracy_["trees"] > 95
    assert model.fit(X, groups % 2, groups).inner_accuracy_["trees"] < 70


@pytest.mark.parametrize("labels", [["b", "a", "c"], [1, 2, 7], ["1.1", "1.10", "2"]])
def test_labels_seeds_and_tiny_sets(tones, labels):
    y = np.array(labels)[tones.group % 3]
    first, second = (Committee(trees=9, random_state=0).fit(tones[:48], y[:48]) for _ in "12")
    assert first.predict(tones[48:]).tolist() == y[48:].tolist()
    np.testing.assert_array_equal(first.predict_proba(tones), second.predict_proba(tones))
    np.testing.assert_allclose(first.predict_proba(tones).sum(axis=1), 1)
    one_each = Committee(trees=9).fit(tones[:6:2], y[:6:2])
    assert one_each.predict(tones[:6:2]).tolist() == labels
    assert np.isfinite(Committee(trees=9).fit(0 * tones, y).predict_proba(tones * 1e30)).all()
