"""Standard errors cover the truth as often as they claim, and gradients are right."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.problems import to_wavevectors

import spanfit

COEF = np.array([3 * np.exp(0.4j), 2 * np.exp(-2j), np.exp(1.1j)])
PLANE = to_wavevectors(12, np.array([0.5, 0.85, -1.0]))
SPACE = np.array([[0.6, 0, 0.8], [0.36, -0.48, 0.8], [0.8, 0.48, 0.36]]) * 9
FREQUENCY = np.array([1.0, 1.5, 0.7])
# Wavevectors, the axes that the points vary along, whether y is real, and options.
KINDS = {
    "plane": (PLANE, [1, 1], False, {"wavenumber": 12}),
    "plane, real": (PLANE, [1, 1], True, {"wavenumber": 12}),
    "free": (PLANE, [1, 1], False, {}),
    "damped, real": (np.array([[9 + 1j], [20 + 0.5j], [31 - 0.7j]]), [1], True, {}),
    "flat array": (SPACE, [1, 1, 0], False, {"wavenumber": 9}),
    "unknown speed": (PLANE, [1, 1], False, {"frequency": FREQUENCY}),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover_the_truth(kind, weighted):
    wavevectors, axes, real, options = KINDS[kind]
    scales = options.get("frequency", np.ones(1))

    def field(x):
        values = np.exp(1j * (x @ wavevectors.T)[:, None] * scales[:, None]) @ COEF
        return values.real if real else values

    rng = np.random.default_rng(11)
    scores = {name: [] for name in ("wavevector", "amplitude", "phase", "real", "imag", "speed")}
    for _ in range(500):
        x = rng.uniform(-0.5, 1.5, (200, len(axes))) * axes
        sigma = 0.2 * (10 ** rng.uniform(-0.5, 0.5, 200) if weighted else np.ones(200))
        noise = rng.normal(size=(200, len(scales), 2)) @ ([1, 0] if real else [1, 1j])
        model = spanfit.PlaneWaves(**options).fit(x, field(x) + sigma[:, None] * noise, sigma**-2)
        if model.n_waves_ != 3:
            continue
        order = np.linalg.norm(model.wavevectors_[:, None] - wavevectors, axis=2).argmin(axis=0)
        miss, error = model.wavevectors_[order] - wavevectors, model.wavevector_stderr_[order]
        scores["wavevector"] += [*(miss.real / error.real).ravel()]
        if np.iscomplexobj(wavevectors):
            scores["wavevector"] += [*(miss.imag / error.imag).ravel()]
        coef = model.coef_[order]
        scores["amplitude"] += [(abs(coef) - abs(COEF[:, None])) / model.amplitude_stderr_[order]]
        scores["phase"] += [
            np.degrees(np.angle(coef / COEF[:, None])) / model.phase_deg_stderr_[order]
        ]
        test_points = rng.uniform(-1, 2, (8, len(axes)))
        predicted, error = model.predict(test_points, return_std=True)
        scores["real"] += [(predicted - field(test_points)).real / error.real]
        if not real:
            scores["imag"] += [(predicted - field(test_points)).imag / error.imag]
        if "frequency" in options:
            scores["speed"] += [(model.speed_ - 2 * np.pi / 12) / model.speed_stderr_]
    assert len(scores["real"]) >= 475
    coverage = {name: np.mean(np.abs(z) < 1.96) for name, z in scores.items() if z}
    assert all(0.92 <= share <= 0.98 for share in coverage.values()), coverage


def test_intervals_follow_coloured_noise():
    rng = np.random.default_rng(12)
    t, rates = np.arange(2048.0), np.array([0.5, 2.5])
    scores = []
    for _ in range(300):
        red = np.convolve(rng.normal(size=2048 + 59), 0.7 ** np.arange(60), "valid")
        model = spanfit.PlaneWaves().fit(t, red + np.cos(np.outer(t, rates)) @ [2, 1])
        scores.append(
            (model.wavevectors_[:2, 0] - rates).real / model.wavevector_stderr_[:2, 0].real
        )
    assert_allclose(np.mean(np.abs(scores) < 1.96, axis=0), 0.95, atol=0.03)


@pytest.mark.parametrize("real", [False, True])
def test_the_gradient_matches_the_field(real):
    x = np.random.default_rng(13).uniform(-1, 1, (200, 2))
    part = np.real if real else np.asarray
    waves = np.exp(1j * x @ PLANE.T) * COEF
    model = spanfit.PlaneWaves().fit(x, part(waves.sum(axis=1)) + 2)
    assert_allclose(model.gradient(x), part(1j * waves @ PLANE), atol=1e-10)
