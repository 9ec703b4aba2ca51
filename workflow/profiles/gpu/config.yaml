# NVIDIA GPUs, one job on each. It needs JAX's CUDA build: pip install "jax[cuda12]==0.10.2".
scheduler: greedy
rerun-triggers: [mtime]
quiet: [rules, host, reason, progress]
cores: all
config:
  - device=gpu
  # A batch is narrowed until it fits in this much; set it to about 70% of one GPU's memory.
  - device_memory_mb=8000
resources:
  # The number of GPUs.
  gpus: 1
set-resources:
  train:
    gpus: 1
