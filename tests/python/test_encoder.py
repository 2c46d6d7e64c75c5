"""FunctionEncoder's interface, on families that a few functions span exactly."""

import pickle
import runpy
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spanfit
from spanfit import FunctionEncoder

GRID = np.linspace(-1, 1, 41)
STEP = GRID[1] - GRID[0]
MIX = np.random.default_rng(0).normal(size=(30, 3)) * [3, 1, 0.1]
TEXTBOOK = {"training": "adam", "hidden": (16, 16)}


def make_quadratics(x, mix=MIX):
    """(count, points) on one grid, or on a row of x for each function."""
    return mix[..., :1] + mix[..., 1:2] * x + mix[..., 2:] * x**2


FAMILY = make_quadratics(GRID)


def draw_ragged_points(sizes):
    rng = np.random.default_rng(1)
    xs = [np.sort(rng.uniform(-1, 1, size)) for size in sizes]
    return xs, [make_quadratics(x, mix) for x, mix in zip(xs, MIX, strict=False)]


def encode_and_decode(encoder, x=GRID, functions=FAMILY, **options):
    return encoder.decode(encoder.encode(x, functions, **options), x)


@pytest.fixture(scope="module")
def exact():
    return FunctionEncoder(3, basis="polynomial").fit(GRID, FAMILY)


@pytest.fixture(scope="module")
def learned():
    return FunctionEncoder(3).fit(GRID, FAMILY)


def test_a_learned_basis_holds_its_family_between_the_points(learned):
    between = GRID[1:] - STEP / 2
    coef = learned.encode(GRID, FAMILY)
    assert_allclose(learned.decode(coef, between), make_quadratics(between), atol=1e-3, strict=True)
    assert_allclose(coef @ learned.basis(between).T, learned.decode(coef, between), atol=1e-9)
    assert_allclose(learned.gram_, np.eye(3), atol=1e-8)
    assert_allclose(learned.second_moment_, coef.T @ coef / len(coef), atol=1e-6)
    assert (learned.n_basis_, learned.n_features_in_, learned.n_outputs_) == (3, 1, 1)
    assert learned.summary_.n_functions == len(FAMILY)


def test_every_form_of_the_points_gives_the_same_coefficients(exact):
    expected = np.linalg.lstsq(exact.basis(GRID), FAMILY.T, rcond=None)[0].T
    each = np.tile(GRID, (len(FAMILY), 1))
    for x in (GRID, GRID[:, None], GRID.tolist(), each, each[..., None], list(each)):
        for functions in (FAMILY, FAMILY[..., None], list(FAMILY), np.asfortranarray(FAMILY)):
            assert_allclose(exact.encode(x, functions), expected, atol=1e-10, strict=True)
        assert_allclose(exact.decode(expected, x), FAMILY, atol=1e-10, strict=True)
    assert_allclose(exact.encode(GRID[::-1], FAMILY[:, ::-1]), expected, atol=1e-10)
    assert_allclose(exact.encode(GRID, FAMILY[4]), expected[4], atol=1e-10, strict=True)
    assert_allclose(exact.decode(expected[4], GRID), FAMILY[4], atol=1e-10, strict=True)


def test_lists_of_different_lengths_go_in_and_come_out():
    xs, functions = draw_ragged_points(range(20, 50))
    encoder = FunctionEncoder(3).fit(xs, functions)
    for decoded, expected in zip(encode_and_decode(encoder, xs, functions), functions, strict=True):
        assert_allclose(decoded, expected, atol=1e-2, strict=True)


def test_two_coordinates_and_two_outputs():
    x = np.random.default_rng(2).uniform(-1, 1, (200, 2))
    fields = MIX[:, :1, None] * x + MIX[:, 1:2, None] * x[:, ::-1] * [-1, 1]
    encoder = FunctionEncoder(2).fit(x, fields)
    coef = encoder.encode(x, fields)
    assert encoder.basis(x).shape == (200, 2, 2)
    assert_allclose(encoder.decode(coef, x), fields, atol=1e-2, strict=True)
    assert_allclose(encoder.encode(x, fields[3]), coef[3], atol=1e-10, strict=True)
    slopes = encoder.decode(coef[3], [[0.1, 0.2]], derivative=1)
    assert_allclose(slopes, [[-MIX[3, 1], MIX[3, 0]]], atol=1e-2)


def test_missing_and_masked_values_are_left_out(exact):
    gaps = np.random.default_rng(3).random(FAMILY.shape) < 0.3
    masked = np.ma.array(np.where(gaps, 1e6, FAMILY), mask=gaps)
    for functions in (np.where(gaps, np.nan, FAMILY), masked, list(masked)):
        assert_allclose(encode_and_decode(exact, GRID, functions), FAMILY, atol=1e-6)


def test_weights_and_ridge_match_the_normal_equations(exact):
    rng = np.random.default_rng(4)
    values, weights = rng.normal(size=(5, len(GRID))), rng.uniform(0.5, 2, (5, len(GRID)))
    basis = exact.basis(GRID)

    def solved(f, w):
        return np.linalg.solve(basis.T * w @ basis + 0.7 * np.eye(3), basis.T * w @ f)

    shared = exact.encode(GRID, values, ridge=0.7, sample_weight=weights[0])
    assert_allclose(shared, [solved(f, weights[0]) for f in values], atol=1e-10)
    own = exact.encode(GRID, values, ridge=0.7, sample_weight=weights)
    assert_allclose(own, list(map(solved, values, weights)), atol=1e-10)
    weights[0, -1] = 0
    x, short, its = ([row[0][:-1], row[1]] for row in ([GRID, GRID], values, weights))
    ragged = exact.encode(x, short, ridge=0.7, sample_weight=its)
    assert_allclose(ragged, list(map(solved, values[:2], weights)), atol=1e-10)


def test_a_fit_ignores_points_of_no_weight():
    corrupted, weight = FAMILY.copy(), np.ones(len(GRID))
    corrupted[:, 20], weight[20] = np.random.default_rng(5).normal(0, 100, len(FAMILY)), 0
    assert_allclose(
        encode_and_decode(FunctionEncoder(3).fit(GRID, corrupted, weight)), FAMILY, atol=1e-3
    )


def test_inner_product_methods_are_their_sums(exact):
    basis, trapezoid = exact.basis(GRID), np.r_[0.5, np.ones(len(GRID) - 2), 0.5] * STEP
    assert_allclose(exact.encode(GRID, FAMILY, method="monte_carlo"), FAMILY @ basis * STEP)
    assert_allclose(exact.encode(GRID, FAMILY, method="quadrature"), FAMILY * trapezoid @ basis)


def test_derivatives(exact):
    coef, slopes = exact.encode(GRID, FAMILY), MIX[:, 1:2] + 2 * MIX[:, 2:] * GRID
    assert_allclose(exact.decode(coef, GRID, derivative=0), slopes, atol=1e-9)
    assert_allclose(coef @ exact.basis(GRID, derivative=0).T, slopes, atol=1e-9)


def test_gram_inner_products_and_distances(exact):
    basis, coef = exact.basis(GRID), exact.encode(GRID, FAMILY)
    assert_allclose(exact.gram_, basis.T @ basis * STEP, atol=1e-12)
    assert_allclose(exact.gram_spectrum_, np.linalg.eigvalsh(exact.gram_)[::-1])
    assert_allclose(exact.inner_product(coef, coef[0]), FAMILY @ FAMILY[0] * STEP, strict=True)
    distance = np.sqrt(STEP * np.sum((FAMILY[0] - FAMILY[1]) ** 2))
    assert_allclose(exact.distance(coef[0], coef[1]), distance, strict=True)
    orthonormal = exact.orthonormalized()
    assert_allclose(orthonormal.gram_, np.eye(3), atol=1e-12)
    assert_allclose(encode_and_decode(orthonormal), FAMILY, atol=1e-10)


def test_trimming_keeps_the_best_subspace(exact):
    singular = np.linalg.svd(FAMILY, compute_uv=False)
    smaller = exact.trim(2)
    assert_allclose(np.linalg.norm(encode_and_decode(smaller) - FAMILY), singular[2])
    assert (smaller.n_basis, smaller.n_basis_, exact.n_basis_) == (2, 2, 3)
    error = singular[2] / np.linalg.norm(singular)
    assert [exact.trim(tolerance=error * scale).n_basis_ for scale in (1.01, 0.99)] == [2, 3]
    assert FunctionEncoder(tolerance=1.5 * error).fit(GRID, FAMILY).n_basis_ == 2


def test_dropping_keeps_functions_as_they_are():
    encoder = FunctionEncoder(4, basis="separate", epochs=5, **TEXTBOOK).fit(GRID, FAMILY)
    before, after = encoder.basis(GRID), encoder.trim(2, how="drop").basis(GRID)
    gaps = np.abs(before[:, :, None] - after[:, None, :]).max(axis=0)
    assert_allclose(gaps.min(axis=0), [0, 0], atol=1e-12, strict=False)


def test_a_mean_function_absorbs_the_common_component():
    family = np.cos(2 * GRID) + MIX[:, :1] * GRID
    encoder = FunctionEncoder(1, mean=True).fit(GRID, family)
    assert_allclose(encode_and_decode(encoder, GRID, family), family, atol=1e-3)


def test_recursive_updates_reach_the_batch_answer_and_forget(exact):
    state = exact.recursive()
    for point, value in zip(GRID, FAMILY[0], strict=True):
        state.update(point, value)
    assert_allclose(state.coef_, exact.encode(GRID, FAMILY[0]), atol=1e-8)

    state = spanfit.RecursiveEncoder(exact, forgetting=0.9)
    state.update(GRID, FAMILY[0]).update(GRID, FAMILY[1], np.full(len(GRID), 2.0))
    weight = 0.9 ** np.arange(2 * len(GRID))[::-1] * np.repeat([1, 2], len(GRID))
    expected = exact.encode(np.tile(GRID, 2), FAMILY[:2].ravel(), sample_weight=weight)
    assert_allclose(state.coef_, expected, atol=1e-6)


def test_the_seed_decides_the_basis():
    first, again, other = (
        FunctionEncoder(3, epochs=3, random_state=seed, **TEXTBOOK).fit(GRID, FAMILY).basis(GRID)
        for seed in (1, np.int64(1), 2)
    )
    assert_array_equal(first, again)
    assert np.abs(first - other).max() > 1e-2


def test_progress_and_resuming_from_a_file(tmp_path):
    options, calls = TEXTBOOK | {"epochs": 40}, []
    first = FunctionEncoder(3, **options).fit(GRID, FAMILY, progress=lambda *now: calls.append(now))
    assert [mse for _, mse in calls] == first.summary_.history
    assert np.diff([step for step, _ in calls]).tolist() == [1] * 39
    first.save(tmp_path / "e.spanfit")
    resumed = spanfit.load(tmp_path / "e.spanfit").set_params(warm_start=True, **options)
    resumed.fit(GRID, FAMILY)
    assert resumed.summary_.history[:40] == first.summary_.history
    assert resumed.summary_.history[40] == pytest.approx(first.summary_.mse, rel=1e-2)
    assert resumed.summary_.mse < first.summary_.mse


def test_an_error_in_the_callback_leaves_the_model_unfitted():
    encoder = FunctionEncoder(3, **TEXTBOOK)
    with pytest.raises(ZeroDivisionError):
        encoder.fit(GRID, FAMILY, progress=lambda step, mse: 1 / 0)
    with pytest.raises(spanfit.NotFittedError, match="call fit"):
        encoder.basis(GRID)


def test_ctrl_c_stops_training(ctrl_c):
    with ctrl_c():
        FunctionEncoder(3, training="adam", epochs=10_000_000).fit(GRID, FAMILY)


def test_ctrl_c_stops_a_recursive_update_and_changes_nothing(ctrl_c, exact):
    state = exact.recursive().update(GRID, FAMILY[0])
    before = state.coef_
    endless = np.broadcast_to(0.5, 100_000_000)
    with ctrl_c():
        state.update(endless, endless)
    assert_array_equal(state.coef_, before)


def test_recursive_updates_from_several_threads_all_count(exact):
    x = np.random.default_rng(0).uniform(-1, 1, (8, 5000))
    values = np.exp(x) + np.arange(8)[:, None]
    state = exact.recursive()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(state.update, x, values))
    assert_allclose(state.coef_, exact.encode(x.ravel(), values.ravel()), rtol=1e-4)


def test_saving_pickling_and_parameters(learned, exact, tmp_path):
    learned.save(tmp_path / "e.spanfit")
    for copy in (spanfit.load(tmp_path / "e.spanfit"), pickle.loads(pickle.dumps(learned))):
        assert_array_equal(encode_and_decode(copy), encode_and_decode(learned), strict=True)
        assert (copy.summary_, copy.get_params()) == (learned.summary_, learned.get_params())
    assert repr(exact) == "FunctionEncoder(n_basis=3, basis='polynomial')"
    clone = FunctionEncoder().set_params(**exact.get_params()).fit(GRID, FAMILY)
    assert_array_equal(clone.basis(GRID), exact.basis(GRID))


def test_float64_input_is_not_copied(exact):
    many = np.tile(FAMILY, (300, 1))
    each = np.tile(GRID, (len(many), 1))
    tracemalloc.start()
    exact.encode(GRID, many)
    exact.encode(each, many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.nbytes / 4


def corrupt_family(value):
    functions = FAMILY.copy()
    functions[7] = value
    return functions


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"functions": FAMILY[0]}, r"functions must have the shape \(count, points\)"),
        ({}, {"functions": FAMILY.T}, r"41 function\(s\) of 30 points, so x must"),
        ({}, {"functions": FAMILY * 1j}, "functions must be real"),
        ({}, {"functions": FAMILY[:0]}, "functions is empty"),
        ({}, {"functions": corrupt_family(np.inf)}, "function 7"),
        ({}, {"functions": corrupt_family(np.nan)}, "function 7"),
        ({}, {"x": np.ones((5, 5)), "functions": np.ones((5, 5))}, "ambiguous"),
        ({}, {"x": np.full(41, np.nan)}, r"\bx\b"),
        ({}, {"functions": [[1, 2], [3]]}, "one array for each function"),
        ({}, {"x": [[1, 2], [3]], "functions": [[1, 2], [3, 4]]}, "function 1 has 1 points in x"),
        ({}, {"x": [[1, 2], [[3, 4]]], "functions": [[1, 2], [3]]}, "function 1 of x has the"),
        ({}, {"sample_weight": np.ones(3)}, "sample_weight must have the shape"),
        ({}, {"sample_weight": -np.ones(41)}, "weight"),
        ({}, {"progress": True}, "progress must be a function"),
        ({"n_basis": 0}, {}, "n_basis"),
        ({"n_basis": 2.5}, {}, "n_basis cannot be 2.5"),
        ({"basis": "spline"}, {}, "basis: 'spline' is not one of network"),
        ({"activation": "gelu"}, {}, "activation: 'gelu' is not one of sine"),
        ({"hidden": (8, 0)}, {}, "hidden"),
        ({"random_state": -1}, {}, "random_state"),
    ],
)
def test_bad_training_input_is_named(options, arguments, message):
    with pytest.raises(spanfit.Error, match=message):
        FunctionEncoder(**options).fit(**{"x": GRID, "functions": FAMILY} | arguments)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda e: e.basis(np.ones((4, 2))), r"x must have the shape \(points, 1\)"),
        (lambda e: e.basis(GRID, derivative=1), "axis"),
        (lambda e: e.basis(GRID, derivative=True), "derivative must be the number of an axis"),
        (lambda e: e.encode(GRID, np.ones((2, 41, 2))), r"2 output\(s\), but the model has 1"),
        (lambda e: e.encode(GRID, corrupt_family(np.inf)), "function 7"),
        (lambda e: e.encode(GRID, FAMILY, method="sum"), "method: 'sum' is not one of"),
        (lambda e: e.encode(GRID, FAMILY, ridge=-1), "ridge"),
        (lambda e: e.decode(np.ones(4), GRID), r"coef must have the shape \(3,\)"),
        (lambda e: e.decode(np.ones((3, 3)), [[0, 1], [1]]), "for 2 functions, not for 3"),
        (lambda e: e.distance(np.ones((2, 3)), np.ones((3, 3))), "cannot pair 2 functions with 3"),
        (lambda e: e.trim(), "either"),
        (lambda e: e.trim(2, tolerance=0.1), "either"),
        (lambda e: e.trim(4), "n_basis"),
        (lambda e: e.trim(2, how="best"), "'best' is not one of subspace, drop"),
        (lambda e: e.recursive(0), "forgetting"),
        (lambda e: e.recursive().update([0, 1], [1]), "values"),
    ],
)
def test_misuse_is_named(exact, use, message):
    with pytest.raises(spanfit.Error, match=message):
        use(exact)


def test_example_output():
    shown = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "function_encoder.py"))
    bases, methods, transfer = shown["bases"], shown["methods"], shown["transfer"]
    assert min(bases, key=bases.get) == "learned"
    least_squares, monte_carlo, orthonormal = methods.values()
    assert monte_carlo > 10 * least_squares
    assert orthonormal == pytest.approx(least_squares, rel=0.05)
    assert np.all(np.diff(list(shown["trimmed"].values())) > 0)
    linear, inner = shown["linearity"].values()
    assert linear < 1e-12
    assert inner < 1e-3
    assert transfer["ten times higher"] < 2 * bases["learned"] < transfer["narrower"] / 10
