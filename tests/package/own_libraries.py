"""A wheel's module and command load nothing from the system but what every Linux has."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

# From the manylinux standard's list.
SYSTEM_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so")
PREFIX = Path(sys.prefix).resolve()


def list_loaded_libraries(*command):
    """Every library that the dynamic loader starts."""
    traced = os.environ | {"LD_DEBUG": "libs"}
    log = subprocess.run(command, env=traced, capture_output=True, text=True, check=True).stderr
    return {Path(path).resolve() for path in re.findall(r"calling init: (/\S+)", log)}


# What NumPy and Python's own modules load is not the wheel's doing.
import_module("spanfit")
others = sorted({"numpy"} | sys.modules.keys() & sys.stdlib_module_names)
of_others = list_loaded_libraries(sys.executable, "-c", f"import {', '.join(others)}")
for libraries in (
    list_loaded_libraries(PREFIX / "bin" / "spanfit", "--version"),
    list_loaded_libraries(sys.executable, "-c", "import spanfit") - of_others,
):
    foreign = [
        path
        for path in libraries
        if not (path.is_relative_to(PREFIX) or SYSTEM_LIBRARIES.match(path.name))
    ]
    assert not foreign, foreign
    assert any(path.match("spanfit.libs/libopenblas*") for path in libraries)

(package,) = PREFIX.glob("lib/*/site-packages/spanfit.libs")
(licences,) = package.parent.glob("spanfit-*.dist-info/licenses/bundled")
index = [line.split("\t") for line in (licences / "INDEX.tsv").read_text().splitlines()[1:]]
for part, licence, text, _ in index:
    assert (licences / text).stat().st_size > 0, part
    assert not re.search(r"\bA?GPL", licence) or "WITH GCC-exception" in licence, part
listed = {re.split(r"[-.]", part)[0] for part, *_ in index}
assert {re.split(r"[-.]", path.name)[0] for path in package.iterdir()} <= listed
