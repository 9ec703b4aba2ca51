"""A study's ANOVA, tables, claims and page, from its stored scores and diagnostics."""
