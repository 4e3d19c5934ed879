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
from selenium.webdriver import ActionChains, Keys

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


def menu(part):
    """The pages under one part of the menu, in order."""

    def pages(entry):
        if isinstance(entry, str):
            return [entry]
        if "href" in entry:
            return [entry["href"]]
        return [page for inner in entry["contents"] for page in pages(inner)]

    settings = yaml.safe_load(build_site.with_menu((FOLDER / "site.yml").read_text()))
    parts = {entry.get("section"): entry for entry in settings["website"]["sidebar"]["contents"]}
    return pages(parts[part])


def test_the_menu_tells_the_study_from_the_extensions(checkout):
    def numbers(part):
        return {int(page.removeprefix("notebooks/")[:2]) for page in menu(part)}

    assert numbers("The study") == {*range(9), 12, 13}
    assert numbers("Extensions") == {9, 10, 11, 14}


def test_the_extensions_pages_follow_their_index_in_the_menu(checkout):
    for name in "added", "explain", "reference":
        write_text(checkout / f"docs/extensions/{name}.md", "# Title\n")
    index = "[a](reference.md) [b](explain.md) [c](../reference.md)"
    write_text(checkout / "docs/extensions/README.md", index)
    assert [page for page in menu("Extensions") if page.endswith(".md")] == [
        f"docs/extensions/{name}.md" for name in ("index", "reference", "explain", "added")
    ]
    assert not [page for page in menu("Manual") if "extensions" in page]


@pytest.mark.parametrize(
    "written, staged",
    [
        ("../old.md#title", "../old.md#title"),
        ("README.md", "index.md"),
        ("../extensions/", "../extensions/index.md"),
        ("../../notebooks/99_new.ipynb#A-heading", "../../notebooks/99_new.ipynb#a-heading"),
        ("../../semattn/tree.py", "../../semattn/tree.py.md"),
    ],
)
def test_a_link_survives_on_a_page_of_the_extensions(checkout, tmp_path, written, staged):
    page = checkout / "docs/extensions/README.md"
    write_text(page, f"[it]({written})")
    site_pages.stage_page(page, tmp_path)
    assert (tmp_path / "docs/extensions/index.md").read_text() == f"[it]({staged})"


def test_a_tab_has_the_title_of_its_page(checkout, tmp_path):
    text = '# `explain`: the "why"\n\n```sh\n# A comment\n```\n'
    write_text(checkout / "docs/new.md", text)
    site_pages.stage_page(checkout / "docs/new.md", tmp_path)
    _, header, body = (tmp_path / "docs/new.md").read_text().split("---\n")
    assert yaml.safe_load(header) == {"pagetitle": 'explain: the "why"'}
    assert body.strip() == text.strip()


def test_a_new_page_is_in_the_menu_without_being_listed(checkout):
    assert menu("Manual") == [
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
        ("99_new.ipynb#Losses-(Table-4,-Figure-2)", "99_new.ipynb#losses-table-4-figure-2"),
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


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        screen = {"width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        yield browser


@pytest.fixture
def phone(browser, tmp_path):
    """Opens some HTML on a phone, with the site's styles and scripts, under Quarto's top bar."""

    def visit(html, anchor=""):
        settings = yaml.safe_load((FOLDER / "site.yml").read_text())["format"]["html"]
        style = (STUDY / settings["css"]).read_text()
        scripts = "".join((STUDY / name).read_text() for name in settings["include-after-body"])
        bar = '<nav class="quarto-secondary-nav" style="position: fixed; top: 0; width: 100%">'
        bar += '<button class="quarto-btn-toggle">Menu</button></nav>'
        head = f'<!doctype html><meta charset="utf-8"><style>{style}</style>'
        main = f'<main id="content" style="margin-top: 100px">{html}</main>'
        write_text(tmp_path / "a.html", f"{head}<body>{bar}{main}{scripts}")
        browser.get((tmp_path / "a.html").as_uri() + anchor)
        settle(browser)
        return browser

    return visit


def settle(page):
    page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def every(page, selector):
    return page.find_elements("css selector", selector)


def one(page, selector):
    return page.find_element("css selector", selector)


def box(page, selector):
    """Where an element is on the screen."""
    settle(page)
    return page.execute_script("return arguments[0].getBoundingClientRect()", one(page, selector))


def sections(*names):
    body = f"<pre>{'w' * 100}</pre><p style='height: 900px'></p>"
    return "".join(f'<section id="{name}"><h2>{name}</h2>{body}</section>' for name in names)


def test_what_is_wider_than_a_phone_scrolls_under_a_cue(phone):
    word = "w" * 100
    parts = f'<table><tr><td style="text-align:right">{word}</table><pre>{word}</pre>'
    page = phone(f'{parts}<pre>short</pre><math display="block"><mi>{word}</mi></math>')
    assert [cue.is_displayed() for cue in every(page, ".scroll-cue")] == [True, True, False, True]
    assert page.execute_script("return document.documentElement.scrollWidth") <= 390


def test_a_wide_table_keeps_its_labels_in_view(phone):
    rows = '<tr><th colspan="21"><b id="group">La</b>'
    rows += f'<tr><td id="label">{"A long label " * 9}{"<td>0.8679" * 19}<td id="last">0.5'
    page = phone(f"<table>{rows}</table>")
    page.execute_script("arguments[0].scrollLeft = 9999", one(page, ".scroll-frame"))
    label, last = box(page, "#label"), box(page, "#last")
    assert 0 <= label["left"] < label["right"] < last["left"] < last["right"] <= 390
    assert box(page, "#group")["left"] >= 0


def test_a_wide_figure_fits_and_opens_at_its_full_size(phone, tmp_path):
    curve().savefig(tmp_path / "a.png")
    page = phone("".join(site_notebooks.figure("a.png", "A", "", width) for width in (800, 200)))
    assert box(page, "img")["right"] <= 390
    wide, narrow = every(page, ".enlarge")
    assert not narrow.is_displayed()
    wide.click()
    assert box(page, "dialog[open] img")["width"] == 800
    one(page, "dialog button").click()
    assert not every(page, "dialog[open]")


def test_a_phone_has_a_list_of_contents(phone):
    page = phone(f'<section id="title"><h1>Title</h1>{sections("Model", "Verdict")}</section>')
    one(page, ".page-contents summary").click()
    links = {link.text: link for link in every(page, ".page-contents a")}
    assert [*links] == ["Model", "Verdict"]
    links["Verdict"].click()
    assert abs(box(page, "#Verdict")["top"]) < 2
    assert not every(page, ".page-contents[open]")


def test_a_link_lands_on_its_section_though_the_page_above_it_grows(phone):
    # Not every browser holds its place by itself.
    grow = "requestAnimationFrame(() => { Model.style.paddingTop = '500px'; })"
    late = f"<style>* {{ overflow-anchor: none; }}</style><script>onload = () => {grow}</script>"
    page = phone(late + sections("Model", "Verdict"), "#Verdict")
    assert abs(box(page, "#Verdict")["top"]) < 2


def test_the_first_stop_of_the_tab_key_skips_the_menu(phone):
    page = phone('<a href="b.html">First link</a>')
    assert box(page, ".skip-link")["bottom"] <= 0
    ActionChains(page).send_keys(Keys.TAB).perform()
    assert page.switch_to.active_element.text == "Skip to content"
    assert box(page, ".skip-link")["top"] >= 0
    ActionChains(page).send_keys(Keys.ENTER, Keys.TAB).perform()
    assert page.switch_to.active_element.text == "First link"


def test_the_data_page_links_to_every_repository_that_a_corpus_is_fetched_from():
    lines = (STUDY / "semattn/text/sources.tsv").read_text().splitlines()[1:]
    fetched = {line.split("\t")[-1] for line in lines}
    linked = {*re.findall(r"\]\((https://[^)]+)\)", (STUDY / "data/README.md").read_text())}

    def repositories(addresses):
        return {tuple(address.split("/")[2:5]) for address in addresses}

    assert repositories(linked & fetched) == repositories(fetched)
