"""The native command: its columns, flags, outputs and failures."""

import io
import resource
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spanfit


def format_csv(header, *columns):
    text = io.StringIO()
    np.savetxt(text, np.column_stack(columns), delimiter=",", header=header, comments="")
    return text.getvalue()


def parse_wave_table(result, name):
    return [wave[name] for wave in result["waves"]]


@pytest.fixture
def field_csv(field):
    x, y = field
    return format_csv("x,y,re,im", x, y.real, y.imag)


@pytest.fixture
def model(command, field_csv):
    command("fit", "-", "-k", 10, "-o", "m.spanfit", input=field_csv)
    return "m.spanfit"


def test_table_lists_frequency_period_amplitude_and_phase(command, tones):
    lines = command("fit", "-", input=format_csv("t_hours,value", *tones)).stdout.splitlines()
    first = dict(zip(lines[2].split(), map(float, lines[3].split()), strict=True))
    expected = {"frequency": 1.25, "period": 0.8, "amplitude": 2, "phase_deg": np.degrees(0.5)}
    assert {name: first[name] for name in expected} == pytest.approx(expected, rel=1e-5)
    assert "Frequencies are in cycles per unit of t_hours." in lines


def test_json_lists_directions_and_the_summary(command, field_csv):
    result = command.json("fit", "-", "--wavenumber", 10, input=field_csv)
    assert_allclose(parse_wave_table(result, "direction_x"), [0.6, -1])
    assert_allclose(parse_wave_table(result, "azimuth_deg")[0], np.degrees(np.arctan2(0.8, 0.6)))
    assert_allclose(result["coef"]["im"], [[2], [0]], atol=1e-9)
    assert result["summary"]["n_samples"] == 200


def test_decay_is_listed(command, tones):
    t = tones[0]
    result = command.json(
        "fit", "-", input=format_csv("t,value", t, np.exp(-0.3 * t) * np.cos(9 * t))
    )
    assert_allclose(parse_wave_table(result, "decay"), [0.3])


@pytest.mark.parametrize(
    ("header", "order", "flags"),
    [
        ("x,y", "tv", []),
        ("Y,X", "vt", []),
        ("depth,y", "tv", []),
        ("volts,Time (s)", "vt", []),
        ("", "tv", []),
        ("id,x,y", "ntv", []),
        ("a,b,c", "vnt", ["--coords", "c", "--values", "A"]),
        ("", "nvt", ["--coords", 3, "--values", 2]),
        ("a,b,c", "tnv", ["--ignore", "b"]),
    ],
)
def test_columns_are_found(command, tones, header, order, flags):
    columns = {"t": tones[0], "v": tones[1], "n": np.arange(200)}
    result = command.json(
        "fit", *flags, "-", input=format_csv(header, *(columns[c] for c in order))
    )
    assert_allclose(parse_wave_table(result, "frequency"), [1.25, 3.5])


def test_unused_columns_and_skipped_rows_are_reported(command, tones):
    table = format_csv("t,value,x_err", *tones, np.ones(200)) + "9,,1\n"
    notes = command("fit", "-", input=table).stderr
    assert "column x_err is not used" in notes
    assert "skipped 1 row(s) with a missing value, the first at standard input, line 202" in notes


def test_sigma_is_an_inverse_square_root_weight(command, tones):
    t, y = tones
    rng = np.random.default_rng(2)
    sigma = rng.uniform(0.01, 0.3, t.size)
    y = y + sigma * rng.normal(size=t.size)
    expected = spanfit.PlaneWaves(n_waves=2).fit(t, y, sigma**-2).wavevectors_
    for name, column in [("sigma", sigma), ("weight", sigma**-2)]:
        result = command.json(
            "fit", "-", "--waves", 2, input=format_csv(f"t,value,{name}", t, y, column)
        )
        assert_allclose(result["wavevectors"]["re"], expected, rtol=1e-8)


def test_dates_are_counted_in_the_time_unit(command):
    hours = np.arange(200)
    dates = np.datetime64("2020-01-01T00:00") + hours.astype("timedelta64[h]")
    rows = [f"{date},{np.cos(2 * np.pi * h / 12)}" for date, h in zip(dates, hours, strict=True)]
    table = "\n".join(["date,value", *rows])
    result = command.json("fit", "-", "--time-unit", "h", "-n", 1, "-o", "m", input=table)
    assert_allclose(parse_wave_table(result, "period"), [12])
    predicted = command.json("predict", "m", "-", input="date\n2020-02-01T06:00\n")
    assert_allclose(predicted["values"], [[-1]])


def test_frozen_waves_stay_and_started_ones_move(command, field_csv):
    flags = ["-k", 10, "-n", 2, "--freeze", "-0.9998,0.01999899997", "--start", "0.62,0.78"]
    result = command.json("fit", *flags, "-", input=field_csv)
    assert_allclose(parse_wave_table(result, "direction_x")[0], 0.6, atol=5e-3)
    assert_allclose(parse_wave_table(result, "direction_x")[1], -0.9998, atol=1e-9)


def test_band_limits_the_search(command, tones):
    result = command.json(
        "fit", "--band", 20, 24, "-n", 1, "-", input=format_csv("t,value", *tones)
    )
    # The stronger tone is left in the residual, and pulls this one by part of a resolution cell.
    assert_allclose(parse_wave_table(result, "frequency"), [3.5], atol=1 / 16)


def test_predict_finds_coordinates_by_name(command, model, field):
    x, y = field
    output = command(
        "predict", model, "-", input=format_csv("Y,other,X", x[:, 1], y.real, x[:, 0])
    ).stdout
    assert output.startswith("x,y,re,im\n")
    table = np.loadtxt(io.StringIO(output), delimiter=",", skiprows=1)
    assert_array_equal(table[:, :2], x)
    assert_allclose(table[:, 2] + 1j * table[:, 3], y, atol=1e-10)


def test_command_and_python_share_models_and_arrays(command, field, tmp_path):
    x, y = field
    np.save(tmp_path / "x.npy", np.asfortranarray(x))
    np.save(tmp_path / "y.npy", y)
    command("fit", "x.npy", "y.npy", "-k", 10, "-o", "m")
    loaded = spanfit.load(tmp_path / "m")
    loaded.save(tmp_path / "again")
    command("predict", "again", "x.npy", "-o", "out.npy")
    assert_array_equal(np.load(tmp_path / "out.npy"), loaded.predict(x), strict=True)
    assert_allclose(loaded.predict(x), y, atol=1e-10)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [*"?bhilBHILefdgFDG", ">f8", ">i2", ">c8"])
def test_npy_of_every_numeric_type(command, model, tmp_path, dtype, order):
    points = np.array([[0, 1], [-2.5, 100], [3, 1e-6]])
    points = np.abs(points) if np.dtype(dtype).kind == "u" else points
    points = points.astype(dtype, order=order)
    np.save(tmp_path / "p.npy", points)
    assert_array_equal(command.json("predict", model, "p.npy")["points"], points.real)


@pytest.mark.parametrize(
    ("array", "cut", "message"),
    [
        (np.ones((9, 2)), 8, "truncated"),
        (np.ones((2, 2, 2)), 0, "3 axes"),
        (np.ones((0, 2)), 0, "empty"),
        (np.array(["a"]), 0, "not numeric"),
        (np.ones(3, "f8,f8"), 0, "records"),
        (np.full((9, 2), 1j), 0, "row 0: column 1 must be real"),
    ],
)
def test_bad_npy(command, tmp_path, array, cut, message):
    path = tmp_path / "a.npy"
    np.save(path, array)
    path.write_bytes(path.read_bytes()[: -cut or None])
    assert message in command.error("fit", "a.npy", "-o", "m")


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        ("t,value\n0,1\n1,inf\n", [], "line 3"),
        ("t,value,weight\n0,1,1\n1,2,-1\n", [], "line 3: the weight is negative"),
        ("t,value,sigma\n0,1,0\n1,2,1\n", [], "line 2: sigma must be positive"),
        ("x,y,z\n0,1,2\n", [], "--values"),
        ("0,1,2\n", [], "--coords"),
        pytest.param("1," * 1000, [], "30, and 970 more)", id="wide"),
        pytest.param("1," * 100001, [], "more than the limit of 100000", id="too wide"),
        ("x,re\n0,1\n", [], "both re and im"),
        ("t,time,value\n0,1,2\n", [], "t and time mean the same"),
        ("trial,x,value\n1,0,5\n2,0,6\n", [], "--group 'trial'"),
        ("t,value\n0,1\n", ["--values", "volts"], "--values: no column is called 'volts'"),
        ("t,value\n0,1\n", ["--start", "1,2"], "--start 1,2: expected 1 number"),
        ("t,value\n0,1\n1,2\n2,0\n", ["--wavenumber", -1], "wavenumber"),
        ("t,value\n0,1\n", ["--optimizer", "newton"], "--optimizer"),
    ],
)
def test_bad_fit_input(command, table, flags, message):
    assert message in command.error("fit", "-", "-o", "m", *flags, input=table)


@pytest.mark.parametrize(
    ("table", "message"),
    [("x,z\n0,1\n", "needs 2 coordinate(s): x, y"), ("x,y\n0,1\n2,a\n", "line 3")],
)
def test_bad_points(command, model, table, message):
    assert message in command.error("predict", model, "-", "-o", "out.csv", input=table)


def test_npy_that_declares_a_huge_shape(command, tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (2**62, 2**62)}
        np.lib.format.write_array_header_1_0(file, header)
    assert f"it declares {2**62} by {2**62}" in command.error("fit", "a.npy")


def test_truncated_model(command, model, tmp_path):
    (tmp_path / model).write_bytes((tmp_path / model).read_bytes()[:-1])
    assert f"{model}: the model file is truncated" in command.error("predict", model, "-", input="")


def test_failed_write_leaves_the_existing_file(command, model, field_csv, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "out.csv").write_text("earlier")
    arguments = ["predict", model, "-", "-o", "out.csv"]
    message = command.error(*arguments, input=field_csv, preexec_fn=limit_file_size)
    assert "cannot write out.csv" in message
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_dev_stdout_appends_where_the_shell_does(command, model, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        command("predict", model, "-", "-o", "/dev/stdout", input="x,y\n0,0\n", stdout=log)
    assert (tmp_path / "log").read_text().startswith("earlier\nx,y,re,im\n0,0,")


def test_nist_file_with_its_preamble(command, data_dir):
    result = command.json("fit", data_dir / "nist" / "ENSO.dat")
    assert result["summary"]["n_samples"] == 168
    assert parse_wave_table(result, "period")[0] == pytest.approx(12, abs=0.1)


def test_comment_header_over_comma_separated_data(command, data_dir):
    path = data_dir / "as_saved" / "beam_input_FRF.txt"
    result = command.json("fit", path, "--waves", 1)
    assert result["labels"]["coordinates"] == ["frequency(Hz)"]
    assert not result["is_real"]
    assert result["summary"]["n_samples"] == len(np.loadtxt(path, delimiter=","))
