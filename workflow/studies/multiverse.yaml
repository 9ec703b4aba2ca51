# The paper's study under 16 combinations of seven choices that it leaves open, each on a seed of
# its own. The rules that read the results are in src/biaslearn/studies/paper/variants/multiverse/.
# The architectures and the coding are factors because earlier test errors showed that they matter.
kind: multiverse
name: multiverse
seeds: [4001, 4002, 4003, 4004, 4005, 4006, 4007, 4008, 4009, 4010, 4011, 4012, 4013, 4014, 4015, 4016]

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
  # itself or in separate training. They are listed under `specifications`.
  - name: manifold_architectures
    levels:
      - name: best_on_manifold
      - name: best_apart

# What `python -m benchmarks.multiverse_pilot` settled from validation errors, on another seed. Its
# record is results/reference/multiverse_pilot/.
specifications:
  - training: {learning_rate: 0.05}  # 1
    grids:
      affine_manifold:
        architectures:
          50: [[1,4], [1,4,4], [1,6,6], [2,5,5], [1,4,4,4], [2,3,3,3], [2,4,4,4], [3,3,3,3]]
          100: [[1,4], [1,8], [2,4], [2,8], [3,3], [3,6], [1,6,6], [2,3,3], [3,3,3], [1,4,4,4]]
          300: [[1,6,6]]
  - training: {learning_rate: 1}  # 2
    grids:
      affine_manifold:
        architectures:
          50: [[2], [1,4], [1,8], [1,4,4], [2,5,5], [3,3,3], [2,3,3,3], [2,4,4,4]]
          100: [[], [2], [2,4], [3,6], [2,3,3], [2,5,5], [1,4,4,4], [2,3,3,3], [2,4,4,4], [3,3,3,3]]
          300: [[2,8]]
  - training: {learning_rate: 0.0125}  # 3
    grids:
      affine_manifold:
        architectures:
          50: [[1,4], [1,8], [2,4], [3,3], [3,6], [2,3,3], [2,5,5], [5,5,5]]
          100: [[1,8], [2,4], [2,8], [3,3], [3,6], [1,6,6], [2,5,5], [3,3,3], [5,5,5], [3,3,3,3]]
          300: [[5,5]]
  - training: {learning_rate: 3}  # 4
    grids:
      affine_manifold:
        architectures:
          50: [[1,4], [1,8], [3,6], [1,4,4], [2,3,3], [2,5,5], [3,3,3], [5,5,5]]
          100: [[2], [1,4], [1,8], [2,4], [2,8], [3,3], [1,4,4], [1,6,6], [2,3,3], [2,5,5]]
          300: [[3,3]]
  - training: {learning_rate: 0.05}  # 5
    grids:
      affine_manifold:
        architectures:
          50: [[3], [1,4], [2,4], [2,8], [1,4,4], [1,6,6], [2,5,5], [3,3,3]]
          100: [[1,4], [1,8], [2,4], [2,8], [3,6], [1,4,4], [1,6,6], [2,3,3], [1,4,4,4], [2,4,4,4]]
          300: [[2,8]]
  - training: {learning_rate: 1}  # 6
    grids:
      affine_manifold:
        architectures:
          50: [[1,4], [1,8], [2,8], [3,3], [1,4,4], [2,3,3], [2,5,5], [5,5,5]]
          100: [[], [1,4], [1,8], [2,4], [2,8], [1,4,4], [1,6,6], [2,5,5], [5,5,5], [2,3,3,3]]
          300: [[1,8]]
  - training: {learning_rate: 0.0125}  # 7
    grids:
      affine_manifold:
        architectures:
          50: [[], [2], [3], [5], [12], [1,4], [1,8], [3,3,3]]
          100: [[], [3], [5], [8], [12], [1,4], [1,8], [5,5], [1,6,6], [5,5,5]]
          300: [[1,6,6]]
  - training: {learning_rate: 3}  # 8
    grids:
      affine_manifold:
        architectures:
          50: [[2], [1,4], [1,8], [2,8], [1,4,4], [1,6,6], [2,3,3], [1,4,4,4]]
          100: [[3], [1,4], [1,8], [2,4], [2,8], [1,4,4], [1,6,6], [2,3,3], [3,3,3], [1,4,4,4]]
          300: [[3,3,3]]
  - training: {learning_rate: 0.05}  # 9
    grids:
      affine_manifold:
        architectures:
          50: [[], [8], [3,3], [3,6], [4,8], [3,6,6], [3,3,3,3], [3,4,4,4]]
          100: [[4], [3,3], [3,4], [3,6], [3,8], [4,8], [5,5], [3,4,4], [3,3,3,3], [4,4,4,4]]
          300: [[3,8]]
  - training: {learning_rate: 1}  # 10
    grids:
      affine_manifold:
        architectures:
          50: [[3,3,3], [3,4,4], [3,6,6], [4,3,3], [3,3,3,3], [3,4,4,4], [4,3,3,3], [4,4,4,4]]
          100: [[3,3], [3,4], [3,8], [3,3,3], [3,4,4], [3,6,6], [4,3,3], [4,5,5], [5,5,5], [3,4,4,4]]
          300: [[3,4,4]]
  - training: {learning_rate: 0.0125}  # 11
    grids:
      affine_manifold:
        architectures:
          50: [[3,6], [4,8], [3,4,4], [3,6,6], [4,3,3], [4,5,5], [5,5,5], [3,4,4,4]]
          100: [[5], [3,4], [3,6], [3,8], [4,4], [4,8], [5,5], [4,3,3], [4,5,5], [3,3,3,3]]
          300: [[4,8]]
  - training: {learning_rate: 3}  # 12
    grids:
      affine_manifold:
        architectures:
          50: [[3,4], [3,6], [4,8], [3,3,3], [3,4,4], [4,3,3], [4,5,5], [4,3,3,3]]
          100: [[4], [3,3], [3,4], [3,8], [5,5], [3,3,3], [3,4,4], [4,5,5], [5,5,5], [4,3,3,3]]
          300: [[4,3,3]]
  - training: {learning_rate: 0.05}  # 13
    grids:
      affine_manifold:
        architectures:
          50: [[], [5], [3,3], [4,8], [3,4,4], [4,5,5], [3,3,3,3], [3,4,4,4]]
          100: [[], [3], [3,3], [3,4], [3,6], [3,3,3], [4,3,3], [3,3,3,3], [3,4,4,4], [4,4,4,4]]
          300: [[3,8]]
  - training: {learning_rate: 1}  # 14
    grids:
      affine_manifold:
        architectures:
          50: [[4], [3,3], [4,4], [4,8], [4,5,5], [5,5,5], [3,3,3,3], [4,4,4,4]]
          100: [[3,3], [3,4], [3,6], [3,8], [5,5], [3,3,3], [3,4,4], [3,6,6], [4,5,5], [3,4,4,4]]
          300: [[4,8]]
  - training: {learning_rate: 0.0125}  # 15
    grids:
      affine_manifold:
        architectures:
          50: [[], [3], [5], [8], [12], [3,8], [5,5], [4,3,3,3]]
          100: [[], [5], [12], [3,4], [3,8], [4,4], [4,8], [5,5], [4,5,5], [5,5,5]]
          300: [[3,6,6]]
  - training: {learning_rate: 3}  # 16
    grids:
      affine_manifold:
        architectures:
          50: [[4], [3,3], [3,4], [3,8], [4,4], [5,5], [3,4,4], [3,6,6]]
          100: [[], [3,3], [3,8], [3,3,3], [3,4,4], [3,6,6], [4,3,3], [4,5,5], [5,5,5], [3,3,3,3]]
          300: [[5,5,5]]
