# The combination of `multiverse` that lies nearest to the published tables and figures, on fresh
# seeds: wide first layers, short training, and each task's own start. It is chosen to match: it
# shows which published results are reachable, and is no independent replication.
kind: replication
name: closest
chosen_to_match: true
seeds: [8501, 8502, 8503]
design:
  architectures: [
    [],
    [4], [3], [5], [8], [12],
    [3, 4], [3, 8], [4, 4], [4, 8], [3, 3], [3, 6], [5, 5],
    [3, 4, 4], [3, 6, 6], [4, 3, 3], [4, 5, 5], [3, 3, 3], [5, 5, 5],
    [3, 4, 4, 4], [4, 3, 3, 3], [4, 4, 4, 4], [3, 3, 3, 3],
  ]
  training: {max_epochs: 3000, patience: 1000}
  grids:
    affine_manifold:
      architectures:
        50: [[3, 4], [3, 8], [4, 4], [4, 8], [3, 4, 4], [3, 6, 6], [4, 5, 5], [3, 4, 4, 4]]
        100: [
          [3, 4], [3, 8], [4, 8], [3, 4, 4], [3, 6, 6], [4, 3, 3], [4, 5, 5],
          [3, 4, 4, 4], [4, 3, 3, 3], [4, 4, 4, 4],
        ]
        300: [[4, 5, 5]]
