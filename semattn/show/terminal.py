"""Highlights as plain text. The brackets carry the meaning, and colour only repeats it."""

from collections.abc import Iterable

from semattn.characters import printable

_COLOURS = {1: "\033[4;38;5;208m", 2: "\033[1;31m"}


def marked(spans: Iterable[tuple[str, int]], colour: bool = False) -> str:
    parts = []
    for text, level in spans:
        part = "[" * level + printable(text) + "]" * level
        parts.append(f"{_COLOURS[level]}{part}\033[0m" if colour and level else part)
    return "".join(parts)
