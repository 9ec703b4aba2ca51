"""What a column's name says about its cells."""

import re

import numpy as np
import pandas as pd

# A user wants to predict for new ones of these.
_SUBJECTS = {
    *("subject", "subj", "patient", "pat", "pt", "participant", "person", "individual", "name"),
    *("respondent", "volunteer", "pupil", "student", "child", "infant", "mother", "mom", "donor"),
    *("customer", "client", "user", "member", "employee", "worker", "player", "athlete"),
    *("speaker", "household", "family", "animal", "mouse", "rat", "cow", "specimen", "case"),
}
# These recur in later data too, so a model may use what it has learned of each.
_THINGS = {
    *("school", "district", "county", "city", "town", "state", "country", "region", "site"),
    *("store", "shop", "branch", "clinic", "hospital", "ward", "department", "dept", "station"),
    *("product", "item", "sku", "brand", "category", "movie", "film", "classroom"),
    *("teacher", "lecturer", "rater", "judge", "doctor", "location"),
}
_MARKS = {"id", "uuid", "key", "code", "no", "nr", "num", "number"}
_SUBJECT_CODES = {"id", "pid", "sid", "uid", "mrn", "usubjid"}
# With fewer values, a column such as "doctor" may count visits.
_MANY_THINGS = 10
_PLACE_CODES = {"zip", "zipcode", "postcode", "fips", "sku"}


def words_in(name: str) -> list[str]:
    """["patient", "id"] for PatientID, patient_id and patientid."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    if words and words[-1].removesuffix("id") in (_SUBJECTS | _THINGS) - {words[-1]}:
        words[-1:] = [words[-1].removesuffix("id"), "id"]
    return words


def _noun(name: str) -> str:
    """The one word of the name that is no mark such as "id"; else empty."""
    words = words_in(name)
    nouns = [word for word in words if word not in _MARKS]
    if len(nouns) > 1 and nouns[-1] == "name":
        nouns.pop()
    return nouns[0] if len(nouns) == 1 else ""


def names_a_subject(name: str) -> bool:
    return _noun(name) in _SUBJECTS or " ".join(words_in(name)) in _SUBJECT_CODES


def names_a_thing(name: str) -> bool:
    return _noun(name) in _THINGS or bool(_PLACE_CODES.intersection(words_in(name)))


def _names_an_id(name: str) -> bool:
    """Whether the name leaves no doubt that its numbers are codes: store_id, patient no, zip."""
    words = words_in(name) or [""]
    if words[-1] in {"id", "uuid", "code", *_SUBJECT_CODES, *_PLACE_CODES}:
        return words[-2:] != ["of", "code"]
    return words[0] == "id" or (words[-1] in _MARKS and _noun(name) in _SUBJECTS | _THINGS)


def holds_codes(name: str, column: pd.Series) -> bool:
    """Whether these are whole numbers that recur, in a column whose name makes them labels."""
    if column.dtype != np.float64 or not (_names_an_id(name) or names_a_thing(name)):
        return False
    values = column.dropna()
    least = 3 if _names_an_id(name) else _MANY_THINGS
    return (
        not (values % 1).any()
        and least <= values.nunique() <= max(50, len(values) / 2)
        and not values.is_unique
    )
