"""Characters that need care, wherever a user's text is shown."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable

#: Control characters, halves of emoji, and the marks that turn round the text after them.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
#: What a spreadsheet reads as a number.
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?%?")
#: A program that splits on semicolons or tabs sees no quotation marks, so it starts a new cell
#: after each of those, and after a line break.
_BREAK, _FORMULA = r"(?<=[;\t\r\n])", r"""(?=[ "]*[-=+@])"""
_COLOURS = {1: "\033[4;38;5;208m", 2: "\033[1;31m"}


def is_right_to_left(text: str) -> bool | None:
    """Whether its first letter is of a script such as Hebrew or Arabic. None if it has none."""
    kinds = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next((kind != "L" for kind in kinds), None)


def printable(text: str) -> str:
    """Line breaks become spaces, and other control characters show as escapes."""
    return _CONTROL.sub(lambda c: " " if c[0].isspace() else ascii(c[0])[1:-1], text)


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def marked(spans: Iterable[tuple[str, int]], colour: bool = False) -> str:
    """Highlights in a terminal. The brackets carry the meaning, and colour only repeats it."""
    parts = []
    for text, level in spans:
        part = "[" * level + printable(text) + "]" * level
        parts.append(f"{_COLOURS[level]}{part}\033[0m" if colour and level else part)
    return "".join(parts)


def escaped(cell: str) -> str:
    """A spreadsheet's cell, with an apostrophe wherever a formula could start."""
    is_formula = cell.lstrip().startswith(tuple("=+-@")) and not NUMBER.fullmatch(cell.strip())
    cell = re.sub(_BREAK + _FORMULA, "'", cell)
    return f"'{cell}" if is_formula else cell


def unescaped(cell: str) -> str:
    return re.sub(f"{_BREAK}'{_FORMULA}", "", cell).strip().removeprefix("'")
