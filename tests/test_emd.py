import numpy as np
import pandas as pd
import pytest
from PyEMD import EMD
from scipy.interpolate import CubicSpline

from hfd_core.runs import make_runs
from hfd_core.signals import add_noise, emd, sifting, splines
from hfd_core.simulators import hydraulic


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def pyemd(x, max_imfs=10, sifts=10):
    peer = EMD(FIXE=sifts, range_thr=0, total_power_thr=0)
    peer.emd(x, max_imf=max_imfs)
    modes, residue = peer.get_imfs_and_residue()
    return np.vstack([modes, np.zeros((max_imfs - len(modes), len(x))), residue])


def agreement(signals, **settings):
    errors = [
        np.abs(rows - pyemd(x, **settings)).max() / np.ptp(x)
        for x, rows in zip(signals, emd(signals, **settings), strict=True)
    ]
    return np.mean(np.array(errors) < 1e-6)


def test_noisy_hydraulic_signals_agree_with_pyemd():
    runs = hydraulic.simulate("noise-study", 1, seed=3).astype(float)
    noisy = [add_noise(runs[k::2], snr) for k in (0, 1) for snr in (20 + 10 * k, 50 + 40 * k)]
    signals = np.concatenate(noisy).swapaxes(1, 2).reshape(-1, 5000)
    assert agreement(np.vstack([signals, noise(4, 5000).cumsum(axis=1)])) >= 0.99


@pytest.mark.parametrize("length", [5, 6, 7, 8, 9, 12, 17, 40])
def test_short_signals_take_every_rule_for_the_ends_as_pyemd_does(length):
    signals = noise(150, length, seed=length)
    signals[::2] = signals[::2].cumsum(axis=1)
    assert agreement(signals, max_imfs=2, sifts=1) == 1


@pytest.mark.parametrize("knots", [3, 4, 5, 30])
def test_splines_are_scipys(knots):
    rng = np.random.default_rng(knots)
    t, y = np.cumsum(rng.integers(2, 20, knots)).astype(float), rng.standard_normal(knots)
    t -= t[0] + 1
    chord, upper, slope = np.empty((3, knots))
    out = np.empty(int(t[-1]) + splines.BURST)
    splines.solve_spline(t, y, chord, upper, slope)
    splines.draw_spline(t, y, chord, slope, out)
    peer = CubicSpline(t, y, bc_type="natural" if knots == 3 else "not-a-knot")
    np.testing.assert_allclose(out[: -splines.BURST], peer(np.arange(t[-1])), atol=1e-12)


def test_a_flat_top_is_one_extremum_and_a_step_is_none():
    x = np.array([1, 1, 2, 2, 3, 3, 3, 0, 1, 1, 2, 0, 0], float)
    at = np.empty(len(x), np.int64)
    assert at[: sifting.find_extrema(x, np.zeros(16, np.uint8), at)].tolist() == [5, 7, 10]


@pytest.mark.parametrize("stop", [{}, {"sifts": 1000, "tolerance": 1e-6}])
def test_two_tones_come_apart(stop):
    t = np.arange(4000)
    fast, slow = np.sin(t / 5), 2 * np.sin(t / 60)
    rows = emd(fast + slow, **stop)
    np.testing.assert_allclose(rows[0, 200:-200], fast[200:-200], atol=0.01)
    np.testing.assert_allclose(rows[1, 1500:-1500], slow[1500:-1500], atol=0.05)


def test_sifting_stops_at_the_first_sift_that_is_within_the_tolerance():
    x = noise(600)
    sifted = [x, *(emd(x, 1, sifts)[0] for sifts in range(1, 40))]
    removed = np.sum(np.diff(sifted, axis=0) ** 2, axis=1) / np.sum(np.square(sifted[1:]), axis=1)
    expected = 1 + np.flatnonzero(removed < 1e-3)[0]
    assert expected > 3
    np.testing.assert_array_equal(emd(x, 1, 1000, tolerance=1e-3)[0], sifted[expected])


def test_the_shape_is_fixed_and_missing_modes_are_zero():
    x = noise(2, 3, 200)
    few, many = emd(x, max_imfs=3), emd(x, max_imfs=20)
    assert few.shape == (2, 3, 4, 200)
    np.testing.assert_array_equal(few[..., :3, :], many[..., :3, :])
    assert not many[..., 10:20, :].any()
    assert emd(np.empty((0, 50))).shape == (0, 11, 50)


def test_units_do_not_matter():
    bar = 207 + noise(2000)
    rows = emd(bar)
    for factor in (1e5, 1e-9):
        np.testing.assert_allclose(emd(bar * factor) / factor, rows, atol=1e-7)
    square = np.sign(np.sin(np.arange(2000) / 37)) + np.arange(2000) // 300
    for x in (bar, square):
        for stop in ({}, {"sifts": 100, "tolerance": 1e-3}):
            for factor in (2.0**-900, 2.0**-20, 2.0**900):
                np.testing.assert_array_equal(emd(x * factor, **stop) / factor, emd(x, **stop))


AWKWARD = {
    "zero": np.zeros(50),
    "constant": np.full(50, 7.0),
    "monotone": np.arange(50.0) ** 2,
    "square": np.sign(np.sin(np.arange(3000) / 41)),
    "clipped": np.clip(3 * np.sin(np.arange(3000) / 9) + noise(3000), -1, 1),
    "alternating": np.arange(101) % 2,
    "one spike": np.eye(1, 500, 250)[0],
    "burst in silence": np.concatenate([np.zeros(4000), noise(20), np.zeros(4000)]),
    "one sample": np.array([3.0]),
    "two samples": np.array([3.0, 1.0]),
    "three samples": np.array([1.0, 5.0, 2.0]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_rows_add_up_to_awkward_signals(name):
    x = AWKWARD[name]
    np.testing.assert_allclose(emd(x).sum(axis=0), x, atol=1e-9)


def test_no_index_leaves_its_array(monkeypatch):
    # As plain Python, which checks the bounds that numba does not.
    for module in (sifting, splines):
        for name, value in list(vars(module).items()):
            if hasattr(value, "py_func"):
                monkeypatch.setattr(module, name, value.py_func)
        monkeypatch.setattr(module, "uint64", int)
    rng = np.random.default_rng(0)
    for length in range(1, 34):
        for x in (rng.integers(0, 3, length), np.arange(length) % 2, rng.random(length)):
            rows = np.full((3, length), np.nan)
            sifting.decompose(x.astype(float), 2, 0.0, rows)
            np.testing.assert_allclose(rows.sum(axis=0), x, atol=1e-9)


def test_long_integer_signals_equal_their_floats_and_are_left_alone():
    x = (9000 * noise(100_000)).clip(-32768, 32767).astype(np.int16)
    floats = x.astype(float)
    np.testing.assert_array_equal(emd(x), emd(floats))
    np.testing.assert_array_equal(floats, x)


def test_threads_and_memory_order_change_nothing():
    x = noise(700, 300)
    np.testing.assert_array_equal(emd(x.T, threads=3), emd(x.T.copy(), threads=1))


def test_runs_are_decomposed_along_time_and_keep_their_coordinates(tones):
    rows = emd(tones, max_imfs=2)
    assert rows.dims == ("run", "channel", "mode", "time")
    assert rows.mode.values.tolist() == ["IMF 1", "IMF 2", "residue"]
    np.testing.assert_array_equal(rows[7].sel(channel="b"), emd(tones.values[7, :, 1], 2))
    np.testing.assert_array_equal(rows.label, tones.label)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_gap_is_named_by_run_and_channel(bad):
    values = noise(4, 30, 2)
    values[2, 9, 1] = bad
    runs = make_runs(values, rate=1, units={"p": "bar", "q": "L"}, label=[0] * 4, group=range(4))
    with pytest.raises(ValueError, match=f"got {bad} in run 2, channel q, sample 9"):
        emd(runs)
    with pytest.raises(ValueError, match="in signal 2, 1, sample 9"):
        emd(values.swapaxes(1, 2))


@pytest.mark.parametrize(
    ("x", "settings", "message"),
    [
        (noise(9), {"max_imfs": -1}, "max_imfs must be a whole number of at least 1, got -1"),
        (noise(9), {"sifts": 10**9}, r"sifts must be a number in \[1, 10000\]"),
        (noise(9), {"tolerance": -1}, "tolerance .* got -1"),
        (noise(9), {"threads": 0}, "threads .* got 0"),
        (noise(9) * 1j, {}, "real numbers, got complex128"),
        (["1", "2"], {}, "real numbers"),
        (noise(9, 1), {}, "time must run along the last axis"),
        (pd.DataFrame(noise(9, 4)), {}, "time must run along the last axis"),
        ([], {}, "must have samples"),
        (np.ma.masked_less(noise(9), 0), {}, "masked"),
        (np.broadcast_to(0.0, (10**5, 10**5)), {}, "at most 1,000,000,000 values"),
    ],
)
def test_bad_input_is_named(x, settings, message):
    with pytest.raises(ValueError, match=message):
        emd(x, **settings)
