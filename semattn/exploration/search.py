"""Search by meaning. Only the query is encoded: the texts and their words have their vectors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semattn.errors import SemattnError
from semattn.exploration.contents import Contents, Index, pieces
from semattn.text.joint import word_vectors
from semattn.text.parsing import tokenize
from semattn.text.summaries import is_content, term
from semattn.text.vectors import unit

if TYPE_CHECKING:
    from semattn.inference import Model

#: A word matches if its cosine with the query, or with a word of it, reaches this.
MATCH = 0.55


class Hit(NamedTuple):
    row: int  # The first that holds the text, counted from 0.
    copies: int
    score: float
    spans: list[tuple[str, int]]


def build_index(model: "Model", texts: Sequence[str], words: Sequence[Sequence[str]]) -> Index:
    """Vectors are kept in half precision, which halves the saved file."""
    vectors, own = unit(model.encode(texts)), word_vectors(words, model.encode)
    if not vectors.shape[1]:
        raise SemattnError("This model has no encoder, so it gives texts no vectors.")
    # A pair head never taught its vectors to spread out, so they share a large common part.
    centre = vectors.mean(axis=0) * (not model.is_cosine and len(texts) > 1)
    table = np.array(list(own.values()), np.float32).reshape(len(own), len(centre))
    halves = [unit(each - centre).astype(np.float16) for each in (vectors, table)]
    return Index(halves[0], list(own), halves[1], centre)


def encode(model: "Model", index: Index, texts: Sequence[str]) -> np.ndarray:
    return unit(unit(model.encode(texts)) - index.centre)


class Searcher:
    def __init__(self, model: "Model", contents: Contents, index: Index) -> None:
        self.model, self.contents, self.index = model, contents, index
        self.vectors = index.vectors.astype(np.float32)
        self.row_of = {word: row for row, word in enumerate(index.words)}
        self.first_rows, self.copies = contents.first_rows(), contents.copies()

    def search(self, query: str, top: int) -> list[Hit]:
        terms = sorted({term(word.text) for word in tokenize(query) if is_content(word.text)})
        probes = encode(self.model, self.index, [query, *terms])
        scores = self.vectors @ probes[0]
        best = np.argpartition(-scores, min(top, len(scores)) - 1)[:top]
        return [
            Hit(
                int(self.first_rows[i]),
                int(self.copies[i]),
                float(scores[i].clip(-1, 1)),
                self.highlight(self.contents.texts[i], probes),
            )
            for i in sorted(best, key=lambda i: (-scores[i], i))
        ]

    def highlight(self, text: str, probes: np.ndarray) -> list[tuple[str, int]]:
        """Mark the words that match, or else the one that comes closest."""
        words = [word for word in tokenize(text) if term(word.text) in self.row_of]
        own = self.index.word_vectors[[self.row_of[term(word.text)] for word in words]]
        closeness = (own @ probes.T).max(axis=1)
        least = min(MATCH, closeness.max(initial=-1))
        marks = [(w.start, w.end) for w, c in zip(words, closeness, strict=True) if c >= least]
        return pieces(text, marks)
