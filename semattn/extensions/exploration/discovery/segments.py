"""A text is scored whole and by its clauses, so that it can get a code for each subject."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semattn.extensions.encoders.joint import Encoder
from semattn.extensions.exploration.contents import Topic
from semattn.extensions.exploration.discovery.assigning import with_clauses
from semattn.extensions.exploration.discovery.terms import read, stems


@dataclass
class Segments:
    """Some texts, each followed by its clauses."""

    vectors: np.ndarray
    stems: list[frozenset[str]]
    #: Where each text stands among the segments.
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], vectors: np.ndarray, encode: Encoder) -> "Segments":
        segments, starts = with_clauses(texts)
        table = encode(np.delete(np.array(segments, dtype=object), starts).tolist())
        table = np.insert(table, starts - np.arange(len(texts)), vectors, axis=0)
        return cls(table, stems(read(segments)), starts)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """From [segments, topics] to [texts, topics]."""
        return np.maximum.reduceat(scores, self.starts)


def encode_names(
    topics: Sequence[Topic], encode: Encoder
) -> tuple[np.ndarray, list[frozenset[str]]]:
    """The vector of each topic's name with its description, and the stems of its name."""
    about = [(topic.label, topic.added.get("description", "")) for topic in topics]
    vectors = encode([": ".join(filter(None, each)) for each in about])
    return vectors, stems(read([topic.label for topic in topics]))
