"""The decision log of PlaneWaves."""

import pickle

import numpy as np

import spanfit

TIMES = np.arange(100.0)
SIGNAL = np.cos(0.7 * TIMES) + 0.01 * np.random.default_rng(0).normal(size=100)


def test_verbose_writes_the_log_to_stderr(capsys):
    quiet = spanfit.PlaneWaves().fit(TIMES, SIGNAL)
    assert capsys.readouterr() == ("", "")
    verbose = spanfit.PlaneWaves(verbose=True).fit(TIMES, SIGNAL)
    output = capsys.readouterr()
    assert output.out == ""
    assert "add_wave: predicted_reduction" in output.err
    assert output.err.endswith("stop_reason not_significant\n")
    assert verbose.summary_ == quiet.summary_


def test_fit_many_logs_each_data_set(capsys):
    spanfit.PlaneWaves(verbose=True, threads=2).fit_many(TIMES, [SIGNAL] * 8)
    results = [line for line in capsys.readouterr().err.splitlines() if ": result: " in line]
    assert [line.split(":")[0] for line in results] == [f"data set {i}" for i in range(8)]


def test_verbose_is_not_saved(tmp_path):
    spanfit.PlaneWaves(verbose=True).fit(TIMES, SIGNAL).save(tmp_path / "verbose.spanfit")
    assert spanfit.load(tmp_path / "verbose.spanfit").verbose is False


def test_a_pickle_without_verbose_loads():
    model = spanfit.PlaneWaves().fit(TIMES, SIGNAL)
    del model.verbose
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.get_params()["verbose"] is False
    assert loaded.fit(TIMES, SIGNAL).n_waves_ == 1
