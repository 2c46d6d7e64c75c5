"""Processes that an MPI launcher starts run one fit together, or refuse."""

import os
import shutil
import subprocess

import numpy as np
import pytest

import spanfit

MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",  # Shared memory only, with no search for a network.
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
MPIRUN = ["mpirun", "--quiet", "--oversubscribe", "--bind-to", "none", "--timeout", "120"]


@pytest.fixture
def run_on_two_ranks(command, tmp_path, tones):
    """Runs a shell script on two ranks, with $SPANFIT and $RANK set. Rank i has directory i."""
    if not shutil.which("mpirun") or b"libmpi" not in command.program.read_bytes():
        pytest.skip("needs mpirun and a build with SPANFIT_MPI")
    t, y = tones
    for rank in range(2):
        (tmp_path / str(rank)).mkdir()
        for shard, rows in enumerate(np.split(np.c_[t, (1 + rank) * y], 2)):
            np.save(tmp_path / str(rank) / f"shard{shard}.npy", rows)

    def run_script(script):
        return subprocess.run(
            [*MPIRUN, "-n", "2", "sh", "-c", f"RANK=$OMPI_COMM_WORLD_RANK; {script}"],
            cwd=tmp_path,
            env=os.environ | MPI_ENVIRONMENT | {"SPANFIT": str(command.program)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    return run_script


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("$SPANFIT fit $RANK/shard*.npy -o $RANK/m", "lines ('0/shard0.npy' and '1/shard0.npy')"),
        ("$SPANFIT fit 0/shard*.npy -o $RANK/m", "command lines ('0/m' and '1/m')"),
        ("$SPANFIT learn $RANK/shard*.npy -o $RANK/m", "command lines"),
        ("cd $RANK; $SPANFIT fit shard*.npy -o m", "input files"),
    ],
)
def test_ranks_with_different_files_are_refused(run_on_two_ranks, tmp_path, script, message):
    result = run_on_two_ranks(script)
    assert result.returncode == 1
    assert result.stderr.count("spanfit: error:") == 1
    assert message in result.stderr
    assert "SPANFIT_RANKS=off" in result.stderr
    assert not list(tmp_path.glob("*/m"))


def test_ranks_off_runs_independent_fits(run_on_two_ranks, tmp_path):
    result = run_on_two_ranks("SPANFIT_RANKS=off $SPANFIT fit $RANK/shard*.npy -o $RANK/m")
    assert result.returncode == 0, result.stderr
    amplitudes = [spanfit.load(tmp_path / f"{rank}/m").amplitude_[0] for rank in range(2)]
    assert amplitudes == pytest.approx([2, 4])


def test_thread_counts_may_differ(run_on_two_ranks):
    result = run_on_two_ranks("$SPANFIT fit 0/shard*.npy --threads $((RANK + 1))")
    assert result.returncode == 0, result.stderr
    assert "on 2 ranks" in result.stderr


def test_launcher_that_sets_only_pmix_rank_is_recognised(run_on_two_ranks):
    script = "unset OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_RANK PMI_SIZE; $SPANFIT fit 0/shard*.npy"
    result = run_on_two_ranks(script)
    assert result.returncode == 0, result.stderr
    assert "on 2 ranks" in result.stderr
    assert result.stdout.count("2 waves in 200 samples") == 1


def test_launcher_that_cannot_be_joined_is_an_error(command):
    environment = os.environ | MPI_ENVIRONMENT | {"PMIX_RANK": "1"}
    assert "SPANFIT_RANKS=off" in command.error("fit", "shard0.npy", "shard1.npy", env=environment)
