"""Rows that depend on each other, and the split that keeps a test honest despite them.

copies     rows that were entered more than once
subjects   rows of one patient, customer or other subject
drift      dates by which the target changes
choice     the split that follows from those three
codes      whole numbers that act as labels
overlap    rows of a test file that are training rows too
"""
