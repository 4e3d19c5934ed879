"""From strings to a transformer's subword tokens, and from those back to the user's words."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, pairwise
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Regex, models, normalizers, pre_tokenizers

from semattn.extensions.encoders import emoji
from semattn.text.words import UNSPACED, Word, split

#: The most subword tokens that our models read together. A longer text is read in windows.
WINDOW = 126
_UNSPACED = re.compile(UNSPACED)
_NOT_LATIN = re.compile(r"[^\W\d_\0-\u024f\u1e00-\u1eff]")


class Markers(NamedTuple):
    """The special tokens around each window of a text, such as [CLS], a prompt and [SEP]."""

    before: Sequence[int]
    after: Sequence[int]


def is_shouted(text: str) -> bool:
    if text.islower():
        return False
    return sum(map(str.isupper, text)) >= max(4, 2 * sum(map(str.islower, text)))


def windows(tokens: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(tokens, -(-len(tokens) // most)) if len(tokens) > most else [tokens]


def joined(text: str, words: list[Word], spans: Iterable[tuple[int, int]]) -> list[Word]:
    """In a script with no spaces, one token may cover several words. Those that get no token of
    their own then make one word with the owner of that token, so that none has a value of 0."""
    ends, spans = [word.end for word in words[:-1]], list(spans)
    owned = {bisect_right(ends, (start + end) // 2) for start, end in spans}
    continued = set[int]()
    for start, end in spans:
        first, last = bisect_right(ends, start), bisect_right(ends, end - 1)
        if _UNSPACED.search(text, start, end) and not owned.issuperset(range(first, last + 1)):
            continued.update(range(first + 1, last + 1))
    firsts = [i for i in range(len(words)) if i not in continued]
    places = ((words[i].start, words[j - 1].end) for i, j in pairwise([*firsts, len(words)]))
    return [Word(text[start:end], start, end) for start, end in places]


def _set_symbols_apart(tokenizer: Any) -> None:
    """WordPiece makes one unknown token of a word that holds any unknown character. So emoji, and
    other symbols that the vocabulary lacks, are cut from the words that they touch."""
    endings = (token[2] for token in tokenizer.get_vocab() if len(token) == 3 and token[:2] == "##")
    known = "".join(sorted(letter for letter in endings if not letter.isascii()))
    symbols = Regex(rf"[\p{{S}}\x{{1F000}}-\x{{1FAFF}}\x{{FE0F}}\x{{20E3}}&&[^ -~{known}]]+")
    steps = [tokenizer.pre_tokenizer, pre_tokenizers.Split(symbols, "isolated")]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])


class WordPieces:
    """A `tokenizers.Tokenizer`, and what we put around it.

    With `name_emoji`, an English vocabulary reads an emoji that it lacks as words.
    """

    def __init__(
        self,
        tokenizer: Any,
        unknown: int,
        prompt: str = "",
        *,
        most: int = 0,
        name_emoji: bool = False,
    ) -> None:
        self.tokenizer, self.unknown, self.prompt = tokenizer, unknown, prompt
        self.name_emoji = name_emoji
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A soft hyphen cannot be seen, but SentencePiece would cut its word in two.
        steps = [normalizers.Replace("\N{SOFT HYPHEN}", ""), tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([step for step in steps if step is not None])
        if isinstance(tokenizer.model, models.WordPiece):
            _set_symbols_apart(tokenizer)
        example = tokenizer.encode(f"{prompt}a")
        own = [i for i, flag in enumerate(example.special_tokens_mask) if not flag]
        self.prompted = sum(example.offsets[i][1] <= len(prompt.rstrip()) for i in own)
        self.specials = Markers(example.ids[: own[self.prompted]], example.ids[own[-1] + 1 :])
        self.window = most - sum(map(len, self.specials)) if most else WINDOW

    def _unshouted(self, text: str) -> str:
        """A tokenizer that heeds case cuts a text in capitals into scraps. Each word gets the case
        in which it has fewer tokens, and every letter keeps its place."""

        def recased(found: re.Match[str]) -> str:
            lower = "".join(letter.lower()[0] for letter in found[0])
            forms = [lower, found[0][0] + lower[1:]][:: 1 if found.start() else -1]
            return min(forms, key=lambda form: len(self.tokenizer.encode(f" {form}")))

        return re.sub(r"[^\W\d_]+", recased, text)

    def _as_read(self, text: str) -> tuple[str, Sequence[int]]:
        """The text that the tokenizer gets, and each of its characters' places in the typed one."""
        text = self._unshouted(text) if is_shouted(text) else text
        if self.name_emoji and not text.isascii() and self.is_latin:
            return emoji.named(text, lambda symbol: self.tokenizer.token_to_id(symbol) is not None)
        return text, range(len(text))

    def _encoded(
        self, texts: Sequence[str], offsets: bool = False
    ) -> Iterator[tuple[Any, Sequence[int]]]:
        """Each text's tokens, with the places of `_as_read`. A few thousand are made at a time,
        because the tokenizer's own results are bulky."""
        encode = self.tokenizer.encode_batch if offsets else self.tokenizer.encode_batch_fast
        for some in batched(texts, 4096):
            read, places = zip(*map(self._as_read, some), strict=True)
            encoded = encode([self.prompt + text for text in read], False, False)
            yield from zip(encoded, places, strict=True)

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """A text of nothing but invisible characters has no tokens, and counts as unknown."""
        return [each.ids[self.prompted :] or [self.unknown] for each, _ in self._encoded(texts)]

    def _places(self, each: Any, places: Sequence[int]) -> np.ndarray:
        """[tokens, 3]: where each token's first, middle and last characters were typed."""
        start, end = np.array(each.offsets[self.prompted :], int).reshape(-1, 2).T
        read = np.stack([start, (start + end) // 2, end - 1], axis=1) - len(self.prompt)
        return np.asarray(places or [0]).take(read, mode="clip")

    def words(self, text: str) -> list[Word]:
        """The words that this vocabulary can tell apart."""
        return self.aligned([text])[0][0] if _UNSPACED.search(text) else split(text)

    def aligned(self, texts: Sequence[str]) -> list[tuple[list[Word], list[int]]]:
        """Each text's words, and the word that holds the middle of each token."""
        found = []
        for text, encoded in zip(texts, self._encoded(texts, offsets=True), strict=True):
            words, (firsts, middles, lasts) = split(text), self._places(*encoded).T
            if _UNSPACED.search(text):
                words = joined(text, words, zip(firsts, lasts + 1, strict=True))
            owners = np.searchsorted([word.end for word in words[:-1]], middles, side="right")
            found.append((words, owners.tolist() or [0]))
        return found

    def is_unknown(self, text: str) -> bool:
        """Whether it has unknown tokens, and no word that the vocabulary can read."""
        if self.name_emoji and not text.isascii() and any(map(str.isalpha, text)):
            text = emoji.removed(text)  # An emoji's name makes no word beside it readable.
        if text.isascii() or self.unknown not in (ids := self.ids([text])[0]):
            return False
        rest = self.tokenizer.decode([i for i in ids if i != self.unknown])
        return not any(map(str.isalnum, _NOT_LATIN.sub("", rest) if self.is_latin else rest))

    def cannot_read(self, text: str) -> bool:
        """A vocabulary that was made for English may hold other alphabets, but not their words."""
        foreign = 2 * len(_NOT_LATIN.findall(text)) > sum(map(str.isalpha, text))
        return self.is_unknown(text) or (foreign and self.is_latin)

    @cached_property
    def is_latin(self) -> bool:
        size = self.tokenizer.get_vocab_size()
        sample = [self.tokenizer.decode([i]) for i in range(0, size, 1 + size // 1000)]
        return sum(bool(_NOT_LATIN.search(token)) for token in sample) < 0.15 * len(sample)
