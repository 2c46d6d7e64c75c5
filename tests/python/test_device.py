"""The device option, in any build: a GPU gives the CPU's answer, and its absence is explained."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanfit

UNAVAILABLE = ("device is 'cuda', but spanfit was built without CUDA", "no CUDA device can be used")


def test_cuda_fits_or_reports_the_cause(tones):
    expected = spanfit.PlaneWaves(device="cpu").fit(*tones).wavevectors_
    try:
        model = spanfit.PlaneWaves(device="cuda").fit(*tones)
    except ValueError as error:
        assert any(reason in str(error) for reason in UNAVAILABLE)
    else:
        assert_allclose(model.wavevectors_, expected, rtol=1e-9)


def test_the_command_fits_or_reports_the_cause(command, tones):
    np.savetxt(command.directory / "tones.csv", np.c_[tones], delimiter=",", header="t,value")
    expected = command.json("fit", "tones.csv", "--device", "cpu")
    result = command("fit", "tones.csv", "--device", "cuda", "--json", check=False)
    if result.returncode == 0:
        assert len(json.loads(result.stdout)["waves"]) == len(expected["waves"]) == 2
    else:
        assert any(reason in result.stderr for reason in UNAVAILABLE)


def test_an_unknown_device_lists_the_choices(tones):
    with pytest.raises(ValueError, match="'gpu' is not one of cpu, cuda"):
        spanfit.PlaneWaves(device="gpu").fit(*tones)
