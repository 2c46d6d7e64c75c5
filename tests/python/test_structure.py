"""The fast paths for grids, many rows, many columns and many fits match the general path."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanfit


def assert_same_fit(model, other):
    assert model.n_waves_ == other.n_waves_
    gap = np.abs(model.wavevectors_ - other.wavevectors_)
    assert np.all(gap <= 0.01 * np.abs(other.wavevector_stderr_) + 1e-10)
    if other.summary_.stop_reason != "exact":
        assert_allclose(model.wavevector_stderr_, other.wavevector_stderr_, rtol=0.02)
        assert model.summary_.cost == pytest.approx(other.summary_.cost, rel=1e-8)


@pytest.mark.parametrize("shape", [(1500,), (40, 31), (9, 12, 10)])
@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(("decay", "noise"), [(0, 0), (0, 0.1), (1.5, 0), (1.5, 0.01)])
def test_a_grid_gives_what_its_weighted_rows_give(shape, real, decay, noise):
    random = np.random.default_rng(len(shape))
    axes = [np.linspace(-0.5, 1.5, count) for count in shape]
    x = random.permutation(np.stack(np.meshgrid(*axes), -1).reshape(-1, len(shape)))
    vectors = random.uniform(-10, 10, (len(shape), 3)) + [[0, 1j * decay, 0]]
    if len(shape) == 1 and not decay:  # As drawn, two lie closer than this noise lets one see.
        vectors[0, 2] += 5
    y = np.exp(1j * x @ vectors) @ [3, 2j, 1] + noise * random.normal(size=len(x))
    y = y.real + 0.5 if real else y
    model = spanfit.PlaneWaves().fit(x, y)
    assert model.n_waves_ == 3
    found = np.r_[model.wavevectors_, -model.wavevectors_.conj()] if real else model.wavevectors_
    assert np.linalg.norm(found[:, :, None] - vectors, axis=1).min(axis=0).max() < 0.1
    assert_same_fit(model, spanfit.PlaneWaves().fit(x, y, np.ones(len(x))))


def test_a_repeated_point_is_not_taken_for_the_one_that_is_missing():
    t = np.arange(600.0)
    t[300] = t[10]
    model = spanfit.PlaneWaves().fit(t, np.cos(0.3 * t) + np.sin(1.1 * t))
    assert_allclose(np.sort(model.wavevectors_.ravel()), [0.3, 1.1], atol=1e-13)


def test_many_rows_reach_the_least_squares_optimum():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (40_000, 1))
    y = np.exp(1j * x * [20, 23, 70]) @ [1, 1, 0.2] + random.normal(size=len(x))
    model = spanfit.PlaneWaves().fit(x, y)
    waves = np.exp(1j * x @ model.wavevectors_.T)
    assert_allclose(model.coef_, np.linalg.lstsq(waves, y)[0], atol=1e-6)
    slopes = (1j * x * waves * model.coef_).conj().T @ (y - waves @ model.coef_)
    assert np.abs(slopes.real).max() < 0.01 * np.sqrt(len(x))


def test_a_wave_in_one_of_many_columns_is_found():
    random = np.random.default_rng(1)
    t = np.arange(100.0)
    coef = random.normal(size=(3, 600)) + 0j
    coef[2] = 30 * (np.arange(600) == 7)
    y = np.exp(1j * np.outer(t, [0.5, 1.3, -2])) @ coef + 0.01 * random.normal(size=(100, 600))
    model = spanfit.PlaneWaves().fit(t, y)
    assert_allclose(np.sort(model.wavevectors_.ravel()), [-2, 0.5, 1.3], atol=1e-4)


@pytest.mark.parametrize("shared", [True, False])
def test_many_fits_equal_single_ones(shared):
    random = np.random.default_rng(2)
    xs = [np.arange(64.0) if shared else random.uniform(0, 60, 50 + i) for i in range(12)]
    ys = [np.cos(random.uniform(0.3, 2) * x) + 0.1 * random.normal(size=len(x)) for x in xs]
    models = spanfit.PlaneWaves(threads=2).fit_many(xs[0] if shared else xs, ys)
    for model, x, y in zip(models, xs, ys, strict=True):
        assert_same_fit(model, spanfit.PlaneWaves().fit(x, y))


def test_many_fits_name_the_bad_one():
    t = np.arange(20.0)
    assert spanfit.PlaneWaves().fit_many(t, []) == []
    with pytest.raises(spanfit.Error, match="data set 1: y holds NaN"):
        spanfit.PlaneWaves().fit_many(t, [t, t * np.nan])
    with pytest.raises(spanfit.Error, match="3 data sets, but there are points for 2"):
        spanfit.PlaneWaves().fit_many([t, t], [t, t, t])


@pytest.mark.parametrize("columns", [40, 700])
def test_mixing_columns_loses_no_wave(columns):
    """One is past the mean Nyquist frequency, one in a single column, and one faint in all."""
    random = np.random.default_rng(columns)
    x = random.uniform(-1, 1, (600, 1))
    rates = np.array([-310.0, 55, 420, 2500])
    coef = np.exp(7j * random.uniform(size=(4, columns)))
    coef[1, 1:] = 0
    coef[2] *= 0.1 / columns**0.25 * 0.6
    y = np.exp(1j * x * rates) @ coef + 0.2 * random.normal(size=(600, columns, 2)) @ [1, 1j]
    assert_allclose(np.sort(spanfit.PlaneWaves().fit(x, y).wavevectors_.ravel()), rates, atol=0.5)


def test_weak_and_strong_waves_are_added_in_one_round():
    t = np.arange(4096.0)
    y = np.exp(1j * np.outer(t, [0.3, 1.1, -2.0])) @ [1, 0.3, 0.25]
    assert spanfit.PlaneWaves().fit(t, y).summary_.history[0]["n_waves"] == 3


@pytest.mark.parametrize("columns", [1, 2, 3, 5, 9, 300])
@pytest.mark.parametrize("real", [False, True])
def test_any_layout_of_the_arrays_gives_the_same_fit(columns, real):
    random = np.random.default_rng(columns)
    x = random.uniform(-1, 1, (203, 3))
    y = np.exp(1j * x @ [[3, -5], [4, 1], [0, 6]]) @ random.normal(size=(2, columns))
    y = (y.real if real else y) + 0.01 * random.normal(size=y.shape)
    model = spanfit.PlaneWaves().fit(x, y.copy())
    for arrange in (np.asfortranarray, lambda a: np.repeat(a, 2, 1)[:, ::2], lambda a: a[::-1]):
        assert_same_fit(spanfit.PlaneWaves().fit(arrange(x), arrange(y)), model)
