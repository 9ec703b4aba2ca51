# The paper's study under all 16 combinations of four choices that it leaves open, each on a seed of
# its own. The rules that read the results are in src/biaslearn/studies/paper/variants/multiverse/.
# The architectures and the start are factors because earlier test errors showed that they matter.
kind: multiverse
name: multiverse
seeds: [8401, 8402, 8403, 8404, 8405, 8406, 8407, 8408, 8409, 8410, 8411, 8412, 8413, 8414, 8415, 8416]

# Each factor's first level is the choice of config.yaml.
factors:
  - name: architectures
    levels:
      - name: narrow
      # The same lists, with two more units in each first layer of one or two.
      - name: wide
        design:
          architectures: [
            [],
            [4], [3], [5], [8], [12],
            [3, 4], [3, 8], [4, 4], [4, 8], [3, 3], [3, 6], [5, 5],
            [3, 4, 4], [3, 6, 6], [4, 3, 3], [4, 5, 5], [3, 3, 3], [5, 5, 5],
            [3, 4, 4, 4], [4, 3, 3, 3], [4, 4, 4, 4], [3, 3, 3, 3],
          ]
          grids:
            affine_manifold:
              architectures:
                50: [[3, 4], [3, 8], [4, 4], [4, 8], [3, 4, 4], [3, 6, 6], [4, 5, 5], [3, 4, 4, 4]]
                100: [
                  [3, 4], [3, 8], [4, 8], [3, 4, 4], [3, 6, 6], [4, 3, 3], [4, 5, 5],
                  [3, 4, 4, 4], [4, 3, 3, 3], [4, 4, 4, 4],
                ]
                300: [[4, 5, 5]]
  - name: length
    levels:
      - name: long
      - {name: half, design: {training: {max_epochs: 6000, patience: 2000}}}
  - name: start
    levels:
      - name: own
      - {name: same, design: {same_start: true}}
  - name: units
    levels:
      - name: tanh
      # Logistic units get the rate and the scale with which they did best in the pilot.
      - {name: logistic, design: {activation: logistic, start_scale: 3, training: {learning_rate: 0.03}}}
