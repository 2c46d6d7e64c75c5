"""One-dimensional signals: real sinusoids, damping, coloured noise, and known hard cases."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanfit

TWO_PI = 2 * np.pi


def get_sorted_wavenumbers(model):
    return np.sort(model.wavevectors_[:, 0])


@pytest.mark.parametrize("seed", range(10))
def test_three_sines_within_one_resolution_cell(seed):
    t = 0.01 * np.arange(524)
    phases = np.random.default_rng(seed).uniform(0, TWO_PI, 3) * (seed > 0)
    y = np.sin(TWO_PI * np.outer(t, [12.0, 12.1, 12.2]) + phases).sum(axis=1)
    model = spanfit.PlaneWaves().fit(t, y)
    assert_allclose(get_sorted_wavenumbers(model) / TWO_PI, [12.0, 12.1, 12.2], rtol=1e-10)
    assert_allclose(np.abs(model.coef_), 1, rtol=1e-8)


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_fifteen_damped_modes_in_128_samples(seed, real):
    rng = np.random.default_rng(seed)
    rates = np.linspace(30, 305, 14) + rng.uniform(-5, 5, 14)
    modes = np.sort(np.r_[rates, rates[seed] + 1.7] + 1j * rng.uniform(0.1, 15, 15))
    t = np.linspace(0, 1, 128)
    y = np.exp(1j * np.outer(t, modes)).sum(axis=1)
    model = spanfit.PlaneWaves().fit(t, y.real if real else y)
    assert_allclose(get_sorted_wavenumbers(model), modes, rtol=1e-7)
    assert_allclose(model.coef_, 1, atol=1e-5)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_two_bands_that_hold_the_modes_give_the_same_modes(noise):
    rng = np.random.default_rng(1)
    t = 0.01 * np.arange(1000)
    y = np.exp(1j * np.outer(t, [40 + 0.3j, 47 + 0.1j, 61 + 0.5j])).sum(axis=1).real
    y += noise * rng.normal(size=len(t))
    narrow, wide = (spanfit.PlaneWaves(band=band).fit(t, y) for band in [(35, 65), (0, 300)])
    assert narrow.n_waves_ == 3
    assert_allclose(get_sorted_wavenumbers(narrow), get_sorted_wavenumbers(wide), rtol=1e-6)


@pytest.mark.parametrize("start", [0, 5e4])
@pytest.mark.parametrize("real", [False, True])
def test_growing_modes_on_a_long_record_do_not_overflow(start, real):
    t = start + np.arange(20_000.0)
    modes = np.array([0.3 - 0.05j, 1.1 - 0.03j])  # The first grows by e^1000.
    y = np.exp(1j * np.outer(t - t[-1], modes)).sum(axis=1)
    y = y.real if real else y
    model = spanfit.PlaneWaves().fit(t, y)
    assert_allclose(get_sorted_wavenumbers(model), modes, rtol=1e-8)
    assert_allclose(model.predict(t), y, atol=1e-8)
    last = model.coef_ * np.exp(1j * model.wavevectors_[:, 0] * (t[-1] - model.origin_))
    assert_allclose(last, 1, atol=1e-7)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_more_waves_than_the_data_hold(noise):
    rng = np.random.default_rng(2)
    t = rng.uniform(0, 10, 400)
    y = 2 * np.cos(5 * t) + np.sin(11 * t) + noise * rng.normal(size=400)
    model = spanfit.PlaneWaves(n_waves=6).fit(t, y)
    assert model.n_waves_ == 6
    assert model.summary_.n_supported == 2
    assert_allclose(np.abs(model.coef_), [2, 1, 0, 0, 0, 0], atol=1e-9 + 0.5 * noise)
    assert np.diff(get_sorted_wavenumbers(model)).min() > 0.1


def test_more_unknowns_than_measurements():
    with pytest.raises(ValueError, match="more unknowns than measurements"):
        spanfit.PlaneWaves(n_waves=4).fit(np.arange(10.0), np.arange(10.0) ** 2)


@pytest.mark.parametrize("regular", [False, True])
def test_pure_decays_are_waves_of_zero_frequency(regular):
    t = np.linspace(0, 5, 200) if regular else np.random.default_rng(0).uniform(0, 5, 200)
    model = spanfit.PlaneWaves().fit(t, 0.5 + 2 * np.exp(-t) + np.exp(-4 * t) + np.cos(9 * t))
    order = np.argsort(model.wavevectors_[:, 0])
    assert_allclose(model.wavevectors_[order, 0], [1j, 4j, 9], atol=1e-8)
    assert_allclose(model.coef_[order], [2, 1, 1], atol=1e-7)
    assert model.intercept_ == pytest.approx(0.5)


@pytest.mark.parametrize("n", [100, 101])
def test_a_tone_at_the_nyquist_frequency(n):
    t = np.arange(n)
    model = spanfit.PlaneWaves().fit(t, 3 * np.cos(np.pi * t) + np.cos(t))
    assert_allclose(model.wavevectors_[:, 0], [np.pi, 1], rtol=1e-12)
    assert_allclose(model.coef_, [3, 1], atol=1e-10)


def test_a_trend_does_not_hide_the_tones():
    rng = np.random.default_rng(3)
    t = np.arange(1000.0)
    y = 0.05 * t + np.cos(0.4 * t) + 0.3 * np.cos(1.3 * t) + 0.1 * rng.normal(size=1000)
    model = spanfit.PlaneWaves().fit(t, y)
    assert model.n_waves_ == 3
    assert_allclose(get_sorted_wavenumbers(model).real, [0, 0.4, 1.3], atol=2e-4)
    assert np.std(model.predict(t) - y) < 0.105


def test_tones_are_tested_against_the_local_noise():
    extra = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        t = np.arange(4096.0)
        red = np.convolve(rng.normal(size=4096 + 199), 0.9 ** np.arange(200), "valid")
        # The second tone is far under the mean noise, and far over the noise around it.
        y = red + 3 * np.cos(0.2 * t) + 0.17 * np.cos(2.8 * t)
        rates = get_sorted_wavenumbers(spanfit.PlaneWaves().fit(t, y))
        assert np.abs(rates[:, None] - [0.2, 2.8]).min(axis=0).max() < 5e-4
        extra += len(rates) - 2
    assert extra <= 3


@pytest.mark.parametrize("rounding", [np.float32, lambda y: y.round(6), lambda y: y.round(4)])
def test_the_rounding_of_a_periodic_signal_is_no_wave(rounding):
    t = 0.01 * np.arange(1000)
    model = spanfit.PlaneWaves().fit(t, rounding(np.sin(TWO_PI * 12 * t) + np.sin(TWO_PI * 20 * t)))
    assert_allclose(get_sorted_wavenumbers(model) / TWO_PI, [12, 20], rtol=1e-6)


def test_many_tones():
    rng = np.random.default_rng(4)
    t = np.arange(4096.0)
    rates = np.linspace(0.1, 3, 100) + rng.uniform(-0.01, 0.01, 100)
    y = np.cos(np.outer(t, rates) + rng.uniform(0, TWO_PI, 100)) @ rng.uniform(0.1, 1, 100)
    assert_allclose(get_sorted_wavenumbers(spanfit.PlaneWaves().fit(t, y)), rates, rtol=1e-10)


def test_epoch_times_keep_their_digits():
    t = 1.7e9 + np.arange(2000.0)
    y = np.cos(0.7 * (t - t[0])) + 1e-3 * np.cos(1.9 * (t - t[0]))
    model = spanfit.PlaneWaves().fit(t, y)
    assert_allclose(model.wavevectors_[:, 0], [0.7, 1.9], rtol=1e-8)
    assert_allclose(model.predict(t), y, atol=1e-6)


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("regular", [False, True])
def test_a_record_with_a_long_gap(regular, noise):
    found = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        t = np.arange(600.0) if regular else rng.uniform(0, 600, 600)
        t += (t >= 300) * rng.integers(1000, 5000)
        rates = np.array([0.1, 0.2, 0.3]) + rng.uniform(0, 0.05, 3)
        y = np.cos(np.outer(t, rates) + rng.uniform(0, 7, 3)) @ [1, 0.7, 0.4]
        model = spanfit.PlaneWaves().fit(t, y + noise * rng.normal(size=600))
        found += model.n_waves_ == 3 and np.abs(get_sorted_wavenumbers(model) - rates).max() < 5e-5
    assert found >= 19


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("regular", [False, True])
def test_a_strong_tone_outside_the_band_hides_nothing(regular, noise):
    rng = np.random.default_rng(5)
    t = np.arange(1000.0) if regular else rng.uniform(0, 1000, 1000)
    y = np.cos(0.5 * t) + 0.5 * np.cos(0.6 * t) + 30 * np.cos(t + 1) + noise * rng.normal(size=1000)
    model = spanfit.PlaneWaves(band=(0.4, 0.7)).fit(t, y)
    assert_allclose(model.wavevectors_[:, 0], [0.5, 0.6], atol=1e-10 + 1e-3 * noise)
    assert "outside the band" in model.summary_.notes[0]
