# Do noisy features serve best as inputs, as extra outputs, or not at all? See docs/talk.md.
kind: talk
name: inputs_as_outputs
system: inputs_as_outputs
seed: 1997
trials: 20

noise: [0, 0.2, 0.5, 1, 3, 10]
train_rows: 50
validation_rows: 200
test_rows: 2000

grid:
  hidden: [16]
  decays: [0.03, 0.3, 3]
  extra_weights: [0.3, 2]
training: {max_epochs: 2000, patience: 1000, check_every: 20}
