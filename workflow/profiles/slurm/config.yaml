# A Slurm cluster with a shared file system; see docs/cluster.md. Each rule asks for its own memory
# and time, and for twice as much of both at each retry.
executor: slurm

# The only settings that are yours. Leave them out to use the cluster's defaults.
# default-resources:
#   slurm_partition: NAME
#   slurm_account: NAME

jobs: 256
local-cores: 1
retries: 2
keep-going: true
# Seconds for a job's files to show on the submitting machine.
latency-wait: 60
