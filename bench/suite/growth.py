"""Ten times the samples, and a file larger than the heap."""

import json
import resource
import shutil
from collections.abc import Iterator
from functools import partial

import numpy as np

from .fields import Field, plant_field, time_python_fit
from .row import Peer, Row, time_command

MIN_GROWTH_RATIO = 10 / 12  # Ten times the samples may cost twelve times the time.
CACHE_CAUSE = "The smaller problem stays in the cache, and the larger does not."
FILE_ROWS, CHUNK_ROWS, HEAP_BYTES = 125_000_000, 1_000_000, 10**9


def time_tenfold_growth(kind: str, field: Field, wavenumber: float | None) -> Iterator[Row]:
    """Down to 100,000 samples: below that, fixed costs flatter the ratio."""
    seconds, _ = time_python_fit(field, wavenumber)
    while len(field.x) > 100_000:
        tenth = field._replace(x=field.x[: len(field.x) // 10], y=field.y[: len(field.x) // 10])
        smaller_seconds, _ = time_python_fit(tenth, wavenumber)
        peer = Peer("10 × a tenth of them", 10 * smaller_seconds)
        yield Row(
            f"Growth, {kind}: {field.describe()}",
            peer,
            seconds,
            min_ratio=MIN_GROWTH_RATIO,
            cause=CACHE_CAUSE,
        )
        field, seconds = tenth, smaller_seconds


def time_file_larger_than_heap(rng: np.random.Generator, k: float = 27.0) -> Row:
    """Each piece of the file holds the first one's points, moved a little."""
    if shutil.disk_usage(".").free < 40 * FILE_ROWS:
        raise SystemExit("The large file needs 5 GB: set TMPDIR to a disk that has them.")
    field = plant_field(rng, 2, CHUNK_ROWS, 4, wavenumber=k)
    waves = np.exp(1j * (field.x @ field.wavevectors.T))
    noise = rng.standard_normal(4 * CHUNK_ROWS).view(complex)

    def fit(rows: int) -> tuple[float, float]:
        table = np.empty((CHUNK_ROWS, 2), complex)
        with open("large.npy", "wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (rows, 4)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(rows // CHUNK_ROWS):
                shift, start = rng.uniform(-0.01, 0.01, 2), rng.integers(CHUNK_ROWS)
                table[:, 0] = field.x.view(complex)[:, 0] + complex(*shift)
                table[:, 1] = (
                    waves @ np.exp(1j * field.wavevectors @ shift) + noise[start:][:CHUNK_ROWS]
                )
                table.tofile(file)
        cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (HEAP_BYTES, HEAP_BYTES))
        flags = ["--coords=1,2", "--values=3", "--imag=4", f"--wavenumber={k}", "--json"]
        seconds, text = time_command("fit", "large.npy", *flags, preexec_fn=cap)
        return seconds, field.error(np.array(json.loads(text)["wavevectors"]["re"]))

    smaller_seconds, their_error = fit(FILE_ROWS // 25)
    seconds, error = fit(FILE_ROWS)
    job = f"A 4 GB file with the heap capped at 1 GB: {FILE_ROWS:,} samples, 4 waves, 3 dB"
    peer = Peer("25 × a 25th of it", 25 * smaller_seconds, their_error)
    cause = "The file's pages must be mapped, and read again if the system has dropped them."
    return Row(job, peer, command=seconds, error=error, min_ratio=MIN_GROWTH_RATIO, cause=cause)


def generate_rows() -> Iterator[Row]:
    rng = np.random.default_rng(808)
    yield from time_tenfold_growth(
        "k = 27", plant_field(rng, 2, 10**7, 4, 10, wavenumber=27.0), 27.0
    )
    yield from time_tenfold_growth(
        "free", plant_field(rng, 2, 10**6, 4, 10, wavenumber=300.0), None
    )
    yield time_file_larger_than_heap(rng)
