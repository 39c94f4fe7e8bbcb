"""Classical features against closed forms and SciPy."""

import numpy as np
import pytest
from scipy import stats

from hfd_core.signals import descriptors, repair_outliers


def named(signal):
    row = descriptors(np.reshape(signal, (1, -1, 1)))[0].to_series()
    return row.rename(lambda name: name.removeprefix("0: "))


def test_a_tone_has_its_closed_forms():
    found = named(5 + 2 * np.sin(2 * np.pi * np.arange(400) / 20))
    expected = {
        "mean": 5,
        "variance": 2,
        "peak to peak": 4,
        "rms": 27**0.5,
        "skewness": 0,
        "kurtosis": 1.5,
        "main frequency": 0.05,
        "spectral power": 2,
        "band 1 share": 1,
        "mode 1 power": 2,
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)


def test_moments_are_scipys_and_wavelets_keep_the_power():
    signal = np.random.default_rng(0).exponential(size=256).astype(np.float32)
    found = named(signal)
    assert found["skewness"] == pytest.approx(stats.skew(signal), 1e-5)
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(signal, fisher=False), 1e-5)
    assert found.filter(like="wavelet").sum() == pytest.approx(signal.var(), 1e-5)
    assert named([1, -1] * 8)["wavelet 1 power"] == pytest.approx(1)


def test_constant_and_short_signals(tones):
    assert np.isfinite(named(np.full(8, 160))).all()
    assert descriptors(tones).label.equals(tones.label)
    with pytest.raises(ValueError, match="samples must be a whole number of at least 8"):
        named(np.ones(7))


def test_repair_bridges_outliers_and_touches_nothing_else(tones):
    clean = tones.copy(data=np.broadcast_to(np.arange(64.0)[:, None], tones.shape).copy())
    spiked = clean.copy()
    spiked[3, 10:12, 1] = 900
    assert repair_outliers(spiked).equals(clean)
    assert spiked.max() == 900
