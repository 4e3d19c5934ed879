"""A figure that is typeset like a page: lines of words from the top down, measured in points."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Polygon
from matplotlib.textpath import text_to_path

from semattn.characters import printable
from semattn.show.style import GREY, INK, ORANGE, RED, page

#: A level shows in its colour, and also in its weight and its underline.
LEVELS: dict[int, dict[str, Any]] = {
    0: {"color": INK, "weight": "normal"},
    1: {"color": "#B35F00", "weight": "normal"},
    2: {"color": RED, "weight": "bold"},
}


def width(text: str, weight: Any = "normal", size: float | None = None) -> float:
    font = FontProperties(size=size, weight=weight)

    def measured(text: str) -> float:
        with warnings.catch_warnings(action="ignore"):  # Drawing will warn of a missing glyph.
            return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]

    return measured(f"|{text}|") - measured("||")  # Between bars, so that spaces count.


class Canvas:
    def __init__(self) -> None:
        self.page, self.em = page()
        self.figure = Figure(figsize=(self.page / 72, 1))
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.axis("off")
        self.y = 0.0  # The bottom of what has been set so far.

    def write(
        self, spans: Iterable[tuple[str, int]], left: float, right: float, **style: Any
    ) -> float:
        """Set highlighted text under `y`, wrapped between two margins. Returns where it ends."""
        x, y = left, self.y + (line := 1.7 * self.em)
        for text, level in spans:
            look = LEVELS[level] | style
            for piece in _pieces(printable(text), right - left, look["weight"]):
                span = width(piece, look["weight"])
                if x + span > right and x > left:
                    x, y = left, y + line
                if piece.strip():
                    self.axes.text(x, y - 4, piece, gid=f"level {level}", **look)
                    for depth in (1.6, 0.2)[:level]:
                        colour = RED if level == 2 else ORANGE
                        self._line(x, x + span, y - depth, colour, 0.7)
                x += span if piece.strip() or x > left else 0
        return y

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


def _pieces(text: str, room: float, weight: str) -> Iterable[str]:
    """Words and spaces. A word that is longer than a line is broken."""
    for piece in re.findall(r"\S+|\s+", text):
        fits = max(1, int(len(piece) * min(1, room / max(width(piece, weight), 1))))
        yield from (piece[start : start + fits] for start in range(0, len(piece), fits))
