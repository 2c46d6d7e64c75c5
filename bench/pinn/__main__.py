"""Compares learned waves with Fourier-feature PINNs and SIREN. See docs/torch_benchmarks.md."""

import argparse
import json
import sys
from functools import partial
from itertools import product
from pathlib import Path

import plan
import torch
from hybrid import run_part
from networks import Setting, run_baseline
from ours import RECIPES, run_layer, run_native
from plot import draw
from problems import Problem
from tables import print_tables
from training import Result
from tuning import TUNING_PROBLEMS, TUNING_SEED, load_setting, tune


def run_method(
    problem: Problem, method: str, budget: float, setting: Setting | None = None
) -> Result:
    if method == plan.NATIVE:
        return run_native(problem)
    if method in RECIPES:
        return run_layer(problem, RECIPES[method], budget)
    runner = run_part if method in plan.PARTS else run_baseline
    return runner(problem, method, setting or load_setting(problem, method), budget)


def warm_up() -> None:
    """PyTorch loads much of itself at the first step, which no method should pay for."""
    for data, method in product(("samples", "boundary"), (plan.NATIVE, plan.COLD, *plan.BASELINES)):
        run_method(Problem("4 waves", data, TUNING_SEED), method, 0.02, Setting())


def tune_group(group: str, scale: float) -> None:
    """Long runs are tuned on half their budget."""
    for cases, methods in plan.GROUPS[group]:
        for case, method in product(TUNING_PROBLEMS, methods):
            if case in cases and method in plan.BASELINES + plan.PARTS:
                budget = plan.get_budget(method) / (2 if plan.get_budget(method) > 1 else 1)
                problem = Problem(*case, TUNING_SEED)
                tune(problem, method, partial(run_method, problem, method, scale * budget))


def run_group(group: str, scale: float, results: plan.Results) -> None:
    for cases, methods in plan.GROUPS[group]:
        for case in cases:
            print(f"{group}: {', '.join(case)}", file=sys.stderr)
            for method in methods:
                for seed in results.seeds(method):
                    result = run_method(
                        Problem(*case, seed), method, scale * plan.get_budget(method)
                    )
                    results.path(case, method, seed).write_text(json.dumps(result))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/pinn.sh", description=__doc__)
    add = parser.add_argument
    groups = list(plan.GROUPS)
    add("--only", nargs="*", choices=groups, default=groups, help="keep the others' last results")
    add("--budget", type=float, default=1, help="multiplies every time budget")
    add("--seeds", type=int, default=plan.SEEDS)
    add("--tune", action="store_true", help="first search for settings, and store them")
    add(
        "--results",
        type=Path,
        default=Path("build/pinn"),
        help="the directory for runs and the plot",
    )
    options = parser.parse_args()
    if not (options.budget > 0 and options.seeds > 0):
        parser.error("--budget and --seeds must be positive")

    torch.set_num_threads(1)
    results = plan.Results(options.results, options.seeds)
    warm_up()
    for group in options.only:
        if options.tune:
            tune_group(group, options.budget)
        run_group(group, options.budget, results)
    print_tables(results)
    if results.has("baselines") and results.has("layer"):
        draw(results, options.results / "torch_benchmarks.png")


if __name__ == "__main__":
    main()
