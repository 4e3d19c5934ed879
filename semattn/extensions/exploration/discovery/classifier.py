"""Coding texts as their user has coded others."""

import numpy as np

from semattn.extensions.encoders.joint import Encoder
from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.discovery.segments import Segments, encode_names
from semattn.extensions.exploration.discovery.terms import uses
from semattn.extensions.inputs.columns import listed
from semattn.progress import progress, warn

#: A segment of a text matches a topic by its cosine with the topic's name and description, plus
#: this if it uses the name.
NAMED = 0.3
#: How much that match adds to a learned score.
PRIOR = 0.3
#: The folds of the cross-validation. A code with fewer examples than folds has no F1.
FOLDS = 5
#: A text gets no code if its best score is below that of all but this share of the examples.
OUTLIERS = 0.01


class Classifier:
    """It learns from the `examples` of some contents."""

    def __init__(self, contents: Contents, encode: Encoder) -> None:
        self.topics, self.encode = contents.topics, encode
        self.names, self.name_stems = encode_names(self.topics, encode)
        examples = sorted((contents.examples or {}).items())
        self.examples = {text: own for text, own in examples if any(own)}
        self._learn()

    def _matches(self, segments: Segments) -> np.ndarray:
        return np.asarray(
            segments.vectors @ self.names.T + NAMED * uses(segments.stems, self.name_stems)
        )

    def _learn(self) -> None:
        """A ridge regression for each code, on a text's vector and the TF-IDF of its stems. Each
        name counts as one more example. The threshold keeps the mean number of codes."""
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import Ridge

        texts, numbers = [*self.examples], [topic.number for topic in self.topics]
        segments = Segments.of(texts, self.encode(texts), self.encode)
        self.truth = np.array([np.isin(numbers, own) for own in self.examples.values()])
        words = [segments.stems[i] for i in segments.starts] + self.name_stems
        self.tf_idf = TfidfVectorizer(analyzer=sorted, max_features=2000).fit([*words, {""}])
        vectors = np.vstack([segments.vectors[segments.starts], self.names])
        X = np.hstack([vectors, self.tf_idf.transform(words).toarray()], dtype=np.float32)
        Y = np.vstack([self.truth, np.eye(len(numbers))], dtype=np.float32)
        folds = np.random.default_rng(0).permutation(len(texts)) % FOLDS
        held_out = np.zeros(self.truth.shape)
        for fold in progress(range(FOLDS + 1), "Learning"):  # The last round leaves nothing out.
            kept = np.append(folds != fold, [True] * len(numbers))
            self.ridge = Ridge().fit(X[kept], Y[kept])
            held_out[folds == fold] = self._scores(segments)[folds == fold]
        further = np.sort(np.sort(held_out)[:, :-1], axis=None)[::-1]
        self.threshold = np.append(np.inf, further)[self.truth.sum() - len(texts)]
        self.least = np.quantile(held_out.max(axis=1), OUTLIERS)
        self.predicted = self._chosen(held_out)

    def _scores(self, segments: Segments) -> np.ndarray:
        weights = np.atleast_2d(self.ridge.coef_).T
        dense, sparse = np.split(weights, [self.names.shape[1]])
        learned = segments.vectors @ dense + self.tf_idf.transform(segments.stems) @ sparse
        return segments.best(learned + self.ridge.intercept_ + PRIOR * self._matches(segments))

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

    def choose(self, segments: Segments) -> tuple[np.ndarray, np.ndarray]:
        """Two of [texts, topics]: the scores, and which codes are given."""
        scores = self._scores(segments)
        return scores, self._chosen(scores)
