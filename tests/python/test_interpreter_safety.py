"""Nothing that Python code does around a fit crashes the interpreter. Each case is a subprocess."""

import os
import subprocess
import sys
import textwrap

import pytest

TIMEOUT_SECONDS = 120

PREAMBLE = """
import io, os, sys, threading, time, traceback
import numpy as np
import spanfit

rng = np.random.default_rng(0)
grid = np.linspace(0, 1, 40)
family = np.exp(-20 * (grid - rng.uniform(0, 1, (60, 1))) ** 2)
t = np.linspace(0, 5, 50_000)
y = 2 * np.exp(-0.5 * t) + np.exp(-6 * t)
square = spanfit.Box([0, 0], [1, 1])

def decays(t, rates):
    return np.exp(-np.outer(t, rates))

def decay_derivatives(t, rates):
    return -t[:, None] * decays(t, rates)
"""


def run_script(*parts):
    """Require exit status 0, and return the finished process."""
    script = "\n".join([PREAMBLE, *map(textwrap.dedent, parts)])
    # With this threshold glibc unmaps large arrays when they are freed, so a dangling view crashes.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "131072"}
    process = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        env=environment,
    )
    assert process.returncode == 0, process.stderr[-2000:]
    return process


#: Calls in which `hook(f)` wraps a function that the library calls back.
CALLBACKS = {
    "basis": "spanfit.fit_separable(hook(decays), [0.3, 10], t, y)",
    "jacobian": "spanfit.fit_separable(decays, [0.3, 10], t, y, hook(decay_derivatives))",
    "offset": "spanfit.fit_separable(decays, [0.3, 10], t, y, offset=hook(lambda t, _: 0 * t))",
    "boundary": "spanfit.solve_helmholtz(square, 3.0, spanfit.Dirichlet("
    "hook(lambda x: np.cos(3 * x[:, 0]))))",
    "encoder_progress": "spanfit.FunctionEncoder(3, training='adam').fit("
    "grid, family, progress=hook(lambda *_: None))",
    "operator_progress": "spanfit.Operator(3).fit("
    "grid, family, grid, family**2, progress=hook(lambda *_: None))",
}

#: Makes the second call of the callback run `action()`. The first may come from the Python wrapper.
HOOK = """
def hook(function):
    call_count = 0
    def wrapper(x, *arguments):
        nonlocal call_count
        call_count += 1
        if call_count == 2:
            action()
        return function(x, *arguments)
    return wrapper
"""


@pytest.mark.parametrize("name", ["basis", "jacobian", "offset", "boundary"])
def test_arrays_in_a_traceback_stay_valid(name):
    process = run_script(
        HOOK,
        f"""
        def action():
            raise KeyError("from the callback")
        try:
            {CALLBACKS[name]}
        except KeyError as error:
            report = traceback.TracebackException.from_exception(error, capture_locals=True)
            print("".join(report.format()))
        """,
    )
    assert "KeyError: 'from the callback'" in process.stdout


@pytest.mark.parametrize("name", ["basis", "jacobian", "offset", "boundary"])
def test_arrays_that_a_callback_keeps_stay_valid(name):
    process = run_script(
        HOOK,
        f"""
        kept = []
        def action():
            for frame, _ in traceback.walk_stack(sys._getframe()):
                arrays = [v for v in frame.f_locals.values() if isinstance(v, np.ndarray)]
                kept.extend((array, array.copy()) for array in arrays)
        {CALLBACKS[name]}
        print(len(kept) > 0 and all(np.array_equal(*pair, equal_nan=True) for pair in kept))
        """,
    )
    assert process.stdout == "True\n"


#: Runs `work` repeatedly on a daemon thread, and exits once `started` is set. The object in the
#: module `slow` prolongs finalisation with the GIL released, so that the thread asks for it then.
EXIT_DURING_WORK = """
class SlowFinalizer:
    def __del__(self, sleep=time.sleep):
        sleep(0.25)

sys.modules["slow"] = type(sys)("slow")
sys.modules["slow"].finalizer = SlowFinalizer()
del SlowFinalizer

def repeat_work():
    while True:
        work()

thread = threading.Thread(target=repeat_work, daemon=True)
thread.start()
assert started.wait(60)
time.sleep(0.05)
assert thread.is_alive()
"""

#: Each is (setup, call). Short calls end during finalisation; long ones outlast it.
ENTRY_POINTS = {
    "short_wave_fit": ("", "spanfit.PlaneWaves().fit(grid, np.cos(20 * grid))"),
    "long_wave_fit": (
        "x = rng.uniform(-1, 1, (100_000, 2))",
        "spanfit.PlaneWaves(n_waves=40, threads=2).fit(x, np.sign(x[:, 0] * x[:, 1]))",
    ),
    "fit_many": ("", "spanfit.PlaneWaves(threads=2).fit_many(grid, family)"),
    "predict": ("model = spanfit.PlaneWaves().fit(grid, np.cos(20 * grid))", "model.predict(t)"),
    "long_encoder_fit": (
        "",
        "spanfit.FunctionEncoder(training='adam', epochs=10**8).fit(grid, family)",
    ),
    "encode": ("model = spanfit.FunctionEncoder().fit(grid, family)", "model.encode(grid, family)"),
    "trim": ("model = spanfit.FunctionEncoder().fit(grid, family)", "model.trim(2)"),
    "draw": ("model = spanfit.FunctionEncoder().fit(grid, family)", "model.draw()"),
    "save_and_load": (
        "model = spanfit.FunctionEncoder().fit(grid, family)",
        "model.save('model'); spanfit.load('model')",
    ),
    "ridge_solve": ("b = rng.normal(size=(3000, 600))", "spanfit.ridge_solve(b, b[:, 0])"),
    "log_to_stderr": ("", "spanfit.FunctionEncoder(verbose=True).fit(grid, family)"),
    "log_to_python_stream": (
        "sys.stderr = type('Stream', (io.StringIO,), {'write': lambda *_: time.sleep(0.01)})()",
        "spanfit.FunctionEncoder(verbose=True).fit(grid, family)",
    ),
}


@pytest.mark.parametrize(("setup", "call"), ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_exit_while_a_daemon_thread_is_in_the_library(setup, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    work = f"started = threading.Event()\ndef work():\n    started.set(); {call}"
    process = run_script(setup, work, EXIT_DURING_WORK)
    assert "leaked" not in process.stderr


@pytest.mark.parametrize("name", CALLBACKS)
def test_exit_while_a_daemon_thread_is_in_a_callback(name):
    work = f"""
        started = threading.Event()
        def action():
            started.set()
            while True:
                time.sleep(0.001)
        def work():
            {CALLBACKS[name]}
        """
    assert run_script(HOOK, work, EXIT_DURING_WORK).stderr == ""


def test_a_finalizer_can_call_the_library_during_exit():
    process = run_script(
        """
        class Finalizer:
            def __init__(self):
                self.model = spanfit.FunctionEncoder(3).fit(grid, family)
            def __del__(self, write=os.write, is_finalizing=sys.is_finalizing):
                norm = self.model.distance([0, 0, 2], [0, 0, 0])
                write(1, b"%d %d" % (is_finalizing(), round(norm)))
        finalizer = Finalizer()
        """
    )
    assert process.stdout == "1 2"
