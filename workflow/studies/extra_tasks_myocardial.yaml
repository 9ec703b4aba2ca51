# The same question as extra_tasks, of real patients: do later complications help to predict death?
# Needs `--config data_dir=FOLDER`, where FOLDER holds myocardial.csv. See docs/talk.md.
kind: talk
name: extra_tasks_myocardial
system: extra_tasks
seed: 1997

# Each trial is one fold of repeated cross-validation.
folds: 5
trials: 10

grid:
  hidden: [12]
  decays: [4, 12]
  extra_weights: [0.5, 2]
  penalties: [0.5, 1]
  knn_extra_weights: [0.3, 0.6]
training: {learning_rate: 0.01, max_epochs: 600, patience: 60, check_every: 4}
