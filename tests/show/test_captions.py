import pandas as pd
import pytest

from semattn.notebook.publisher import Publisher
from semattn.show import plots
from semattn.show.outputs import say, with_singulars


@pytest.mark.parametrize("noun", ["seed", "run", "epoch", "trial", "sample"])
def test_one_of_a_thing_is_singular(noun):
    assert with_singulars(f"Over 1 {noun}s (1 {noun}s).") == f"Over 1 {noun} (1 {noun})."


@pytest.mark.parametrize(
    "text", ["11 seeds", "0.1 epochs", "1,001 pairs", "0–1 runs", "Seed 1 runs on", "1 seedsman"]
)
def test_any_other_number_keeps_its_plural(text):
    assert with_singulars(text) == text


def test_tables_figures_and_prose_all_get_it(tmp_path):
    show, scores = Publisher(tmp_path, "mine"), pd.Series({"a": 0.5})
    show(scores, "table", "The mean of 1 seeds.")
    show(plots.forest({"": scores}), "plot", "The mean of 1 seeds.")
    written = [(tmp_path / "figures" / n).read_text() for n in ("table.tex", "plot.caption.txt")]
    for text in *written, say("The mean of 1 seeds.").data["text/markdown"]:
        assert "The mean of 1 seed." in text
