"""Users' own separable models."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import curve_fit
from support import nist

from spanfit import Error, fit_separable

EXAMPLES = Path(__file__).parents[2] / "examples"
T = np.linspace(0, 4, 80)
RATES = np.array([0.7, 3.0])
START = [0.4, 5.0]
NOISE = 0.01 * np.random.default_rng(0).normal(size=(2, T.size))


def evaluate_decays(t, theta):
    return np.exp(-np.outer(t, theta))


def evaluate_decay_derivatives(t, theta):
    return -t[:, None] * evaluate_decays(t, theta)


CLEAN = evaluate_decays(T, RATES) @ [2, 1]
Y = CLEAN + NOISE[0]


@pytest.mark.parametrize("analytic", [True, False])
@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", nist.FORMS)
def test_nist(data_dir, name, start, analytic):
    case = nist.read_dataset(data_dir / "nist", name)
    fit = case.fit(case.starts[start], analytic)
    in_values, in_errors = case.digits(fit)
    assert fit.summary.converged
    assert in_values >= 6
    assert in_errors >= 3 or name == "Lanczos1"  # Its residual is round-off.


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("name", "basis", "convert"),
    [
        ("MGH17", lambda x, t: np.exp(-np.outer(x, [0, *1 / t])), lambda t: 1 / t),
        ("Lanczos3", lambda x, t: np.exp(-np.outer(x, 1 / t)), lambda t: 1 / t),
        (
            "MGH09",
            lambda x, t: (np.array([x * x, x]) / (x * x + x * t[0] + t[1])).T,
            lambda t: t[1:],
        ),
        ("Eckerle4", lambda x, t: np.exp(-0.5 * ((x - t[1]) / t[0]) ** 2), lambda t: t),
    ],
)
def test_nist_reparameterized(data_dir, name, basis, convert, start):
    case = nist.read_dataset(data_dir / "nist", name)
    fit = fit_separable(basis, convert(case.starts[start]), case.x, case.y)
    certified = convert(case.certified[np.argsort(case.order)][: case.starts.shape[1]])
    assert np.sort(fit.theta) == pytest.approx(np.sort(certified), rel=1e-6)


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("unit", [1, 1j])
def test_covariance_is_that_of_all_parameters(absolute, unit):
    """With weights and an offset; for `unit` = i the basis and y are complex."""
    count = 1 if unit == 1 else 2

    def parts(z):
        return np.concatenate([z.real, z.imag][:count])

    def basis(t, theta):
        return np.exp(-unit * np.outer(t, theta[:2]))

    def offset(t, theta):
        return unit * np.sin(theta[2] * t)

    def whole(_, *p):
        return parts(basis(T, p) @ ([1, unit][:count] @ np.reshape(p[3:], (-1, 2))) + offset(T, p))

    truth = [*RATES, 6, 2, 1, 0.5, -1][: 3 + 2 * count]
    flat, sigma = whole(T, *truth) + NOISE[:count].ravel(), 0.01 + 0.01 * T
    y = [1, unit][:count] @ flat.reshape(count, -1)
    options = {"absolute_sigma": absolute}
    fit = fit_separable(basis, truth[:3], T, y, offset=offset, sample_weight=sigma**-2, **options)
    best, covariance = curve_fit(whole, T, flat, truth, np.tile(sigma, count), **options)
    errors = np.sqrt(np.diag(covariance))
    assert np.abs((np.r_[fit.theta, parts(fit.coef)] - best) / errors).max() < 1e-2
    assert np.abs((fit.covariance - covariance) / np.outer(errors, errors)).max() < 1e-3
    assert np.r_[fit.theta_stderr, parts(fit.coef_stderr)] == pytest.approx(errors, rel=1e-3)
    assert parts(fit.predict(T)) == pytest.approx(whole(T, *best), abs=1e-4)


@pytest.mark.parametrize(
    "jacobian",
    [
        evaluate_decay_derivatives,
        lambda t, k: evaluate_decay_derivatives(t, k)[:, :, None] * np.eye(2),
        lambda t, k: [evaluate_decay_derivatives(t, k) * unit for unit in np.eye(2)],
        lambda t, k: {(j, j): evaluate_decay_derivatives(t, k)[:, j] for j in range(2)},
    ],
)
def test_jacobian_layouts(jacobian):
    fit = fit_separable(evaluate_decays, START, T, CLEAN, jacobian)
    assert fit.summary.stop_reason == "exact"
    assert fit.theta == pytest.approx(RATES, rel=1e-11)


def test_columns_lists_and_complex_y_agree():
    other = evaluate_decays(T, RATES) @ [-1, 3] + NOISE[1]
    columns = fit_separable(evaluate_decays, START, T, np.column_stack([Y, other]))
    lists = fit_separable(evaluate_decays, START, [T, T[::-1]], [Y, other[::-1]])
    joined = fit_separable(evaluate_decays, START, T, Y + 1j * other)
    for name in ("coef", "coef_stderr"):
        assert np.transpose(getattr(lists, name)) == pytest.approx(getattr(columns, name))
        assert getattr(joined, name) == pytest.approx(getattr(columns, name) @ [1, 1j])
    assert lists.predict(T, 1) == pytest.approx(columns.predict(T)[:, 1])


def test_a_bound_acts_as_a_fixed_parameter_and_is_never_crossed():
    def guarded(t, theta):
        assert theta[1] >= 4
        return evaluate_decays(t, theta)

    bounded = fit_separable(guarded, START, T, Y, bounds=([0, 4], None))
    fixed = fit_separable(evaluate_decays, [0.4, 4], T, Y, fixed=[1])
    assert bounded.summary.converged and bounded.summary.at_bound == [1]
    assert bounded.theta == pytest.approx(fixed.theta)
    assert fixed.theta_stderr[1] == 0


def test_ridge_with_every_parameter_fixed():
    fit = fit_separable(evaluate_decays, RATES, T, Y, fixed=[True, True], ridge=0.5)
    basis = evaluate_decays(T, RATES)
    assert fit.coef == pytest.approx(np.linalg.solve(basis.T @ basis + np.eye(2) / 2, Y @ basis))


def test_differences_resolve_a_narrow_peak_far_from_zero():
    y = nist.evaluate_peak(T, 2, 0.3)
    fit = fit_separable(
        lambda x, theta: nist.evaluate_peak(x, *theta), [1e6 + 2.2, 0.5], T + 1e6, y
    )
    assert fit.theta - [1e6, 0] == pytest.approx([2, 0.3])


def test_a_nan_rejects_the_step_and_an_exception_passes():
    def failing(failure):
        calls = iter(range(1000))
        return lambda t, theta: failure() if next(calls) == 2 else evaluate_decays(t, theta)

    fit = fit_separable(
        failing(lambda: np.full((T.size, 2), np.nan)), START, T, CLEAN, evaluate_decay_derivatives
    )
    assert fit.theta == pytest.approx(RATES)
    with pytest.raises(ZeroDivisionError):
        fit_separable(failing(lambda: 1 / 0), START, T, CLEAN)


def test_the_summary_reports_failures():
    assert fit_separable(
        lambda t, k: evaluate_decays(t, k[:2]), [*START, 1], T, Y
    ).summary.undetermined == [2]
    wrong = fit_separable(
        evaluate_decays, START, T, Y, lambda t, k: -evaluate_decay_derivatives(t, k)
    ).summary
    assert wrong.stop_reason == "stalled" and "jacobian" in wrong.notes[0]
    assert (
        fit_separable(evaluate_decays, START, T, Y, max_iterations=1, restarts=0).summary.converged
        is False
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"basis": lambda t, k: evaluate_decays(t, k) / t[:, None]},
            "function 0 is infinite at row 0",
        ),
        ({"basis": lambda t, k: evaluate_decays(t[1:], k)}, r"shape \(80, 2\), not \(79, 2\)"),
        (
            {"jacobian": lambda t, k: evaluate_decay_derivatives(t, k) * np.nan},
            "jacobian of .* is NaN",
        ),
        ({"jacobian": lambda t, k: t}, r"\(80, 2, 2\)"),
        ({"bounds": (1, 9)}, r"theta0\[0\] = 0.4 is outside"),
        ({"y": Y * np.nan}, "y holds NaN"),
        ({"x": T[:3], "y": Y[:3]}, "too few"),
        ({"fixed": [2]}, "indices below 2"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(Error, match=message):
        fit_separable(**{"basis": evaluate_decays, "theta0": START, "x": T, "y": Y} | change)


def test_decay_example():
    fit = runpy.run_path(str(EXAMPLES / "decay.py"))["fit"]
    assert np.all(np.abs(fit.theta - [0.8, 4]) < np.minimum(4 * fit.theta_stderr, 0.02))


def test_point_source_example(data_dir):
    locate = runpy.run_path(str(EXAMPLES / "point_sources.py"))["locate"]
    found = locate(data_dir / "planar_128mic.csv", 33.22138625, 4, 4.0).theta.reshape(-1, 3)
    truth = np.loadtxt(data_dir / "planar_128mic_truth.csv", delimiter=",", skiprows=1)[:, 1:4]
    assert np.linalg.norm(found[:, None] - truth, axis=2).min(axis=0).max() < 0.1
