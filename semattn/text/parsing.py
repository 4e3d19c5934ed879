"""Words and dependency trees, from spaCy. A tree is a list of heads: the position of each word's
parent, or -1 for a root."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, chain, groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from semattn.files import cache_folder, lock
from semattn.progress import progress
from semattn.text.words import Word

if TYPE_CHECKING:
    from spacy.language import Language

SPACY_MODEL, SPACY_VERSION = "en_core_web_lg", "3.8.0"
#: spaCy takes quadratic time over a run with no space, so a longer one is cut.
LONGEST_RUN = 200
#: The parser's memory follows the characters in its batch.
BATCH = 20_000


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

    place = SPACY_MODEL if spacy.util.is_package(SPACY_MODEL) else _downloaded()
    return spacy.load(place, exclude=["ner", "senter"])


def _downloaded() -> Path:
    """pip cannot install the model with the package, so it comes to the cache on first use."""
    target = cache_folder() / "spacy" / f"{SPACY_MODEL}-{SPACY_VERSION}"
    inside = f"site-packages/{SPACY_MODEL}/{target.name}/"
    remedy = f"Try again, or install it with: python -m spacy download {SPACY_MODEL}"
    with lock("spacy"):
        if not target.is_dir():
            from semattn.text.conda_forge import unpacked

            with unpacked(SPACY_MODEL, [inside], remedy) as files:
                os.renames(files / inside, target)
    return target


@cache
def _rules() -> "Language":
    import spacy

    return spacy.blank("en")


@lru_cache(maxsize=50_000)  # A sweep reads the same corpus again for every run.
def tokenize(text: str) -> list[Word]:
    """The words and punctuation marks of a text. This needs no downloaded model."""
    cuts = [0, *(run.end() for run in re.finditer(rf"\S{{{LONGEST_RUN}}}", text)), len(text)]
    return [
        Word(token.text, start + token.idx, start + token.idx + len(token))
        for start, end in pairwise(cuts)
        for token in _rules().tokenizer(text[start:end])
        if not token.is_space
    ]


def vocabulary(texts: Iterable[str]) -> list[str]:
    """The distinct lower-case words of some texts."""
    return sorted({word.text.lower() for text in texts for word in tokenize(text)})


def parse(texts: Sequence[str], words: list[list[Word]] | None = None) -> list[Parse]:
    """The trees of some texts, over spaCy's own words unless others are given."""
    from spacy.tokens import Doc

    nlp, tokenized = english(), words or [tokenize(text) for text in texts]
    ends = accumulate(len(text) for text in texts)
    batches = groupby(zip(ends, tokenized, strict=True), lambda each: each[0] // BATCH)
    docs = chain.from_iterable(
        nlp.pipe([Doc(nlp.vocab, [word.text for word in words]) for _, words in batch])
        for _, batch in batches
    )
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


def postorder(heads: Sequence[int]) -> list[int]:
    """Word positions in the order that a recursion finishes them: children first, root last."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        children[head].append(word)  # The roots, whose head is -1, gather in the extra last list.
    order, stack = [], list(children[-1])
    while stack:
        order.append(stack.pop())
        stack += children[order[-1]]
    return order[::-1]


def depths(heads: Sequence[int]) -> list[int]:
    """How many arcs lie between each word and its root."""
    depth = [0] * len(heads)
    for word in reversed(postorder(heads)):
        if heads[word] >= 0:
            depth[word] = depth[heads[word]] + 1
    return depth
