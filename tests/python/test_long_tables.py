"""Tables whose rows hold several frequencies, snapshots or separate fields."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_command import format_csv, parse_wave_table

import spanfit

SPEED = 343.0
FREQUENCIES = np.array([400.0, 650.0, 900.0])
AZIMUTHS = [40.0, -110.0]
HEADER = "f_hz,snapshot,x,y,re,im"


def make_long_rows(azimuths=AZIMUTHS):
    """Shuffled rows of HEADER: 20 sensors, two snapshots, and waves of amplitudes 2 and 1."""
    rng = np.random.default_rng(3)
    x = rng.uniform(-0.5, 0.5, (20, 2))
    x[0] = 0
    angles = np.radians(azimuths)
    rows = []
    for f in FREQUENCIES:
        waves = np.exp(2j * np.pi * f / SPEED * x @ [np.cos(angles), np.sin(angles)])
        for snapshot in range(2):
            y = waves @ ([2, 1] * np.exp(2j * np.pi * rng.random(2)))
            rows.append(np.column_stack([np.tile([f, snapshot], (20, 1)), x, y.real, y.imag]))
    return rng.permutation(np.vstack(rows))


def read_csv(text):
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True)


@pytest.mark.parametrize(
    ("header", "unit", "flags"),
    [
        (HEADER, 1, ["--speed", SPEED]),
        (HEADER, 1, []),
        ("Frequency (kHz),Snapshot,x,y,re,im", 1e3, []),
        ("tone,take,x,y,re,im", 1, ["--frequency-column", "tone", "--snapshot-column", "take"]),
    ],
)
def test_rows_become_columns_that_share_directions(command, header, unit, flags):
    rows = make_long_rows()
    rows[:, 0] /= unit
    result = command.json("fit", "-", *flags, input=format_csv(header, rows))
    assert_allclose(parse_wave_table(result, "azimuth_deg"), AZIMUTHS, atol=1e-6)
    assert_allclose(parse_wave_table(result, "rms_amplitude"), [2, 1])
    assert result["speed"] == pytest.approx(SPEED)
    assert_allclose(result["wavenumber"], 2 * np.pi * FREQUENCIES.repeat(2) / SPEED)
    assert not result.keys() & {"remainder", "uncertainty", "wavevector_root"}


def test_the_listing_gives_the_fitted_speed_and_the_convention(command):
    listing = command("fit", "-", input=format_csv(HEADER, make_long_rows())).stdout
    speed = next(line.split() for line in listing.splitlines() if line.startswith("speed"))
    assert float(speed[1]) == pytest.approx(SPEED)
    assert "exp(+i w t)" in listing
    assert "100.00% waves" in listing


def test_keep_and_drop_choose_rows(command):
    rows = make_long_rows()
    rows[(rows[:, 2] == 0) | (rows[:, 0] == 400), 4:] *= 3
    flags = ["--drop", "x=0,y=0", "--keep", "f_hz=500:"]
    result = command.json("fit", "-", *flags, input=format_csv(HEADER, rows))
    assert result["summary"]["n_samples"] == 19
    assert_allclose(parse_wave_table(result, "rms_amplitude"), [2, 1])


def test_groups_are_fitted_and_saved_separately(command, tmp_path):
    truths = {7: [10.0, 100.0], 2: AZIMUTHS}
    rows = np.vstack(
        [np.insert(make_long_rows(a), 0, trial, axis=1) for trial, a in truths.items()]
    )
    flags = ["--group", "trial", "--speed", SPEED, "-o", "m.spanfit"]
    groups = command.json("fit", "-", *flags, input=format_csv(f"trial,{HEADER}", rows))["groups"]
    assert [group["group"] for group in groups] == [{"trial": 2}, {"trial": 7}]
    for group, trial in zip(groups, (2, 7), strict=True):
        assert_allclose(parse_wave_table(group, "azimuth_deg"), truths[trial], atol=1e-6)
        assert group["model_file"] == f"m.trial={trial}.spanfit"
        assert_allclose(spanfit.load(tmp_path / group["model_file"]).azimuth_deg_, truths[trial])


def test_a_group_of_one_frequency_has_its_wavenumber(command):
    flags = ["--group", "f_hz", "--group", "snapshot", "--speed", SPEED]
    groups = command.json("fit", "-", *flags, input=format_csv(HEADER, make_long_rows()))["groups"]
    wavenumbers = [group["wavenumber"][0] for group in groups]
    assert_allclose(wavenumbers, 2 * np.pi * FREQUENCIES.repeat(2) / SPEED)
    assert_allclose([parse_wave_table(group, "amplitude") for group in groups], [[2, 1]] * 6)


def test_predict_writes_a_long_table(command, tmp_path):
    rows = make_long_rows()
    command("fit", "-", "-o", "m", input=format_csv(HEADER, rows))
    again = command("predict", "m", "-", input=format_csv(HEADER, rows)).stdout
    assert again.startswith(HEADER + "\n")
    assert_allclose(np.loadtxt(io.StringIO(again), delimiter=",", skiprows=1), rows, atol=1e-8)

    flags = ["--stderr", "--gradient"]
    table = read_csv(command("predict", "m", "-", *flags, input="x,y\n0.1,0.2\n").stdout)
    assert_allclose(table["f_hz"], FREQUENCIES.repeat(2))
    model, point = spanfit.load(tmp_path / "m"), [[0.1, 0.2]]
    field, errors = model.predict(point, return_std=True)
    slopes = model.gradient(point)[0]
    for name, expected in [("", field[0]), ("_stderr", errors[0]), ("_dy", slopes[:, 1])]:
        assert_allclose(table["re" + name] + 1j * table["im" + name], expected)
    message = command.error("predict", "m", "-", input="f_hz,x,y\n401,0,0\n")
    assert "line 2: the model was not fitted at this f_hz" in message


SMALL = "f_hz,x,value\n1,0,5\n2,0,6\n1,1,7\n"


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (SMALL, [], "there is no value for f_hz=2 at x=1"),
        (
            SMALL + "2,0,8\n",
            [],
            "line 5: f_hz=2 at x=0 was given before, at standard input, line 3",
        ),
        (SMALL + "0,0,8\n", [], "--drop 'f_hz=:0'"),
        (SMALL + "2,1,8\n", ["-k", 3], "give --speed"),
        (SMALL, ["--drop", "x=4"], "--drop x=4 matches no row"),
        (SMALL, ["--keep", "x"], "expected COLUMN=NUMBER"),
        (SMALL, ["--group", "site"], "--group: no column is called 'site'"),
        (SMALL.replace("f_hz", "freq (rad/s)"), [], "must be in Hz"),
        ("f_hz,x,value,sigma\n1,0,5,1\n2,0,6,2\n", [], "line 3: a point has one weight"),
        ("x,value\n0,1\n1,2\n", ["--speed", 343], "--speed needs frequencies"),
    ],
)
def test_bad_long_tables(command, table, flags, message):
    assert message in command.error("fit", "-", "-o", "m", *flags, input=table)
