"""A missing value costs its row, is counted in a note, and never shifts a prediction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_command import format_csv, parse_wave_table
from test_long_tables import HEADER, make_long_rows, read_csv

SKIPPED = "skipped 1 row(s) with a missing value"


@pytest.mark.parametrize("word", ["", "NaN", "nan", "NA", "#N/A", "None"])
def test_only_the_columns_in_use_count(command, tones, word):
    rows = [f"{t},{y},{word}" for t, y in zip(*tones, strict=True)]
    clean = command("fit", "-", input=format_csv("t,value", *tones)).stdout
    result = command("fit", "-", input="\n".join(["t,value,remark", f"1,{word},7", *rows]))
    assert result.stdout == clean
    assert f"{SKIPPED}, the first at standard input, line 2" in result.stderr


def test_a_row_with_no_group_is_skipped(command, tones):
    table = format_csv("run,t,value", np.ones(200), *tones)
    result = command("fit", "-", "--group", "run", input=table + ",1,50\n")
    assert result.stdout == command("fit", "-", "--group", "run", input=table).stdout
    assert SKIPPED in result.stderr


@pytest.mark.parametrize("files", [["both.npy"], ["x.npy", "y.npy"]])
def test_nan_in_an_array_is_missing(command, tones, files):
    t, y = tones
    y[7] = np.nan
    for name, array in {"both": np.column_stack([t, y]), "x": t, "y": y}.items():
        np.save(command.directory / name, array)
    assert SKIPPED in command("fit", *files).stderr
    assert_allclose(parse_wave_table(command.json("fit", *files), "amplitude"), [2, 1])


def test_a_table_with_no_complete_row_is_refused(command):
    assert "every row lacks a value" in command.error("fit", "-", input="t,value\n1,\n,2\n")


def test_predictions_stay_aligned_with_rows(command, tones):
    command("fit", "-", "-o", "m.spanfit", input=format_csv("t,value", *tones))
    predict = ["predict", "m.spanfit", "-", "--gradient", "--stderr"]
    clean = command(*predict, input="t\n1\n2\n").stdout.splitlines()
    result = command(*predict, input="t\nNA\n1\nnan\n\n2\n")
    blank = "nan,nan,nan,nan"
    assert result.stdout.splitlines() == [clean[0], blank, clean[1], blank, clean[2]]
    assert "2 row(s) with a missing value get NaN" in result.stderr
    assert "get no row, the first at standard input, line 5" in result.stderr
    command("predict", "m.spanfit", "-", "-o", "p.npy", input="t\nNA\n1\n")
    assert_array_equal(np.isnan(np.load(command.directory / "p.npy")), [True, False])


def test_text_in_a_single_column_is_an_invalid_row(command, tones):
    command("fit", "-", "-o", "m.spanfit", input=format_csv("t,value", *tones))
    predict = ["predict", "m.spanfit", "-"]
    for words in ("oops", "oops\nagain"):
        assert "line 2: 'oops'" in command.error(*predict, input=f"t\n{words}\n1\n2\n")
    clean = command(*predict, input="t\n1\n2\n").stdout
    for above in ("t\n[furlongs]", "t\ns", "t\n---", "Survey\nt"):
        assert command(*predict, input=f"{above}\n1\n2\n").stdout == clean


def test_long_predictions_stay_aligned_with_rows(command):
    rows = make_long_rows()
    command("fit", "-", "-o", "m.spanfit", input=format_csv(HEADER, rows))
    points = rows[:4].copy()
    points[0, 2] = points[2, 0] = np.nan
    found = read_csv(command("predict", "m.spanfit", "-", input=format_csv(HEADER, points)).stdout)
    assert_allclose(found["re"], [np.nan, rows[1, 4], np.nan, rows[3, 4]], atol=1e-8)
    assert_array_equal(found["y"], points[:, 3])


def test_predictions_of_a_solution_stay_aligned_with_rows(command, request):
    model = request.config.rootpath / "tests" / "models" / "helmholtz1.spanfit"
    result = command("predict", model, "-", "--gradient", input="x,y\n0.1,\n0.25,-0.5\n")
    assert_allclose(read_csv(result.stdout)["re"], [np.nan, np.cos(0.75)])
    assert "outside" not in result.stderr


@pytest.mark.parametrize(
    ("row", "note"),
    [(",0.5,9", SKIPPED), ("1,NaN,9", SKIPPED), ("1,0.5,NaN", "missing values in 1 row(s)")],
)
def test_functions_skip_incomplete_rows(command, row, note):
    ids, x = np.arange(4).repeat(6), np.tile(np.linspace(0, 1, 6), 4)
    table = format_csv("id,x,value", ids, x, 1 + ids * x)
    learn = ["learn", "-", "-n", 2, "--basis", "polynomial", "-o", "e.spanfit"]
    assert note in command(*learn, input=table + row).stderr
    result = command("encode", "e.spanfit", "-", input=table + row)
    assert note in result.stderr
    clean = read_csv(command("encode", "e.spanfit", "-", input=table).stdout)
    assert_allclose(read_csv(result.stdout).tolist(), clean.tolist(), atol=1e-8)


def test_functions_in_columns_skip_a_row_with_no_point(command):
    x = np.linspace(0, 1, 6)
    table = format_csv("x,f,g", x, x, 1 - x)
    learn = ["learn", "-", "-n", 2, "--layout", "columns"]
    result = command(*learn, input=table + "NA,5,5\n")
    assert result.stdout == command(*learn, input=table).stdout
    assert SKIPPED in result.stderr
