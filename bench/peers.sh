#!/usr/bin/env bash
# Installs harminv and PyDMD, which nothing else needs, and times spanfit against each.
source "$(dirname "$0")/../scripts/setup.sh"
install_debian_packages libharminv3
pip install --quiet --disable-pip-version-check pydmd
cmake --build build

export OMP_NUM_THREADS=1
python bench/versus_harminv.py
python bench/versus_bopdmd.py
