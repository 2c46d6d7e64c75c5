"""The baselines: a PINN on fixed random Fourier features, a SIREN, and solved random features."""

from itertools import pairwise
from typing import NamedTuple

import torch
from problems import K, Problem
from torch import Tensor, nn
from training import Result, Run, as_field, as_parts, train

Jet = tuple[Tensor, Tensor, Tensor]  # Value (n, m), gradient (2, n, m) and Laplacian (n, m).

USUAL_FEATURES, USUAL_WIDTH, SMALL_WIDTH = 128, 64, 32
SOLVED_FEATURES = 384  # Three quarters of the samples.


class Setting(NamedTuple):
    scale: float = 4  # Fourier features: the wavevectors' deviation. SIREN: their largest part.
    rate: float = 3e-3
    pde_weight: float = 1
    depth: int = 2  # Hidden layers after the features.
    ridge: float = 0  # Of a solved head.


class Network(nn.Module):
    """Features sin(w·x + b), then hidden layers. A SIREN learns w and b, and has sines for tanh."""

    def __init__(self, siren: bool, features: int, hidden: list[int], scale: float) -> None:
        super().__init__()
        self.siren, self.scale = siren, scale
        if siren:
            self.vectors = nn.Parameter(2 * torch.rand(2, features) - 1)
            self.phase = nn.Parameter((2 * torch.rand(features) - 1) * torch.pi / scale)
        else:
            self.register_buffer("vectors", torch.randn(2, features // 2).repeat(1, 2))
            quarter_turns = torch.arange(2).repeat_interleave(features // 2)
            self.register_buffer("phase", quarter_turns * torch.pi / 2 / scale)
        # PyTorch's own initialisation. That of the SIREN paper ended with more error here.
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([features, *hidden, 2]))

    def features(self, x: Tensor) -> Tensor:
        return torch.addmm(self.phase.to(x), x, self.vectors.to(x)).mul(self.scale).sin()

    def feature_jet(self, x: Tensor) -> Jet:
        vectors = self.scale * self.vectors
        angle = torch.addmm(self.scale * self.phase, x, vectors)
        value = angle.sin()
        return value, angle.cos() * vectors[:, None], value * -vectors.square().sum(0)

    def finish(self, value: Tensor) -> Tensor:
        for layer in self.layers:
            value = nn.functional.linear(value, layer.weight.to(value), layer.bias.to(value))
            if layer is not self.layers[-1]:
                value = value.sin() if self.siren else value.tanh()
        return value

    def finish_jet(self, jet: Jet) -> tuple[Tensor, Tensor]:
        """The field and its Laplacian, in forward mode, which is cheaper than nested autograd."""
        value, gradient, laplacian = jet
        *hidden, last = self.layers
        for layer in hidden:
            z, gradient = layer(value), gradient @ layer.weight.T
            if self.siren:
                value, slope = z.sin(), z.cos()
                bend = value
            else:
                value = z.tanh()
                slope = 1 - value * value
                bend = 2 * value * slope
            laplacian = slope * (laplacian @ layer.weight.T) - bend * (gradient * gradient).sum(0)
            gradient = slope * gradient
        return last(value), laplacian @ last.weight.T

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.features(x))


def count_parameters(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())


def build_network(siren: bool, size: str, count: int, setting: Setting) -> Network:
    """`size` is relative to a layer of `count` waves, each of 6 numbers with its head."""
    if size in ("usual size", "one layer"):
        return Network(siren, USUAL_FEATURES, [USUAL_WIDTH] * setting.depth, setting.scale)
    if size == "equal features":
        return Network(siren, 2 * count, [SMALL_WIDTH] * setting.depth, setting.scale).double()
    return build_with_parameter_count(siren, 6 * count, setting)


def build_with_parameter_count(siren: bool, min_parameters: int, setting: Setting) -> Network:
    """The narrowest network of even width that has at least that many."""
    for width in range(2, min_parameters + 2, 2):
        network = Network(siren, width, [width] * setting.depth, setting.scale)
        if count_parameters(network) >= min_parameters:
            break
    return network.double()


def fit_network(run: Run, network: Network, setting: Setting, budget: float) -> Result:
    problem, like = run.problem, network.vectors
    x, inside = torch.from_numpy(problem.x).to(like), torch.from_numpy(problem.inside).to(like)
    y = as_parts(problem.y).to(like)
    # Features that never change are computed once.
    fixed = None if network.siren else network.features(x)
    fixed_jet = None if network.siren else network.feature_jet(inside)

    def at_data() -> Tensor:
        return network(x) if fixed is None else network.finish(fixed)

    def loss() -> Tensor:
        if not setting.pde_weight:
            return nn.functional.mse_loss(at_data(), y)
        u, laplacian = network.finish_jet(fixed_jet or network.feature_jet(inside))
        misfit = nn.functional.mse_loss(u if problem.data == "samples" else at_data(), y)
        return misfit + setting.pde_weight * (laplacian / K**2 + u).square().mean()

    train(run, network, loss, setting.rate, budget)
    return run.finish(as_field(network), len(network.phase), count_parameters(network))


def solve_random_features(problem: Problem, setting: Setting) -> Result:
    """With no hidden layer the PINN is linear, so least squares gives its optimum at once."""
    run = Run(problem)
    network = Network(False, SOLVED_FEATURES, [], setting.scale).double()
    rows, y = network.features(torch.from_numpy(problem.x)), as_parts(problem.y)
    if setting.pde_weight:
        u, _, laplacian = network.feature_jet(torch.from_numpy(problem.inside))
        rows = torch.cat([rows, setting.pde_weight**0.5 * (laplacian / K**2 + u)])
        y = torch.cat([y, y.new_zeros(len(u), 2)])
    coef = torch.linalg.lstsq(rows, y, driver="gelsd").solution
    return run.finish(as_field(lambda x: network.features(x) @ coef), len(coef), coef.numel())


def run_baseline(problem: Problem, method: str, setting: Setting, budget: float) -> Result:
    family, size = method.split(", ")
    if size == "solved":
        return solve_random_features(problem, setting)
    run = Run(problem)
    return fit_network(
        run, build_network(family == "SIREN", size, problem.count, setting), setting, budget
    )
