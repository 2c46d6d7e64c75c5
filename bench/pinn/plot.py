"""Field error against time."""

from pathlib import Path

import numpy as np
import plan
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from problems import NOT_SPARSE, PLANTED
from training import Result

STYLES = {
    plan.NATIVE: ("black", "-", "*"),
    plan.WARM: ("#0072b2", "-", "o"),
    plan.COLD: ("#56b4e9", "-", "o"),
    plan.SOLVED: ("#cc79a7", "-", "D"),
    "Fourier PINN, usual size": ("#d55e00", "-", ""),
    "Fourier PINN, equal features": ("#d55e00", "--", ""),
    "Fourier PINN, equal parameters": ("#d55e00", ":", ""),
    "SIREN, usual size": ("#009e73", "-", ""),
    "SIREN, equal features": ("#009e73", "--", ""),
    "SIREN, equal parameters": ("#009e73", ":", ""),
    "SIREN, one layer": ("#009e73", "-.", ""),
}


def draw_median(axes: Axes, method: str, runs: list[Result]) -> None:
    """From the median first time to the median last. A run holds its error between records."""
    traces = [np.array(run["trace"]) for run in runs]
    times = np.geomspace(*np.median([trace[[0, -1], 0] for trace in traces], axis=0), 80)
    held = [t[np.maximum(np.searchsorted(t[:, 0], times * 1.001) - 1, 0), 1] for t in traces]
    colour, line, marker = STYLES[method]
    style = {"color": colour, "linestyle": line, "marker": marker, "markevery": [-1]}
    size = 10 if method == plan.NATIVE else 5
    axes.loglog(times, np.median(held, axis=0), label=method, markersize=size, **style)


def draw(results: plan.Results, path: Path) -> None:
    figure = Figure((12, 6.6), layout="constrained")
    cases = [*PLANTED[:3], NOT_SPARSE[1], *PLANTED[3:], NOT_SPARSE[0]]
    grid = figure.subplots(2, 4, sharex=True)
    for axes, case in zip(grid.flat, cases, strict=True):
        for method in STYLES:
            if method != plan.COLD or case in PLANTED:
                draw_median(axes, method, results.runs(case, method))
        axes.set_title(", from ".join(case).capitalize(), fontsize=11)
        axes.set_ylim(1e-5 if case[0] == "front" else 1e-16, 10)
        axes.grid(alpha=0.25)
    for axes in grid[:, 0]:
        axes.set_ylabel("Relative field error")
    for axes in grid[1]:
        axes.set_xlabel("CPU seconds")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=85)
