"""`verbose` writes the decision log of a solve to sys.stderr."""

import numpy as np
import pytest

import spanfit

SQUARE = spanfit.Box([-1, -1], [1, 1])
BOUNDARY = spanfit.Dirichlet(lambda x: np.cos(2 * x[:, 0]))


@pytest.mark.parametrize(
    "solve",
    [
        lambda **options: spanfit.solve_helmholtz(SQUARE, 2.0, BOUNDARY, tol=1e-4, **options),
        lambda **options: spanfit.solve_pde(SQUARE, BOUNDARY, zeroth=4.0, tol=1e-4, **options),
    ],
)
def test_verbose_logs_without_changing_the_solution(solve, capsys):
    expected = solve()
    assert capsys.readouterr() == ("", "")
    assert solve(verbose=True).summary == expected.summary
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.startswith("choose_method: ")
    assert output.err.endswith("threshold 0.0001: converged\n")
