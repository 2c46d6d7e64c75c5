#!/usr/bin/env bash
# Checks the format of all code, lints it, and checks the types of the Python package.
source "$(dirname "$0")/setup.sh"
install_debian_packages git clang-format clang-tidy

git ls-files -z '*.h' '*.cpp' '*.cu' | xargs -0 clang-format --dry-run --Werror
ruff format --check
ruff check
mypy

# Most of clang-tidy's time goes on library headers, so it reads each target as one unity file.
CXX=clang++-14 cmake -S . -B build/tidy "${cmake_options[@]}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
run-clang-tidy -p build/tidy -quiet -j "$CMAKE_BUILD_PARALLEL_LEVEL" \
  -header-filter "^$PWD/(include|src|cli|python|tests|bench|examples)/" '^(?!.*nanobind)'
