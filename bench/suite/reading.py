"""Reading CSV files, against the faster of pandas' C and Arrow engines."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

from .row import Peer, Row, choose_fastest_peer, measure_cpu_time, run_timer

# Rows, columns and significant digits.
CASES = [(1000, 3, 6), (1_000_000, 3, 6), (500_000, 4, 17), (1000, 2000, 8)]
LAYOUT_CAUSE = "spanfit first reads up to 1,000 lines twice, to find the separator and the header."
DISTINCT_ROWS = 50_000  # Longer files repeat these, since writing is slow.


def time_reading(rng: np.random.Generator, count: int, columns: int, digits: int) -> Row:
    text = io.StringIO()
    np.savetxt(text, rng.normal(size=(min(count, DISTINCT_ROWS), columns)), f"%.{digits}g", ",")
    header = ",".join(f"c{c}" for c in range(columns))
    Path("table.csv").write_text(f"{header}\n{text.getvalue() * max(1, count // DISTINCT_ROWS)}")
    truth = np.loadtxt(io.StringIO(text.getvalue()), delimiter=",")

    def error(cells: np.ndarray) -> float:
        return float(np.abs(cells.reshape(-1, *truth.shape) - truth).max())

    peers = []
    for engine in ("c", "pyarrow"):
        seconds, frame = measure_cpu_time(partial(pd.read_csv, "table.csv", engine=engine))
        peers.append(Peer(f"pandas, {engine}", seconds, error(frame.to_numpy())))
    seconds = run_timer("read", "table.csv", "cells.npy")[0]
    ours = error(np.load("cells.npy"))
    job = f"Read CSV: {count:,} × {columns:,}, {digits} digits"
    return Row(job, choose_fastest_peer(peers, ours), cpp=seconds, error=ours, cause=LAYOUT_CAUSE)


def generate_rows() -> Iterator[Row]:
    pyarrow.set_cpu_count(1)
    rng = np.random.default_rng(804)
    return (time_reading(rng, *case) for case in CASES)
