# The paper's study under 16 combinations of seven choices that it leaves open, each on a seed of
# its own. The rules that read the results are in src/biaslearn/studies/paper/variants/multiverse/.
kind: multiverse
name: multiverse
seeds: [3001, 3002, 3003, 3004, 3005, 3006, 3007, 3008, 3009, 3010, 3011, 3012, 3013, 3014, 3015, 3016]

# Changes to config.yaml for every specification. Claims 10 and 12 need a small, a middling and a
# large d, and 31 is from 0.3 N to 0.7 N for most of these architectures.
design:
  grids:
    affine_manifold: {dimensions: [1, 31, N]}

# Each factor's first level is the choice of config.yaml.
factors:
  - name: architectures
    levels:
      - name: narrow
      # The same list, with two more units in each first layer of one or two.
      - name: wide
        design:
          architectures: [
            [],
            [4], [3], [5], [8], [12],
            [3, 4], [3, 8], [4, 4], [4, 8], [3, 3], [3, 6], [5, 5],
            [3, 4, 4], [3, 6, 6], [4, 3, 3], [4, 5, 5], [3, 3, 3], [5, 5, 5],
            [3, 4, 4, 4], [4, 3, 3, 3], [4, 4, 4, 4], [3, 3, 3, 3],
          ]
  - name: input_coding
    levels:
      - name: centred
      - {name: raw, design: {input_coding: raw}}
  - name: activation
    levels:
      - name: tanh
      - {name: logistic, design: {activation: logistic}}
  - name: optimiser
    levels:
      - name: adam
      - {name: momentum, design: {training: {optimiser: momentum}}}
  - name: epochs
    levels:
      - name: long
      - {name: short, design: {training: {max_epochs: 1500, patience: 500}}}
  - name: start_scale
    levels:
      - name: small
      - {name: large, design: {start_scale: 3}}
  # The manifold gets the 8, 10 and 1 architectures that did best in the pilot, under the manifold
  # itself or in separate training. They are listed under `piloted`.
  - name: manifold_architectures
    levels:
      - name: best_on_manifold
      - name: best_apart
