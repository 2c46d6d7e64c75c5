"""The build: its messages for missing libraries, its layer check and its exported symbols."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import spanfit

ROOT = Path(__file__).parents[2]


def find_requested_packages(directory, *options, env=None):
    command = ["cmake", "-S", ROOT, "-B", directory, *options]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode != 0
    return re.search(r"apt-get install (.*)", result.stderr)[1].split()


def test_missing_libraries_are_named_with_their_packages(tmp_path):
    hide_eigen = "-DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON"
    assert find_requested_packages(tmp_path, hide_eigen) == ["libeigen3-dev"]

    # With every library hidden, the message names what the setup script installs.
    (tmp_path / "CMakeCache.txt").unlink()
    hide_all = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path / 'nothing'}"]
    hide_all += [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("PACKAGE", "LIBRARY")]
    env = os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    asked = find_requested_packages(
        tmp_path, *hide_all, "-DSPANFIT_TESTS=ON", "-DSPANFIT_MPI=ON", env=env
    )
    installed = re.findall(r"(?<!\S)[\w+-]+-dev(?!\S)", (ROOT / "scripts" / "setup.sh").read_text())
    assert set(asked) == set(installed) - {"python3-dev"}


@pytest.mark.parametrize(
    ("source", "header", "is_allowed"),
    [
        ("waves/search/loop.cpp", "waves/data/samples.h", True),
        ("waves/search/loop.cpp", "core/linalg/types.h", True),
        ("waves/data/samples.cpp", "waves/search/loop.h", False),
        ("waves/data/samples.cpp", "../search/loop.h", False),
        ("waves/fit.cpp", "spanfit/helmholtz.h", False),
        ("core/linalg/gram.cpp", "nn/network.h", False),
        ("waves/undeclared/part.cpp", "core/linalg/types.h", False),
    ],
)
def test_the_layer_check_rejects_upward_includes(tmp_path, source, header, is_allowed):
    path = tmp_path / "src" / source
    path.parent.mkdir(parents=True)
    path.write_text(f'#include "{header}"\n')
    check = ["cmake", f"-DROOT={tmp_path}", "-P", ROOT / "cmake" / "layers.cmake"]
    result = subprocess.run(check, capture_output=True, text=True)
    assert (result.returncode == 0) == is_allowed
    assert is_allowed or source in result.stderr


def test_the_shared_library_exports_no_internal_symbol():
    extension = Path(spanfit._core.__file__)
    dependencies = subprocess.check_output(["ldd", extension], text=True)
    library = re.search(r"libspanfit\S* => (\S+)", dependencies)[1]
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True)
    assert "spanfit::fit_plane_waves" in symbols
    assert "internal::" not in symbols
