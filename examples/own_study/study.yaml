name: dose_response
family: dose_response
methods: [separate, shared_layers, pull_to_mean]
baseline: separate
seed: 1

n_functions: 24          # tasks
combination_sizes: [6]   # tasks that train together
n_datasets: 6
train_sizes: [30, 90]    # training examples for each task
n_validation: 40

architectures: [[4, 4]]
training: {learning_rate: 0.02, max_epochs: 400, patience: 100}
grids:
  separate: {restarts: 3}   # three candidates, as each of the other methods has
