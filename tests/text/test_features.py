"""Each family of pair features, against values worked out on paper or by NLTK."""

from math import log

import numpy as np
import pytest

from semattn import custom
from semattn.errors import SemattnError
from semattn.text import features, wordnet
from semattn.text.features import lsa, takelab

pytestmark = pytest.mark.slow  # They need NLTK's data.


def family(function, left, right):
    return function(*takelab.prepared(left, right))


def test_preprocessing():
    assert takelab.tokens("I’m sure it isn't on-line/off") == (
        ["I", "am", "sure", "it", "is", "not", "on", "line", "off"]
    )
    a, _ = takelab.prepared("a cater pillar is not here", "the caterpillar")
    assert a.content == ["caterpillar", "not"]


def test_numbers_tolerate_rounding():
    assert family(takelab.numbers, "up 3.1 to 1,200", "up 3.14") == pytest.approx(
        {"number count": log(4), "number F": 2 / 3, "number subset": 1}
    )
    assert family(takelab.numbers, "7 dogs", "8 dogs")["number F"] == 0


def test_names_and_tickers():
    assert family(takelab.names, "Then Ann met Bob at .IXIC", "So Ann left .DJI") == pytest.approx(
        {"capital count": log(4), "capital F": 2 / 3, "ticker count": log(3), "ticker F": 0}
    )


def test_ngrams():
    found = family(takelab.ngrams, "The dogs chased red cars", "A dog chased red cars")
    assert list(found.values()) == pytest.approx([3 / 4, 2 / 3, 1 / 2, 1, 1, 1])


def test_weighted_overlap_and_lengths():
    dog, the, cat = map(lsa.information, ["dog", "the", "cat"])
    assert the < dog < lsa.information("zzxqy")
    assert family(takelab.weighted_overlap, "the dog", "dog cat") == pytest.approx(
        {
            "weighted word F": 2 * dog / (the + 2 * dog + cat),
            "weighted lemma F": 2 * dog / (2 * dog + cat),
        }
    )
    assert family(takelab.lengths, "the dog", "dog cat") == pytest.approx(
        {"length difference": 1 / 2, "information difference": (cat - the) / (dog + cat)}
    )


def test_greedy_alignment_uses_each_word_once():
    similar = np.array([[0.9, 0.8], [0.7, 0.1]])
    assert takelab.greedy_alignment(similar, np.ones(2), np.ones(2)) == pytest.approx(0.5)
    assert takelab.best_match(similar) == pytest.approx(2 * 0.85 * 0.8 / 1.65)


@pytest.mark.parametrize("words", [("dog", "cat"), ("guitar", "violin"), ("onion", "truck")])
def test_wordnet_similarities_match_nltk(words):
    first, second = (wordnet.wordnet().synsets(word) for word in words)
    pairs = [(a, b) for a in first for b in second if a.pos() == b.pos() == "n"]
    path = max(a.path_similarity(b) for a, b in pairs)
    lin = max(a.lin_similarity(b, wordnet.concept_counts()) for a, b in pairs)
    assert wordnet.similarities(*words) == pytest.approx((path, lin))
    found = family(takelab.wordnet_matches, *words)
    assert list(found.values()) == pytest.approx([path, lin, path, lin])


@pytest.mark.parametrize("function", [takelab.lsa_cosines, takelab.corpus_matches])
def test_vectors_put_related_words_nearer(function):
    same, near, far = (
        np.array(list(family(function, "wheat", other).values()))
        for other in ("wheat", "barley", "violin")
    )
    assert same == pytest.approx(1, abs=1e-5)
    assert (near > far + 0.1).all()


@pytest.mark.parametrize(
    "pair", [("happy", "glad"), ("chair", "eat"), ("it is", "the"), ("?!", "zzxqy"), ("狗", "1.")]
)
def test_every_feature_is_finite_and_symmetric(pair):
    found = takelab.describe(*pair)
    assert len(found) == 28 and np.isfinite(list(found.values())).all()
    assert takelab.describe(*pair[::-1]) == pytest.approx(found, abs=1e-6)


def test_any_function_of_a_pair_gives_features():
    def sizes(left, right):
        return {"left": len(left), "right": len(right)}

    def equal(left, right):
        return left == right

    def undefined(left, right):
        return np.nan

    assert features.extract(custom.register(sizes), ["a"], ["bcd"]).tolist() == [[1, 3]]
    assert features.extract(custom.register(equal), ["a", "b"], ["a", "c"]).tolist() == [[1], [0]]
    with pytest.raises(SemattnError, match="not finite"):
        features.extract(custom.register(undefined), ["a"], ["b"])


def test_built_in_features_are_cached(monkeypatch):
    lefts, rights = [f"{n} dogs" for n in range(250)], ["a dog"] * 250
    first = features.extract("takelab", lefts, rights)
    monkeypatch.setitem(features._functions, "takelab", None)
    np.testing.assert_array_equal(features.extract("takelab", lefts, rights), first)
