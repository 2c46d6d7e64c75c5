"""The Python package: arrays in and out, scikit-learn's conventions, and errors."""

import pickle
import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import spanfit
from spanfit import PlaneWaves


def test_real_signal(tones):
    model = PlaneWaves().fit(*tones)
    assert_allclose(model.wavevectors_, 2 * np.pi * np.array([[1.25], [3.5]]), strict=True)
    assert_allclose(model.coef_, np.array([2 * np.exp(0.5j), 1]), strict=True)
    assert model.intercept_ == pytest.approx(3)
    assert_allclose(model.predict(tones[0]), tones[1], atol=1e-10, strict=True)
    assert model.summary_.n_samples == model.summary_["n_samples"] == 200
    assert not hasattr(model, "directions_")


@pytest.mark.parametrize("columns", [(), (1,), (3,)])
def test_shapes_follow_y_through_files_and_pickles(field, tmp_path, columns):
    x, y = field
    y = np.multiply.outer(y, np.ones(columns))
    model = PlaneWaves(10).fit(x, y)
    model.save(tmp_path / "m")
    for copy in [spanfit.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))]:
        assert copy.coef_.shape == (2, *columns)
        assert copy.wavenumber == 10
        assert_allclose(copy.directions_, np.array([[0.6, 0.8], [-1, 0]]), atol=1e-10, strict=True)
        assert_allclose(copy.predict(x), y, atol=1e-10, strict=True)
        assert_array_equal(copy.predict(x), model.predict(x))


def test_model_with_no_waves_survives_a_file(tones, tmp_path):
    PlaneWaves().fit(tones[0], np.full(200, 4.0)).save(tmp_path / "m")
    model = spanfit.load(tmp_path / "m")
    assert model.wavevectors_.shape == (0, 1)
    assert_allclose(model.predict([1, 2]), [4, 4])


def as_record_field(array):
    records = np.zeros(len(array), [("flag", "i1"), ("value", "f8")])
    records["value"] = array
    return records["value"]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.float32,
        as_record_field,
        lambda a: a[::-1],
        lambda a: np.repeat(a, 2)[::2],
        lambda a: a.astype(object),
        lambda a: a.astype(">f8"),
    ],
)
def test_any_array_is_accepted(convert):
    t = np.arange(100)
    model = PlaneWaves(n_waves=np.int64(1)).fit(convert(t), convert(np.cos(0.7 * t)))
    assert_allclose(model.wavevectors_, [[0.7]], rtol=1e-6)


def test_double_precision_arrays_are_not_copied():
    t = np.arange(400_000.0)[::2]
    y = np.exp(0.3j * t)
    tracemalloc.start()
    model = PlaneWaves(n_waves=1).fit(t, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(model.wavevectors_, [[0.3]])
    assert peak < t.nbytes / 10


def test_start_and_frozen(tones):
    model = PlaneWaves(n_waves=2, start=[7.85, 22.0], frozen=[True, False]).fit(*tones)
    assert model.wavevectors_[0, 0] == pytest.approx(7.85, rel=1e-13)
    assert model.wavevectors_[1, 0] == pytest.approx(2 * np.pi * 3.5, abs=3e-3)


def test_scikit_learn_can_clone_and_search(field):
    original = PlaneWaves(10, band=None, seed=3)
    assert clone(original).get_params() == original.get_params()
    assert repr(original) == "PlaneWaves(wavenumber=10, seed=3)"
    search = GridSearchCV(PlaneWaves(n_waves=2), {"wavenumber": [7, 10]}, cv=2).fit(*field)
    assert search.best_params_ == {"wavenumber": 10}
    assert search.best_score_ == pytest.approx(1)


def test_score_is_the_explained_fraction(tones):
    t, y = tones
    assert PlaneWaves().fit(t, y).score(t, y + 1) == pytest.approx(1 - 1 / y.var())


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"x": [1j] * 200}, "x must be real"),
        ({}, {"x": ["a"] * 200}, "x must hold numbers"),
        ({}, {"y": np.ones((200, 1, 1))}, "y must have one or two axes"),
        ({}, {"y": np.full(200, np.nan)}, r"\by\b"),
        ({}, {"y": np.ma.masked_less(np.arange(200), 5)}, "y has masked"),
        ({}, {"sample_weight": []}, "sample_weight"),
        ({}, {"sample_weight": -np.ones(200)}, "sample_weight"),
        ({"wavenumber": 0}, {}, "wavenumber"),
        ({"n_waves": 1.5}, {}, "n_waves cannot be 1.5"),
        ({"band": (1, 2, 3)}, {}, "band"),
        ({"frozen": True}, {}, "frozen needs start"),
        ({"optimizer": "newton"}, {}, "optimizer: 'newton' is not one of lm, lbfgs, adam"),
    ],
)
def test_bad_input_names_the_argument(tones, options, arguments, message):
    model = PlaneWaves(**options)
    with pytest.raises(ValueError, match=message) as raised:
        model.fit(**{"x": tones[0], "y": tones[1]} | arguments)
    assert raised.type is spanfit.Error


def test_misuse_is_named():
    with pytest.raises(spanfit.NotFittedError, match="call fit"):
        PlaneWaves().predict([0])
    with pytest.raises(spanfit.Error, match="waves is not one of"):
        PlaneWaves().set_params(waves=2)


def test_ctrl_c_from_another_thread_stops_a_long_fit(ctrl_c):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (200_000, 2)), rng.normal(size=200_000)
    with ctrl_c():
        PlaneWaves(n_waves=200).fit(x, y)


@pytest.mark.parametrize("unit", [1, 1j])
def test_ridge_solve_and_gram_spectrum_agree_with_numpy(unit):
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(30, 4)) + unit * rng.normal(size=(30, 4))
    y, weight = rng.normal(size=30), rng.uniform(1, 2, 30)
    adjoint = basis.conj().T * weight
    gram = adjoint @ basis
    expected = np.linalg.solve(gram + 0.5 * np.eye(4), adjoint @ y)
    assert_allclose(spanfit.ridge_solve(basis, y, weight, 0.5), expected, strict=True)
    norms = np.sqrt(gram.diagonal().real)
    spectrum = np.linalg.eigvalsh(gram / np.outer(norms, norms))[::-1]
    assert_allclose(spanfit.gram_spectrum(basis, weight), spectrum)


def test_ring_down_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "ring_down.py"))
    assert sorted(capsys.readouterr().out.splitlines()) == [
        "12.00 Hz, decay 1.50 per s, amplitude 1.00",
        "31.00 Hz, decay 0.00 per s, amplitude 0.40",
    ]
