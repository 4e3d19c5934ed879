"""What makes a figure hard to read when it is printed at its own width."""

import io
import json
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from pypdf import PdfReader

from semattn.notebook.publisher import Publisher
from semattn.show import style

SMALLEST = 6  # Points, also for a subscript.
MARGIN = 0.1  # Inches that the file's own margins and the frames' strokes may add to its width.
TALLEST = 9.5  # Inches. A taller figure would have to shrink to fit a page.
DPI = 72  # At which a PDF is drawn.


def drawn(figure):
    """The page of the figure's PDF, and each text on it with its outline, in points."""
    texts, draw = {}, Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            texts[text] = outline(text, renderer), clip_box(text)

    with patch.object(Text, "draw", noting):
        (page,) = PdfReader(io.BytesIO(style.render(figure, "pdf"))).pages
    return page, texts


def outline(text, renderer):
    """The four corners of a text, which turn with it."""
    box, slant = Text.get_window_extent(text, renderer), 0
    centre = box.corners().mean(axis=0)
    if text.get_rotation() % 90:
        slant = text.get_rotation()
        text.set_rotation(0)
        box = Text.get_window_extent(text, renderer)
        text.set_rotation(slant)
    corners = box.padded(-0.1).corners()[[0, 1, 3, 2, 0]] - box.corners().mean(axis=0)
    return Outline(Affine2D().rotate_deg(slant).translate(*centre).transform(corners))


def clip_box(text):
    return text.get_clip_box().frozen() if text.get_clip_on() and text.get_clip_box() else None


def type_sizes(page):
    operations = page.get_contents().operations
    return [float(operands[1]) for operands, operator in operations if operator == b"Tf"]


def faults(figure, inches):
    """A sentence for each fault of a figure that has to fit a column of this width."""
    page, texts = drawn(figure)
    found, paper = [], Bbox.from_extents(*map(float, page.mediabox))
    if paper.width / DPI > inches + MARGIN:
        found.append(f"It is {paper.width / DPI:.2f} inches wide.")
    if paper.height / DPI > TALLEST:
        found.append(f"It is {paper.height / DPI:.2f} inches tall.")
    if (smallest := min(type_sizes(page), default=SMALLEST)) < SMALLEST:
        found.append(f"It has text of {smallest:.2f} points.")
    boxes = {text: shape.get_extents() for text, (shape, _) in texts.items()}
    for text, (_, clip) in texts.items():
        frames = [frame.padded(0.5) for frame in (paper, clip) if frame is not None]
        if not all(frame.contains(*xy) for frame in frames for xy in boxes[text].corners()):
            found.append(f"{text.get_text()!r} is clipped.")
    for a, b in combinations(texts, 2):
        if boxes[a].overlaps(boxes[b]) and texts[a][0].intersects_path(texts[b][0]):
            found.append(f"{a.get_text()!r} collides with {b.get_text()!r}.")
    return found + covered_data(figure)


def covered_data(figure):
    """A legend that lies on a line of its own plot."""
    found = []
    for axes in (axes for axes in figure.axes if axes.get_legend()):
        figure.draw_without_rendering()
        box = axes.get_legend().get_window_extent()
        paths = [line.get_transform().transform_path(line.get_path()) for line in axes.lines]
        if any(np.size(p.vertices) and p.intersects_bbox(box, filled=False) for p in paths):
            found.append("A legend covers a line.")
    return found


def watch(log, inches):
    """In a notebook's kernel: add a line to the log for each figure that `show` is given."""
    show = Publisher.__call__

    def checking(publisher, item, name=None, caption="", *args, **kwargs):
        shown = show(publisher, item, name, caption, *args, **kwargs)
        if isinstance(figure := getattr(item, "figure", None), Figure):
            with Path(log).open("a") as file:
                print(json.dumps([name or caption, faults(figure, inches)]), file=file)
        return shown

    Publisher.__call__ = checking
