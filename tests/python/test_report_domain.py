"""Without samples, a report draws an encoder's basis over the range of its training points."""

import re

import numpy as np
import pytest

import spanfit


def get_x_ticks(html):
    """The values of the ticks on the horizontal axis of the first figure."""
    figure = html.split("<figure")[1]
    labels = re.findall(r"text-anchor='middle'>(−?[\d.]+)<", figure)
    return [float(label.replace("−", "-")) for label in labels]


@pytest.mark.parametrize("training", ["solve", "adam"])
@pytest.mark.parametrize("has_constant_axis", [False, True])
def test_the_basis_is_drawn_over_the_training_range(training, has_constant_axis):
    t = np.linspace(100, 200, 40)
    x = np.c_[t, np.full_like(t, 7.0)] if has_constant_axis else t
    functions = np.random.default_rng(0).normal(size=(12, 2)) @ [t / 100, (t / 100) ** 2]
    encoder = spanfit.FunctionEncoder(2, training=training, epochs=2).fit(x, functions)
    ticks = get_x_ticks(encoder.draw().html)
    assert (min(ticks), max(ticks)) == (100, 200)
