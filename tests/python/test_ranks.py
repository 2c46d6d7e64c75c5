"""Shards, in one process and on real MPI ranks."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import spanfit

# The shards fall on both sides of the sizes at which the fit changes its methods.
ROWS = 40_000
COLUMNS = ["--coords", "1,2", "--values", "3", "--imag", "4"]


@pytest.fixture
def mpirun(command):
    """Runs the command on several ranks. A hang fails the test."""
    if not shutil.which("mpirun") or b"libmpi" not in command.program.read_bytes():
        pytest.skip("needs mpirun and a build with SPANFIT_MPI")
    environment = os.environ | {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",  # Shared memory only, with no search for a network.
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_mpi_yield_when_idle": "1",
    }

    def run(ranks, *arguments, fails=False):
        launch = ["mpirun", "--quiet", "--oversubscribe", "--bind-to", "none", "--timeout", "120"]
        result = subprocess.run(
            [*launch, "-n", str(ranks), command.program, *map(str, arguments), "--threads", "1"],
            cwd=command.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert result.returncode == (1 if fails else 0), result.stderr
        if fails:
            assert not result.stdout
            assert result.stderr.count("spanfit: error:") == 1
        return result

    return run


def save_shards(command, table, count=3):
    """Unequal shards, and the whole table as all.npy."""
    np.save(command.directory / "all.npy", table)
    ends = (len(table) * np.linspace(0, 1, count + 1)[1:-1] ** 1.5).astype(int)
    for i, rows in enumerate(np.split(table, ends)):
        np.save(command.directory / f"shard{i}.npy", rows)
    return [f"shard{i}.npy" for i in range(count)]


def make_plane_table(rows=ROWS, noise=0.1, waves=5, k=12.0):
    """x, y, re, im, sorted by x so that no shard sees the whole field. The last wave is weak."""
    rng = np.random.default_rng(3)
    x = rng.uniform(-1, 1, (rows, 2))
    x = x[np.argsort(x[:, 0])]
    angles = 0.3 + np.arange(waves) * 2 * np.pi / (waves + 0.4)
    coef = np.exp(2j * np.pi * rng.random(waves)) * np.r_[np.ones(waves - 1), 0.008]
    y = np.exp(1j * k * x @ [np.cos(angles), np.sin(angles)]) @ coef
    y += noise * (rng.normal(size=rows) + 1j * rng.normal(size=rows))
    return np.column_stack([x, y.real, y.imag])


def make_tone_table(regular):
    rng = np.random.default_rng(4)
    t = np.arange(ROWS) / 100 if regular else np.sort(rng.uniform(0, 200, ROWS))
    y = 50 + 2 * np.cos(7 * t + 1) + np.cos(19 * t) + 0.02 * np.cos(31 * t)
    return np.column_stack([1e6 + t, y + 0.1 * rng.normal(size=ROWS)])


def make_weighted_table():
    """The first shard has no weight at all."""
    table = make_plane_table()
    weight = np.random.default_rng(5).uniform(0.5, 2, ROWS)
    weight[: ROWS // 4] = 0
    return np.column_stack([table, weight])


def make_tilted_table():
    table = make_plane_table()
    return np.column_stack([table[:, :2] @ [[0.6, 0, 0.8], [0, 1, 0]], table[:, 2:]])


def make_two_wavenumber_table():
    return np.column_stack([make_plane_table()[:, :3], make_plane_table(k=7.0)[:, 2]])


def make_evanescent_table():
    table = make_plane_table(noise=0.01)
    wave = 3 * np.exp(1j * np.hypot(12, 15) * table[:, 1] - 15 * (table[:, 0] + 1))
    return table + np.column_stack([0 * table[:, :2], wave.real, wave.imag])


CASES = {
    "noisy": (make_plane_table, ["-k", 12, *COLUMNS]),
    "exact": (lambda: make_plane_table(noise=0), ["-k", 12, *COLUMNS]),
    "few rows": (lambda: make_plane_table(rows=300, noise=1e-3), ["-k", 12, *COLUMNS]),
    "free": (make_plane_table, ["--band", "5,20", *COLUMNS]),
    "two wavenumbers": (
        make_two_wavenumber_table,
        ["-k", "12,7", "--coords", "1,2", "--values", "3,4"],
    ),
    "lbfgs": (make_plane_table, ["-k", 12, "--optimizer", "lbfgs", *COLUMNS]),
    "weighted": (make_weighted_table, ["-k", 12, "--weight", 5, *COLUMNS]),
    "flat": (make_tilted_table, ["-k", 12, "--coords", "1,2,3", "--values", 4, "--imag", 5]),
    "evanescent": (make_evanescent_table, ["-k", 12, *COLUMNS]),
    "diffuse": (lambda: make_plane_table(rows=5000), ["-k", 12, "--diffuse", *COLUMNS]),
    "regular tones": (lambda: make_tone_table(True), []),
    "tones in a band": (lambda: make_tone_table(False), ["--band", "15,40"]),
}


def assert_same_fit(command, x):
    one, many = (spanfit.load(command.directory / name) for name in ("one.spanfit", "many.spanfit"))
    assert len(one.wavevectors_) > 0
    assert many.summary_.n_samples == one.summary_.n_samples
    assert many.wavevectors_.shape == one.wavevectors_.shape
    np.testing.assert_allclose(many.predict(x), one.predict(x), rtol=0, atol=1e-8)
    np.testing.assert_allclose(
        np.sort(many.wavevector_stderr_, 0), np.sort(one.wavevector_stderr_, 0), 1e-5, 1e-12
    )


@pytest.mark.parametrize("case", CASES)
def test_ranks_agree_with_one_process(command, mpirun, case):
    make, flags = CASES[case]
    table = make()
    shards = save_shards(command, table)
    whole = command.json("fit", "all.npy", *flags, "-o", "one.spanfit")
    result = mpirun(3, "fit", *shards, *flags, "-o", "many.spanfit", "--json")
    assert json.loads(result.stdout).keys() == whole.keys()  # Printed once.
    dim = spanfit.load(command.directory / "one.spanfit").wavevectors_.shape[1]
    assert_same_fit(command, table[::97, :dim])


@pytest.mark.parametrize("count", [2, 5])
def test_shards_need_no_mpi(command, count):
    table = make_plane_table(rows=600, noise=1e-3)
    shards = save_shards(command, table, count)
    command("fit", "all.npy", "-k", 12, *COLUMNS, "-o", "one.spanfit")
    command("fit", *shards, "-k", 12, *COLUMNS, "-o", "many.spanfit")
    assert_same_fit(command, table[:, :2])


def test_two_files_of_unlike_names_are_shards_on_request(command, tones):
    table = np.column_stack(tones)
    np.save(command.directory / "early.npy", table[:80])
    np.save(command.directory / "late.npy", table[80:])
    assert "rows" in command.error("fit", "early.npy", "late.npy")
    command("fit", "early.npy", "late.npy", "--shards", "-o", "m.spanfit")
    assert spanfit.load(command.directory / "m.spanfit").summary_.n_samples == 200


def test_a_rank_takes_several_shards_and_reports_missing_values(command, mpirun):
    table = make_plane_table()
    table[-5, 2] = np.nan
    shards = save_shards(command, table, 5)
    command("fit", "all.npy", "-k", 12, *COLUMNS, "-o", "one.spanfit")
    result = mpirun(2, "fit", *shards, "-k", 12, *COLUMNS, "-o", "many.spanfit")
    assert len(re.findall(r"skipped 1 row.*shard4\.npy", result.stderr)) == 1
    assert_same_fit(command, table[::97, :2])


def test_ranks_exchange_far_less_than_their_rows(command, mpirun):
    shards = save_shards(command, make_plane_table(rows=400_000), 2)
    notes = mpirun(2, "fit", *shards, "-k", 12, *COLUMNS).stderr
    received = int(re.search(r"received (\d+) bytes", notes)[1])
    assert 0 < received < 0.05 * (command.directory / "shard1.npy").stat().st_size


def make_corruption(value, rows):
    def change(path):
        table = np.load(path)
        table[rows, 2] = value
        np.save(path, table)

    return change


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:500]),
        lambda path: np.save(path, np.load(path)[:, :2]),
        lambda path: np.save(path, np.load(path) * [1, 1, 1j]),
        make_corruption(np.nan, slice(None)),
        make_corruption(np.inf, 7),
    ],
    ids=["absent", "truncated", "narrower", "complex", "all NaN", "infinite"],
)
def test_a_bad_shard_ends_all_ranks_with_one_message(command, mpirun, damage):
    shards = save_shards(command, make_plane_table()[:, :3], 4)
    damage(command.directory / "shard3.npy")
    result = mpirun(
        4, "fit", *shards, "--coords", "1,2", "--values", 3, "-o", "m.spanfit", fails=True
    )
    assert "shard3.npy" in result.stderr.split("spanfit: error:")[1]
    assert not (command.directory / "m.spanfit").exists()


@pytest.mark.parametrize(
    ("ranks", "flags", "message"),
    [
        (3, [], "3 ranks but only 2 shard"),
        (2, ["--group", 1], "--group"),
        (2, ["--report", "r.html"], "--report"),
        (2, ["--ridge", -1], "ridge"),
        (2, ["-o", "absent/m.spanfit"], "absent"),
        (2, ["-o", "shard1.npy"], "would replace"),
    ],
)
def test_errors_are_printed_once(command, mpirun, ranks, flags, message):
    shards = save_shards(command, make_tone_table(True), 2)
    assert message in mpirun(ranks, "fit", *shards, *flags, fails=True).stderr


def make_bumps(command, count=300):
    rng = np.random.default_rng(6)
    grid = np.linspace(0, 1, 80)
    np.save(command.directory / "grid.npy", grid)
    centre, width = rng.uniform(0.2, 0.8, (count, 1)), rng.uniform(0.1, 0.2, (count, 1))
    return grid, np.exp(-(((grid - np.sort(centre, 0)) / width) ** 2))


@pytest.mark.parametrize(
    "flags", [[], ["--mean"], ["--tolerance", 1e-4], ["--basis", "rbf", "--mean"]], ids=str
)
def test_an_encoder_learns_from_shards_of_functions(command, mpirun, flags):
    grid, functions = make_bumps(command)
    shards = save_shards(command, functions, 4)
    flags = ["--points", "grid.npy", *flags]
    command("learn", "all.npy", *flags, "-o", "one.spanfit")
    command("learn", *shards, *flags, "-o", "stacked.spanfit")
    mpirun(3, "learn", *shards, *flags, "-o", "many.spanfit")
    one = spanfit.load(command.directory / "one.spanfit")
    for name in ("stacked.spanfit", "many.spanfit"):
        many = spanfit.load(command.directory / name)
        assert many.summary_.n_functions == len(functions)
        assert many.summary_.mse == pytest.approx(one.summary_.mse, rel=1e-6)
        np.testing.assert_allclose(
            many.decode(many.encode(grid, functions), grid),
            one.decode(one.encode(grid, functions), grid),
            atol=1e-8,
        )


def test_an_exact_family_stays_exact_on_ranks(command, mpirun):
    grid, _ = make_bumps(command)
    scales = 10.0 ** -np.arange(5)
    coef = np.random.default_rng(7).normal(size=(100, 5)) * scales
    shards = save_shards(command, coef @ np.cos(np.outer(np.arange(5), 3 * grid)), 2)
    mpirun(2, "learn", *shards, "--points", "grid.npy", "-o", "e.spanfit")
    assert spanfit.load(command.directory / "e.spanfit").summary_.relative_error < 1e-8


def test_learning_refuses_by_name(command, mpirun):
    _, functions = make_bumps(command)
    shards = save_shards(command, functions, 2)
    learn = ["learn", *shards, "--points", "grid.npy"]
    assert "adam" in mpirun(2, *learn, "--training", "adam", fails=True).stderr
    functions[-1, 3] = np.nan
    save_shards(command, functions, 2)
    assert "missing" in mpirun(2, *learn, fails=True).stderr
