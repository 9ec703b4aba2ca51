#!/bin/bash
# Builds the kernel with clang, apart from the checkout's own build, and runs its tests.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

mkdir "$folder/source"
git ls-files -z -- . ':!results' ':!tests' | xargs -0 cp --parents -t "$folder/source"
CC=clang CXX=clang++ .venv/bin/python -m pip --quiet --disable-pip-version-check \
    install --no-deps --no-compile --target "$folder/installed" "$folder/source"

# A failed build would only make the tests skip, so first see whose kernel is loaded.
export PYTHONPATH="$folder/installed"
kernel=$(.venv/bin/python -c 'import biaslearn.training._kernel as k; print(k.__file__)')
grep -q "clang version" "$kernel"
.venv/bin/python -m pytest -q tests/training/test_kernel.py tests/training/test_tape.py \
    -k "not pure_jax"
