"""One look for every figure, and files that change only when the figure does."""

import io
import logging
import re
import textwrap
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.text import Text

from semattn.characters import is_right_to_left
from semattn.errors import SemattnError

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"
RED, INK, GREY, PALE = "#C1272D", "#222222", "#6B6B6B", "#E4E4E4"
COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, GREY]
#: Lines differ in their markers too, for a reader who prints in grey.
MARKERS = "osD^vP"

#: No text is smaller than this, in points, unless the user asks for it.
SMALLEST = 6
#: The type of a figure that is under 4 inches wide. Its "small" text is just above `SMALLEST`.
COLUMN_TYPE = 7.25

HOUSE: dict[Any, Any] = {
    "figure.figsize": [7.2, 3.0],
    "font.size": 8.5,
    "text.color": INK,
    "text.hinting": "none",  # So that text has the same width at every resolution.
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": PALE,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
}
_asked: dict[Any, Any] = {}
#: The systems' usual fonts for Chinese, Japanese and Korean, which matplotlib's own lacks.
_EAST_ASIAN = re.compile(
    "Noto Sans CJK (SC|JP)|Droid Sans Fallback|WenQuanYi .* Hei|Hiragino Sans.*|Arial Unicode MS"
    "|Apple SD Gothic Neo|Microsoft YaHei|Yu Gothic|Malgun Gothic"
)

# Some have no bold, of which matplotlib would speak even in a figure that does not use them.
logging.getLogger("matplotlib.font_manager").addFilter(lambda r: "font weight" not in str(r.msg))


@cache
def _fallbacks() -> list[str]:
    return sorted({font.name for font in fontManager.ttflist if _EAST_ASIAN.fullmatch(font.name)})


def settings() -> dict[Any, Any]:
    """The house style, but for what the user has set in matplotlib or in a parameter."""
    free = (key for key in HOUSE if mpl.rcParams[key] == mpl.rcParamsDefault[key])
    return {key: HOUSE[key] for key in free if key not in _asked}


def use(width: float | None, font: str | None, font_size: float | None) -> None:
    """Style every figure from now on. The width is in inches, and the size in points."""
    if font:
        try:
            findfont(FontProperties(family=[font]), fallback_to_default=False)
        except ValueError:
            raise SemattnError(f"matplotlib finds no font named {font!r}.") from None
    ours = mpl.rcParamsDefault["font.size"], HOUSE["font.size"], COLUMN_TYPE
    if width and not font_size and mpl.rcParams["font.size"] in ours:
        font_size = COLUMN_TYPE if width < 4 else HOUSE["font.size"]
    asked = {"figure.figsize": width and [width, 3.0], "font.family": font, "font.size": font_size}
    _asked.update({key: value for key, value in asked.items() if value})
    mpl.rcParams.update(settings() | _asked)


def styled[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Draw in the house style. Text stays text: "$5 to $10" is no formula."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        fonts: Any = {
            "font.family": list(dict.fromkeys(mpl.rcParams["font.family"] + _fallbacks()))
        }
        with mpl.rc_context(settings() | fonts | {"text.parse_math": False, "text.usetex": False}):
            return function(*args, **kwargs)

    return wrapper


def page() -> tuple[float, float]:
    """A figure's width, and the size of its type, both in points."""
    return 72 * mpl.rcParams["figure.figsize"][0], mpl.rcParams["font.size"]


def is_narrow() -> bool:
    width, em = page()
    return width < 42 * em


def panels(height: float, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """A figure of the page's width, and its axes. On a narrow page, columns go under each other.
    A title or an axis label that would pass the figure's edge wraps."""
    width, em = page()
    stacked = is_narrow() and columns > 1
    size = width / 72, height * em / HOUSE["font.size"] * (0.8 * columns if stacked else 1)
    figure = Figure(figsize=size, layout="constrained")
    if stacked:
        options = {key: value for key, value in options.items() if key in ("squeeze", "sharey")}
        grid = figure.subplots(rows * columns, 1, **options)
        grid = grid.reshape(rows, columns) if rows > 1 or grid.ndim > 1 else grid
    else:
        grid = figure.subplots(rows, columns, **options)
    for axes in figure.axes:
        titles = [child for child in axes.get_children() if isinstance(child, Text)]
        for text in *titles, axes.xaxis.label, axes.yaxis.label:
            text.set_wrap(True)
    return figure, grid


def _check_direction(figure: Figure) -> None:
    """Before 3.11, matplotlib draws every script's letters from left to right."""
    if mpl.__version_info__ < (3, 11):
        letters = "".join(text.get_text() for text in figure.findobj(Text))
        if any(map(is_right_to_left, letters)):
            raise SemattnError("Text that runs from right to left needs matplotlib 3.11 or later.")


def render(figure: Figure, kind: str = "png", dpi: int = 200) -> bytes:
    """The figure as a PNG or a PDF, with no date or version in it."""
    _check_direction(figure)
    stamps = ["Software"] if kind == "png" else ["Creator", "Producer", "CreationDate"]
    file, metadata = io.BytesIO(), dict.fromkeys(stamps)
    with mpl.rc_context(settings()):
        figure.savefig(
            file, format=kind, dpi=dpi, metadata=metadata, bbox_inches="tight", pad_inches=0.03
        )
    return file.getvalue()


@styled
def add_note(figure: Figure, note: str) -> Text:
    """Write a note under the figure, whose layout stays as it was."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:  # Or it would follow the edge of the file down to the note.
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    lines = textwrap.fill(note, max(30, int(150 * max(width, drawn.width) / page()[1])))
    left, bottom = min(0, drawn.x0 / width), min(0, drawn.y0 / height)
    return figure.text(
        left, bottom - 0.01, lines, va="top", color=GREY, size="small", in_layout=True
    )
