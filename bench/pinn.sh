#!/usr/bin/env bash
# Installs PyTorch and Matplotlib, and compares the Fourier layer with PINNs and SIREN.
set -euo pipefail
peers=$(dirname "$0")/encoder_peers.sh
bash "$peers" -m pip install --quiet --disable-pip-version-check matplotlib
exec bash "$peers" bench/pinn "$@"
