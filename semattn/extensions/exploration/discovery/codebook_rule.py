"""Coding with a codebook alone, by Rocchio's pseudo-relevance feedback.

A code's name is a poor likeness of the answers that belong to it. So its vector is moved towards
the answers that are nearest to it, and an answer is compared with the result. The constants were
chosen on the development surveys of `study/datasets/short_codebooks.py`.
"""

from collections.abc import Sequence

import numpy as np

from semattn.extensions.encoders.joint import Encoder
from semattn.extensions.exploration.contents import Contents, Index
from semattn.extensions.exploration.discovery.segments import Segments, encode_names
from semattn.extensions.exploration.discovery.terms import read, stems, uses
from semattn.text.vectors import unit

#: This share of the answers' mean vector is taken from every vector. It stands for the survey's
#: subject, which would make every answer look like every code.
CENTRING = 0.5
#: A text's score for a code is their cosine, plus this if the text uses the code's name.
NAMED = 0.15
#: An answer pulls its nearest code by as much as its score exceeds `PULL_FROM`. The name keeps a
#: weight of `NAME_WEIGHT`, against 1 for the answers together.
ROUNDS, PULL_FROM, NAME_WEIGHT = 2, 0.1, 0.3
#: A code needs a score of `LEAST`, and `RELATIVE` times the mean score of the answers that pulled
#: it. Each further code of one answer needs `FURTHER`.
LEAST, RELATIVE, FURTHER = 0.3, 0.55, 0.45
#: The most answers that the codes are fitted to.
SAMPLE = 10_000


class CodebookRule:
    """It is fitted to the answers of one exploration, so that later waves are coded alike."""

    def __init__(self, contents: Contents, index: Index, encode: Encoder) -> None:
        said = np.flatnonzero(~np.array(contents.empty))
        said = said[:: 1 + len(said) // SAMPLE]
        vectors = index.vectors[said].astype(np.float32)
        self.centre = CENTRING * vectors.sum(axis=0) / max(len(said), 1)
        answers = unit(vectors - self.centre)

        names, self.name_stems = encode_names(contents.topics, encode)
        self.prototypes = names = unit(names - self.centre)
        answer_stems = stems(read([contents.texts[i] for i in said]))
        for _ in range(ROUNDS):
            scores = self._scores(answers, answer_stems)
            pulls = _is_best(scores) * (scores - PULL_FROM).clip(min=0)
            # A few weak matches move a code less than many strong ones do.
            feedback = pulls.T @ answers / pulls.sum(axis=0).clip(min=1)[:, None]
            self.prototypes = unit(NAME_WEIGHT * names + feedback)

        scores = self._scores(answers, answer_stems)
        usual = (pulls * scores).sum(axis=0) / pulls.sum(axis=0).clip(min=1e-9)
        self.thresholds = np.maximum(LEAST, RELATIVE * usual)

    def _scores(self, vectors: np.ndarray, words: Sequence[frozenset[str]]) -> np.ndarray:
        return np.asarray(vectors @ self.prototypes.T + NAMED * uses(words, self.name_stems))

    def choose(self, segments: Segments) -> tuple[np.ndarray, np.ndarray]:
        """Two of [texts, topics]: the scores, and which codes are given. Each segment of a text
        stands for its best code alone."""
        scores = self._scores(unit(segments.vectors - self.centre), segments.stems)
        passed = segments.best(scores * (_is_best(scores) & (scores >= self.thresholds)))
        return passed, (passed > 0) & (_is_best(passed) | (passed >= FURTHER))


def _is_best(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores == scores.max(axis=1, keepdims=True))
