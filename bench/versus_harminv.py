"""Damped modes in a regular signal, against harminv. bench/peers.sh installs it and runs this.

harminv is under the GPL, and is loaded here alone. Only its own library calls are timed, with
their ctypes overhead: no process starts and no text is parsed.
"""

import ctypes
import ctypes.util
from functools import partial

import numpy as np
from modes import BAND, Case, Complex, Solver, print_comparison
from timing import require_one_thread

# The sizes of harminv's spectral basis. Its command takes 100 by default.
BASIS_SIZES = (100, 4, 8, 12, 16, 24, 32, 48, 64, 200)


def load_harminv() -> ctypes.CDLL:
    name = ctypes.util.find_library("harminv")
    if name is None:
        raise SystemExit("harminv is not installed; run bench/peers.sh")
    library = ctypes.CDLL(name)
    pointer, integer, real = ctypes.c_void_p, ctypes.c_int, ctypes.c_double
    library.harminv_data_create.argtypes = [integer, pointer, real, real, integer]
    library.harminv_data_create.restype = pointer
    library.harminv_get_omega.argtypes = [pointer, pointer, integer]
    library.harminv_get_amplitude.argtypes = [pointer, pointer, integer]
    return library


def solve_with_harminv(library: ctypes.CDLL, basis_size: int, y: Complex, modes: int) -> Complex:
    """harminv is told the band. Its modes go as exp(-iωt), so that band is negative."""
    data = ctypes.c_void_p(
        library.harminv_data_create(len(y), y.ctypes.data, -BAND[1], -BAND[0], basis_size)
    )
    library.harminv_solve(data)
    omega = np.empty(library.harminv_get_num_freqs(data), complex)
    address = omega.ctypes.data
    if len(omega):
        library.harminv_get_amplitude(address, data, 0)  # The first call computes them all.
    for mode in range(len(omega)):
        library.harminv_get_omega(address + mode * omega.itemsize, data, mode)
    library.harminv_data_destroy(data)
    return -omega


def make_settings() -> dict[str, Solver]:
    library = load_harminv()
    return {f"nf {size}": partial(solve_with_harminv, library, size) for size in BASIS_SIZES}


def main() -> None:
    require_one_thread()
    sizes = [(256, 2), (256, 8), (2048, 4), (2048, 16), (16384, 8)]
    print_comparison(
        [Case(n, 1, modes, snr_db) for n, modes in sizes for snr_db in (np.inf, 60, 20)],
        make_settings(),
    )


if __name__ == "__main__":
    main()
