#!/bin/bash
# Installs biaslearn as a user would, outside the checkout, and runs it.
#
#   scripts/check_install.sh FOLDER SCORES [STUDY]
#
# SCORES is the scores.csv of STUDY (default: quick) from this checkout. The wheel stays installed
# in FOLDER/env, on the system's Python so that any user can run it.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
mkdir -p "$1"
folder=$(realpath "$1")
scores=$(realpath "$2")
study=${3:-quick}
unset PYTHONPATH
cd "$folder"

pip=(env/bin/python -m pip --quiet --disable-pip-version-check)
[ -d env ] || /usr/bin/python3 -m venv env

echo "== From a git URL, with no compiler"
CC=false CXX=false "${pip[@]}" install --constraint "$checkout/envs/requirements-dev.txt" \
    "git+file://$checkout" snakemake-executor-plugin-slurm
env/bin/biaslearn run "$checkout/tests/pipeline/tiny.yaml" --out "sans compilé" 2>&1 | tee git.log
grep -q "uses pure JAX" git.log
grep -q '"kernel": "jax' "sans compilé/provenance.json"
grep -q "$(git -C "$checkout" rev-parse HEAD)" "sans compilé/provenance.json"

echo "== From a wheel, built from the source distribution"
"$checkout/.venv/bin/python" -m build --outdir dist "$checkout" >build.log 2>&1 ||
    { tail -n 40 build.log; exit 1; }
"${pip[@]}" install --force-reinstall --no-deps dist/*.whl
env/bin/biaslearn run "$study" --out "résultats de l'étude"
grep -q '"kernel": "fused' "résultats de l'étude/provenance.json"
cmp "$scores" "résultats de l'étude/scores.csv"
echo "Both installations work, and the wheel gives the checkout's scores."
