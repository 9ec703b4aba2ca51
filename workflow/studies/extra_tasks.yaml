# Do lab results and complications, known only in training, help nets and k-NN to predict a dire
# outcome? The patients are generated. See docs/talk.md.
kind: talk
name: extra_tasks
system: extra_tasks
seed: 1997
trials: 12

train_rows: 800
validation_rows: 400
test_rows: 4000

grid:
  hidden: [8]
  decays: [1, 4, 16]
  extra_weights: [1, 8]
  penalties: [0.3, 0.6, 1.2]
  knn_extra_weights: [0.4, 0.8]
training: {max_epochs: 800, patience: 150, check_every: 5}
