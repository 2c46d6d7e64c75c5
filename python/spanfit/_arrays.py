"""Converts array-like arguments to the arrays that the library reads."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Error

_FLOAT = np.dtype(np.float64)


def as_numbers(name: str, value: ArrayLike, *, real: bool = False) -> NDArray[Any]:
    """Return float64 or complex128 of the same shape, with no copy if it is that already."""
    if type(value) is np.ndarray and value.dtype == _FLOAT and value.flags.aligned:
        return value
    if np.ma.is_masked(value):
        raise Error(f"{name} has masked entries; remove those samples")
    try:
        array = np.asarray(value)
        if array.dtype == object:
            if hasattr(value, "isna"):  # pandas, whose missing value is not a number.
                array = np.where(value.isna(), np.nan, array)
            array = np.array(array.tolist())
    except (TypeError, ValueError) as error:
        raise Error(f"{name} must be an array of numbers: {error}") from error
    if array.dtype.kind not in "biufc":
        raise Error(f"{name} must hold numbers, not {array.dtype}")
    if real and array.dtype.kind == "c":
        raise Error(f"{name} must be real")
    array = array.astype(np.complex128 if array.dtype.kind == "c" else _FLOAT, copy=False)
    # The library counts strides in elements, which a field of a record array may not allow.
    has_element_strides = array.flags.aligned and not any(s % array.itemsize for s in array.strides)
    return array if has_element_strides else array.copy()


def as_matrix(name: str, value: ArrayLike, *, real: bool = False) -> NDArray[Any]:
    """Return an array of shape (n, columns); one axis becomes one column."""
    array = as_numbers(name, value, real=real)
    if array.ndim not in (1, 2):
        raise Error(f"{name} must have one or two axes, not the shape {array.shape}")
    return array[:, np.newaxis] if array.ndim == 1 else array


def as_weights(name: str, value: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    """Return a column of weights. The shape is checked here, since C++ reads empty as absent."""
    if value is None:
        return None
    weights = as_matrix(name, value, real=True)
    if weights.shape != (rows, 1):
        raise Error(f"{name} must have the shape ({rows},), not {np.shape(value)}")
    return weights


def match_y_axes(array: NDArray[Any], *, column_axis: bool) -> NDArray[Any]:
    """Drop the column axis if y was one-dimensional."""
    return array if column_axis or array.shape[1] != 1 else array[:, 0]


def take_real_if(is_real: bool, array: NDArray[Any]) -> NDArray[Any]:
    return array.real.copy() if is_real else array
