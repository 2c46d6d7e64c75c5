"""Converts sampled functions from the shapes that users pass to the layout of the library."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_numbers
from ._core import Error

Floats: TypeAlias = NDArray[np.float64]
Offsets: TypeAlias = NDArray[np.int64]
#: An array, or a list with an array for each function.
FunctionsLike: TypeAlias = ArrayLike | list[Any] | tuple[Any, ...]


class Functions(NamedTuple):
    """The fields of `spanfit::Functions`, as `python/functions.h` takes them."""

    x: Floats
    values: Floats
    offsets: Offsets | None
    weight: Floats | None


@dataclass(frozen=True)
class Space:
    """The input dimension and output shape of the functions that a model was fitted on."""

    dim: int
    outputs: int
    output_axis: bool  # The values had an axis of outputs, even if it had one entry.

    @property
    def output_shape(self) -> tuple[int, ...]:
        return (self.outputs,) if self.output_axis or self.outputs > 1 else ()


@dataclass(frozen=True)
class FunctionSet:
    arrays: Functions
    space: Space
    count: int
    single: bool  # One function was given, with no axis of functions.


@dataclass(frozen=True)
class Points:
    """One grid for all functions, or the points of one function after another."""

    x: Floats  # (points, dim)
    offsets: Offsets | None = None
    ragged: bool = False

    def unflatten(self, values: Floats, space: Space, *, single: bool = False) -> Any:
        """Give decoded values the axes (count, points[, q]), or split them into a list."""
        if self.offsets is None:
            shape = (len(values), len(self.x))
        elif self.ragged:
            flat, bounds = values.reshape(-1, *space.output_shape), self.offsets.tolist()
            return [flat[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
        else:
            shape = (len(self.offsets) - 1, int(self.offsets[1]))
        values = values.reshape(*shape, *space.output_shape)
        return values[0] if single else values


def as_grid(x: ArrayLike, dim: int | None, name: str = "x") -> Floats:
    """Return (points, dim)."""
    grid = as_numbers(name, x, real=True)
    if grid.ndim <= 1 and dim in (None, 1):
        return grid.reshape(-1, 1)
    if grid.ndim != 2 or dim not in (None, grid.shape[1]):
        raise Error(f"{name} must have the shape (points, {dim or 'dim'}), not {grid.shape}")
    return grid


def as_points(x: FunctionsLike, count: int, dim: int, name: str = "x") -> Points:
    """Return the evaluation points of `count` functions. In 1D, (points, 1) is one grid."""
    offsets = _find_ragged_offsets(x)
    if offsets is not None:
        points = Points(
            as_grid(_concatenate_parts(name, x), dim, f"each of {name}"), offsets, ragged=True
        )
    else:
        array = as_numbers(name, x, real=True)
        if array.ndim < 2 or (array.ndim == 2 and (dim > 1 or array.shape[1] == 1)):
            return Points(as_grid(array, dim, name))
        points = _as_per_function_points(array, dim, name)
    assert points.offsets is not None
    if len(points.offsets) != count + 1:
        raise Error(f"{name} has points for {len(points.offsets) - 1} functions, not for {count}")
    return points


def as_functions(
    x: FunctionsLike,
    functions: FunctionsLike,
    sample_weight: FunctionsLike | None = None,
    space: Space | None = None,
    names: tuple[str, str] = ("x", "functions"),
) -> FunctionSet:
    """Arrays of float64 are not copied. With a fitted `space`, a single function is allowed."""
    dim = space.dim if space else None
    value_offsets = _find_ragged_offsets(functions)
    if value_offsets is not None or _find_ragged_offsets(x) is not None:
        offsets = _check_equal_offsets(
            _compute_offsets(x),
            _compute_offsets(functions) if value_offsets is None else value_offsets,
            names,
        )
        grid = as_grid(_concatenate_parts(names[0], x), dim, f"each of {names[0]}")
        points, single = Points(grid, offsets, ragged=True), False
        values = _concatenate_parts(names[1], functions)
        count, output_shape = len(offsets) - 1, values.shape[1:]
        if values.ndim > 2:
            raise Error(f"each of {names[1]} must have the shape (points,) or (points, q)")
    else:
        values, single = _as_rectangular_values(names[1], functions, space)
        points = _infer_points(as_numbers(names[0], x, real=True), values.shape, dim, names)
        count, output_shape = len(values), values.shape[2:]

    inferred = Space(points.x.shape[1], output_shape[0] if output_shape else 1, bool(output_shape))
    if space and inferred.outputs != space.outputs:
        raise Error(
            f"{names[1]} has {inferred.outputs} output(s), but the model has {space.outputs}"
        )
    if values.size == 0:
        raise Error(f"{names[1]} is empty")
    points, weight = _attach_weights(points, sample_weight, count)
    flat = values.reshape((count, -1) if points.offsets is None else (-1, inferred.outputs))
    return FunctionSet(Functions(points.x, flat, points.offsets, weight), inferred, count, single)


def _compute_offsets(parts: Any) -> Offsets | None:
    """Return the start of each part in their concatenation, or None if one has no length."""
    try:
        return np.cumsum([0, *map(len, parts)], dtype=np.int64)
    except TypeError:
        return None


def _find_ragged_offsets(value: Any) -> Offsets | None:
    """Return the offsets of a list of arrays of different lengths, and otherwise None."""
    if not isinstance(value, list | tuple) and getattr(value, "dtype", None) != np.object_:
        return None
    offsets = _compute_offsets(value)
    return (
        offsets if offsets is not None and len(offsets) > 2 and np.diff(offsets, 2).any() else None
    )


def _check_equal_offsets(
    x_offsets: Offsets | None, value_offsets: Offsets | None, names: tuple[str, str]
) -> Offsets:
    if x_offsets is None or value_offsets is None or len(x_offsets) != len(value_offsets):
        raise Error(
            f"where lengths differ, {names[0]} and {names[1]} must each be a list with one array "
            "for each function"
        )
    points, values = np.diff(x_offsets), np.diff(value_offsets)
    for f in np.flatnonzero(points != values):
        raise Error(
            f"function {f} has {points[f]} points in {names[0]} but {values[f]} in {names[1]}"
        )
    return x_offsets


def _fill_masked(values: Any) -> Any:
    return values.astype(np.result_type(values, 1.0)).filled(np.nan)


def _concatenate_parts(name: str, parts: Any) -> Floats:
    parts = list(parts)  # NumPy would index a pandas Series by its labels.
    if np.ma.MaskedArray in set(map(type, parts)):
        parts = [_fill_masked(np.ma.asarray(part)) for part in parts]
    try:
        joined = np.concatenate(parts)
    except (TypeError, ValueError) as error:
        shapes = [as_numbers(f"function {f} of {name}", part).shape for f, part in enumerate(parts)]
        for f, shape in enumerate(shapes):
            if shape[1:] != shapes[0][1:]:
                raise Error(
                    f"function {f} of {name} has the shape {shape}, but function 0 has {shapes[0]}"
                ) from None
        raise Error(f"{name} must be a list of arrays of numbers: {error}") from error
    return as_numbers(name, joined, real=True)


def _as_rectangular_values(name: str, value: Any, space: Space | None) -> tuple[Floats, bool]:
    """Return (count, points[, q]), and whether the axis of functions had to be added."""
    if isinstance(value, list | tuple) and np.ma.MaskedArray in set(map(type, value)):
        value = _concatenate_parts(name, [np.ma.asarray(part)[np.newaxis] for part in value])
    values = as_numbers(name, _fill_masked(value) if np.ma.is_masked(value) else value, real=True)
    if space and (
        values.ndim == 1 or (values.ndim == 2 and values.shape[1:] == space.output_shape)
    ):
        return values[np.newaxis], True
    if values.ndim not in (2, 3):
        raise Error(
            f"{name} must have the shape (count, points) or (count, points, q), not {values.shape}"
        )
    return values, False


def _as_per_function_points(x: Floats, dim: int | None, name: str) -> Points:
    x_dim = x.shape[2] if x.ndim == 3 else 1
    if x.ndim > 3 or dim not in (None, x_dim) or len(x) == 0:
        raise Error(f"{name} must have the shape (count, points, {dim or 'dim'}), not {x.shape}")
    count, point_count = x.shape[:2]
    return Points(
        x.reshape(count * point_count, x_dim), np.arange(count + 1, dtype=np.int64) * point_count
    )


def _infer_points(
    x: Floats, shape: tuple[int, ...], dim: int | None, names: tuple[str, str]
) -> Points:
    """Distinguish a shared grid from per-function points, by the shape of the values."""
    can_be_shared = x.ndim in (1, 2) and len(x) == shape[1]
    can_be_per_function = x.shape[:2] == shape[:2]
    if can_be_shared and can_be_per_function and len(x) > 1:
        if dim is None:
            raise Error(
                f"{names[0]} of shape {x.shape} is ambiguous: one grid in {len(x)} dimensions, or "
                f"{len(x)} points on a line for each function. For the latter pass "
                f"{names[0]}[..., None]; for the former, repeat the grid for each function"
            )
        can_be_shared = dim > 1
    if can_be_shared:
        return Points(as_grid(x, dim, names[0]))
    if can_be_per_function:
        return _as_per_function_points(x, dim, names[0])
    raise Error(
        f"{names[1]} has {shape[0]} function(s) of {shape[1]} points, so {names[0]} must have "
        f"the shape ({shape[1]}[, dim]) or ({shape[0]}, {shape[1]}[, dim]), not {x.shape}"
    )


def _attach_weights(points: Points, value: Any, count: int) -> tuple[Points, Floats | None]:
    """Per-function weights convert a shared grid to per-function points."""
    if value is None:
        return points, None
    if points.ragged:
        _check_equal_offsets(points.offsets, _compute_offsets(value), ("x", "sample_weight"))
        weight = _concatenate_parts("sample_weight", value)
        if weight.ndim != 1:
            raise Error("each of sample_weight must have the shape (points,)")
        return points, weight[:, np.newaxis]
    point_count = len(points.x) if points.offsets is None else len(points.x) // count
    weight = as_numbers("sample_weight", value, real=True)
    if weight.shape not in ((point_count,), (count, point_count)):
        raise Error(
            f"sample_weight must have the shape ({point_count},) or ({count}, {point_count}), "
            f"not {weight.shape}"
        )
    if points.offsets is None and weight.ndim == 2:
        points = _as_per_function_points(
            np.broadcast_to(points.x, (count, *points.x.shape)), None, "x"
        )
    if points.offsets is not None:
        weight = np.broadcast_to(weight, (count, point_count))
    return points, weight.reshape(-1, 1)
