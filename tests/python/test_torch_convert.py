"""Fitted models as modules."""

import numpy as np
import pytest
from torch_support import compute_mse, device, st, torch, train  # noqa: F401

import spanfit

X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
PHASES = X @ np.array([[0.6, 0.8], [-1, 0]]).T
STEEP = np.exp(10j * X[:, 0] - 8 * X[:, 1] - 8)
NOISE = np.random.default_rng(1).normal(size=300)


def evaluate_waves(k):
    return np.exp(1j * k * PHASES) @ np.array([2j, 1])


def assert_agrees(tensor, array):
    assert tensor.shape == array.shape
    assert np.abs(tensor.detach().cpu().numpy() - array).max() < 1e-12 * max(1, np.abs(array).max())


@pytest.mark.parametrize(
    ("options", "x", "y"),
    [
        ({"wavenumber": 6.0}, X, evaluate_waves(6)),
        ({"wavenumber": 6.0}, X + 1e6, evaluate_waves(6) + STEEP),
        ({}, X, 3 + np.stack([evaluate_waves(9).real, STEEP.real], 1)),
        (
            {"wavenumber": [4.0, 9.0, 6.0]},
            X,
            np.stack([evaluate_waves(4), evaluate_waves(9), evaluate_waves(6)], 1),
        ),
        ({"wavenumber": [3.0, 6.0]}, X, np.stack([evaluate_waves(3) + STEEP**0.5, STEEP], 1)),
        ({"wavenumber": 9.0, "space_dim": 3}, X, evaluate_waves(6)),
        ({"wavenumber": 6.0, "diffuse": True}, X, evaluate_waves(6) + 0.01 * NOISE),
        ({}, X[:, :1], 2 + 0.1 * NOISE),
    ],
)
def test_waves_agree_with_the_native_model(options, x, y):
    model = spanfit.PlaneWaves(**options).fit(x, y)
    module = st.from_model(model)
    assert_agrees(module(torch.tensor(x)), model.predict(x))
    assert_agrees(st.gradient(module, torch.tensor(x)), model.gradient(x))
    assert module(torch.tensor(x).unflatten(0, (3, 100))).shape == (3, 100, *y.shape[1:])


def test_waves_can_be_fine_tuned():
    module = st.from_model(spanfit.PlaneWaves().fit(X, evaluate_waves(6)))
    x, y = torch.tensor(X), torch.tensor(1.2j * evaluate_waves(6.3))
    optimizer = torch.optim.LBFGS(module.parameters(), line_search_fn="strong_wolfe")
    assert train(optimizer, lambda: compute_mse(module(x), y), 4) < 1e-7


@pytest.mark.parametrize("outputs", [(), (2,)])
@pytest.mark.parametrize(
    "options",
    [
        {"mean": True},
        {"hidden": [12, 12], "wave_layer": 3, "epochs": 3},
        {"hidden": 12, "activation": "relu", "epochs": 3},
        {"basis": "separate", "epochs": 3},
        {"basis": "fourier"},
        {"basis": "polynomial"},
        {"basis": "rbf"},
    ],
)
def test_encoder_agrees_with_the_native_model(options, outputs):
    rng = np.random.default_rng(2)
    grid = 3 + X[:60]
    functions = np.sin(np.einsum("pd,fd...->fp...", grid, rng.normal(size=(12, 2, *outputs))))
    encoder = spanfit.FunctionEncoder(4, **options).fit(grid, functions)
    module, x = st.from_model(encoder), torch.tensor(grid)
    assert_agrees(module(x), encoder.basis(grid))
    coef = encoder.encode(grid, functions, ridge=0.0)
    assert_agrees(module.encode(x, torch.tensor(functions)), coef)
    assert_agrees(module.decode(torch.tensor(coef), x), encoder.decode(coef, grid))
    module.decode(torch.tensor(coef), x).square().sum().backward()
    assert all(parameter.grad.any() for parameter in module.parameters())


def test_other_types_are_refused():
    with pytest.raises(spanfit.NotFittedError):
        st.from_model(spanfit.PlaneWaves())
    with pytest.raises(spanfit.Error, match="PlaneWaves or a FunctionEncoder, not str"):
        st.from_model("model.spanfit")
