#!/bin/bash
# Runs a study on a real Slurm of two nodes, cancels its jobs midway, and compares the scores.
#
#   scripts/check_slurm.sh FOLDER SCORES [STUDY]
#
# FOLDER is one that check_install.sh has filled. SCORES is the scores.csv of a local run of STUDY
# (default: quick). It needs root, as slurm.sh does.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
folder=$(realpath "$1")
scores=$(realpath "$2")
study=${3:-quick}
bin=$folder/env/bin
home=$folder/slurm/home

cluster() { "$checkout/scripts/slurm.sh" "$1" "$folder/slurm" "${@:2}"; }
fail() { echo "check_slurm.sh: $*" >&2; exit 1; }

cluster start
trap 'cluster stop' EXIT
# This Slurm keeps no accounts, and answers at once.
options=(--default-resources slurm_partition=main --slurm-no-account --slurm-status-command squeue
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2)

echo "== The study, with its running jobs cancelled once one has stored a batch"
out="$home/étude 1"
cluster run timeout 1200 "$bin/biaslearn" run "$study" --out "$out" --profile slurm \
    --snakemake="${options[*]}" &
study_id=$!
until compgen -G "$out/batches/*.npz" >/dev/null; do
    kill -0 "$study_id" 2>/dev/null || fail "the run ended before it stored a batch"
    sleep 0.1
done
cluster run scancel --me --state RUNNING
wait "$study_id"

cluster run squeue --states all --sort i --format "%i %T %m %l %k" | tee "$folder/slurm.log"
job=$(awk '$2 == "CANCELLED" { print $5; exit }' "$folder/slurm.log")
[ -n "$job" ] || fail "no job was cancelled"
# Memory reads as 1500M, and time as 6:00.
awk -v job="$job" '$5 == job { memory[$2] = $3 + 0; minutes[$2] = $4 + 0 }
    END { exit !(memory["COMPLETED"] == 2 * memory["CANCELLED"] && memory["CANCELLED"] > 0 &&
                 minutes["COMPLETED"] == 2 * minutes["CANCELLED"]) }' "$folder/slurm.log" ||
    fail "$job was not retried with twice the memory and time"
grep -h "and kept [1-9]" "$out"/logs/*.log || fail "the retry kept none of the finished batches"
cmp "$scores" "$out/scores.csv"
nodes=$(cluster run squeue --noheader --states COMPLETED --format %N | sort -u | wc -l)
[ "$nodes" = 2 ] || fail "the jobs ran on $nodes of the two nodes"

echo "== Plain snakemake, with a plug-in and with one job waiting for another"
bundle=$(echo "$folder"/env/lib/python*/site-packages/biaslearn/_bundle)
install -m 644 "$checkout"/tests/pipeline/{tiny.yaml,plugin.py} "$home"
cluster run timeout 1200 env BIASLEARN_PLUGINS=plugin.py "$bin/snakemake" \
    --snakefile "$bundle/Snakefile" --profile "$bundle/workflow/profiles/slurm" "${options[@]}" \
    --configfile tiny.yaml --config "methods=[separate, family_discovery, halved]"
grep -q ",halved," "$home/results/tiny/scores.csv"

echo "== A suite of tables"
install -m 644 "$checkout"/examples/{make_clinics.py,suite.yaml} "$home"
cluster run "$bin/python" make_clinics.py clinics.csv
cluster run timeout 1200 "$bin/biaslearn" run suite.yaml --out suite --profile slurm \
    --snakemake="${options[*]}"
[ "$(grep -c ',helps,\|,no_evidence,\|,harms,' "$home/suite/suite.csv")" = 2 ] ||
    fail "a table of the suite has no verdict"
echo "Slurm gives the local scores, and a cancelled job is retried."
