"""What each committed plot shows, against the records or the model that it claims to show."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from semattn.extensions.study.experiments.explanations import hashes_of
from semattn.files import STUDY
from semattn.models.config import La, Tai, Zhuang
from semattn.study import published
from semattn.study.experiments.sick_sample import matrix_of
from semattn.study.lab import Lab
from semattn.study.records import plain
from semattn.study.store import COMMITTED

FIGURES, LAB, PAPER = STUDY / "figures", Lab(COMMITTED), Zhuang.as_written()
RELEASED = plain(La.as_released())
CHECKS = {}


def checks(*names):
    return lambda check: CHECKS.update(dict.fromkeys(names, check))


def plot(name):
    return pd.read_csv(FIGURES / f"{name}.data.csv", dtype=str, keep_default_na=False)


def table(name):
    return pd.read_csv(FIGURES / f"{name}.csv").set_index("item").ours


def record(step, **settings):
    """The one result of a step that was committed for these settings."""
    found = [json.loads(path.read_text()) for path in (COMMITTED / step).glob("*.json")]
    (match,) = [r for r in found if settings.items() <= r["config"].items()]
    return match["result"]


def scores(config, seeds, split):
    return LAB.train({"": config}, seeds).query("split == @split").pearson


def close(shown, expected, tolerance=1e-4):
    np.testing.assert_allclose(np.array(shown, float), np.array(expected, float), atol=tolerance)


def mean_curve(rows, config, seeds):
    expected = LAB.curves({"": config}, seeds).groupby("epoch").pearson.mean()
    close(rows[["x", "y"]][: len(expected)], expected.reset_index())


def marked(rows, level):
    return rows[rows.series == f"level {level}"].value.tolist()


@checks("la_fig1", "zhuang_fig1")
def _(name, rows, tree):
    sizes = {
        "la_fig1": rf"{La().hops} \times {La().sentence_size}",
        "zhuang_fig1": 2 * PAPER.memory,
    }
    assert f"${sizes[name]}$" in " ".join(rows.value)


@checks("la_curves")
def _(name, rows, tree):
    mean_curve(
        rows.query("panel.str.contains('Pearson') and series.str.startswith('La')"),
        La.as_released(),
        5,
    )


@checks("la_longer")
def _(name, rows, tree):
    runs = LAB.curves({"": La.as_released(data="pool", lowest=0)}, 6)
    close(rows[rows.series.str.fullmatch(r"Seed \d")].y, runs.loss)


@checks("la_seeds")
def _(name, rows, tree):
    tai, la = (scores(config, 5, "test") for config in (Tai(), La.as_released()))
    close(rows.query("series == 'Our runs, seed'").x, [*tai, *la])
    close(rows.query("series == 'Our runs'").x, [tai.mean(), la.mean(), la.mean() - tai.mean()])
    close(rows.query("series == 'Published'").x, [0.8676, 0.8679, 0.0003])


@checks("la_search")
def _(name, rows, tree):
    close(rows.x, table(name)[[f"{trial}: Development Pearson" for trial in rows.y]])
    close(rows[rows.y == "The paper's"].x, scores(La(epochs=20), 1, "dev"))


@checks("attention_postorder")
def _(name, rows, tree):
    texts = [pair[0] for pair in published.LA_PAIRS]
    tops = [max(tree.weights(text), key=lambda item: item[1])[0] for text in texts]
    assert marked(rows, 2) == [*tops, *(text.split()[-1] for text in texts), "most", "weight"]


def released_hops():
    """Each sentence of the paper's Figure 2, with its attention in the released model's record."""
    pairs = [list(pair[:2]) for pair in published.LA_PAIRS]
    found = record("attention_on", model=RELEASED, pairs=pairs)["pairs"]
    hops = [np.array(side) for _, *sides in found for side in sides]
    return list(zip((text.split() for pair in pairs for text in pair), hops, strict=True))


@checks("la_fig2")
def _(name, rows, tree):
    tops = [words[hops.mean(axis=0).argmax()] for words, hops in released_hops()]
    assert marked(rows, 2) == [*tops, "most", "weight"]


@checks("la_fig2_hops")
def _(name, rows, tree):
    for panel, (_, hops) in zip("12", released_hops()[-2:], strict=True):
        close(rows[rows.panel == panel].value.str.split().tolist(), hops, 1e-3)


@checks("la_fig2_tree")
def _(name, rows, tree):
    words, hops = released_hops()[-2]
    weights = zip(words, hops.mean(axis=0), strict=True)
    assert rows.value.tolist() == [f"{word}\n{weight:.2f}" for word, weight in weights]


@checks("la_fig3", "la_fig4")
def _(name, rows, tree):
    found = record("neighbours" if name == "la_fig3" else "sample_clusters", model=RELEASED)
    items = found.get("members") or [found["reference"], *found["nearest"]]
    expected = [text for item in items for text, level in item["spans"] if level == 2]
    assert marked(rows, 2)[-len(expected) - 2 : -2] == expected


@checks("la_highlights")
def _(name, rows, tree):
    assert marked(rows, 1)[:4] == published.LA_NEIGHBOURS[0][1]
    assert len(marked(rows, 1)) == 3 * 24 + 1  # La's first summary has four words.


@checks("la_text_to_code")
def _(name, rows, tree):
    so_far, changes = (rows[rows.panel.str.startswith(p) & (rows.series == "")].x for p in "SC")
    ends = [scores(config, 5, "test").mean() for config in (La.as_written(), La.as_released())]
    close(so_far.iloc[[0, -1]], ends)
    close(changes[changes != ""].astype(float).sum(), ends[1] - ends[0])


@checks("la_matrix")
def _(name, rows, tree):
    image = rows[rows.x == ""].value.str.split().tolist()
    close(image, matrix_of(record("sample_clusters", model="tree")), 1e-3)


@checks("la_map")
def _(name, rows, tree):
    found = record("sample_clusters", model="tree")
    close(rows[["x", "y"]], found["places"])
    assert rows.groupby("panel", sort=False).size().tolist() == [
        c["size"] for c in found["clusters"]
    ]


@checks("zhuang_fig2")
def _(name, rows, tree):
    for loss, theirs in published.TABLE4.items():
        own = rows[(rows.panel == "As written") & rows.series.str.startswith(loss.upper())]
        mean_curve(own, replace(PAPER, loss=loss), 5)
        assert set(own[own.series.str.contains("published")].y) == {f"{theirs:g}"}
        seeds = LAB.curves({"": replace(PAPER, loss=loss)}, 5).groupby("epoch").pearson
        close(own[own.series == f"{loss.upper()}, range of seeds"].y, [*seeds.min(), *seeds.max()])


@checks("zhuang_gap")
def _(name, rows, tree):
    pcc, kld = (scores(replace(PAPER, loss=loss), 3, "dev").mean() for loss in ("pcc", "kld"))
    shown = rows.query("panel == 'At the best epoch' and series == 'PCC − KLD'")
    close(shown[shown.y == "As written"].x, [pcc - kld])


@checks("zhuang_loss_grid")
def _(name, rows, tree):
    settings = [({"hidden": 50}, 5), ({}, 5), ({"learning_rate": 0.001}, 3)]
    for loss in published.TABLE4:
        runs = pd.concat(LAB.train({"": replace(PAPER, loss=loss, **s)}, n) for s, n in settings)
        test, dev = (runs[runs.split == split] for split in ("Primary", "dev"))
        shown = rows[rows.series == f"{loss.upper()}, seed"]
        close(shown.x, [*dev.pearson, *test.pearson, *dev.last_pearson])


@checks("zhuang_hidden")
def _(name, rows, tree):
    units = [10, 20, 50, 200, 1000]
    for series, loss in {"PCC": "pcc", "KLD": "kld", "KLD as printed": "kld_printed"}.items():
        means = [scores(replace(PAPER, loss=loss, hidden=n), 3, "dev").mean() for n in units]
        close(rows[rows.series == series][["x", "y"]], np.transpose([units, means]))
    close(rows[rows.series.str.startswith("KLD, published")].y, [published.TABLE4["kld"]] * 2)


@checks("zhuang_sweep")
def _(name, rows, tree):
    for label, own in rows[rows.panel == "Scaled features"].groupby("series"):
        loss, rate = label.removesuffix(", range of seeds").split(" at ")
        config = Zhuang(loss=loss.lower(), learning_rate=float(rate))
        mean_curve(own.drop_duplicates("x"), config, 1)  # With one seed, the band is the line.


@checks("zhuang_embeddings")
def _(name, rows, tree):
    seeds = rows.query("series == 'As written, best epoch, seed' and y == 'random, D = 300'")
    close(seeds.x, scores(replace(PAPER, vectors="random"), 3, "dev"))


@checks("zhuang_tracks")
def _(name, rows, tree):
    ours = rows[rows.series == "As written"]
    close(ours.x, [scores(PAPER, 3, track.split()[0]).mean() for track in ours.y])
    close(rows[rows.series == "ECNU, published"].x, list(published.STS2017["ECNU"].values()))


@checks("attention_position")
def _(name, rows, tree):
    from semattn.study.experiments.attention_facts import attention_facts

    found = LAB.result(attention_facts, configs=La.as_released().with_seeds(3), split="test")
    depths = [[run["depth"][str(depth)] for depth in range(5)] for run in found["models"]]
    shown = rows.query("panel.str.contains('depth') and series.str.startswith('Tree')")
    close(shown.y[:5], np.mean(depths, axis=0))


@checks("faithfulness")
def _(name, rows, tree):
    means = rows[rows.series == ""]
    model, test = (means.panel.str.split("\n").str[n] for n in (0, 1))
    model = model.replace({"Tree-LSTM": "Tree-LSTM, as released", "GRU": "GRU, as written"})
    close(means.x, table(name)[means.y + ": " + test + ", " + model])


@checks("faithfulness_transformers")
def _(name, rows, tree):
    means = rows[~rows.series.str.contains("interval")]
    close(means.x, table(name)[means.y + ": " + means.panel + ", " + means.series])


@checks("leaderboard")
def _(name, rows, tree):
    columns = {"2017 tracks": "2017", "Banking77": "Banking77", "Speed": "Texts a second"}
    close(rows.x, table(name)["Measured here, " + rows.y + ": " + rows.panel.map(columns)])


@checks("all_pairs")
def _(name, rows, tree):
    shown = rows[rows.series.str.contains("pair head")]
    sizes = shown.x.astype(int).tolist()
    close(shown.y, record("all_pairs_times", sizes=sizes)["Tree, La's pair head"])


@checks("alignment")
def _(name, rows, tree):
    parts = np.array(record("aligned", left="A man is slicing a tomato in the kitchen")["parts"])
    cells = np.array(rows[rows.x == ""].value.str.split().tolist(), float)
    close(np.diff(np.diff(cells), axis=0), np.diff(np.diff(parts), axis=0))
    close(rows[rows.panel == "2"].x, parts.sum(axis=1))
    close(rows[rows.panel.str.startswith("Similarity")].y, parts.sum(axis=0))


@checks("explore_map")
def _(name, rows, tree):
    circles = [topic["circle"] for topic in record("explored_sample")["draft"]["topics"]]
    close(rows[["x", "y", "value"]][: len(circles)], circles, 1e-2)


@checks("explore_breakdown")
def _(name, rows, tree):
    found = pd.DataFrame(record("explored_sample")["breakdown"]).set_index(["topic", "group"])
    shown = rows[~rows.series.str.contains("interval")]
    close(
        shown.x,
        (found["mentions"] / found["total"])[zip(shown.y, shown.series.str[:4], strict=True)],
    )


@checks("faithful_example")
def _(name, rows, tree):
    for model in ("minilm", "faithful"):
        for score, _ in record("compared", model=model, **hashes_of(model))["rows"]:
            assert f"{score:.2f}" in " ".join(rows.value)
    assert "never" in marked(rows, 2)


@checks("explanation_example")
def _(name, rows, tree):
    found = record("contrasted")
    shown = "".join(rows.value).replace(" ", "")
    for title, ((spans, scale),) in found["groups"]:
        assert (title + "".join(text for text, _ in spans)).replace(" ", "") in shown
        assert f"{scale:.2f}" in shown


@checks("explanation_falls")
def _(name, rows, tree):
    settings = {"model": {"name": "cross-encoder/ms-marco-MiniLM-L6-v2"}, "size": 40}
    estimate, deletion = (
        np.mean(record("pair_faithfulness", **settings, method=[method, 1])["fall"])
        for method in ("attention × gradient", "deletion")
    )
    shown = rows.query("y == 'Attention × gradient' and series != '95% interval'")
    close(shown.x[-1:], [estimate - deletion], 1e-3)


@checks("own_model")
def _(name, rows, tree):
    ours = Zhuang(data="sick", lowest=1, learning_rate=0.001)
    close(rows.query("series == 'seed' and y == 'GRU, Pearson loss'").x, scores(ours, 3, "dev"))


@pytest.mark.parametrize("name", sorted(path.stem for path in FIGURES.glob("*.png")))
def test_a_plot_shows_its_data(name, tree):
    rows = plot(name)
    assert len(rows) and (FIGURES / f"{name}.caption.txt").read_text().strip()
    CHECKS[name](name, rows, tree)
