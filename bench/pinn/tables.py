"""The results as Markdown tables. A cell is the median over seeds unless it says otherwise."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import plan
from plan import Case, Results
from problems import NOT_SPARSE, PLANTED
from training import Result

COLUMNS = {"error": "Field error", "boundary": "Boundary", "pde": "PDE"}
COLUMNS |= {"features": "Features", "parameters": "Parameters", "seconds": "Seconds"}


def print_table(title: str, head: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def format_number(value: float) -> str:
    if 0.001 <= value < 1e5:
        return f"{float(f'{value:.2g}'):,g}"
    return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


def format_median(runs: list[Result], key: str) -> str:
    if runs[0][key] is None:
        return ""
    value = float(np.median([run[key] for run in runs]))
    return f"{value:,g}" if key in ("features", "parameters") else format_number(value)


def print_by_case(title: str, rows: list[str], cell: Callable[[Case, str], str]) -> None:
    head = ["", *(f"{name.split()[0]}, {data}" for name, data in PLANTED)]
    print_table(title, head, ([row, *(cell(case, row) for case in PLANTED)] for row in rows))


def print_case(results: Results, case: Case, methods: list[str]) -> None:
    runs = {method: results.runs(case, method) for method in methods}
    rows = ([method, *(format_median(runs[method], key) for key in COLUMNS)] for method in methods)
    print_table(", ".join(case), ["", *COLUMNS.values()], rows)


def find_time_to_residual(run: Result, residual: float) -> float:
    return next((seconds for seconds, _, now in run["trace"] if now <= residual), np.inf)


def format_margin(
    results: Results, peers: list[str], of_time: bool, case: Case, method: str
) -> str:
    """Over the best rival of each seed: the ratio of errors, or of times to its least residual."""
    ratios = []
    for ours, *theirs in zip(*(results.runs(case, m) for m in [method, *peers]), strict=True):
        if of_time:
            best, when = min((now, when) for run in theirs for when, _, now in run["trace"])
            ratios.append(when / find_time_to_residual(ours, best))
        else:
            ratios.append(min(run["error"] for run in theirs) / ours["error"])
    return f"{format_number(np.median(ratios))} ({format_number(min(ratios))})"


def print_comparison(results: Results) -> None:
    methods = [plan.NATIVE, plan.WARM, plan.COLD, *plan.BASELINES]
    print_by_case(
        "Field error", methods, lambda case, m: format_median(results.runs(case, m), "error")
    )
    for case in PLANTED:
        print_case(results, case, methods)
    for case in NOT_SPARSE:
        print_case(results, case, [plan.NATIVE, plan.WARM, plan.CAPPED, *plan.BASELINES])
    for name, peers in [("the best network", list(plan.NETWORKS)), (plan.SOLVED, [plan.SOLVED])]:
        for of_time, what in [(False, "less error"), (True, "sooner")]:
            title = f"Times {what} than {name}: median (worst seed)"
            rows = [plan.WARM, plan.REAL, plan.COLD]
            print_by_case(title, rows, partial(format_margin, results, peers, of_time))


def print_ablation(results: Results) -> None:
    def cell(case: Case, method: str) -> str:
        runs = results.runs(case, method)
        return f"{format_median(runs, 'error')} ({format_median(runs, 'features')})"

    def worst(case: Case, method: str) -> str:
        return format_number(max(run["error"] for run in results.runs(case, method)))

    print_by_case("Ablation: field error (features)", [plan.COLD, *plan.ABLATIONS], cell)
    print_by_case("Ablation: field error in the worst seed", [plan.COLD, *plan.ABLATIONS], worst)


def print_pruning(results: Results) -> None:
    def cell(case: Case, method: str) -> str:
        runs, count = results.runs(case, method), int(case[0].split()[0])
        return f"{sum(run['features'] == 2 * count for run in runs)} of {len(runs)}"

    print_by_case("Seeds that end with the true count", plan.PRUNINGS, cell)


def print_hybrid(results: Results) -> None:
    hybrid = np.array([run["error"] for run in results.runs(plan.BUMP, "Hybrid")])
    rows = []
    for part in plan.PARTS:
        runs = results.runs(plan.BUMP, part)
        ratios = hybrid / [run["error"] for run in runs]
        shares = [format_number(np.median(ratios)), format_number(ratios.max())]
        rows.append(
            [part, format_median(runs, "parameters"), format_median(runs, "error"), *shares]
        )
    head = ["", "Parameters", "Field error", "Hybrid's error over it", "In the worst seed"]
    print_table("Waves plus a bump", head, rows)


def print_tables(results: Results) -> None:
    """Those whose runs are all there."""
    for groups, show in [
        (["baselines", "layer"], print_comparison),
        (["layer", "ablation"], print_ablation),
        (["pruning"], print_pruning),
        (["hybrid"], print_hybrid),
    ]:
        if all(map(results.has, groups)):
            show(results)
