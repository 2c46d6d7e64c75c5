# Sourced by the other scripts. Installs what is missing, activates .venv and configures build/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

install_debian_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

install_debian_packages g++ cmake ninja-build ccache pkg-config python3-dev python3-venv \
  libeigen3-dev libhwy-dev libopenblas-dev liblapacke-dev libfmt-dev \
  libfast-float-dev libcli11-dev nlohmann-json3-dev zlib1g-dev libsndfile1-dev \
  libmuparserx-dev libtomlplusplus-dev libgtest-dev libgmock-dev libopenmpi-dev openmpi-bin

[[ -f .venv/bin/activate ]] || python3 -m venv .venv
source .venv/bin/activate
if ! cmp -s requirements-dev.txt .venv/requirements-dev.txt; then
  pip install --quiet --disable-pip-version-check --no-compile -r requirements-dev.txt
  cp requirements-dev.txt .venv/
fi

# The wheel build would otherwise call the compiler by another name, and miss the cache.
export CXX=${CXX:-g++}
export CMAKE_CXX_COMPILER_LAUNCHER=ccache
# With relative paths, the cache also serves a build in another copy of the sources.
export CCACHE_BASEDIR=$PWD
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
cmake_options=(-G Ninja --log-level=WARNING -DSPANFIT_PYTHON=ON -DSPANFIT_TESTS=ON -DSPANFIT_MPI=ON
  -DPython_EXECUTABLE="$PWD/.venv/bin/python")
cmake -S . -B build "${cmake_options[@]}"

# The environment runs the command, and imports the package, straight from the build.
ln -sf ../../build/bin/spanfit .venv/bin/spanfit
site_packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo "$PWD/build/python" >"$site_packages/spanfit.pth"
