# The paper's study under all 8 combinations of three choices that it leaves open, each on two seeds.
# The rules that read the results are in src/biaslearn/studies/paper/variants/multiverse/.
# These choices are factors because earlier test errors, on other seeds, suggested that they matter.
kind: multiverse
name: multiverse
seeds: [8401, 8402]
paired: true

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
      # This is the shortest length of the pilot, where it cost each method about a point on average.
      - {name: short, design: {training: {max_epochs: 3000, patience: 1000}}}
  - name: start
    levels:
      - name: own
      - {name: same, design: {same_start: true}}
