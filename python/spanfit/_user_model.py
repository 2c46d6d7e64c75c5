"""Wraps the user's functions in generators of validated columns, which the library copies."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_numbers
from ._core import Error

Function = Callable[[Any, NDArray[np.float64]], ArrayLike]
Jacobian = Callable[[Any, NDArray[np.float64]], ArrayLike | Mapping[tuple[int, int], ArrayLike]]
#: (values, first_column, column_step): where the columns of `values` go in the library's matrix.
ColumnBlock = tuple[NDArray[Any], int, int]


def as_basis(result: ArrayLike) -> NDArray[Any]:
    """Return (n, functions); one axis is one function."""
    values = as_numbers("the result of basis", result)
    if values.ndim not in (1, 2):
        raise Error(f"basis must return the shape (n, functions), not {values.shape}")
    return values[:, np.newaxis] if values.ndim == 1 else values


@dataclass
class UserModel:
    """Infers the number of functions, their dtype and the jacobian's layout from one call."""

    basis: Function
    jacobian: Jacobian | None
    offset: Function | None
    offset_jacobian: Function | None
    points: list[Any]
    row_counts: list[int]
    theta0: NDArray[np.float64]

    def __post_init__(self) -> None:
        for name in ("basis", "jacobian", "offset", "offset_jacobian"):
            function = getattr(self, name)
            if not callable(function) and (function is not None or name == "basis"):
                raise Error(f"{name} must be a function of (x, theta)")
        if (self.offset_jacobian is None) != (self.offset is None or self.jacobian is None):
            raise Error("offset_jacobian goes with offset and jacobian: give all three, or omit it")
        x = self.points[0]
        first = as_basis(self.basis(x, self.theta0.copy()))
        self.n_basis: int = first.shape[1]
        self.is_complex = np.iscomplexobj(first) or (
            self.offset is not None and np.iscomplexobj(self.offset(x, self.theta0.copy()))
        )
        derivatives = self.jacobian(x, self.theta0.copy()) if self.jacobian else None
        self.keys = list(derivatives) if isinstance(derivatives, Mapping) else []
        for key in self.keys:
            is_pair = isinstance(key, tuple) and len(key) == 2
            if not (
                is_pair and key[0] in range(self.n_basis) and key[1] in range(self.theta0.size)
            ):
                raise Error(
                    f"the jacobian's key {key!r} must be (function, parameter), "
                    f"below {(self.n_basis, self.theta0.size)}"
                )

    def list_nonzero_derivatives(self) -> list[tuple[int, int]]:
        """Return the (function, parameter) of each jacobian column, or [] if it is dense."""
        offset_parameters = range(self.theta0.size if self.keys and self.offset else 0)
        offset_keys = [(self.n_basis, k) for k in offset_parameters]
        return [(int(j), int(k)) for j, k in self.keys] + offset_keys

    def generate_basis(self, data_set: int, theta: list[float]) -> Iterator[ColumnBlock]:
        x, n = self.points[data_set], self.row_counts[data_set]
        basis = as_basis(self.basis(x, np.array(theta)))
        yield self._validate("basis", basis, (n, self.n_basis)), 0, 1
        if self.offset:
            offset = as_numbers("the result of offset", self.offset(x, np.array(theta)))
            offset = offset if offset.ndim else np.full(n, offset)
            yield self._validate("offset", offset, (n,)), self.n_basis, 1

    def generate_jacobian(self, data_set: int, theta: list[float]) -> Iterator[ColumnBlock]:
        assert self.jacobian
        x, n = self.points[data_set], self.row_counts[data_set]
        derivatives = self.jacobian(x, np.array(theta))
        if isinstance(derivatives, Mapping) or self.keys:
            if not isinstance(derivatives, Mapping) or derivatives.keys() != set(self.keys):
                raise Error("jacobian must return the same keys at every theta")
            for column, key in enumerate(self.keys):
                name = f"jacobian[{key}]"
                values = as_numbers(f"the result of {name}", derivatives[key])
                yield self._validate(name, values, (n,)), column, 1
        else:
            yield from self._split_dense("jacobian", derivatives, n, self.n_basis, 0)
        if self.offset_jacobian:
            first_column = len(self.keys) or self.n_basis * len(theta)
            offset_derivatives = self.offset_jacobian(x, np.array(theta))
            yield from self._split_dense("offset_jacobian", offset_derivatives, n, 1, first_column)

    def _validate(self, name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
        """Check the shape and dtype, and return the values with two axes."""
        if values.shape != shape:
            hint = "; transpose it" if values.shape == shape[::-1] else ""
            raise Error(f"{name} must return the shape {shape}, not {values.shape}{hint}")
        if not self.is_complex and values.dtype.kind == "c":
            raise Error(f"{name} returned complex values, but the model was real at theta0")
        return values if values.ndim == 2 else values[:, np.newaxis]

    def _split_dense(
        self, name: str, result: ArrayLike, n: int, m: int, first_column: int
    ) -> list[ColumnBlock]:
        """Map ∂(function j) / ∂theta[k], for m functions, to the column first_column + j·p + k."""
        values, p = as_numbers(f"the result of {name}", result), self.theta0.size
        if values.shape == (n, m) and m == p:
            return [(self._validate(name, values, (n, m)), first_column, p + 1)]
        if values.shape == (n, m, p) or (
            min(m, p) == 1 and values.shape == ((n, m * p) if values.ndim == 2 else (n,) * (m * p))
        ):
            return [(self._validate(name, values.reshape(n, m * p), (n, m * p)), first_column, 1)]
        if values.shape == (p, n, m) or (m == 1 and values.shape == (p, n)):
            return [
                (self._validate(name, values[k].reshape(n, m), (n, m)), first_column + k, p)
                for k in range(p)
            ]
        raise Error(
            f"{name} must return the shape (samples, functions, parameters) = {(n, m, p)}, "
            f"or (parameters, samples, functions) = {(p, n, m)}, not {values.shape}"
        )
