"""Highlights as plain text. The brackets carry the meaning, and colour only repeats it."""

import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semattn.comparison import Comparison
    from semattn.exploration.contents import Contents
    from semattn.exploration.search import Hit

_COLOURS = {1: "\033[4;38;5;208m", 2: "\033[1;31m"}


def printable(text: str) -> str:
    """Line breaks become spaces, and other control characters show as escapes."""
    return "".join(
        c if unicodedata.category(c) not in ("Cc", "Cs") else " " if c.isspace() else ascii(c)[1:-1]
        for c in text
    )


def marked(spans: Iterable[tuple[str, int]], colour: bool = False) -> str:
    pieces = []
    for text, level in spans:
        piece = "[" * level + printable(text) + "]" * level
        pieces.append(f"{_COLOURS[level]}{piece}\033[0m" if colour and level else piece)
    return "".join(pieces)


def comparison_text(found: "Comparison", colour: bool = False) -> str:
    lines = [marked(side.spans(), colour) for side in (found.left, found.right)]
    lines.append(f"similarity {found.score:.2f}   ([[most weight]], [next two])")
    if (parts := found.alignment) is not None:
        largest = (divmod(place, parts.shape[1]) for place in (-parts).argsort(axis=None)[:3])
        links = [
            f"{found.left.words[i].text} ~ {found.right.words[j].text} {parts[i, j]:.2f}"
            for i, j in largest
        ]
        lines.append(printable(f"cosine {parts.sum():.2f}, most of all from {', '.join(links)}"))
    return "\n".join(lines)


def topics_text(contents: "Contents", most: int = 10) -> str:
    lines = [f"{topic.size:>7,}  {printable(topic.label)}" for topic in contents.topics[:most]]
    if len(contents.topics) > most:
        lines.append(f"{'':>7}  and {len(contents.topics) - most} more")
    return "\n".join([f"{'Texts':>7}  Topic", *lines])


def hits_text(hits: Iterable["Hit"], colour: bool = False) -> str:
    """Rows are numbered as a spreadsheet numbers those of texts.csv."""
    lines = ["Score     Row  Text"]
    for hit in hits:
        copies = f"  (×{hit.copies})" if hit.copies > 1 else ""
        lines.append(f"{hit.score:5.2f} {hit.row + 2:>7}  {marked(hit.spans, colour)}{copies}")
    return "\n".join(lines)
