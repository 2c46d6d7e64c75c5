#!/usr/bin/env bash
# Installs a wheel, and then the repository as pip fetches it. Each goes into a clean environment,
# and runs the main job outside the checkout.
source "$(dirname "$0")/setup.sh"

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Takes the environment's name, and pip's arguments.
install_and_run() {
  local env=$scratch/$1
  python -m venv --without-pip "$env"
  pip --python "$env/bin/python" install --quiet --disable-pip-version-check --no-compile "${@:2}"
  (
    mkdir "$env/work" && cd "$env/work"
    export PATH=$env/bin:/usr/bin:/bin
    unset PYTHONPATH LD_LIBRARY_PATH
    cp -r "$checkout"/examples/* "$checkout"/tests/package/*.py .
    python main_job.py
    [[ $1 != wheel ]] || python own_libraries.py
  )
}

bash scripts/build_wheel.sh "$scratch"
install_and_run wheel "$scratch"/*.whl

# A repository of the files as they are now, committed or not.
git init --quiet "$scratch/repository"
snapshot=(git --git-dir "$scratch/repository/.git" --work-tree . -c user.name=test -c user.email=)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --no-verify --message Snapshot
# pip clones into TMPDIR. A build directory in the clone lets ccache supply the library's objects.
TMPDIR=$scratch CCACHE_BASEDIR=$scratch \
  install_and_run git --config-settings build-dir=build "git+file://$scratch/repository"
