"""How users' text, lists and counts are worded in messages."""

import difflib
from collections.abc import Iterable, Sequence
from typing import SupportsInt


def shown(text: object) -> str:
    """Quoted and short, with control characters escaped so that they cannot reach a terminal."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[object], most: int = 8) -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(shown, texts[:most])) + rest


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if int(count) == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    known = sorted(known)
    close = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {close[0]}?" if close else f"the choices are {', '.join(known) or 'none'}"
