"""What the PyTorch tests share. Importing it skips a test file where PyTorch is absent."""

import numpy as np
import pytest

import spanfit

torch = pytest.importorskip("torch", reason="scripts/test_torch.sh runs the PyTorch tests")
st = spanfit.torch


@pytest.fixture(autouse=True, params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    """Each test runs seeded, in float64, once with each device as the default."""
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    torch.set_default_device(None if request.param == "cpu" else request.param)
    yield request.param
    torch.set_default_device(None)
    torch.set_default_dtype(torch.float32)


def plant_waves(n_waves, wavenumber, seed, x=None):
    """Points in a square, and a complex field of waves whose directions are well apart."""
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * (np.arange(n_waves) + rng.uniform(0, 0.5, n_waves) + rng.uniform())
    # Half a turn more would make real waves, for which k and -k are one, fall together.
    angles = angles / (2 * n_waves) + np.pi * rng.integers(2, size=n_waves)
    k = torch.tensor(wavenumber * np.stack([np.cos(angles), np.sin(angles)]))
    coef = torch.tensor(rng.uniform(0.5, 1.5, n_waves) * np.exp(7j * rng.uniform(size=n_waves)))
    x = torch.tensor(rng.uniform(-1, 1, (400, 2))) if x is None else x
    return x, torch.exp(1j * (x @ k)) @ coef


def train(optimizer, loss, steps):
    def closure():
        optimizer.zero_grad()
        value = loss()
        value.backward()
        return value

    for _ in range(steps):
        optimizer.step(closure)
    return loss().item()


def compute_mse(a, b):
    return (a - b).abs().square().mean()
