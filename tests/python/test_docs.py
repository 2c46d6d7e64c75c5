"""The code in the README and the docs runs as it is written, each page in a scratch directory."""

import os
import re
import subprocess
import sys
import wave

import manual
import numpy as np
import pytest
from manual import ROOT
from numpy.testing import assert_allclose

#: A block that begins by installing, building, testing or benchmarking is not run. The scripts that
#: it names must exist.
NOT_RUN = re.compile(r"(bash|cmake|ctest|pip|sudo) |python bench/")
#: A synopsis has [optional] parts or PLACEHOLDERS. Its flags must exist.
SYNOPSIS = re.compile(r"spanfit (\w+) [^#]*(\[|\b[A-Z]{4,}\b)")

#: The variables that the C++ of each page uses without declaring them.
CPP_GIVEN = {
    "docs/cpp.md": "const double* points, const spanfit::Complex* values, long n",
    "docs/encoders.md": "double* grid, double* values, long points, long dim, long count",
    "docs/helmholtz.md": "spanfit::BoundaryFunction g, spanfit::View<double> points",
    "docs/separable.md": "spanfit::View<double> t, spanfit::View<double> y",
}


@pytest.fixture
def example_inputs(tmp_path):
    """The files that the manual's commands name: the demo's, the examples, and the reader's own."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").mkdir()
    make_field = [sys.executable, "examples/make_field.py", "build/field.csv"]
    subprocess.run(make_field, cwd=tmp_path, check=True)

    def table(name, header, rows):
        np.savetxt(tmp_path / name, rows, delimiter=",", header=header, comments="")

    rng = np.random.default_rng(0)
    microphones = rng.uniform(-0.3, 0.3, (8, 2))
    table("mics.csv", "x,y", microphones)
    delayed = np.arange(8000)[:, None] / 8000 + microphones @ [0.6, 0.8] / 343
    with wave.open(str(tmp_path / "take.wav"), "wb") as sound:
        sound.setparams((8, 2, 8000, 0, "NONE", ""))
        sound.writeframes((9000 * np.sin(2 * np.pi * 700 * delayed)).astype("<i2").tobytes())

    ids, x = np.mgrid[:30, 0:1:40j].reshape(2, -1)
    table("spectra.csv", "id,x,value", np.c_[ids, x, np.exp(-((6 * x - 1 - ids / 8) ** 2))])
    table("grid.csv", "x", np.linspace(0, 1, 5))


def test_every_block_is_of_a_kind_that_is_checked():
    checked = {"python", "sh", "cpp", "cmake", "toml"}
    assert {block.language for block in manual.BLOCKS} - {"", "text", "csv", "json"} == checked


@pytest.mark.parametrize("page", manual.select_python_pages(torch=False))
def test_python(page, example_inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = manual.run_python(page)
    if page == "README.md":
        assert_allclose(names["model"].wavevectors_, [[7], [19]])


@pytest.mark.parametrize("page", manual.select_pages("sh"))
def test_shell(page, example_inputs, command):
    env = os.environ | {"PATH": f"{command.program.parent}:{os.environ['PATH']}"}
    script = ""
    for block in manual.select_blocks("sh", page):
        for path in re.findall(r"(?<!\S)(?:scripts|bench|\.ci)/\S+", block.code):
            assert (ROOT / path).exists(), block
        if not NOT_RUN.match(block.code):
            script += block.code
    for line in script.replace("\\\n", " ").splitlines():
        if synopsis := SYNOPSIS.match(line):
            flags = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
            known = flags.findall(command(synopsis[1], "--help").stdout)
            assert set(flags.findall(line)) <= set(known), line
        else:
            shell = ["bash", "-o", "pipefail", "-c", line]
            result = subprocess.run(shell, cwd=command.directory, env=env, capture_output=True)
            assert result.returncode == 0, f"{line}\n{result.stderr.decode()}"


@pytest.mark.parametrize("block", manual.select_blocks("toml"), ids=lambda b: f"{b.page}:{b.line}")
def test_problem_file(block, command):
    (command.directory / "problem.toml").write_text(block.code)
    assert command.json("solve", "problem.toml")["summary"]["status"] == "converged"


def test_cpp_compiles():
    """All pages share one file, since reading the headers takes the time."""
    includes, functions = ["#include <spanfit/spanfit.h>", "#include <cmath>"], []
    include = re.compile(r"^#include.*", re.MULTILINE)
    for number, page in enumerate(manual.select_pages("cpp")):
        functions.append(f"void page{number}({CPP_GIVEN.get(page, '')}) {{")
        for block in manual.select_blocks("cpp", page):
            includes += include.findall(block.code)
            functions += [f'#line {block.line} "{page}"', include.sub("", block.code)]
        functions.append("}")
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-Iinclude", "-xc++"]
    subprocess.run(
        [*compiler, "-"], input="\n".join(includes + functions).encode(), cwd=ROOT, check=True
    )


def test_cmake_is_that_of_the_project_which_tests_the_installed_package():
    project = (ROOT / "tests" / "package" / "CMakeLists.txt").read_text().splitlines()
    for block in manual.select_blocks("cmake"):
        assert set(block.code.splitlines()) <= set(project)
