#!/usr/bin/env bash
# Installs a CPU build of PyTorch and the functionencoder package, which nothing else needs, and
# runs a benchmark against them: bench/encoder_speed.py, or the script and arguments given.
source "$(dirname "$0")/../scripts/setup.sh"
peers=${PEERS_PREFIX:-$PWD/build/torch}
if [[ ! -x $peers/bin/python ]]; then
  command -v micromamba >/dev/null || { echo "Install micromamba first." >&2 && exit 1; }
  # The compiled package imports only into the Python version that it was built for.
  version=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  micromamba create --yes --quiet --prefix "$peers" --channel conda-forge \
    "python=$version" pip numpy scipy pytorch-cpu torchvision tqdm tensorboard
fi
# Its own requirements would bring in a second PyTorch.
"$peers/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps functionencoder
cmake --build build

(($#)) || set -- bench/encoder_speed.py
# Both sides get the system's OpenBLAS. That environment's own BLAS, MKL, slows both on AMD.
openblas=$(pkg-config --variable=libdir openblas)/libopenblas.so.0
LD_PRELOAD=$openblas OMP_NUM_THREADS=1 PYTHONPATH=$PWD/build/python "$peers/bin/python" "$@"
