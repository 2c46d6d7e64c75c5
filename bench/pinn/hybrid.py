"""Four waves plus a bump: the hybrid field, and each of its parts with as many parameters."""

import torch
from networks import Setting, build_with_parameter_count, count_parameters, fit_network
from problems import K, Problem
from torch import Tensor, nn
from training import Result, Run, as_field, as_parts, train

from spanfit.torch import FourierLayer, HybridField, RidgeHead

WAVES, HIDDEN = 8, (16, 16)
PARAMETERS = 402  # Of that hybrid, with its solved coefficients.
ALONE_WAVES = PARAMETERS // 6
ALONE_WIDTH = 17  # Of the two tanh layers that come nearest: 393.


class Solved(nn.Module):
    def __init__(self, features: nn.Module, head: RidgeHead) -> None:
        super().__init__()
        self.features, self.head = features, head

    def forward(self, x: Tensor, y: Tensor | None = None) -> Tensor:
        return self.head(self.features(x), y)


def build_part(part: str, problem: Problem, setting: Setting) -> HybridField | Solved:
    if part == "Hybrid":
        waves = FourierLayer.from_data(problem.x, problem.y, K, WAVES, False, dtype=torch.float64)
        return HybridField(waves, HIDDEN, ridge=setting.ridge)
    if part == "Network alone":
        width = ALONE_WIDTH
        layers = [nn.Linear(2, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()]
        return Solved(nn.Sequential(*layers).double(), RidgeHead(setting.ridge, intercept=True))
    # So many waves do better from a random start than from the data.
    wavenumber = K if part == "Waves alone" else None
    waves = FourierLayer(2, ALONE_WAVES, wavenumber, scale=setting.scale, dtype=torch.float64)
    return Solved(waves, RidgeHead(setting.ridge))


def run_part(problem: Problem, part: str, setting: Setting, budget: float) -> Result:
    run = Run(problem)
    if part == "SIREN alone":
        return fit_network(
            run, build_with_parameter_count(True, PARAMETERS, setting), setting, budget
        )
    x, y = torch.from_numpy(problem.x), as_parts(problem.y)
    model = build_part(part, problem, setting)
    train(run, model, lambda: nn.functional.mse_loss(model(x, y), y), setting.rate, budget)
    model(x, y)
    coef = model.head.coef
    return run.finish(as_field(model), len(coef), count_parameters(model) + coef.numel())
