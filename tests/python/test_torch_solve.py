"""The differentiable ridge solve, and the head."""

import numpy as np
import pytest
from torch_support import compute_mse, device, plant_waves, st, torch, train  # noqa: F401

import spanfit


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("ridge", [0.0, 0.3])
def test_agrees_with_the_native_solve(dtype, ridge):
    basis, weight = torch.randn(3, 20, 5, dtype=dtype), torch.rand(20)
    y = torch.randn(3, 20, 2, dtype=torch.complex128)
    coef = st.ridge_solve(basis, y, weight, ridge)
    for b in range(3):
        expected = spanfit.ridge_solve(basis[b].cpu(), y[b].cpu(), weight.cpu(), ridge)
        np.testing.assert_allclose(coef[b].cpu(), expected, atol=1e-13)
    torch.testing.assert_close(st.ridge_solve(basis, y[..., 0], weight, ridge), coef[..., 0])
    torch.testing.assert_close(st.ridge_solve(basis, y[0], weight, ridge)[0], coef[0])
    torch.testing.assert_close(st.ridge_solve(basis[0], y, weight, ridge)[0], coef[0])


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("shape", [(2, 5, 2), (2, 4)])
@pytest.mark.parametrize("has_ridge", [False, True])
def test_gradcheck(dtype, shape, has_ridge):
    inputs = [torch.randn(shape, dtype=dtype), torch.randn(shape[:-1], dtype=dtype)]
    inputs += [torch.rand(shape[-2]) + 0.5] + [torch.tensor(0.2)] * has_ridge
    inputs = [tensor.requires_grad_() for tensor in inputs]
    assert torch.autograd.gradcheck(st.ridge_solve, inputs)
    assert torch.autograd.gradgradcheck(st.ridge_solve, inputs, fast_mode=True)


@pytest.mark.parametrize("condition", [1e4, 1e10, 1e13])
def test_is_accurate_where_normal_equations_fail(condition):
    left, right = (torch.linalg.qr(torch.randn(n, 12)).Q for n in (300, 12))
    basis = left * torch.logspace(0, -np.log10(condition), 12) @ right
    coef = torch.randn(12)
    found = st.ridge_solve(basis, basis @ coef)
    assert (basis @ (found - coef)).norm() < 1e-14
    assert (found - coef).norm() < 1e-14 * condition


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("rows", [3, 50, 20_000])
def test_singular_gram_matrix(dtype, rows):
    free, y = torch.randn(rows, 2, dtype=dtype, requires_grad=True), torch.randn(rows, dtype=dtype)
    weight = (torch.arange(rows) > 0).to(dtype).requires_grad_()
    singular = torch.cat([free, 3 * free, 0 * free, free.sum(1, keepdim=True)], 1)
    results = []
    for basis in (singular, free):
        fit = basis @ st.ridge_solve(basis, y, weight)
        slopes = torch.autograd.grad(fit[1:].sum(), [free, weight], create_graph=True)
        second = torch.autograd.grad(slopes[0].square().sum(), free)[0]
        assert all(tensor.isfinite().all() for tensor in (*slopes, second))
        results.append((fit[1:], slopes[0][1:]))
    tolerance = 1e4 * torch.finfo(dtype).eps
    torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)


def test_zero_basis_and_nan():
    basis = torch.zeros(5, 2, requires_grad=True)
    coef = st.ridge_solve(basis, torch.ones(5))
    assert not coef.any() and not torch.autograd.grad(coef.sum(), basis)[0].any()
    assert st.ridge_solve(basis + torch.nan, torch.ones(5)).isnan().all()


@pytest.mark.parametrize("columns", [(), (3,)])
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_head_keeps_its_coefficients(columns, dtype):
    features, coef = torch.randn(30, 4), torch.randn(4, *columns, dtype=dtype)
    y = features.to(dtype) @ coef + 2
    head, other = st.RidgeHead(intercept=True), st.RidgeHead(intercept=True)
    with pytest.raises(spanfit.NotFittedError):
        head(features)
    torch.testing.assert_close(head(features, y), y)
    torch.testing.assert_close(head.coef[:4], coef)
    other.load_state_dict(head.state_dict())
    torch.testing.assert_close(other(features.reshape(5, 6, 4)), y.reshape(5, 6, *columns))
    assert (other.to(torch.float32)(features.float()) - y).abs().max() < 1e-5
    with pytest.raises(spanfit.Error, match=r"shape \(\.\.\., 4\)"):
        head(features[:, :3])


def test_lbfgs_moves_waves_through_the_solve():
    x, y = plant_waves(3, 6.0, seed=0)
    layer, head = st.FourierLayer.from_data(x, y, 6.0), st.RidgeHead()
    layer.weight.data += 0.03 * torch.randn(3, 2)
    optimizer = torch.optim.LBFGS(
        layer.parameters(), tolerance_grad=0, tolerance_change=0, line_search_fn="strong_wolfe"
    )
    assert compute_mse(head(layer(x), y), y) > 1e-4
    assert train(optimizer, lambda: compute_mse(head(layer(x), y), y), 2) < 1e-10


def test_residual_solves_a_poisson_problem_on_any_features():
    network, head = torch.nn.Sequential(torch.nn.Linear(1, 40), torch.nn.Tanh()), st.RidgeHead()
    x, ends = torch.linspace(-1, 1, 80)[:, None], torch.tensor([[-1.0], [1.0]])
    interior = (st.laplacian(network, x), -x[:, 0].sin())
    residual = head.residual(interior, (network(ends), ends[:, 0].sin(), 100.0))
    assert residual.shape == (82,) and residual.requires_grad
    assert (head(network(x)) - x[:, 0].sin()).abs().max() < 1e-8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b, y: st.ridge_solve(y, y), r"basis must have the shape \(\.\.\., n, m\)"),
        (lambda b, y: st.ridge_solve(b, y[1:]), r"y must have the shape \(\.\.\., 6\)"),
        (lambda b, y: st.ridge_solve(b, y.float()), "y must be torch.float64"),
        (lambda b, y: st.ridge_solve(b.long(), y), "basis must be float32"),
        (lambda b, y: st.ridge_solve(b, y.to("meta")), "y must be on"),
        (lambda b, y: st.ridge_solve(b, y, -y), "weight must be finite and not negative"),
        (lambda b, y: st.ridge_solve(b, y, y[1:]), "weight must have the shape"),
        (lambda b, y: st.ridge_solve(b, y, ridge=-1.0), "ridge must be finite"),
        (lambda b, y: st.ridge_solve(b.expand(2, 6, 2), y.expand(3, 6)), "must broadcast"),
        (lambda b, y: st.RidgeHead().residual((b, y), (b[:, :1], 0)), "rows of block 1"),
        (lambda b, y: st.Equation(b, y[1:]), r"values must be a number or \(6,\)"),
        (lambda b, y: st.Equation(b, y, {(2,): 1.0}), "axes must be"),
    ],
)
def test_errors_say_what_was_expected(call, message):
    with pytest.raises(spanfit.Error, match=message):
        call(torch.rand(6, 2), torch.rand(6))
