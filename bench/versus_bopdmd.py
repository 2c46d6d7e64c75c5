"""Damped modes that many channels share, against PyDMD's BOPDMD. bench/peers.sh installs it."""

import contextlib
import warnings
from functools import partial
from typing import Any

import numpy as np
from modes import Case, Complex, print_comparison
from pydmd import BOPDMD
from timing import require_one_thread


def solve_with_bopdmd(y: Complex, modes: int, **options: Any) -> Complex:
    """BOPDMD is told the number of modes. It projects onto them, and does no bagging."""
    solver = BOPDMD(svd_rank=modes, num_trials=0, **options)
    try:
        with contextlib.redirect_stdout(None):
            return -1j * solver.fit(y.T, np.arange(len(y), dtype=float)).eigs
    except np.linalg.LinAlgError:  # It diverged.
        return np.empty(0, complex)


def solve_from_dmd_start(y: Complex, modes: int, **options: Any) -> Complex:
    """The same from exact DMD. Its own start, by the trapezoidal rule, warps high frequencies."""
    reduced = y @ np.linalg.eigh(y.conj().T @ y)[1][:, -modes:]
    step = np.linalg.lstsq(reduced[:-1], reduced[1:])[0]
    return solve_with_bopdmd(y, modes, init_alpha=np.log(np.linalg.eigvals(step)), **options)


SETTINGS = {
    # With no constraint at all it overflows on many of these problems.
    "default": partial(solve_with_bopdmd, eig_constraints={"stable"}),
    "DMD start": solve_from_dmd_start,
    "DMD start, early stop, Kaufman": partial(
        solve_from_dmd_start, varpro_opts_dict={"eps_stall": 1e-4, "use_fulljac": False}
    ),
    "DMD start, early stop": partial(solve_from_dmd_start, varpro_opts_dict={"eps_stall": 1e-4}),
}


def main() -> None:
    require_one_thread()
    warnings.simplefilter("ignore")  # It warns whenever noise keeps the residual above `tol`.
    sizes = [(128, 8, 2), (512, 16, 4), (512, 64, 8), (2048, 16, 4)]
    print_comparison(
        [Case(*size, snr_db) for size in sizes for snr_db in (np.inf, 40, 10)],
        SETTINGS,
    )


if __name__ == "__main__":
    main()
