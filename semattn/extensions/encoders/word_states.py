"""What one pass of an encoder tells of each word of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from semattn.text.words import Word


def at_depths[T](layers: Sequence[T], depths: Sequence[float]) -> list[T]:
    """A depth of 0 is the embeddings, and 1 is the last layer."""
    return [layers[round(depth * (len(layers) - 1))] for depth in depths]


class Tokens(NamedTuple):
    """Where each token of a model's input comes from."""

    #: 0 for the left text, 1 for the right one, and -1 for a prompt or a special token.
    sides: np.ndarray
    #: [tokens, 2]: its range of characters in that text.
    spans: np.ndarray

    def owners(self, side: int, parts: Sequence[Word]) -> np.ndarray:
        """For each token of one side, the word or sentence that holds its middle."""
        middles = self.spans[self.sides == side].sum(axis=1) // 2
        return np.searchsorted([part.end for part in parts[:-1]], middles, side="right")


@dataclass(frozen=True, eq=False)
class WordStates:
    text: str
    words: list[Word]
    #: [words, size]: each word's part of the text's vector, when that is scaled to norm 1.
    shares: np.ndarray
    #: For each depth that was asked for, [words, size]: the mean state of each word's tokens.
    layers: list[np.ndarray]
    #: [words]: how many tokens each word has.
    tokens: np.ndarray

    @cached_property
    def vector(self) -> np.ndarray:
        total: np.ndarray = self.shares.sum(axis=0)
        return total

    @classmethod
    def of_tokens(
        cls,
        text: str,
        words: list[Word],
        owners: Sequence[int],
        terms: np.ndarray,
        layers: Sequence[np.ndarray],
    ) -> Self:
        """`owners` has each token's word, and `terms` what each token adds to the vector."""
        tokens, order = np.bincount(owners, minlength=len(words)), np.argsort(owners, kind="stable")
        firsts = tokens.cumsum() - tokens

        def summed(values: np.ndarray, divisors: np.ndarray) -> np.ndarray:
            """Most words have one token, so this is far quicker than `np.add.at`."""
            sums: np.ndarray = values[order.take(firsts, mode="clip")]
            sums[tokens == 0] = 0
            for n in range(1, tokens.max()):
                sums[tokens > n] += values[order[firsts[tokens > n] + n]]
            sums /= divisors
            return sums

        shares = summed(terms, np.linalg.norm(terms.sum(axis=0)).clip(min=1e-12))
        counts = tokens.clip(min=1)[:, None].astype(np.float32)
        return cls(text, words, shares, [summed(layer, counts) for layer in layers], tokens)
