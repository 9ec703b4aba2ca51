# The paper's study again, with new inputs, functions, combinations and starting weights. It counts
# the seeds in which each cell and each claim holds.
kind: replication
name: replication
seeds: [2001, 2002, 2003]
# Changes to config.yaml, the same for every seed.
design: {}
