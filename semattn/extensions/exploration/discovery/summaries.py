"""The three words that summarise each text."""

from collections.abc import Sequence

import numpy as np

from semattn.extensions.encoders.joint import by_sum
from semattn.extensions.explaining.scorer import VectorScorer
from semattn.extensions.exploration.contents import Index, Span
from semattn.extensions.exploration.discovery.terms import Term
from semattn.inference import Model
from semattn.progress import progress
from semattn.text.summaries import best_places


def content_words(terms: Sequence[Sequence[Term]]) -> list[list[str]]:
    """Each text's words, with a blank for any that no summary may hold."""
    return [[t.word.text if t.stem or t.shown.isdecimal() else "" for t in own] for own in terms]


def summary_spans(
    model: Model, texts: Sequence[str], terms: Sequence[Sequence[Term]], index: Index
) -> list[list[Span]]:
    """A transformer's words are chosen by their summed vectors. To encode rival summaries too, as
    `summarize` does, would take three times as long."""
    if not isinstance(model, VectorScorer):
        return [
            [seen.words[i][1:] for i in best_places([w.text for w in seen.words], seen.weights, 3)]
            for seen in model.attend(texts)
        ]
    own = dict(zip(index.words, index.word_vectors.astype(np.float32), strict=True))
    each = zip(terms, content_words(terms), index.vectors, strict=True)
    return [
        [found[i].word[1:] for i in by_sum(words, vector.astype(np.float32), own, 3)[0]]
        for found, words, vector in progress(each, "Summaries", len(texts))
    ]
