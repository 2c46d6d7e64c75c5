"""Measured data, with default options."""

import numpy as np
import pytest
from support import arrays
from support.arrays import read_records

import spanfit


def test_the_command_lists_the_main_tides(data_dir, command):
    listing = command("fit", data_dir / "tide_honolulu.csv").stdout.splitlines()
    rows = [line.split() for line in listing]
    listed = np.array(
        [float(row[1]) for row in rows if len(row) > 4 and row[0].isdigit() and row[1] != "waves"]
    )
    reference = read_records(data_dir / "tide_constituents.csv")
    for name in ("M2", "K1", "O1", "S2", "P1", "N2"):
        frequency = reference["freq_cph"][reference["name"] == name]
        assert np.abs(listed - frequency).min() < 1e-5, name


def test_eight_waves_explain_the_lattice_image(data_dir):
    image = read_records(data_dir / "lattice_image.csv")
    x = np.column_stack([image["x"], image["y"]])
    model = spanfit.PlaneWaves(n_waves=8).fit(x, image["value"])
    assert model.n_waves_ == 8
    assert model.score(x, image["value"]) >= 0.95
    assert model.summary_.explained_variance == pytest.approx(model.score(x, image["value"]))


def test_loudspeaker_azimuths(data_dir):
    assert arrays.measure_loudspeaker_errors(data_dir).max() < 4


def test_every_source_is_near_one_of_the_four_strongest_waves(data_dir):
    assert arrays.measure_planar_errors(data_dir).max() < 2.5


def test_infrasound_direction_and_speed(data_dir):
    back_azimuth, speed = arrays.fit_infrasound(data_dir)
    assert back_azimuth == pytest.approx(-41.84, abs=1.5)
    assert speed == pytest.approx(370.97, rel=0.03)


@pytest.mark.parametrize("frequency", [250, 500, 1000, 2000])
def test_a_reverberant_room_is_predicted_as_well_as_by_a_kernel(data_dir, frequency):
    ours, kernel = arrays.measure_room_errors(data_dir, frequency)
    assert ours <= kernel + 0.5
