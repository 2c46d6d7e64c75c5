"""Plane waves of a known wavenumber."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import waves_numpy
from support import planted
from support.planted import plant_weak_wave
from support.problems import FAMILIES, to_wavevectors

from .fields import (
    MANY_COLUMNS_CAUSE,
    Field,
    add_native_times,
    plant_field,
    time_baseline,
    time_python_fit,
)
from .row import Peer, Row, choose_fastest_peer, measure_cpu_time

SAME_METHOD = "NumPy, same method"
CROWDED_CAUSE = (
    "Crowded problems take a subspace restart, which costs more than the rest of the fit."
)


def as_field(problem: planted.Planted, k: float, snr_db: float | None = None) -> Field:
    return Field(problem.x, problem.y, to_wavevectors(k, problem.angles), snr_db)


def time_same_method(field: Field, k: float) -> Peer:
    seconds, angles = measure_cpu_time(partial(waves_numpy.fit_angles, field.x, field.y, k))
    return Peer(SAME_METHOD, seconds, field.error(to_wavevectors(k, angles)))


def time_fit(field: Field, k: float) -> Row:
    seconds, error = time_python_fit(field, k)
    peers = [time_baseline(field)]
    if field.x.shape[1] == 2 and field.y.size == len(field.x) <= 10_000:
        peers.append(time_same_method(field, k))
    row = Row(
        f"Fit, k = {k:g}: {field.describe()}",
        choose_fastest_peer(peers, error),
        seconds,
        error=error,
    )
    row.cause = row.cause if field.y.ndim == 1 else MANY_COLUMNS_CAUSE
    return add_native_times(row, field, k)


def time_families(rng: np.random.Generator) -> Row:
    """Means over five problems of each family with 4, 8 and 16 waves; the errors are medians."""
    ours, theirs = [], []
    for k, gap, ratio in FAMILIES.values():
        for waves in 5 * (4, 8, 16):
            field = as_field(planted.plant_waves(rng, waves, k, 1024, gap, ratio), k)
            ours.append(time_python_fit(field, k))
            theirs.append(time_same_method(field, k)[1:])
    (seconds, errors), (their_seconds, their_errors) = np.transpose(ours), np.transpose(theirs)
    peer = Peer(SAME_METHOD, their_seconds.mean(), np.median(their_errors))
    job = "The four planted families, 1,024 samples, 4 to 16 waves"
    return Row(
        job, peer, seconds.mean(), error=np.median(errors), min_ratio=20, cause=CROWDED_CAUSE
    )


def generate_rows() -> Iterator[Row]:
    rng = np.random.default_rng(801)
    yield time_fit(plant_field(rng, 2, 100, 2, wavenumber=7.0), 7.0)
    yield time_fit(plant_field(rng, 2, 1500, 8, 10, wavenumber=24.0), 24.0)
    yield time_fit(plant_field(rng, 2, 900, 6, 20, True, 50, wavenumber=24.0), 24.0)
    yield time_fit(plant_field(rng, 3, 5000, 12, 20, wavenumber=15.0), 15.0)
    yield time_fit(plant_field(rng, 2, 30_000, 48, wavenumber=150.0), 150.0)
    yield time_fit(plant_field(rng, 2, 700_000, 8, wavenumber=33.0), 33.0)
    yield time_families(rng)
    field = as_field(plant_weak_wave(rng, 10**6), 20.0, 20)
    seconds, error = time_python_fit(field, 20.0)
    job = "1,000,000 samples, 8 waves, one of them 40 dB below the noise"
    cause = "The weak wave shows only on all the samples, which must then be swept several times."
    row = Row(job, time_same_method(field, 20.0), seconds, error=error, min_ratio=200, cause=cause)
    yield add_native_times(row, field, 20.0)
