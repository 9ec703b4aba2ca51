# Snakemake applies this profile to every run of the Snakefile, on top of any --profile.
scheduler: greedy
# The manifests in a study's folder say which results are whole and current. They stay true when
# the folder is moved or run from elsewhere, and Snakemake's own notes do not.
rerun-triggers: [mtime]
ignore-incomplete: true
# The study's lock ends with its process, so nothing needs unlocking after a kill.
nolock: true
# A failed job's log holds the cause.
show-failed-logs: true
