"""Errors on measured sensor arrays and diffuse fields, with kernel regression as a reference."""

from pathlib import Path

import numpy as np

import spanfit

Array = np.ndarray
SOUND_SPEED = 343.0


def read_records(path: Path) -> Array:
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def pivot_to_wide(rows: Array, key: str, axes: str) -> tuple[Array, Array, Array]:
    """The keys, the points, and a column of values for each key, from a long table."""
    keys = np.unique(rows[key])
    first = rows[rows[key] == keys[0]]
    values = [(rows["re"] + 1j * rows["im"])[rows[key] == each] for each in keys]
    return keys, np.column_stack([first[axis] for axis in axes]), np.column_stack(values)


def compute_angle_degrees(a: Array, b: Array) -> Array:
    a, b = (v / np.linalg.norm(v, axis=-1, keepdims=True) for v in (a.real, b.real))
    return np.degrees(np.arccos(np.clip(a @ b.T, -1, 1)))


def measure_loudspeaker_errors(directory: Path) -> Array:
    """The azimuth error, in degrees, of the strongest wave for each loudspeaker."""
    table = read_records(directory / "loudspeaker_7mic.csv")
    table = table[(table["x"] != 0) | (table["y"] != 0) | (table["z"] != 0)]
    errors = []
    for truth in read_records(directory / "loudspeaker_7mic_truth.csv"):
        frequency, x, y = pivot_to_wide(
            table[table["case_az_deg"] == truth["case_az_deg"]], "f_hz", "xyz"
        )
        found = spanfit.PlaneWaves(2 * np.pi * frequency / SOUND_SPEED).fit(x, y).directions_[0]
        errors.append(compute_angle_degrees(found[:2], np.array([truth["dx"], truth["dy"]])))
    return np.array(errors)


def measure_planar_errors(directory: Path) -> Array:
    """For each source, the degrees to the nearest of the four strongest waves."""
    _, x, y = pivot_to_wide(read_records(directory / "planar_128mic.csv"), "snapshot", "xyz")
    central = np.linalg.norm(x, axis=1) < 0.45
    found = spanfit.PlaneWaves(33.22138625).fit(x[central], y[central]).directions_[:4]
    truth = read_records(directory / "planar_128mic_truth.csv")
    sources = np.column_stack([truth["dx"], truth["dy"], truth["dz"]])
    return compute_angle_degrees(sources, found).min(axis=1)


def fit_infrasound(directory: Path) -> tuple[float, float]:
    """The back azimuth, clockwise from north, and the speed."""
    frequency, x, y = pivot_to_wide(
        read_records(directory / "infrasound_4sensor.csv"), "f_hz", "xy"
    )
    model = spanfit.PlaneWaves(frequency=frequency).fit(x, y)
    east, north = model.directions_[0].real
    return float(np.degrees(np.arctan2(east, north))), model.speed_


def predict_by_kernel_regression(x: Array, y: Array, test_points: Array, k: float) -> Array:
    """Ridge regression with the sinc kernel of a diffuse field, tuned by leave-one-out."""

    def kernel(a: Array) -> Array:
        return np.sinc(k / np.pi * np.linalg.norm(a[:, None] - x, axis=2))

    powers, modes = np.linalg.eigh(kernel(x))

    def inverse(ridge: float) -> Array:
        return (modes / (np.maximum(powers, 0) + ridge)) @ modes.T

    def compute_loo_error(ridge: float) -> float:
        matrix = inverse(ridge)
        return float(np.linalg.norm(matrix @ y / np.diag(matrix)))

    return kernel(test_points) @ (inverse(min(np.logspace(-8, 2, 41), key=compute_loo_error)) @ y)


def compute_error_db(predicted: Array, truth: Array) -> float:
    return float(20 * np.log10(np.linalg.norm(predicted - truth) / np.linalg.norm(truth)))


def measure_room_errors(directory: Path, frequency: float, seed: int = 0) -> Array:
    """Our error and the kernel's, in dB, at held-out halves: the means of eight splits."""
    rows = read_records(directory / "room_line.csv")
    rows = rows[rows["f_hz"] == frequency]
    x, y = rows["x"][:, None], rows["re"] + 1j * rows["im"]
    k = 2 * np.pi * frequency / SOUND_SPEED
    rng = np.random.default_rng(seed)
    errors = []
    for _ in range(8):
        train, test = np.split(rng.permutation(len(x)), 2)
        ours = spanfit.PlaneWaves(band=(0, k)).fit(x[train], y[train]).predict(x[test])
        theirs = predict_by_kernel_regression(x[train], y[train], x[test], k)
        errors.append([compute_error_db(ours, y[test]), compute_error_db(theirs, y[test])])
    return np.mean(errors, axis=0)


def make_waves_over_diffuse(
    rng: np.random.Generator, x: Array, k: float, diffuse_db: float
) -> tuple[Array, Array]:
    """Three unit waves over 600 weak ones from all directions: the field, and their directions."""
    directions = rng.normal(size=(603, x.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    weak = rng.normal(size=(600, 2)) @ [1, 1j] * 10 ** (diffuse_db / 20) / 20
    coef = np.r_[np.exp(2j * np.pi * rng.random(3)), weak]
    return np.exp(1j * k * x @ directions.T) @ coef, directions[:3]


def measure_synthetic_errors(n_samples: int, k: float, diffuse_db: float, seeds: range) -> Array:
    """Our mean error and the kernel's, in dB, in a cube with noise at -40 dB."""
    errors = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, (n_samples + 500, 3))
        field, _ = make_waves_over_diffuse(rng, x, k, diffuse_db)
        y = field[:n_samples] + rng.normal(size=(n_samples, 2)) @ [0.012, 0.012j]
        x, test_points = x[:n_samples], x[n_samples:]
        ours = spanfit.PlaneWaves(k).fit(x, y).predict(test_points)
        theirs = predict_by_kernel_regression(x, y, test_points, k)
        errors.append(
            [compute_error_db(ours, field[n_samples:]), compute_error_db(theirs, field[n_samples:])]
        )
    return np.mean(errors, axis=0)
