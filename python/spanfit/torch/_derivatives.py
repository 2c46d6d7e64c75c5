"""Derivatives of every output of a module with respect to its input, for differential equations.

The module must treat points independently, which excludes batch normalisation. The results are
differentiable with respect to its parameters.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from ._checks import require_axes

Field = Callable[[Tensor], Tensor]


class Analytic(nn.Module):
    """A module with closed-form derivatives."""

    @abstractmethod
    def derivative(self, x: Tensor, *axes: int) -> Tensor: ...

    @abstractmethod
    def laplacian(self, x: Tensor) -> Tensor: ...


def derivative(field: Field, x: Tensor, *axes: int) -> Tensor:
    """Return field(x), differentiated once along each of these axes of x, which is (..., dim)."""
    if isinstance(field, Analytic):
        return field.derivative(x, *axes)
    require_axes(x, axes)
    for axis in axes:
        field = partial(_differentiate_along, field, axis)
    return field(x)


def gradient(field: Field, x: Tensor) -> Tensor:
    """Return the axes of field(x), and then one for the coordinates."""
    require_axes(x, ())
    return torch.stack([derivative(field, x, axis) for axis in range(x.shape[-1])], -1)


def laplacian(field: Field, x: Tensor) -> Tensor:
    """Return the Laplacian of each entry of field(x)."""
    if isinstance(field, Analytic):
        return field.laplacian(x)
    require_axes(x, ())
    return torch.stack([derivative(field, x, axis, axis) for axis in range(x.shape[-1])]).sum(0)


def _differentiate_along(field: Field, axis: int, x: Tensor) -> Tensor:
    # Forward mode gives every output in one pass.
    tangent = torch.zeros_like(x)
    tangent[..., axis] = 1
    result: Tensor = torch.func.jvp(field, (x.contiguous(),), (tangent,))[1]
    return result
