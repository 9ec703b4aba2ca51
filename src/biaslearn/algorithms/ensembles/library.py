"""A varied library of scikit-learn models."""

from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biaslearn.algorithms.scikit import with_penalty

_MAX_ROWS_FOR_KERNELS = 10_000


def default_library(classify: bool, rows: int, features: int, seed: int) -> dict[str, Any]:
    """Up to 60 unfitted models for this many rows of complete, numeric features."""

    def make(module: Any, family: str, **settings: Any) -> Any:
        model = getattr(module, family + ("Classifier" if classify else "Regressor"))(**settings)
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        return model

    scaled, plain = {}, {}
    for strength in (0.01, 1, 10, 100, 1000):
        scaled[f"linear, penalty {strength:g}"] = (
            with_penalty(linear_model.LogisticRegression(), strength)
            if classify
            else linear_model.Ridge(strength)
        )
    for count in (count for count in (1, 3, 5, 11, 25, 51, 101) if count <= rows):
        for weights in ["uniform"] if count == 1 else ["uniform", "distance"]:
            scaled[f"neighbours, {count}, {weights}"] = make(
                neighbors, "KNeighbors", n_neighbors=count, weights=weights, algorithm="brute"
            )
    for units in (4, 16, 32):
        for decay in (0.1, 1, 10):
            settings = {"hidden_layer_sizes": (units,), "alpha": decay, "max_iter": 80}
            scaled[f"net, {units} units, decay {decay:g}"] = make(
                neural_network, "MLP", solver="lbfgs", **settings
            )
    if classify:
        plain["naive Bayes"] = naive_bayes.GaussianNB()
    if classify and rows <= _MAX_ROWS_FOR_KERNELS:
        for gamma in (0.2, 1, 3):
            for cost in (0.3, 3):
                scaled[f"SVM, gamma {gamma:g}, C {cost:g}"] = svm.SVC(
                    C=cost, gamma=gamma / features
                )
    for leaf in (1, 5, 20, 50):
        for split in ("best", "random"):
            plain[f"tree, leaves of {leaf}, {split} splits"] = make(
                tree, "DecisionTree", min_samples_leaf=leaf, splitter=split
            )
    for leaf in (1, 5, 20):
        for name, family in (("forest", "RandomForest"), ("extra trees", "ExtraTrees")):
            plain[f"{name}, leaves of {leaf}"] = make(
                ensemble, family, n_estimators=64, min_samples_leaf=leaf
            )
    for depth in (1, 2, 3, 6):
        for trees in [25, 60] if depth == 2 else [25, 60, 150]:
            settings = {"max_depth": depth, "max_iter": trees, "max_features": 0.4}
            plain[f"boosting, depth {depth}, {trees} trees"] = make(
                ensemble, "HistGradientBoosting", learning_rate=0.15, max_bins=63, **settings
            )
    return {name: make_pipeline(StandardScaler(), model) for name, model in scaled.items()} | plain
