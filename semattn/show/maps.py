"""A clustered sample: its similarity matrix, and a map."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from semattn.characters import printable
from semattn.show.canvas import width
from semattn.show.style import BLUE, GREY, PALE, RED, SKY, SMALLEST, is_narrow, page, panels, styled

type Json = dict[str, Any]


def _names(clusters: Sequence[Json]) -> list[str]:
    return [
        f"{n}  {', '.join(word for word, _ in c['topic'][:2])}" for n, c in enumerate(clusters, 1)
    ]


def _pushed_apart(places: np.ndarray, gap: float, end: float) -> np.ndarray:
    """Rising places, pushed apart until they are `gap` from each other, and none is past `end`."""
    steps = gap * np.arange(len(places))
    moved: np.ndarray = np.minimum(np.maximum.accumulate(places - steps), end - steps[-1]) + steps
    return moved


@styled
def similarity_matrix(matrix: np.ndarray, clusters: Sequence[Json]) -> Figure:
    figure, axes = panels(3.3 if is_narrow() else 5.2)
    n, sizes = len(matrix), np.array([cluster["size"] for cluster in clusters])
    image = axes.imshow(
        matrix, cmap="Blues", vmin=0, vmax=1, extent=(0, n, n, 0), interpolation="nearest"
    )
    starts = sizes.cumsum() - sizes
    heights = _pushed_apart(
        starts + sizes / 2, min(n / (21 if is_narrow() else 36), n / len(sizes)), n
    )
    line = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (1, 0.5), "shrinkB": 0}
    for start, size, y, name in zip(starts, sizes, heights, _names(clusters), strict=True):
        axes.add_patch(Rectangle((start, start), size, size, fill=False, ec=RED, lw=0.6))
        axes.annotate(
            name,
            (0, start + size / 2),
            (-0.04 * n, y),
            ha="right",
            va="center",
            size="small",
            arrowprops=line,
        )
    axes.set(yticks=[], xlabel="Sentences, ordered by cluster")
    axes.spines[:].set_visible(True)
    side = "bottom" if is_narrow() else "right"
    figure.colorbar(image, label="Predicted similarity", shrink=0.6, location=side)
    return figure


@styled
def cluster_map(places: Sequence[Sequence[float]], clusters: Sequence[Json]) -> Figure:
    """The same map once for each cluster, with its own sentences marked among all the others."""
    (wide, em), points = page(), np.array(places, dtype=float)
    columns = min(len(clusters), max(2, int(wide / em / 9)), 5)
    rows = -(-len(clusters) // columns)
    figure = Figure(
        figsize=(wide / 72, rows * (0.7 * wide / columns + 2 * em) / 72), layout="constrained"
    )
    groups = np.split(points, np.cumsum([cluster["size"] for cluster in clusters])[:-1])
    for n, (group, name) in enumerate(zip(groups, _names(clusters), strict=True), 1):
        axes = figure.add_subplot(rows, columns, n, xticks=[], yticks=[])
        axes.plot(*points.T, "o", color="#C8C8C8", ms=1.5, mew=0, gid="backdrop")
        axes.plot(*group.T, "o", color=BLUE, ms=2.6, mew=0)
        axes.set_title(name, size="small", weight="normal", pad=3)
        axes.spines[:].set(visible=True, color=PALE)
    return figure


@styled
def topic_circles(topics: Sequence[Json]) -> Figure:
    """An exploration's topics. A circle too small for its label has a number, and a key below."""
    x, y, radii = np.array([topic["circle"] for topic in topics]).T
    left, top = np.min([x - radii, y - radii], 1) - 2
    right, bottom = np.max([x + radii, y + radii], 1) + 2
    scale = page()[0] / max(right - left, bottom - top)
    figure = Figure(figsize=(scale * (right - left) / 72, scale * (bottom - top) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.axis("off")
    key = []
    for n, topic in enumerate(topics):
        axes.add_patch(Circle((x[n], y[n]), radii[n], fc="#DCECF6", ec=SKY, lw=0.7))
        lines = textwrap.wrap(printable(topic["label"]), 11, break_long_words=False) or [""]
        reach = np.hypot(max(width(line, size=1) for line in lines), len(lines))
        size = min(page()[1], 1.9 * radii[n] * scale / reach)
        text = "\n".join(lines)
        if size < SMALLEST:
            text, size = str(topic.get("number", n + 1)), SMALLEST
            key.append(" ".join([f"{text}:", *lines]).replace(" ", "\N{NO-BREAK SPACE}"))
        axes.text(x[n], y[n], text, ha="center", va="center", size=size)
    if key:
        note = textwrap.fill("   ".join(key), int(2.15 * page()[0] / page()[1]))
        figure.text(0, 0, note, va="top", size="small", linespacing=1.4)
    return figure
