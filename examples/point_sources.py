"""Locate point sources from snapshots of a microphone array in the plane z = 0.

The table has the columns snapshot, x, y, z, re and im. The defaults suit the 128-microphone
recording that G. Chardon published with SFWCMF (github.com/gilleschardon/SFWCMF).
"""

import argparse
from functools import partial

import numpy as np

import spanfit


def evaluate_monopoles(k: float, microphones: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Return spherical waves, in the sign convention of a forward Fourier transform."""
    distance = np.linalg.norm(microphones[:, np.newaxis] - theta.reshape(-1, 3), axis=2)
    return np.exp(-1j * k * distance) / distance


def locate(path: str, k: float, count: int, depth: float) -> spanfit.SeparableFit:
    """Add one source at a time at the peak of the beamformed residual, and refit them all."""
    table = np.sort(np.genfromtxt(path, delimiter=",", names=True), order=["snapshot", "x", "y"])
    table = table.reshape(len(np.unique(table["snapshot"])), -1)
    microphones = np.column_stack([table[0][axis] for axis in "xyz"])
    pressure = (table["re"] + 1j * table["im"]).T

    basis = partial(evaluate_monopoles, k)
    coordinates = np.linspace(-0.6 * depth, 0.6 * depth, 61)
    grid = np.array([(x, y, depth) for x in coordinates for y in coordinates])
    beams = basis(microphones, grid)
    beams /= np.linalg.norm(beams, axis=0)
    theta, residual = np.empty(0), pressure
    for _ in range(count):
        beam_peak = grid[np.linalg.norm(beams.conj().T @ residual, axis=1).argmax()]
        fit = spanfit.fit_separable(basis, np.append(theta, beam_peak), microphones, pressure)
        theta, residual = fit.theta, pressure - fit.predict(microphones)
    return fit


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--wavenumber", type=float, default=33.22138625)
    parser.add_argument("--sources", type=int, default=4)
    parser.add_argument("--depth", type=float, default=4.0, help="the approximate z of the sources")
    arguments = parser.parse_args()
    result = locate(arguments.table, arguments.wavenumber, arguments.sources, arguments.depth)
    for row in np.stack([result.theta, result.theta_stderr], axis=1).reshape(-1, 3, 2):
        print("   ".join(f"{value:7.3f} ± {error:.3f}" for value, error in row))
