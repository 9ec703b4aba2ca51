"""Write an invented table to try `biaslearn compare` on: recovery times at thirty clinics.

Age and dose act alike everywhere. Each clinic has a level and a response to the dose of its own,
and most have few patients.

    python examples/make_clinics.py clinics.csv
"""

import sys

import numpy as np
import pandas as pd


def clinics(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    clinic = np.repeat(np.arange(30), np.geomspace(15, 250, 30).astype(int))
    n = len(clinic)
    age, dose = rng.integers(20, 90, n), rng.uniform(0, 10, n).round(1)
    weight, smoker = rng.normal(78, 12, n).round(), rng.random(n) < 0.25
    level, response = rng.normal(0, 2, 30)[clinic], rng.normal(1, 0.4, 30)[clinic]
    days = 24 + level + 6 * np.tanh((age - 60) / 12) - 8 * response * np.tanh(dose / 4)
    days += 3 * smoker + 0.05 * (weight - 78) + rng.normal(0, 2.5, n)
    columns = {
        "clinic": [f"clinic {number + 1}" for number in clinic],
        "age": age,
        "weight": np.where(rng.random(n) < 0.05, np.nan, weight),
        "smoker": np.where(smoker, "yes", "no"),
        "ward": rng.choice(["day", "general", "surgical"], n),
        "dose": dose,
        "days": days.round(1),
    }
    return pd.DataFrame(columns)


if __name__ == "__main__":
    clinics().to_csv(sys.argv[1] if len(sys.argv) > 1 else "clinics.csv", index=False)
