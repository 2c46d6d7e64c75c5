"""The whole planted fit against the NumPy baseline, and its memory at ten million samples."""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import waves_numpy
from support.planted import Planted, evaluate_waves, plant_waves, plant_weak_wave
from support.problems import FAMILIES
from timing import measure_best_time, require_one_thread

import spanfit


def print_comparison(name: str, k: float, problems: list[Planted], repeats: int) -> None:
    ours = theirs = 0.0
    our_correct_count = their_correct_count = 0
    for problem in problems:
        fit = partial(spanfit.PlaneWaves(k).fit, problem.x, problem.y)
        seconds, model = measure_best_time(fit, repeats)
        ours += seconds
        our_correct_count += model.n_waves_ == len(problem.angles)
        seconds, angles = measure_best_time(
            partial(waves_numpy.fit_angles, problem.x, problem.y, k), repeats
        )
        theirs += seconds
        their_correct_count += len(angles) == len(problem.angles)
    n = len(problems)
    print(
        f"{name:44} spanfit {1e3 * ours / n:7.2f} ms ({our_correct_count}/{n} right)"
        f"   NumPy {1e3 * theirs / n:8.1f} ms ({their_correct_count}/{n})"
        f"   ratio {theirs / ours:4.0f}"
    )


def print_peak_memory() -> None:
    """Writes the file in pieces and fits it in a child, whose peak is then the fit's own."""
    rng = np.random.default_rng(0)
    rows, piece = 10_000_000, 100_000
    truth = plant_waves(rng, 8, 20.0, 1)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "samples.npy"
        with path.open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (rows, 4)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(rows // piece):
                x = rng.uniform(-1, 1, (piece, 2))
                y = evaluate_waves(x, 20.0, truth.angles) @ truth.coef
                np.column_stack([x, y.real, y.imag + rng.normal(size=piece)]).tofile(file)
        script = (
            "import sys, numpy as np, spanfit; table = np.load(sys.argv[1]);"
            "model = spanfit.PlaneWaves(20).fit(table[:, :2], table.view(complex)[:, 1]);"
            "assert model.n_waves_ == 8"
        )
        subprocess.run([sys.executable, "-c", script, path], check=True)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
        print(
            f"{rows:,} samples: input {path.stat().st_size / 1e6:.0f} MB, peak {peak / 1e6:.0f} MB"
        )


def main() -> None:
    require_one_thread()
    print_peak_memory()
    rng = np.random.default_rng(2027)
    for family, (k, gap, ratio) in FAMILIES.items():
        for n_waves in (4, 8, 16):
            problems = [plant_waves(rng, n_waves, k, 1024, gap, ratio) for _ in range(10)]
            print_comparison(f"1,024 samples, {family}, {n_waves} waves", k, problems, 3)
    noisy = [plant_waves(rng, 8, 20.0, snr_db=0) for _ in range(10)]
    print_comparison("1,024 samples, k20, 8 waves at 0 dB", 20.0, noisy, 3)
    print_comparison("1,000,000 samples, k20, 8 waves", 20.0, [plant_waves(rng, 8, 20.0, 10**6)], 1)
    print_comparison(
        "1,000,000 samples, noisy, with a weak wave", 20.0, [plant_weak_wave(rng, 10**6)], 1
    )


if __name__ == "__main__":
    main()
