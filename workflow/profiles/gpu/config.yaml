# NVIDIA GPUs, one job on each. It needs JAX's CUDA build: pip install "jax[cuda12]==0.10.2".
# The resource `gpu` is what selects the device. A `config:` list would not do, since any --config
# on the command line replaces it.
cores: all
resources:
  # The number of GPUs.
  gpu: 1
set-resources:
  train:
    gpu: 1
