"""The strength of a logistic regression's penalty, under any version of scikit-learn."""

from typing import Any


def with_penalty(model: Any, strength: float) -> Any:
    """Version 1.10 calls it `alpha`, and deprecates its inverse, `C`."""
    if "alpha" in model.get_params():
        return model.set_params(alpha=strength)
    return model.set_params(C=1 / strength)
