"""The sweep against its limit, and the scan against FINUFFT."""

from collections.abc import Iterator

import numpy as np

from .fields import plant_field
from .nufft_baseline import STEP, scan_with_nufft
from .row import Peer, Row, measure_cpu_time, run_timer

LOADING_CAUSE = "With so few waves, loading the rows costs as much as the arithmetic."


def time_scan(rng: np.random.Generator, dim: int, samples: int) -> Row:
    """The same candidates for both. The error is that of the highest peak, in cells."""
    field = plant_field(rng, dim, samples, 1, 0)
    np.save("x.npy", field.x)
    np.save("y.npy", field.y)
    seconds, *numbers = run_timer("scan", "x.npy", "y.npy")
    peak, modes = np.array([numbers[:dim]]), np.array(numbers[dim:], int)
    theirs, power = measure_cpu_time(
        lambda: abs(scan_with_nufft(field.x, field.y[:, None], tuple(modes))[0])
    )
    found = STEP * (np.array([np.unravel_index(power.argmax(), modes)]) - modes // 2)
    peer = Peer("FINUFFT", theirs, field.error(found))
    job = f"Scan: {dim}D scattered, {samples:,} samples"
    return Row(job, peer, cpp=seconds, error=field.error(peak), error_tolerance=0.5, min_ratio=1)


def generate_rows() -> Iterator[Row]:
    for samples, waves in [(1024, 8), (10**6, 2), (10**6, 8), (100_000, 64), (10_000, 256)]:
        seconds, limit = run_timer("sweep", samples, waves)
        job = f"Sweep: {samples:,} samples, {waves} waves"
        row = Row(job, Peer("Its limit", limit), cpp=seconds, min_ratio=0.5)
        row.cause = LOADING_CAUSE if waves < 4 else row.cause
        yield row
    rng = np.random.default_rng(807)
    yield from (time_scan(rng, *case) for case in [(2, 2000), (1, 10**6), (2, 10**6), (3, 200_000)])
