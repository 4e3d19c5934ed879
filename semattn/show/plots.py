"""The two plots that most experiments need: estimates with their intervals, and learning curves."""

import textwrap
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from semattn.estimates import Estimate
from semattn.show.canvas import width
from semattn.show.plot_data import declare
from semattn.show.style import GREY, INK, MARKERS, is_narrow, page, panels, styled

__all__ = ["curves", "erasure", "forest", "legend", "panels"]


class _PanelsOfHeight(ConstrainedLayoutEngine):
    """Gives the figure the height at which each panel has its own, in points, whatever titles,
    labels and legends are added later."""

    def __init__(self, height: float) -> None:
        super().__init__()
        self.height = height

    def execute(self, fig: Figure) -> None:
        super().execute(fig)
        first = fig.axes[0]
        missing = self.height / 72 - first.get_position().height * fig.get_figheight()
        if abs(missing) > 0.05 and (grid := first.get_gridspec()):
            fig.set_figheight(fig.get_figheight() + missing * grid.nrows)
            super().execute(fig)


@styled
def legend(figure: Figure) -> Figure:
    """One legend under all the panels, in place of their own."""
    found: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        found |= dict(zip(labels, handles, strict=True))
        if own := axes.get_legend():
            own.remove()
    if len(found) > 1:
        wide, em = page()
        spaces: dict[str, Any] = {"handlelength": 1.8, "handletextpad": 0.5, "columnspacing": 1.2}
        entries = [width(label) + sum(spaces.values()) * em for label in found]
        room = len(found) if sum(entries) <= wide else int(wide // max(entries))
        rows = -(-len(found) // max(room, 1))
        columns = -(-len(found) // rows)
        figure.legend(found.values(), found, loc="outside lower center", ncols=columns, **spaces)
    return figure


@styled
def forest(
    views: Mapping[str, pd.DataFrame | pd.Series], xlabel: str = "", line: float | None = None
) -> Figure:
    """A panel for each view, a row for each of its rows, and a marker for each of its columns.

    An `Estimate` has its interval, and a tick for each seed. A column whose name holds
    "published" is drawn in black. `line` marks a value, such as 0.
    """
    frames = {title: pd.DataFrame(view) for title, view in views.items()}
    rows = list(dict.fromkeys(row for frame in frames.values() for row in frame.index))
    wide, em = page()
    # In a narrow column, the names take up to half of the width.
    names = [textwrap.fill(str(row), int(0.88 * wide / em) if is_narrow() else 44) for row in rows]
    series = max(len(frame.columns) for frame in frames.values())
    # On the y axis, a row whose name has one line is 1 high, and the first is centred on 0.
    unit = _row_height("", series)
    edges = np.cumsum([-0.5, *(_row_height(name, series) / unit for name in names)])
    centres, height = (edges[:-1] + edges[1:]) / 2, max(edges[-1] + 0.5, 2) * unit * em
    figure, grid = panels(1.5 + height / 50, columns=len(frames), squeeze=False, sharey=True)
    figure.set_layout_engine(_PanelsOfHeight(height))
    for axes, (title, frame) in zip(grid.flat, frames.items(), strict=True):
        colours, stars = cycle(mpl.rcParams["axes.prop_cycle"].by_key()["color"]), cycle("*x+1")
        for n, (name, cells) in enumerate(frame.reindex(rows).items()):
            y = centres + 0.75 * ((n + 0.5) / frame.shape[1] - 0.5)
            label = str(name) if frame.shape[1] > 1 else ""
            theirs, values = "published" in label.lower(), cells.astype(float)
            marker, colour = (
                (next(stars), INK) if theirs else (MARKERS[n % len(MARKERS)], next(colours))
            )
            look: dict[str, Any] = {"ms": 6, "mew": 0.9} if theirs else {}
            (dots,) = axes.plot(values, y, marker, color=colour, label=label, **look)
            declare(dots, label, zip(values, map(str, rows), strict=True))
            for cell, place, row in zip(cells, y, rows, strict=True):
                if isinstance(cell, Estimate) and not theirs:
                    _interval_and_seeds(axes, cell, place, colour, label, str(row))
        if line is not None:
            axes.axvline(line, color=GREY, lw=0.8, ls="--")
        axes.set_yticks(centres, names)
        axes.set(title=title, xlabel=xlabel, ylim=(max(edges[-1], 0.5), -0.5))
        axes.locator_params(axis="x", nbins=4 if is_narrow() else 9 // len(frames) + 1)
        axes.grid(axis="x")
        for row in range(1, len(rows), 2) if frame.shape[1] > 1 else ():
            axes.axhspan(edges[row], edges[row + 1], color="0.96", lw=0, zorder=0, gid="backdrop")
    return legend(figure)


def erasure(views: Mapping[str, pd.DataFrame | pd.Series]) -> Figure:
    """A `forest` of the two tests of faithfulness. The axis of a view whose title ends in
    "Sufficiency" is reversed, so that further right is better in every panel."""
    figure = forest(views)
    for axes, title in zip(figure.axes, views, strict=True):
        is_kept = title.endswith("Sufficiency")
        words = "only the top three\nkept (axis reversed)" if is_kept else "the top three\ndeleted"
        axes.set_xlabel(f"Change in similarity,\nwith {words}")
        axes.xaxis.set_inverted(is_kept)
    return figure


def _row_height(name: str, series: int) -> float:
    """In ems: enough for the lines of its name, and for a marker of each series."""
    content = max(1.2 * (1 + name.count("\n")), 0.85 * series + 0.35)
    return content + (0.35 if is_narrow() else 0.7)


def _interval_and_seeds(
    axes: Axes, cell: Estimate, y: float, colour: str, series: str, row: str
) -> None:
    """An estimate's interval, and a tick for each of its seeds."""
    ends, runs = [cell.low, cell.high], cell.runs if len(cell.runs) > 1 else ()
    (interval,) = axes.plot(ends, [y] * 2, color=colour, lw=1)
    (ticks,) = axes.plot(runs, [y] * len(runs), "|", color=colour, ms=7, mew=0.7)
    declare(interval, f"{series}, 95% interval".removeprefix(", "), [(x, row) for x in ends])
    declare(ticks, f"{series}, seed".removeprefix(", "), [(x, row) for x in runs])


@styled
def curves(axes: Axes, epochs: pd.DataFrame, measure: str = "pearson", by: str = "name") -> None:
    """From `Lab.curves`: each group's mean, in a band from its least seed to its greatest."""
    for marker, (name, runs) in zip(cycle(MARKERS), epochs.groupby(by, observed=True)):
        each = runs.groupby("epoch")[measure].agg(["mean", "min", "max"])
        every = 1 + len(each) // 20
        (line,) = axes.plot(each["mean"], marker=marker, ms=3, markevery=every, label=str(name))
        band = axes.fill_between(each.index, each["min"], each["max"], color=line.get_color())
        band.set(alpha=0.2, linewidth=0)
        declare(band, f"{name}, range of seeds", [*each["min"].items(), *each["max"].items()])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set_xlabel("Epoch")
    axes.grid(axis="y")
