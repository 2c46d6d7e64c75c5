"""Columns that share directions: snapshots, frequencies, and an unknown wave speed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.problems import to_wavevectors

import spanfit


def draw_complex_normal(rng, *shape):
    return rng.normal(size=(*shape, 2)) @ [1, 1j] / np.sqrt(2)


def make_broadband_field(rng, x, directions, wavenumbers, noise):
    gains = draw_complex_normal(rng, len(directions), len(wavenumbers))
    waves = np.exp(1j * (x @ directions.T)[:, :, None] * wavenumbers)
    return (waves * gains).sum(axis=1) + noise * draw_complex_normal(rng, len(x), len(wavenumbers))


def draw_separated_directions(rng, count):
    return to_wavevectors(
        1, rng.uniform(0, 7) + (np.arange(count) + 0.6 * rng.random(count)) * 6.28 / count
    )


def has_directions(model, directions, tolerance):
    distance = np.linalg.norm(model.directions_[:, None] - directions, axis=2)
    return model.n_waves_ == len(directions) and distance.min(axis=0).max() < tolerance


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("sensors", "sources"), [(8, 3), (10, 5), (32, 10), (128, 20)])
def test_snapshots_show_many_sources(sensors, sources, noise):
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, directions = rng.uniform(-1, 1, (sensors, 2)), draw_separated_directions(rng, sources)
        k = 1.5 * np.sqrt(sensors)
        y = make_broadband_field(rng, x, directions, np.full(60, k), noise)
        found += has_directions(spanfit.PlaneWaves(k).fit(x, y), directions, 1e-9 + 0.3 * noise)
    assert found >= 9


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("sensors", "sources"), [(4, 1), (6, 2), (12, 4), (40, 12)])
@pytest.mark.parametrize("speed", [None, 340.0])
def test_frequencies_share_directions_and_a_speed(sensors, sources, noise, speed):
    frequency = np.linspace(100, 800, 24)
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, directions = rng.uniform(-1, 1, (sensors, 2)), draw_separated_directions(rng, sources)
        y = make_broadband_field(rng, x, directions, 2 * np.pi * frequency / 340, noise)
        model = spanfit.PlaneWaves(frequency=frequency, speed=speed).fit(x, y)
        tolerance = 1e-9 + 0.3 * noise
        found += (
            has_directions(model, directions, tolerance) and abs(model.speed_ / 340 - 1) < tolerance
        )
    assert found >= 9


def test_a_line_of_sensors_shows_the_apparent_speed():
    x, frequency = np.linspace(0, 2, 9), np.array([50.0, 120.0, 200.0])
    y = np.exp(-2j * np.pi * np.outer(x, frequency) / 1500)
    model = spanfit.PlaneWaves(frequency=frequency).fit(x, y)
    assert model.speed_ == pytest.approx(1500)
    assert_allclose(model.directions_, [[-1]])
    assert_allclose(model.predict([3.0]), [np.exp(-6j * np.pi * frequency / 1500)])


def test_sensor_gains_add_no_waves():
    rng = np.random.default_rng(0)
    x, directions = rng.uniform(-1, 1, (24, 2)), draw_separated_directions(rng, 3)
    y = make_broadband_field(rng, x, directions, np.full(200, 8.0), 0.01)
    model = spanfit.PlaneWaves(8.0).fit(x, y * (1 + 0.1 * draw_complex_normal(rng, 24, 1)))
    assert has_directions(model, directions, 0.02)
    assert "repeats across columns" in model.summary_.notes[0]


@pytest.mark.parametrize("seed", range(6))
def test_the_speed_stays_positive_when_the_field_is_nearly_uniform(seed):
    rng = np.random.default_rng(seed)
    x, frequency = rng.uniform(-1, 1, (16, 2)), np.linspace(1, 2, 20)
    y = 3 + make_broadband_field(rng, x, draw_separated_directions(rng, 4), np.full(20, 0.3), 1e-3)
    model = spanfit.PlaneWaves(frequency=frequency).fit(x, y)
    assert model.speed_ > 0
    residual = np.linalg.norm(model.predict(x) - y) / np.linalg.norm(y)
    assert residual == pytest.approx(model.summary_.relative_residual, rel=1e-3)
