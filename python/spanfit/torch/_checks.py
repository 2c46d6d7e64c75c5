"""Validation of tensor arguments."""

from numbers import Integral
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from .._core import Error

Array = NDArray[Any]
Data = Tensor | ArrayLike
PRECISIONS = (torch.float32, torch.float64)


def get_real_dtype(tensor: Tensor) -> torch.dtype:
    return tensor.real.dtype if tensor.is_complex() else tensor.dtype


def require_tensor(name: str, value: object) -> None:
    if not isinstance(value, Tensor):
        raise Error(f"{name} must be a torch.Tensor, not {type(value).__name__}")


def require_like(name: str, value: Tensor, owner: str, like: Tensor, *, real: bool = False) -> None:
    """Require the device and precision of `like`, which belongs to `owner`."""
    require_tensor(name, value)
    if value.device != like.device:
        raise Error(f"{name} must be on {like.device}, as {owner} is, not on {value.device}")
    if (value.dtype if real else get_real_dtype(value)) != get_real_dtype(like):
        kind = "" if real else " or its complex type"
        raise Error(
            f"{name} must be {get_real_dtype(like)}{kind}, as {owner} is, not {value.dtype}"
        )


def require_points(x: Tensor, dim: int, owner: str, like: Tensor) -> None:
    require_like("x", x, owner, like, real=True)
    if x.ndim == 0 or x.shape[-1] != dim:
        raise Error(f"x must have the shape (..., {dim}), not {tuple(x.shape)}")


def require_count(name: str, value: object, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise Error(f"{name} must be an integer of at least {minimum}, not {value!r}")


def to_numpy(value: Data) -> Array:
    return value.numpy(force=True) if isinstance(value, Tensor) else np.asarray(value)


def require_axes(x: Tensor, axes: tuple[int, ...]) -> None:
    require_tensor("x", x)
    if x.ndim == 0 or not x.is_floating_point():
        raise Error(f"x must be real points, (..., dim), not {x.dtype} of shape {tuple(x.shape)}")
    if not all(isinstance(axis, Integral) and 0 <= axis < x.shape[-1] for axis in axes):
        raise Error(f"axes must be integers from 0 to {x.shape[-1] - 1}, not {axes}")
