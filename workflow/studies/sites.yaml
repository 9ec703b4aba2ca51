# Should hospitals of very different sizes learn apart, pool their cases, or share a hidden layer?
# See docs/talk.md.
kind: talk
name: sites
system: sites
seed: 1997
trials: 40

site_cases: [50, 500, 1000, 5000]  # a quarter of each validate
test_rows: 4000  # at each site

grid:
  hidden: [4, 10]
  decays: [0.1, 0.5, 2, 8]
training: {max_epochs: 800, patience: 150}
