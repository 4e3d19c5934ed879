"""Every figure can be printed in one column of a paper."""

import json

import matplotlib as mpl
import nbformat
import numpy as np
import pandas as pd
import pytest

from semattn import SemattnError
from semattn.files import STUDY
from semattn.models.config import La, Zhuang
from semattn.notebook import cells, execution
from semattn.show import diagrams, highlights, plots, style
from tests.show.legibility import faults

COLUMN = 3.3  # Inches.


@pytest.fixture
def column(monkeypatch):
    monkeypatch.setattr(style, "_asked", {})
    with mpl.rc_context():
        style.use(COLUMN, None, None)
        yield


@pytest.mark.slow
@pytest.mark.parametrize("path", execution.paths_of([]), ids=lambda path: path.stem)
def test_every_figure_of_a_notebook_is_legible_in_a_column(path, tmp_path):
    notebook, log = nbformat.read(path, as_version=4), tmp_path / "faults.jsonl"
    watching = f"""
__import__("sys").path.append({str(STUDY)!r})
from tests.show.legibility import watch
watch({str(log)!r}, {COLUMN})"""
    notebook.cells.insert(0, nbformat.v4.new_code_cell(watching))
    nbformat.write(notebook, tmp_path / path.name)
    log.touch()
    execution.execute(tmp_path / path.name, {"width": COLUMN}, tmp_path / "out")

    found = dict(map(json.loads, log.read_text().splitlines()))
    outputs = {name for cell in cells.read(path) for name in cells.outputs(cell)}
    assert {name for name in outputs if (STUDY / f"figures/{name}.pdf").exists()} <= {*found}
    assert {name: each for name, each in found.items() if each} == {}


def slanted_names(axes):
    axes.set_xticks(np.linspace(0, 1, 40), ["a long name"] * 40, rotation=45, ha="right")


SPOILED = {
    "text of 5.90 points": lambda axes: axes.text(0.5, 0.2, "small", size=5.9),
    "text of 5.60 points": lambda axes: axes.text(0.5, 0.2, "$x_j$", size=8),
    "'one' collides with 'two'": lambda axes: [axes.text(0.5, 0.2, t) for t in ("one", "two")],
    "'a long name' collides with 'a long name'": slanted_names,
    "'cut off' is clipped": lambda axes: axes.text(1, 0.2, "cut off", clip_on=True),
    "inches wide": lambda axes: axes.figure.text(0.9, 0.2, "far beyond the edge of the column"),
    "inches tall": lambda axes: axes.figure.set_figheight(10),
    "legend covers a line": lambda axes: axes.legend(loc="center"),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_the_check_finds_each_fault(column, fault):
    figure, axes = plots.panels(2.5)
    axes.plot([0, 1], [0, 1], label="A line")
    axes.set_xticks(np.linspace(0, 1, 8), ["slanted, and apart"] * 8, rotation=45, ha="right")
    assert faults(figure, COLUMN) == []
    SPOILED[fault](axes)
    assert any(fault in sentence for sentence in faults(figure, COLUMN))


@pytest.mark.parametrize("size", [None, 8])
def test_a_forest_makes_room_for_long_names_and_labels(column, size):
    style.use(COLUMN, None, size)
    names = [
        "Short",
        *(f"Model {n}, whose name is so long that it takes three lines" for n in "ab"),
    ]
    view = pd.Series([0.1, 0.2, 0.3], names)
    figure = plots.forest({"A title that is too long for half a column": view, "Second": view})
    figure.axes[0].set_xlabel("A label that was added later, and that has to wrap more than once")
    assert faults(figure, COLUMN) == []


@pytest.mark.parametrize("inches", [COLUMN, 5, 6.5])
def test_the_architectures_fit_any_usual_width(column, inches):
    style.use(inches, None, None)
    for figure in diagrams.la_architecture(La()), diagrams.zhuang_architecture(Zhuang()):
        assert faults(figure, inches) == []


def test_a_line_does_not_break_inside_a_word_that_is_partly_marked(column):
    for count in range(15, 35):
        spans = [("i " * count + "child", 1), ("'s", 0)]
        *_, stem, ending = highlights.labelled("", [("", spans)], margin=80).axes[0].texts
        assert stem.get_position()[1] == ending.get_position()[1]


def test_an_older_matplotlib_refuses_text_that_it_would_draw_backwards(monkeypatch):
    monkeypatch.setattr(mpl, "__version_info__", (3, 10, 0))
    figure, axes = style.panels(1)
    axes.set_title("thanks")
    assert style.render(figure).startswith(b"\x89PNG")
    axes.set_title("thanks, תודה")
    with pytest.raises(SemattnError, match=r"needs matplotlib 3\.11"):
        style.render(figure)
