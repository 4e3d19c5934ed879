"""The measures and the texts of notebook 14."""

import numpy as np
import pytest

import semattn
from semattn.extensions.explaining.scorer import RIGHT
from semattn.extensions.study.datasets import explanation_corpora
from semattn.extensions.study.experiments import explanations
from semattn.study.datasets import letters
from tests.extensions.encoders.test_library import reranker, their_score


def test_the_replacement_test_replaces_the_documents_top_words(bert_folder):
    theirs, query, document = reranker(bert_folder), "a man", "the dog eats a cat , a man runs not"
    pairs = semattn.load(theirs).perturbed([document], [query], corpus=["sings"], side=RIGHT)
    found = explanations.replacement_falls(pairs, [np.array([-9, 5, 1, 0, 3, 0, 0, 0, 0, 0])])
    one = document.replace("dog", "sings")
    altered = [one, one, one.replace("cat", "sings")]
    expected = [
        their_score(theirs, query, document) - their_score(theirs, query, t) for t in altered
    ]
    np.testing.assert_allclose(found, [expected], atol=1e-6)


@pytest.mark.corpus
def test_no_test_text_is_a_development_text_or_one_that_an_explainer_learns_from():
    learned = explanation_corpora.unlabelled(14_400) + explanation_corpora.informal(9600)
    for texts in "passages", "short":
        dev, test = (explanation_corpora.matching_pairs(texts, s)[:60] for s in ("dev", "test"))
        seen = {letters(text) for text in [*learned, *(pair.document for pair in dev)]}
        assert not seen & {letters(pair.document) for pair in test}
        assert all(pair.query != pair.wrong_query for pair in test)
