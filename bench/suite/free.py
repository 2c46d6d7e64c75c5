"""Plane waves with free wavevectors."""

from collections.abc import Iterator

import numpy as np

import spanfit

from .fields import (
    MANY_COLUMNS_CAUSE,
    add_native_times,
    fit_with_baseline,
    plant_field,
    time_baseline,
    time_python_fit,
)
from .row import Peer, Row, measure_cpu_time

# Dimensions, samples, waves, SNR in dB, whether on a grid, and columns.
CASES = [
    (1, 100, 2, 20, True, 1),
    (1, 3000, 8, None, False, 1),
    (1, 20_000, 256, 30, True, 1),
    (1, 1_000_000, 8, 0, False, 1),
    (1, 10_000_000, 2, 0, True, 1),
    (2, 4000, 32, 20, False, 1),
    (2, 1_000_000, 8, 0, True, 1),
    (2, 1_000_000, 4, None, False, 1),
    (3, 27_000, 8, None, True, 1),
    (3, 200_000, 8, 10, False, 1),
    (1, 2000, 6, 10, False, 100),
    (1, 200, 4, 10, True, 10_000),
]
SEARCH_CAUSE = (
    "The baseline is told the count and the band, and adds every strong peak at once. spanfit "
    "takes more sweeps, to test its waves and to confirm that none is left."
)


def time_many_small_fits(rng: np.random.Generator, count: int) -> Row:
    fields = [plant_field(rng, 1, 128, 3, 20, True) for _ in range(count)]
    ys = [field.y for field in fields]
    seconds, models = measure_cpu_time(lambda: spanfit.PlaneWaves().fit_many(fields[0].x, ys))
    theirs, found = measure_cpu_time(lambda: [fit_with_baseline(field) for field in fields])

    def error(answers: list[np.ndarray]) -> float:
        return float(np.median([f.error(k) for f, k in zip(fields, answers, strict=True)]))

    job = f"{count:,} fits in one call: {fields[0].describe()}"
    peer = Peer("NumPy with an FFT", theirs, error(found))
    return Row(
        job, peer, seconds, error=error([m.wavevectors_ for m in models]), cause=SEARCH_CAUSE
    )


def generate_rows() -> Iterator[Row]:
    rng = np.random.default_rng(802)
    for case in CASES:
        field = plant_field(rng, *case)
        seconds, error = time_python_fit(field)
        row = Row(f"Fit, free: {field.describe()}", time_baseline(field), seconds, error=error)
        row.cause = SEARCH_CAUSE if field.y.ndim == 1 else MANY_COLUMNS_CAUSE
        yield add_native_times(row, field) if seconds < 1 else row
    yield time_many_small_fits(rng, 3000)
