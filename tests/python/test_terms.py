"""Results in users' terms, their standard errors, and the field's gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_command import format_csv

import spanfit

TIMES = np.linspace(0, 4, 200)
POINTS = np.random.default_rng(7).uniform(-1, 1, (100, 3))
DIRECTION = np.array([-np.sqrt(3) / 4, 0.75, 0.5])  # Azimuth 120°, elevation 30°.
FREQUENCIES = np.array([200.0, 300.0])
RING_DOWN = 2 * np.exp(-0.5 * TIMES) * np.cos(2 * np.pi * 5 * TIMES + 0.3)

CASES = {
    "ring-down": (
        {"evanescent": True},
        TIMES,
        RING_DOWN,
        {"frequency": 5, "period": 0.2, "decay": 0.5, "quality": 10 * np.pi, "amplitude": 2},
    ),
    "3D": (
        {"wavenumber": 5, "evanescent": False},
        POINTS,
        2j * np.exp(5j * POINTS @ DIRECTION),
        {"azimuth_deg": 120, "elevation_deg": 30, "amplitude": 2, "phase_deg": 90},
    ),
    "plane in 3D": (
        {"wavenumber": 5, "space_dim": 3, "evanescent": False},
        POINTS[:, :2],
        np.exp(5j * POINTS[:, :2] @ DIRECTION[:2]),
        {"azimuth_deg": 120, "elevation_deg": 30},
    ),
    "line in 3D": (
        {"wavenumber": 5, "space_dim": 3, "evanescent": False},
        TIMES,
        np.exp(2.5j * TIMES),
        {"angle_deg": 60},
    ),
    "fitted speed": (
        {"frequency": FREQUENCIES, "evanescent": False},
        POINTS,
        np.exp(2j * np.pi * np.outer(POINTS @ DIRECTION, FREQUENCIES) / 343),
        {"speed": 343, "azimuth_deg": 120, "elevation_deg": 30, "rms_amplitude": 1},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_terms_are_right_and_their_errors_match_their_scatter(case):
    options, x, y, truths = CASES[case]
    rng = np.random.default_rng(8)
    models = []
    for _ in range(300):
        noise = rng.normal(size=(*y.shape, 2)) @ [1, 1j if np.iscomplexobj(y) else 0]
        models.append(spanfit.PlaneWaves(n_waves=1, **options).fit(x, y + 0.05 * noise))
    for name, truth in truths.items():
        values = np.ravel([getattr(model, f"{name}_") for model in models])
        error = np.mean([getattr(model, f"{name}_stderr_") for model in models])
        # 300 trials fix the mean to 0.06 errors, and the scatter to 4%.
        assert values.mean() == pytest.approx(truth, abs=0.3 * error), name
        assert values.std() == pytest.approx(error, rel=0.15), name
    if hasattr(models[0], "directions_"):
        scatter = np.std([model.directions_ for model in models], axis=0)
        assert_allclose(np.mean([m.direction_stderr_ for m in models], axis=0), scatter, rtol=0.15)


def test_the_command_and_python_agree(command):
    y = RING_DOWN + 0.05 * np.random.default_rng(9).normal(size=TIMES.size)
    model = spanfit.PlaneWaves().fit(TIMES, y)
    result = command.json("fit", "-", input=format_csv("t,value", TIMES, y))
    assert {"quality_stderr", "phase_deg_stderr"} <= result["waves"][0].keys()
    for name, value in result["waves"][0].items():
        assert value == pytest.approx(getattr(model, f"{name}_").flat[0]), name
    assert result["convention"] == model.convention_


def test_terms_follow_a_new_fit_and_are_absent_where_they_do_not_apply():
    model = spanfit.PlaneWaves()
    assert not hasattr(model, "period_")
    for period in (0.5, 0.25):
        assert_allclose(model.fit(TIMES, np.cos(2 * np.pi * TIMES / period)).period_, [period])
    assert model.quality_[0] == np.inf
    assert model.speed_ is None
    with pytest.raises(AttributeError, match="has no azimuth_deg"):
        _ = model.azimuth_deg_


def test_gradient_of_a_real_signal():
    slope = spanfit.PlaneWaves().fit(TIMES, 1 + np.sin(7 * TIMES)).gradient(TIMES)
    assert_allclose(slope, 7 * np.cos(7 * TIMES)[:, np.newaxis], atol=1e-8, strict=True)


def test_intensity_flows_away_from_the_source():
    density, speed, frequency = 1.2, 343.0, 300.0
    pressure = 2 * np.exp(2j * np.pi * frequency / speed * POINTS @ DIRECTION)
    model = spanfit.PlaneWaves(frequency=frequency, speed=speed).fit(POINTS, pressure)
    velocity = 1j * model.gradient(POINTS) / (2 * np.pi * frequency * density)
    intensity = 0.5 * np.real(model.predict(POINTS)[:, np.newaxis] * velocity.conj())
    assert_allclose(intensity, np.tile(-2 * DIRECTION / (density * speed), (100, 1)))
