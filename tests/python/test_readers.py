"""The Python readers and writers agree with the command, in values and in notes."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile

import spanfit
from spanfit import FunctionEncoder, PlaneWaves

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "helmholtz"
SPEED = 343.0
SENSORS = np.random.default_rng(0).uniform(-0.3, 0.3, (12, 2))
GRID = np.linspace(0, 1, 9)
FAMILY = np.random.default_rng(1).normal(size=(6, 2)) @ [GRID, GRID**2]


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_csv(name, header, rows):
    np.savetxt(name, rows, delimiter=",", header=header, comments="")


def make_flags(options):
    flags = []
    for name, value in options.items():
        flags += [f"--{name.replace('_', '-')}", *(value if isinstance(value, tuple) else [value])]
    return flags


def make_long_rows(frequencies=(400, 700), direction=(0.6, 0.8)):
    """Shuffled rows of frequency, x, y, re and im."""
    rows = []
    for frequency in frequencies:
        y = np.exp(2j * np.pi * frequency / SPEED * SENSORS @ direction)
        rows.append(np.c_[np.full(len(y), frequency), SENSORS, y.real, y.imag])
    return np.random.default_rng(2).permutation(np.vstack(rows))


def assert_same_result(command, arguments, model, notes):
    """The command prints the same JSON and notes, and saves the same bytes."""
    result = command(*arguments, "--json", "-o", "command.spanfit")
    assert spanfit.format_json(model, notes) == result.stdout
    assert result.stderr.splitlines() == [f"spanfit: note: {note}" for note in notes]
    model.save("python.spanfit")
    assert Path("python.spanfit").read_bytes() == Path("command.spanfit").read_bytes()


def read_and_compare(command, paths, **options):
    data = spanfit.read_samples(paths, **options)
    model = data.fit()
    assert model.n_waves_ > 0
    assert_same_result(command, ["fit", *paths, *make_flags(options)], model, data.notes)
    return data


def test_wide_table(command, tones):
    t, y = tones
    rows = np.c_[t, y, -y, np.full(len(t), 0.5), t]
    rows[3, 1] = np.nan
    write_csv("wide.csv", "seconds,a,b,s,other", rows)
    data = read_and_compare(command, ["wide.csv"], coords=1, values="a,b", sigma="s", drop="1=7:")
    expected = rows[(t < 7) & ~np.isnan(rows[:, 1])]
    assert_array_equal(np.c_[data.x, data.y], expected[:, :3])
    assert_array_equal(data.weight, 4)
    assert data.labels["values"] == ["a", "b"]
    assert len(data.notes) == 2


def test_dates_and_table_format(command):
    hours = np.arange(100)
    dates = np.datetime64("1970-01-01T00:00") + hours.astype("timedelta64[h]")
    rows = [f"{date};{np.cos(hour):.6f}" for date, hour in zip(dates, hours, strict=True)]
    Path("dates.csv").write_text("\n".join(["Title", "date;level", *rows]).replace(".", ","))
    options = {"time_unit": "h", "delimiter": ";", "decimal": ",", "header_line": 2}
    assert_array_equal(read_and_compare(command, ["dates.csv"], **options).x[:, 0], hours)


@pytest.mark.parametrize("options", [{}, {"speed": SPEED}, {"keep": "tone=700"}])
def test_long_table(command, options):
    write_csv("long.csv", "tone,x [mm],y [mm],re,im", make_long_rows())
    data = read_and_compare(command, ["long.csv"], frequency_column="tone", **options)
    expected = np.exp(2j * np.pi / SPEED * np.outer(data.x @ [0.6, 0.8], data.frequency))
    assert_allclose(data.y, expected.squeeze())
    assert ("wavevectors are free" if "keep" in options else "mm per second") in data.notes[-1]


def test_groups(command):
    directions = {2: (0.6, 0.8), 5: (0, -1)}
    rows = [np.insert(make_long_rows(direction=d), 0, run, 1) for run, d in directions.items()]
    write_csv("runs.csv", "run,f_hz,x,y,re,im", np.vstack(rows))
    data = spanfit.read_samples("runs.csv", group="run")
    expected = command.json("fit", "runs.csv", "--group", "run", "--speed", SPEED, "-n", 1)
    for samples, group in zip(data.groups, expected["groups"], strict=True):
        model = samples.fit(PlaneWaves(speed=SPEED, n_waves=1))
        assert_allclose(model.directions_, [directions[samples.group["run"]]], atol=1e-8)
        actual = json.loads(spanfit.format_json(model)) | {"group": samples.group}
        assert actual == group | {"input_notes": []}
    with pytest.raises(spanfit.Error, match="has 2 groups"):
        data.fit()


def test_shards(command, tones):
    paths = [f"part{index}.npy" for index in range(3)]
    for path, rows in zip(paths, np.array_split(np.column_stack(tones), 3), strict=True):
        np.save(path, rows)
    data = read_and_compare(command, paths)
    assert_array_equal(data.y, tones[1])
    assert len(data.notes) == 1


def test_arrays_with_a_missing_value(command, field):
    x, y = field
    y[5] = np.nan
    for name, array in {"x": x, "y": y, "w": np.linspace(1, 2, len(y))}.items():
        np.save(name, array)
    data = spanfit.read_samples("x.npy", values_file="y.npy", weight_file=Path("w.npy"))
    arguments = ["fit", "x.npy", "y.npy", "--weight-file", "w.npy", "-k", 10]
    assert_same_result(command, arguments, data.fit(PlaneWaves(10)), data.notes)
    assert_array_equal(data.y, np.delete(y, 5))
    assert data.notes == ["skipped 1 row(s) with a missing value"]


@pytest.mark.parametrize("column_count", [4, 5])
def test_arrays_outlive_the_dataset(column_count):
    table = np.random.default_rng(3).normal(size=(5000, column_count))
    np.save("table.npy", table)
    data = spanfit.read_samples("table.npy", coords=[1, 2], values=3, imag=4)
    x, y = data.x, data.y
    del data
    gc.collect()
    assert not x.flags.writeable
    assert_array_equal(np.c_[x, y.real, y.imag], table[:, :4])


@pytest.mark.parametrize(
    "options", [{}, {"speed": SPEED, "frequency_range": (500, 900), "max_frames": 2}]
)
def test_recording(command, options):
    write_csv("mics.csv", "channel,x,y", np.c_[1 + np.arange(len(SENSORS)), SENSORS])
    times = np.arange(8000)[:, None] / 8000 + SENSORS @ [0.6, 0.8] / SPEED
    wavfile.write("take.wav", 8000, (9000 * np.sin(2 * np.pi * 700 * times)).astype(np.int16))
    data = read_and_compare(
        command, ["take.wav"], positions="mics.csv", drop="channel=1", **options
    )
    assert_array_equal(data.x, SENSORS[1:])
    assert_allclose(data.frequency, 700, atol=0.1)


def write_function_files():
    ids = np.repeat(10 * np.arange(len(FAMILY)), len(GRID))
    rows = np.c_[ids, np.tile(GRID, len(FAMILY)), FAMILY.ravel()]
    write_csv("long.csv", "run,depth,level", np.random.default_rng(4).permutation(rows))
    write_csv("ragged.csv", "id,x,value,weight", np.c_[rows, 1 + rows[:, 1]][1:])
    write_csv("outputs.csv", "id,x,u,v", np.c_[rows, 2 * rows[:, 2]])
    write_csv("columns.csv", "depth,a,b,c,d,e,f", np.c_[GRID, FAMILY.T])
    for name, array in {"grid": GRID, "f1": FAMILY[:2], "f2": FAMILY[2:]}.items():
        np.save(name, array)


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        (["long.csv"], {}, FAMILY),
        (["ragged.csv"], {}, [FAMILY[0, 1:], *FAMILY[1:]]),
        (["outputs.csv"], {"values": "u,v"}, np.stack([FAMILY, 2 * FAMILY], axis=-1)),
        (["columns.csv"], {"layout": "columns"}, FAMILY),
        (["f1.npy", "f2.npy"], {"points": "grid.npy"}, FAMILY),
    ],
)
def test_functions(command, paths, options, expected):
    write_function_files()
    data = spanfit.read_functions(paths, **options)
    for values, expected_values in zip(data.values, expected, strict=True):
        assert_array_equal(values, expected_values, strict=True)
    arguments = ["learn", *paths, *make_flags(options), "-n", 2]
    assert_same_result(command, arguments, data.fit(FunctionEncoder(2)), data.notes)


def test_encoder_supplies_the_column_names(command):
    write_function_files()
    encoder = spanfit.read_functions("long.csv").fit(FunctionEncoder(2))
    encoder.save("e.spanfit")
    write_csv("new.csv", "level,depth,run", np.c_[FAMILY[0], GRID, np.full(len(GRID), 7)])
    data = spanfit.read_functions("new.csv", encoder=encoder)
    assert data.notes == []
    assert command.json("encode", "e.spanfit", "new.csv") == {
        "ids": data.ids.tolist(),
        "coef": encoder.encode(data.x, data.values).tolist(),
    }


@pytest.mark.parametrize(("name", "grid"), [("interior", "u.npy"), ("scatterer", "u.vtk")])
def test_problem_file(command, name, grid):
    path = EXAMPLES / f"{name}.toml"
    problem = spanfit.read_problem(path)
    solution = problem.solve(tol=1e-5)
    arguments = ["solve", path, "--tol", 1e-5, "--grid", grid, "--grid-size", "5,4"]
    assert_same_result(command, arguments, solution, [])
    spanfit.write_grid(f"python.{grid}", solution, **problem.grid, size=(5, 4))
    assert Path(f"python.{grid}").read_bytes() == Path(grid).read_bytes()


def test_problem_file_warns_of_a_missed_tolerance():
    Path("p.toml").write_text("max_waves = 12\n" + (EXAMPLES / "point_source.toml").read_text())
    with pytest.warns(spanfit.ToleranceWarning):
        assert not spanfit.read_problem("p.toml").solve().summary.converged


def test_threads_may_solve_one_problem():
    problem = spanfit.read_problem(EXAMPLES / "interior.toml")
    with ThreadPoolExecutor(4) as pool:
        solutions = pool.map(lambda _: spanfit.format_json(problem.solve(threads=1)), range(4))
    assert set(solutions) == {spanfit.format_json(problem.solve(threads=1))}


def test_errors_match_the_command_and_give_the_python_spelling(command):
    Path("table.csv").write_text("trial,x,value\n1,0,5\n2,0,6\n")
    with pytest.raises(spanfit.Error) as raised:
        spanfit.read_samples("table.csv")
    assert command.error("fit", "table.csv") == f"spanfit: error: {raised.value}\n"
    assert "--snapshot-column is snapshot_column=" in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"paths": []}, "at least one file"),
        ({"coords": 1.5}, "coords must be column names or numbers"),
        ({"time_unit": "year"}, "time_unit must be one of"),
        ({"delimiter": "::"}, "delimiter must be one of"),
        ({"header_line": -1}, "header_line must be at least 0"),
        ({"max_bins": "many"}, "max_bins cannot be 'many'"),
        ({"frame_length": 256}, "need --positions"),
        ({"weight_file": "w.npy"}, "needs values_file"),
        ({"values_file": "y.npy", "coords": "x"}, "cannot be combined with values_file"),
        ({"positions": "mics.csv", "group": "run"}, "cannot be combined with --positions"),
    ],
)
def test_invalid_reader_arguments(options, message):
    with pytest.raises(spanfit.Error, match=message):
        spanfit.read_samples(**{"paths": "table.csv"} | options)


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("u.png", {}, "must end in .npy or .vtk"),
        ("u.npy", {"size": [2, 2, 2]}, "size: give one positive count"),
        ("u.npy", {"size": 2.5}, "size cannot be"),
        ("u.npy", {"low": [0, 0]}, "must each have 2 coordinates"),
        ("u.npy", {"low": [0, 0], "high": [1, -1]}, "low <= high"),
    ],
)
def test_invalid_grid_arguments(path, options, message):
    solution = spanfit.read_problem(EXAMPLES / "interior.toml").solve()
    with pytest.raises(spanfit.Error, match=message):
        spanfit.write_grid(path, solution, **options)
    assert not Path(path).exists()


def test_one_note_is_not_split_into_characters(tones):
    model = spanfit.PlaneWaves().fit(*tones)
    assert json.loads(spanfit.format_json(model, "a note"))["input_notes"] == ["a note"]
    with pytest.raises(spanfit.Error, match="notes must be strings"):
        spanfit.format_json(model, [1])
