# Do the 120 tasks "if A > 0.5 then B else C" help each other, and does a net that learns them
# together cluster them by their variables? See docs/talk.md.
kind: talk
name: peaks
system: peaks
seed: 1997
trials: 6

# 1 is a variable's plain value; 10 is a Gaussian peak over ten inputs.
inputs_per_variable: [1, 10]
train_rows: 80
validation_rows: 100
test_rows: 1000

grid:
  hidden: [48]
  decays: [0.15, 0.4, 1]
training: {max_epochs: 400, patience: 200, check_every: 20}
