# Do three Boolean tasks built on the same parity help a fourth? See docs/talk.md.
kind: talk
name: parity
system: parity
seed: 1997
trials: 30

# Of the 256 patterns; the rest are the test.
train_sizes: [96, 128]
validation_rows: 40

grid:
  hidden: [32]
  decays: [0.003, 0.03]
# Parity is found after a long plateau, so training is never cut short; the best epoch is kept.
training: {max_epochs: 5000, patience: 5000, check_every: 20}
