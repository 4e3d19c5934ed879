"""From strings to a transformer's word pieces, and from those back to the user's words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import batched, pairwise
from typing import Any

from semattn.characters import UNSPACED
from semattn.models.readers import Reading
from semattn.models.transformer import Markers, Pieces
from semattn.text.parsing import Word, tokenize


def align(text: str, spans: Sequence[tuple[int, int]]) -> tuple[list[Word], list[int]]:
    """A text's words, and the word that holds the middle of each piece. In a script that marks
    no words, the pieces stand for them."""
    words = []
    for word in tokenize(text):
        if re.search(UNSPACED, word.text):
            inside = (end for _, end in spans if word.start < end < word.end)
            cuts = sorted({word.start, *inside, word.end})
            words += [Word(text[start:end], start, end) for start, end in pairwise(cuts)]
        else:
            words.append(word)
    ends = [word.end for word in words[:-1]]
    return words, [bisect_right(ends, (start + end) // 2) for start, end in spans]


def _tokenized(tokenizer: Any, texts: Sequence[str]) -> Iterator[Any]:
    """A few thousand at a time, because the tokenizer's own results are bulky."""
    for some in batched(texts, 4096):
        yield from tokenizer.encode_batch(some, add_special_tokens=False)


class PieceReading(Reading):
    """Finds the words only if they are asked for. Scoring and encoding need none."""

    def __init__(self, pieces: Pieces, typed: Sequence[str], tokenizer: Any) -> None:
        self.texts, self.typed, self.tokenizer = pieces, typed, tokenizer

    @cached_property
    def _aligned(self) -> list[tuple[list[Word], list[int]]]:
        found = zip(self.typed, _tokenized(self.tokenizer, self.typed), strict=True)
        return [align(text, each.offsets or [(0, 0)]) for text, each in found]

    @cached_property
    def words(self) -> list[list[Word]]:  # type: ignore[override]
        return [words for words, _ in self._aligned]

    @cached_property
    def word_of_token(self) -> list[Sequence[int]]:  # type: ignore[override]
        return [owners for _, owners in self._aligned]


class PieceReader:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer, self.unknown = tokenizer.backend_tokenizer, tokenizer.unk_token_id or 0
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        probe = self.tokenizer.encode("a")
        first = probe.special_tokens_mask.index(0)
        last = len(probe.ids) - probe.special_tokens_mask[::-1].index(0)
        self.markers = Markers(probe.ids[:first], probe.ids[last:])

    def read(self, texts: Sequence[str], share: bool = True) -> Reading:
        # A text of nothing but invisible characters has no pieces, and counts as an unknown word.
        ids = [each.ids or [self.unknown] for each in _tokenized(self.tokenizer, texts)]
        return PieceReading(Pieces(ids, self.markers), texts, self.tokenizer)
