"""The study `bayes_nets`: tasks made from known networks, so that the truth can be compared."""
