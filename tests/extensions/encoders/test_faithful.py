"""The model whose highlights are true and that hears "not", its two lessons, and the audit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import semattn
from semattn.cli import main
from semattn.extensions.encoders import negation
from semattn.extensions.study.datasets import negation_tests
from semattn.inference import attribution
from semattn.models.attention import by_length
from semattn.models.batch import Batch, layout
from semattn.study import recorded_runs
from semattn.text import parsing, words
from semattn.text.corpora import Pair
from semattn.text.vectors import unit

EVERYDAY = [
    "The battery died after two days of light use",
    "Our waiter forgot the drinks and then the dessert",
    "I was charged twice for the same train ticket",
    "The dentist was gentle with my little daughter",
    "Please add a dark mode to the calendar screen",
    "It took an hour to get through to the helpline",
    "The sofa arrived with a tear in one cushion",
    "There were ants all over the kitchen floor",
]
MORE = ["The lift was broken for the whole week", "My password stopped working after the update"]


@pytest.fixture(scope="module")
def faithful(minilm):
    return semattn.load("faithful", "cpu")


def test_a_weight_counts_by_the_length_of_its_state():
    batch, H = Batch(*layout(np.array([2]), torch.device("cpu"))), torch.tensor([[3.0, 4], [0, 1]])
    found = by_length(torch.tensor([[[0.25, 0.75]]]), H, batch)
    assert found.flatten().tolist() == pytest.approx([1.25 / 2, 0.75 / 2])


@pytest.mark.parametrize("kind", ["la", "zhuang", "transformer"])
def test_pooling_by_length_sums_states_of_length_1_by_the_weights_that_it_shows(small, kind):
    model = recorded_runs.start(replace(small[kind], pooling="length"), "cpu")[0]
    batch = model.reader.read(["the dog runs"]).texts.batch(np.array([0]), torch.device("cpu"))
    H, A = model.network.eval().attended(batch)
    assert H.norm(dim=1).tolist() == pytest.approx([1] * 3)
    assert [w for _, w in model.weights("the dog runs")] == pytest.approx(A[0].mean(0).tolist())
    expected = model.network.squash(A @ H).detach().numpy()
    np.testing.assert_allclose(model.encode("the dog runs"), expected, atol=1e-5)


def test_a_text_beside_itself_is_1_by_the_scale(faithful):
    assert faithful.similarity(EVERYDAY, EVERYDAY) == pytest.approx(1, abs=1e-5)
    assert faithful.line(1) == pytest.approx(5, abs=1e-5)


def test_it_prefers_a_paraphrase_to_a_negation_and_minilm_does_not(faithful, minilm):
    triples = negation_tests.written("test")
    assert negation_tests.preferred(faithful, triples).mean() >= 0.75
    assert negation_tests.preferred(minilm, triples).mean() < 0.25


def test_the_audit_tells_true_weights_from_untrue(faithful, minilm):
    true, untrue = (
        semattn.audit(model, pd.Series([*EVERYDAY, *MORE, None, " "]))
        for model in (faithful, minilm)
    )
    assert true["faithfulness"]["weights"] > 0.8 > 0.6 > untrue["faithfulness"]["weights"]
    assert true["faithfulness"][["random", "leave-one-out"]].tolist() == [0, 1]
    assert true["change"].is_monotonic_decreasing and (true["low"] <= true["high"]).all()


def test_the_audit_deletes_the_top_fifth(tree):
    text = "a big dog runs over the wet grass near me"
    perturbed = attribution.PerturbedPairs(tree, [text], [text])
    moved = perturbed.erase([np.array([0, 0, 9, 8, 0, 0, 0, 0, 0, 0])])
    scores = tree.similarity([text, "a big over the wet grass near me"], [text] * 2)
    assert moved[0] == pytest.approx(scores[0] - scores[1], abs=1e-5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_audit_of_two_texts_says_that_it_has_no_intervals(tree, said):
    table = semattn.audit(tree, EVERYDAY[:2])
    assert table["change"]["gradient"] > 0 and table[["low", "high"]].isna().all(axis=None)
    assert "has no intervals" in said()[-1]


def test_compare_marks_the_negation(minilm, capsys):
    assert main(["compare", "The parcel arrived", "The parcel never arrived"]) == 0
    assert "[[never]]" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The room was clean", {"The room was not clean", "The room wasn't clean"}),
        (
            "She ordered a pizza",
            {"She didn't order a pizza", "She ordered no pizza", "Nobody ordered a pizza"},
        ),
        ("He likes tea", {"He does not like tea", "He never likes tea"}),
    ],
)
def test_the_rules_deny_a_statement(text, expected):
    assert expected <= {*negation.negations(text, parsing.parse([text])[0])}


@pytest.mark.parametrize("text", ["Is it clean?", "It was not clean", "A dog on the grass"])
def test_the_rules_leave_other_texts_alone(text):
    assert not negation.negations(text, parsing.parse([text])[0])


@pytest.mark.slow
def test_no_made_pair_is_one_that_tests_the_model():
    made = negation.negated_pairs([Pair("He likes tea", "She drinks coffee", 0.2)], 300)
    tested = {
        text
        for split in ("dev", "test")
        for triple in negation_tests.written(split)
        for text in triple
    }
    assert len(made) == 300 and all(negation.is_negated(f"{p.left} {p.right}") for p in made)
    assert not tested & {text for pair in made for text in pair[:2]}


@pytest.mark.slow
def test_each_lesson_teaches_a_users_model(small, lab):
    plain = replace(small["transformer"], pooling="length")
    texts = [f"the {noun} {verb}" for noun in ("dog", "cat", "man") for verb in ("runs", "eats")]

    def gap(model):
        """Between the weights, and how far each word's loss moves the vector."""
        moved = np.sqrt(attribution.leave_one_out(attribution.PerturbedPairs(model, texts, texts)))
        return np.abs(
            [t.weights for t in model.attend(texts)] - moved / moved.sum(1)[:, None]
        ).mean()

    def denial(model):
        a, b = (
            unit(model.encode(each))
            for each in (texts, [t.replace("the", "not the") for t in texts])
        )
        return (a * b).sum(axis=1).mean()

    before, weighed = lab.model(plain), lab.model(replace(plain, taught=40, anchored=True))
    assert gap(weighed) < gap(before) and weighed.similarity(texts[0], texts[0]) == pytest.approx(1)
    assert denial(lab.model(replace(plain, negations=200))) < denial(before)


@pytest.mark.parametrize(
    "text", [*EVERYDAY[:2], "I can't, didnt and won't pay $5.50 (or 10%)... Mr. Li's e-mail!"]
)
def test_plain_english_has_the_words_that_spacy_finds(text):
    assert words.split(text) == parsing.tokenize(text)


@pytest.mark.parametrize("seed", range(20))
def test_the_words_hold_every_character_but_the_spaces(seed):
    scraps = [
        *"ab'’.-@&;:/ \n1",
        "n't",
        "http://",
        "快递",
        "が",
        "é",
        "e\u0301",
        "👍🏽",
        "\u200d",
        "कि",
    ]
    text = "".join(np.random.default_rng(seed).choice(scraps, 60))
    found = words.split(text)
    assert "".join(word.text for word in found) == "".join(text.split())
    assert all(text[word.start : word.end] == word.text for word in found)
