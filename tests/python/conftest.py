"""Fixtures that all the Python tests share."""

import json
import signal
import subprocess
import sysconfig
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The directory of measured data beside the checkout."""
    directory = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the measured data in ../shared/data are absent")
    return directory


@dataclass
class Command:
    """Runs the native command of this Python environment, in a scratch directory."""

    directory: Path
    program = Path(sysconfig.get_path("scripts")) / "spanfit"

    def __call__(self, *arguments, check=True, **options):
        """Return the finished process. Options go to `subprocess.run`."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        result = subprocess.run([self.program, *map(str, arguments)], cwd=self.directory, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    def json(self, *arguments, **options):
        """Return what --json prints."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, **options):
        """Return the message of a run that must fail, print no result and leave no new file."""
        before = set(self.directory.iterdir())
        result = self(*arguments, check=False, **options)
        assert result.returncode in (1, 2)
        assert not result.stdout
        assert set(self.directory.iterdir()) == before
        return result.stderr


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def ctrl_c():
    """A context whose work must stop promptly when another thread sends Ctrl-C."""

    @contextmanager
    def interrupting():
        # The timer's thread runs only if the work has released the GIL.
        timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        started = time.monotonic()
        timer.start()
        try:
            with pytest.raises(KeyboardInterrupt):
                yield
        finally:
            timer.cancel()
            signal.signal(signal.SIGINT, handler)
        assert time.monotonic() - started < 5

    return interrupting


@pytest.fixture
def tones():
    """Irregular times, and 3 + 2 cos(2π·1.25 t + 0.5) + cos(2π·3.5 t) at them."""
    t = np.random.default_rng(0).uniform(0, 8, 200)
    return t, 3 + 2 * np.cos(2 * np.pi * 1.25 * t + 0.5) + np.cos(2 * np.pi * 3.5 * t)


@pytest.fixture
def field():
    """Points in a plane, and waves of wavenumber 10 along (0.6, 0.8) and (-1, 0): 2i and 1."""
    x = np.random.default_rng(1).uniform(-1, 1, (200, 2))
    return x, np.exp(10j * x @ np.array([[0.6, 0.8], [-1, 0]]).T) @ np.array([2j, 1])
