"""--verbose writes the decision log to standard error, and changes nothing else."""

import numpy as np
import pytest

PROBLEM = """wavenumber = 3
domain = { shape = "box", low = [-1, -1], high = [1, 1] }
boundary = { dirichlet = "cos(k*x)" }
"""
each_command = pytest.mark.parametrize(
    "arguments", ["fit tones.csv --group run", "learn curves.npy -n 2", "solve p.toml"]
)


@pytest.fixture(autouse=True)
def write_inputs(tmp_path, tones):
    t, y = tones
    table = np.c_[np.arange(len(t)) % 2, t, y + 0.01 * np.random.default_rng(0).normal(size=len(t))]
    np.savetxt(tmp_path / "tones.csv", table, delimiter=",", header="run,t,value", comments="")
    np.save(tmp_path / "curves.npy", np.sin(np.outer(np.linspace(1, 2, 8), np.linspace(0, 2, 20))))
    (tmp_path / "p.toml").write_text(PROBLEM)


@each_command
def test_verbose_leaves_standard_output_unchanged(command, arguments):
    arguments = [*arguments.split(), "--json"]
    assert command(*arguments, "--verbose").stdout == command(*arguments).stdout


@each_command
def test_verbose_logs_thresholds(command, arguments):
    assert "threshold" not in command(*arguments.split()).stderr
    assert "threshold" in command(*arguments.split(), "--verbose").stderr


def test_verbose_prints_a_heading_for_each_group(command):
    lines = command("fit", "tones.csv", "--group", "run", "--verbose").stderr.splitlines()
    assert [line for line in lines if line.startswith("==")] == ["== run=0 ==", "== run=1 =="]
