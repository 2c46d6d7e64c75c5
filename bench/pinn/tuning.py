"""The stored settings, and the search that chose them, on a field that is not scored."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from networks import Setting
from problems import Problem
from training import Result

STORE = Path(__file__).with_name("settings.json")
TUNING_SEED = 100
TUNING_PROBLEMS = [("8 waves", "samples"), ("8 waves", "boundary")]
TUNING_PROBLEMS += [("front", "samples"), ("bump", "samples")]
LADDERS = {
    "scale": [0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32],
    "rate": [1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1, 3e-1],
    "pde_weight": [0, 0.01, 0.1, 1, 10, 100],
    "ridge": [0, 1e-10, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1],
}
# The depths that a method may have, and the one that the search starts from.
DEPTHS = {
    "equal features": ([0, 1, 2, 3], 1),
    "equal parameters": ([0, 1, 2, 3], 0),
    "usual size": ([2, 3, 4], 2),
    "SIREN alone": ([0, 1, 2, 3], 1),
}
NETWORK_KNOBS = ["scale", "depth", "rate", "pde_weight", "scale"]
KNOBS = {
    "solved": ["scale", "pde_weight", "scale"],
    "Hybrid": ["ridge", "rate"],
    "Network alone": ["ridge", "rate"],
    "Waves alone": ["ridge"],
    "Free waves alone": ["scale", "ridge", "rate"],
}


def load_setting(problem: Problem, method: str) -> Setting:
    """The Helmholtz fields share one setting for each kind of data."""
    name = "8 waves" if problem.is_helmholtz else problem.name
    return Setting(*json.loads(STORE.read_text())[f"{name}, {problem.data}, {method}"])


def tune(problem: Problem, method: str, run: Callable[[Setting], Result]) -> None:
    """Coordinate descent over the settings while the field error falls. Stores the result."""
    error = cache(lambda setting: run(setting)["error"])
    kind = method.split(", ")[-1]
    depths, depth = DEPTHS.get(kind, ([0], 0))
    ladders = LADDERS | {"depth": depths} | ({} if problem.is_helmholtz else {"pde_weight": [0]})
    knobs = KNOBS.get(kind, NETWORK_KNOBS)
    scale = 3 if method.startswith(("Fourier", "Random")) else 6
    best = Setting(scale, 1e-2, int(problem.is_helmholtz), depth, 1e-4 if "ridge" in knobs else 0)
    for knob in knobs:
        for step in (1, -1):
            rung = ladders[knob].index(getattr(best, knob)) + step
            while 0 <= rung < len(ladders[knob]):
                trial = best._replace(**{knob: ladders[knob][rung]})
                if not error(trial) < error(best):
                    break
                best, rung = trial, rung + step
    key = f"{problem.name}, {problem.data}, {method}"
    print(f"{key}: {best}, error {error(best):.1e}, {error.cache_info().currsize} trials")
    settings = json.loads(STORE.read_text()) | {key: best}
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(settings.items())]
    # Replaced whole, so that an interrupted search leaves the old settings.
    draft = STORE.with_suffix(".tmp")
    draft.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    draft.replace(STORE)
