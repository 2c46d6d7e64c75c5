"""A coordinate network whose first layer is learned waves, for a pattern that saturates."""

import torch
from torch import nn

from spanfit.torch import FourierLayer

torch.manual_seed(0)


def evaluate_pattern(x: torch.Tensor) -> torch.Tensor:
    waves = torch.sin(x @ torch.tensor([[31.0, -9.0, 14.0], [7.0, 26.0, 19.0]]))
    return torch.tanh(waves.sum(1, keepdim=True))


x, test_points = torch.rand(1000, 2), torch.rand(1000, 2)
y = evaluate_pattern(x)

layer = FourierLayer.from_data(x, y, n_waves=3)
network = nn.Sequential(layer, nn.Linear(layer.out_features, 32), nn.Tanh(), nn.Linear(32, 1))
optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
for _ in range(600):
    optimizer.zero_grad()
    nn.functional.mse_loss(network(x), y).backward()
    optimizer.step()

error = (
    (network(test_points) - evaluate_pattern(test_points)).norm()
    / evaluate_pattern(test_points).norm()
).item()
print(f"wavevectors:\n{layer.wavevectors.detach()}\nrelative error {error:.1e}")
