"""The methods as scikit-learn estimators. See docs/estimators.md."""
