"""The functions and classes that the notebooks define."""

from math import log

import pytest

from tests.notebook.pages import page


def test_attention_decides_what_lda_sees():
    topics = page("04")

    def top(weights):
        return topics.lda_topics([topics.attention_counts(["a", "b"], weights)] * 5, 1, 1, 0)

    assert topics.attention_counts(["a", "b", "a"], [1, 2, 3]) == {"a": 2, "b": 1}
    assert (top([0.9, 0.1]), top([0.1, 0.9])) == ([["a"]], [["b"]])


def test_coherence_and_diversity_by_hand():
    topics = page("04")
    reference = [{"a", "b", "d"}, {"a", "b"}, {"c", "d"}, {"b"}]
    found = [topics.coherence_of([topic], reference) for topic in ("ab", "ac", "ad")]
    assert found == pytest.approx([log(4 / 3) / log(2), -1, 0])
    assert topics.diversity_of(["ab", "bc"]) == 0.75
