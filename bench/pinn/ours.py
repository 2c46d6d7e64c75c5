"""spanfit's side: the native solvers, and the layer with its ablations."""

import warnings
from typing import NamedTuple

import torch
from problems import K, Problem
from torch import Tensor, nn
from training import Result, Run, as_field, as_parts, refine_with_lbfgs, take_step

import spanfit
from spanfit.torch import AdaptEvery, FourierLayer, RidgeHead

ADAM_STEPS, ADAM_RATE, ADAPT_EVERY = 100, 0.02, 20


class Recipe(NamedTuple):
    """A cold start is `start` random directions for each planted wave, with slots for two."""

    start: int = 1  # Zero: from the data.
    adam_steps: int = ADAM_STEPS
    births: bool = True
    prune: bool = True
    solved: bool = True
    max_waves: int | None = None  # This and the next are options of a start from the data.
    evanescent: bool | None = None


RECIPES = {
    "Layer, from data": Recipe(start=0, adam_steps=0),
    "Layer, from data, not evanescent": Recipe(start=0, adam_steps=0, evanescent=False),
    "Layer, at most 16 waves": Recipe(start=0, adam_steps=0, max_waves=16),
    "Layer, cold start": Recipe(),
    "No birth": Recipe(births=False),
    "No pruning": Recipe(prune=False),
    "Neither": Recipe(births=False, prune=False),
    "Coefficients by descent": Recipe(solved=False),
    "Neither, and coefficients by descent": Recipe(births=False, prune=False, solved=False),
    "Neither, from data": Recipe(start=0, births=False, prune=False),
    "Twice too many": Recipe(start=2),
    "Twice too many, no birth": Recipe(start=2, births=False),
}


def run_native(problem: Problem) -> Result:
    """With default options. The solver chooses its own points on the boundary."""
    run = Run(problem)
    if problem.data == "samples":
        model = spanfit.PlaneWaves(K if problem.is_helmholtz else None).fit(problem.x, problem.y)
        return run.finish(model.predict, 2 * model.n_waves_, None)
    with warnings.catch_warnings(action="ignore", category=spanfit.ToleranceWarning):
        square = spanfit.Box([-1, -1], [1, 1])
        solution = spanfit.solve_helmholtz(square, K, spanfit.Dirichlet(problem.exact))
    return run.finish(solution.predict, 2 * solution.n_waves, None)


def start_layer(problem: Problem, recipe: Recipe, x: Tensor, y: Tensor) -> FourierLayer:
    wavenumber, count = K if problem.is_helmholtz else None, problem.count
    if recipe.start == 0:
        return FourierLayer.from_data(
            x, y, wavenumber, evanescent=recipe.evanescent, max_waves=recipe.max_waves
        )
    return FourierLayer(2, recipe.start * count, wavenumber, max_waves=2 * count, dtype=x.dtype)


def run_layer(problem: Problem, recipe: Recipe, budget: float) -> Result:
    """Adam with birth and pruning, then L-BFGS. The loss needs no term for the equation."""
    run = Run(problem)
    x, y, target = torch.from_numpy(problem.x), torch.from_numpy(problem.y), as_parts(problem.y)
    layer = start_layer(problem, recipe, x, y)
    head = RidgeHead() if recipe.solved else nn.Linear(layer.out_features, 2, False, dtype=x.dtype)
    model = nn.Sequential(layer, head)
    field = as_field(model)

    def loss() -> Tensor:
        fit = head(layer(x), target) if recipe.solved else model(x)
        return nn.functional.mse_loss(fit, target)

    def record() -> None:
        with torch.no_grad():
            loss()  # Solves the head for the waves as they are now.
        run.record(field, always=True)

    record()
    adam = torch.optim.Adam(model.parameters(), ADAM_RATE, fused=True)
    readers = () if recipe.solved else head
    schedule = AdaptEvery(
        layer, ADAPT_EVERY, adam, births=recipe.births, prune=recipe.prune, readers=readers
    )
    for _ in range(recipe.adam_steps):
        take_step(adam, loss)
        if schedule.step(x, y):
            record()
    refine_with_lbfgs(run, model, loss, budget, record)
    record()
    per_wave = 8 if layer.evanescent else 6  # A wavevector, and two complex coefficients.
    return run.finish(field, 2 * layer.n_waves, per_wave * layer.n_waves)
