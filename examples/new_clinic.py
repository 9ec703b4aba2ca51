"""From a frame to a verdict, intervals and a new site: python examples/new_clinic.py"""

from make_clinics import clinics

import biaslearn

table = clinics()
is_new = table["clinic"] == "clinic 30"
known, new = table[~is_new], table[is_new]
later = known.sample(frac=0.2, random_state=0)

methods = ["linear", "pooled_linear", "pooled_boosting"]  # Leave `methods` out to try them all.
result = biaslearn.compare_table(
    known.drop(later.index), task="clinic", target="days", quick=True, methods=methods, repeats=1
)
print(result)  # In a notebook, `result` shows the report.

found = result.model.predict(later, interval=0.9)
covered = later["days"].between(found["prediction_low"], found["prediction_high"]).mean()
print(f"The 90% intervals hold {covered:.0%} of later patients.")

first, rest = new[:15], new[15:]
unseen = result.model.predict(rest, new_tasks=True)["prediction"]
adapted = result.model.adapt(first).predict(rest)["prediction"]
errors = [(one - rest["days"]).abs().mean() for one in (unseen, adapted)]
print("A new clinic's mean error: {:.2f} days at first, {:.2f} after 15 patients.".format(*errors))
