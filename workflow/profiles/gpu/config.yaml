# NVIDIA GPUs, one job on each. It needs JAX's CUDA build: pip install "jax[cuda12]==0.10.2".
# The resource `biaslearn_on_gpu` selects the device. A `config:` list would not do, since any
# --config on the command line replaces it. The resource is set twice, so that it outlasts either
# --resources or --set-resources.
cores: all
resources:
  # The number of GPUs.
  gpu: 1
  biaslearn_on_gpu: 1
set-resources:
  train:
    # Any amount will do. With none, it does not limit how many jobs run at once.
    biaslearn_on_gpu: 0
