"""`spanfit solve`: problem files, formulas, outputs and the examples."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import special

import spanfit

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "helmholtz"
SQUARE = '[domain]\nshape = "box"\nlow = [-1, -1]\nhigh = [1, 1]\n'
RAY = f'wavenumber = 3\n{SQUARE}[boundary]\ndirichlet = "exp(i*k*(0.6*x + 0.8*y))"\n'


def evaluate_ray(x, y):
    return np.exp(3j * (0.6 * x + 0.8 * y))


def solve(command, text, *flags):
    (command.directory / "p.toml").write_bytes(text.encode())
    command("solve", "p.toml", "-o", "u.spanfit", *flags)
    return spanfit.load(command.directory / "u.spanfit")


def evaluate_hard_disk_field(x, y, k=20, radius=np.pi / 4):
    """The scattered field."""
    n = np.arange(50)[:, None]
    coef = -np.where(n, 2, 1) * 1j**n * special.jvp(n, k * radius) / special.h1vp(n, k * radius)
    return (coef * special.hankel1(n, k * np.hypot(x, y)) * np.cos(n * np.arctan2(y, x))).sum(0)


def evaluate_transmitted_field(x, y):
    along = 24 * np.cos(np.radians(69))
    below, above = np.sqrt(24**2 - along**2), np.sqrt(12**2 - along**2)
    r = (below - above) / (below + above)
    lower = np.exp(1j * below * y) + r * np.exp(-1j * below * y)
    return np.exp(1j * along * x) * np.where(y < 0, lower, (1 + r) * np.exp(1j * above * y))


def evaluate_spherical_wave(*x):
    r = np.linalg.norm(np.transpose(x) - [3, 0.3, 0.2], axis=1)
    return np.exp(4j * r) / r


EXACT = {
    "interior": lambda x, y: np.exp(12j * (0.6 * x + 0.8 * y)) + 0.5 * np.exp(-12j * x),
    "point_source": lambda x, y: special.hankel1(0, 16 * np.hypot(x - 1.8, y - 0.3)),
    "transmission": evaluate_transmitted_field,
    "scatterer": lambda x, y: evaluate_hard_disk_field(x, y) + np.exp(20j * x),
    "corner": lambda x, y: (
        special.jv(2 / 3, 8 * np.hypot(x, y)) * np.sin(np.arctan2(y, x) % (2 * np.pi) * 2 / 3)
    ),
    "source": lambda x, y: np.sin(np.pi * x) * np.sin(4 * np.pi * y),
    "varying": lambda x, y: np.exp(-8 * (x * x + y * y)) * np.cos(12 * x),
    "cube": evaluate_spherical_wave,
}


def test_every_example_is_checked():
    assert {path.stem for path in EXAMPLES.glob("*.toml")} == {*EXACT, "duct"}


@pytest.mark.parametrize("name", EXACT)
def test_example_matches_its_exact_field(command, name):
    report = command.json("solve", EXAMPLES / f"{name}.toml", "-o", "u.spanfit")
    x = np.random.default_rng(0).uniform(-1, 1, (500, report["dim"]))
    if name == "scatterer":
        x = 3 * x[np.hypot(*x.T) > np.pi / 12]
    if name == "corner":
        x = x[(x[:, 0] < 0) | (x[:, 1] > 0)]
    exact = EXACT[name](*x.T)
    field = spanfit.load(command.directory / "u.spanfit").predict(x)
    assert field.dtype == exact.dtype
    assert np.linalg.norm(field - exact) <= report["summary"]["tol"] * np.linalg.norm(exact)


def test_duct_example_meets_each_condition(command):
    solution = solve(command, (EXAMPLES / "duct.toml").read_text())
    t = np.linspace(0.1, 0.9, 9)
    around = np.c_[np.cos(7 * t), np.sin(7 * t)]
    end = np.c_[3 + 0 * t, t]
    assert solution.predict(np.c_[0 * t, t]) == pytest.approx(1, abs=1e-3)
    assert solution.gradient(end)[:, 0] == pytest.approx(6j * solution.predict(end), abs=1e-3)
    assert solution.gradient(np.c_[3 * t, 0 * t])[:, 1] == pytest.approx(0, abs=1e-3)
    assert solution.predict([2, 0.6] + 0.15 * around) == pytest.approx(0, abs=1e-3)
    slopes = solution.gradient([1, 0.4] + 0.2 * around)
    assert (slopes * around).sum(1) == pytest.approx(0, abs=1e-3)


def test_python_example(capsys):
    runpy.run_path(EXAMPLES / "scattering.py")
    forward, backward = np.abs(evaluate_hard_disk_field(np.array([3, -3]), 0))
    assert f"forward {forward:.6f}, backward {backward:.6f}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("-k^2", -9),
        ("-2**2 + 2^3^2", 508),
        ("2^-1 + 1/4", 0.75),
        ("(-2)^3 + pow(-2, 2) + i^2", -5),
        ("sqrt(-4) + log(-1)", (2 + np.pi) * 1j),
        ("+1.5e-1 - 2i", 0.15 - 2j),
        ("k < 2 ? 1 : k < 4 && k != 0 ? 2 : 3", 2),
        ("(k > 0)*5 + mod(-1, 3) + max(1, 2) + abs(3 + 4*i)", 14),
        ("atan2(1, -1)", 0.75 * np.pi),
        ("besselj(-1/3, 2) + bessely(2, 3)", special.jv(-1 / 3, 2) + special.yv(2, 3)),
        ("hankel2(-1.5, 7)", special.hankel2(-1.5, 7)),
    ],
)
def test_formula_has_its_usual_value(command, formula, value):
    text = f'wavenumber = 3\n{SQUARE}[boundary]\ndirichlet = "({formula}) * cos(k*x)"'
    found = solve(command, text).predict([0, 0])
    assert found == pytest.approx(value, rel=1e-7)
    assert np.iscomplexobj(found) == np.iscomplexobj(value)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("2k", "cannot read"),
        ("x = 1", "cannot read"),
        ("1,5", "comma"),
        ("sin(x", "parenthesis"),
        ("sine(x)", "'sine' is not known"),
        ("z", "depends on z"),
        ("0 < x < 1", "do not chain"),
        ("i < 1", "no order"),
        ("x ? 1 : 2", "must be a comparison"),
        ("(x < 0 ? 1) : 2", "its own :"),
        ("x − 1", "− 1"),
        ("1/0", "finite"),
        ("", "empty"),
    ],
)
def test_bad_formula_is_named_with_its_line(command, formula, cause):
    text = f'wavenumber = 3\n{SQUARE}[boundary]\ndirichlet = "{formula}"'
    message = command.error("solve", "-", "-o", "u.spanfit", input=text)
    assert "line 7: boundary.dirichlet" in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "'wavenumber' is missing"),
        ("tolerance = 1e-3\n" + RAY, "line 1: tolerance: unknown key"),
        (RAY + "tol = 1e-3", "line 8: boundary.tol: unknown key"),
        ("tol = true\n" + RAY, "line 1: tol: expected a number"),
        ("tol = nan\n" + RAY, "line 1: tol: it must be finite"),
        ("max_waves = 2.5\n" + RAY, "expected an integer"),
        ('source = "nx"\n' + RAY, "depends on nx"),
        (RAY.replace("= 3", "= 3,5"), "line 1, column"),
        (RAY.replace("box", "square"), "'square' is not box"),
        (RAY.replace("[1, 1]", "[1]"), "line 5: domain.high: expected 2 coordinates"),
        (RAY.replace("[1, 1]", '[1, "x"]'), "must be constant"),
        (RAY + "neumann = 0", "another condition"),
        (RAY + "beta = 2", "requires an impedance condition"),
        (RAY + "left = { neumann = 0 }", "left"),
        (RAY + '[define]\na = "b"\nb = "a"', "depends on itself"),
        (RAY + "[define]\npi = 3", "name is reserved"),
        (RAY + "[[incident]]\namplitude = 2", "either direction"),
        pytest.param("a." * 100000 + "a = 1", "line 1: too many dots", id="endless key"),
        pytest.param(
            RAY + "[define]\n" + "".join(f"a{i} = 1\n" for i in range(501)),
            "limit of 500",
            id="many names",
        ),
        (RAY + "[grid]\nsize = 100000", "more than the limit"),
    ],
)
def test_bad_file_names_the_cause(command, text, cause):
    assert cause in command.error("solve", "-", "-o", "u.spanfit", input=text)


def test_bad_paths_are_refused_before_anything_is_written(command):
    (command.directory / "p.toml").write_text(RAY)
    assert "absent.toml" in command.error("solve", "absent.toml")
    assert "directory" in command.error("solve", ".")
    assert "replace the input" in command.error("solve", "p.toml", "-o", "p.toml")
    assert "--grid u.vtk" in command.error("solve", "p.toml", "-o", "u.vtk")
    assert ".npy or .vtk" in command.error("solve", "p.toml", "--grid", "u.png")
    assert "No such file" in command.error("solve", "p.toml", "-o", "m", "--grid", "no/u.npy")


def test_windows_file_and_definitions_in_any_order(command):
    text = RAY.replace("= 3", '= "omega/c"') + '[define]\nomega = "2*c + 5"\nc = 5\n'
    solution = solve(command, "\ufeff" + text.replace("\n", "\r\n"))
    assert solution.predict([0.1, 0.2]) == pytest.approx(evaluate_ray(0.1, 0.2))


def test_boundary_points(command):
    angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = np.c_[np.cos(angle), np.sin(angle)].tolist()
    rule = f"points = {circle}\nnormals = {circle}\nweights = {[np.pi / 100] * 200}\n"
    solution = solve(command, RAY.replace(SQUARE, '[domain]\nshape = "points"\n' + rule))
    assert solution.predict([0.1, 0.2]) == pytest.approx(evaluate_ray(0.1, 0.2))


def test_npy_grid_has_an_axis_for_each_coordinate(command):
    solve(command, RAY + "[grid]\nsize = [4, 3]\nlow = [0, -1]\nhigh = [1.5, 1]", "--grid", "u.npy")
    grid = np.load(command.directory / "u.npy")
    assert grid[:3] == pytest.approx(evaluate_ray(*np.ix_([0, 0.5, 1], [-1, 0, 1])))
    assert np.isnan(grid[3]).all()


def test_grid_of_a_real_field_in_space(command):
    text = RAY.replace("-1]", "-1, 0]").replace("1, 1]", "1, 1, 1]").replace("exp(i*", "cos(")
    solve(command, text.replace("*y", "*z"), "--grid", "u.npy", "--grid-size", "3,2,5")
    x, y, z = np.ix_([-1, 0, 1], [-1, 1], np.linspace(0, 1, 5))
    grid = np.load(command.directory / "u.npy")
    assert grid.dtype == float
    assert grid == pytest.approx(evaluate_ray(x + 0 * y, z).real, abs=1e-7)


def test_vtk_grid(command):
    solve(command, RAY, "--grid", "u.vtk", "--grid-size", "3,2")
    header, *parts = (command.directory / "u.vtk").read_bytes().split(b"LOOKUP_TABLE default\n")
    assert b"DIMENSIONS 3 2 1\nORIGIN -1 -1 0\nSPACING 1 2 1\nPOINT_DATA 6\nSCALARS re" in header
    re, im, size = (np.frombuffer(part, ">f8", 6) for part in parts)
    assert re + 1j * im == pytest.approx(evaluate_ray(*np.meshgrid([-1, 0, 1], [-1, 1])).ravel())
    assert size == pytest.approx(1)


def test_scattered_grid(command):
    text = (EXAMPLES / "scatterer.toml").read_text() + "scattered = true\nsize = 2"
    solve(command, text, "--grid", "u.npy")
    x, y = np.pi * np.array([[-1, -1, 1, 1], [-1, 1, -1, 1]])
    assert np.load(command.directory / "u.npy").ravel() == pytest.approx(
        evaluate_hard_disk_field(x, y), abs=1e-5
    )


def test_missed_tolerance_has_its_own_exit_code_and_still_writes(command):
    text = "max_waves = 12\n" + (EXAMPLES / "point_source.toml").read_text()
    flags = ("--json", "-o", "u.spanfit", "--grid", "u.npy")
    result = command("solve", "-", *flags, input=text, check=False)
    assert result.returncode == 3
    assert "1e-08 was not reached" in result.stderr
    assert json.loads(result.stdout)["summary"]["status"] == "limit"
    assert not spanfit.load(command.directory / "u.spanfit").summary.converged
    assert np.load(command.directory / "u.npy").shape == (201, 201)


def test_predict_takes_a_solution(command):
    solve(command, RAY)
    (command.directory / "x.csv").write_text("y,x\n0.2,0.1\n0,5\n")
    result = command("predict", "u.spanfit", "x.csv", "--gradient")
    header, inside, outside = result.stdout.splitlines()
    assert header == "x,y,re,im,re_dx,im_dx,re_dy,im_dy"
    values = np.array(inside.split(",")[2:], float).view(complex)
    assert values == pytest.approx(evaluate_ray(0.1, 0.2) * np.array([1, 1.8j, 2.4j]))
    assert "nan" in outside
    assert "1 of 2 points are outside" in result.stderr
    command("predict", "u.spanfit", "x.csv", "-o", "u.npy")
    assert np.load(command.directory / "u.npy")[0] == values[0]
    assert "no standard errors" in command.error("predict", "u.spanfit", "x.csv", "--stderr")
