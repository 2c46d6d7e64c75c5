"""The diffuse remainder."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import arrays

import spanfit


@pytest.mark.parametrize(("n_samples", "k"), [(60, 10.0), (150, 10.0)])
def test_waves_over_a_diffuse_field_beat_the_kernel_where_samples_are_sparse(n_samples, k):
    ours, kernel = arrays.measure_synthetic_errors(n_samples, k, -15, range(100, 106))
    assert ours <= kernel - 6


@pytest.mark.parametrize("real", [False, True])
def test_arrivals_are_listed_and_the_energy_is_divided(real):
    counts, shares, scores = [], [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, (700, 2))
        field, directions = arrays.make_waves_over_diffuse(rng, x, 40.0, -10)
        noise = rng.normal(size=(500, 2)) @ [0.12, 0.12j]
        part = np.real if real else np.asarray
        model = spanfit.PlaneWaves(40.0).fit(x[:500], part(field[:500] + noise))
        counts.append(model.n_waves_)
        assert np.abs(model.directions_[:3] @ directions.T).max(axis=0).min() > np.cos(0.05)
        summary = model.summary_
        shares.append([summary.wave_energy, summary.remainder_energy, summary.noise_energy])
        predicted, error = model.predict(x[500:], return_std=True)
        scores.append((predicted - field[500:]).real / error.real)
    assert counts.count(3) >= 11
    energies = np.array([3, 0.3, 2 * 0.12**2])
    assert_allclose(np.mean(shares, axis=0), energies / energies.sum(), rtol=0.2)
    assert 0.92 <= np.mean(np.abs(scores) < 1.96) <= 0.98


@pytest.mark.parametrize("n_samples", [80, 1000])
def test_noise_is_no_remainder(n_samples):
    kept = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, (n_samples, 2))
        y = np.exp(12j * x[:, 0]) + rng.normal(size=(n_samples, 2)) @ [0.2, 0.2j]
        kept += spanfit.PlaneWaves(12.0).fit(x, y).summary_.remainder_energy > 0
    assert kept <= 2


def test_the_remainder_is_in_gradients_and_saved_models():
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, (300, 2))
    y = arrays.make_waves_over_diffuse(rng, x, 15.0, -5)[0] + 0.01 * rng.normal(size=300)
    model = spanfit.PlaneWaves(15.0).fit(x, y)
    assert model.summary_.remainder_energy > 0.1
    step = np.array([1e-6, 0])
    slope = (model.predict(x + step) - model.predict(x - step)) / 2e-6
    assert_allclose(model.gradient(x)[:, 0], slope, atol=1e-6)
    loaded = pickle.loads(pickle.dumps(model))
    assert np.array_equal(loaded.predict(x, return_std=True), model.predict(x, return_std=True))
    assert spanfit.PlaneWaves(15.0, diffuse=False).fit(x, y).summary_.remainder_energy == 0
