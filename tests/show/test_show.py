"""Tables and figures, for a notebook and for a paper."""

import csv
import io
import re
import shutil
import subprocess
import warnings

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import seaborn
from matplotlib.colors import same_color
from pypdf import PdfReader

from semattn import SemattnError, characters
from semattn.characters import printable
from semattn.estimates import Estimate
from semattn.files import STUDY
from semattn.notebook.publisher import Publisher
from semattn.show import highlights, latex, maps, plot_data, plots, style, tables, weights

SCORES = pd.DataFrame({"Ours": [Estimate(2, 0.5, 4, 2, (1, 3))], "Published": [5.0]}, ["a"])


@pytest.fixture
def show(tmp_path):
    return Publisher(tmp_path, "mine")


def test_a_table_keeps_text_as_text():
    frame = pd.DataFrame({"Published": [0.87], "r": [[0.8, 0.9]]}, ["=SUM(A1) <script> a_b & c%"])
    table = tables.tabulate(frame, "Caption", 2)
    assert "&lt;script&gt; a_b &amp; c%</td>" in tables.as_html(table)
    assert r"a\_b \& c\%" in latex.as_latex(table, "a") and table.rows[0][2] == "0.85 ± 0.07"
    assert list(csv.reader(io.StringIO(tables.as_csv(tables.COLUMNS, table.entries)))) == [
        ["item", "published", "ours", "std", "runs"],
        ["'=SUM(A1) <script> a_b & c%: r", "0.87", "0.85", "0.070711", "2"],
    ]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_however_a_table_is_split(delimiter):
    texts = ["a;=1+1;", "b\t@SUM(A1)", "c\n+1+1", " =1+1", "d; -1+1"]
    file = io.StringIO(tables.as_csv(["text", "row"], [[text, "-0.1 2e-05"] for text in texts]))
    cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if re.match(r'[ "]*([=+@]|-1)', cell)]
    assert file.getvalue().count(",-0.1 2e-05") == len(texts)


def test_a_published_row_is_not_ours_and_an_undefined_run_is_not_counted():
    rows = [("Measured", "a"), ("Published", "b")]
    frame = pd.DataFrame({"r": [[1.0, float("nan"), 1.0], 0.5]}, pd.MultiIndex.from_tuples(rows))
    assert tables.tabulate(frame, "", 2).entries == [
        ["Measured, a: r", None, 1, 0, 2],
        ["Published, b: r", 0.5, None, None, 0],
    ]


def test_any_dataframe_or_seaborn_plot_can_be_shown(show, tmp_path):
    runs = pd.DataFrame({"name": ["a", "a", "b", "b"], "pearson": [0.1, 0.3, 0.5, 0.5]})
    shown = show(runs.groupby("name").pearson.agg(["mean", "std"]), "means")
    assert "0.2000 ± 0.1414" in shown.data["text/html"]
    show(seaborn.barplot(runs, x="name", y="pearson", errorbar=None), "bars")
    bars = pd.read_csv(tmp_path / "figures/bars.data.csv")
    assert bars[["x", "y"]].to_numpy().tolist() == [["a", 0.2], ["b", 0.5]]
    with pytest.raises(SemattnError, match="not dict"):
        show({})


def test_a_wide_table_has_a_label_and_grouped_headers_and_takes_the_page(show, tmp_path):
    columns = pd.MultiIndex.from_product([["Best epoch", "Last epoch"], ["PCC", "MSE", "KLD"]])
    frame = pd.DataFrame([[Estimate(0.5, 0.4, 0.6)] * 6], ["A row"], columns)
    show(frame, "wide_one")
    show(frame.iloc[:, :1], "narrow")
    wide, narrow = ((tmp_path / f"figures/{n}.tex").read_text() for n in ("wide_one", "narrow"))
    assert r"\begin{table*}" in wide and r"\begin{table}" in narrow
    assert r"\label{tab:wide_one}" in wide and wide.count(r"\multicolumn{3}") == 2


needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="There is no pdflatex.")


def compiled(folder, sources):
    """The log of a paper of two columns. The box that would shrink a table reports its width."""
    report = r"\end{lrbox}\typeout{WIDTH \the\wd0 OF \the\linewidth}\makebox[0pt]{\usebox0}"
    (folder / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage[T1]{fontenc}\usepackage{booktabs,tabularx}"
        r"\setlength{\textwidth}{7in}\setlength{\columnsep}{0.25in}"
        + r"\showoutput" * (len(sources) == 1)
        + rf"\newenvironment{{adjustbox}}[1]{{\begin{{lrbox}}{{0}}}}{{{report}}}\begin{{document}}"
        + "".join(rf"{source}\clearpage " for source in sources)
        + r"\end{document}"
    )
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "paper"]
    subprocess.run(command, cwd=folder, check=True)
    return (folder / "paper.log").read_text(errors="replace")


@needs_tex
def test_no_committed_table_shrinks_in_a_paper_of_two_columns(tmp_path):
    tex = [path.read_text() for path in sorted(STUDY.glob("figures/*.tex"))]
    log = compiled(tmp_path, tex)
    widths = np.array(re.findall(r"WIDTH ([\d.]+)pt ?OF ([\d.]+)pt", log), float)
    assert len(widths) >= len(tex) and (widths[:, 0] / widths[:, 1]).max() < 1.1
    assert "Float too large" not in log
    overflows = re.findall(r"Overfull \\hbox \(([\d.]+)pt", log)
    assert max(map(float, overflows), default=0) < 6, "a cell runs into the next column"


@needs_tex
def test_any_text_compiles_and_stays_text(tmp_path):
    texts = [
        "yum😋",
        "a\0b\x1b\x85c",
        "快递 Ωδ Ж \ud83d",
        "Opóźnienią",
        "[x] $5 --by",
        "*\\par\n\n%",
    ]
    table = tables.tabulate(pd.Series(texts, dtype=object), "By `audit`!` 😊 <<", 2)
    log = compiled(tmp_path, [latex.as_latex(table, "odd")])
    typeset = "".join(re.findall(r"(?m)^\.+\\T1/\S+ (\S)$", log))
    for expected in "yum[U+1F60B]", r"a\x00b\x1bc", "[U+5FEB]", "[x]$5--by", r"*\par%", "<<":
        assert expected in typeset
    assert "U+0105" not in typeset and "`" not in typeset, "a bare backtick is a quotation mark"
    assert "Missing character" not in log


@needs_tex
def test_a_long_table_goes_on_in_further_floats(tmp_path):
    frame = pd.DataFrame({"Text": ["many short words " * 9] * 60, "r": 0.5})
    source = latex.as_latex(tables.tabulate(frame, "Long", 2), "long")
    assert "Float too large" not in compiled(tmp_path, [source, ""])
    assert source.count("0.50") == 60 and source.count(r"\caption") == 1


def test_a_notebooks_table_holds_no_formula():
    table = tables.tabulate(pd.Series(["$5 to $10"], name=r"\(a\)"), "$1 or $2", 2)
    texts = re.split("<[^>]*>", tables.as_html(table))
    assert all(len(text) == 1 for text in texts if "$" in text or "\\" in text)
    assert "$5 to $10" in "".join(texts) and "$1 or $2" in "".join(texts)


def test_a_band_of_seeds_is_not_named_after_a_line_of_its_colour():
    epochs = pd.DataFrame({"name": "a", "epoch": [1, 2, 1, 2], "pearson": [1.0, 2, 3, 6]})
    figure, axes = plots.panels(2)
    plots.curves(axes, epochs)
    axes.plot([1], [9], color=axes.lines[0].get_color(), label="a, published")
    axes.scatter([2], [8], color=axes.lines[0].get_color())
    assert [row[1:4] for row in plot_data.rows(figure)] == [
        *[["a", x, y] for x, y in ("12", "24")],
        ["a, published", "1", "9"],
        *[["a, range of seeds", x, y] for x, y in ("11", "22", "13", "26")],
        ["", "2", "8"],
    ]


def test_a_forest_names_each_row_as_its_data_does():
    name = "A model with a rather long name, also fine-tuned on all pairs"
    figure = plots.forest({"": SCORES.set_axis([name])})
    assert "fine-\n" in figure.axes[0].get_yticklabels()[0].get_text()
    assert {row[3] for row in plot_data.rows(figure)} == {name}


def test_a_users_bars_keep_the_label_that_they_were_given():
    figure, axes = plots.panels(2)
    axes.bar(["x", "y"], [1, 2], label="mine")
    assert [row[1:4] for row in plot_data.rows(figure)] == [["mine", "x", "1"], ["mine", "y", "2"]]


def test_curves_plot_the_mean_in_a_band_of_the_seeds():
    epochs = pd.DataFrame({"name": "a", "epoch": [1, 2, 1, 2], "pearson": [1.0, 2, 3, 6]})
    _, axes = plots.panels(2)
    plots.curves(axes, epochs)
    assert axes.lines[0].get_xydata().tolist() == [[1, 2], [2, 4]]
    corners = {tuple(point) for point in axes.collections[0].get_paths()[0].vertices}
    assert corners == {(1, 1), (1, 3), (2, 2), (2, 6)}


def test_a_forest_plots_the_mean_its_interval_every_seed_and_the_published_figure():
    rows = [(series, x) for _, series, x, _, _ in plot_data.rows(plots.forest({"": SCORES}))]
    assert rows == [
        ("Ours", "2"),
        *[("Ours, 95% interval", x) for x in ("0.5", "4")],
        *[("Ours, seed", x) for x in "13"],
        ("Published", "5"),
    ]


def test_width_font_and_size_can_be_set_and_a_users_own_settings_stay(monkeypatch):
    monkeypatch.setattr(style, "_asked", {})
    with mpl.rc_context({"lines.markersize": 9}):
        style.use(3.3, "DejaVu Serif", 7)
        figure = plots.forest({"": SCORES}, "Pearson")
        with pytest.raises(SemattnError, match="no font"):
            style.use(None, "No Such Face", None)
    label = figure.axes[0].xaxis.label
    assert (figure.get_figwidth(), label.get_fontname(), label.get_size()) == (
        3.3,
        "DejaVu Serif",
        7,
    )
    assert figure.axes[0].lines[0].get_markersize() == 9


def test_a_highlight_marks_the_top_word_by_more_than_colour(tree):
    found = tree.compare("Tickets cost $5 to $10", "A man sings")
    top = max(tree.weights("A man sings"), key=lambda item: item[1])[0]
    texts = highlights.comparisons([found]).axes[0].texts
    (drawn,) = [text for text in texts if text.get_text() == top]
    assert same_color(drawn.get_color(), style.RED) and drawn.get_weight() == "bold"
    assert not any(text.get_parse_math() for text in texts)
    assert f"[[{top}]]" in repr(found)
    assert found._repr_mimebundle_()[0]["image/png"].startswith(b"\x89PNG")


def test_a_clusters_topic_stands_under_the_published_one_with_shared_words_shaded():
    members = [{"summary": ["runs"], "spans": [("It runs", 0)]}]
    figure = highlights.cluster_topic([("dog", 3), ("ball", 2)], members, ["grass", "dog"])
    texts = [(text.get_text().strip(), text.get_gid()) for text in figure.axes[0].texts]
    assert (
        " ".join(word for word, _ in texts[:10])
        == "La's topic grass dog Our topic dog (3) ball (2)"
    )
    assert [word for word, level in texts if level == f"level {style.PALE}"] == ["dog", "dog"]


def test_the_heat_map_holds_each_hops_weights(tree):
    (seen,) = tree.attend(["A man sings"])
    np.testing.assert_array_equal(
        weights.hop_map([seen]).axes[0].collections[0].get_array(), seen.hops
    )


def test_a_terminal_gets_no_control_characters_from_a_text():
    assert printable("a\x1b[2J\nb") == r"a\x1b[2J b"


def test_an_unchanged_figure_is_an_unchanged_file_and_a_rerun_says_so(tmp_path):
    for folder, note in {"a": "", "b": "", "c": "Run with seeds = 1."}.items():
        Publisher(tmp_path / folder, "01", note)(plots.forest({"": SCORES}), "dots")
    for name in ("dots.png", "dots.pdf", "dots.caption.txt"):
        a, b, c = ((tmp_path / folder / "figures" / name).read_bytes() for folder in "abc")
        assert a == b and (a != c or name == "dots.pdf")
        assert b"CreationDate" not in a and b"Matplotlib" not in a


def test_a_caption_is_beside_the_pdf_and_not_in_it(tmp_path):
    show = Publisher(tmp_path, "01", "Run with seeds = 1.")
    show(plots.forest({"": SCORES}, "Pearson"), "dots", "It cost $5.")
    (page,) = PdfReader(tmp_path / "figures/dots.pdf").pages
    assert "Pearson" in page.extract_text() and "$5" not in page.extract_text()
    caption = (tmp_path / "figures/dots.caption.txt").read_text()
    assert caption == "It cost $5. Run with seeds = 1.\n"


def test_chinese_and_japanese_are_drawn_with_no_empty_boxes():
    if not style._fallbacks():
        pytest.skip("This machine has no font for them.")
    topics = [
        {"label": label, "circle": [n * 50, 0, 20]} for n, label in enumerate(["快递", "遅れ"])
    ]
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph.
        assert style.render(maps.topic_circles(topics)) != style.render(
            maps.topic_circles(topics[:1])
        )


def test_no_text_turns_round_what_follows_it_in_a_terminal():
    assert characters.marked([("a\u202eb", 1), (" c", 0)]) == "[a\\u202eb] c"
