"""One evaluation of the projected cost on a CUDA GPU, against PyTorch; then whole fits.

    python bench/versus_torch_cuda.py build-cuda/tests/cuda/cuda_timer

The step makes each wave, its derivative by its angle and the residual of guessed coefficients, and
reduces them to their Gram matrix. Both sides start with the samples on the GPU, work in double
precision and end with the result on the host. PyTorch gets the best of many ways to write it.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

WAVENUMBER = 100.0
NOISE = 0.1
# Rows in each product of a batch. One long product leaves most of the GPU idle.
BATCH_ROWS = (None, 2_500, 10_000)
CHUNKS = (1, 10, 100)

Step = Callable[[], Tensor]


def make_complex_columns(x: Tensor, y: Tensor, k: Tensor, coef: Tensor) -> Tensor:
    """The plain way, in complex numbers: (rows, [waves, derivatives, residual])."""
    waves = torch.exp(1j * (x @ k))
    slopes = 1j * (x @ torch.stack([-k[1], k[0]])) * waves
    return torch.cat([waves, slopes, (y - waves @ coef)[:, None]], dim=1)


def make_real_parts(x: Tensor, y: Tensor, k: Tensor, coef: Tensor) -> list[Tensor]:
    """The same in real numbers, with rows along the last axis, in operations that can be fused."""
    phase = k[0, :, None] * x[0] + k[1, :, None] * x[1]
    turn = k[0, :, None] * x[1] - k[1, :, None] * x[0]
    cos, sin = phase.cos(), phase.sin()
    a, b = coef[0, :, None], coef[1, :, None]
    real = y[0] - (a * cos - b * sin).sum(0)
    imag = y[1] - (a * sin + b * cos).sum(0)
    return [cos, sin, -turn * sin, turn * cos, real[None], imag[None]]


def make_joined_columns(x: Tensor, y: Tensor, k: Tensor, coef: Tensor) -> Tensor:
    return torch.cat(make_real_parts(x, y, k, coef))


def make_split_columns(x: Tensor, y: Tensor, k: Tensor, coef: Tensor) -> tuple[Tensor, Tensor]:
    """Features apart from the residual, which keeps the large product's size a round number."""
    parts = make_real_parts(x, y, k, coef)
    return torch.cat(parts[:4]), torch.cat(parts[4:])


def compute_products(left: Tensor, right: Tensor, batch: int | None) -> Tensor:
    if batch is None:
        return left @ right.mH
    left, right = (side.unflatten(1, (-1, batch)).transpose(0, 1) for side in (left, right))
    return (left @ right.mH).sum(0)


def compute_gram(columns: Tensor | tuple[Tensor, Tensor], batch: int | None) -> Tensor:
    if isinstance(columns, Tensor):
        return compute_products(columns, columns, batch)
    features, residual = columns
    cross = compute_products(features, residual, batch)
    top = torch.cat([compute_products(features, features, batch), cross], dim=1)
    return torch.cat(
        [top, torch.cat([cross.T, compute_products(residual, residual, batch)], dim=1)]
    )


def run_step(make: Callable, pieces: list[tuple[Tensor, ...]], batch: int | None) -> Tensor:
    return sum(compute_gram(make(*piece), batch) for piece in pieces).cpu()


def generate_torch_steps(
    x: Tensor, y: Tensor, k: Tensor, coef: Tensor
) -> Iterator[tuple[str, str, Step]]:
    """Every way that is tried: its family, its description, and the call."""
    parts = torch.view_as_real(y).T
    real_coef = torch.view_as_real(coef).T.contiguous()
    for chunks in CHUNKS:
        whole = [(u, v, k, coef) for u, v in zip(x.chunk(chunks), y.chunk(chunks), strict=True)]
        split = [
            (u.contiguous(), v.contiguous(), k, real_coef)
            for u, v in zip(x.T.chunk(chunks, 1), parts.chunk(chunks, 1), strict=True)
        ]
        torch.compiler.reset()
        variants = [
            ("eager", "complex", lambda *piece: make_complex_columns(*piece).T, whole),
            ("eager", "real", make_joined_columns, split),
            ("compiled", "joined", torch.compile(make_joined_columns, dynamic=False), split),
            ("compiled", "apart", torch.compile(make_split_columns, dynamic=False), split),
        ]
        for family, name, make, pieces in variants:
            for batch in BATCH_ROWS:
                label = f"{name}, {chunks} chunks, batches of {batch or 'all'}"
                yield family, label, partial(run_step, make, pieces, batch)


def measure_median_ms(call: Step, repeats: int) -> float:
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def plant_samples(directory: Path, rows: int, waves: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Noisy samples of waves in a plane, on the GPU and in files for cuda_timer."""
    torch.manual_seed(waves)
    like = {"dtype": torch.float64, "device": "cuda"}
    x = 2 * torch.rand(rows, 2, **like) - 1
    angles = (torch.arange(waves, **like) + 0.4 * torch.rand(waves, **like)) * 2 * torch.pi / waves
    k = WAVENUMBER * torch.stack([angles.cos(), angles.sin()])
    coef = torch.polar(0.5 + torch.rand(waves, **like), 2 * torch.pi * torch.rand(waves, **like))
    y = torch.cat([torch.exp(1j * (u @ k)) @ coef for u in x.chunk(10)])
    y += NOISE * torch.randn_like(y)
    for name, values in {"x": x, "y": y, "angles": angles, "coef": coef}.items():
        values.cpu().numpy().tofile(directory / name)
    return x, y, k, coef


def run_timer(timer: str, job: str, directory: Path) -> list[float]:
    torch.cuda.empty_cache()
    output = subprocess.check_output([timer, job, directory, str(WAVENUMBER)], text=True)
    return [float(word) for word in output.split()]


def compute_difference(directory: Path, rest: float, reference: np.ndarray) -> float:
    """The largest difference of a product, relative to the norms of its two columns."""
    features = len(reference) - 2
    order = np.arange(features).reshape(2, 2, -1).transpose(0, 2, 1).ravel()
    order = np.append(order, [features, features + 1])
    reference = reference[np.ix_(order, order)]
    norms = np.sqrt(reference.diagonal())
    ours = np.fromfile(directory / "cross").reshape(-1, features)
    errors = abs(ours - reference[:, :features]) / np.outer(norms, norms[:features])
    return max(errors.max(), abs(rest / (norms[features:] ** 2).sum() - 1))


def compare_step(timer: str, directory: Path, data: tuple[Tensor, ...]) -> str:
    ours, rest, copying = run_timer(timer, "step", directory)
    best: dict[str, tuple[float, str, Step]] = {}
    for family, label, call in generate_torch_steps(*data):
        try:
            trial = measure_median_ms(call, 3)
        except torch.OutOfMemoryError:
            continue
        if family not in best or trial < best[family][0]:
            best[family] = trial, label, call
    cells = [f"{ours:.2f}"]
    for trial, label, call in best.values():
        theirs = min(trial, measure_median_ms(call, 11))
        cells.append(f"{theirs:.2f} ({theirs / ours:.1f}x; {label})")
    error = compute_difference(directory, rest, best["compiled"][2]().numpy())
    return " | ".join([*cells, f"{error:.0e}", f"{copying:.0f}"])


def compare_fits(timer: str, directory: Path) -> str:
    cpu, cpu_waves, cpu_cost, gpu, gpu_waves, gpu_cost = run_timer(timer, "fit", directory)
    return (
        f"{cpu:.0f} | {gpu:.0f} ({cpu / gpu:.1f}x) | {cpu_waves:.0f}, {gpu_waves:.0f} | "
        f"{abs(gpu_cost / cpu_cost - 1):.0e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timer", help="the cuda_timer program")
    parser.add_argument("--millions", type=int, default=10, help="of samples")
    parser.add_argument("--waves", type=int, nargs="+", default=[4, 8, 16, 32, 64])
    args = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in ms")
    print("step | waves | spanfit | PyTorch eager | torch.compile | difference | copy to the GPU")
    print("fit | waves | CPU | GPU | waves found | difference of cost")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for waves in args.waves:
            data = plant_samples(directory, args.millions * 1_000_000, waves)
            print(f"step | {waves} | {compare_step(args.timer, directory, data)}", flush=True)
            print(f"fit | {waves} | {compare_fits(args.timer, directory)}", flush=True)


if __name__ == "__main__":
    main()
