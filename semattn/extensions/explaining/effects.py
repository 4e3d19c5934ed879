"""The effect of a word or a sentence: how far a pair's score falls when it is deleted.

Each method takes some `Pairs`, a side and rows, and gives an array for each row's text on that
side. A text's vector without a word does not depend on the other text, so it is found only once.
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np

from semattn.errors import SemattnError
from semattn.extensions.encoders import explainer
from semattn.extensions.explaining.pairs import Pairs, in_order
from semattn.extensions.explaining.scorer import VectorScorer
from semattn.extensions.explaining.segments import Segmented
from semattn.progress import progress
from semattn.text.vectors import unit
from semattn.text.words import Word, replaced

#: The most words that deletion has a model read for one text: a text of 1,000, once for each.
MOST_DELETION_COST = 1_000_000


def deletion_cost(pairs: Pairs, side: int, row: int) -> int:
    """The words that the model must read. A reranker reads both texts again each time."""
    own, other = pairs.segments[side][row], pairs.segments[1 - side][row]
    again = [own] if isinstance(pairs.model, VectorScorer) else [own, other]
    return int(own.read.sum() * sum(text.words_read.sum() for text in again))


def deletion(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
    """Exact: the model reads the text again without each part."""
    texts = [pairs.segments[side][row] for row in rows]
    for row, text in zip(rows, texts, strict=True):
        if deletion_cost(pairs, side, row) > MOST_DELETION_COST:
            raise SemattnError(
                f"Deleting each {pairs.by} of a text of {len(text.words):,} words would take too "
                'long. Explain a shorter text, or use by="sentence".'
            )
    if isinstance(pairs.model, VectorScorer):
        several = {text.text: _read_parts(text) for text in texts if len(text.parts) > 1}
        vectors = encoded_without(pairs.model, list(several.items()), side)
        return _falls(pairs, side, rows, dict(zip(several, vectors, strict=True)))
    found = []
    for row, text in progress(list(zip(rows, texts, strict=True)), "Deleting words"):
        rests = [replaced(text.text, [part]) for part in _read_parts(text)]
        others = [pairs.texts[1 - side][row]] * len(rests)
        scores = pairs.model.pair_scores(*in_order(side, rests, others))
        found.append(_of_every_part(text, pairs.scores[row] - scores))
    return found


def states(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
    """An estimate: take the part's share out of the vector, and leave the other states alone."""
    return _estimated(pairs, side, rows, [text.shares for text in pairs.states(side, rows)])


def learned(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
    """An estimate: a trained network predicts what each word's deletion takes from the vector."""
    texts = pairs.states(side, rows)
    distinct = list(dict.fromkeys(texts))
    removed = dict(zip(distinct, explainer.changes(pairs.model.explainer, distinct), strict=True))
    return _estimated(pairs, side, rows, [removed[text] for text in texts])


def _estimated(
    pairs: Pairs, side: int, rows: Sequence[int], removed: Sequence[np.ndarray]
) -> list[np.ndarray]:
    without = {}
    for row, whole, own in zip(rows, pairs.states(side, rows), removed, strict=True):
        text = pairs.segments[side][row]
        if len(text.parts) > 1 and text.text not in without:
            without[text.text] = (whole.vector - text.summed(own))[text.read]
    return _falls(pairs, side, rows, without)


def _falls(
    pairs: Pairs, side: int, rows: Sequence[int], without: dict[str, np.ndarray]
) -> list[np.ndarray]:
    """`without` has each text's vectors without each part that is read. Nothing is left of a text
    of one part, and we give that a vector of zeros."""
    found = []
    for row, other in zip(rows, pairs.vectors(1 - side, rows), strict=True):
        text = pairs.segments[side][row]
        rests = without[text.text] if len(text.parts) > 1 else np.zeros_like(other[None])
        scores = pairs.model.vector_scores(*in_order(side, rests, np.tile(other, (len(rests), 1))))
        found.append(_of_every_part(text, pairs.scores[row] - scores))
    return found


def _read_parts(text: Segmented) -> list[Word]:
    return [part for part, is_read in zip(text.parts, text.read, strict=True) if is_read]


def _of_every_part(text: Segmented, of_those_read: np.ndarray) -> np.ndarray:
    values = np.zeros(len(text.parts), np.float32)
    values[text.read] = of_those_read
    return values


def encoded_without(
    model: VectorScorer, texts: Sequence[tuple[str, list[Word]]], side: int
) -> list[np.ndarray]:
    """For each text, its vector without each of the given parts in turn."""
    batches = list(batched([(text, part) for text, parts in texts for part in parts], 64))
    vectors = [
        model.vectors([replaced(text, [part]) for text, part in some], side)
        for some in progress(batches, "Deleting words")
    ]
    ends = np.cumsum([len(parts) for _, parts in texts])
    return np.split(np.concatenate(vectors), ends[:-1]) if vectors else []


def matches(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
    """A word's match is the highest cosine of its last state with that of a word of the other
    text, and a sentence's is the mean over its words. It is NaN where there is no such state."""
    if not pairs.model.has_states:
        return [np.full(len(pairs.segments[side][row].parts), np.nan) for row in rows]
    found = []
    both = _last_states(pairs, side, rows), _last_states(pairs, 1 - side, rows)
    for row, own, others in zip(rows, *both, strict=True):
        text, others = pairs.segments[side][row], unit(others)
        others = others[pairs.segments[1 - side][row].words_read]
        blocks = np.array_split(unit(own), 1 + len(own) // 1000)  # Two long texts fit in memory.
        best = np.concatenate([(block @ others.T).max(axis=1, initial=-1) for block in blocks])
        counts = text.summed(text.words_read.astype(float))
        found.append(text.summed(best * text.words_read) / np.where(counts, counts, np.nan))
    return found


def _last_states(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
    rest = iter(pairs.states(side, [row for row in rows if row not in pairs.traced]))
    return [
        pairs.traced[row].states[side] if row in pairs.traced else next(rest).layers[-1]
        for row in rows
    ]
