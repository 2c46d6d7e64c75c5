#!/usr/bin/env bash
# Runs the C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer.
source "$(dirname "$0")/setup.sh"
install_debian_packages clang-14 libclang-rt-14-dev

# Unoptimised unity files build soonest, and keep the assertions of Eigen and the standard library.
flags="-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
flags+=" -fsanitize-blacklist=$PWD/tests/sanitizer_ignore.txt"
CXX=clang++-14 cmake -S . -B build/sanitize -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="$flags" \
  -DSPANFIT_TESTS=ON -DSPANFIT_FUZZ=ON
cmake --build build/sanitize --target cpp_tests problem_fuzz model_fuzz
ctest --test-dir build/sanitize -j "$CMAKE_BUILD_PARALLEL_LEVEL" -E '^example_' \
  --output-on-failure --no-tests=error
