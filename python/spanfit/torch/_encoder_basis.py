"""A fitted function encoder, as a module."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .._core import Error
from ._checks import require_like, require_points
from ._solve import ridge_solve


class EncoderBasis(nn.Module):
    """The module of a `FunctionEncoder`, from `from_model`: (..., dim) to (...[, q], n_basis)."""

    centre: Tensor
    half_width: Tensor
    mean_output: nn.Parameter | None

    def __init__(self, fields: dict[str, Any], output_shape: tuple[int, ...]) -> None:
        super().__init__()
        self.output_shape = output_shape
        self.n_basis = len(fields["gram"])
        self.register_buffer("centre", _to_tensor(fields["centre"]))
        self.register_buffer("half_width", _to_tensor(fields["half_width"]))
        self.networks = nn.ModuleList(
            nn.Sequential(*map(_make_layer, network["layers"])) for network in fields["networks"]
        )
        self.output = nn.Parameter(_to_tensor(fields["output"]))
        mean = nn.Parameter(_to_tensor(fields["mean"])) if fields["mean"].size else None
        self.register_parameter("mean_output", mean)

    def forward(self, x: Tensor) -> Tensor:
        basis, _ = self._evaluate_basis(x)
        return basis.reshape(*x.shape[:-1], *self.output_shape, self.n_basis)

    def encode(
        self, x: Tensor, functions: Tensor, weight: Tensor | None = None, ridge: float = 0.0
    ) -> Tensor:
        """Return (..., n_basis) by least squares: functions (..., n[, q]) at x (..., n, dim)."""
        basis, mean = self._evaluate_basis(x)
        require_like("functions", functions, "the model", self.centre, real=True)
        shape = (*x.shape[-2:-1], *self.output_shape)
        if x.ndim < 2 or functions.shape[-len(shape) :] != shape:
            raise Error(
                "x must be (..., n, dim) and functions (..., n[, q]); "
                f"got {tuple(x.shape)} and {tuple(functions.shape)}"
            )
        values = (functions if self.output_shape else functions.unsqueeze(-1)) - mean
        if weight is not None:
            weight = weight.repeat_interleave(values.shape[-1], -1)
        column = values.flatten(-2).unsqueeze(-1)
        rows = basis.flatten(-3, -2)
        rows = rows[(None,) * (column.ndim - rows.ndim)]
        return ridge_solve(rows, column, weight, ridge).squeeze(-1)

    def decode(self, coef: Tensor, x: Tensor) -> Tensor:
        """Return (..., n[, q]), from coef (..., n_basis) and x (..., n, dim)."""
        basis, mean = self._evaluate_basis(x)
        require_like("coef", coef, "the model", self.centre, real=True)
        if x.ndim < 2 or coef.shape[-1:] != (self.n_basis,):
            raise Error(
                f"coef must be (..., {self.n_basis}) and x (..., n, dim); "
                f"got {tuple(coef.shape)} and {tuple(x.shape)}"
            )
        values = torch.einsum("...nqb,...b->...nq", basis, coef) + mean
        return values if self.output_shape else values.squeeze(-1)

    def _evaluate_basis(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the basis, (..., q, n_basis), and the mean function, (..., q)."""
        require_points(x, len(self.centre), "the model", self.centre)
        points = (1 / self.half_width) * (x - self.centre)
        parts = [network(points) for network in self.networks]
        features = torch.cat([*parts, torch.ones_like(x[..., :1])], -1)
        basis = torch.unflatten(features @ self.output, -1, (-1, self.n_basis))
        if self.mean_output is None:
            return basis, torch.zeros_like(basis[..., 0])
        return basis, features @ self.mean_output


class _Sine(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.sin()


class _Gaussians(nn.Module):
    def __init__(self, centres: Tensor, rates: Tensor) -> None:
        super().__init__()
        self.centres, self.rates = nn.Parameter(centres), nn.Parameter(rates)

    def forward(self, x: Tensor) -> Tensor:
        return torch.exp(-self.rates.square() * (x.unsqueeze(-2) - self.centres).square().sum(-1))


class _Legendre(nn.Module):
    """Products of Legendre polynomials, of the degrees (functions, dim)."""

    degrees: Tensor

    def __init__(self, degrees: Tensor) -> None:
        super().__init__()
        self.register_buffer("degrees", degrees.long())
        self.highest = int(degrees.max())

    def forward(self, x: Tensor) -> Tensor:
        values = [torch.ones_like(x), x]
        for n in range(2, self.highest + 1):
            values.append(((2 * n - 1) * x * values[-1] - (n - 1) * values[-2]) / n)
        table = torch.stack(values, -1)
        product = table[..., 0, self.degrees[:, 0]]
        for axis in range(1, x.shape[-1]):
            product = product * table[..., axis, self.degrees[:, axis]]
        return product


ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "sine": _Sine,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "linear": nn.Identity,
}


def _make_layer(fields: dict[str, Any]) -> nn.Module:
    weight, bias = _to_tensor(fields["weight"]), _to_tensor(fields["bias"])
    if fields["activation"] == "gaussian":
        return _Gaussians(weight, bias)
    if fields["activation"] == "legendre":
        return _Legendre(weight)
    linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.weight, linear.bias = nn.Parameter(weight), nn.Parameter(bias)
    return nn.Sequential(linear, ACTIVATIONS[fields["activation"]]())


def _to_tensor(values: Any) -> Tensor:
    return torch.tensor(values, dtype=torch.float64)
