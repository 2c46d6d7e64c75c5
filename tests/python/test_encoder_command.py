"""spanfit learn, encode and decode."""

import io
import os
import pty

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spanfit

GRID = np.linspace(2, 4, 21)
MIX = np.random.default_rng(0).normal(size=(12, 2))
IDS = np.arange(10, 130, 10)
FAMILY = MIX[:, :1] + MIX[:, 1:] * GRID
LONG = np.c_[np.repeat(IDS, len(GRID)), np.tile(GRID, len(IDS)), FAMILY.ravel()]
LINES = ("-n", 2, "--basis", "polynomial", "-o", "e.spanfit")


def write_table(command, name, header, rows):
    text = "\n".join([header, *(",".join(map(repr, row)) for row in np.asarray(rows).tolist())])
    (command.directory / name).write_text(text.replace("nan", "").lstrip() + "\n")


def parse_table(text):
    return text.split("\n")[0], np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


@pytest.fixture
def encoder(command):
    write_table(command, "long.csv", "run,depth,value", np.random.default_rng(1).permutation(LONG))
    command("learn", "long.csv", *LINES)
    command("encode", "e.spanfit", "long.csv", "-o", "coef.csv")
    return spanfit.load(command.directory / "e.spanfit")


def test_a_shuffled_long_table_gives_what_python_does(command, encoder):
    report = command.json("learn", "long.csv", "-n", 2, "--seed", 3, "-o", "learned.spanfit")
    expected = spanfit.FunctionEncoder(2, random_state=3).fit(GRID, FAMILY)
    loaded = spanfit.load(command.directory / "learned.spanfit")
    assert_allclose(loaded.basis(GRID), expected.basis(GRID), atol=1e-9)
    assert report["summary"] == loaded.summary_
    assert (report["labels"]["keys"], report["labels"]["coordinates"]) == (["run"], ["depth"])
    assert "2 basis functions from 12 functions in 1D" in command("learn", "long.csv", "-n2").stdout
    header, rows = parse_table((command.directory / "coef.csv").read_text())
    assert header == "run,a1,a2"
    assert_allclose(rows, np.c_[IDS, encoder.encode(GRID, FAMILY)])


def test_decoding_on_a_grid_and_at_each_functions_points(command, encoder):
    write_table(command, "grid.csv", "depth", GRID[:, None])
    header, rows = parse_table(command("decode", "e.spanfit", "coef.csv", "grid.csv").stdout)
    assert header == "run,depth,value"
    assert_allclose(rows, LONG, atol=1e-10)
    _, rows = parse_table(command("decode", "e.spanfit", "coef.csv", "long.csv").stdout)
    assert_allclose(rows, parse_table((command.directory / "long.csv").read_text())[1], atol=1e-10)
    slopes = command.json("decode", "e.spanfit", "coef.csv", "grid.csv", "--derivative", "depth")
    assert slopes["columns"] == ["run", "depth", "value_ddepth"]
    assert_allclose(np.ravel(slopes["values"]), np.repeat(MIX[:, 1], len(GRID)))


def test_every_layout_gives_the_same_coefficients(command, encoder):
    gaps = FAMILY.copy()
    gaps[3, 5] = np.nan
    write_table(
        command, "ragged.csv", "value,run,depth", np.delete(LONG, [0, 30, 31], 0)[:, [2, 0, 1]]
    )
    write_table(
        command, "columns.csv", ",".join(["depth", *(f"f{i}" for i in IDS)]), np.c_[GRID, gaps.T]
    )
    write_table(command, "rows.csv", ",".join(["id", *map(str, GRID)]), np.c_[IDS, gaps])
    np.save(command.directory / "values.npy", gaps)
    np.save(command.directory / "grid.npy", GRID)
    counted = np.arange(1, 13)
    for ids, arguments in [
        (IDS, ["ragged.csv"]),
        (counted, ["columns.csv", "--layout", "columns"]),
        (IDS, ["rows.csv", "--layout", "rows", "--header-line", 1]),
        (counted, ["values.npy", "--points", "grid.npy"]),
    ]:
        result = command.json("encode", "e.spanfit", *arguments)
        assert_array_equal(result["ids"], ids)
        assert_allclose(result["coef"], encoder.encode(GRID, FAMILY), atol=1e-8)
    command("learn", "values.npy", "--points", "grid.npy", *LINES)
    command("encode", "e.spanfit", "values.npy", "--points", "grid.npy", "-o", "coef.npy")
    command("decode", "e.spanfit", "coef.npy", "grid.npy", "-o", "decoded.npy")
    assert_allclose(np.load(command.directory / "decoded.npy"), FAMILY, atol=1e-6, strict=True)


def test_one_function_with_weights_and_a_ridge(command, encoder):
    write_table(command, "one.csv", "depth,value,weight", np.c_[GRID, GRID**2, GRID])
    result = command.json("encode", "e.spanfit", "one.csv", "--ridge", 0.5)
    assert_allclose(result["coef"][0], encoder.encode(GRID, GRID**2, ridge=0.5, sample_weight=GRID))


def test_two_outputs(command):
    rows = np.c_[LONG, 2 * LONG[:, 2]]
    write_table(command, "two.csv", "id,t,u,v", rows)
    command("learn", "two.csv", "--values", "u,v", "-n", 2, "-o", "e.spanfit")
    coef = command("encode", "e.spanfit", "two.csv").stdout
    header, decoded = parse_table(command("decode", "e.spanfit", "-", "two.csv", input=coef).stdout)
    assert header == "id,t,u,v"
    assert_allclose(decoded, rows, atol=1e-3)


def test_resuming_continues_from_the_saved_network(command, encoder):
    adam = ("learn", "long.csv", "--training", "adam", "--epochs", 20, "-o", "adam.spanfit")
    first = command.json(*adam, "-n", 2, "--hidden", "8,8")
    second = command.json(*adam, "--resume", "adam.spanfit")
    assert second["n_basis"] == 2
    assert second["summary"]["history"][20] == pytest.approx(first["summary"]["mse"], rel=1e-2)
    assert second["summary"]["mse"] < first["summary"]["mse"]


def test_progress_shows_on_a_terminal_only(command, encoder):
    slow = ("learn", "long.csv", "--training", "adam", "--hidden", "256,256", "--epochs", 1500)
    assert "\r" not in command(*slow, text=False).stderr.decode()
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown:
        command(*slow, stderr=terminal)
        os.close(terminal)
        assert b"mean square error" in shown.read(4096)


def test_tecator_needs_no_flags(command, data_dir):
    table = data_dir / "tecator.csv"
    report = command.json("learn", table, "-o", "e.spanfit")
    assert report["summary"]["n_functions"] == 215
    command("encode", "e.spanfit", table, "-o", "coef.csv")
    header, decoded = parse_table(command("decode", "e.spanfit", "coef.csv", table).stdout)
    given = parse_table(table.read_text())[1]
    assert header == "curve,wavelength_nm,value"
    assert_array_equal(decoded[:, :2], given[:, :2])
    floor = np.sum(np.linalg.svd(given[:, 2].reshape(215, 100), compute_uv=False)[8:] ** 2)
    assert np.sum((decoded - given) ** 2) < 1.25 * floor


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("id,t,value\n1,0,1\n1,a,2\n", "learn bad.csv", "line 3: 'a' in column t"),
        ("id,a,b\n1,0,1\n,1,2\n", "learn bad.csv --layout rows", "line 3: the function's id is"),
        ("id,t,value\n1,0,1\n1,1,2\n7,0,\n", "learn bad.csv", "function 7 has no values"),
        ("nm,a,b\n1,0,1\n2,1,2\n3,1,2\n", "learn bad.csv", "--layout columns"),
        ("t\n1\n2\n", "learn long.csv --points bad.csv", "has 2 points, but each row"),
        ("t\n1\n", "learn long.csv -o long.csv", "would replace the input"),
        ("t\n1\n", "learn long.csv --basis spline", "--basis"),
        ("t\n1\n", "predict e.spanfit bad.csv", "spanfit decode"),
        ("run,a1\n1,2\n", "decode e.spanfit bad.csv long.csv", "1 coefficient(s), but the model"),
        ("run,depth\n5,2\n", "decode e.spanfit coef.csv bad.csv", "no coefficients for run 5"),
        ("depth\n2\n", "decode e.spanfit coef.csv bad.csv --derivative z", "coordinates are depth"),
    ],
)
def test_bad_input_is_named(command, encoder, text, arguments, message):
    (command.directory / "bad.csv").write_text(text)
    assert message in command.error(*arguments.split())
