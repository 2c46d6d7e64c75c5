"""An output layer whose coefficients are solved."""

from typing import Any

import torch
from torch import Tensor, nn

from .._core import Error
from .._estimator import NotFittedError
from ._checks import require_like, require_tensor
from ._solve import has_no_columns, ridge_solve
from ._state import resize_for_loading

Block = tuple[Tensor, Tensor | complex] | tuple[Tensor, Tensor | complex, Tensor | float]


def apply_coefficients(features: Tensor, coef: Tensor) -> Tensor:
    """Return features @ coef, where either may be complex."""
    if coef.is_complex() and not features.is_complex():
        return torch.complex(features @ coef.real, features @ coef.imag)
    return features @ coef.to(features.dtype)


class RidgeHead(nn.Module):
    """A linear output with no parameters: `head(features, y)` solves for it, and returns the fit.

    `head(features)` predicts with the last coefficients, which are in the state_dict. With
    `intercept`, a constant feature is added after the others.
    """

    parts: Tensor  # (1 or 2, ..., m, q): real parts, and any imaginary ones, so that `to` is safe.
    column_axis: Tensor

    def __init__(self, ridge: float = 0.0, *, intercept: bool = False) -> None:
        super().__init__()
        if not 0 <= ridge < float("inf"):
            raise Error(f"ridge must be finite and not negative, got {ridge}")
        self.ridge = ridge
        self.intercept = intercept
        self.register_buffer("parts", torch.zeros(0))
        self.register_buffer("column_axis", torch.tensor(False))
        self._has_columns = False

    @property
    def coef(self) -> Tensor:
        """The last coefficients, (..., m) or (..., m, q), without their gradient."""
        return self._match_y_axes(self._get_coef_matrix())

    def forward(
        self, features: Tensor, y: Tensor | None = None, weight: Tensor | None = None
    ) -> Tensor:
        """Shapes are those of `ridge_solve`."""
        require_tensor("features", features)
        if self.intercept:
            features = nn.functional.pad(features, (0, 1), value=1.0)
        if y is not None:
            return self._match_y_axes(
                apply_coefficients(features, self._solve(features, y, weight))
            )
        if weight is not None:
            raise Error("weight needs y")
        coef = self._get_coef_matrix()
        require_like("features", features, "the head", coef)
        if features.ndim == 0 or features.shape[-1] != coef.shape[-2]:
            width = coef.shape[-2] - self.intercept
            raise Error(f"features must have the shape (..., {width}), as at the last solve")
        return self._match_y_axes(apply_coefficients(features, coef))

    def residual(self, *blocks: Block) -> Tensor:
        """Solve linear equations together, and return their weighted residuals, concatenated.

        A block is (rows, values) or (rows, values, weight). Its rows, (n, m), are a linear operator
        applied to the features; values are a number, (n,) or (n, q); a weight is a number or (n,).
        """
        if self.intercept:
            raise Error("residual does not support intercept=True; add a constant feature instead")
        rows, values = _stack_blocks(blocks)
        return (
            self._match_y_axes(apply_coefficients(rows, self._solve(rows, values, None))) - values
        )

    def extra_repr(self) -> str:
        return f"ridge={self.ridge}, intercept={self.intercept}"

    def _solve(self, rows: Tensor, y: Tensor, weight: Tensor | None) -> Tensor:
        coef = ridge_solve(rows, y, weight, self.ridge)
        self._has_columns = not has_no_columns(rows, y)
        coef = coef if self._has_columns else coef.unsqueeze(-1)
        detached = coef.detach()
        self.parts = torch.stack(
            [detached.real, detached.imag] if detached.is_complex() else [detached]
        )
        self.column_axis = torch.full((), self._has_columns, device=detached.device)
        return coef

    def _get_coef_matrix(self) -> Tensor:
        if self.parts.ndim == 1:
            raise NotFittedError("this RidgeHead has no coefficients; call head(features, y) first")
        return torch.complex(self.parts[0], self.parts[1]) if len(self.parts) > 1 else self.parts[0]

    def _match_y_axes(self, values: Tensor) -> Tensor:
        return values if self._has_columns else values.squeeze(-1)

    def _load_from_state_dict(
        self, state_dict: Any, prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        # Before the first solve, the buffer takes the saved dtype.
        if self.parts.ndim == 1 and prefix + "parts" in state_dict:
            self.parts = self.parts.to(state_dict[prefix + "parts"].dtype)
        resize_for_loading(self, ["parts"], state_dict, prefix)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)
        self._has_columns = bool(self.column_axis)


def _stack_blocks(blocks: tuple[Block, ...]) -> tuple[Tensor, Tensor]:
    """Concatenate the rows and the values, each multiplied by the square root of its weight."""
    if not blocks or any(not isinstance(b, tuple | list) or len(b) not in (2, 3) for b in blocks):
        raise Error("residual takes one or more blocks: (rows, values) or (rows, values, weight)")
    first = blocks[0][0]
    columns = max((b[1].shape[1:] for b in blocks if isinstance(b[1], Tensor)), key=len, default=())
    all_rows, all_values = [], []
    for i, block in enumerate(blocks):
        rows, values = block[:2]
        require_like(f"the rows of block {i}", rows, "block 0", first)
        if rows.ndim != 2 or rows.shape[1] != first.shape[-1]:
            shape = tuple(rows.shape)
            raise Error(f"the rows of block {i} must be (n, {first.shape[-1]}), not {shape}")
        shape = (len(rows), *columns)
        if not isinstance(values, Tensor):
            values = rows.new_ones(shape) * values
        require_like(f"the values of block {i}", values, "block 0", first)
        if values.shape != shape:
            raise Error(f"the values of block {i} must be {shape}, not {tuple(values.shape)}")
        if len(block) == 3:
            weight = torch.as_tensor(block[2], dtype=rows.real.dtype, device=rows.device)
            if weight.shape not in ((), shape[:1]) or not bool((weight >= 0).all()):
                raise Error(f"the weight of block {i} must be a non-negative number or {shape[:1]}")
            sqrt_weight = weight.sqrt().unsqueeze(-1)
            rows, values = (
                rows * sqrt_weight,
                values * (sqrt_weight if columns else sqrt_weight.squeeze(-1)),
            )
        all_rows.append(rows)
        all_values.append(values)
    return torch.cat(all_rows), torch.cat(all_values)
