#!/usr/bin/env bash
# Sets up, builds the command and the Python package, and finds the waves in an example.
source "$(dirname "$0")/setup.sh"

cmake --build build --target spanfit_command _core
python examples/make_field.py build/field.csv
echo "+ spanfit fit build/field.csv --wavenumber 20 -o build/field.spanfit"
spanfit fit build/field.csv --wavenumber 20 -o build/field.spanfit
