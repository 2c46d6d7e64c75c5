"""PyTorch is optional, and shares a process with the library in either order."""

import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "torch"


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_without_pytorch_only_its_own_module_fails():
    script = "import sys, spanfit; assert 'torch' not in sys.modules; sys.modules['torch'] = None"
    assert "spanfit.torch needs PyTorch" in run_python("-c", script + "; spanfit.torch").stderr


@needs_torch
@pytest.mark.parametrize("order", ["spanfit, torch", "torch, spanfit"])
def test_either_order_of_import(order):
    script = f"""import {order}
x = torch.linspace(0, 1, 200, dtype=torch.float64)[:, None]
layer = spanfit.torch.FourierLayer.from_data(x, torch.cos(40 * x))
print(round(layer.wavevectors.item(), 6))"""
    result = run_python("-c", script)
    assert result.stdout == "40.0\n", result.stderr


@needs_torch
@pytest.mark.parametrize(
    ("name", "bound"), [("coordinate_network", 0.05), ("coupled_pinn", 1e-6), ("deeponet", 0.05)]
)
def test_example(name, bound):
    assert runpy.run_path(str(EXAMPLES / f"{name}.py"))["error"] < bound


@needs_torch
def test_first_example_of_the_manual():
    page = (EXAMPLES.parents[1] / "docs" / "torch.md").read_text()
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert names["layer"].n_waves == 2
    assert (names["head"](names["layer"](names["x"])) - names["y"]).abs().max() < 1e-10
