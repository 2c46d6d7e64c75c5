"""Models that a released version saved load, and predict the same values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spanfit

EVALUATORS = {
    "waves": lambda model, x: model.predict(x[:, 0]),
    "diffuse": lambda model, x: model.predict(x),
    "cells": lambda model, x: model.predict(x),
    "source": lambda model, x: model.predict(x),
    "encoder": lambda model, x: model.basis(x[:, 0]),
    "operator": lambda model, x: model.predict(x[:, 0], np.sin(3 * x[:, 0]), x[:, 0]),
}


@pytest.mark.parametrize("name", EVALUATORS)
def test_format_1(name, data_dir):
    directory = data_dir.parent / "released"
    expected = np.load(directory / "expected.npz")
    actual = EVALUATORS[name](spanfit.load(directory / f"{name}.spanfit"), expected["x"])
    assert_allclose(actual, expected[name], rtol=0, atol=1e-9 * np.nanmax(abs(expected[name])))
