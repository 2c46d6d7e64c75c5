"""Helmholtz problems with known solutions. Each case is (arguments, exact field, test points)."""

import numpy as np
from scipy import special

import spanfit

SQUARE = spanfit.Box([-1, -1], [1, 1])
L_SHAPE = [[0, 0], [1, 0], [1, 1], [-1, 1], [-1, -1], [0, -1]]
# From S. Kapita, arXiv:2608.18380.
RAY_DEGREES = [17, 123, 251, 68, 191, 315, 39, 158, 286, 340]
RAY_DEGREES += [92, 224, 5, 145, 273, 327, 54, 178, 235, 301]
RAY_PHASES = [0, 0.37, -0.51, 0.81, -1.04, 1.33, -1.52, 0.22, 1.71, -0.93]
RAY_PHASES += [0.58, -1.22, 1.48, -0.31, 0.96, -1.73, 0.11, 1.18, -0.77, 1.91]


def make_points(dim=2, count=4000):
    return np.random.default_rng(7).uniform(-1, 1, (count, dim))


def solve_case(case, **options):
    """Returns the solution and its true relative error."""
    arguments, exact, x = case
    solution = spanfit.solve_helmholtz(**arguments, **options)
    return solution, np.linalg.norm(solution.predict(x) - exact(x)) / np.linalg.norm(exact(x))


def make_dirichlet_case(domain, k, exact, x):
    return {"domain": domain, "wavenumber": k, "boundary": spanfit.Dirichlet(exact)}, exact, x


def make_ray_case(angles, phases, k=12.0):
    vectors = k * np.stack([np.cos(angles), np.sin(angles)])
    return make_dirichlet_case(
        SQUARE, k, lambda x: np.exp(1j * (x @ vectors + phases)).sum(1), make_points()
    )


def make_reference_ray_case(count, k=12.0):
    return make_ray_case(np.radians(RAY_DEGREES[:count]), np.array(RAY_PHASES[:count]), k)


def make_transmission_case(degrees, below=24.0, above=12.0, density=1.0):
    along, up = below * np.cos(np.radians(degrees)), below * np.sin(np.radians(degrees))
    onward = np.sqrt(complex(above**2 - along**2))
    reflected = (up - onward / density) / (up + onward / density)

    def exact(x):
        y = x[:, 1]
        lower = np.exp(1j * up * y) + reflected * np.exp(-1j * up * y)
        upper = (1 + reflected) * np.exp(1j * onward * np.abs(y))
        return np.exp(1j * along * x[:, 0]) * np.where(y < 0, lower, upper)

    arguments, _, x = make_dirichlet_case(SQUARE, below, exact, make_points())
    upper_half = spanfit.Material(spanfit.Box([-1, 0], [1, 1]), above, density)
    return arguments | {"materials": upper_half}, exact, x


def make_source_field(position, k):
    """The outgoing field of a point, and its derivative along given normals."""

    def value(x):
        r = np.linalg.norm(x - position, axis=1)
        return special.hankel1(0, k * r) if len(position) == 2 else np.exp(1j * k * r) / r

    def slope(x, normals):
        r = np.linalg.norm(x - position, axis=1)
        radial = (
            -k * special.hankel1(1, k * r) if len(position) == 2 else (1j * k - 1 / r) * value(x)
        )
        return radial * np.sum((x - position) * normals, axis=1) / r

    return value, slope


def make_point_source_case(position, k=16.0):
    value, slope = make_source_field(position, k)
    dim = len(position)
    boundary = spanfit.Impedance(lambda x, normals: slope(x, normals) - 1j * k * value(x))
    box = spanfit.Box([-1] * dim, [1] * dim)
    return {"domain": box, "wavenumber": k, "boundary": boundary}, value, make_points(dim)


def make_scatterer_case(k, radius=np.pi / 4):
    orders = np.arange(int(k * radius + 40))
    coef = -(1j**orders) * special.jvp(orders, k * radius) / special.h1vp(orders, k * radius)
    coef[1:] *= 2

    def exact(x):
        z = x @ [1, 1j]
        modes = special.hankel1(orders, k * np.abs(z)[:, None]) * np.cos(
            np.outer(np.angle(z), orders)
        )
        return np.exp(1j * k * x[:, 0]) + modes @ coef

    x = np.pi * make_points(count=600)
    arguments = {
        "domain": spanfit.Exterior(spanfit.Disk([0, 0], radius)),
        "wavenumber": k,
        "boundary": spanfit.Neumann(),
        "incident": spanfit.PlaneWave([1, 0]),
    }
    return arguments, exact, x[np.linalg.norm(x, axis=1) > radius]


def make_corner_case(k=8.0, order=2 / 3):
    def exact(x):
        z = x @ [1, 1j]
        angle = np.angle(z * np.exp(-0.75j * np.pi)) + 0.75 * np.pi
        return special.jv(order, k * np.abs(z)) * np.sin(order * angle)

    x = make_points()
    return make_dirichlet_case(spanfit.Polygon(L_SHAPE), k, exact, x[(x[:, 0] < 0) | (x[:, 1] > 0)])
