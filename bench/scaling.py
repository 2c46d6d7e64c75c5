"""Times one large fit on one thread, on two threads and on two MPI ranks.

    python bench/scaling.py [--samples N] [--command PATH]

The times are of the whole command, reading included. Starting the processes takes a fixed time,
which is measured on a tiny input and shown beside them.
"""

import argparse
import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import measure_best_time

import spanfit

WAVENUMBER = 20.0
WAVES = 8
FLAGS = ["-k", str(WAVENUMBER), "--coords", "1,2", "--values", "3", "--imag", "4"]


def write_samples(directory: Path, samples: int) -> None:
    """all.npy, and its halves as shard0.npy and shard1.npy."""
    rng = np.random.default_rng(0)
    angles = (np.arange(WAVES) + rng.uniform(0, 0.5, WAVES)) * 2 * np.pi / WAVES
    table = rng.normal(0, 0.1, (samples, 4))
    table[:, :2] = rng.uniform(-1, 1, (samples, 2))
    for angle, amplitude in zip(angles, np.geomspace(1, 0.002, WAVES), strict=True):
        phase = WAVENUMBER * table[:, :2] @ [np.cos(angle), np.sin(angle)] + 5 * angle
        table[:, 2] += amplitude * np.cos(phase)
        table[:, 3] += amplitude * np.sin(phase)
    directory.mkdir()
    np.save(directory / "all.npy", table)
    for i, half in enumerate(np.array_split(table, 2)):
        np.save(directory / f"shard{i}.npy", half)


def run_command(words: list[str], directory: Path) -> str:
    """Return the notes of a command that must succeed."""
    result = subprocess.run(words, cwd=directory, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return result.stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--command", default="spanfit", help="built with SPANFIT_MPI")
    arguments = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)
    os.environ.setdefault("OMPI_MCA_pml", "ob1")  # On one machine, look for no network.
    os.environ.setdefault("OMPI_MCA_btl", "self,vader")
    fit = [arguments.command, "fit", *FLAGS]
    variants = {
        "1 thread": [*fit, "all.npy", "--threads", "1"],
        "2 threads": [*fit, "all.npy", "--threads", "2"],
        "2 ranks": ["mpirun", "-n", "2", *fit, "shard0.npy", "shard1.npy", "--threads", "1"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        large, tiny = Path(scratch, "large"), Path(scratch, "tiny")
        write_samples(large, arguments.samples)
        write_samples(tiny, 200)
        os.sync()
        best = {(name, directory): np.inf for name in variants for directory in (large, tiny)}
        notes = ""
        for _ in range(arguments.repeats):  # In turn, so that all meet the same load.
            for name, directory in best:
                seconds, stderr = measure_best_time(
                    partial(run_command, [*variants[name], "-o", name], directory), 1
                )
                best[name, directory] = min(best[name, directory], seconds)
                notes = stderr if directory == large else notes
        models = {name: spanfit.load(large / name) for name in variants}

    print(f"{arguments.samples:,} samples; load average {os.getloadavg()[0]:.1f}\n")
    print("| Run | Time | Speed-up | Start-up | Speed-up without it | Waves | Difference in k |")
    print("|---|---|---|---|---|---|---|")
    whole = {name: best[name, large] for name in variants}
    net = {name: whole[name] - best[name, tiny] for name in variants}
    reference = models["1 thread"].wavevectors_
    for name, model in models.items():
        found = model.wavevectors_
        difference = np.abs(found - reference).max() if len(found) == len(reference) else np.inf
        print(
            f"| {name} | {whole[name]:.3f} s | {whole['1 thread'] / whole[name]:.2f} "
            f"| {best[name, tiny]:.3f} s | {net['1 thread'] / net[name]:.2f} "
            f"| {len(found)} | {difference:.0e} |"
        )
    print(*re.findall(r"on 2 ranks.*", notes), sep="\n")


if __name__ == "__main__":
    main()
