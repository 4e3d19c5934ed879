"""Coding texts with their user's own topics: by the topics' names, or as the user coded others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from semattn.exploration.contents import Contents
from semattn.exploration.discovery.assigning import with_clauses
from semattn.exploration.discovery.terms import read, stems, uses
from semattn.inputs.columns import listed
from semattn.progress import progress, warn
from semattn.text.joint import Encoder

#: A part of a text matches a topic by its cosine with the topic's name and description, plus this
#: if it uses the name. With no examples, the best match counts if it reaches `LEAST_MATCH`.
NAMED, LEAST_MATCH = 0.3, 0.45
#: How much that match adds to a learned score.
PRIOR = 0.3
#: The folds of the cross-validation. A code with fewer examples than folds has no F1.
FOLDS = 5
#: A text gets no code if its best score is below that of all but this share of the examples.
OUTLIERS = 0.01


@dataclass
class Segments:
    """Some texts, each followed by its clauses."""

    vectors: np.ndarray
    stems: list[frozenset[str]]
    #: Where each text stands among the parts.
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], vectors: np.ndarray, encode: Encoder) -> "Segments":
        parts, starts = with_clauses(texts)
        table = encode(np.delete(np.array(parts, dtype=object), starts).tolist())
        table = np.insert(table, starts - np.arange(len(texts)), vectors, axis=0)
        return cls(table, stems(read(parts)), starts)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """From [parts, topics] to [texts, topics]."""
        return np.maximum.reduceat(scores, self.starts)


class Classifier:
    """It learns from the `examples` of some contents, if they have any."""

    def __init__(self, contents: Contents, encode: Encoder) -> None:
        self.topics, self.encode = contents.topics, encode
        about = [(topic.label, topic.added.get("description", "")) for topic in self.topics]
        self.names = encode([": ".join(filter(None, each)) for each in about])
        self.name_stems = stems(read([label for label, _ in about]))
        self.examples = {t: own for t, own in sorted((contents.examples or {}).items()) if any(own)}
        if self.examples:
            self._learn()

    def _matches(self, parts: Segments) -> np.ndarray:
        return np.asarray(parts.vectors @ self.names.T + NAMED * uses(parts.stems, self.name_stems))

    def _learn(self) -> None:
        """A ridge regression for each code, on a text's vector and the TF-IDF of its stems. Each
        name counts as one more example. The threshold keeps the mean number of codes."""
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import Ridge

        texts, numbers = [*self.examples], [topic.number for topic in self.topics]
        parts = Segments.of(texts, self.encode(texts), self.encode)
        self.truth = np.array([np.isin(numbers, own) for own in self.examples.values()])
        words = [parts.stems[i] for i in parts.starts] + self.name_stems
        self.tf_idf = TfidfVectorizer(analyzer=sorted, max_features=2000).fit([*words, {""}])
        vectors = np.vstack([parts.vectors[parts.starts], self.names])
        X = np.hstack([vectors, self.tf_idf.transform(words).toarray()], dtype=np.float32)
        Y = np.vstack([self.truth, np.eye(len(numbers))], dtype=np.float32)
        folds = np.random.default_rng(0).permutation(len(texts)) % FOLDS
        held_out = np.zeros(self.truth.shape)
        for fold in progress(range(FOLDS + 1), "Learning"):  # The last round leaves nothing out.
            kept = np.append(folds != fold, [True] * len(numbers))
            self.ridge = Ridge().fit(X[kept], Y[kept])
            held_out[folds == fold] = self._scores(parts)[folds == fold]
        further = np.sort(np.sort(held_out)[:, :-1], axis=None)[::-1]
        self.threshold = np.append(np.inf, further)[self.truth.sum() - len(texts)]
        self.least = np.quantile(held_out.max(axis=1), OUTLIERS)
        self.predicted = self._chosen(held_out)

    def _scores(self, parts: Segments) -> np.ndarray:
        weights = np.atleast_2d(self.ridge.coef_).T
        dense, sparse = np.split(weights, [self.names.shape[1]])
        learned = parts.vectors @ dense + self.tf_idf.transform(parts.stems) @ sparse
        return parts.best(learned + self.ridge.intercept_ + PRIOR * self._matches(parts))

    def _chosen(self, scores: np.ndarray) -> np.ndarray:
        best = scores.max(axis=1, keepdims=True)
        return np.asarray(((scores == best) | (scores >= self.threshold)) & (best >= self.least))

    def set_f1(self) -> None:
        """Give each topic its cross-validated F1, and name those that have too few examples."""
        counts = self.truth.sum(axis=0)
        right, found = (self.truth & self.predicted).sum(axis=0), self.predicted.sum(axis=0)
        for n in np.flatnonzero(counts >= FOLDS):
            self.topics[n].f1 = round(float(2 * right[n] / (counts[n] + found[n])), 2)
        if few := [topic.label for topic in self.topics if topic.f1 is None]:
            warn(
                f"Fewer than {FOLDS} different texts are coded {listed(few)}. Those codes are "
                "given mostly by their names, and have no F1. Code more examples, or check them."
            )

    def codes(self, texts: Sequence[str], vectors: np.ndarray) -> list[list[int]]:
        """Each text's topics, the clearest first. An example keeps those that it was given."""
        found = []
        for some in progress([*batched(range(len(texts)), 2000)], "Coding"):
            parts = Segments.of([texts[i] for i in some], vectors[[*some]], self.encode)
            if self.examples:
                chosen = self._chosen(scores := self._scores(parts))
            else:
                matches = self._matches(parts)
                best = matches == matches.max(axis=1, keepdims=True)
                scores, chosen = parts.best(matches), parts.best(best & (matches >= LEAST_MATCH))
            for own, order in zip(chosen, np.argsort(-scores, kind="stable"), strict=True):
                found.append([self.topics[n].number for n in order if own[n]])
        return [self.examples.get(text, own) for text, own in zip(texts, found, strict=True)]
