"""Which of the existing topics a text belongs to, if any, and which others it mentions."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain

import numpy as np
from scipy import sparse

from semattn.extensions.exploration.contents import Contents, Index
from semattn.extensions.exploration.discovery.terms import NEGATORS, Term, read
from semattn.progress import progress
from semattn.text.vectors import unit

#: A text's closeness to a topic is its mean cosine with this many of the topic's nearest texts.
NEIGHBOURS = 3
#: A new text fits no topic if it is less close than all but this share of the present ones.
OUTLIERS = 0.05
#: A clause mentions a topic if their cosine reaches `LEAST`, and exceeds that with
#: its text's own topic by `MARGIN`.
LEAST, MARGIN = 0.4, 0.3
_CLAUSES = re.compile(
    r"[.!?;:]+(?:\s+|$)|,(?!\d)|[\n。！？，；]|\s(?:and|but|although|however|pero|aber|mais|[-&+])\s"
)
type Terms = list[list[Term]]
#: A text, a topic that a part of it points to, and that part's cosine with each topic.
type Signs = Iterator[tuple[int, int, np.ndarray]]


@dataclass
class Assigner:
    """Compares texts with the members of the topics in `contents`."""

    contents: Contents
    index: Index

    def closeness(self, vectors: np.ndarray, present: bool = False) -> np.ndarray:
        """[texts, topics]. Texts that are `present` among the members leave themselves out."""
        found = np.zeros((len(vectors), len(self.contents.topics)), np.float32)
        for n, topic in enumerate(progress(self.contents.topics, "Matching")):
            own = self.index.vectors[topic.members].astype(np.float32)
            for start in range(0, len(vectors) if topic.members else 0, 2000):
                cosines = vectors[start : start + 2000].astype(np.float32) @ own.T
                cosines[(cosines > 0.998) & present] = 0
                found[start : start + 2000, n] = np.sort(cosines)[:, -NEIGHBOURS:].mean(axis=1)
        return found

    def least(self) -> float:
        placed = sorted({i for topic in self.contents.topics for i in topic.members})
        sample = self.index.vectors[placed[:: 1 + len(placed) // 2000]]
        return float(np.quantile(self.closeness(sample, present=True).max(axis=1), OUTLIERS))

    def clusters(self, vectors: np.ndarray) -> np.ndarray:
        """Each text's cluster, or 0."""
        closeness = self.closeness(vectors)
        numbers = np.array([topic.number for topic in self.contents.topics])
        return np.where(closeness.max(axis=1) >= self.least(), numbers[closeness.argmax(axis=1)], 0)

    def others(self, contents: Contents, index: Index, terms: Terms) -> list[list[int]]:
        """For each row of `contents`, the topics that it mentions besides its cluster."""
        topics = self.contents.topics
        place = {topic.number: n for n, topic in enumerate(topics)}
        first = {i: place[n] for i, n in zip(contents.rows, contents.clusters, strict=True) if n}
        found: dict[int, dict[int, float]] = {i: {} for i in first}
        known = terms if contents is self.contents else read(self.contents.texts)
        for i, other, cosines in self._by_clause(contents, index, terms, known):
            if i in first and cosines[other] >= max(LEAST, cosines[first[i]] + MARGIN):
                found[i][other] = max(cosines[other], found[i].get(other, 0))
        ranked = {i: sorted(own, key=own.__getitem__, reverse=True) for i, own in found.items()}
        return [[topics[n].number for n in ranked.get(i, ())] for i in contents.rows]

    def _by_clause(self, contents: Contents, index: Index, terms: Terms, known: Terms) -> Signs:
        """A clause, like a topic, is the sum of its words' vectors, less the mean word's. On
        labelled answers that did about as well as encoding every clause."""
        counts = _word_counts(known, self.index)
        mean = counts.sum(axis=0) @ self.index.word_vectors / max(counts.sum(), 1)
        texts = unit(counts @ (self.index.word_vectors - mean))
        middles = unit(np.array([texts[t.members].sum(axis=0) for t in self.contents.topics]))
        parts: dict[tuple[int, int], list[Term]] = defaultdict(list)
        for i, text in enumerate(contents.texts):
            ends = [found.end() for found in _CLAUSES.finditer(text)]
            for term in terms[i]:
                parts[i, bisect(ends, term.word.start)].append(term)
        sizes, words = Counter(i for i, _ in parts), index.word_vectors - mean
        for some in batched((key for key in parts if sizes[key[0]] > 1), 5000):
            cosines = unit(_word_counts([parts[key] for key in some], index) @ words) @ middles.T
            for (i, _), own in zip(some, cosines, strict=True):
                yield i, int(own.argmax()), own


def _word_counts(texts: Sequence[Sequence[Term]], index: Index) -> sparse.csr_array:
    """[texts, words of the index]. A negation is no subject, and is left out."""
    column = {word: n for n, word in enumerate(index.words) if word not in NEGATORS}
    used = [[column[t.shown] for t in own if t.stem and t.shown in column] for own in texts]
    starts = np.cumsum([0, *map(len, used)])
    cells = np.ones(starts[-1], np.float32), np.fromiter(chain(*used), int), starts
    return sparse.csr_array(cells, shape=(len(texts), len(index.words)))


def clauses(text: str) -> list[str]:
    """None, if the text is all one clause. The items of a list count as clauses."""
    parts = [part.strip() for part in _CLAUSES.split(text) if any(map(str.isalpha, part))]
    return parts[:32] if parts[1:] else []


def with_clauses(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Each text followed by its clauses, and where each text stands in that list."""
    own = [[text, *clauses(text)] for text in texts]
    return [*chain(*own)], np.cumsum([0, *map(len, own)])[:-1]
