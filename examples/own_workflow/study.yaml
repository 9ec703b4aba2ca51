# A study that takes seconds: is one network for three tasks better than one for each?
name: small
n_functions: 6
n_datasets: 2
train_sizes: [50]
combination_sizes: [3]
architectures: [[2]]
methods: [separate, pooled]
training: {max_epochs: 100, patience: 50}
