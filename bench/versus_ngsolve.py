"""Time to a given true error: spanfit against NGSolve's high-order finite elements.

bench/versus_ngsolve.sh installs NGSolve and runs this. --search looks for NGSolve's best settings
again, in place of those in BEST. Names on the command line choose cases.
"""

import argparse
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import ngsolve as ng
import numpy as np
from netgen.geom2d import SplineGeometry
from netgen.meshing import NgException
from ngsolve.meshes import MakeStructured2DMesh
from scipy.special import gamma, h1vp, hankel1, jv, jvp
from timing import measure_best_time, require_one_thread

import spanfit

BEST = {
    "far-16": dict(order=10, solver="sparsecholesky", n=6),
    "near-16": dict(order=11, solver="sparsecholesky", n=5),
    "far-64": dict(order=11, solver="sparsecholesky", n=20),
    "near-64": dict(order=13, solver="sparsecholesky", n=14),
    "scatterer-2": dict(
        order=6, solver="sparsecholesky", around=1.3, layers=2, damping=10, grading=1.5, n=6
    ),
    "scatterer-20": dict(
        order=10, solver="sparsecholesky", around=1.3, layers=1, damping=8, grading=1.0, n=13
    ),
    "corner": dict(order=7, solver="sparsecholesky", levels=3, factor=0.2, quads=False, n=4),
    "holes-4": dict(order=8, solver="sparsecholesky", quads=False, n=11),
    "holes-16": dict(order=7, solver="sparsecholesky", quads=False, n=6),
    "packet": dict(order=10, solver="sparsecholesky", n=6),
}
SQUARE = spanfit.Box([-1, -1], [1, 1])
CLOCK = time.process_time


@dataclass
class Case:
    target: float
    points: np.ndarray
    exact: Callable[[], np.ndarray]  # At the points.
    solve: Callable[..., spanfit.HelmholtzSolution]  # Takes the tolerance.
    elements: Callable[..., tuple[float, np.ndarray]]  # Seconds, and the field at the points.
    orders: range
    coarsest: Callable[[int], float]  # For an order, a mesh that is surely too coarse.
    choices: dict[str, list] = field(default_factory=dict)

    def error(self, values: np.ndarray) -> float:
        exact = self.exact()
        return float(np.linalg.norm(values - exact) / np.linalg.norm(exact))


def draw_points(inside=lambda x: np.full(len(x), True), half_width=1.0) -> np.ndarray:
    x = np.random.default_rng(0).uniform(-half_width, half_width, (4000, 2))
    return x[inside(x)]


def assemble_condensed(space, form):
    return ng.BilinearForm(form(*space.TnT()), symmetric=True, condense=True).Assemble()


def evaluate_at(u, points):
    return u(u.space.mesh(*np.ascontiguousarray(points.T)))[:, 0]


def solve_real(discretise, points, solver, dirichlet, source=None):
    """Times the mesh, the space, the condensed matrix and the solve, but not the data."""
    start = CLOCK()
    space, form = discretise()
    matrix = assemble_condensed(space, form)
    inverse = matrix.mat.Inverse(space.FreeDofs(True), inverse=solver)
    seconds = CLOCK() - start
    u, right = ng.GridFunction(space), ng.LinearForm(space)
    if source is not None:
        right += -source * space.TestFunction() * ng.dx(bonus_intorder=6)
    right.Assemble()
    u.Set(dirichlet, ng.BND, bonus_intorder=6)
    start = CLOCK()
    right.vec.data += matrix.harmonic_extension_trans * right.vec
    u.vec.data += inverse * (right.vec - matrix.mat * u.vec).Evaluate()
    u.vec.data += matrix.harmonic_extension * u.vec
    u.vec.data += matrix.inner_solve * right.vec
    return seconds + CLOCK() - start, evaluate_at(u, points)


def solve_complex(discretise, points, solver, boundary_load):
    """The same for a complex problem, with one more concession to NGSolve.

    NGSolve assembles real elements in a complex space at over twice the cost, and Python cannot add
    its real and complex matrices. So the two parts are timed, and the whole is assembled for free.
    """
    start = CLOCK()
    make_space, real_form, complex_form = discretise()
    space = make_space(complex=True)
    assemble_condensed(make_space(), real_form)
    assemble_condensed(space, complex_form)
    seconds = CLOCK() - start
    matrix = assemble_condensed(space, lambda u, v: real_form(u, v) + complex_form(u, v))
    u, right = ng.GridFunction(space), ng.LinearForm(boundary_load(space.TestFunction())).Assemble()
    start = CLOCK()
    u.vec.data = matrix.mat.Inverse(space.FreeDofs(True), inverse=solver) * right.vec
    u.vec.data += matrix.harmonic_extension * u.vec
    return seconds + CLOCK() - start, evaluate_at(u, points)


def make_helmholtz_form(squared_wavenumber):
    return lambda u, v: (ng.grad(u) * ng.grad(v) - squared_wavenumber * u * v) * ng.dx


def evaluate_polynomial(coefficients, t):
    total = ng.CF(0)
    for coefficient in coefficients[::-1]:
        total = total * t + coefficient.item()
    return total


def make_square_mesh(n):
    return MakeStructured2DMesh(nx=n, ny=n, mapping=lambda x, y: (2 * x - 1, 2 * y - 1))


def make_point_source_case(k: float, source: tuple[float, float]) -> Case:
    def impedance(x, normals):
        offset = x - source
        r = np.hypot(*offset.T)
        return -k * (hankel1(1, k * r) * (offset * normals).sum(1) / r + 1j * hankel1(0, k * r))

    def hankel(order, r):
        """NGSolve has none. Its envelope is a polynomial in log r, to 1e-12."""
        t = np.cos(np.linspace(0, np.pi, 200))
        at = k * np.exp(1.5 * t - 0.2)
        fit = np.polynomial.polynomial.polyfit(t, hankel1(order, at) * np.exp(-1j * at), 20)
        return evaluate_polynomial(fit, (ng.log(r) + 0.2) / 1.5) * ng.exp(1j * k * r)

    def elements(order, n, solver):
        def discretise():
            space = partial(ng.H1, make_square_mesh(n), order=order)
            return space, make_helmholtz_form(k * k), lambda u, v: -1j * k * u * v * ng.ds

        offset = ng.CF((ng.x - source[0], ng.y - source[1]))
        r = ng.Norm(offset)
        g = -k * (hankel(1, r) * (offset * ng.specialcf.normal(2)) / r + 1j * hankel(0, r))
        return solve_complex(
            discretise, x, solver, lambda v: g.Compile() * v * ng.ds(bonus_intorder=order)
        )

    x = draw_points()
    return Case(
        1e-6,
        x,
        cache(lambda: hankel1(0, k * np.hypot(*(x - source).T))),
        partial(spanfit.solve_helmholtz, SQUARE, k, spanfit.Impedance(impedance), None),
        elements,
        range(6, 21),
        lambda order: 1.5 * k / order,
    )


def make_scatterer_case(k: float) -> Case:
    radius, reach = np.pi / 4, np.pi * np.sqrt(2)
    x = draw_points(lambda x: np.hypot(*x.T) > radius, np.pi)
    r, angle = np.hypot(*x.T), np.arctan2(x[:, 1], x[:, 0]) % (2 * np.pi)
    incident = np.exp(1j * k * x[:, 0])

    def exact():
        n = np.arange(int(k * radius) + 30)[:, None]
        coef = -np.where(n, 2, 1) * 1j**n * jvp(n, k * radius) / h1vp(n, k * radius)
        return incident + (coef * hankel1(n, k * r) * np.cos(n * angle)).sum(0)

    def elements(order, n, solver, around, layers, damping, grading):
        """In polar coordinates, so the geometry is exact and few elements go around."""
        thickness = 1 / k

        def to_polar(s, t):
            s *= (n + layers) / n
            if s <= 1:
                return radius + (reach - radius) * s**grading, 2 * np.pi * t
            return reach + thickness * ((s - 1) * n / layers) ** 1.5, 2 * np.pi * t

        def discretise():
            ny = max(3, round(around * n))
            mesh = MakeStructured2DMesh(nx=n + layers, ny=ny, periodic_y=True, mapping=to_polar)
            layer = ng.BitArray([bool(i % (n + layers) >= n) for i in range(mesh.ne)])

            def form(s, part, u, v):
                rho = reach + s * (ng.x - reach)
                du, dv = ng.grad(u), ng.grad(v)
                terms = rho / s * du[0] * dv[0] + s / rho * du[1] * dv[1] - k * k * rho * s * u * v
                return terms.Compile() * ng.dx(definedonelements=part)

            return (
                lambda **flags: ng.Periodic(ng.H1(mesh, order=order, **flags)),
                partial(form, 1, ~layer),
                partial(form, ng.ParameterC(1 + 1j * damping), layer),
            )

        g = 1j * k * radius * ng.cos(ng.y) * ng.exp(1j * k * radius * ng.cos(ng.y))
        seconds, scattered = solve_complex(
            discretise,
            np.c_[r, angle],
            solver,
            lambda v: g * v * ng.ds("left", bonus_intorder=order),
        )
        return seconds, incident + scattered

    def solve(tol):
        obstacle, wave = spanfit.Exterior(spanfit.Disk([0, 0], radius)), spanfit.PlaneWave([1, 0])
        return spanfit.solve_helmholtz(obstacle, k, spanfit.Neumann(), tol=tol, incident=wave)

    choices = {
        "around": [1.3, 1.0, 1.15, 1.5, 2.0],
        "layers": [2, 1, 3],
        "damping": [8, 7, 10],
        "grading": [1.0, 1.2, 1.5],
    }
    return Case(1e-6, x, cache(exact), solve, elements, range(6, 17), lambda p: 3 * k / p, choices)


def make_polygon_geometry(vertices, refined=()):
    geometry = SplineGeometry()
    corners = [geometry.AppendPoint(*at, hpref=int(at in refined)) for at in vertices]
    for ends in zip(corners, corners[1:] + corners[:1], strict=True):
        geometry.Append(["line", *ends], bc="outline")
    return geometry


def make_corner_case() -> Case:
    k, vertices = 8.0, [(0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1)]

    def exact(x):
        angle = (np.arctan2(x[:, 1], x[:, 0]) + np.pi / 4) % (2 * np.pi) - np.pi / 4
        return jv(2 / 3, k * np.hypot(*x.T)) * np.sin(2 * angle / 3)

    m = np.arange(30)
    squared = (ng.x**2 + ng.y**2) * k * k / 4
    series = evaluate_polynomial((-1.0) ** m / gamma(m + 1) / gamma(m + 5 / 3), squared)
    angle = ng.atan2(-ng.x - ng.y, ng.y - ng.x) + 3 * np.pi / 4
    g = (squared ** (1 / 3) * series * ng.sin(2 * angle / 3)).Compile()

    def elements(order, n, solver, levels, factor, quads):
        def discretise():
            geometry = make_polygon_geometry(vertices, [(0, 0)])
            mesh = ng.Mesh(geometry.GenerateMesh(maxh=2 / n, quad_dominated=quads))
            mesh.RefineHP(levels, factor)
            return ng.H1(mesh, order=order, dirichlet="outline"), make_helmholtz_form(k * k)

        return solve_real(discretise, x, solver, g)

    x = draw_points(lambda x: (x[:, 0] < 0) | (x[:, 1] > 0))
    domain = spanfit.Polygon(vertices)
    solve = partial(spanfit.solve_helmholtz, domain, k, spanfit.Dirichlet(exact), None)
    choices = {"levels": [3, 1, 2, 4], "factor": [0.2, 0.125, 0.3], "quads": [False, True]}
    return Case(
        1e-4, x, cache(lambda: exact(x)), solve, elements, range(4, 13), lambda _: 1, choices
    )


def make_holes_case(across: int) -> Case:
    """Sound-soft disks in a square that a plane wave enters. The reference is a finer mesh."""
    k, radius = 16.0, 0.4 / across
    steps = (2 * np.arange(across) + 1) / across - 1
    centres = list(itertools.product(steps, steps))
    x = draw_points(lambda x: np.linalg.norm(x[:, None] - centres, axis=2).min(1) > radius)

    def elements(order, n, solver, quads):
        def discretise():
            geometry = make_polygon_geometry([(-1, -1), (1, -1), (1, 1), (-1, 1)])
            for centre in centres:
                geometry.AddCircle(centre, radius, leftdomain=0, rightdomain=1, bc="hole")
            mesh = ng.Mesh(geometry.GenerateMesh(maxh=2 / n, quad_dominated=quads))
            mesh.Curve(order)
            space = partial(ng.H1, mesh, order=order, dirichlet="hole")
            return (
                space,
                make_helmholtz_form(k * k),
                lambda u, v: -1j * k * u * v * ng.ds("outline"),
            )

        g = 1j * k * (ng.specialcf.normal(2)[0] - 1) * ng.exp(1j * k * ng.x)
        return solve_complex(
            discretise, x, solver, lambda v: g * v * ng.ds("outline", bonus_intorder=6)
        )

    domain = spanfit.Box([-1, -1], [1, 1], holes=[spanfit.Disk(at, radius) for at in centres])
    entering = spanfit.Impedance(lambda x, n: 1j * k * (n[:, 0] - 1) * np.exp(1j * k * x[:, 0]))
    boundary = {"outline": entering, "default": spanfit.Dirichlet()}
    return Case(
        1e-6,
        x,
        cache(lambda: elements(13, 12, "sparsecholesky", False)[1]),
        partial(spanfit.solve_helmholtz, domain, k, boundary, None),
        elements,
        range(6, 14),
        lambda _: 2,
        {"quads": [False, True]},
    )


def make_wave_packet_case() -> Case:
    def packet(lib, x, y):
        return lib.exp(-8 * (x * x + y * y)) * lib.cos(12 * x)

    def source(lib, x, y):
        square = x * x + y * y
        factor = 256 * square - 32 - 144 + 100 * (1 + 0.3 * y)
        return lib.exp(-8 * square) * (factor * lib.cos(12 * x) + 384 * x * lib.sin(12 * x))

    def elements(order, n, solver):
        def discretise():
            space = ng.H1(make_square_mesh(n), order=order, dirichlet=".*")
            return space, make_helmholtz_form(100 * (1 + 0.3 * ng.y))

        q, g = source(ng, ng.x, ng.y), packet(ng, ng.x, ng.y)
        return solve_real(discretise, x, solver, g, q)

    x = draw_points()
    solve = partial(
        spanfit.solve_helmholtz,
        SQUARE,
        lambda x: 10 * np.sqrt(1 + 0.3 * x[:, 1]),
        spanfit.Dirichlet(lambda x: packet(np, *x.T)),
        lambda x: source(np, *x.T),
    )
    return Case(
        1e-6, x, cache(lambda: packet(np, *x.T)), solve, elements, range(6, 21), lambda _: 2
    )


CASES = {
    "far-16": partial(make_point_source_case, 16.0, (1.8, 0.3)),
    "near-16": partial(make_point_source_case, 16.0, (1.2, 0.3)),
    "far-64": partial(make_point_source_case, 64.0, (1.8, 0.3)),
    "near-64": partial(make_point_source_case, 64.0, (1.2, 0.3)),
    "scatterer-2": partial(make_scatterer_case, 2.0),
    "scatterer-20": partial(make_scatterer_case, 20.0),
    "corner": make_corner_case,
    "holes-4": partial(make_holes_case, 2),
    "holes-16": partial(make_holes_case, 4),
    "packet": make_wave_packet_case,
}


def time_finite_elements(case: Case, settings: dict, repeats: int) -> float:
    return min(case.elements(**settings)[0] for _ in range(repeats))


def search_settings(case: Case) -> dict:
    """Varies one setting at a time, each on the coarsest mesh that reaches the target."""
    best = {"order": 10, "solver": "sparsecholesky"} | {k: v[0] for k, v in case.choices.items()}
    min_seconds, tried = math.inf, []
    choices = {"order": [10, *case.orders]} | case.choices | {"solver": ["umfpack"]}
    for name in [*choices, "order"]:
        for value in choices[name]:
            trial = best | {name: value, "n": 0}
            if trial in tried:
                continue
            tried.append(dict(trial))
            trial["n"] = max(1, int(case.coarsest(trial["order"])))
            while True:
                try:
                    seconds, values = case.elements(**trial)
                except NgException:  # It cannot locate points in some distorted elements.
                    seconds = math.inf
                if seconds > min(1.3 * min_seconds, 10) or case.error(values) <= case.target:
                    break
                trial["n"] += 1 + trial["n"] // 16
            if seconds <= min(1.3 * min_seconds, 10):
                seconds = min(seconds, time_finite_elements(case, trial, 2))
                if seconds < min_seconds:
                    best, min_seconds = trial, seconds
    if min_seconds == math.inf:
        raise SystemExit("No setting reached the target.")
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(CASES))
    parser.add_argument("--search", action="store_true")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    require_one_thread()
    ng.SetNumThreads(1)
    ng.ngsglobals.msg_level = 0
    print("| Case | spanfit, ms | error | NGSolve, ms | error | Ratio | NGSolve's settings |")
    print("|---" * 7 + "|")
    for name in arguments.names or CASES:
        case = CASES[name]()
        settings = search_settings(case) if arguments.search else BEST[name]
        theirs = time_finite_elements(case, settings, arguments.repeats)
        their_error = case.error(case.elements(**settings)[1])
        ours, solution = measure_best_time(
            partial(case.solve, case.target), arguments.repeats, CLOCK
        )
        our_error = case.error(solution.predict(case.points))
        both_reach = our_error <= case.target and their_error <= case.target
        ratio = f"{theirs / ours:.3g}" if both_reach else "target missed"
        shown = ", ".join(f"{key} {value}" for key, value in settings.items())
        print(
            f"| {name} | {1e3 * ours:.3g} | {our_error:.0e} | {1e3 * theirs:.3g} "
            f"| {their_error:.0e} | {ratio} | {shown} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
