"""Learning the graphs of several related Bayesian networks together.

Rows are integer codes `[row, variable]`; a graph is a Boolean matrix `[parent, child]`.
"""
