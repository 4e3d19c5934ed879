"""Pairs of texts to attribute. Each pass of the model is made when first needed, and then kept."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from semattn.extensions.encoders.explainer import DEPTHS
from semattn.extensions.encoders.word_states import WordStates
from semattn.extensions.explaining.scorer import SIDES, Traced, VectorScorer
from semattn.extensions.explaining.segments import Segmented, segmented
from semattn.progress import progress


class Pairs:
    """The pairs of a `Scorer`. `together` names methods of `gradients` that will all be asked for,
    which then share a pass."""

    def __init__(
        self,
        model: Any,
        lefts: Sequence[str],
        rights: Sequence[str],
        by: str = "word",
        together: Collection[str] = (),
    ) -> None:
        self.model, self.texts, self.by, self.together = model, (lefts, rights), by, together
        self.rows = range(len(lefts))
        #: By row, the pairs that have been traced.
        self.traced: dict[int, Traced] = {}
        self._states: tuple[dict[str, WordStates], ...] = {}, {}

    @cached_property
    def segments(self) -> list[list[Segmented]]:
        """[side][row]"""
        words = {text: self.model.tokenize(text) for text in {*self.texts[0], *self.texts[1]}}
        read = list(map(self.model.read_spans, *self.texts))
        return [
            [segmented(text, words[text], self.by, read[row][side]) for row, text in enumerate(own)]
            for side, own in enumerate(self.texts)
        ]

    def states(self, side: int, rows: Sequence[int]) -> list[WordStates]:
        texts, known = [self.texts[side][row] for row in rows], self._states[side]
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            depths = DEPTHS if self.model.explainer else (1,)
            known.update(zip(new, self.model.word_states(new, side, depths), strict=True))
        return [known[text] for text in texts]

    def trace(self, rows: Sequence[int], method: str) -> list[Traced]:
        from semattn.extensions.explaining import gradients

        for row in progress(rows, "Tracing"):
            if row not in self.traced or method not in self.traced[row].values:
                both = [self.segments[side][row] for side in SIDES]
                self.traced[row] = gradients.attribute(self.model, both, {method, *self.together})
        return [self.traced[row] for row in rows]

    def vectors(self, side: int, rows: Sequence[int]) -> np.ndarray:
        """They are taken from a pass that has been made, if there is one."""
        known = {self.texts[side][row]: own.vectors[side] for row, own in self.traced.items()}
        if self.model.is_cosine:  # The states' vector is scaled, which no cosine minds.
            known |= {text: states.vector for text, states in self._states[side].items()}
        texts = [self.texts[side][row] for row in rows]
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self.model.vectors(new, side), strict=True))
        return np.stack([known[text] for text in texts])

    @cached_property
    def scores(self) -> np.ndarray:
        """As `Scorer.pair_scores` gives them."""
        if isinstance(self.model, VectorScorer):
            return self.model.vector_scores(*(self.vectors(side, self.rows) for side in SIDES))
        if len(self.traced) == len(self.rows):
            return np.array([self.traced[row].score for row in self.rows])
        return self.model.pair_scores(*self.texts)


def in_order[T](side: int, own: T, other: T) -> tuple[T, T]:
    """The left one and the right one, where `own` is on this side."""
    return (other, own) if side else (own, other)
