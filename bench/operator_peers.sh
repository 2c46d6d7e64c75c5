#!/usr/bin/env bash
# Installs PyTorch and the functionencoder package, and compares operators with them.
exec bash "$(dirname "$0")/encoder_peers.sh" bench/versus_operator_peers.py "$@"
