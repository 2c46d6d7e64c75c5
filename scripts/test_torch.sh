#!/usr/bin/env bash
# Runs the tests of spanfit.torch, and checks its types. TORCH_PYTHON names a Python that has
# PyTorch and pytest. Otherwise micromamba installs a CPU build, a fraction of the size of pip's.
source "$(dirname "$0")/setup.sh"

python=${TORCH_PYTHON:-$PWD/build/torch-tests/bin/python}
if [[ -z ${TORCH_PYTHON:-} ]] && ! "$python" -c 'import pytest, torch' 2>/dev/null; then
  command -v micromamba >/dev/null ||
    { echo "Install micromamba, or set TORCH_PYTHON to a Python with PyTorch." >&2 && exit 1; }
  # The compiled package imports only into the Python version that it was built for.
  version=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  micromamba create --yes --quiet --prefix "$PWD/build/torch-tests" --channel conda-forge \
    "python=$version" numpy pytest pytorch-cpu
fi
cmake --build build

# Without PyTorch the tests would skip, and pass.
"$python" -c 'import torch'
PYTHONPATH=$PWD/build/python OMP_NUM_THREADS=1 "$python" -m pytest tests/python/test_torch_*.py
mypy --python-executable "$python" --cache-dir build/mypy-torch python/spanfit/torch/*.py
