"""Every command checks its outputs before it does any work."""

import os
import subprocess

import numpy as np
import pytest

import spanfit

PROBLEM = """wavenumber = 3
domain = { shape = "box", low = [-1, -1], high = [1, 1] }
boundary = { dirichlet = "cos(k*x)" }
"""
LEARN = "learn curves.csv -n 2"


@pytest.fixture
def directory(tmp_path, tones):
    """A directory with an input of every kind."""
    t, y = tones
    table = np.c_[np.arange(len(t)) % 2, t, y]
    for name in ("data.csv", "data2.csv"):
        np.savetxt(tmp_path / name, table[:, 1:], delimiter=",", header="t,value", comments="")
    np.savetxt(tmp_path / "m.run=1.csv", table, delimiter=",", header="run,t,value", comments="")
    grid = np.linspace(0, 1, 6)
    family = 1 + np.outer(np.arange(4), grid)
    arrays = {"x": t, "y": y, "w": np.ones_like(t), "grid": grid, "f1": family, "f2": family}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    curves = np.c_[np.arange(4).repeat(6), np.tile(grid, 4), family.ravel()]
    np.savetxt(tmp_path / "curves.csv", curves, delimiter=",", header="id,x,value", comments="")
    (tmp_path / "coef.csv").write_text("id,a1,a2\n1,2,3\n")
    (tmp_path / "mics.csv").write_text("x\n0\n1\n")
    (tmp_path / "p.toml").write_text(PROBLEM)
    spanfit.PlaneWaves(n_waves=1).fit(t, y).save(tmp_path / "m.spanfit")
    spanfit.FunctionEncoder(2, basis="polynomial").fit(grid, family).save(tmp_path / "e.spanfit")
    return tmp_path


def read_contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def assert_refused(command, directory, arguments, message, **options):
    contents = read_contents(directory)
    assert message in command.error(*arguments.split(), **options)
    assert read_contents(directory) == contents


@pytest.mark.parametrize(
    "arguments",
    [
        "predict m.spanfit data.csv -o data.csv",
        "predict m.spanfit data.csv -o m.spanfit",
        "predict m.spanfit x.npy -o x.npy",
        "fit data.csv -o data.csv",
        "fit data.csv --report data.csv",
        "fit data.csv data2.csv -o data2.csv",
        "fit x.npy y.npy -o y.npy",
        "fit x.npy y.npy --weight-file w.npy --report w.npy",
        "fit take.wav --positions mics.csv -o mics.csv",
        f"{LEARN} -o curves.csv",
        f"{LEARN} --resume e.spanfit --report e.spanfit",
        "learn f1.npy f2.npy -o f2.npy",
        "learn f1.npy --points grid.npy --report grid.npy",
        "encode e.spanfit curves.csv -o curves.csv",
        "encode e.spanfit curves.csv -o e.spanfit",
        "encode e.spanfit f1.npy --points grid.npy -o grid.npy",
        "decode e.spanfit coef.csv grid.npy -o e.spanfit",
        "decode e.spanfit coef.csv grid.npy -o coef.csv",
        "decode e.spanfit coef.csv grid.npy -o grid.npy",
        "solve p.toml -o p.toml",
        "solve p.toml --report p.toml",
        "report m.spanfit -o m.spanfit",
    ],
)
def test_output_may_not_be_an_input(command, directory, arguments):
    message = f"would replace the input {arguments.split()[-1]}"
    assert_refused(command, directory, arguments, message)


@pytest.mark.parametrize("alias", ["symlink", "hardlink", "./data.csv", "linked/../data.csv"])
def test_aliases_of_an_input_are_detected(command, directory, alias):
    (directory / "symlink").symlink_to("data.csv")
    (directory / "hardlink").hardlink_to(directory / "data.csv")
    (directory / "subdirectory").mkdir()
    (directory / "linked").symlink_to("subdirectory")
    for arguments in (f"data.csv -o {alias}", f"{alias} -o {directory / 'data.csv'}"):
        assert_refused(command, directory, f"predict m.spanfit {arguments}", "replace the input")


@pytest.mark.parametrize("arguments", ["predict m.spanfit -", "fit -", "fit /dev/stdin"])
def test_redirected_standard_input_is_an_input(command, directory, arguments):
    with (directory / "data.csv").open() as file:
        arguments += " -o data.csv"
        assert_refused(command, directory, arguments, "replace the input", stdin=file)


@pytest.mark.parametrize("arguments", ["predict m.spanfit data.csv", "fit data.csv"])
def test_redirected_standard_output_is_an_output(command, directory, arguments):
    with (directory / "data.csv").open("a") as file:
        assert_refused(command, directory, arguments, "replace the input", stdout=file)


def test_group_model_paths_are_checked_before_any_fit(command, directory):
    # A negative ridge makes the first fit fail, so the message shows which check came first.
    arguments = "fit m.run=1.csv --group run --ridge -1 -o"
    assert_refused(command, directory, f"{arguments} m.csv", "replace the input m.run=1.csv")
    assert_refused(command, directory, f"{arguments} g --report g.run=0", "which --output writes")
    assert_refused(command, directory, f"{arguments} absent/m", "cannot write absent/m.run=0")


@pytest.mark.parametrize(
    "arguments",
    [
        "fit data.csv -o out --report ./out",
        "fit data.csv -o out --report dangling",
        f"{LEARN} -o out --report out",
        "solve p.toml --grid u.npy --report u.npy",
    ],
)
def test_two_outputs_may_not_be_one_file(command, directory, arguments):
    (directory / "dangling").symlink_to("out")
    assert_refused(command, directory, arguments, "--report would replace")


@pytest.mark.parametrize(
    "arguments",
    [
        "fit absent.csv -o",
        "fit absent.csv --report",
        "predict absent.spanfit data.csv -o",
        "learn absent.csv -o",
        "encode absent.spanfit curves.csv -o",
        "decode absent.spanfit coef.csv grid.npy -o",
        "solve absent.toml -o",
        "report absent.spanfit -o",
    ],
)
def test_unwritable_output_fails_before_the_input_is_read(command, directory, arguments):
    for path in ("missing_directory/out", "data2.csv/out", "."):
        assert_refused(command, directory, f"{arguments} {path}", f"cannot write {path}")


def test_resumed_model_may_be_replaced(command, directory):
    command(*LEARN.split(), "-o", "e.spanfit")
    previous = (directory / "e.spanfit").read_bytes()
    command("learn", "f1.npy", "--points", "grid.npy", "--resume", "e.spanfit", "-o", "./e.spanfit")
    assert (directory / "e.spanfit").read_bytes() != previous


def test_devices_and_pipes_are_valid_outputs(command, directory):
    command("fit", "data.csv", "-o", os.devnull, "--report", os.devnull)
    os.mkfifo(directory / "pipe")
    with subprocess.Popen(["cat", directory / "pipe"], stdout=subprocess.PIPE) as reader:
        try:
            command("predict", "m.spanfit", "x.npy", "-o", "pipe", timeout=60)
            assert reader.communicate(timeout=60)[0].startswith(b"x,value\n")
        finally:
            reader.kill()


@pytest.mark.parametrize("target", ["pipe", "subdirectory", "subdirectory/", "absent/", "link"])
def test_grouped_models_need_a_regular_file_name(command, directory, target):
    os.mkfifo(directory / "pipe")
    (directory / "subdirectory").mkdir()
    (directory / "link").symlink_to("/dev/stdout")
    assert "must name a file" in command.error("fit", "m.run=1.csv", "--group=run", "-o", target)


def test_a_link_to_standard_output_gets_only_the_model(command, directory):
    (directory / "link").symlink_to("/dev/stdout")
    (directory / "piped").write_bytes(command("fit", "data.csv", "-o", "link", text=False).stdout)
    assert spanfit.load(directory / "piped").n_waves_ == 2


def test_resuming_does_not_append_to_the_resumed_model(command, directory):
    command(*LEARN.split(), "--epochs=2", "-o", "resumed")
    expected = (directory / "resumed").read_bytes()
    with open(directory / "resumed", "ab") as file:
        result = command(*LEARN.split(), "--resume=resumed", "-o", "-", stdout=file, check=False)
    assert "would replace the input" in result.stderr
    assert (directory / "resumed").read_bytes() == expected


def test_a_read_only_descriptor_is_refused_before_the_fit(command, directory):
    with open(directory / "coef.csv") as file:
        message = command.error("fit", "data.csv", "--verbose", "-o", "/dev/stdin", stdin=file)
    assert message == "spanfit: error: cannot write /dev/stdin: Bad file descriptor\n"
