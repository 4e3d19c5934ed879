"""From strings to the arrays that an encoder takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from semattn.models.batch import Texts
from semattn.models.forest import Forest
from semattn.models.gru import Chains
from semattn.text.parsing import Word, parse, postorder, tokenize
from semattn.text.vectors import Vectors

# A sweep reads the same few splits again for every run.
_parse = lru_cache(maxsize=4)(parse)


@dataclass
class Reading:
    texts: Texts
    words: list[list[Word]]
    #: For each text, the word that each of the encoder's tokens belongs to.
    word_of_token: list[Sequence[int]]

    def per_word(self, row: int, values: np.ndarray) -> np.ndarray:
        """Sum the values of a text's tokens into its words. Values for padding are dropped."""
        owners = np.asarray(self.word_of_token[row])
        sums = np.zeros((len(self.words[row]), *values.shape[1:]), dtype=values.dtype)
        np.add.at(sums, owners, values[: len(owners)])
        return sums


class Reader(Protocol):
    def read(self, texts: Sequence[str], share: bool = True) -> Reading:
        """With `share` off, token i of a batch has input row i to itself, for its own gradient."""


@dataclass
class TreeReader:
    vectors: Vectors
    rows_in_postorder: bool = False

    def read(self, texts: Sequence[str], share: bool = True) -> Reading:
        parses = _parse(tuple(texts))
        heads = [parse.heads for parse in parses]
        known: dict[tuple[str, int], int] = {}
        rows = [
            [
                known.setdefault((w.text, 0 if share else len(known)), len(known))
                for w in parse.words
            ]
            for parse in parses
        ]
        table = self.vectors.lookup([word for word, _ in known])
        reordered = self.rows_in_postorder and share
        return Reading(
            Forest(rows, heads, table, reordered),
            [parse.words for parse in parses],
            [postorder(tree) if reordered else range(len(tree)) for tree in heads],
        )


class ChainReader:
    """Lower-case words as rows of an embedding table. Row 0 stands for every unknown word."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.row = {word: row for row, word in enumerate(vocabulary, 1)}

    def read(self, texts: Sequence[str], share: bool = True) -> Reading:
        words = [tokenize(text) for text in texts]
        ids = [[self.row.get(word.text.lower(), 0) for word in text] for text in words]
        return Reading(Chains(ids, share), words, [range(len(text)) for text in words])
