"""When two pieces of text are the same name or label."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import ftfy

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\u00ad]")
# A tool that holds whole numbers as floats writes the label 7 as 7.0.
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]0{1,2}")
# Spreadsheets keep leading zeros when a cell is written as ="007".
_TEXT_FORMULA = re.compile(r'="(.*)"')
# The apostrophe that keeps a spreadsheet from running a cell, as `predict` writes it.
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+@-].|[\t\r])")

_PAIRS = "yes/no y/n true/false t/f ja/nein wahr/falsch oui/non vrai/faux sí/no si/no 1/0"
TRUTH = {word: 1 - i for pair in _PAIRS.split() for i, word in enumerate(pair.split("/"))}


def tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", ftfy.fix_encoding(text)))
    return " ".join(_FORMULA_GUARD.sub("", text).split())


def tidy_label(text: str) -> str:
    text = tidy(text)
    match = _WHOLE.fullmatch(text) or _TEXT_FORMULA.fullmatch(text)
    return match[1] if match else text


def narrow(text: str) -> str:
    """With full-width letters and digits, as East Asian keyboards type them, made ordinary."""
    return text if text.isascii() else ftfy.fixes.fix_character_width(text)


def fold(text: str) -> str:
    return narrow(tidy(text)).casefold()


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    return fold(tidy(name).replace("_", " ").replace("-", " "))


def natural_key(label: str) -> tuple[list[tuple[int, str]], str]:
    """Order labels so that 2 precedes 10, in the same way whatever their letter case."""
    parts = re.split(r"([0-9]+)", label.casefold())
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if index % 2 else (0, part)
        for index, part in enumerate(parts)
    ], label


def match_labels(found: Sequence[str], known: Sequence[str], keep_case: bool = False) -> list[int]:
    """The index in `known` of each of `found`, or -1. An exact match wins."""
    exact = {label: index for index, label in enumerate(known)}
    if keep_case or all(label in exact for label in found):
        return [exact.get(label, -1) for label in found]
    folded = {fold(tidy_label(label)): index for index, label in enumerate(known)}
    return [exact.get(label, folded.get(fold(tidy_label(label)), -1)) for label in found]
