"""What a figure shows, read back from its artists, so that the CSV cannot differ from the plot."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

COLUMNS = "panel", "series", "x", "y", "value"


def _marks(axes: Axes) -> Iterator[tuple[Any, Any, Any, Any, Any]]:
    """Each mark's artist, colour, x, y and value. A row of an image is one value."""
    for line in axes.lines:
        yield from ((line, line.get_color(), x, y, "") for x, y in np.array(line.get_xydata()))
    for each in axes.collections:
        if not isinstance(each, QuadMesh):
            dots, colours = (
                isinstance(each, PathCollection),
                [*each.get_facecolor(), *each.get_edgecolor(), "k"],
            )
            paths: list[Any] = (
                [each.get_offsets()] if dots else [p.vertices for p in each.get_paths()]
            )
            for n, (x, y) in enumerate(point for path in paths for point in path):
                yield each, colours[n if dots and len(each.get_facecolor()) > 1 else 0], x, y, ""
    for image in [*axes.images, *(c for c in axes.collections if isinstance(c, QuadMesh))]:
        for y, row in enumerate(np.asarray(image.get_array())):
            yield image, None, "", y, " ".join(f"{v:.3g}" for v in np.ravel(row))
    for patch in axes.patches:
        if isinstance(patch, Circle):
            yield patch, patch.get_facecolor(), *np.ravel(patch.get_center()), f"{patch.radius:.6g}"
        elif isinstance(patch, Rectangle) and patch.get_width():
            x, y = patch.get_x() + patch.get_width() / 2, patch.get_y() + patch.get_height()
            yield patch, patch.get_facecolor(), x, y, ""
    for text in axes.texts:
        yield text, None, *text.get_position(), text.get_text()


def _place(axis: Axis) -> Any:
    """A place on an axis, as its tick's name where the ticks are names."""
    names = {
        tick: label.get_text().replace("\n", " ")
        for tick, label in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
    }
    if not any(c.isalpha() for name in names.values() if "$" not in name for c in name):
        names = {}

    def place(value: Any) -> str:
        if isinstance(value, str):
            return value
        return names[min(names, key=lambda tick: abs(tick - value))] if names else f"{value:.6g}"

    return place


def rows(figure: Figure) -> Iterator[list[str]]:
    plots = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    for number, axes in enumerate(plots, 1):
        panel = axes.get_title("left") or axes.get_title() or str(number)
        lines = [line for each in [*plots, axes] for line in each.lines]  # Its own names win.
        lines = [line for line in lines if not str(line.get_label()).startswith("_")]
        series = {to_hex(line.get_color()): line.get_label() for line in lines}
        first = axes.get_shared_y_axes().get_siblings(axes)
        named = next((each for each in first if each.get_yticklabels()), axes)
        x_name, y_name = _place(axes.xaxis), _place(named.yaxis)
        for artist, colour, x, y, value in _marks(axes):
            label = artist.get_label() if artist.get_label()[:1] not in "_" else ""
            if colour is not None and not label:
                label = series.get(to_hex(colour), "")
            if x == x and y == y and artist.get_gid() != "backdrop":
                kind = ", ".join(filter(None, [label, artist.get_gid()]))
                yield [panel, kind, x_name(x), y_name(y), value]
