"""Lines and planes of samples, weights, shared columns, the user's own waves, and invariances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import problems

import spanfit

DIRECTIONS = np.array([[0.6, 0.0, 0.8], [-0.36, 0.48, -0.8], [0.0, -1.0, 0.0]])
AMPLITUDES = np.array([3, 2j, -1])


def evaluate_field(x, k=9.0):
    return np.exp(1j * k * x @ DIRECTIONS.T) @ AMPLITUDES


def make_noisy_case(seed):
    rng = np.random.default_rng(seed)
    case = problems.make_family_case(rng, "k20", 5, 400)
    y = np.exp(1j * case.x @ case.wavevectors.T) @ (case.coef * np.arange(1, 6))
    return rng, case.x, y + rng.normal(size=(400, 2)) @ [1, 1j]


def test_a_flat_array_reports_one_half_space_and_says_so():
    x = np.random.default_rng(0).uniform(-1, 1, (300, 3)) * [1, 1, 0] + [0, 0, 1.5]
    model = spanfit.PlaneWaves(9.0).fit(x, evaluate_field(x))
    assert_allclose(model.directions_[:, :2], DIRECTIONS[:, :2], atol=1e-10)
    assert_allclose(model.directions_[:, 2], np.abs(DIRECTIONS[:, 2]), atol=1e-6)
    assert_allclose(model.predict(x), evaluate_field(x), atol=1e-10)
    assert "mirror" in model.summary_.notes[0]
    assert "(0, 0, 1)" in model.summary_.notes[0]


def test_a_tilted_flat_array():
    rng = np.random.default_rng(1)
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    x = rng.uniform(-1, 1, (300, 2)) @ axes[:2] + 5
    model = spanfit.PlaneWaves(9.0).fit(x, evaluate_field(x))
    assert_allclose(model.directions_ @ axes[:2].T, DIRECTIONS @ axes[:2].T, atol=1e-9)
    assert_allclose(np.linalg.norm(model.directions_, axis=1), 1)
    assert_allclose(
        np.exp(1j * x @ model.wavevectors_.T) @ model.coef_, evaluate_field(x), atol=1e-9
    )


@pytest.mark.parametrize("dim", [1, 2])
def test_a_line_or_plane_inside_space(dim):
    x = np.random.default_rng(2).uniform(-1, 1, (300, 3)) * (np.arange(3) < dim)
    model = spanfit.PlaneWaves(9.0, space_dim=3).fit(x[:, :dim], evaluate_field(x))
    assert_allclose(model.directions_, DIRECTIONS[:, :dim], atol=1e-10)


def test_directions_on_a_line_stay_within_the_unit_interval():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, 100)
        y = np.exp(9j * x) + 0.3 * rng.normal(size=(100, 2)) @ [1, 1j]
        direction = spanfit.PlaneWaves(9.0, space_dim=2).fit(x, y).directions_
        assert direction.shape == (1, 1)
        assert 0.97 < direction[0, 0] <= 1 + 1e-15


def test_a_duct_has_a_wave_each_way():
    x = np.linspace(0, 1, 6)
    model = spanfit.PlaneWaves(4.0).fit(x, 2 * np.exp(4j * x) + 0.5j * np.exp(-4j * x))
    assert_allclose(model.directions_, [[1], [-1]])
    assert_allclose(model.coef_, [2, 0.5j], atol=1e-13)


def test_real_data_with_a_wavenumber_have_no_intercept():
    x = np.random.default_rng(3).uniform(-1, 1, (500, 3))
    model = spanfit.PlaneWaves(9.0).fit(x, evaluate_field(x).real)
    assert_allclose(np.abs(np.sum(model.directions_ * DIRECTIONS, axis=1)), 1)
    assert_allclose(np.abs(model.coef_), [3, 2, 1])
    assert model.intercept_ == 0
    assert_allclose(
        (np.exp(1j * x @ model.wavevectors_.T) @ model.coef_).real, evaluate_field(x).real
    )


@pytest.mark.parametrize("wavenumber", [9.0, [3.0, 9.0, 9.0, 14.0]])
def test_columns_share_directions(wavenumber):
    x = np.random.default_rng(4).uniform(-1, 1, (200, 3))
    gains = np.array([1, 2j, -0.5, 1 + 1j])
    y = np.column_stack([evaluate_field(x, k) for k in np.broadcast_to(wavenumber, 4)]) * gains
    model = spanfit.PlaneWaves(wavenumber).fit(x, y)
    assert_allclose(model.directions_, DIRECTIONS, atol=1e-12)
    assert_allclose(model.coef_, np.outer(AMPLITUDES, gains), atol=1e-11)
    assert_allclose(model.predict(x), y, atol=1e-11)


def test_frozen_waves_stay_and_started_ones_move():
    x = np.random.default_rng(5).uniform(-1, 1, (300, 3))
    start = [DIRECTIONS[0] + 0.03, [1, 0, 0]]
    model = spanfit.PlaneWaves(9.0, start=start, frozen=[False, True]).fit(x, evaluate_field(x))
    assert_allclose(model.directions_, [*DIRECTIONS, [1, 0, 0]], atol=1e-12)
    assert model.summary_.n_supported == 3


def test_duplicate_starts_are_merged():
    x = np.random.default_rng(6).uniform(-1, 1, (300, 3))
    model = spanfit.PlaneWaves(9.0, start=np.repeat(DIRECTIONS, 2, axis=0)).fit(
        x, evaluate_field(x)
    )
    assert_allclose(model.directions_, DIRECTIONS, atol=1e-12)
    assert (model.summary_.born, model.summary_.pruned) == (0, 3)


def test_a_ridge_shrinks_the_coefficients_and_adds_no_wave():
    x = np.random.default_rng(7).uniform(-1, 1, (300, 3))
    model = spanfit.PlaneWaves(9.0, ridge=100.0).fit(x, evaluate_field(x))
    basis = np.exp(1j * x @ model.wavevectors_.T)
    gram = basis.conj().T @ basis + 100 * np.eye(3)
    assert_allclose(model.coef_, np.linalg.solve(gram, basis.conj().T @ evaluate_field(x)))


def test_rows_of_zero_weight_are_ignored():
    x = np.random.default_rng(8).uniform(-1, 1, (300, 3))
    y, weight = evaluate_field(x), np.ones(300)
    x[:50], y[:50], weight[:50] = 1e3, 1e3, 0
    assert_allclose(spanfit.PlaneWaves(9.0).fit(x, y, weight).directions_, DIRECTIONS, atol=1e-12)


@pytest.mark.parametrize("wavenumber", [20.0, None])
@pytest.mark.parametrize("seed", range(4))
def test_fit_is_invariant_to_order_units_and_translation(seed, wavenumber):
    rng, x, y = make_noisy_case(seed)
    x = (x + 1e9) - 1e9  # So that the shift adds no round-off of its own.
    expected = spanfit.PlaneWaves(wavenumber).fit(x, y).wavevectors_
    order = rng.permutation(len(x))
    for length, value, shift in [(1, 1, 0), (1e12, 1e-12, 0), (1e-12, 1e12, 0), (1, 1e200, 1e9)]:
        k = wavenumber and wavenumber / length
        model = spanfit.PlaneWaves(k).fit(x[order] * length + shift, y[order] * value)
        assert_allclose(model.wavevectors_ * length, expected, atol=2e-5)


def test_a_weight_of_two_acts_as_a_repeated_row():
    _, x, y = make_noisy_case(9)
    weighted = spanfit.PlaneWaves(20.0, n_waves=5).fit(x, y, 1.0 + (np.arange(400) < 100))
    repeated = spanfit.PlaneWaves(20.0, n_waves=5).fit(np.r_[x, x[:100]], np.r_[y, y[:100]])
    assert_allclose(weighted.wavevectors_, repeated.wavevectors_, atol=2e-5)


def test_threads_agree_to_round_off():
    rng = np.random.default_rng(10)
    x = rng.uniform(-1, 1, (100_000, 3))
    y = evaluate_field(x) + rng.normal(size=len(x))
    one, two = (spanfit.PlaneWaves(9.0, threads=threads).fit(x, y) for threads in (1, 2))
    assert_allclose(one.wavevectors_, two.wavevectors_, atol=1e-11)


@pytest.mark.parametrize("value", [0.0, 4.0])
def test_a_constant_is_an_intercept(value):
    model = spanfit.PlaneWaves().fit(np.arange(50.0), np.full(50, value))
    assert model.n_waves_ == 0
    assert model.summary_.stop_reason == "exact"
    assert_allclose(model.predict([0.5, 99]), value)
