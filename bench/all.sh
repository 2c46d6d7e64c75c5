#!/usr/bin/env bash
# Times every feature beside its fastest peer, and prints one table. See --help.
# It installs the peers and builds in build/bench, unless BENCH_BUILD names a build to use as it is.
set -euo pipefail
cd "$(dirname "$0")/.."
export NGSOLVE_PREFIX=${NGSOLVE_PREFIX:-$PWD/build/ngsolve}
export PEERS_PREFIX=${PEERS_PREFIX:-$PWD/build/torch}

if [[ -z ${BENCH_BUILD:-} ]]; then
  source scripts/setup.sh
  install_debian_packages libharminv3 libceres-dev libopenmpi-dev openmpi-bin
  pip install --quiet --disable-pip-version-check finufft pandas pyarrow pydmd
  bash bench/versus_ngsolve.sh --help >/dev/null
  bash bench/encoder_peers.sh --version >/dev/null
  export BENCH_BUILD=$PWD/build/bench
  cmake -S . -B "$BENCH_BUILD" "${cmake_options[@]}" -DSPANFIT_BENCH=ON -DSPANFIT_MPI=ON
  cmake --build "$BENCH_BUILD" --target _core spanfit_command timer versus_ceres
fi >&2

OMP_NUM_THREADS=1 PYTHONPATH=$BENCH_BUILD/python:$PWD/bench python -m suite "$@"
