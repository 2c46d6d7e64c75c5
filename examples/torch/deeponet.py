"""A DeepONet whose trunk is the layer: from a string's initial shape to its motion in (x, t)."""

import torch
from torch import nn

from spanfit.torch import FourierLayer

torch.manual_seed(0)
MODES = torch.pi * torch.arange(1, 5)


def compute_motion(amplitudes: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """(strings, points). A stiff string: its overtones lie above the harmonics."""
    x, t = points[:, :1], points[:, 1:]
    return amplitudes @ (torch.sin(MODES * x) * torch.cos(MODES * (1 + MODES**2 / 500) * t)).T


sensors = torch.stack([torch.linspace(0, 1, 16), torch.zeros(16)], 1)
strings, new_strings = torch.randn(2, 200, 4) / torch.arange(1, 5)
points, new_points = torch.rand(2, 300, 2)
shapes, motions = compute_motion(strings, sensors), compute_motion(strings, points)

# Each column of y is one function, and they share the waves.
trunk = FourierLayer.from_data(points, motions[:8].T)
branch = nn.Sequential(nn.Linear(16, 64), nn.GELU(), nn.Linear(64, trunk.out_features))
optimizer = torch.optim.Adam([*branch.parameters(), *trunk.parameters()], lr=0.01)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 800)
for _ in range(800):
    optimizer.zero_grad()
    nn.functional.mse_loss(branch(shapes) @ trunk(points).T, motions).backward()
    optimizer.step()
    schedule.step()

truth = compute_motion(new_strings, new_points)
predicted = branch(compute_motion(new_strings, sensors)) @ trunk(new_points).T
error = ((predicted - truth).norm() / truth.norm()).item()
print(f"{trunk.n_waves} waves in the trunk, relative error on new strings {error:.1e}")
