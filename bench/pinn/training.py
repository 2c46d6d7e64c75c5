"""The clock, and the training loop that the networks share with the layer."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from problems import Array, Field, Problem
from torch import Tensor

Result = dict[str, Any]
Loss = Callable[[], Tensor]

ADAM_FRACTION = 0.2  # Of the budget. L-BFGS gains far more per second once it is near a minimum.
LBFGS_ROUND = 20  # Iterations between checks of the time budget.
LOSS_SCALE = 1e6  # PyTorch's L-BFGS drops curvature pairs below an absolute 1e-10.
TRACE_RATIO = 1.25  # Between the times at which the error is recorded.


def as_parts(values: Array) -> Tensor:
    return torch.view_as_real(torch.from_numpy(values))


def as_field(model: Callable[[Tensor], Tensor]) -> Field:
    """Of a float64 model that gives the real and imaginary parts."""
    return lambda x: model(torch.from_numpy(x)).detach().numpy() @ np.array([1, 1j])


class Run:
    """Counts CPU time from its creation, less the time spent on scoring."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.trace: list[tuple[float, float, float]] = []
        torch.manual_seed(problem.seed)
        self.start = time.process_time()

    def seconds(self) -> float:
        return time.process_time() - self.start

    def record(self, field: Field, *, always: bool = False) -> None:
        now = self.seconds()
        if always or not self.trace or now > TRACE_RATIO * self.trace[-1][0]:
            self.trace.append((now, self.problem.error(field), self.problem.residual(field)))
            self.start = time.process_time() - now

    def finish(self, field: Field, features: int, parameters: int | None) -> Result:
        self.record(field, always=True)
        seconds, error, _ = self.trace[-1]
        return {
            "error": error,
            "boundary": self.problem.boundary_residual(field),
            "pde": self.problem.pde_residual(field) if self.problem.is_helmholtz else None,
            "features": features,
            "parameters": parameters,
            "seconds": seconds,
            "trace": self.trace,
        }


def take_step(optimizer: torch.optim.Optimizer, loss: Loss) -> float:
    """Takes one step, and returns the loss before it."""

    def closure() -> Any:
        optimizer.zero_grad()
        value = loss()
        value.backward()
        return value.detach()

    return float(optimizer.step(closure))


def refine_with_lbfgs(
    run: Run, model: torch.nn.Module, loss: Loss, budget: float, record: Callable[[], None]
) -> None:
    """L-BFGS, until the budget is spent or the loss stops falling."""
    optimizer = torch.optim.LBFGS(
        model.parameters(),
        max_iter=LBFGS_ROUND,
        history_size=30,
        tolerance_grad=0,
        tolerance_change=0,
        line_search_fn="strong_wolfe",
    )
    last = np.inf
    while run.seconds() < budget:
        value = take_step(optimizer, lambda: LOSS_SCALE * loss())
        record()
        if not value < last:
            break
        last = value


def train(run: Run, model: torch.nn.Module, loss: Loss, rate: float, budget: float) -> None:
    """Adam, then L-BFGS."""
    field = as_field(model)
    adam = torch.optim.Adam(model.parameters(), rate, fused=True)
    while run.seconds() < ADAM_FRACTION * budget:
        take_step(adam, loss)
        run.record(field)
    refine_with_lbfgs(run, model, loss, budget, lambda: run.record(field))
