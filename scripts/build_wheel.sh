#!/usr/bin/env bash
# Builds a wheel that carries its shared libraries, in the directory given or in dist/.
output=$(realpath -m "${1:-$(dirname "$0")/../dist}")
source "$(dirname "$0")/setup.sh"

plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
# Without isolation, and beside build/, the compiler's arguments are the same as there, so ccache
# supplies the objects.
pip wheel --quiet --disable-pip-version-check --no-build-isolation --no-deps \
  --config-settings build-dir=build-wheel -w "$plain" .
python scripts/bundle_wheel.py "$plain"/*.whl "$output"
