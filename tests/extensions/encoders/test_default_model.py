"""The default model on ordinary inputs, and what holds for every model that scores by a cosine."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import semattn
from semattn.cli import main
from semattn.extensions.encoders import finetuning_texts, negation
from semattn.extensions.study.datasets import banking77, negation_tests
from semattn.files import STUDY
from semattn.inference.storage import DEFAULT_MODEL
from semattn.study import recorded_runs
from semattn.text import corpora
from semattn.text.vectors import unit

PARCEL = "The parcel arrived"


@pytest.fixture(scope="module")
def default(minilm):
    return semattn.load(device="cpu")


@pytest.mark.parametrize("command", ["compare", "explain"])
def test_the_commands_use_the_model_that_load_gives(default, capsys, command):
    def printed(*options):
        assert main([command, "not fast", "not friendly", *options]) == 0
        return capsys.readouterr().out

    assert printed() == printed("--model", DEFAULT_MODEL) != printed("--model", "faithful")
    score = float(re.search(r"\d\.\d+", printed())[0])
    assert score == pytest.approx(default.similarity("not fast", "not friendly")[0], abs=0.006)


def check_identical_texts_score_1(model, text, other):
    assert model.similarity(text, text)[0] == 1
    assert model.compare(text, text).score == model.explain(text, text).score == 1
    # Texts that differ, but have one vector, show that it is the scale and no special case.
    assert model.similarity(text, f"{text} ")[0] == pytest.approx(1, abs=1e-4)
    assert model.similarity(text, other)[0] < 0.99


@pytest.mark.parametrize(
    "name", ["english", "faithful", "minilm", pytest.param("multilingual", marks=pytest.mark.slow)]
)
def test_identical_texts_score_1_for_a_shipped_model(minilm, name):
    check_identical_texts_score_1(semattn.load(name, "cpu"), PARCEL, "The package was delivered")


@pytest.mark.parametrize("kind", ["la", "transformer"])
def test_identical_texts_score_1_for_a_users_model(small, fit, kind):
    config = replace(small[kind], head="cosine", loss="mse") if kind == "la" else small[kind]
    model, _ = fit(replace(config, epochs=1))
    model.network.calibration[0] = 0.7  # As if training had left the top of the scale unused.
    assert model.ceiling < 0.9
    assert model.similarity("the dog runs", "the dog runs")[0] == 1
    assert model.compare("the dog runs", "the dog runs").score == 1


def test_the_similarity_stays_a_linear_function_of_the_cosine(minilm):
    others = [f"{PARCEL} today", "The package was delivered", "My parcel is late", "A box came"]
    cosines = unit(minilm.encode(others)) @ unit(minilm.encode(PARCEL))[0]
    line = np.polyfit(cosines, scores := minilm.similarity([PARCEL] * 4, others), 1)
    assert np.polyval(line, [*cosines, 1]) == pytest.approx([*scores, 1], abs=1e-4)


def test_a_paraphrase_is_well_above_a_negation(default):
    others = ["The package was delivered", "The parcel never arrived"]
    paraphrase, negated = default.similarity([PARCEL] * 2, others)
    assert paraphrase > negated + 0.4
    assert negation_tests.preferred(default, negation_tests.written("test")).mean() >= 0.7


def test_negations_of_unrelated_things_are_unrelated(default):
    assert default.similarity("not fast", "not friendly")[0] < 0.4
    sentences = [negated for _, _, negated in negation_tests.written("test")]
    for texts in (negation_tests.phrases("test"), sentences):
        negated = negation_tests.between_all(default, texts)
        plain = negation_tests.between_all(default, [negation.affirmed(text) for text in texts])
        assert negated.mean() < plain.mean() + 0.07 and (negated > 0.5).mean() < 0.02


def test_negations_of_one_thing_are_still_alike(default):
    lefts, rights = (
        ["not clean", "The parcel never arrived"],
        ["wasn't clean", "The package was not delivered"],
    )
    assert default.similarity(lefts, rights).min() > 0.6


def test_a_report_of_trouble_is_close_to_the_question_that_asks_the_same(default):
    others = ["How do I reset my password?", "I can't change my address"]
    question, other_fault = default.similarity(["I can't reset my password"] * 2, others)
    assert question > 0.8 > 0.5 > other_fault
    assert default.similarity("I can't log in", "Login fails")[0] > 0.7


def test_it_finds_an_answer_as_well_as_the_untuned_encoder(default):
    """By the records, which must be those of the shipped weights."""
    table = pd.read_csv(STUDY / "figures/default_search.csv", index_col="item").ours
    for kind in "All queries", "Negated":
        assert table[f'"english": Found, {kind}'] >= table[f"Untuned: Found, {kind}"] - 0.01
    question = unit(default.encode(["I can't reset my password", "How do I reset my password?"]))
    recorded = table['"english": Cosine, The question']
    assert question[0] @ question[1] == pytest.approx(recorded, abs=1e-4)


@pytest.mark.corpus
def test_a_query_is_found_by_its_nearest_entry():
    intent = {
        text: name
        for split in ("train", "test")
        for text, name in zip(*corpora.banking77(split), strict=True)
    }
    names = sorted({*intent.values()})

    def by_intent(texts):
        return np.eye(len(names))[[names.index(intent[text]) for text in texts]]

    assert banking77.found_intents(by_intent, "test", None) == {"All queries": 1, "Negated": 1}
    constant = banking77.found_intents(lambda texts: np.ones((len(texts), 2)), "test", None)
    assert constant["All queries"] == pytest.approx(1 / 77, abs=1e-3)


def test_opposite_emoji_are_clearly_below_1(default):
    lefts, rights = ["Service 👍", "Food 😀", "Staff ❤️"], ["Service 👎", "Food 😡", "Staff 💩"]
    assert default.similarity(lefts, rights).max() < 0.85
    up, down = default.similarity(["Service 👍", "Service 👎"], ["Good service"] * 2)
    assert up > down


def test_it_has_an_explainer_that_beats_the_states(default):
    texts = [triple[1] for triple in negation_tests.written("test")[::3]]
    others = [triple[0] for triple in negation_tests.written("test")[::3]]

    def effects(method):
        found = default.explain(texts, others, method=method)
        return np.concatenate([each.table.effect for each in found])

    true = effects("deletion")
    learned, states = (np.corrcoef(effects(method), true)[0, 1] for method in ("learned", "states"))
    assert learned > max(states, 0.7)


@pytest.mark.corpus
def test_its_pearson_on_the_sts_benchmarks_test_set(default):
    pairs = corpora.stsb("test")
    scores = recorded_runs.similarities(default, pairs)
    assert np.corrcoef(scores, [pair.gold for pair in pairs])[0, 1] >= 0.86


@pytest.mark.corpus
def test_the_last_stage_trains_on_no_held_out_text(default):
    pairs = finetuning_texts.with_negated_phrases(default.config, corpora.stsb("train"))
    held_out = {
        text.lower()
        for split in ("dev", "test")
        for texts in (negation_tests.phrases(split), *negation_tests.written(split))
        for text in texts
    }
    held_out |= {text.lower() for s in ("train", "test") for text in corpora.banking77(s)[0]}
    texts = [*corpora.sentences(pairs), *finetuning_texts.requests(default.config)]
    assert not held_out & {text.lower() for text in texts}


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("not very fast", "very fast"),
        ("I can't log in", "I can log in"),
        ("It won't start, and didn’t before", "It will start, and did before"),
        ("No one knows, nothing works", "somebody knows, something works"),
        ("a noble notion", "a noble notion"),
        ("No", "No"),
    ],
)
def test_a_text_is_affirmed_by_removing_its_negations(text, plain):
    assert negation.affirmed(text) == plain


def test_the_last_stage_needs_the_stage_that_it_corrects(small):
    with pytest.raises(semattn.SemattnError, match="needs negations"):
        replace(small["transformer"], negated_phrases=100)


@pytest.mark.slow
def test_the_last_stage_trains_a_users_model(small, lab):
    before = replace(small["transformer"], pooling="length", negations=100, limit=200)
    plain = [f"{noun} {verb}" for noun in ("dog", "cat", "man") for verb in ("runs", "eats")]
    negated = [f"not {text}" for text in plain]

    def cosines(config, texts):
        vectors = unit(lab.model(config).encode(texts))
        return vectors @ vectors.T

    after = replace(before, negated_phrases=200)
    assert not np.allclose(cosines(after, negated), cosines(before, negated), atol=1e-3)
    assert lab.train({"": after}).pearson.min() > lab.train({"": before}).pearson.min() - 0.1
