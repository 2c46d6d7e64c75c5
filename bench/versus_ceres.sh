#!/usr/bin/env bash
# Installs Ceres, then builds and runs the comparison with it.
source "$(dirname "$0")/../scripts/setup.sh"
install_debian_packages libceres-dev

cmake --build build --target spanfit
# The model's loops use glibc's vector exp, sin and cos, for both solvers alike.
$CXX -std=c++20 -O3 -march=native -ffast-math -DNDEBUG -Iinclude -isystem /usr/include/eigen3 \
  -c bench/versus_ceres.cpp -o build/versus_ceres.o
$CXX build/versus_ceres.o -o build/versus_ceres -Lbuild -Wl,-rpath,"$PWD/build" \
  -lspanfit -lceres -lglog
OMP_NUM_THREADS=1 build/versus_ceres
