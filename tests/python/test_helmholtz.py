"""The solver's accuracy with no source, and the reliability of its error estimate."""

import numpy as np
import pytest
from scipy import special
from support import helmholtz_cases as cases

import spanfit
from spanfit import Box, Dirichlet, Disk, Exterior, Material, Neumann, PlaneWave, Polygon

pytestmark = pytest.mark.filterwarnings("ignore::spanfit.ToleranceWarning")
RESONANCE = np.pi / 2 * np.hypot(3, 7)


def solve_to_convergence(case, tol, **options):
    solution, error = cases.solve_case(case, tol=tol, **options)
    assert solution.summary.converged
    assert error <= tol
    return solution


def make_source_case(domain, k, positions):
    """The field of points outside the domain, tested wherever a solution is defined."""

    def exact(x):
        return sum(cases.make_source_field(np.array(p), k)[0](x) for p in positions)

    x = cases.make_points()
    inside = np.isfinite(spanfit.solve_helmholtz(domain, k, Dirichlet(), tol=0.1).predict(x))
    return cases.make_dirichlet_case(domain, k, exact, x[inside])


@pytest.mark.parametrize("count", range(1, 21))
def test_reference_rays_are_recovered_exactly(count):
    assert solve_to_convergence(cases.make_reference_ray_case(count), 1e-12).n_waves == count


@pytest.mark.parametrize("seed", range(3))
def test_jittered_rays(seed):
    random = np.random.default_rng(seed)
    angles = (np.arange(28) + random.uniform(-0.3, 0.3, 28)) * 2 * np.pi / 28
    solve_to_convergence(cases.make_ray_case(angles, random.uniform(0, 6, 28)), 1e-10)


@pytest.mark.parametrize(
    ("degrees", "angle"), [(69, np.radians(44.2143563895)), (29, 1.15828058554j)]
)
def test_transmitted_direction_is_found(degrees, angle):
    solution = solve_to_convergence(cases.make_transmission_case(degrees), 1e-10)
    (upper,) = (cell for cell in solution.cells if cell.material == 1)
    np.testing.assert_allclose(upper.directions, [[np.cos(angle), np.sin(angle)]], atol=1e-9)
    assert solution.n_waves == 3


def test_density_enters_the_interface():
    solve_to_convergence(cases.make_transmission_case(75, density=4.0), 1e-10)


@pytest.mark.parametrize("position", [(1.8, 0.3), (1.2, 0.3), (1.02, -0.6)])
def test_point_source(position):
    solve_to_convergence(cases.make_point_source_case(position), 1e-8)


def test_fewest_waves():
    assert (
        solve_to_convergence(
            cases.make_point_source_case((1.8, 0.3)), 1e-8, fewest_waves=True
        ).n_waves
        <= 48
    )


def test_point_source_in_3d():
    solve_to_convergence(cases.make_point_source_case((1.8, 0.3, 0.2), k=8), 1e-6)


@pytest.mark.parametrize("k", [0.01, 2, 20])
def test_scatterer(k):
    solve_to_convergence(cases.make_scatterer_case(k), 1e-6)


@pytest.mark.parametrize(("order", "tol"), [(2 / 3, 1e-4), (2 / 3, 1e-10), (0.8, 1e-4)])
def test_corner(order, tol):
    # No corner function has the exponent 0.8, so that field needs ever smaller cells.
    solve_to_convergence(cases.make_corner_case(order=order), tol)


def test_jump_at_a_vertex_matches_its_sine_series():
    k, x = 2.0, 0.9 * cases.make_points(count=300)
    rates = np.arange(1, 600, 2) * np.pi / 2
    decay = np.sqrt((rates**2 - k**2).astype(complex))

    def exact(x):
        y = x[:, 1:]
        rise = (np.exp(decay * (y - 1)) - np.exp(-decay * (y + 3))) / (1 - np.exp(-4 * decay))
        return (2 / rates * np.sin(rates * (x[:, :1] + 1)) * rise).sum(1).real

    boundary = {"ymax": Dirichlet(1), "default": Dirichlet(0)}
    solve_to_convergence(
        ({"domain": cases.SQUARE, "wavenumber": k, "boundary": boundary}, exact, x), 1e-8
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_polygons_with_holes(seed):
    random = np.random.default_rng(seed)
    count = random.integers(5, 10)
    angles = (np.arange(count) + random.uniform(0, 0.4, count)) * 2 * np.pi / count
    vertices = random.uniform(0.7, 1, (count, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    holes = [Disk([0.2, 0], 0.12), Box([-0.35, -0.1], [-0.1, 0.15])]
    domain = Polygon(vertices[:: (-1) ** seed], holes=holes)
    solve_to_convergence(
        make_source_case(domain, random.uniform(1, 15), [(0.21, 0.02), (-0.2, 0), (2, 1)]), 1e-7
    )


def test_hole_that_cuts_the_domain_in_two():
    domain = Box([-1, -1], [1, 1], holes=[Box([-0.2, -1], [0.2, 2])])
    solve_to_convergence(make_source_case(domain, 5, [(0, 0.3)]), 1e-7)


def test_mirror_images_of_holes_reduce_refinement_rounds():
    holes = [Disk([a, b], 0.2) for a in (-0.5, 0.5) for b in (-0.5, 0.5)]
    entering = spanfit.Impedance(lambda x, n: 16j * (n[:, 0] - 1) * np.exp(16j * x[:, 0]))
    problem = Box([-1, -1], [1, 1], holes=holes), 16, {"outline": entering, "default": Dirichlet()}
    rough, fine = (spanfit.solve_helmholtz(*problem, tol=tol) for tol in (1e-6, 1e-9))
    assert rough.summary.converged
    assert rough.summary.n_cells == 1
    x = cases.make_points()
    field = fine.predict(x)
    assert np.nanstd(rough.predict(x) - field) < 1e-6 * np.nanstd(field)


def test_a_few_waves_are_found_around_a_hole_near_a_wall():
    arguments, exact, x = cases.make_reference_ray_case(5)
    domain = Box([-1, -1], [1, 1], holes=[Disk([0.6, 0.6], 0.2)])
    case = arguments | {"domain": domain}, exact, x[np.hypot(*(x - 0.6).T) > 0.2]
    assert solve_to_convergence(case, 1e-10).n_waves == 5


@pytest.mark.parametrize("position", [(1.2, 0.3), (-0.4, -1.1), (0.7, 1.3)])
@pytest.mark.parametrize("k", [5.0, 30.0])
def test_a_source_near_a_side_needs_no_h_refinement(position, k):
    solution = solve_to_convergence(cases.make_point_source_case(np.array(position), k), 1e-7)
    assert solution.summary.n_cells == 1
    assert not solution.summary.notes


def test_holes_that_touch():
    holes = [Box([0, -1], [0.5, 0]), Disk([0.75, 0], 0.25), Box([-0.5, 0], [0, 0.5])]
    solve_to_convergence(
        make_source_case(Box([-1, -1], [1, 1], holes=holes), 4, [(1.6, 0.3)]), 1e-7
    )


def test_obstacles_radiate():
    domain = Exterior(Polygon([[0, 0], [0.6, 0], [0, 0.6]]), Disk([-0.5, -0.3], 0.25))
    arguments, exact, x = make_source_case(domain, 9, [(0.17, 0.18), (-0.5, -0.25)])
    solve_to_convergence((arguments, exact, np.vstack([x, x + 30])), 1e-7)


def test_penetrable_disk():
    k, inner, density = 6.0, 9.0, 2.0
    n = np.arange(-30, 31)
    ratio = inner / density * special.jvp(n, inner) / special.jv(n, inner)
    coef = (ratio * special.jv(n, k) - k * special.jvp(n, k)) / (
        k * special.h1vp(n, k) - ratio * special.hankel1(n, k)
    )
    solution = spanfit.solve_helmholtz(
        Exterior(),
        k,
        {},
        materials=Material(Disk([0, 0], 1), inner, density),
        incident=PlaneWave([1, 0]),
    )
    expected = np.sum(1j**n * coef * special.hankel1(n, 2 * k))
    assert solution.scattered([[2, 0]])[0] == pytest.approx(expected, rel=1e-8)


def test_scattering_by_a_square_is_reciprocal():
    a, b = [1.5, 0.4], [-0.3, -2.0]
    there, back = (
        spanfit.solve_helmholtz(
            Exterior(Box([-0.5, -0.5], [0.5, 0.5])),
            7,
            Neumann(),
            incident=spanfit.PointSource(source),
        ).predict([receiver])[0]
        for source, receiver in [(a, b), (b, a)]
    )
    assert there == pytest.approx(back, rel=1e-7)


def test_gradient_of_every_kind_of_function():
    domain = Polygon(cases.L_SHAPE, holes=[Disk([-0.5, 0.5], 0.2)])
    solution = spanfit.solve_helmholtz(domain, 5, spanfit.Impedance(1))
    x, step = np.array([[-0.1, 0.1], [0.9, 0.9], [-0.5, 0.2]]), 1e-4
    slopes = [
        (solution.predict(x + h) - solution.predict(x - h)) / (2 * step) for h in step * np.eye(2)
    ]
    np.testing.assert_allclose(solution.gradient(x), np.transpose(slopes), atol=1e-5)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_units_do_not_matter(scale):
    arguments, exact, x = cases.make_corner_case()
    domain = Polygon(scale * np.array(cases.L_SHAPE))
    k = arguments["wavenumber"] / scale
    solve_to_convergence(
        cases.make_dirichlet_case(domain, k, lambda x: exact(x / scale) * scale, scale * x), 1e-8
    )


@pytest.mark.parametrize(
    "k", [11.963, 16.019, 19.993, RESONANCE + 1e-6, RESONANCE + 1e-11, RESONANCE]
)
@pytest.mark.parametrize("tol", [1e-3, 1e-8])
def test_no_false_convergence_near_a_resonance(k, tol):
    solution, error = cases.solve_case(make_source_case(cases.SQUARE, k, [(1.5, 0.4)]), tol=tol)
    assert error <= tol if solution.summary.converged else solution.summary.status == "resonance"


def test_resonance_is_named():
    summary = spanfit.solve_helmholtz(cases.SQUARE, RESONANCE, Dirichlet(1)).summary
    assert summary.status == "resonance"
    assert "not reached" in summary.notes[0]


def test_jump_within_a_side_is_located():
    summary = spanfit.solve_helmholtz(
        cases.SQUARE, 5, Dirichlet(lambda x: 1.0 * (x[:, 0] > 0.3))
    ).summary
    assert summary.status == "stalled"
    assert "singular near (0.3" in summary.notes[1]


def test_points_outside_the_domain_are_named():
    with pytest.raises(spanfit.Error, match=r"point source at \(0.2, 0\) lies in an obstacle"):
        spanfit.solve_helmholtz(
            Exterior(Disk([0, 0], 1)), 3, Neumann(), incident=spanfit.PointSource([0.2, 0])
        )
    with pytest.raises(spanfit.Error, match=r"samples at \(2, 0\) lies outside"):
        spanfit.solve_helmholtz(cases.SQUARE, 3, Neumann(), samples=([[0, 0], [2, 0]], [1, 1]))


def test_too_high_a_wavenumber_is_refused():
    assert spanfit.solve_helmholtz(cases.SQUARE, 1e6, Dirichlet(1)).summary.status == "limit"


@pytest.mark.parametrize(
    ("domain", "boundary", "message"),
    [
        (Polygon([[0, 0], [1, 1], [1, 0], [0, 1]]), Dirichlet(), "crosses itself: sides 0 and 2"),
        (Polygon([[0, 0], [1, 0], [2, 0]]), Dirichlet(), "crosses itself"),
        (cases.SQUARE, {"xmin": Dirichlet()}, "side 'xmax' has no boundary condition"),
        (cases.SQUARE, {"left": Dirichlet()}, "no side 'left'"),
        (
            cases.SQUARE,
            {"xmin": Dirichlet(lambda x: np.nan * x[:, 0]), "default": Neumann()},
            "'xmin' returned NaN",
        ),
        (Disk([0, 0], 1, holes=[Disk([5, 0], 1)]), Dirichlet(), "hole0 lies outside"),
        (Disk([0, 0], 1, holes=[Disk([0, 0], 2)]), Dirichlet(), "empty"),
    ],
)
def test_bad_problems_are_named(domain, boundary, message):
    with pytest.raises(spanfit.Error, match=message):
        spanfit.solve_helmholtz(domain, 3, boundary)
