"""Helmholtz problems to a given true error, against NGSolve at its best settings."""

from collections.abc import Iterator
from functools import partial

import ngsolve
from versus_ngsolve import BEST, CASES, time_finite_elements

from .row import Peer, Row, measure_cpu_time

ADAPTIVITY_CAUSE = (
    "The domain is small and has fine detail. NGSolve is given its best mesh and order, where "
    "spanfit finds its own in several rounds, and ends with more digits than were asked for."
)
DENSE_CAUSE = "The field is not a few waves, so spanfit's matrix is large and dense."


def generate_rows() -> Iterator[Row]:
    ngsolve.SetNumThreads(1)
    ngsolve.ngsglobals.msg_level = 0
    for name, make in CASES.items():
        case = make()
        first, values = case.elements(**BEST[name])
        peer = Peer(
            "NGSolve", min(first, time_finite_elements(case, BEST[name], 2)), case.error(values)
        )
        seconds, solution = measure_cpu_time(partial(case.solve, case.target))
        error = case.error(solution.predict(case.points))
        cause = DENSE_CAUSE if name == "packet" else ADAPTIVITY_CAUSE
        yield Row(
            f"Helmholtz: `{name}`",
            peer,
            seconds,
            error=error,
            error_tolerance=case.target,
            cause=cause,
        )
