#!/usr/bin/env bash
# Sets up, builds, and runs every test: C++, Python, and a project that uses the installed package.
source "$(dirname "$0")/setup.sh"

cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error
pytest

rm -rf build/prefix build/consumer
cmake --install build --prefix build/prefix >/dev/null
cmake -S tests/package -B build/consumer -G Ninja --log-level=WARNING \
  -DCMAKE_PREFIX_PATH="$PWD/build/prefix"
cmake --build build/consumer
ctest --test-dir build/consumer --output-on-failure --no-tests=error
