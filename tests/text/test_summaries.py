"""Summaries whose words are chosen together."""

from itertools import combinations

import numpy as np
import pytest

import semattn
from semattn.extensions.encoders import joint
from semattn.extensions.exploration.discovery import labels, terms
from semattn.text.vectors import unit

NOUNS = ["apple", "bridge", "cloud", "door", "engine", "forest"]


def test_the_second_word_completes_the_first_and_does_not_repeat_it():
    own = {"late": [1, 0], "delayed": [0.99, 0.14], "parcel": [0, 1]}
    own = {word: np.array(vector) for word, vector in own.items()}
    assert joint.by_sum(["late", "delayed", "parcel"], np.array([0.8, 0.6]), own, 2) == [[1, 2]]


@pytest.mark.parametrize("seed", range(10))
def test_a_wide_beam_finds_what_trying_every_three_words_does(seed):
    vector, *table = unit(np.random.default_rng(seed).normal(size=(7, 5)))
    best = max(combinations(range(6), 3), key=lambda c: unit(sum(table[i] for i in c)) @ vector)
    own = dict(zip(NOUNS, table, strict=True))
    assert joint.by_sum(NOUNS, vector, own, 3, beam=20)[0] == list(best)


@pytest.mark.parametrize("seed", range(10))
def test_a_word_never_goes_in_without_its_negation_or_twice(seed):
    words = ["Staff", "were", "n't", "helpful", "staff", "ignored", "guests", "@hotel"]
    random = np.random.default_rng(seed)
    own = joint.word_vectors([words], lambda terms: random.normal(size=(len(terms), 4)))
    for places in joint.by_sum(words, random.normal(size=4), own, 3, beam=4):
        assert (2 in places) == (3 in places) and not {1, 4, 7} & {*places} and len(places) == 3


def test_the_default_model_summarises(minilm):
    assert minilm.summarize("staff were not helpful") == ["staff", "not", "helpful"]
    assert minilm.summarize("it is") == []
    found = minilm.summarize("Could you please tell me why my card payment was declined today?")
    assert {"card", "declined"} < {*found}


def test_a_negated_word_is_not_passed_over_for_a_filler(minilm):
    found = semattn.explore(["My card has not arrived yet."], device="cpu")
    assert found.texts["summary"][0] == "card not arrived"


def test_a_phrase_keeps_its_negation_and_its_particle():
    found = {shown for _, shown in labels.phrases(*terms.read(["I can't top up my card, sadly"]))}
    assert found == {"not top up", "card", "sadly"}
