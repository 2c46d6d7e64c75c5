"""Progress, Ctrl-C and help."""

import os
import pty
import re
import select
import signal
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest

TIMEOUT_SECONDS = 60  # Seconds. Only a failure waits this long.
HARD_PROBLEM = """wavenumber = 300
[domain]
shape = "box"
low = [-1, -1]
high = [1, 1]
[boundary]
impedance = 0
xmin = { dirichlet = "abs(y)" }
"""
LONG_WORK = {
    "fit x.npy y.npy --waves 250": rb"fitting, .* waves?, relative residual",
    "learn f.npy --points t.npy --training adam --epochs 100000": rb"learning, .*mean square",
    "solve p.toml": rb"solving, ",
}


@contextmanager
def running(command, arguments, **options):
    def restore_sigint():  # A shell's background job starts with it ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    line = [command.program, *arguments.split()]
    with subprocess.Popen(
        line, cwd=command.directory, preexec_fn=restore_sigint, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(("arguments", "progress"), LONG_WORK.items())
def test_progress_shows_and_ctrl_c_leaves_nothing(command, arguments, progress):
    random = np.random.default_rng(0)
    for name, shape in {"x": (8000, 2), "y": (8000,), "t": (50,), "f": (30, 50)}.items():
        np.save(command.directory / name, random.normal(size=shape))
    (command.directory / "p.toml").write_text(HARD_PROBLEM)
    if arguments.startswith("fit"):
        x = np.load(command.directory / "x.npy")
        np.save(command.directory / "y", np.cos(x @ random.uniform(-9, 9, (2, 250))).sum(axis=1))
    before = set(command.directory.iterdir())
    screen, terminal = pty.openpty()
    with running(command, f"{arguments} -o m --report r.html", stderr=terminal) as process:
        shown = b""
        while not re.search(progress, shown):
            assert select.select([screen], [], [], TIMEOUT_SECONDS)[0], shown
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_SECONDS) == -signal.SIGINT
    while not re.search(rb"\r +\r$", shown):  # The line is erased.
        assert select.select([screen], [], [], TIMEOUT_SECONDS)[0], shown
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert set(command.directory.iterdir()) == before


def test_ctrl_c_while_writing_keeps_the_existing_file(command, tones):
    np.savetxt(command.directory / "t.csv", np.column_stack(tones), delimiter=",")
    command("fit", "t.csv", "-o", "m")
    np.save(command.directory / "x", np.linspace(0, 1, 3_000_000))
    (command.directory / "out.csv").write_text("earlier")
    before = set(command.directory.iterdir())
    with running(command, "predict m x.npy -o out.csv") as process:
        while set(command.directory.iterdir()) == before and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_SECONDS) == -signal.SIGINT
    assert set(command.directory.iterdir()) == before
    assert (command.directory / "out.csv").read_text() == "earlier"


def test_every_subcommand_has_examples(command):
    listed = command("--help").stdout.split("Subcommands:")[1].split("Examples:")[0]
    names = re.findall(r"^  (\w+)", listed, re.MULTILINE)
    assert {"fit", "learn", "solve", "report"} < set(names)
    for name in names:
        assert f"Examples:\n  spanfit {name} " in command(name, "--help").stdout
