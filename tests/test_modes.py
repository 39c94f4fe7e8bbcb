import numpy as np
import pytest
import xarray as xr
from sklearn.decomposition import PCA

from hfd_core.methods import make_method
from hfd_core.runs import make_runs
from hfd_core.signals import ModePCA, block_means, emd, low_pass, summarise_modes


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((12, 400, 2)).cumsum(axis=1) + rng.normal(200, 5, (12, 1, 2))
    units = {"a": "bar", "b": "bar"}
    return make_runs(values.astype("f4"), rate=10, units=units, label=[0, 1] * 6, group=range(12))


def rows_of(runs, channel):
    """(run, time, mode)"""
    return emd(runs.values[..., channel], 5).swapaxes(1, 2)


def test_the_training_set_reading_is_scikit_learns_pca_on_all_training_samples(runs):
    summary = summarise_modes(runs, steps=None, max_imfs=5)
    ours = ModePCA("training-set", 3).fit(summary[:8])
    for channel in range(2):
        rows = rows_of(runs, channel)
        peer = PCA(3).fit(rows[:8].reshape(-1, 6))
        expected = peer.transform(rows[8:].reshape(-1, 6)).reshape(4, 400, 3)
        found = ours.transform(summary[8:])[..., 3 * channel : 3 * channel + 3]
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_per_signal_reading_is_scikit_learns_pca_on_one_signal(runs):
    summary = summarise_modes(runs, steps=None, max_imfs=5)
    ours = ModePCA("per-signal", 3).fit(summary)
    for run, rows in enumerate(rows_of(runs, 1)):
        peer = PCA(3).fit(rows)
        np.testing.assert_allclose(
            ours.transform(summary)[run, :, 3:], peer.transform(rows), atol=1e-4
        )
        kept = ours.kept_variance(summary)[run, 1]
        assert kept == pytest.approx(peer.explained_variance_ratio_.sum())


def test_the_correlated_reading_keeps_the_most_correlated_rows_in_order(runs):
    summary = summarise_modes(runs, steps=None, max_imfs=5)
    found = ModePCA("correlated", 2).fit_transform(summary)
    for run, rows in enumerate(rows_of(runs, 0)):
        likeness = [
            abs(np.corrcoef(row, runs[run, :, 0])[0, 1]) if row.any() else 0 for row in rows.T
        ]
        best = np.sort(np.argsort(likeness)[-2:])
        np.testing.assert_allclose(found[run, :, :2], rows[:, best], atol=1e-4)


@pytest.mark.parametrize("reading", ["training-set", "per-signal", "correlated"])
def test_averaging_before_the_pca_equals_averaging_after_it(runs, reading):
    short, full = (ModePCA(reading).fit_transform(summarise_modes(runs, n)) for n in (30, None))
    np.testing.assert_allclose(short, block_means(full, 30), atol=1e-4)


def test_without_pca_the_series_add_up_to_the_block_means(runs):
    series = ModePCA(components=None).fit_transform(summarise_modes(runs, 40))
    np.testing.assert_allclose(
        series.reshape(12, 40, 2, 11).sum(axis=3), block_means(runs, 40), atol=1e-3
    )


@pytest.mark.parametrize("reading", ["training-set", "per-signal", "correlated"])
def test_a_dead_sensor_gives_finite_series(runs, reading):
    summary = summarise_modes(runs * xr.DataArray([1, 0], dims="channel"))
    pca = ModePCA(reading).fit(summary)
    assert not pca.transform(summary)[..., 5:].any()
    assert (pca.kept_variance(summary)[:, 1] == 1).all()


def test_summaries_keep_their_labels_when_joined(runs):
    parts = [summarise_modes(runs[:5]), summarise_modes(runs[5:].transpose("time", ...))]
    joined = xr.concat(parts, "run")
    assert joined.values.tobytes() == summarise_modes(runs.values).tobytes()
    np.testing.assert_array_equal(joined.group, runs.group)


def test_block_means_are_plain_means_and_keep_the_runs(runs):
    short = block_means(runs, 40)
    np.testing.assert_allclose(short, runs.coarsen(time=10).mean(), rtol=1e-6)
    np.testing.assert_allclose(short.time, np.arange(40))
    np.testing.assert_array_equal(short.label, runs.label)
    np.testing.assert_array_equal(block_means(runs, 10**6), runs)


def test_the_low_pass_has_butterworths_gain_and_no_delay():
    t = np.arange(4000)
    for frequency in (0.004, 0.01, 0.02):
        wave = np.sin(2 * np.pi * frequency * t)
        gain = 1 / (1 + (np.tan(np.pi * frequency) / np.tan(np.pi * 0.01)) ** 8)
        smooth = low_pass(200 + wave[None, :, None], 0.01)[0, :, 0] - 200
        np.testing.assert_allclose(smooth[800:-800], gain * wave[800:-800], atol=1e-3)


def test_the_low_pass_also_smooths_the_ends():
    smooth = low_pass(np.random.default_rng(0).standard_normal((300, 1000, 1)), 0.01)
    assert smooth[:, [0, -1]].std() < 0.25


def test_settings_reach_the_step_that_has_them(runs):
    method = make_method("emd-gru", steps=20, max_imfs=3, components=2, epochs=1)
    assert method[:-1].fit_transform(runs).shape == (12, 20, 4)
    assert method[-1].epochs == 1
    assert make_method("emd-gru")[:-1].fit_transform(runs).shape == (12, 100, 10)


def test_bad_input_is_named(runs):
    summary = summarise_modes(runs)
    for call, message in [
        (lambda: ModePCA("pooled").fit(summary), "unknown reading 'pooled'; choose from"),
        (lambda: ModePCA(components=12).fit(summary), r"components .* \[1, 11\], got 12"),
        (lambda: ModePCA().fit(runs), "must come from summarise_modes"),
        (lambda: ModePCA().fit(summary).transform(summary[:, :1]), r"\(2, 11\), got \(1, 11\)"),
        (lambda: summarise_modes(runs, steps=0), "steps .* got 0"),
        (lambda: summarise_modes(runs.where(runs.time < 3)), "nan in run 0, channel 0, sample 30"),
        (lambda: ModePCA().fit(summary).transform(summary[:, ::-1]), "must have the channels"),
        (lambda: low_pass(runs, 2), "cutoff .* got 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
