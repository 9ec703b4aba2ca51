# Does searching for the graphs of related Bayesian networks together beat searching apart?
# Needs the extra `structure`.
kind: bayes_nets
name: bayes_nets
seed: 2007

# pgmpy installs both. With `data_dir`, NAME.bif is read from that folder instead.
networks: [alarm, insurance]
trials: 10
tasks: 5
deletion_probability: 0.05  # of each arc, in each task

# Rows for each task. Test rows only estimate the KL divergence of the chosen networks.
train_rows: 1000
validation_rows: 50
test_rows: 20000

# Chosen on the validation rows. A penalty is -log(1 - delta) in the joint search, and the cost of
# an arc in the baselines.
penalties: [0, 2, 4, 8, 16, 32, 64]
prior_sizes: [3, 10, 30]  # BDeu's equivalent sample size
max_parents: 6
