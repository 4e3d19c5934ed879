"""Summaries whose words are chosen together, so that they mean what the text means.

Taking each word on its own merit picks near synonyms, and misses the word that completes them.
"""

from collections.abc import Callable, Mapping, Sequence
from math import sqrt

import numpy as np

from semattn.text.resources import NEGATIONS
from semattn.text.summaries import is_content, spelt_out, term, units
from semattn.text.vectors import unit

type Encoder = Callable[[list[str]], np.ndarray]
#: Only this many of a long text's words are tried, beyond the k that are wanted.
SHORTLIST = 20


def word_vectors(texts: Sequence[Sequence[str]], encode: Encoder) -> dict[str, np.ndarray]:
    """The unit vector of each content word, when it is read as a text of its own."""
    distinct = {word for words in texts for word in words}
    terms = sorted({term(word) for word in distinct if is_content(word)})
    return dict(zip(terms, unit(encode(terms)), strict=True))


def by_sum(
    words: Sequence[str], vector: np.ndarray, own: Mapping[str, np.ndarray], k: int, beam: int = 1
) -> list[list[int]]:
    """The places of up to `beam` summaries, best first, whose words' own vectors add up to
    something close to the text's. Each round adds a word, and keeps the `beam` best."""
    groups: dict[frozenset[str], tuple[int, ...]] = {}
    for places in units(words, k).values():
        groups.setdefault(frozenset(term(words[i]) for i in places), places)
    dots = {word: float(own[word] @ vector) for group in groups for word in group}
    tried = sorted(groups, key=lambda group: -max(map(dots.__getitem__, group)))[: k + SHORTLIST]
    row = {word: i for i, word in enumerate(sorted({word for group in tried for word in group}))}
    table = np.array([own[word] for word in row], ndmin=2)
    products = (table @ table.T).tolist()

    def closeness(chosen: frozenset[str]) -> float:
        # A negation's own vector is unlike any text's, and would keep its word out.
        terms = sorted(chosen - NEGATIONS)
        length = sum(products[row[a]][row[b]] for a in terms for b in terms)
        return sum(dots[word] for word in terms) / sqrt(max(length, 1e-12))

    growing: dict[frozenset[str], tuple[int, ...]] = {frozenset(): ()}
    full = {}
    while growing:
        grown: dict[frozenset[str], tuple[int, ...]] = {}
        for chosen, places in growing.items():
            fitting = [g for g in tried if len(chosen) + len(g) <= k and not chosen & g]
            grown |= {chosen | group: places + groups[group] for group in fitting}
            if not fitting:
                full[chosen] = sorted(places)
        growing = {key: grown[key] for key in sorted(grown, key=closeness, reverse=True)[:beam]}
    return [full[key] for key in sorted(full, key=closeness, reverse=True)[:beam]]


def by_reading(
    texts: Sequence[Sequence[str]], vectors: np.ndarray, encode: Encoder, k: int, beam: int = 8
) -> list[list[int]]:
    """For each text, encode its `beam` most promising summaries, and keep the closest."""
    own, chosen = word_vectors(texts, encode), []
    for words, vector in zip(texts, vectors, strict=True):
        rivals = by_sum(words, vector, own, k, beam)
        phrases = [" ".join(spelt_out(words[i]) for i in places) for places in rivals]
        chosen.append(rivals[(unit(encode(phrases)) @ vector).argmax() if rivals[1:] else 0])
    return chosen
