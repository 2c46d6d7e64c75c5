"""Which methods run on which fields, for how long, and where their results are kept."""

import json
from pathlib import Path

from problems import NOT_SPARSE, PLANTED
from training import Result

Case = tuple[str, str]

SEEDS, PRUNING_SEEDS = 5, 40
BUMP = ("bump", "samples")
NATIVE, WARM, COLD = "Native solver", "Layer, from data", "Layer, cold start"
CAPPED, SOLVED = "Layer, at most 16 waves", "Random features, solved"
REAL = "Layer, from data, not evanescent"

# CPU seconds for a run.
NETWORKS = {
    "Fourier PINN, equal parameters": 0.25,
    "Fourier PINN, equal features": 0.5,
    "Fourier PINN, usual size": 3,
    "SIREN, equal parameters": 0.25,
    "SIREN, equal features": 0.5,
    "SIREN, usual size": 3,
    "SIREN, one layer": 2,
}
LAYER_BUDGET, BUMP_BUDGET = 0.5, 3

BASELINES = [*NETWORKS, SOLVED]
ABLATIONS = ["No birth", "No pruning", "Neither", "Coefficients by descent"]
ABLATIONS += ["Neither, and coefficients by descent", "Neither, from data"]
PRUNINGS = ["Twice too many", "Twice too many, no birth"]
PARTS = ["Hybrid", "Waves alone", "Network alone", "Free waves alone", "SIREN alone"]

# Each group is a list of (cases, methods).
GROUPS = {
    "baselines": [(PLANTED + NOT_SPARSE, BASELINES)],
    "layer": [(PLANTED, [NATIVE, WARM, REAL, COLD]), (NOT_SPARSE, [NATIVE, WARM, CAPPED])],
    "ablation": [(PLANTED, ABLATIONS)],
    "pruning": [(PLANTED, PRUNINGS)],
    "hybrid": [([BUMP], PARTS)],
}


def get_budget(method: str) -> float:
    return BUMP_BUDGET if method in PARTS else NETWORKS.get(method, LAYER_BUDGET)


class Results:
    """One JSON file for each run."""

    def __init__(self, directory: Path, seeds: int) -> None:
        self.directory, self._seeds = directory, seeds
        directory.mkdir(parents=True, exist_ok=True)

    def seeds(self, method: str) -> range:
        return range(max(self._seeds, PRUNING_SEEDS) if method in PRUNINGS else self._seeds)

    def path(self, case: Case, method: str, seed: int) -> Path:
        return self.directory / f"{', '.join(case)}, {method}, {seed}.json"

    def runs(self, case: Case, method: str) -> list[Result]:
        return [json.loads(self.path(case, method, s).read_text()) for s in self.seeds(method)]

    def has(self, group: str) -> bool:
        return all(
            self.path(case, method, seed).exists()
            for cases, methods in GROUPS[group]
            for case in cases
            for method in methods
            for seed in self.seeds(method)
        )
