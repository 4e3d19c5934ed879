"""Highlights, summaries, clusters and topics."""

import numpy as np
import pytest

from semattn.errors import SemattnError
from semattn.study import recorded_runs
from semattn.study.experiments import clusters, topics
from semattn.text.summaries import levels, summary

TEXTS = ["A dog runs in the grass", "A dog is running on grass", "The dog runs through a field"]
TEXTS += ["A man is playing a guitar", "The man plays the guitar"]


def test_ties_share_a_level():
    assert levels(np.array([0.1, 0.3, 0.05, 0.3, 0.1, 0.12, 0.03])) == [1, 2, 0, 2, 1, 1, 0]
    assert levels(np.array([1.0])) == [2]


def test_a_summary_skips_stop_words_and_repeats_and_keeps_reading_order():
    words = ["The", "dog", "saw", "a", "Dog", ",", "running", "fast"]
    assert summary(words, np.array([9, 3, 1, 9, 2.5, 9, 4, 2])) == ["dog", "running", "fast"]
    assert summary(["it", "is"], np.ones(2)) == []


@pytest.mark.parametrize("text", ["staff were not helpful", "The new staff weren't helpful at all"])
def test_a_summary_keeps_not(tree, text):
    assert "not" in tree.summarize(text)


def test_a_word_never_loses_its_negation():
    random, words = np.random.default_rng(0), ["kind", "staff", "were", "not", "very", "quick"]
    for _ in range(50):
        chosen = summary(words, random.random(6), k=random.integers(2, 4))
        assert ("quick" in chosen) == ("not" in chosen)


@pytest.mark.parametrize("text", ["Cost <5, isn't bad.", "  two  spaces\tand a tab "])
def test_a_highlight_shows_every_character_as_typed(tree, text):
    assert "".join(piece for piece, _ in tree.compare(text, "Cheap").left.spans()) == text


def test_the_matrix_holds_the_heads_scores_and_encodes_each_text_once(tree, small):
    for model in (tree, recorded_runs.start(small["zhuang"], "cpu")[0]):
        slow = np.array([model.similarity([text] * 5, TEXTS) for text in TEXTS])
        encoded = []
        with model.network.register_forward_hook(lambda m, i, out, e=encoded: e.extend(out[0])):
            matrix = clusters.pair_matrix(model, TEXTS)
        np.testing.assert_allclose(matrix, (slow + slow.T) / 2, atol=1e-5)
        assert len(encoded) == 5


def test_clusters_follow_meaning_and_the_largest_comes_first(tree):
    matrix = clusters.pair_matrix(tree, TEXTS)
    assert clusters.spectral_clusters(matrix, 2).tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(SemattnError, match="5 texts cannot be sorted into 8"):
        clusters.spectral_clusters(matrix, 8)


def test_frequent_words_count_texts():
    summaries = [["Dog", "dog", "not"], ["dog", "grass"], ["cat"]]
    assert topics.frequent_words(summaries, 2) == [("dog", 2), ("cat", 1)]


@pytest.mark.slow
def test_common_hypernyms():
    texts = [topics.concepts(word, "NOUN") for word in ("guitar", "flute", "drum", "trumpet")]
    assert topics.concept_label(topics.common_hypernyms(texts, 1)[0]) == "musical instrument"
