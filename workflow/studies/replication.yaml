# The paper's study again, with new inputs, functions, combinations and starting weights. It counts
# the seeds in which each cell and each claim holds.
kind: replication
name: replication
seeds: [8101, 8102, 8103]
# Changes to config.yaml, the same for every seed.
design: {}
