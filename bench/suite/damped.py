"""Damped modes in regular signals, against harminv and PyDMD at their best settings."""

import warnings
from collections.abc import Iterator

import modes
import numpy as np
import versus_bopdmd
import versus_harminv
from modes import Case

from .row import Peer, Row

ONE_SOLVE_CAUSE = (
    "With little noise, harminv needs one eigenproblem as small as the number of modes, if it is "
    "told that size and the band. spanfit searches for both, and iterates to the least-squares fit."
)


def generate_rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")  # BOPDMD warns whenever there is noise.
    modes.REPEAT_SECONDS = 0.02
    signals = [(300, 2, np.inf), (300, 8, 20), (3000, 6, np.inf), (3000, 6, 60), (2000, 16, 20)]
    channels = [(150, 8, 2, 10), (600, 64, 8, np.inf), (600, 64, 8, 40), (2000, 16, 4, 10)]
    for name, settings, cases in [
        ("harminv", versus_harminv.make_settings(), [Case(n, 1, *rest) for n, *rest in signals]),
        ("PyDMD", versus_bopdmd.SETTINGS, [Case(*case) for case in channels]),
    ]:
        for case in cases:
            ours, best, _ = modes.compare_solvers(case, settings)
            noise = "exact" if np.isinf(case.snr_db) else f"{case.snr_db} dB"
            job = f"Damped: {case.samples:,} × {case.channels} samples, {case.modes} modes, {noise}"
            row = Row(job, Peer(name, best.seconds, best.error), ours.seconds, error=ours.error)
            row.cause = ONE_SOLVE_CAUSE if name == "harminv" else row.cause
            yield row
