#!/usr/bin/env bash
# Installs NGSolve, which nothing else needs, and compares the Helmholtz solver with it.
source "$(dirname "$0")/../scripts/setup.sh"
peer=${NGSOLVE_PREFIX:-$PWD/build/ngsolve}
[[ -x $peer/bin/python ]] || python -m venv "$peer"
"$peer/bin/python" -m pip install --quiet --disable-pip-version-check ngsolve numpy scipy
cmake --build build

OMP_NUM_THREADS=1 PYTHONPATH=$PWD/build/python "$peer/bin/python" bench/versus_ngsolve.py "$@"
