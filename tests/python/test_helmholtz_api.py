"""The solver's Python interface: arguments, results and errors."""

import functools
import pickle

import numpy as np
import pytest
from scipy.special import hankel1

import spanfit
from spanfit import Box, Dirichlet, Disk, Impedance, Neumann, solve_helmholtz

SQUARE = Box([-1, -1], [1, 1])
WAVEVECTOR = np.array([1.8, 2.4])
X = np.random.default_rng(0).uniform(-0.6, 0.6, (20, 2))


def evaluate_ray(x):
    return np.exp(1j * x @ WAVEVECTOR)


def evaluate_normal_derivative(x, normals):
    return 1j * normals @ WAVEVECTOR * evaluate_ray(x)


def test_solution_shows_its_field_and_waves():
    solution = solve_helmholtz(SQUARE, 3, Dirichlet(evaluate_ray))
    assert solution.predict(X) == pytest.approx(evaluate_ray(X))
    assert solution.gradient(X) == pytest.approx(1j * evaluate_ray(X)[:, None] * WAVEVECTOR)
    assert solution.summary.status == "converged"
    assert solution.n_waves == 1
    assert solution.wavevectors == pytest.approx(WAVEVECTOR[None])
    (cell,) = solution.cells
    assert cell.directions == pytest.approx(WAVEVECTOR[None] / 3)
    assert np.exp(1j * (X - cell.centre) @ cell.wavevectors.T - cell.peak) @ cell.coef == (
        pytest.approx(evaluate_ray(X))
    )


def test_points_keep_their_leading_axes():
    solution = solve_helmholtz(SQUARE, 3, Dirichlet(lambda x: evaluate_ray(x).real))
    assert solution.predict(X).dtype == solution.gradient(X).dtype == float
    assert solution.predict(X.reshape(4, 5, 2)) == pytest.approx(evaluate_ray(X).real.reshape(4, 5))
    assert solution.gradient(X[0]).shape == (2,)
    assert solution.predict(X[:0]).shape == (0,)
    assert np.isnan(solution.predict([2, 0]))
    with pytest.raises(spanfit.Error):
        solution.predict(np.zeros((4, 3)))


class Slope:
    def __call__(self, x, normals):
        return evaluate_normal_derivative(x, normals)


def overwrite_arguments(x):
    values = evaluate_ray(x)
    x[:] = 0
    return values


@pytest.mark.parametrize(
    "boundary",
    [
        Neumann(evaluate_normal_derivative),
        Neumann(Slope()),
        Neumann(functools.partial(lambda scale, x, n: scale * evaluate_normal_derivative(x, n), 1)),
        Dirichlet(lambda x, scale=1: scale * evaluate_ray(x)),
        Dirichlet(lambda x: evaluate_ray(x)[:, None].tolist()),
        Dirichlet(overwrite_arguments),
        Impedance(lambda x, n: evaluate_normal_derivative(x, n) - 6j * evaluate_ray(x), beta=2),
        {("xmin", "ymax"): Neumann(evaluate_normal_derivative), "default": Dirichlet(evaluate_ray)},
    ],
)
def test_forms_of_a_condition(boundary):
    assert solve_helmholtz(SQUARE, 3, boundary).predict(X) == pytest.approx(evaluate_ray(X))


def test_forms_of_a_domain():
    polygon = spanfit.Polygon([(-2, -1), (2, -1), (0, 2)], holes=Disk([0, 1.1], 0.2))
    by_side = {
        0: Neumann(evaluate_normal_derivative),
        1: Dirichlet(evaluate_ray),
        "2": Dirichlet(evaluate_ray),
        "hole0": Neumann(evaluate_normal_derivative),
    }
    assert solve_helmholtz(polygon, 3, by_side).predict(X) == pytest.approx(evaluate_ray(X))
    angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = np.c_[np.cos(angle), np.sin(angle)]
    rule = spanfit.BoundaryPoints(circle, circle, np.pi / 100, np.where(angle < 3, "a", "b"))
    solution = solve_helmholtz(
        rule, 3, {"a": Dirichlet(evaluate_ray), "b": Neumann(evaluate_normal_derivative)}
    )
    assert solution.predict(X) == pytest.approx(evaluate_ray(X))


def test_incident_waves_add():
    waves = [spanfit.PlaneWave([0.6, 0.8], 2j), spanfit.PointSource([0, 3], 0.5)]
    solution = solve_helmholtz(spanfit.Exterior(Disk([2, 0], 0.5)), 3, Dirichlet(), incident=waves)
    incident = 2j * evaluate_ray(X) + 0.5 * hankel1(0, 3 * np.hypot(*(X - [0, 3]).T))
    assert solution.predict(X) - solution.scattered(X) == pytest.approx(incident)
    assert solution.predict([2.5, 0]) == pytest.approx(0, abs=1e-6)


def test_material_has_its_wavenumber_and_density():
    def field(x):
        return np.where(x[:, 1] < 0, np.sin(3 * x[:, 1]), 3 * np.sin(2 * x[:, 1]))

    upper = spanfit.Material(Box([-1, 0], [1, 1]), wavenumber=2, density=2)
    solution = solve_helmholtz(SQUARE, 3, Dirichlet(field), materials=upper)
    assert solution.predict(X) == pytest.approx(field(X), abs=1e-7)
    assert {(cell.material, cell.wavenumber) for cell in solution.cells} == {(0, 3), (1, 2)}


def test_complex_wavenumber_absorbs():
    def field(x):
        return np.exp(1j * (3 + 0.5j) * x[:, 0])

    solution = solve_helmholtz(SQUARE, 3 + 0.5j, Dirichlet(field), tol=1e-7)
    assert solution.predict(X) == pytest.approx(field(X), rel=1e-5)


def test_general_operator_with_samples():
    def source(x):
        a, b = WAVEVECTOR
        return (-2 * a * a - a * b - b * b + 1j * x[:, 0] * b - 1) * evaluate_ray(x)

    terms = {"second": [[2, 0.5], [0.5, 1]], "first": [0, lambda x: x[:, 0]], "zeroth": -1}
    solution = spanfit.solve_pde(
        SQUARE, Dirichlet(evaluate_ray), source, samples=(X, evaluate_ray(X)), **terms
    )
    assert solution.predict(-X) == pytest.approx(evaluate_ray(-X))


def test_one_second_coefficient_multiplies_the_laplacian():
    solution = spanfit.solve_pde(Disk([0, 0], 1), Dirichlet(), -8, tol=1e-6, second=2)
    assert solution.predict(X) == pytest.approx(1 - (X**2).sum(1), abs=1e-5)


def test_saving_and_pickling_keep_every_bit(tmp_path):
    solution = solve_helmholtz(SQUARE, 3, Dirichlet(1), tol=1e-5)
    solution.save(tmp_path / "u.spanfit")
    for copy in (spanfit.load(tmp_path / "u.spanfit"), pickle.loads(pickle.dumps(solution))):
        assert np.array_equal(copy.predict(X), solution.predict(X))
        assert copy.summary == solution.summary


def test_missed_tolerance_warns_and_says_so():
    with pytest.warns(spanfit.ToleranceWarning, match="1e-08 was not reached") as caught:
        solution = solve_helmholtz(SQUARE, 16, Impedance(1), max_waves=12)
    assert caught[0].filename == __file__
    assert (solution.summary.converged, solution.summary.status) == (False, "limit")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"domain": [[-1, -1], [1, 1]]}, "domain must be a Box"),
        ({"domain": Disk([0, 0], [1, 2])}, "radius must be one number"),
        ({"domain": Disk([0, 0], 3, holes=Disk([0, 0], 2, holes=SQUARE))}, "holes of its own"),
        ({"wavenumber": "3"}, "wavenumber must hold numbers"),
        ({"wavenumber": lambda x: x}, r"wavenumber must return the shape"),
        ({"boundary": evaluate_ray}, r"must be Dirichlet\(g\)"),
        ({"boundary": None}, "no boundary condition"),
        ({"boundary": {0: Dirichlet(), "0": Neumann()}}, "two conditions"),
        ({"boundary": {"default": Dirichlet(lambda x: x)}}, r"boundary\['default'\].g must return"),
        ({"boundary": Dirichlet(lambda x: None)}, "what boundary.g returns"),
        ({"boundary": Dirichlet([1, 2])}, "a number or a function"),
        ({"source": lambda x: x[0]}, "source must return the shape"),
        ({"incident": [1, 0]}, "PlaneWave or PointSource"),
        ({"samples": X}, r"samples must be \(x, values\)"),
        ({"max_waves": 2.5}, "max_waves cannot be 2.5"),
    ],
)
def test_bad_argument_is_named(arguments, cause):
    with pytest.raises(spanfit.Error, match=cause):
        solve_helmholtz(**{"domain": SQUARE, "wavenumber": 3, "boundary": Dirichlet(1)} | arguments)


def test_exception_from_a_function_propagates():
    with pytest.raises(ZeroDivisionError):
        solve_helmholtz(SQUARE, 3, Dirichlet(lambda x: 1 / 0))


def test_ctrl_c_stops_a_solve(ctrl_c):
    holes = [Disk([x, y], 0.05) for x in np.linspace(-0.8, 0.8, 6) for y in (-0.6, 0, 0.6)]
    with ctrl_c():
        solve_helmholtz(Box([-1, -1], [1, 1], holes=holes), 300, Impedance(1), tol=1e-12)


def make_sliver_problem(gap):
    """A plane wave, and a material like its surroundings that all but reaches two sides."""
    material = spanfit.Material(Box([0.3, -1 + gap], [1 - gap, 1]), 3)
    return solve_helmholtz(SQUARE, 3, Dirichlet(evaluate_ray), tol=1e-4, materials=material)


def test_a_sliver_is_solved_without_warnings(capfd):
    assert make_sliver_problem(1e-7).predict(X) == pytest.approx(evaluate_ray(X), abs=1e-4)
    assert capfd.readouterr() == ("", "")


def test_an_unresolvable_gap_is_reported():
    with pytest.raises(spanfit.Error, match="make them meet"):
        make_sliver_problem(1e-9)
