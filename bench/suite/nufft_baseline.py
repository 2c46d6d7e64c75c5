"""The baseline for free waves: a scan by FINUFFT, or by an FFT on a grid, then Gauss-Newton.

It is told the number of waves and their band, and tests no significance. It compresses many
columns first, scans in single precision, and takes all the strong peaks of a scan at once.
"""

import finufft
import numpy as np
from scipy import fft, linalg, ndimage
from scipy.linalg.blas import zherk

Array = np.ndarray
STEP = np.pi / 2  # Between candidates: half a resolution cell of [-1, 1].
MAX_FLOAT32_MODES = 100_000  # FINUFFT refuses many more along one axis in single precision.
CHUNK_ENTRIES = 1 << 16  # Complex numbers in a piece of the basis.


def scan_with_nufft(x: Array, y: Array, modes: tuple[int, ...]) -> Array:
    """Σ y exp(-i k·x) for each column, with k = 0 in the middle."""
    real, whole = ("f4", "c8") if max(modes) < MAX_FLOAT32_MODES else ("f8", "c16")
    plan = finufft.Plan(1, modes, y.shape[1], 1e-2, -1, whole, upsampfac=1.25, nthreads=1)
    plan.setpts(*np.ascontiguousarray(STEP * x.T, real))
    return plan.execute(np.ascontiguousarray(y.T, whole)).reshape(-1, *modes)


def find_strong_peaks(x: Array, y: Array, limit: float, side: int | None, max_count: int) -> Array:
    dim, step = x.shape[1], STEP
    if side is None:
        sums = scan_with_nufft(x, y, (2 * int(limit / STEP) + 6,) * dim)
    else:
        size, axes = fft.next_fast_len(2 * side), tuple(range(1, dim + 1))
        values = y.T.astype(np.complex64).reshape(-1, *[side] * dim)
        sums = fft.fftshift(fft.fftn(values, (size,) * dim, axes), axes)
        step = np.pi * (side - 1) / size
    power = (sums.real**2 + sums.imag**2).sum(axis=0)
    at = np.array(np.unravel_index(np.flatnonzero(power > 0.25 * power.max()), power.shape))

    def get_neighbours(offset: Array) -> Array:
        return power[tuple((at + offset[:, None]) % len(power))]

    around = np.argwhere(ndimage.generate_binary_structure(dim, dim)) - 1
    at = at[:, power[tuple(at)] >= np.max([get_neighbours(offset) for offset in around], axis=0)]
    at = at[:, np.argsort(-power[tuple(at)])[:max_count]]
    top = np.sqrt(power[tuple(at)])
    below, above = (
        np.sqrt([get_neighbours(s * e) for e in np.eye(dim, dtype=int)]) for s in (-1, 1)
    )
    return step * (at + (above - below) / (4 * top - 2 * above - 2 * below) - len(power) // 2).T


def make_row_chunks(x: Array, k: Array) -> list[slice]:
    rows = max(1024, CHUNK_ENTRIES // (len(k) * (1 + x.shape[1])))
    return [slice(start, start + rows) for start in range(0, len(x), rows)]


def compute_gauss_newton_step(x: Array, y: Array, k: Array) -> tuple[Array, Array]:
    """One pass, with Kaufman's Jacobian. Returns the step and the coefficients."""
    m, dim = k.shape
    width = m * (1 + dim)
    gram = np.zeros((width + y.shape[1],) * 2, complex, "F")
    for rows in make_row_chunks(x, k):
        points = x[rows].T
        block = np.empty((len(gram), points.shape[1]), complex)
        phase = k @ points
        np.cos(phase, out=block[:m].real)
        np.sin(phase, out=block[:m].imag)
        np.multiply(points[:, None], block[:m], out=block[m:width].reshape(dim, m, -1))
        block[width:] = y[rows].T
        gram = zherk(1.0, block.T, 1.0, gram, trans=2, overwrite_c=True)
    gram += np.triu(gram, 1).conj().T
    solved = linalg.cho_solve(linalg.cho_factor(gram[:m, :m]), gram[:m, m:])
    rest = gram[m:width, m:] - gram[m:width, :m] @ solved
    coef = solved[:, m * dim :]
    rates = 1j * np.tile(coef, (dim, 1))
    hessian = (rest[:, : m * dim] * (rates.conj() @ rates.T)).real
    gradient = (rates.conj() * rest[:, m * dim :]).real.sum(axis=1)
    return np.linalg.solve(hessian, gradient).reshape(dim, m).T, coef


def fit_wavevectors(
    x: Array, y: Array, n_waves: int, limit: float, side: int | None, tol: float
) -> Array:
    """Returns the wavevectors. It stops after a step shorter than `tol`."""
    y = y.reshape(len(x), -1)
    if y.shape[1] > len(y):
        values, vectors = np.linalg.eigh(zherk(1.0, y.T, trans=2).conj(), "U")
        y = vectors[:, -n_waves:] * np.sqrt(values[-n_waves:])
    elif y.shape[1] > n_waves:
        y = y @ np.linalg.eigh(zherk(1.0, y.T).conj(), "U")[1][:, -n_waves:]
    k, residual = np.empty((0, x.shape[1])), y
    while True:
        k = np.r_[k, find_strong_peaks(x, residual, limit, side, n_waves - len(k))]
        for _ in range(20):
            step, coef = compute_gauss_newton_step(x, y, k)
            if np.abs(step).max() < 0.1 and len(k) < n_waves:
                break
            k = k + step
            if np.abs(step).max() < tol:
                break
        if len(k) == n_waves:
            return k
        residual = y - np.concatenate(
            [np.exp(1j * (x[r] @ k.T)) @ coef for r in make_row_chunks(x, k)]
        )
