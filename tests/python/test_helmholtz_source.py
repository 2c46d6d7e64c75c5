"""Sources, varying coefficients, other operators and samples: waves with free wavevectors."""

import numpy as np
import pytest

import spanfit
from spanfit import Box, Dirichlet, Disk, Impedance, Material, Neumann, Polygon

pytestmark = pytest.mark.filterwarnings("ignore::spanfit.ToleranceWarning")

SQUARE = Box([-1, -1], [1, 1])
L_SHAPE = [[-1, -1], [0, -1], [0, 0], [1, 0], [1, 1], [-1, 1]]


def compute_relative_error(solution, exact, dim=2, half_width=1):
    x = np.random.default_rng(1).uniform(-half_width, half_width, (3000, dim))
    values = solution.predict(x)
    inside = np.isfinite(values)
    assert inside.mean() > 0.3
    expected = exact(x[inside])
    return np.linalg.norm(values[inside] - expected) / np.linalg.norm(expected)


def assert_converged(solution, exact, tol, dim=2, half_width=1):
    assert solution.summary.converged, solution.summary
    assert compute_relative_error(solution, exact, dim, half_width) <= tol


def make_constant_function(k):
    """Return k as a function, so that the solver treats it as varying."""
    return lambda x: np.full(len(x), k)


def smooth(x):
    return np.log(x[:, 0] ** 2 + (x[:, 1] - 2.5) ** 2) + x[:, 0] ** 2 * x[:, 1]


def smooth_gradient(x):
    offset = x - [0, 2.5]
    return 2 * offset / (offset**2).sum(axis=1)[:, None] + np.c_[2 * x.prod(axis=1), x[:, 0] ** 2]


def make_smooth_source(k):
    return lambda x: 2 * x[:, 1] + k**2 * smooth(x)


def make_gaussian_case(width, centre, k):
    """Return a Gaussian field and its source."""

    def field(x):
        return np.exp(-((x - centre) ** 2).sum(axis=1) / width**2)

    def source(x):
        r2 = ((x - centre) ** 2).sum(axis=1)
        return (4 * r2 / width**4 - 2 * x.shape[1] / width**2 + k**2) * field(x)

    return field, source


def make_unit_source_field(k):
    """Return the cosine series for a unit source on the square, with u = 0 on its sides."""

    def field(x):
        n = np.arange(500)
        m = (n + 0.5) * np.pi
        rate = np.sqrt(m**2 - k**2 + 0j)
        y = np.abs(x[:, 1:])
        ratio = (np.exp(rate * (y - 1)) + np.exp(-rate * (y + 1))) / (1 + np.exp(-2 * rate))
        series = (ratio * np.cos(m * x[:, :1])) @ (2 * (-1.0) ** n / (m * rate**2))
        return (1 - np.cos(k * x[:, 0]) / np.cos(k)) / k**2 + series.real

    return field


@pytest.mark.parametrize(("a", "b"), [(1, 4), (10, 10), (100, 100), (3.3, 71.7)])
def test_a_sine_product_is_two_real_waves(a, b):
    def exact(x):
        return np.sin(a * np.pi * x[:, 0]) * np.sin(b * np.pi * x[:, 1])

    def source(x):
        return (1 - np.pi**2 * (a**2 + b**2)) * exact(x)

    solution = spanfit.solve_helmholtz(SQUARE, 1.0, Dirichlet(exact), source, tol=1e-10)
    assert_converged(solution, exact, 1e-10)
    assert solution.n_waves == solution.summary.n_learned == 2
    assert solution.predict([[0.1, 0.2]]).dtype == np.float64


@pytest.mark.parametrize("tol", [1e-5, 1e-8])
def test_wave_packet(tol):
    def exact(x):
        return np.exp(-8 * (x**2).sum(axis=1)) * np.cos(12 * x[:, 0])

    def source(x):
        r2 = (x**2).sum(axis=1)
        cross = 384 * x[:, 0] * np.exp(-8 * r2) * np.sin(12 * x[:, 0])
        return (256 * r2 - 176 + 100 * (1 + 0.3 * x[:, 1])) * exact(x) + cross

    solution = spanfit.solve_helmholtz(
        SQUARE, lambda x: np.sqrt(100 + 30 * x[:, 1]), Dirichlet(exact), source, tol=tol
    )
    assert_converged(solution, exact, tol)
    if tol == 1e-5:  # Random sine features need over 620.
        assert solution.summary.n_unknowns <= 310


@pytest.mark.parametrize("dim", [2, 3])
def test_a_dozen_complex_waves_in_a_varying_medium_are_learned(dim):
    rng = np.random.default_rng(dim)
    vectors = rng.uniform(-1, 1, (12, dim)) * (40 if dim == 2 else 12)
    coef = np.exp(2j * np.pi * rng.uniform(size=12))

    def wavenumber(x):
        return 2 + 0.5 * x[:, 0]

    def exact(x):
        return np.exp(1j * x @ vectors.T) @ coef

    def source(x):
        symbol = wavenumber(x)[:, None] ** 2 - (vectors**2).sum(axis=1)
        return (symbol * np.exp(1j * x @ vectors.T)) @ coef

    box = Box([-1] * dim, [1] * dim)
    solution = spanfit.solve_helmholtz(box, wavenumber, Dirichlet(exact), source, tol=1e-9)
    assert_converged(solution, exact, 1e-9, dim)
    assert solution.n_waves == 12


@pytest.mark.parametrize("is_varying", [False, True])
@pytest.mark.parametrize(
    "domain",
    [SQUARE, Disk([0, 0], 1), Polygon(L_SHAPE), Box([-1, -1], [1, 1], holes=[Disk([0.2, 0], 0.3)])],
)
def test_a_smooth_field_on_any_domain(domain, is_varying):
    k = make_constant_function(3.0) if is_varying else 3.0
    solution = spanfit.solve_helmholtz(
        domain, k, Dirichlet(smooth), make_smooth_source(3.0), tol=1e-7
    )
    assert_converged(solution, smooth, 1e-7)


@pytest.mark.parametrize("k", [3.0, make_constant_function(3.0)])
def test_mixed_conditions(k):
    def slope(x, normals):
        return (smooth_gradient(x) * normals).sum(axis=1)

    boundary = {
        "xmin": Neumann(slope),
        "ymax": Impedance(lambda x, normals: slope(x, normals) - 3j * smooth(x)),
        "default": Dirichlet(smooth),
    }
    solution = spanfit.solve_helmholtz(SQUARE, k, boundary, make_smooth_source(3.0), tol=1e-7)
    assert_converged(solution, smooth, 1e-7)


@pytest.mark.parametrize("k", [3.0, make_constant_function(3.0)])
def test_a_high_frequency_wave_over_a_smooth_field(k):
    def wave(x):
        return np.sin(131.3 * x[:, 0] - 77.7 * x[:, 1])

    def exact(x):
        return smooth(x) + wave(x)

    def source(x):
        return make_smooth_source(3.0)(x) + (9 - 131.3**2 - 77.7**2) * wave(x)

    solution = spanfit.solve_helmholtz(SQUARE, k, Dirichlet(exact), source, tol=1e-6)
    assert_converged(solution, exact, 1e-6)
    assert solution.summary.n_learned >= 1


def test_a_general_operator():
    def exact(x):
        return np.exp(x[:, 0] * x[:, 1])

    def source(x):
        a, b = x.T
        return ((2 + a) * b**2 + 0.6 * (1 + a * b) + a**2 + 3 * b + b * a - 4) * exact(x)

    solution = spanfit.solve_pde(
        SQUARE,
        Dirichlet(exact),
        source,
        second=[[lambda x: 2 + x[:, 0], 0.2], [0.4, 1]],
        first=[3, lambda x: x[:, 1]],
        zeroth=-4,
    )
    assert_converged(solution, exact, 1e-8)


@pytest.mark.parametrize("k", [1.0, 7.0])
def test_corners_that_a_source_makes_singular(k):
    solution = spanfit.solve_helmholtz(SQUARE, k, Dirichlet(0.0), 1.0, tol=1e-6)
    assert_converged(solution, make_unit_source_field(k), 1e-6)


@pytest.mark.parametrize("width", [0.2, 0.05, 0.025])
def test_a_narrow_source_is_resolved(width):
    field, source = make_gaussian_case(width, [0.13, -0.07], 5.0)
    solution = spanfit.solve_helmholtz(SQUARE, 5.0, Dirichlet(field), source, tol=1e-6)
    assert_converged(solution, field, 1e-6)


def test_a_narrow_source_on_the_boundary():
    field, source = make_gaussian_case(0.1, [0.9, 0.2], 10.0)
    solution = spanfit.solve_helmholtz(SQUARE, 10.0, Dirichlet(field), source, tol=1e-7)
    assert_converged(solution, field, 1e-7)


def test_a_resonance_tightens_the_particular_solution():
    field, source = make_gaussian_case(0.29, [0.8, -0.56], 16.019)
    solution = spanfit.solve_helmholtz(SQUARE, 16.019, Dirichlet(field), source, tol=1e-6)
    assert_converged(solution, field, 1e-6)


def test_a_source_that_is_defined_only_in_the_domain():
    field, source = make_gaussian_case(0.25, [0.9, 0.2], 3.0)

    def bounded_source(x):
        if np.abs(x).max() > 1:
            raise ValueError("out of bounds")
        return source(x)

    solution = spanfit.solve_helmholtz(SQUARE, 3.0, Dirichlet(field), bounded_source, tol=1e-5)
    assert_converged(solution, field, 1e-5)


@pytest.mark.parametrize("density", [1.0, 2.5])
def test_a_source_across_two_materials(density, tmp_path):
    def exact(x):  # The source is cos 2x, and the flux is continuous at x = 0.
        t = x[:, 0]
        left = np.cos(2 * t) / 5 + np.sin(3 * t) / 3
        right = (np.cos(2 * t) - np.cos(6 * t)) / 32 + np.cos(6 * t) / 5
        return np.where(t < 0, left, right + density * np.sin(6 * t) / 6)

    material = Material(Box([0, -1], [1, 1]), 6.0, density)
    solution = spanfit.solve_helmholtz(
        SQUARE, 3.0, Dirichlet(exact), lambda x: np.cos(2 * x[:, 0]), materials=material
    )
    assert_converged(solution, exact, 1e-8)
    solution.save(tmp_path / "field.spanfit")
    assert compute_relative_error(spanfit.load(tmp_path / "field.spanfit"), exact) <= 1e-8


def test_a_source_that_is_a_wave_of_one_material():
    def exact(x):
        t = x[:, 0]
        return np.where(t < 0, -np.cos(6 * t) / 27, t * np.sin(6 * t) / 12 - np.cos(6 * t) / 27)

    material = Material(Box([0, -1], [1, 1]), 6.0)
    solution = spanfit.solve_helmholtz(
        SQUARE, 3.0, Dirichlet(exact), lambda x: np.cos(6 * x[:, 0]), 1e-6, materials=material
    )
    assert_converged(solution, exact, 1e-6)


def test_a_source_within_boundary_points():
    angles = np.arange(300) * 2 * np.pi / 300
    points = np.c_[np.cos(angles), np.sin(angles)]
    circle = spanfit.BoundaryPoints(points, points, np.full(300, angles[1]))
    solution = spanfit.solve_helmholtz(
        circle, 3.0, Dirichlet(smooth), make_smooth_source(3.0), 1e-7
    )
    assert_converged(solution, smooth, 1e-7, half_width=0.7)


@pytest.mark.parametrize("k", [5.0, make_constant_function(5.0)])
def test_a_narrow_source_under_a_sparse_field_prevents_convergence(k):
    spike, spike_source = make_gaussian_case(0.008, [0.313, -0.471], 5.0)

    def wave(x):
        return np.cos(3 * x[:, 0] + x[:, 1])

    solution = spanfit.solve_helmholtz(
        SQUARE, k, Dirichlet(wave), lambda x: 15 * wave(x) + spike_source(x), 1e-4, max_waves=300
    )
    assert not solution.summary.converged


@pytest.mark.parametrize("k", [11.963, 16.019])
@pytest.mark.parametrize("is_varying", [False, True])
def test_a_smooth_field_converges_near_a_resonance(k, is_varying):
    wavenumber = make_constant_function(k) if is_varying else k
    solution = spanfit.solve_helmholtz(
        SQUARE, wavenumber, Dirichlet(smooth), make_smooth_source(k), 1e-4
    )
    assert_converged(solution, smooth, 1e-4)


@pytest.mark.parametrize(("k", "is_varying"), [(11.963, False), (11.963, True), (16.019, False)])
def test_a_singular_field_converges_near_a_resonance(k, is_varying):
    wavenumber = make_constant_function(k) if is_varying else k
    solution = spanfit.solve_helmholtz(SQUARE, wavenumber, Dirichlet(0.0), 1.0, 1e-2, max_waves=400)
    assert_converged(solution, make_unit_source_field(k), 1e-2)


def test_a_resonance_that_the_lattice_cannot_resolve_is_reported():
    solution = spanfit.solve_helmholtz(
        SQUARE, make_constant_function(16.019), Dirichlet(0.0), 1.0, 1e-2, max_waves=400
    )
    assert solution.summary.status == "resonance"
    assert solution.summary.estimated_error == 1


def test_a_jump_in_the_wavenumber_does_not_converge():
    def exact(x):
        return np.where(x[:, 0] < 0, np.sin(3 * x[:, 0]) / 3, np.sin(6 * x[:, 0]) / 6)

    solution = spanfit.solve_helmholtz(
        SQUARE, lambda x: np.where(x[:, 0] < 0, 3.0, 6.0), Dirichlet(exact), tol=1e-7, max_waves=300
    )
    assert not solution.summary.converged
    assert compute_relative_error(solution, exact) < solution.summary.estimated_error


def test_samples_can_replace_boundary_conditions():
    x = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    arguments = {"source": make_smooth_source(3.0), "tol": 1e-5}
    solution = spanfit.solve_helmholtz(SQUARE, 3.0, samples=(x, smooth(x)), **arguments)
    assert_converged(solution, smooth, 1e-5)
    underdetermined = spanfit.solve_helmholtz(
        SQUARE, 3.0, samples=(x[:5], smooth(x[:5])), **arguments
    )
    assert not underdetermined.summary.converged
    assert "do not determine" in " ".join(underdetermined.summary.notes)


def test_noisy_samples_bound_the_accuracy():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (400, 2))
    samples = (x, smooth(x) + 1e-3 * rng.normal(size=400))
    solution = spanfit.solve_helmholtz(
        SQUARE, 3.0, Dirichlet(smooth), make_smooth_source(3.0), samples=samples
    )
    assert not solution.summary.converged
    assert compute_relative_error(solution, smooth) < min(1e-3, solution.summary.estimated_error)


def test_a_field_known_only_up_to_a_constant_is_not_converged():
    solution = spanfit.solve_pde(SQUARE, Neumann(0.0), lambda x: np.cos(np.pi * x[:, 0]))
    assert solution.summary.status == "resonance"
    assert solution.summary.estimated_error == 1


def test_zero_data_give_a_zero_field():
    solution = spanfit.solve_helmholtz(SQUARE, make_constant_function(3.0), Dirichlet(0.0))
    assert solution.summary.converged
    assert solution.predict([[0.1, 0.2]]) == 0


def test_a_wavenumber_beyond_any_lattice_reports_a_limit():
    solution = spanfit.solve_helmholtz(SQUARE, make_constant_function(400.0), Dirichlet(smooth))
    assert solution.summary.status == "limit"


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_solution_scales_with_the_source(scale):
    field, source = make_gaussian_case(0.15, [0.1, -0.2], 5.0)
    solution = spanfit.solve_helmholtz(SQUARE, 5.0, Dirichlet(), lambda x: scale * source(x), 1e-6)
    x = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    assert solution.summary.converged
    assert solution.predict(x) / scale == pytest.approx(field(x), abs=1e-6)
