"""The speed of function encoders against PyTorch and the `functionencoder` package.

Times are CPU time, the best of several. The peers run in float32, and get their inputs as ready
tensors; spanfit runs in float64, from NumPy arrays.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from FunctionEncoder import FunctionEncoder
from support.families import BUMP_GRID, TRAIN_COUNT, make_bumps
from timing import measure_best_time, require_one_thread
from torch import Tensor, nn

import spanfit

N_BASIS, WIDTH, EPOCHS = 8, 64, 200
ENCODED_COUNT = 10_000
BATCHES = (16, 64, 256, 1024)  # The peer is timed at each, and scored by its best.

measure_cpu_time = partial(measure_best_time, clock=time.process_time)
Batches = list[tuple[Tensor, Tensor]]


def as_tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def train_textbook_in_pytorch(x: Tensor, functions: Tensor) -> float:
    """Full-batch Adam through the normal equations. Returns the last mean square error."""
    torch.manual_seed(0)
    hidden = (nn.Linear(1, WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH), nn.Tanh())
    network = nn.Sequential(*hidden, nn.Linear(WIDTH, N_BASIS))
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True)
    ridge = 1e-6 * torch.eye(N_BASIS)
    for _ in range(EPOCHS):
        basis = network(x)
        coef = torch.linalg.solve(basis.T @ basis + ridge, basis.T @ functions)
        loss = nn.functional.mse_loss(basis @ coef, functions)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()


def print_row(task: str, ours: float, theirs: float) -> None:
    print(f"| {task} | {1e3 * ours:.3g} | {1e3 * theirs:.3g} | {theirs / ours:.1f} |", flush=True)


def time_training(train: np.ndarray) -> tuple[spanfit.FunctionEncoder, spanfit.FunctionEncoder]:
    recipe = partial(train_textbook_in_pytorch, as_tensor(BUMP_GRID), as_tensor(train.T.copy()))
    theirs, their_error = measure_cpu_time(recipe, 10)
    solve, default = measure_cpu_time(
        lambda: spanfit.FunctionEncoder(N_BASIS).fit(BUMP_GRID, train), 30
    )
    options = {"training": "adam", "hidden": (WIDTH, WIDTH), "epochs": EPOCHS}
    descend, adam = measure_cpu_time(
        lambda: spanfit.FunctionEncoder(N_BASIS, **options).fit(BUMP_GRID, train), 10
    )
    errors = f"MSE {default.summary_.mse:.1e} and {their_error:.1e}"
    print_row(f"The default fit, against {EPOCHS} epochs ({errors})", solve, theirs)
    errors = f"MSE {adam.summary_.mse:.1e} and {their_error:.1e}"
    print_row(f"One Adam epoch ({errors})", descend / EPOCHS, theirs / EPOCHS)
    return default, adam


def time_peer_encoding(network: dict[str, object], groups: Batches) -> float:
    """Its speed does not depend on the weights, so it is not trained."""
    peer = FunctionEncoder((1,), (1,), "deterministic", N_BASIS, model_kwargs=network)

    @torch.inference_mode()
    def encode(batch: int) -> list[Tensor]:
        return [
            peer.compute_representation(x, values)[0]
            for points, functions in groups
            for x, values in zip(points.split(batch), functions.split(batch), strict=True)
        ]

    return min(measure_cpu_time(partial(encode, batch))[0] for batch in BATCHES)


def group_by_length(xs: list[np.ndarray], functions: list[np.ndarray]) -> Batches:
    """The peer takes only functions of one length at a time."""
    members: dict[int, list[int]] = {}
    for f, x in enumerate(xs):
        members.setdefault(len(x), []).append(f)

    def stacked(parts: list[np.ndarray], group: list[int]) -> Tensor:
        return as_tensor(np.stack([parts[f].reshape(-1, 1) for f in group]))

    return [(stacked(xs, group), stacked(functions, group)) for group in members.values()]


def time_encoding(
    default: spanfit.FunctionEncoder, adam: spanfit.FunctionEncoder, rng: np.random.Generator
) -> None:
    family: Callable[[np.ndarray], np.ndarray] = make_bumps(rng, ENCODED_COUNT)
    own = rng.uniform(0, 2 * np.pi, (ENCODED_COUNT, 150, 1))
    sizes = rng.integers(50, 151, ENCODED_COUNT)
    xs, ragged = ([a[:n] for a, n in zip(b, sizes, strict=True)] for b in (own, family(own)))
    hundred = own[:, :100].copy()
    layouts = {
        "one grid": (BUMP_GRID, family(BUMP_GRID), [BUMP_GRID] * ENCODED_COUNT),
        "100 own points": (hundred, family(hundred), list(hundred)),
        "50 to 150 own points": (xs, ragged, xs),
    }
    features = default.summary_.n_features
    small = {"hidden_size": features, "n_layers": 2}
    textbook = {"hidden_size": WIDTH, "n_layers": 3, "activation": "tanh"}
    for layout, (x, functions, each) in layouts.items():
        ours = [measure_cpu_time(partial(e.encode, x, functions), 5)[0] for e in (default, adam)]
        groups = group_by_length(each, list(functions))
        theirs = [time_peer_encoding(network, groups) for network in (small, textbook)]
        task = f"Encode {ENCODED_COUNT:,}, {layout}"
        print_row(f"{task}: default against 1-64-64-8 tanh", ours[0], theirs[1])
        print_row(f"{task}: default against 1-{features}-8 ReLU", ours[0], theirs[0])
        print_row(f"{task}: both 1-64-64-8 tanh", ours[1], theirs[1])


def main() -> None:
    require_one_thread()
    rng = np.random.default_rng(0)
    print("| Task | spanfit, ms | Peer, ms | Times faster |\n|---|---|---|---|")
    time_encoding(*time_training(make_bumps(rng, TRAIN_COUNT)(BUMP_GRID)), rng)


if __name__ == "__main__":
    main()
