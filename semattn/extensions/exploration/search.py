"""Search by meaning, in the stored vectors of the texts and their words."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from semattn.errors import SemattnError, check_count
from semattn.extensions.encoders.joint import word_vectors
from semattn.extensions.exploration.contents import Contents, Index, pieces
from semattn.inference import Model, load
from semattn.inference.storage import fingerprint
from semattn.progress import announce
from semattn.text.resources import NEGATIONS
from semattn.text.summaries import is_content, term
from semattn.text.vectors import unit
from semattn.text.words import repaired, split

#: A word matches if its cosine with the query, or with a word of it, reaches this.
MATCH = 0.55
#: The longest text, in characters. A cell of Excel holds only a little more.
MAX_CHARACTERS = 32_000
#: For a model that makes topics, one that is sensitive to negation and checks its leading hits.
SEARCHERS = {"minilm": "faithful"}
#: How many leading hits are checked. Those that then take their places are too, in a few rounds.
LEADING, ROUNDS = 100, 10
#: How much closer a hit is to the query without its negations, on a scale from -1 for the query
#: itself to 1 for that opposite. It loses the part above this margin.
MARGIN = 0.5


class Hit(NamedTuple):
    row: int  # The first that holds the text, counted from 0.
    copies: int
    score: float
    spans: list[tuple[str, int]]


def build_index(
    model: Model,
    texts: Sequence[str],
    words: Sequence[Sequence[str]],
    centre: np.ndarray | None = None,
) -> Index:
    """Vectors are kept in half precision, which halves the saved file."""
    vectors = unit(model.encode_document(texts))
    own = word_vectors(words, model.encode_document)
    if not vectors.shape[1]:
        raise SemattnError("This model has no encoder, so it gives texts no vectors.")
    if centre is None:  # Vectors that were trained under a pair head are anisotropic.
        centre = vectors.mean(axis=0) * (not model.is_cosine and len(texts) > 1)
    table = np.array(list(own.values()), np.float32).reshape(len(own), len(centre))
    halves = [unit(each - centre).astype(np.float16) for each in (vectors, table)]
    return Index(halves[0], list(own), halves[1], centre)


def encode(model: Model, index: Index, texts: Sequence[str]) -> np.ndarray:
    return unit(unit(model.encode_document(texts)) - index.centre)


def load_encoder(name: str, device: str, int8: bool = False) -> Any:
    if not hasattr(model := load(name, device, int8=int8), "encode"):
        raise SemattnError(
            f"{name} is a reranker, which gives a single text no vector. Use a sentence encoder."
        )
    return model


def own_model(
    contents: Contents, index: Index, device: str, name: str | None = None
) -> tuple[Model, Index]:
    """The model that made the topics, or the one named, and an index of that model's vectors."""
    model = load_encoder(name := name or contents.model, device)
    if fingerprint(name) != contents.weights:
        announce(f"The topics were made with other weights than {name}'s. Encoding their texts.")
        index = build_index(model, contents.texts, [index.words])
    return model, index


def check_query(query: object, top: object) -> None:
    if not isinstance(query, str) or not 0 < len(query.strip()) <= MAX_CHARACTERS:
        raise SemattnError(f"The query needs from 1 to {MAX_CHARACTERS:,} characters.")
    check_count("top", top)


def _without_negations(text: str) -> str:
    words = [word.text for word in split(text)]
    kept = [word for word in words if word.lower() not in NEGATIONS]
    return " ".join(kept) if 0 < len(kept) < len(words) else text


class Searcher:
    def __init__(self, contents: Contents, index: Index, device: str) -> None:
        self.model, self.index = own_model(contents, index, device)
        self.contents, self.device = contents, device
        self.vectors = self.index.vectors.astype(np.float32)
        self.row_of = {word: row for row, word in enumerate(index.words)}
        self.first_rows, self.copies = contents.first_rows(), contents.copies()

    def scores(self, query: str) -> np.ndarray:
        """Each text's cosine with the query, less any penalty for contradicting it."""
        asked = unit(unit(self.model.encode_query([query])) - self.index.centre)[0]
        scores: np.ndarray = self.vectors @ asked
        if self.contents.model in SEARCHERS:
            self._demote_contradictions(scores, query)
        return scores

    def search(self, query: str, top: int) -> list[Hit]:
        query = repaired(query)
        terms = sorted({term(word.text) for word in split(query) if is_content(word.text)})
        scores, queries = self.scores(query), encode(self.model, self.index, [query, *terms])
        best = np.argpartition(-scores, min(top, len(scores)) - 1)[:top]
        return [
            Hit(
                int(self.first_rows[i]),
                int(self.copies[i]),
                float(scores[i].clip(-1, 1)),
                self.highlight(self.contents.texts[i], queries),
            )
            for i in sorted(best, key=lambda i: (-scores[i], i))
        ]

    @cached_property
    def _checker(self) -> Model:
        model = load(SEARCHERS[self.contents.model], self.device)
        model.has_warned = True  # It reads what the first model does.
        return model

    def _demote_contradictions(self, scores: np.ndarray, query: str) -> None:
        """The topic encoder puts "Easy to use" close to "not easy to use". The checker does not,
        but finds all negated texts alike, so it only lowers the scores of clear opposites."""
        if (affirmed := _without_negations(query)) == query:
            return
        asked, opposite = unit(self._checker.encode([query, affirmed]))
        towards = (opposite - asked) / max(1 - opposite @ asked, 1e-6)
        is_checked = np.zeros(len(scores), dtype=bool)
        for _ in range(ROUNDS):
            leading = np.argsort(-scores, kind="stable")[:LEADING]
            if not len(new := leading[~is_checked[leading]]):
                break
            vectors = unit(self._checker.encode([self.contents.texts[i] for i in new]))
            scores[new] -= (vectors @ towards - MARGIN).clip(min=0)
            is_checked[new] = True

    def highlight(self, text: str, probes: np.ndarray) -> list[tuple[str, int]]:
        """Mark the words that match, or else the one that comes closest."""
        words = [word for word in split(text) if term(word.text) in self.row_of]
        own = self.index.word_vectors[[self.row_of[term(word.text)] for word in words]]
        closeness = (own @ probes.T).max(axis=1)
        least = min(MATCH, closeness.max(initial=-1))
        marks = [(w.start, w.end) for w, c in zip(words, closeness, strict=True) if c >= least]
        return pieces(text, marks)
