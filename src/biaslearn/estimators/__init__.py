"""The methods as scikit-learn estimators. See docs/python.md."""
