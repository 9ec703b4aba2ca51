"""One folder for each kind of study. A study imports no other, except through `common`."""
