"""One sentence in detail: its dependency tree, and each hop's weights."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from semattn.characters import is_right_to_left, printable
from semattn.show.canvas import width
from semattn.show.style import GREY, SMALLEST, is_narrow, page, panels, styled
from semattn.text.parsing import Parse, depths
from semattn.text.summaries import Attended


@styled
def dependency_tree(parse: Parse, weights: np.ndarray | None = None) -> Figure:
    """Words in reading order, each below its head. Weights show as shades and as numbers.
    A sentence that is too long for the page runs down it, with each word to the right of its head.
    """
    words, (wide, em) = [printable(word.text) for word in parse.words], page()
    if weights is None:
        notes, shades = [relation.lower() for relation in parse.relations], np.zeros(len(words))
    else:
        notes, shades = [f"{weight:.2f}" for weight in weights], 0.7 * weights / weights.max()
    room = np.array([max(width(word), 3 * em) + em for word in words])
    size = em * min(1, wide / room.sum())
    if size >= min(em, SMALLEST + 0.5):
        axes = _tree_across(parse, [*map("{}\n{}".format, words, notes)], room)
    else:
        axes, size = _tree_down(parse, [*map("{} ({})".format, words, notes)]), em
    for text, shade in zip(axes.texts, shades, strict=True):
        fill = colormaps["Oranges"](shade)
        text.set(size=size, bbox={"boxstyle": "round,pad=0.3", "fc": fill, "ec": GREY, "lw": 0.6})
    axes.axis("off")
    return cast(Figure, axes.figure)


def _tree_across(parse: Parse, labels: list[str], room: np.ndarray) -> Axes:
    (wide, em), depth = page(), depths(parse.heads)
    x, shrink = room.cumsum() - room / 2, min(1, wide / room.sum())
    figure = Figure(figsize=(shrink * room.sum() / 72, shrink * (max(depth) + 1) * 5 * em / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, room.sum()), ylim=(max(depth) + 0.5, -0.5))
    for i, head in enumerate(parse.heads):
        axes.text(x[i], depth[i], labels[i], ha="center", va="center")
        if head >= 0:
            _edge(axes, [(x[i], depth[i] - 0.27), (x[head], depth[head] + 0.27)])
    return axes


def _tree_down(parse: Parse, labels: list[str]) -> Axes:
    (wide, em), depth = page(), np.array(depths(parse.heads))
    longest = max(map(width, labels)) + em
    indent = np.clip((wide - longest) / max(depth.max(), 1), em, 4 * em)
    x, total = em / 2 + indent * depth, indent * depth.max() + longest
    figure = Figure(figsize=(total / 72, len(labels) * 2.1 * em / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, total), ylim=(len(labels) - 0.5, -0.5))
    for i, head in enumerate(parse.heads):
        axes.text(x[i], i, labels[i], va="center")
        if head >= 0:
            stem = x[head] + em / 2
            _edge(axes, [(x[i], i), (stem, i), (stem, head)])
    return axes


def _edge(axes: Axes, points: list[tuple[float, float]]) -> None:
    axes.add_patch(Polygon(points, closed=False, fill=False, ec=GREY, lw=0.8))


@styled
def hop_map(sides: Sequence[Attended]) -> Figure:
    """A heat map for each text, with a row for each hop."""
    import seaborn  # Slow to import, and needed only here.

    hops = len(sides[0].hops)
    counts = [len(seen.words) for seen in sides]
    figure, grid = panels(
        1.3 + 0.17 * hops, 1, len(sides), squeeze=False, sharey=True, width_ratios=counts
    )
    # Rounded, so that every processor draws the same colour bar.
    top = np.ceil(100 * float(max(seen.hops.max() for seen in sides))) / 100
    for axes, seen in zip(grid[0], sides, strict=True):
        look = {"xticklabels": False, "yticklabels": False, "cbar": False, "linewidths": 0.5}
        seaborn.heatmap(seen.hops, ax=axes, cmap="Oranges", vmin=0, vmax=top, **look)
        words = [printable(word.text) for word in seen.words]
        axes.set_xticks(
            np.arange(len(words)) + 0.5, words, rotation=55, ha="right", rotation_mode="anchor"
        )
        axes.set_xlabel("Word")
        axes.tick_params(length=0)
        axes.xaxis.set_inverted(bool(is_right_to_left(seen.text)))
    for first in grid[0] if is_narrow() else grid[0, :1]:
        first.set_yticks(np.arange(hops) + 0.5, range(1, hops + 1))
        first.set_ylabel("Hop")
    aspect = 12 * len(sides) if is_narrow() else 12
    figure.colorbar(axes.collections[0], ax=grid[0], label="Weight", aspect=aspect, pad=0.02)
    return figure
