"""Does training related tasks together beat training them apart, and by which way of sharing?

Only the names that docs/python.md lists are public; every other module is private.
"""

__version__ = "0.1.0"
