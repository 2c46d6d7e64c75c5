"""spanfit.Operator against a DeepONet and the `functionencoder` package, on Darcy problems.

Each peer trains for a fixed CPU time in each of several settings, and is scored by its best one,
chosen knowing the test error. `--seconds` is that time, or spanfit's own if that is longer.
"""

import argparse
import itertools
import math
import time
from collections.abc import Callable, Iterable

import numpy as np
import torch
from FunctionEncoder import FunctionEncoder
from support.operator_problems import (
    Floats,
    Pairs,
    compute_mse,
    compute_relative_error,
    make_antiderivative_pairs,
    make_darcy_1d_pairs,
    make_darcy_2d_pairs,
    make_derivative_pairs,
)
from timing import measure_best_time, require_one_thread
from torch import Tensor, nn

import spanfit

BATCH = 64
INPUT_HALF_WIDTH = 4.0  # PyTorch's starting weights suit inputs of a few units.


def make_mlp(widths: list[int]) -> nn.Sequential:
    """With GELU, which served the peers better than ReLU or tanh."""
    layers = [(nn.Linear(a, b), nn.GELU()) for a, b in itertools.pairwise(widths)]
    return nn.Sequential(*itertools.chain(*layers))[:-1]


def train_with_adam(
    parameters: Iterable[Tensor],
    loss: Callable[[Tensor], Tensor],
    count: int,
    rate: float,
    seconds: float,
) -> None:
    """Adam on minibatches of functions, with a rate that falls to zero as the time runs out."""
    optimizer = torch.optim.Adam(parameters, fused=True)
    start = time.process_time()
    while (spent := (time.process_time() - start) / seconds) < 1:
        optimizer.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * spent)) / 2
        optimizer.zero_grad()
        loss(torch.randint(count, (BATCH,))).backward()
        optimizer.step()


class ScaledProblem:
    """A problem as the peers like it: centred points, and centred values of unit variance."""

    def __init__(self, train: Pairs, test: Pairs) -> None:
        self.x = self.tensor(INPUT_HALF_WIDTH * (2 * train.x_in.reshape(len(train.x_in), -1) - 1))
        self.mean = train.outputs.mean(axis=0)
        self.scale = (train.outputs - self.mean).std()
        self.outputs = self.tensor((train.outputs - self.mean) / self.scale)
        self.inputs, self.test_inputs = (
            self.tensor((side.inputs - train.inputs.mean()) / train.inputs.std())
            for side in (train, test)
        )
        self.truth = test.outputs

    @staticmethod
    def tensor(values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32)

    def score(self, predicted: Tensor) -> float:
        return compute_mse(predicted.detach().numpy() * self.scale + self.mean, self.truth)


def score_deeponet(data: ScaledProblem, seconds: float, width: int, rate: float) -> float:
    """After Lu, Jin and Karniadakis. The trunk is evaluated once for each batch."""
    branch = make_mlp([data.inputs.shape[1], width, width, width // 2])
    trunk = make_mlp([data.x.shape[1], width, width, width // 2])

    def predict(inputs: Tensor) -> Tensor:
        return branch(inputs) @ trunk(data.x).T

    def loss(rows: Tensor) -> Tensor:
        return (predict(data.inputs[rows]) - data.outputs[rows]).square().mean()

    train_with_adam(
        [*branch.parameters(), *trunk.parameters()], loss, len(data.inputs), rate, seconds
    )
    return data.score(predict(data.test_inputs))


def train_package_basis(x: Tensor, values: Tensor, n_basis: int, seconds: float) -> Tensor:
    """The package's basis, trained on the package's loss, as (points, n_basis).

    Three things differ from its `train_model`, all in its favour: the shared grid is evaluated once
    for each batch and not for each function, the rate falls, and the result is orthonormalised.
    """
    shape = {"hidden_size": 64, "n_layers": 4}
    model = FunctionEncoder((x.shape[1],), (1,), "deterministic", n_basis, model_kwargs=shape)

    def loss(rows: Tensor) -> Tensor:
        basis = model.forward_basis_functions(x)[:, 0]
        gram = basis.T @ basis / len(x)
        overlap = basis.T @ values[rows].T / len(x)
        coef = torch.linalg.solve(gram + 1e-5 * torch.eye(n_basis), overlap)
        return (basis @ coef - values[rows].T).square().mean() + (gram.diag() - 1).square().mean()

    train_with_adam(model.parameters(), loss, len(values), 3e-3, seconds)
    return torch.linalg.qr(model.forward_basis_functions(x)[:, 0].detach()).Q


def score_package(data: ScaledProblem, seconds: float, n_basis: int, rate: float) -> float:
    """A quarter of the time goes to each basis, and half to the network between them."""
    source = train_package_basis(data.x, data.inputs, n_basis, seconds / 4)
    target = train_package_basis(data.x, data.outputs, n_basis, seconds / 4)
    coef, expected = data.inputs @ source, data.outputs @ target
    scale, expected_scale = coef.std(), expected.std()
    network = make_mlp([n_basis, 64, 64, n_basis])

    def loss(rows: Tensor) -> Tensor:
        return (network(coef[rows] / scale) - expected[rows] / expected_scale).square().mean()

    train_with_adam(network.parameters(), loss, len(coef), rate, seconds / 2)
    return data.score(network(data.test_inputs @ source / scale) * expected_scale @ target.T)


PEERS: dict[str, tuple[Callable[..., float], list[tuple[float, float]]]] = {
    "DeepONet": (score_deeponet, list(itertools.product((32, 64), (3e-3, 1e-2)))),
    "functionencoder": (score_package, list(itertools.product((16, 32), (3e-3, 1e-2)))),
}


def time_spanfit(train: Pairs, test: Pairs, operator: spanfit.Operator) -> tuple[float, Floats]:
    seconds, _ = measure_best_time(lambda: operator.fit(*train), 1, time.process_time)
    return seconds, operator.predict(*test[:3])


def print_comparison(
    problem: Callable[[int, np.random.Generator], Pairs], seconds: float, seed: int
) -> None:
    rng = np.random.default_rng(seed)
    train, test = problem(800, rng), problem(200, rng)
    print(f"\n{problem.__name__}: method, CPU seconds, test MSE")
    for options in ({}, {"mapping": "linear"}, {"mapping": "network"}, {"n_basis": 32}):
        operator = spanfit.Operator(**options)
        spent, found = time_spanfit(train, test, operator)
        seconds = max(seconds, spent)
        print(f"  {operator!r:40} {spent:5.2f}  {compute_mse(found, test.outputs):.1e}", flush=True)
    data = ScaledProblem(train, test)
    for name, (method, settings) in PEERS.items():
        for setting in settings:
            torch.manual_seed(seed)
            error = method(data, seconds, *setting)
            words = f"{name}, size {setting[0]}, rate {setting[1]}"
            print(f"  {words:40} {seconds:5.2f}  {error:.1e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    require_one_thread()
    for problem in (make_derivative_pairs, make_antiderivative_pairs):
        rng = np.random.default_rng(arguments.seed)
        train, test = problem(800, rng), problem(200, rng)
        spent, found = time_spanfit(train, test, spanfit.Operator())
        error = compute_relative_error(found, test.outputs)
        print(f"{problem.__name__}: {spent:.2f} CPU seconds, relative error {error:.1e}")
    for problem in (make_darcy_1d_pairs, make_darcy_2d_pairs):
        print_comparison(problem, arguments.seconds, arguments.seed)


if __name__ == "__main__":
    main()
