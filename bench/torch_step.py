"""The cost of a training step with learned waves, over that with fixed Fourier features."""

import time

import torch
from torch import nn

from spanfit.torch import FourierLayer

# Points, waves, and the width and number of the hidden layers after them.
SIZES = [(256, 16, 32, 2), (4096, 16, 64, 2), (4096, 64, 64, 2), (4096, 128, 64, 1)]
SIZES += [(4096, 128, 256, 3)]
REPEATS = 30


class FixedFeatures(nn.Module):
    def __init__(self, n_waves: int) -> None:
        super().__init__()
        self.register_buffer("wavevectors", 8 * torch.randn(2, n_waves))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        phase = x @ self.wavevectors
        return torch.cat([phase.cos(), phase.sin()], -1)


def make_timed_step(first: nn.Module, points: int, n_waves: int, width: int, depth: int):
    layers = [first]
    for inputs in [2 * n_waves] + [width] * (depth - 1):
        layers += [nn.Linear(inputs, width), nn.Tanh()]
    network = nn.Sequential(*layers, nn.Linear(width, 1))
    optimizer = torch.optim.Adam(network.parameters())
    x, y = torch.rand(points, 2), torch.rand(points, 1)

    def step() -> float:
        started = time.thread_time()
        optimizer.zero_grad()
        nn.functional.mse_loss(network(x), y).backward()
        optimizer.step()
        return time.thread_time() - started

    return step


torch.set_num_threads(1)
print("| Points | Waves | Hidden layers | Fixed, ms | Free | Known wavenumber | Evanescent |")
print("|---" * 7 + "|")
for size in SIZES:
    points, n, width, depth = size
    firsts = [FixedFeatures(n), FourierLayer(2, n, scale=8.0), FourierLayer(2, n, 8.0)]
    steps = [make_timed_step(first, *size) for first in [*firsts, FourierLayer(2, n, 8.0, True)]]
    fixed, *learned = torch.tensor([[step() for step in steps] for _ in range(REPEATS)]).amin(0)
    ratios = " | ".join(f"{seconds / fixed:.2f}" for seconds in learned)
    print(f"| {points} | {n} | {depth} of {width} | {1e3 * fixed:.2f} | {ratios} |")
