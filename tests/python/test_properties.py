"""What must not change a result, and degenerate samples, for every kind of model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import helmholtz_cases as cases

import spanfit

GRID = np.arange(48) / 64  # Exact after a shift by 1e9.
UNITS = [(1, 1, 1e9), (1e12, 1e-12, 0), (1e-12, 1e12, 0)]


def make_bumps(seed):
    return np.exp(-16 * (GRID - np.random.default_rng(seed).uniform(0, 0.75, (80, 1))) ** 2)


def reconstruct(x, functions, **options):
    encoder = spanfit.FunctionEncoder(n_basis=6, random_state=0, **options).fit(x, functions)
    return encoder.decode(encoder.encode(x, functions), x)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("length", "value", "shift"), UNITS)
def test_order_and_units_do_not_change_encoders_or_operators(seed, length, value, shift):
    functions, order = make_bumps(seed), np.random.default_rng(seed).permutation(len(GRID))
    x, moved = GRID[order] * length + shift, value * functions[::-1, order]
    assert_allclose(
        reconstruct(x, moved) / value, reconstruct(GRID, functions)[::-1, order], atol=1e-7
    )
    sums = functions.cumsum(1)[::-1, order]
    operator = spanfit.Operator(n_basis=(10, 10)).fit(x, moved, x, sums / value)
    assert_allclose(operator.predict(x, moved, x) * value, sums, atol=1e-4)


def test_threads_do_not_change_an_encoder_or_a_solution():
    functions = np.tile(make_bumps(0), (50, 1))
    assert_allclose(*(reconstruct(GRID, functions, threads=n) for n in (1, 2)), atol=1e-10)
    arguments, _, x = cases.make_point_source_case((1.2, 0.3))
    assert_allclose(
        *(spanfit.solve_helmholtz(**arguments, threads=n).predict(x) for n in (1, 2)), atol=1e-12
    )


def test_a_solution_far_from_the_origin_is_as_good_as_its_coordinates():
    _, exact, x = cases.make_reference_ray_case(3)
    box = spanfit.Box([1e9 - 1] * 2, [1e9 + 1] * 2)
    solution, error = cases.solve_case(
        cases.make_dirichlet_case(box, 12, lambda x: exact(x - 1e9), x + 1e9), tol=1e-4
    )
    assert solution.summary.converged
    assert error < 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_saving_changes_no_bit(seed, tmp_path):
    random, functions = np.random.default_rng(seed), make_bumps(seed)
    x = random.uniform(-1, 1, (200, 2))
    y = np.cos(x @ [5, 7]) + 0.1 * random.normal(size=200)
    domain = spanfit.Polygon(cases.L_SHAPE, holes=[spanfit.Disk([-0.5, 0.5], 0.2)])
    for model, use in [
        (spanfit.PlaneWaves().fit(x, y), lambda m: m.predict(x)),
        (spanfit.FunctionEncoder(5).fit(GRID, functions), lambda m: m.encode(GRID, functions)),
        (
            spanfit.Operator().fit(GRID, functions, GRID, 2 * functions),
            lambda m: m.predict(GRID, functions, GRID),
        ),
        (
            spanfit.solve_helmholtz(domain, 3 + seed, spanfit.Neumann(1), tol=1e-4),
            lambda m: m.predict(x),
        ),
    ]:
        model.save(tmp_path / "first")
        loaded = spanfit.load(tmp_path / "first")
        loaded.save(tmp_path / "second")
        assert_array_equal(use(loaded), use(model))
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize("options", [{}, {"wavenumber": 10.0}, {"frequency": 100.0}])
@pytest.mark.parametrize("distinct", [2, 3, 5, 20])
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("collinear", [False, True])
def test_predictions_agree_with_the_summary_on_repeated_points(options, distinct, noise, collinear):
    for seed in range(4):
        random = np.random.default_rng(seed)
        x = random.uniform(-1, 1, (distinct, 2)).repeat(20, axis=0)
        x = x[:, :1] * [1, 2] if collinear else x
        y = np.exp(1j * x @ [6, 8]) + noise * random.normal(size=len(x))
        model = spanfit.PlaneWaves(**options).fit(x, y)
        residual = np.linalg.norm(model.predict(x) - y) / np.linalg.norm(y)
        assert residual == pytest.approx(model.summary_.relative_residual, abs=1e-6)


@pytest.mark.parametrize(
    ("x", "functions"),
    [
        (GRID, np.ones((9, len(GRID)))),
        (GRID, make_bumps(0)[:1].repeat(9, axis=0)),
        (GRID.repeat(2), make_bumps(0).repeat(2, axis=1)),
        (np.c_[GRID, 2 * GRID], make_bumps(0)),
    ],
)
def test_degenerate_families_are_reconstructed(x, functions):
    assert_allclose(reconstruct(x, functions), functions, atol=0.01)


def test_empty_samples_are_reported():
    with pytest.raises(spanfit.Error, match="zero everywhere"):
        reconstruct(GRID, 0 * make_bumps(0))
    with pytest.raises(spanfit.Error, match="single distinct point"):
        spanfit.PlaneWaves().fit(np.ones(9), np.arange(9))


def test_ctrl_c_in_a_source_outside_the_domain_is_not_swallowed():
    def source(x):
        if np.linalg.norm(x, axis=1).max() > 1.001:
            raise KeyboardInterrupt
        return np.exp(-900 * np.sum((x - 0.2) ** 2, axis=1))

    with pytest.raises(KeyboardInterrupt):
        spanfit.solve_helmholtz(spanfit.Disk([0, 0], 1), 5, spanfit.Dirichlet(), source)
