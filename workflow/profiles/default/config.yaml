# One machine.
scheduler: greedy
# A step's name holds a digest of all that it depends on, so Snakemake need compare nothing else.
rerun-triggers: [mtime]
# biaslearn prints its own progress.
quiet: [rules, host, reason, progress]
