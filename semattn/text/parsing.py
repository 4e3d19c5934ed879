"""Words and dependency trees, from spaCy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from semattn.errors import Unavailable
from semattn.progress import progress

if TYPE_CHECKING:
    from spacy.language import Language

SPACY_MODEL = "en_core_web_lg"


class Word(NamedTuple):
    """A word as it was typed: `text[start:end]` of the text that it came from."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Parse:
    """A text's words in reading order. Each sentence has one root, whose head is -1."""

    words: list[Word]
    heads: list[int]
    relations: list[str]
    tags: list[str]
    lemmas: list[str]


@cache
def english() -> "Language":
    import spacy

    try:
        return spacy.load(SPACY_MODEL, exclude=["ner", "senter"])
    except OSError:
        raise Unavailable(
            f"The spaCy model {SPACY_MODEL} is missing. "
            f"Install it with: python -m spacy download {SPACY_MODEL}"
        ) from None


@cache
def _rules() -> "Language":
    import spacy

    return spacy.blank("en")


@lru_cache(maxsize=50_000)  # A sweep reads the same corpus again for every run.
def tokenize(text: str) -> list[Word]:
    """The words and punctuation marks of a text. This needs no downloaded model."""
    tokens = _rules().tokenizer(text)
    return [Word(t.text, t.idx, t.idx + len(t)) for t in tokens if not t.is_space]


def vocabulary(texts: Iterable[str]) -> list[str]:
    """The distinct lower-case words of some texts."""
    return sorted({word.text.lower() for text in texts for word in tokenize(text)})


def parse(texts: Sequence[str]) -> list[Parse]:
    from spacy.tokens import Doc

    nlp, tokenized = english(), [tokenize(text) for text in texts]
    docs = nlp.pipe(Doc(nlp.vocab, [word.text for word in words]) for words in tokenized)
    return [
        Parse(
            words,
            heads=[-1 if token.head.i == token.i else token.head.i for token in doc],
            relations=[token.dep_ for token in doc],
            tags=[token.pos_ for token in doc],
            lemmas=[token.lemma_.lower() for token in doc],
        )
        for words, doc in zip(tokenized, progress(docs, "Parsing", len(texts)), strict=True)
    ]
