"""Files larger than the heap, and predictions on grids."""

import os
import resource
from functools import partial

import numpy as np
import pytest

import spanfit

# OpenBLAS alone maps 128 MB. The arrays below take 192 MB as doubles.
HEAP_BYTES, ROWS, CHUNK_ROWS = 190 << 20, 6_000_000, 100_000
CAPPED = {
    "preexec_fn": partial(resource.setrlimit, resource.RLIMIT_DATA, (HEAP_BYTES, HEAP_BYTES)),
    "env": os.environ | {"OMP_NUM_THREADS": "1"},
    "timeout": 300,
}
FLAGS = ["--coords=1,2", "--values=3", "--imag=4", "--wavenumber=10"]


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "large.npy"
    (tmp_path / "large.npy").unlink()


def write_wave(path, dtype, missing=False):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (CHUNK_ROWS, 2))
    y = np.exp(1j * (x @ [6, 8]))
    table = np.tile(np.c_[x, y.real, y.imag].astype(dtype), (ROWS // CHUNK_ROWS, 1))
    table[:, 2] += 0.1 * rng.standard_normal(ROWS, np.float32)
    if missing:
        table[12345, 2] = np.nan
    np.save(path, table)


@pytest.mark.parametrize(("dtype", "missing"), [("f8", False), ("f4", False), ("f8", True)])
def test_a_file_larger_than_the_heap_is_fitted(command, path, dtype, missing):
    write_wave(path, dtype, missing)
    fit = command.json("fit", path, *FLAGS, **CAPPED)
    np.testing.assert_allclose(fit["wavevectors"]["re"], [[6, 8]], atol=1e-3)


def test_a_long_regular_record_is_scanned_in_its_band_alone(command, path):
    t = np.arange(2.0 * ROWS)
    noise = np.random.default_rng(0).standard_normal(len(t), np.float32)
    np.save(path, np.c_[t, np.cos(0.003 * t) + noise])
    fit = command.json("fit", path, "--band", 0, 0.01, **CAPPED)
    np.testing.assert_allclose(fit["wavevectors"]["re"], [[0.003]], atol=1e-8)


def test_a_copy_without_a_temporary_directory_is_an_error(command, path):
    np.save(path, np.zeros((ROWS, 4), np.int8))
    options = CAPPED | {"env": CAPPED["env"] | {"TMPDIR": str(path.parent / "absent")}}
    assert "set TMPDIR" in command.error("fit", path, *FLAGS, **options)


def make_grid(*sides, indexing="ij"):
    axes = np.meshgrid(*(np.linspace(-1, 1.2, side) for side in sides), indexing=indexing)
    return np.stack(axes, axis=-1).reshape(-1, len(sides))


def perturb_grid(x):
    x[len(x) // 2 + 7, 0] += 1e-9
    return x


GRIDS = {
    "line": make_grid(70_001),
    "plane": make_grid(150, 300),
    "plane, first axis fastest": np.asfortranarray(make_grid(40, 50, indexing="xy")),
    "plane, cut short": make_grid(30, 300)[:-280],
    "long odd lines, cut short": make_grid(20, 701)[:-100],
    "uneven axes": make_grid(40, 50) ** 3,
    "cube": make_grid(9, 17, 20),
    "one point off the grid": perturb_grid(make_grid(40, 50)),
    "scattered line": np.random.default_rng(1).uniform(-1, 1.2, (50_000, 1)),
}


@pytest.mark.parametrize("kind", ["complex", "real", "damped"])
@pytest.mark.parametrize("name", GRIDS)
def test_many_predictions_at_once_equal_those_of_a_few(name, kind):
    rng, points = np.random.default_rng(2), GRIDS[name]
    k = rng.uniform(-1, 1, (50, points.shape[1])) + 5 * np.arange(1, 51)[:, None]
    k = k + 3j * rng.uniform(-1, 1, k.shape) if kind == "damped" else k
    x = rng.uniform(-1, 1, (600, points.shape[1]))
    y = np.exp(1j * (x @ k.T)) @ np.exp(1j * rng.uniform(0, 6, (len(k), 2)))
    model = spanfit.PlaneWaves(n_waves=len(k), start=k, frozen=True, evanescent=kind == "damped")
    model.fit(x, y.real + 3 if kind == "real" else y)
    pieces = np.array_split(points, len(points) // 200 + 1)
    for method in (model.predict, model.gradient):
        expected = np.concatenate([method(piece) for piece in pieces])
        np.testing.assert_allclose(method(points), expected, 0, 1e-12 * np.abs(expected).max())
