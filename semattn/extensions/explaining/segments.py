"""A text, cut into the parts that are explained."""

from typing import NamedTuple

import numpy as np

from semattn.text.words import Word, split_sentences


class Segmented(NamedTuple):
    """A text, cut into parts: its words or its sentences."""

    text: str
    words: list[Word]
    parts: list[Word]
    #: The index of each part's first word.
    firsts: list[int]
    #: For each word, whether the model reads it. Truncation leaves the others unread.
    words_read: np.ndarray

    @property
    def read(self) -> np.ndarray:
        """For each part, whether the model reads any of it."""
        return self.summed(self.words_read.astype(int)) > 0

    def summed(self, values: np.ndarray) -> np.ndarray:
        """From a row for each word to a row for each part."""
        return values if len(values) == len(self.firsts) else np.add.reduceat(values, self.firsts)


def segmented(text: str, words: list[Word], by: str, read: tuple[int, int]) -> Segmented:
    words_read = np.array([word.end > read[0] and word.start < read[1] for word in words])
    if not words_read.any():  # The tokenizer drops all its characters, but it is still scored.
        words_read[:] = True
    if by == "word":
        return Segmented(text, words, words, list(range(len(words))), words_read)
    firsts = split_sentences(text, words)
    lasts = [first - 1 for first in [*firsts[1:], len(words)]]
    places = [(words[i].start, words[j].end) for i, j in zip(firsts, lasts, strict=True)]
    sentences = [Word(text[start:end], start, end) for start, end in places]
    return Segmented(text, words, sentences, firsts, words_read)
