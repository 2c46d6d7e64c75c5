"""Default encoders come near the best possible basis."""

import numpy as np
import pytest
from support import families
from support.families import BUMP_GRID

import spanfit


@pytest.mark.parametrize("seed", range(300, 304))
def test_bumps(seed):
    figures = families.measure_bumps(seed)
    assert figures["on the grid"] <= 1.05
    assert figures["between"] <= 1.25
    assert figures["trimmed to 4"] <= 1.05
    assert figures["50 random points"] <= 1.25
    assert figures["Gram error"] <= 1e-8
    assert figures["linearity"] <= 1e-12


@pytest.mark.parametrize("name", families.LARGE_FAMILIES)
def test_larger_families(name):
    assert families.measure_large_family(name, 300)[0] <= 2


@pytest.mark.parametrize("seed", range(300, 303))
def test_measured_spectra(data_dir, seed):
    assert families.measure_tecator(data_dir, seed)[0] <= 1.25


@pytest.mark.parametrize(
    ("name", "mse", "gram_error"),
    [
        ("one network", 5.70e-4, None),
        ("separate networks", 4.75e-4, 12.84),
        ("separate, with the penalty", 7.82e-4, 2.41),
    ],
)
def test_the_textbook_recipes_give_the_published_order_of_magnitude(name, mse, gram_error):
    encoder = families.fit_textbook_recipe(name, 300)
    assert mse / 10 < encoder.summary_.mse < 10 * mse
    if gram_error:
        assert gram_error / 10 < families.compute_gram_error(encoder) < 10 * gram_error


@pytest.mark.parametrize("own_points", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"activation": "tanh"},
        {"activation": "relu"},
        {"hidden": (64, 64)},
        {"hidden": (32,), "wave_layer": 6},
        {"basis": "separate"},
        {"mean": True},
    ],
    ids=str,
)
def test_other_networks_approach_the_svd_error(options, own_points):
    rng = np.random.default_rng(301)
    family, test = families.make_bumps(rng, 300), families.make_bumps(rng, 100)(BUMP_GRID)
    x = rng.uniform(0, 2 * np.pi, (300, 40, 1)) if own_points else BUMP_GRID
    encoder = spanfit.FunctionEncoder(6, **options).fit(x, family(x))
    floor = families.compute_svd_error(family(BUMP_GRID), test, 6)
    assert families.compute_encoder_error(encoder, BUMP_GRID, test) <= 1.3 * floor


def test_hidden_layers_learn_directions_that_fixed_features_miss():
    rng = np.random.default_rng(302)
    x, test_points = rng.uniform(-1, 1, (2, 1500, 8))
    directions, coef = rng.normal(size=(8, 3)), rng.normal(size=(60, 3))
    errors = []
    for epochs in (0, None):
        encoder = spanfit.FunctionEncoder(3, hidden=(24,), epochs=epochs)
        encoder.fit(x, coef @ np.tanh(x @ directions).T)
        errors.append(
            families.compute_encoder_error(
                encoder, test_points, coef @ np.tanh(test_points @ directions).T
            )
        )
    assert errors[1] < 1e-3 * errors[0]


def test_training_on_fewer_samples_than_basis_functions():
    rng = np.random.default_rng(303)
    x, test = rng.uniform(0, 2 * np.pi, (3000, 5, 1)), families.make_bumps(rng, 100)(BUMP_GRID)
    family = families.make_bumps(rng, 3000)
    encoder = spanfit.FunctionEncoder(6).fit(x, family(x))
    assert families.compute_encoder_error(encoder, BUMP_GRID, test) < families.compute_svd_error(
        family(BUMP_GRID), test, 5
    )


def test_an_exact_family_is_learned_to_many_digits_from_random_points():
    rng = np.random.default_rng(304)
    x = rng.uniform(-10, 10, (200, 30))
    values = (rng.uniform(-0.06, 0.06, (200, 1, 4)) * x[..., None] ** np.arange(4)).sum(axis=-1)
    encoder = spanfit.FunctionEncoder(8).fit(x, values)
    assert families.compute_encoder_error(encoder, x, values) < 1e-14 * np.mean(values**2)


def test_a_logarithmic_grid():
    x = np.geomspace(1e-3, 10, 100)
    decays = np.exp(-x / 10 ** np.random.default_rng(305).uniform(-2.5, 0.5, (600, 1)))
    assert families.measure_error_ratio(x, decays[:500], decays[500:], 8)[0] <= 1.1


def test_a_tolerance_alone_chooses_the_count():
    train = families.make_bumps(np.random.default_rng(306), 500)(BUMP_GRID)
    encoder = spanfit.FunctionEncoder(tolerance=1e-4).fit(BUMP_GRID, train)
    allowed = 1e-8 * np.mean(train**2)
    assert families.compute_encoder_error(encoder, BUMP_GRID, train) <= allowed
    assert families.compute_svd_error(train, train, encoder.n_basis_ - 1) > allowed
