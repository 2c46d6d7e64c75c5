"""fork(), memory limits and inputs that change during a fit."""

import os
import resource
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import spanfit

TIMEOUT_SECONDS = 120
TWO_THREADS = os.environ | {"OMP_NUM_THREADS": "2"}
FIT_TONE = """
import numpy as np, spanfit
t = np.random.default_rng(0).uniform(0, 8, 200)
def fit_tone():
    assert spanfit.PlaneWaves().fit(t, np.cos(7 * t)).n_waves_ == 1
"""
FORK_DURING_FITS = """
import os, signal, threading
stop = threading.Event()
def fit_until_stopped():
    while not stop.is_set():
        spanfit.PlaneWaves(threads=1).fit_many(t, [np.cos(7 * t)] * 50)
thread = threading.Thread(target=fit_until_stopped)
thread.start()
try:
    for _ in range(300):
        if (child := os.fork()) == 0:
            signal.alarm(20)
            fit_tone()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
finally:
    stop.set()
"""


def run_python(script, **options):
    return subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        **options,
    )


def limit_address_space(kibibytes):
    return partial(resource.setrlimit, resource.RLIMIT_AS, (kibibytes << 10, kibibytes << 10))


def test_a_child_forked_while_another_thread_fits_does_not_deadlock():
    result = run_python(FIT_TONE + FORK_DURING_FITS)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("kibibytes", "must_fit"), [(150_000, False), (330_000, True)])
def test_the_command_fits_or_fails_under_an_address_space_limit(
    command, tones, kibibytes, must_fit
):
    np.savetxt(command.directory / "tones.csv", np.transpose(tones), delimiter=",")
    limits = {"preexec_fn": limit_address_space(kibibytes), "timeout": TIMEOUT_SECONDS}
    result = command("fit", "tones.csv", "--threads=2", check=False, env=TWO_THREADS, **limits)
    if must_fit:
        assert result.returncode == 0, result.stderr
        assert "3.5" in result.stdout
    else:
        assert result.returncode == 1
        assert "ulimit" in result.stderr


@pytest.mark.parametrize(("spare_mebibytes", "must_fit"), [(90, False), (230, True)])
def test_python_fits_or_fails_under_an_address_space_limit(spare_mebibytes, must_fit):
    limit_before_import = f"""
import resource, numpy.random
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + ({spare_mebibytes} << 20),) * 2)
"""
    result = run_python(limit_before_import + FIT_TONE + "fit_tone()", env=TWO_THREADS)
    assert result.returncode == (0 if must_fit else 1), result.stderr
    assert must_fit or "ulimit" in result.stderr


@pytest.mark.parametrize("new_row_count", [10, 200_000], ids=["truncated", "rewritten"])
def test_an_input_that_is_saved_over_during_a_fit_is_named(command, new_row_count):
    path = command.directory / "samples.npy"
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 1, 200_000)
    table = np.c_[t, np.cos(np.outer(t, rng.uniform(0, 5000, 20))).sum(axis=1)]
    np.save(path, table)
    arguments = [command.program, "fit", path, "--verbose", "-o", command.directory / "model"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, **pipes) as process:
        while "threshold" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(signal.SIGSTOP)
        np.save(path, table[:new_row_count])
        process.send_signal(signal.SIGCONT)
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1
    assert f"{path} was modified while it was being read" in stderr
    assert not stdout
    assert list(command.directory.iterdir()) == [path]


def test_arrays_that_python_has_read_outlive_a_rewrite_of_the_file(tmp_path):
    path = tmp_path / "table.npy"
    table = np.random.default_rng(0).normal(size=(5000, 2))
    np.save(path, table)
    np.save(tmp_path / "points.npy", [0.0, 1.0])
    samples = spanfit.read_samples(path)
    functions = spanfit.read_functions(path, points=tmp_path / "points.npy")
    np.save(path, table[:1])
    assert np.array_equal(np.c_[samples.x, samples.y], table)
    assert np.array_equal(functions.values, table)
