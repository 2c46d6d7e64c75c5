"""Fits a user-defined separable model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_matrix, as_numbers, as_weights, match_y_axes, take_real_if
from ._core import Error
from ._estimator import Summary
from ._user_model import Function, Jacobian, UserModel, as_basis


@dataclass(eq=False)
class SeparableFit:
    """The result of `fit_separable`. Given lists of data sets, the last three arrays are lists.

    Attributes
    ----------
    theta, theta_stderr, theta_covariance
        (p,), (p,) and (p, p). A fixed parameter has no error.
    coef, coef_stderr
        (m,) for y of one axis, else (m, columns). A complex error holds that of each part.
    covariance
        Of theta, coef.real and, if complex, coef.imag together. None if y has several columns.
    summary
        `stop_reason`, `converged`, `cost`, `noise_level`, `undetermined`, `notes` and more.
    """

    theta: NDArray[np.float64]
    theta_stderr: NDArray[np.float64]
    theta_covariance: NDArray[np.float64] = field(repr=False)
    coef: Any
    coef_stderr: Any
    covariance: Any = field(repr=False)
    summary: Summary
    basis: Function = field(repr=False)
    offset: Function | None = field(repr=False)

    def predict(self, x: Any, data_set: int | None = None) -> NDArray[Any]:
        """Return the model at x. After a fit to lists, `data_set` selects the coefficients."""
        if isinstance(self.coef, list) == (data_set is None):
            raise Error("give data_set if, and only if, the fit was to lists of data sets")
        coef = self.coef if data_set is None else self.coef[data_set]
        points = _as_points(x)
        values: NDArray[Any] = as_basis(self.basis(points, self.theta.copy())) @ coef
        if self.offset:
            values = (values.T + np.asarray(self.offset(points, self.theta.copy()))).T
        return values


def fit_separable(
    basis: Function,
    theta0: ArrayLike,
    x: Any,
    y: Any,
    jacobian: Jacobian | None = None,
    bounds: Any = None,
    *,
    fixed: ArrayLike | None = None,
    offset: Function | None = None,
    offset_jacobian: Function | None = None,
    sample_weight: Any = None,
    ridge: float = 0.0,
    absolute_sigma: bool = False,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    restarts: int | None = None,
    threads: int | None = None,
    verbose: bool = False,
) -> SeparableFit:
    """Fit y ≈ basis(x, theta) @ coef + offset(x, theta). Only theta needs initial values.

    Parameters
    ----------
    basis
        `basis(x, theta)` returns (n, m), real or complex. A NaN rejects a trial step.
    theta0
        The initial values of the p real parameters.
    x, y
        x is whatever `basis` takes. y is (n,), or (n, columns) for data sets that share x.
        Data sets with their own x are a list of x and a list of NumPy arrays y.
    jacobian
        `jacobian(x, theta)` returns (n, m, p), or (p, n, m), or a dict from (function, parameter)
        to each derivative that is not zero, or (n, m) if function j depends on theta[j] alone.
        None: finite differences.
    bounds
        (lower, upper), each a number or one for each parameter, as in SciPy's `curve_fit`.
    fixed
        The parameters that stay at theta0: their indices, or one flag for each.
    offset, offset_jacobian
        A term without a coefficient, (n,), and its derivatives, (n, p), if `jacobian` is given.
    sample_weight
        (n,), in proportion to 1 / variance; for lists of data sets, a list.
    ridge
        The penalty on squared coefficients.
    absolute_sigma
        The weights are exactly 1 / variance, so the residual does not scale the errors.
    tolerance
        Converged once theta is within about this many standard errors of the optimum.
    max_iterations
        The maximum number of trial steps from one initial point.
    restarts
        The number of restarts from perturbations of theta0. None: up to 12, while the fit has not
        converged or a parameter is undetermined.
    threads
        For the linear algebra. The user's functions run on the calling thread.
    verbose
        Whether to write the decision log to `sys.stderr`.
    """
    start = np.atleast_1d(as_numbers("theta0", theta0, real=True))
    if start.ndim != 1:
        raise Error(f"theta0 must have one axis, not the shape {start.shape}")
    is_list = _is_list(y) and len(y) > 0 and all(np.ndim(item) and not _is_list(item) for item in y)
    is_list = is_list and _is_list(x)
    if not is_list:
        x, y, sample_weight = [x], [y], [sample_weight]
    weights = [None] * len(y) if sample_weight is None else sample_weight
    if not len(x) == len(y) == len(weights):
        raise Error(f"y lists {len(y)} data sets, so x and any sample_weight must list as many")
    values = [as_numbers("y", item) for item in y]
    matrices = [as_matrix("y", item) for item in values]
    data = [
        (item, as_weights("sample_weight", weight, len(item)))
        for item, weight in zip(matrices, weights, strict=True)
    ]
    options = _convert_bounds(bounds, start.size) | {
        "fixed": _convert_fixed(fixed, start.size),
        "ridge": ridge,
        "absolute_sigma": bool(absolute_sigma),
        "tolerance": tolerance,
        "max_iterations": max_iterations,
        "restarts": restarts,
        "threads": threads,
        "verbose": verbose,
    }
    # Overflow at a trial point only rejects the step, so NumPy should not warn about it.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        points = [_as_points(item) for item in x]
        row_counts = [len(matrix) for matrix in matrices]
        model = UserModel(basis, jacobian, offset, offset_jacobian, points, row_counts, start)
        fit = (_core.fit_separable_complex if model.is_complex else _core.fit_separable_real)(
            model.generate_basis,
            model.generate_jacobian if jacobian else None,
            model.n_basis,
            offset is not None,
            model.list_nonzero_derivatives(),
            start.tolist(),
            data,
            options,
        )

    def reshape_results(name: str) -> list[NDArray[Any]]:
        return [
            match_y_axes(
                take_real_if(np.isrealobj(item) and not model.is_complex, result[name]),
                column_axis=item.ndim == 2,
            )
            for item, result in zip(values, fit["data_sets"], strict=True)
        ]

    covariances = [
        item["covariance"] if item["covariance"].size else None for item in fit["data_sets"]
    ]
    selection: Any = slice(None) if is_list else 0
    return SeparableFit(
        theta=np.array(fit["theta"]),
        theta_stderr=np.array(fit["theta_stderr"]),
        theta_covariance=fit["theta_covariance"],
        coef=reshape_results("coef")[selection],
        coef_stderr=reshape_results("coef_stderr")[selection],
        covariance=covariances[selection],
        summary=Summary(fit["summary"]),
        basis=basis,
        offset=offset,
    )


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _as_points(x: Any) -> Any:
    """Lists and pandas objects become arrays, so that they broadcast. Others are unchanged."""
    if not (_is_list(x) or (hasattr(x, "to_numpy") and np.ndim(x) == 1)):
        return x
    try:
        return as_numbers("x", x)
    except Error:
        return x


def _convert_bounds(bounds: Any, count: int) -> dict[str, Any]:
    if bounds is None:
        return {}
    sides = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
    message = f"bounds must be (lower, upper), each a number or {count} of them"
    if not hasattr(sides, "__len__") or len(sides) != 2:
        raise Error(message)
    limits = {}
    for name, side, default in zip(("lower", "upper"), sides, (-np.inf, np.inf), strict=True):
        entries = [default if entry is None else entry for entry in np.atleast_1d(side)]
        numbers = as_numbers("bounds", entries, real=True)
        if numbers.shape not in ((1,), (count,)):
            raise Error(message)
        limits[name] = np.broadcast_to(numbers, count).tolist()
    return limits


def _convert_fixed(fixed: ArrayLike | None, count: int) -> list[bool]:
    entries = np.atleast_1d([] if fixed is None else fixed)
    if entries.dtype == bool and entries.shape == (count,):
        return [bool(flag) for flag in entries]
    are_indices = entries.ndim == 1 and entries.dtype.kind in "iu"
    if entries.size and not (are_indices and -count <= entries.min() and entries.max() < count):
        raise Error(f"fixed must hold indices below {count}, or {count} flags")
    return [k in entries or k - count in entries for k in range(count)]
