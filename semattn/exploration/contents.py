"""All that an exploration holds, as plain values. It needs no model to be shown or saved."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

type Span = tuple[int, int]


@dataclass
class Topic:
    label: str
    #: How many rows it holds, with repeats.
    size: int
    keywords: list[str]
    #: Its texts, as places in `Contents.texts`, the most typical first.
    members: list[int]
    #: Its circle on the map: x, y and radius.
    circle: list[float]


@dataclass
class Contents:
    #: The model's name or folder, and a hash of its weights.
    model: str
    weights: str
    #: The distinct texts, sorted, and where the words of each one's summary lie in it.
    texts: list[str]
    marks: list[list[Span]]
    #: For each row of the input, its place in `texts`, or -1 for a blank.
    rows: list[int]
    #: The largest first. Cluster n is `topics[n - 1]`.
    topics: list[Topic]
    #: The file that it came from, without its folder, and the column of texts.
    title: str
    column: str

    def copies(self) -> np.ndarray:
        """How many rows hold each text."""
        return np.bincount([place for place in self.rows if place >= 0])

    def first_rows(self) -> np.ndarray:
        places, first = np.unique(self.rows, return_index=True)
        return first[places >= 0]


@dataclass
class Index:
    """What search needs: a vector for each text, and one for each word that the texts use."""

    vectors: np.ndarray
    words: list[str]
    word_vectors: np.ndarray
    #: What is taken from every unit vector before two are compared.
    centre: np.ndarray


def pieces(text: str, marks: Iterable[Span]) -> list[tuple[str, int]]:
    """The whole text, as typed, in pieces that are plain (0) and marked (1) by turns."""
    cuts = [0, *(end for span in marks for end in span), len(text)]
    return [(text[cuts[i] : cuts[i + 1]], i % 2) for i in range(len(cuts) - 1)]
