"""The linear half of variable projection, for a basis that the caller has evaluated."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_matrix, as_numbers, as_weights, match_y_axes, take_real_if


def ridge_solve(
    basis: ArrayLike, y: ArrayLike, weight: ArrayLike | None = None, ridge: float = 0.0
) -> NDArray[Any]:
    """Return the c that minimises ‖W^½ (Bc - y)‖² + ridge·‖c‖².

    `basis` is (n, functions), and `y` is (n,) or (n, columns). The result is (functions,) or
    (functions, columns), and is real if both are.
    """
    functions = as_matrix("basis", basis)
    values = as_numbers("y", y)
    weights = as_weights("weight", weight, len(functions))
    coef = _core.ridge_solve(functions, as_matrix("y", values), weights, ridge)
    is_real = np.isrealobj(functions) and np.isrealobj(values)
    return match_y_axes(take_real_if(is_real, coef), column_axis=values.ndim == 2)


def gram_spectrum(basis: ArrayLike, weight: ArrayLike | None = None) -> NDArray[np.float64]:
    """Return the eigenvalues, largest first, of B*WB with each function scaled to unit norm."""
    functions = as_matrix("basis", basis)
    return np.array(_core.gram_spectrum(functions, as_weights("weight", weight, len(functions))))
