# One machine. biaslearn prints its own progress, so Snakemake reports only errors.
scheduler: greedy
quiet: [rules, host, reason, progress]
