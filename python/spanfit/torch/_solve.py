"""The differentiable ridge solve.

A change of basis T, taken from an SVD and treated as a constant, makes Q = B T orthonormal. The
normal equations of Q are then perfectly conditioned. The solution does not depend on T, so
derivatives of every order are exact, and none passes through the SVD, whose own derivatives are
infinite at repeated singular values.
"""

import math

import torch
from torch import Tensor

from .._core import Error
from ._checks import PRECISIONS, get_real_dtype, require_like, require_tensor


def ridge_solve(
    basis: Tensor, y: Tensor, weight: Tensor | None = None, ridge: float | Tensor = 0.0
) -> Tensor:
    """Return the c that minimises Σ weight·|basis c - y|² + ridge·|c|².

    basis is (..., n, m) and weight is (..., n). y is (n,), (..., n) with one axis fewer than basis,
    or (..., n, q); c is then (..., m) or (..., m, q). Batch axes broadcast, and basis and y may be
    complex. Combinations of columns that are zero to round-off get zero coefficients.
    """
    _validate_arguments(basis, y, weight, ridge)
    is_vector = has_no_columns(basis, y)
    coef = _solve_columns(basis, y.unsqueeze(-1) if is_vector else y, weight, ridge)
    return coef.squeeze(-1) if is_vector else coef


def has_no_columns(basis: Tensor, y: Tensor) -> bool:
    return y.ndim == 1 or (y.ndim == basis.ndim - 1 and y.shape[-1] == basis.shape[-2])


def _solve_columns(
    basis: Tensor, y: Tensor, weight: Tensor | None, ridge: float | Tensor
) -> Tensor:
    if y.is_complex() and not basis.is_complex():
        parts = _solve_columns(basis, torch.cat([y.real, y.imag], -1), weight, ridge)
        return torch.complex(*parts.chunk(2, -1))
    y = y.to(basis.dtype)
    # Half precision would lose the small singular values.
    with torch.autocast(basis.device.type, enabled=False):
        if basis.shape[-2] < basis.shape[-1] and not isinstance(ridge, Tensor) and ridge == 0:
            return _solve_minimum_norm(basis, y, weight)
        return _solve_least_squares(basis, y, weight, ridge)


def _solve_least_squares(
    basis: Tensor, y: Tensor, weight: Tensor | None, ridge: float | Tensor
) -> Tensor:
    has_ridge = isinstance(ridge, Tensor) or ridge > 0
    rows = basis.detach() if weight is None else basis.detach() * weight.detach().sqrt()[..., None]
    if has_ridge:
        size = rows.shape[-1]
        root = (ridge.detach() if isinstance(ridge, Tensor) else ridge) ** 0.5
        penalty = root * torch.eye(size, dtype=rows.dtype, device=rows.device)
        rows = torch.cat([rows, penalty.expand(*rows.shape[:-2], size, size)], -2)
    transform, dropped = _compute_orthonormalizer(rows)
    q = basis @ transform
    adjoint = (q if weight is None else q * weight[..., None]).mH
    gram = adjoint @ q + dropped
    if has_ridge:
        gram = gram + ridge * (transform.mH @ transform)
    return transform @ _solve_square(gram, adjoint @ y)


def _solve_minimum_norm(basis: Tensor, y: Tensor, weight: Tensor | None) -> Tensor:
    """With fewer rows than columns, the rows are made orthonormal instead."""
    if weight is not None:
        root = torch.where(weight > 0, weight, 1).sqrt() * (weight > 0)
        basis, y = basis * root[..., None], y * root[..., None]
    # Equilibration would alter the relative weights of inconsistent rows.
    transform, dropped = _compute_orthonormalizer(basis.detach().mH, equilibrate=False)
    q = basis.mH @ transform
    return q @ _solve_square(q.mH @ q + dropped, transform.mH @ y)


def _solve_square(gram: Tensor, right: Tensor) -> Tensor:
    # `solve` would interpret some batches of matrices as batches of vectors.
    inverse: Tensor = torch.linalg.inv_ex(gram).inverse
    return inverse @ right


def _compute_orthonormalizer(rows: Tensor, *, equilibrate: bool = True) -> tuple[Tensor, Tensor]:
    """Return T, and the diagonal D that flags its zero columns: (rows T)ᴴ(rows T) + D = I."""
    count, size = rows.shape[-2:]
    limits = torch.finfo(get_real_dtype(rows))
    # A NaN then reaches the result, as in any other operation, and does not stop the SVD.
    triangle = torch.linalg.qr(rows, mode="r").R.nan_to_num(0.0, 0.0, 0.0)
    scales = triangle.abs().amax(-2 if equilibrate else (-2, -1), keepdim=True)
    scales = torch.where(scales > limits.tiny / limits.eps, scales, math.inf)
    _, singular, right = torch.linalg.svd(triangle / scales, full_matrices=False)
    # A bound on the computed value of a zero singular value, relative to the largest.
    round_off = limits.eps * (4 + math.sqrt(size) + 0.25 * math.sqrt(count))
    is_kept = singular > round_off * singular[..., :1]
    transform = right.mH / scales.mT / torch.where(is_kept, singular, math.inf)[..., None, :]
    return transform, torch.diag_embed((~is_kept).to(rows.dtype))


def _validate_arguments(
    basis: Tensor, y: Tensor, weight: Tensor | None, ridge: float | Tensor
) -> None:
    require_tensor("basis", basis)
    if get_real_dtype(basis) not in PRECISIONS:
        raise Error(f"basis must be float32, float64 or their complex types, not {basis.dtype}")
    if basis.ndim < 2 or 0 in basis.shape[-2:]:
        raise Error(f"basis must have the shape (..., n, m), not empty; got {tuple(basis.shape)}")
    require_like("y", y, "basis", basis)
    n = basis.shape[-2]
    row_axis = -1 if has_no_columns(basis, y) else -2
    if y.ndim == 0 or y.shape[row_axis] != n:
        raise Error(f"y must have the shape (..., {n}) or (..., {n}, q), not {tuple(y.shape)}")
    batches = [basis.shape[:-2], y.shape[:row_axis]]
    if weight is not None:
        require_like("weight", weight, "basis", basis, real=True)
        if weight.ndim == 0 or weight.shape[-1] != n:
            raise Error(f"weight must have the shape (..., {n}), not {tuple(weight.shape)}")
        batches.append(weight.shape[:-1])
    for axis in range(1, 1 + max([len(batch) for batch in batches])):
        sizes = [batch[-axis] for batch in batches if len(batch) >= axis and batch[-axis] != 1]
        if any(size != sizes[0] for size in sizes):
            shapes = ", ".join(str(tuple(batch)) for batch in batches)
            raise Error(f"the batch axes of basis, y and any weight must broadcast; got {shapes}")
    if isinstance(ridge, Tensor) and ridge.ndim > 0:
        raise Error(f"ridge must be one number, not of the shape {tuple(ridge.shape)}")
    if torch.compiler.is_compiling():  # Reading values would cause a graph break.
        return
    if not 0 <= ridge < math.inf:
        raise Error(f"ridge must be finite and not negative, got {ridge}")
    if weight is not None and not bool(((weight >= 0) & weight.isfinite()).all()):
        raise Error("weight must be finite and not negative")
