"""What the site makes of the pages, and that its check can fail. No test here runs Quarto."""

import base64
import json
import re

import build_site
import pytest
import site_links
import site_notebooks
import site_pages
import yaml
from matplotlib.figure import Figure

from semattn.files import STUDY, write_text
from semattn.notebook import provenance
from semattn.notebook.publisher import Publisher
from semattn.show import outputs
from tests.extensions.exploration.test_report import chromium

FOLDER = STUDY / "docs/paper"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A small checkout, from which the site is built."""
    root = tmp_path / "checkout"
    for name in "docs/new.md", "docs/old.md", "data/README.md", "CHANGELOG.md", "figures/a.csv":
        write_text(root / name, "# Title\n")
    write_text(root / "README.md", "[Old](docs/old.md), [Data](data/README.md)\n")
    write_text(root / "semattn/tree.py", "x = 1\n")
    write_text(root / "notebooks/99_new.ipynb", '{"cells": []}')
    monkeypatch.setattr(site_pages, "ROOT", root)
    monkeypatch.setattr(build_site, "ROOT", root)
    return root


def code(source, *shown, tags=()):
    metadata = {"tags": [*tags]}
    return {"cell_type": "code", "metadata": metadata, "source": [source], "outputs": [*shown]}


def on_the_site(*cells):
    return site_notebooks.for_quarto({"cells": [*cells]}, str, show_code=True)["cells"]


def stored(shown, monkeypatch):
    """The outputs that a notebook's file has for a picture."""
    found = []

    def publish(data, metadata):
        if png := data.get("image/png"):
            data = data | {"image/png": base64.b64encode(png).decode()}
        found.append({"output_type": "display_data", "data": data, "metadata": metadata})

    monkeypatch.setattr("IPython.display.publish_display_data", publish)
    shown._ipython_display_()
    return found


def curve():
    figure = Figure(figsize=(2, 1.5))
    axes = figure.subplots()
    axes.plot([0, 1], label="Tree")
    axes.set(xlabel="Epoch", ylabel="Test\nPearson")
    axes.legend()
    return figure


def height(png):
    return int.from_bytes(png[20:24])


def test_a_new_page_is_in_the_menu_without_being_listed(checkout):
    settings = yaml.safe_load(build_site.with_menu((FOLDER / "site.yml").read_text()))
    assert settings["website"]["sidebar"]["contents"][-1]["contents"] == [
        *("docs/old.md", "data/index.md"),  # In the README's order.
        *("CHANGELOG.md", "docs/new.md", "notebooks/99_new.ipynb"),
    ]


def test_every_page_that_the_menu_names_exists():
    named = {*re.findall(r"href: ([^}]+)", (FOLDER / "site.yml").read_text())}
    places = {site_pages.place(page).as_posix() for page in site_pages.pages()}
    assert named - places == {build_site.ARTICLE.as_posix()}


@pytest.mark.parametrize(
    "written, staged",
    [
        ("../data/README.md#sick", "../data/index.md#sick"),
        ("../README.md", "../index.md"),
        ("../semattn/tree.py", "../semattn/tree.py.md"),
        ("../figures/a.csv", "../figures/a.csv"),
        ("#Your-edited-model", "#your-edited-model"),
        ("99_new.ipynb#Figure-2:-La's-model-%28ours%29", "99_new.ipynb#figure-2-las-model-ours"),
        ("missing.py", "missing.py"),
        ("https://example.org/README.md#Top", "https://example.org/README.md#Top"),
    ],
)
def test_a_link_survives_in_prose_and_in_outputs(checkout, tmp_path, written, staged):
    page, link = checkout / "notebooks/99_new.ipynb", f"[it]({written})"
    prose = {"cell_type": "markdown", "metadata": {}, "source": [link]}
    said = {"data": outputs.say(link).data, "metadata": {}}
    page.write_text(json.dumps({"cells": [prose, code(f"# {link}", said)]}))
    site_pages.stage_page(page, tmp_path)
    prose, cell = json.loads((tmp_path / "notebooks/99_new.ipynb").read_text())["cells"]
    assert prose["source"] == cell["outputs"][0]["data"]["text/markdown"] == [f"[it]({staged})"]
    assert cell["source"] == [f"# {link}"]


def test_linked_code_becomes_a_page_and_a_table_is_served(checkout, tmp_path):
    text = "[code](semattn/tree.py) [table](figures/a.csv)"
    site_pages.stage_markdown(text, checkout / "README.md", tmp_path)
    assert "python\nx = 1\n" in (tmp_path / "semattn/tree.py.md").read_text()
    assert (tmp_path / "figures/a.csv").read_text() == "# Title\n"


def test_code_folds_claims_start_folded_and_installing_is_left_out():
    cells = on_the_site(code("%pip", tags=["install"]), code("x"), code("y", tags=["claims"]))
    assert [(cell["source"], cell["metadata"]["code-fold"]) for cell in cells] == [
        (["x"], "show"),
        (["y"], True),
    ]


def test_only_the_png_file_has_the_caption_drawn_in(tmp_path):
    show = Publisher(tmp_path, "01")
    plain = show(curve(), "plain").data["image/png"]
    assert height(show(curve(), "curve", "It rises.").data["image/png"]) == height(plain)
    assert height((tmp_path / "figures/curve.png").read_bytes()) > height(plain)


def test_a_caption_is_text_in_the_notebook_and_on_the_site(tmp_path, monkeypatch):
    shown = Publisher(tmp_path, "01", "Run with seeds = 1.")(curve(), caption="<b> costs $5.")
    image, caption = stored(shown, monkeypatch)
    assert caption["data"]["text/html"] == (
        "<p><em>&lt;b&gt; costs <span>$</span>5. Run with seeds = 1.</em></p>"
    )
    (cell,) = on_the_site(code("show()", image, caption))
    ((html,),) = (output["data"]["text/markdown"] for output in cell["outputs"])
    assert ">&lt;b&gt; costs $5. Run with seeds = 1.</figcaption>" in html
    alt = "A plot. Horizontal axis: Epoch. Vertical axis: Test Pearson. Legend: Tree."
    assert f'base64,{image["data"]["image/png"]}" alt="{alt}"' in html


def test_a_drawing_is_described_by_its_words_and_needs_no_caption(tmp_path, monkeypatch):
    figure = Figure(figsize=(2, 1))
    axes = figure.subplots()
    axes.axis("off")
    axes.text(0, 0, "A dog")
    axes.text(0.5, 0, "runs")
    (image,) = stored(Publisher(tmp_path, "01")(figure), monkeypatch)
    assert image["metadata"]["image/png"]["alt"] == "A drawing with the words: A dog runs"


def test_the_line_on_where_numbers_come_from_is_prose():
    line = {"data": {"text/plain": ["Read from records."]}, "metadata": provenance.MARK}
    (cell,) = on_the_site(code("begin()", line))
    assert "<p><em>Read from records.</em></p>" in cell["outputs"][0]["data"]["text/markdown"][0]


def test_a_page_shows_a_plot_without_the_caption_that_its_png_has(checkout, tmp_path, monkeypatch):
    Publisher(checkout, "01")(curve(), "curve", "It rises.")
    monkeypatch.setattr(site_pages.subprocess, "run", lambda *_, **__: None)  # Needs Poppler.
    text = '![A line](figures/curve.png)\n\n![The "report"](report.png)'
    staged = site_pages.stage_markdown(text, checkout / "README.md", tmp_path)
    assert '<img src="figures/curve.svg" alt="A line">' in staged
    assert ">It rises.</figcaption>" in staged
    assert staged.endswith(r'(report.png){fig-alt="The \"report\""}')


@pytest.mark.parametrize(
    "html, fault",
    [
        ('<a href="b.html">', "links to b.html, which does not exist"),
        ('<a href="../#end">', "links to ../#end, which has no such heading"),
        ('<a href="#top">', "links to #top, which has no such heading"),
        ('<a href="raw.md#top">', "links to raw.md#top, which is not a page of the site"),
        ('<a href="raw.ipynb">', "links to raw.ipynb, which is not a page of the site"),
        ('<script src="//example.org/x.js"></script>', "loads //example.org/x.js from the web"),
        ('<img src="data:," alt="">', "has an image with no alternative text"),
    ],
)
def test_the_check_finds_each_fault(tmp_path, html, fault):
    write_text(tmp_path / "index.html", '<h1 id="top">Home</h1>')
    for name in "raw.md", "raw.ipynb":
        write_text(tmp_path / "docs" / name, "Quarto copies what it does not render.")
    sound = '<a href="../"></a><a href="../index.html#top"></a><a href="https://example.org/a.md">'
    sound += f'<img src="data:image/png;base64,{"A" * 5000}" alt="A plot">'
    write_text(tmp_path / "docs/a.html", sound)
    assert not list(site_links.faults(tmp_path))
    write_text(tmp_path / "docs/a.html", sound + html)
    assert list(site_links.faults(tmp_path)) == [f"docs/a.html {fault}"]


def test_what_is_wider_than_a_phone_scrolls_under_a_cue(tmp_path):
    word = "w" * 100
    parts = f"<table><tr><td>{word}</table><pre>{word}</pre><pre>short</pre>"
    parts += f'<math display="block"><mi>{word}</mi></math>'
    style, script = ((FOLDER / name).read_text() for name in ("site.css", "scrolling.html"))
    style += "main { width: 390px; }"
    write_text(tmp_path / "a.html", f"<style>{style}</style><main>{parts}</main>{script}")
    with chromium() as browser:
        browser.get((tmp_path / "a.html").as_uri())
        cues, width = browser.execute_async_script(
            """const cues = [...document.querySelectorAll(".scroll-cue")];
            requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]([
                cues.map(cue => cue.checkVisibility()), document.querySelector("main").scrollWidth,
            ])));"""
        )
    assert (cues, width) == ([True, True, False, True], 390)
