"""Conventions of every estimator: scikit-learn's protocol, any array, threads and processes."""

import copy
import multiprocessing
import os
import pickle
import resource
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score

import spanfit
from spanfit import FunctionEncoder, Operator, OperatorOnGrids, PlaneWaves

# Whole numbers, so that every type holds them exactly.
GRID = np.arange(24.0)
A, B = np.random.default_rng(0).integers(-9, 10, (2, 40, 1)).astype(float)
FAMILY, SLOPES = A * GRID + B * GRID**2, A + 2 * B * GRID
TONE = np.tile([2.0, 1, -1, -2, -1, 1], 4)

#: An estimator, and the arguments of its `fit` and `score`.
JOBS = {
    "waves": (PlaneWaves(n_waves=1), (GRID, TONE)),
    "encoder": (FunctionEncoder(3, basis="polynomial", mean=True), (GRID, FAMILY)),
    "network": (FunctionEncoder(2), (GRID, FAMILY)),
    "operator": (Operator(2, "linear"), (GRID, FAMILY, GRID, SLOPES)),
    "on grids": (OperatorOnGrids(Operator(2, "linear"), GRID, GRID), (FAMILY, SLOPES)),
}
every_job = pytest.mark.parametrize(("estimator", "data"), JOBS.values(), ids=JOBS)


def as_pandas(array, dtype=None):
    """With an index that is not the position, as after filtering or sorting."""
    kind = pd.Series if array.ndim == 1 else pd.DataFrame
    return kind(array, index=np.arange(len(array))[::-1] + 100, dtype=dtype)


def as_read_only(array):
    return np.broadcast_to(array, array.shape)


CONVERSIONS = {
    "list": np.ndarray.tolist,
    "int": np.int32,
    "float32": np.float32,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "backwards": lambda a: np.flip(np.flip(a).copy()),
    "read-only": as_read_only,
    "pandas": as_pandas,
    "nullable": lambda a: as_pandas(a, "Float64"),
}


@every_job
def test_clone_and_pickle(estimator, data):
    fitted = clone(estimator).fit(*data)
    assert repr(fitted) == repr(estimator) == repr(pickle.loads(pickle.dumps(estimator)))
    with pytest.raises(spanfit.NotFittedError):
        clone(fitted).score(*data)
    for duplicate in (pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)):
        assert repr(duplicate) == repr(fitted)
        assert duplicate.score(*data) == fitted.score(*data)


@every_job
@pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)
def test_any_array_gives_the_same_model(estimator, data, convert):
    given = [convert(array) for array in data]
    assert clone(estimator).fit(*given).score(*data) == pytest.approx(1, abs=1e-5)
    assert clone(estimator).fit(*data).score(*given) == pytest.approx(1, abs=1e-5)


def test_pandas_holds_missing_values_and_functions_of_different_lengths():
    encoder = FunctionEncoder(2).fit(GRID, FAMILY)
    gaps = np.where(GRID == 5, np.nan, FAMILY)
    table = as_pandas(FAMILY, "Float64")
    table[5] = pd.array([pd.NA] * len(table), "Float64")
    assert_array_equal(encoder.encode(GRID, table), encoder.encode(GRID, gaps))

    x, values = [GRID[:9], GRID], [FAMILY[0, :9], FAMILY[1]]
    series = [pd.Series(parts, index=[7, 3]) for parts in (x, values)]
    assert_array_equal(encoder.encode(*series), encoder.encode(x, values))


def test_score_of_functions_is_r2_over_all_samples():
    encoder = FunctionEncoder(1).fit(GRID, FAMILY)
    weight = np.linspace(1, 2, len(GRID))
    rebuilt = encoder.decode(encoder.encode(GRID, SLOPES, sample_weight=weight), GRID)
    expected = r2_score(SLOPES.ravel(), rebuilt.ravel(), sample_weight=np.tile(weight, 40))
    assert expected < 0.99
    assert encoder.score(GRID, SLOPES, weight) == pytest.approx(expected)

    gaps = np.where(GRID < 20, SLOPES, np.nan)
    expected = encoder.score(GRID[:20], SLOPES[:, :20])
    assert encoder.score(GRID, gaps) == pytest.approx(expected)
    ragged = [GRID[:20], *[GRID] * 39], [SLOPES[0, :20], *gaps[1:]]
    assert encoder.score(*ragged) == pytest.approx(expected)

    operator = Operator(1, "linear").fit(GRID, FAMILY, GRID, SLOPES)
    expected = r2_score(SLOPES.ravel(), operator.predict(GRID, FAMILY, GRID).ravel())
    assert operator.score(GRID, FAMILY, GRID, SLOPES) == pytest.approx(expected)
    with pytest.raises(spanfit.Error, match="40 inputs but 39 outputs"):
        operator.score(GRID, FAMILY, GRID, SLOPES[1:])


def test_cross_validation(tones):
    folds = KFold(2, shuffle=True, random_state=0)
    assert_allclose(cross_val_score(PlaneWaves(), *map(as_pandas, tones), cv=folds), 1)

    x = np.broadcast_to(GRID, FAMILY.shape)
    search = GridSearchCV(FunctionEncoder(), {"n_basis": [1, 2]}, cv=folds).fit(x, FAMILY)
    assert search.best_params_ == {"n_basis": 2}
    assert search.best_score_ == pytest.approx(1)

    on_grids = OperatorOnGrids(Operator(mapping="linear"), GRID, GRID[::2])
    search = GridSearchCV(on_grids, {"operator__n_basis": [1, 2]}, cv=folds)
    search.fit(FAMILY, SLOPES[:, ::2])
    assert search.best_estimator_.operator_.matrix_.shape == (2, 2)
    predicted = cross_val_predict(search.best_estimator_, FAMILY, SLOPES[:, ::2], cv=folds)
    assert_allclose(predicted, SLOPES[:, ::2], atol=1e-4 * SLOPES.max())
    assert on_grids.operator.n_basis == (16, 16)


def test_a_pickled_recursive_encoder_continues_like_the_original():
    state = FunctionEncoder(2).fit(GRID, FAMILY).recursive(0.9).update(GRID[:9], SLOPES[0, :9])
    duplicates = [pickle.loads(pickle.dumps(state)), copy.deepcopy(state), copy.copy(state)]
    before = state.coef_
    after = state.update(GRID[9:], SLOPES[0, 9:]).coef_
    assert not np.allclose(before, after)
    for duplicate in duplicates:
        assert_array_equal(duplicate.coef_, before)
        assert_array_equal(duplicate.update(GRID[9:], SLOPES[0, 9:]).coef_, after)


def fit_on_two_threads():
    x = np.random.default_rng(0).uniform(-1, 1, (200_000, 2))
    waves = PlaneWaves(10, n_waves=1, threads=2).fit(x, np.exp(1j * x @ [6, 8]))
    operator = Operator(2, "linear", threads=2).fit(GRID, FAMILY, GRID, SLOPES)
    return waves.predict(x[:5]), operator.predict(GRID, FAMILY, GRID)


def test_a_forked_child_fits_after_its_parent_has():
    expected = fit_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(fit_on_two_threads).get(timeout=120)
    for child, parent in zip(found, expected, strict=True):
        assert_allclose(child, parent, atol=1e-9)


@pytest.fixture(params=["waves", "encoder", "operator"])
def saved(request, tmp_path):
    """A fitted model, and its file."""
    estimator, data = JOBS[request.param]
    model = clone(estimator).fit(*data)
    model.save(tmp_path / "model")
    return model, tmp_path / "model"


def test_a_write_that_runs_out_of_space_leaves_the_existing_file(saved):
    model, path = saved
    path.write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(spanfit.Error, match=f"cannot write {path}"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "earlier"
    assert os.listdir(path.parent) == ["model"]


@pytest.mark.parametrize("writer", ["python", "command"])
def test_a_kill_during_a_write_leaves_the_existing_file(writer, command):
    """At its default, the signal for a file that grows too large kills the writer immediately."""

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    np.savetxt(command.directory / "tone.txt", np.c_[GRID, TONE], header="t value", comments="")
    command("fit", "tone.txt", "-o", "model")
    (command.directory / "out").write_text("earlier")
    script = "import signal, spanfit; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
    script += "spanfit.load('model').save('out')"
    arguments = {
        "python": [sys.executable, "-B", "-c", script],
        "command": [command.program, "fit", "tone.txt", "-o", "out"],
    }[writer]
    result = subprocess.run(
        arguments, cwd=command.directory, preexec_fn=limit_file_size, capture_output=True
    )
    assert result.returncode == -signal.SIGXFSZ
    assert (command.directory / "out").read_text() == "earlier"


def test_a_newer_format_is_refused_by_name(saved, command):
    _, path = saved
    content = bytearray(path.read_bytes())
    content[8] = 99
    path.write_bytes(content)
    with pytest.raises(spanfit.Error, match="model: .*format 99, newer"):
        spanfit.load(path)
    assert "format 99, newer" in command.error("predict", "model", "-", input="x\n0\n")
