"""Function encoders and operators, against PyTorch and the `functionencoder` package."""

from collections.abc import Iterator
from functools import partial

import encoder_speed as encoders
import numpy as np
import torch
import versus_operator_peers as operators
from support.families import BUMP_GRID, TRAIN_COUNT, make_bumps
from support.operator_problems import compute_mse, make_darcy_1d_pairs, make_darcy_2d_pairs

import spanfit

from .row import Peer, Row, measure_cpu_time, run_timer, time_command

# The peers of an operator get this many times spanfit's time. While their error stays the larger,
# that is a lower bound on the ratio.
PEER_TIME_RATIO = 4
SAME_NETWORK_CAUSE = (
    "Both evaluate a network of one size at every point, and the peer does so in float32."
)


def generate_encoder_rows(rng: np.random.Generator) -> Iterator[Row]:
    train = make_bumps(rng, TRAIN_COUNT)(BUMP_GRID)
    tensors = encoders.as_tensor(BUMP_GRID), encoders.as_tensor(train.T.copy())
    encoders.train_textbook_in_pytorch(*tensors)  # Its first call loads much of PyTorch.
    peer = Peer(
        "PyTorch, Adam", *measure_cpu_time(partial(encoders.train_textbook_in_pytorch, *tensors))
    )
    seconds, default = measure_cpu_time(lambda: spanfit.FunctionEncoder(8).fit(BUMP_GRID, train))
    np.save("x.npy", BUMP_GRID)
    np.save("f.npy", train)
    native = (
        run_timer("learn", "x.npy", "f.npy")[0],
        time_command("learn", "f.npy", "--points=x.npy")[0],
    )
    yield Row(
        f"Learn a basis: {TRAIN_COUNT} functions", peer, seconds, *native, default.summary_.mse
    )
    adam = spanfit.FunctionEncoder(8, training="adam", hidden=(64, 64), epochs=encoders.EPOCHS)
    seconds, _ = measure_cpu_time(partial(adam.fit, BUMP_GRID, train))
    yield Row("Learn a basis: the same, by Adam", peer, seconds, error=adam.summary_.mse)

    count = encoders.ENCODED_COUNT
    family, own = make_bumps(rng, count), rng.uniform(0, 2 * np.pi, (count, 100, 1))
    network = {"hidden_size": default.summary_.n_features, "n_layers": 2}
    for layout, x in {"one grid": BUMP_GRID, "100 points each": own}.items():
        values = family(x)
        groups = encoders.group_by_length(list(np.broadcast_to(x, own.shape)), list(values))
        peer = Peer("functionencoder", encoders.time_peer_encoding(network, groups))
        seconds, _ = measure_cpu_time(partial(default.encode, x, values))
        yield Row(f"Encode: {count:,} functions, {layout}", peer, seconds, cause=SAME_NETWORK_CAUSE)


def generate_rows() -> Iterator[Row]:
    rng = np.random.default_rng(806)
    yield from generate_encoder_rows(rng)
    for dim, problem in enumerate((make_darcy_1d_pairs, make_darcy_2d_pairs), 1):
        train, test = problem(800, rng), problem(200, rng)
        seconds, found = operators.time_spanfit(train, test, spanfit.Operator())
        data, allowed = operators.ScaledProblem(train, test), PEER_TIME_RATIO * seconds
        torch.manual_seed(0)
        error, name = min(
            (method(data, allowed, 32, 1e-2), name) for name, (method, _) in operators.PEERS.items()
        )
        job = f"Operator: Darcy in {dim}D, 800 pairs"
        yield Row(
            job,
            Peer(f"{name}, stopped", allowed, error),
            seconds,
            error=compute_mse(found, test[3]),
        )
