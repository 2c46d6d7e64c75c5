"""Linear differential equations, in a form that both PyTorch and the C++ engine can read."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import torch
from torch import Tensor

from .._core import Error
from ._checks import Array, require_axes, require_like, to_numpy
from ._derivatives import Field, derivative

Coefficient = Tensor | complex


@dataclass(frozen=True, eq=False)
class Equation:
    """Σ coefficient · derivative of u = values, at points x of shape (n, dim).

    `terms` maps axes to coefficients: {(): k**2, (0, 0): 1, (1, 1): 1} is the Helmholtz operator,
    and the default is u itself. Coefficients, values and the weight are numbers or (n,).
    """

    x: Tensor
    values: Coefficient = 0.0
    terms: Mapping[tuple[int, ...], Coefficient] | None = None
    weight: Tensor | float = 1.0

    def __post_init__(self) -> None:
        require_axes(self.x, ())
        if self.x.ndim != 2 or len(self.x) == 0:
            raise Error(f"x must have the shape (n, dim), not {tuple(self.x.shape)}")
        if not self._terms or not all(isinstance(axes, tuple) for axes in self._terms):
            raise Error("terms must map tuples of axes to coefficients, as {(0, 0): 1.0} does")
        for axes in self._terms:
            require_axes(self.x, axes)
        named = {f"the coefficient of {axes}": factor for axes, factor in self._terms.items()}
        for name, value in (named | {"values": self.values, "weight": self.weight}).items():
            if not isinstance(value, int | float | complex):
                require_like(name, value, "x", self.x)
                if value.shape not in ((), self.x.shape[:1]):
                    shape = tuple(value.shape)
                    raise Error(f"{name} must be a number or ({len(self.x)},), not {shape}")
        if not bool((self._broadcast(self.weight) >= 0).all()):
            raise Error("weight must not be negative")

    def block(self, features: Field) -> tuple[Tensor, Tensor, Tensor]:
        """Return the operator applied to these features, the values and the weights."""
        parts = [
            self._broadcast(factor)[:, None] * derivative(features, self.x, *axes)
            for axes, factor in self._terms.items()
        ]
        return sum(parts[1:], parts[0]), self._broadcast(self.values), self._broadcast(self.weight)

    def to_engine_rows(self) -> tuple[Array, Array, Array]:
        """Return the points, and the weighted factors and values, as the engine takes them."""
        all_axes = range(self.x.shape[1])
        order = [t for n in range(3) for t in combinations_with_replacement(all_axes, n)]
        factors = np.zeros((len(self.x), len(order)), complex)
        for axes, factor in self._terms.items():
            if len(axes) > 2:
                raise Error(f"adaptation supports derivatives up to the second, not {axes}")
            factors[:, order.index(tuple(sorted(axes)))] += to_numpy(self._broadcast(factor))
        sqrt_weight = np.sqrt(to_numpy(self._broadcast(self.weight)))[:, np.newaxis]
        values = to_numpy(self._broadcast(self.values))[:, np.newaxis].astype(complex)
        return to_numpy(self.x).astype(float), sqrt_weight * factors, sqrt_weight * values

    @property
    def _terms(self) -> Mapping[tuple[int, ...], Coefficient]:
        return {(): 1.0} if self.terms is None else self.terms

    def _broadcast(self, value: Coefficient) -> Tensor:
        return torch.ones_like(self.x[:, 0]) * value
