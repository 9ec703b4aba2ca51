"""Keeping text as text in each output format."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[+-]?((\d+([.,]\d+)*\.?|[.,]\d+)([eE][+-]?\d+)?%?|inf)")
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-].", re.DOTALL)
# An underscore inside a word is not emphasis, and method names read better without a backslash.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")

_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    # Braces keep these from being read as part of the `\\` that ends the row before.
    **{char: "{" + char + "}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "-": "-{}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≠": r"$\neq$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "θ": r"$\theta$",
    "λ": r"$\lambda$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "²": "$^2$",
    **{char: char for char in "°–—‘’“”ßæÆøØłŁ"},
}
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True)
)


def printable(text: str) -> str:
    """Replace the characters that HTML and SVG cannot hold."""
    return _CONTROL.sub("\ufffd", text)


def csv_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run; numbers are left alone."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text.strip()) else text


def csv_cells(text: pa.Array) -> tuple[pa.Array, int]:
    """`csv_cell` for a whole column, and the number of cells that it changed."""
    may_change = pc.and_not(
        pc.match_substring_regex(text, r"^[\s\pZ\pC=+@-]"),
        pc.match_substring_regex(text, f"^{_NUMBER.pattern}$"),
    ).fill_null(False)
    before = text.filter(may_change).to_pylist()
    after = list(map(csv_cell, before))
    changed = sum(old != new for old, new in zip(before, after, strict=True))
    return pc.replace_with_mask(text, may_change, pa.array(after, text.type)), changed


def markdown(text: str) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    """Escape for pdflatex. A character that its fonts lack is shown by its code point."""
    return "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _latex_character(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    if char.isascii() and char.isprintable():
        return char
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[accent]}{{{letter}}}"
    return f"(U+{ord(char):04X})"
