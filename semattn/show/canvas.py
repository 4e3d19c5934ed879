"""A figure that is typeset like a page: lines of words from the top down, measured in points."""

import re
import warnings
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Polygon, Rectangle
from matplotlib.textpath import text_to_path

from semattn.characters import is_right_to_left, printable
from semattn.show.style import GREY, INK, ORANGE, RED, page

#: A level shows in its colour, and also in its weight and its underline.
LEVELS: dict[int, dict[str, Any]] = {
    0: {"color": INK, "weight": "normal"},
    1: {"color": "#B35F00", "weight": "normal"},
    2: {"color": RED, "weight": "bold"},
}
_UNDERLINES: dict[int | str, list[float]] = {1: [1.6], 2: [1.6, 0.2]}


def _look(level: int | str) -> dict[str, Any]:
    return LEVELS[0 if isinstance(level, str) else level]


def width(text: str, weight: Any = "normal", size: float | None = None) -> float:
    font = FontProperties(size=size, weight=weight)

    def measured(text: str) -> float:
        with warnings.catch_warnings(action="ignore"):  # Drawing will warn of a missing glyph.
            return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]

    return measured(f"|{text}|") - measured("||")  # Between bars, so that spaces count.


class _Piece(NamedTuple):
    """A word or a space, with its level of highlight or the colour behind it, and its width."""

    text: str
    level: int | str
    width: float
    right_to_left: bool


class Canvas:
    def __init__(self) -> None:
        self.page, self.em = page()
        self.figure = Figure(figsize=(self.page / 72, 1))
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.axis("off")
        self.y = 0.0  # The bottom of what has been set so far.

    def write(
        self, spans: Iterable[tuple[str, int | str]], left: float, right: float, **style: Any
    ) -> float:
        """Set highlighted text under `y`, wrapped between two margins. Returns where it ends."""
        parts = []
        for text, level in spans:
            weight = (_look(level) | style)["weight"]
            parts += [(p, level, weight) for p in _pieces(printable(text), right - left, weight)]
        texts, y = [text for text, *_ in parts], self.y
        backward = bool(is_right_to_left("".join(texts)))
        pieces = [
            _Piece(text, level, width(text, weight), direction)
            for (text, level, weight), direction in zip(parts, _directions(texts), strict=True)
        ]
        for n, line in enumerate(_wrapped(pieces, right - left)):
            y += (1.45 if n else 1.7) * self.em  # Two texts stand further apart.
            x = right if backward else left
            for direction, run in groupby(line, lambda piece: piece.right_to_left):
                for piece in [*run][:: 1 if direction == backward else -1]:
                    self._draw(piece, x - piece.width * backward, y, style)
                    x += -piece.width if backward else piece.width
        return y

    def _draw(self, piece: _Piece, x: float, y: float, style: dict[str, Any]) -> None:
        if isinstance(piece.level, str):
            box = (x, y - 4 - self.em), piece.width, 1.4 * self.em
            self.axes.add_patch(Rectangle(*box, color=piece.level, lw=0, gid="backdrop"))
        if piece.text.strip():
            # Without this mark, a bracket that is drawn alone would face the wrong way.
            text = "\N{RIGHT-TO-LEFT MARK}" * piece.right_to_left + piece.text
            self.axes.text(x, y - 4, text, gid=f"level {piece.level}", **_look(piece.level) | style)
            for depth in _UNDERLINES.get(piece.level, ()):
                self._line(x, x + piece.width, y - depth, RED if piece.level == 2 else ORANGE, 0.7)

    def _line(self, start: float, end: float, y: float, colour: str, thickness: float) -> None:
        ends = [(start, y), (end, y)]  # A patch, since a plotted line would count as data.
        self.axes.add_patch(Polygon(ends, closed=False, fill=False, ec=colour, lw=thickness))

    def row(self, cells: Iterable[tuple[Any, float, float]], **style: Any) -> None:
        """Cells side by side: each is text or spans, and its two margins."""
        ends = [
            self.write([(c, 0)] if isinstance(c, str) else c, a, b, **style) for c, a, b in cells
        ]
        self.y = max(ends)

    def rule(self) -> None:
        self.y += 4
        self._line(0, self.page, self.y, GREY, 0.5)
        self.y += 1

    def finish(self) -> Figure:
        self.axes.set(xlim=(0, self.page), ylim=(self.y + 3, -1))
        self.figure.set_figheight((self.y + 4) / 72)
        return self.figure


def _directions(texts: list[str]) -> list[bool]:
    """Whether each runs from right to left, by Unicode's rule applied to whole words. A number
    follows the word before it. Spaces and marks follow their two neighbours, or else the text."""
    last = whole = bool(is_right_to_left("".join(texts)))
    found: list[bool] = []
    for i, text in enumerate(texts):
        if (own := is_right_to_left(text)) is not None or text[0].isdigit():
            own = last if own is None else own
            found += [own if own == last else whole] * (i - len(found)) + [own]
            last = own
    return found + [whole] * (len(texts) - len(found))


def _wrapped(pieces: list[_Piece], room: float) -> list[list[_Piece]]:
    """The lines, none of which starts with a space. A word that fits on a line stays whole, even
    if only a part of it is marked, as in "child's"."""
    lines: list[list[_Piece]] = [[]]
    for _, run in groupby(pieces, lambda piece: piece.text.isspace()):
        word = list(run)
        for part in [word] if _length(word) <= room else [[piece] for piece in word]:
            if lines[-1] and _length(lines[-1] + part) > room:
                lines.append([])
            if lines[-1] or part[0].text.strip():
                lines[-1] += part
    return [line for line in lines if line] or [[]]


def _length(pieces: list[_Piece]) -> float:
    return sum(piece.width for piece in pieces)


def _pieces(text: str, room: float, weight: str) -> Iterable[str]:
    """Words and spaces. A word that is longer than a line is broken."""
    for piece in re.findall(r"[\S\N{NO-BREAK SPACE}]+|\s+", text):
        fits = max(1, int(len(piece) * min(1, room / max(width(piece, weight), 1))))
        yield from (piece[start : start + fits] for start in range(0, len(piece), fits))
