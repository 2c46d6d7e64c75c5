"""`verbose` writes the decision log of encoders, operators and separable fits to sys.stderr."""

import numpy as np
import pytest

import spanfit

GRID = np.linspace(0, 1, 30)
FAMILY = np.exp(-10 * (GRID - np.linspace(0, 1, 25)[:, None]) ** 2)


def fit_encoder(**options):
    return spanfit.FunctionEncoder(3, **options).fit(GRID, FAMILY).basis(GRID)


def fit_operator(**options):
    return spanfit.Operator(3, "linear", **options).fit(GRID, FAMILY, GRID, FAMILY**2).matrix_


def fit_operator_on_grids(**options):
    model = spanfit.OperatorOnGrids(spanfit.Operator(3, "linear"), GRID, GRID, **options)
    return model.fit(FAMILY, FAMILY**2).predict(FAMILY)


def fit_decay(**options):
    return spanfit.fit_separable(lambda t, k: np.exp(-k * t), [1], GRID, FAMILY[0], **options).theta


@pytest.mark.parametrize(
    ("fit", "expected_step"),
    [
        (fit_encoder, "try_width:"),
        (fit_operator, "linear_map:"),
        (fit_operator_on_grids, "linear_map:"),
        (fit_decay, "stop:"),
    ],
)
def test_verbose_logs_without_changing_the_result(fit, expected_step, capsys):
    expected = fit()
    assert capsys.readouterr() == ("", "")
    np.testing.assert_array_equal(fit(verbose=True), expected)
    output = capsys.readouterr()
    assert expected_step in output.err and "threshold" in output.err
    assert output.out == ""
