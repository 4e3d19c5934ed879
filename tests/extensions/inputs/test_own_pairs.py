"""Training on a user's pairs: the files that are refused, and how the others are split."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semattn
from semattn import SemattnError
from semattn.extensions.inputs.pair_files import read_pairs
from semattn.models.config import Transformer
from semattn.notebook import execution
from semattn.study import datasets
from semattn.text.corpora import Pair

FAULTS = Path(__file__).parents[2] / "samples/faults"
PAIRS = [(f"the parcel took {n} days", f"it was {n} days late") for n in range(40)]


@pytest.fixture
def saved(tmp_path):
    def save(rows, header="left,right,score"):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (tmp_path / "pairs.csv").write_text("\n".join(lines))
        return tmp_path / "pairs.csv"

    return save


def config(path, **fields):
    """Its encoder does not exist, so a run that got as far as building it would say so."""
    return Transformer(data=str(path), lowest=0, encoder=str(path.parent / "absent"), **fields)


def with_last_column(*values):
    return [(*pair, values[n % len(values)]) for n, pair in enumerate(PAIRS)]


@pytest.mark.parametrize("transfer", [None, "stsb"])
def test_constant_scores_are_refused_before_any_work(lab, transfer):
    with pytest.raises(SemattnError, match=r"has the score 1, .* needs scores that differ"):
        lab.train({"mine": config(FAULTS / "pairs-constant.csv", transfer=transfer)})


@pytest.mark.parametrize(
    ("split", "title"), [("train", "32 training"), ("dev", "4 development"), ("test", "4 test")]
)
def test_one_constant_split_is_refused_before_any_work(lab, saved, split, title):
    parts = datasets.splits(config(saved(with_last_column(*np.linspace(0, 5, 40)))))
    constant = {pair.left for pair in parts[split]}
    rows = [(*pair, 3 if pair[0] in constant else n / 8) for n, pair in enumerate(PAIRS)]
    with pytest.raises(SemattnError, match=f"The {title} pairs .* same score.* Add more pairs"):
        lab.train({"mine": config(saved(rows))})


def test_a_limit_that_leaves_one_score_is_named(saved):
    with pytest.raises(SemattnError, match="Raise limit"):
        datasets.splits(config(saved(with_last_column(0, 1, 2, 3, 4)), limit=1))


def test_texts_paired_with_themselves_and_copies_of_a_few_pairs_are_refused(saved):
    scored = with_last_column(0, 1, 2, 3, 4)
    with pytest.raises(SemattnError, match="a text with itself"):
        datasets.splits(config(saved([(left, left, score) for left, _, score in scored])))
    with pytest.raises(SemattnError, match="has 10 different pairs"):
        datasets.splits(config(saved(scored[:10] * 5)))


def test_the_sample_of_triplets_is_named_as_such():
    with pytest.raises(SemattnError, match=r"holds triplets.* two rows for each triplet"):
        read_pairs(FAULTS / "pairs-triplets.csv", 0, 5)


def test_triplets_with_lists_are_named_as_such(tmp_path):
    lines = [json.dumps({"query": left, "pos": [right], "neg": ["no"]}) for left, right in PAIRS]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    with pytest.raises(SemattnError, match="holds triplets"):
        read_pairs(tmp_path / "a.jsonl", 0, 5)


CLASSES = "entailment", "neutral", "contradiction"
UNSCORED = "pairs with no scores. Add a column score"


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("one,two,three", [(a, b, a + " or so") for a, b in PAIRS], "holds triplets"),
        ("left,right", PAIRS, UNSCORED),
        ("id,anchor,positive", [(n, *pair) for n, pair in enumerate(PAIRS)], UNSCORED),
        ("left,right,score", with_last_column(""), UNSCORED),
        ("left,right,score", with_last_column(1, 2, ""), "Line 4 .* has no score"),
        ("premise,hypothesis,label", with_last_column(*CLASSES), "class labels.*'entailment'"),
        ("one,two,verdict", with_last_column(*CLASSES), "class labels.*'verdict'.* Replace each"),
        ("one,two,same", with_last_column("a match", "no match"), "class labels"),
        ("left,right,score", with_last_column(True, False), "class labels.*'False', 'True'"),
        ("premise,hypothesis,label", with_last_column(0, 1, 2, -1), "name the column score"),
        ("text,label", [(a, CLASSES[n % 3]) for n, (a, _) in enumerate(PAIRS)], "one text on each"),
    ],
)
def test_another_kind_of_file_is_named_with_what_to_give(saved, header, rows, message):
    with pytest.raises(SemattnError, match=message):
        read_pairs(saved(rows, header), 0, 5)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("left,right,score", with_last_column(0, 1, 2)),
        ("left,right,score,label", [(*row, "neutral") for row in with_last_column(0, 1, 2)]),
        ("one,two,mark,kind", [(*row, "neutral") for row in with_last_column(0, 1, 2)]),
    ],
)
def test_scores_are_read_beside_classes(saved, header, rows):
    assert read_pairs(saved(rows, header), 0, 5) == with_last_column(0, 1, 2)


@pytest.mark.parametrize("seed", range(5))
def test_no_copy_of_a_test_pair_is_trained_on(saved, seed):
    rows = with_last_column(*np.random.default_rng(seed).uniform(0, 5, 40).round(2))
    rows += [(right.upper(), f"{left}!", score) for left, right, score in rows[seed : seed + 20]]
    own = config(saved(rows))
    parts = datasets.splits(own)
    days = {
        name: {int(*filter(str.isdigit, p.left.split())) for p in parts[name]} for name in parts
    }
    assert sum(map(len, days.values())) == 40
    assert [len(pairs) for pairs in parts.values()] == [48, 6, 6]
    assert len(datasets.data_hashes(own)) == 2


def test_a_file_with_no_copies_keeps_the_split_and_the_key_of_its_records(saved):
    rows = with_last_column(*np.linspace(0, 5, 40))
    own = config(saved(rows))
    plain = datasets.split_off([Pair(*row) for row in rows], train=0.8, dev=0.1, test=0.1)
    assert datasets.splits(own) == plain
    assert datasets.splits(replace(own, limit=3))["test"] == plain["test"][:3]
    assert list(datasets.data_hashes(own)) == [own.data]


@pytest.mark.slow
@pytest.mark.corpus
def test_the_notebook_says_when_the_untuned_encoder_wins(pair_file, bert_folder, tmp_path):
    """The gold scores rise in a line with the untuned cosine, so no tuning can do better."""
    lefts, rights, _ = zip(*read_pairs(pair_file, 0, 5), strict=True)
    cosines = semattn.load(str(bert_folder), "cpu").similarity(lefts, rights)
    golds = 5 * (cosines.astype(float) - cosines.min()) / np.ptp(cosines.astype(float))
    pd.DataFrame({"left": lefts, "right": rights, "score": golds}).to_csv(pair_file, index=False)

    given = {"paper": "transformer", "pairs": pair_file, "encoder": bert_folder, "epochs": 1}
    execution.run(["11"], {name: str(value) for name, value in given.items()}, tmp_path / "out")
    (done,) = (tmp_path / "out").rglob("11*.ipynb")
    cells = json.loads(done.read_text())["cells"]
    shown = json.dumps([cell.get("outputs") for cell in cells])
    assert "on the same 20 test pairs" in shown and "against 1.000 untuned" in shown
    assert "The untuned encoder wins" in shown and "fine-tuned model wins" not in shown


def test_identifiers_are_not_taken_for_texts(tmp_path):
    rows = [f'ENG-train-{n:04},"A dog runs {n}.\nA cat sleeps.",{n % 5}' for n in range(40)]
    (path := tmp_path / "pairs.csv").write_text("\n".join(["PairID,Text,Score", *rows]))
    with pytest.raises(SemattnError, match="If a cell holds both texts"):
        read_pairs(path, 0, 5)
