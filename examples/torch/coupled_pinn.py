"""A PINN for two fields on a square, coupled by a nonlinear term:

    Δu + 81 u + v = f,    Δv + 25 v + u² = g,    u and v given on the boundary.

Each step linearises u² about the previous field and solves the coefficients (Newton's method).
The engine finds the waves from the boundary values, and L-BFGS corrects them by the equations.
"""

import torch

from spanfit.torch import FourierLayer, RidgeHead, laplacian

torch.manual_seed(0)
WAVEVECTORS = torch.tensor([[6.0, -3.0, 2.0], [5.0, 7.0, -4.0]], dtype=torch.float64)


def evaluate_exact(x: torch.Tensor) -> torch.Tensor:
    a, b, c = (x @ WAVEVECTORS).unbind(1)
    return torch.stack([a.sin() + 0.5 * b.cos(), c.cos() - 0.3 * a.cos()], 1)


interior, boundary, test_points = 2 * torch.rand(3, 300, 2, dtype=torch.float64) - 1
boundary = boundary / boundary.abs().amax(1, keepdim=True)
(u, v), (laplace_u, laplace_v) = evaluate_exact(interior).T, laplacian(evaluate_exact, interior).T
f, g = laplace_u + 81 * u + v, laplace_v + 25 * v + u**2

layer, head = FourierLayer.from_data(boundary, evaluate_exact(boundary), band=(0, 12)), RidgeHead()
with torch.no_grad():
    # Perturb the waves, for L-BFGS to correct.
    layer.weight += 0.1 * torch.randn_like(layer.weight)


def pad_u_rows(rows: torch.Tensor) -> torch.Tensor:
    """The unknowns are the coefficients of u, and then those of v."""
    return torch.cat([rows, torch.zeros_like(rows)], 1)


def pad_v_rows(rows: torch.Tensor) -> torch.Tensor:
    return torch.cat([torch.zeros_like(rows), rows], 1)


def compute_loss() -> torch.Tensor:
    optimizer.zero_grad()
    waves, wave_laplacian, boundary_rows = (
        layer(interior),
        layer.laplacian(interior),
        layer(boundary),
    )
    residual = head.residual(
        (pad_u_rows(wave_laplacian + 81 * waves) + pad_v_rows(waves), f),
        (
            pad_v_rows(wave_laplacian + 25 * waves) + pad_u_rows(2 * previous_u[:, None] * waves),
            g + previous_u**2,
        ),
        (pad_u_rows(boundary_rows), evaluate_exact(boundary)[:, 0], 100.0),
        (pad_v_rows(boundary_rows), evaluate_exact(boundary)[:, 1], 100.0),
    )
    total = residual.square().sum()
    total.backward()
    return total


previous_u = torch.zeros_like(f)
for _ in range(5):
    optimizer = torch.optim.LBFGS(
        layer.parameters(), tolerance_change=0, line_search_fn="strong_wolfe"
    )
    optimizer.step(compute_loss)
    compute_loss()  # The line search may have left the head at a trial point.
    previous_u = head(pad_u_rows(layer(interior))).detach()

fields = torch.stack([head(part(layer(test_points))) for part in (pad_u_rows, pad_v_rows)], 1)
error = ((fields - evaluate_exact(test_points)).norm() / evaluate_exact(test_points).norm()).item()
print(f"{layer.n_waves} waves, relative error {error:.1e}")
