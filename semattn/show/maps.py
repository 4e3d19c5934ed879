"""A clustered sample: its similarity matrix, and a map."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from semattn.exploration import bubbles
from semattn.show.sheet import width
from semattn.show.style import GREY, INK, RED, SKY, WIDTH, panels, styled
from semattn.show.terminal import printable
from semattn.study.records import Json


def _names(clusters: Sequence[Json]) -> list[str]:
    return [
        f"{n}  {', '.join(word for word, _ in c['topic'][:2])}" for n, c in enumerate(clusters, 1)
    ]


def _spread(places: np.ndarray, gap: float, end: float) -> np.ndarray:
    """Rising places, pushed apart until they are `gap` from each other, and none is past `end`."""
    steps = gap * np.arange(len(places))
    spread: np.ndarray = np.minimum(np.maximum.accumulate(places - steps), end - steps[-1]) + steps
    return spread


@styled
def similarity_matrix(matrix: np.ndarray, clusters: Sequence[Json]) -> Figure:
    figure, axes = panels(5.2)
    n, sizes = len(matrix), np.array([cluster["size"] for cluster in clusters])
    image = axes.imshow(
        matrix, cmap="Blues", vmin=0, vmax=1, extent=(0, n, n, 0), interpolation="nearest"
    )
    starts = sizes.cumsum() - sizes
    heights = _spread(starts + sizes / 2, min(n / 36, n / len(sizes)), n)
    line = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (1, 0.5), "shrinkB": 0}
    for start, size, y, name in zip(starts, sizes, heights, _names(clusters), strict=True):
        axes.add_patch(Rectangle((start, start), size, size, fill=False, ec=RED, lw=0.6))
        axes.annotate(
            name,
            (0, start + size / 2),
            (-0.04 * n, y),
            ha="right",
            va="center",
            size=7.5,
            arrowprops=line,
        )
    axes.set(yticks=[], xlabel="Sentences, ordered by cluster")
    axes.spines[:].set_visible(True)
    figure.colorbar(image, label="Predicted similarity", shrink=0.6)
    return figure


@styled
def cluster_map(places: Sequence[Sequence[float]], clusters: Sequence[Json]) -> Figure:
    """Each sentence is a dot. A cluster's label takes the free spot nearest to its middle."""
    size = np.array([WIDTH, 5.2]) * 72
    figure = Figure(figsize=(WIDTH, 5.2))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(0, size[1]))
    axes.axis("off")
    points = np.array(places, dtype=float)
    points = (0.06 + 0.88 * (points - points.min(0)) / np.ptp(points, axis=0)) * size
    groups = np.split(points, np.cumsum([cluster["size"] for cluster in clusters])[:-1])
    spots = np.stack(
        np.meshgrid(np.arange(0, size[0], 4), np.arange(8, size[1] - 8, 4)), -1
    ).reshape(-1, 2)
    taken: list[tuple[np.ndarray, np.ndarray]] = []
    for n, (group, name) in enumerate(zip(groups, _names(clusters), strict=True)):
        colour = colormaps["tab10"](n % 10)
        axes.plot(*group.T, "os^D"[n // 10 % 4], color=colour, ms=3.6, mew=0, alpha=0.85)
        middle = group[np.linalg.norm(group[:, None] - group, axis=2).sum(axis=1).argmin()]
        half = np.array([width(name, size=7.5) / 2 + 4, 7.5])
        covered = (np.abs(spots[:, None] - points) < half).all(axis=2).sum(axis=1)
        cost = np.linalg.norm(spots - middle, axis=1) + 8 * covered
        cost[(spots[:, 0] < half[0]) | (spots[:, 0] > size[0] - half[0])] = np.inf
        for other, its_half in taken:
            cost[(np.abs(spots - other) < half + its_half).all(axis=1)] = np.inf
        taken.append((spot := spots[cost.argmin()], half))
        box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": colour, "lw": 0.9}
        axes.plot(*np.stack([middle, spot]).T, color=colour, lw=0.7)
        axes.text(spot[0], spot[1], name, ha="center", va="center", size=7.5, color=INK, bbox=box)
    return figure


@styled
def topic_circles(topics: Sequence[Json]) -> Figure:
    """The map of an exploration's report. A circle too small for its label shows its number."""
    figure = Figure(figsize=(WIDTH, WIDTH * bubbles.HEIGHT / bubbles.WIDTH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, bubbles.WIDTH), ylim=(bubbles.HEIGHT, 0))
    axes.axis("off")
    for number, topic in enumerate(topics, 1):
        x, y, radius = topic["circle"]
        axes.add_patch(Circle((x, y), radius, fc="#DCECF6", ec=SKY, lw=0.7))
        lines = textwrap.wrap(printable(topic["label"]), 11, break_long_words=False)
        reach = np.hypot(max(width(line, size=1) for line in lines), len(lines))
        size = min(10, 1.9 * radius * WIDTH * 72 / bubbles.WIDTH / reach)
        text = "\n".join(lines) if size >= 5 else str(number)
        axes.text(x, y, text, ha="center", va="center", size=size if size >= 5 else 6)
    return figure
