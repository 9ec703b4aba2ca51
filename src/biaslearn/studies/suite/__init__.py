"""`kind: suite`: `compare` on each of many tables, and tests of the methods across them."""
