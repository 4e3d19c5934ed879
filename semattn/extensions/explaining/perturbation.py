"""Pairs with words deleted, for a model that the extensions explain."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from semattn.extensions.explaining.methods import METHODS, Method
from semattn.extensions.explaining.pairs import Pairs, in_order
from semattn.extensions.explaining.scorer import LEFT
from semattn.inference.attribution import PerturbedPairs


class ExplainedPairs(PerturbedPairs):
    """With `side=RIGHT`, the model gets the altered texts as its documents, and the others as its
    queries."""

    def __init__(
        self, model: Any, lefts: list[str], rights: list[str], side: int = LEFT, **options: Any
    ) -> None:
        super().__init__(model, lefts, rights, **options)
        #: Keeps the model's passes over the unaltered pairs.
        self.pairs = Pairs(model, *in_order(side, lefts, rights))
        self.side, self.segments = side, self.pairs.segments[side]

    @property
    def methods(self) -> Mapping[str, Method]:
        return METHODS

    def audited(self) -> list[str]:
        names = [*super().audited(), "learned", "states", "lrp"]
        if self.lefts != self.others:  # A text's score with itself has no slope.
            names.append("knockout")
        return [name for name in names if not METHODS[name].obstacle(self.model)]

    @cached_property
    def rights(self) -> np.ndarray:
        return self.model.vectors(self.others, 1 - self.side)

    @cached_property
    def shares(self) -> list[np.ndarray]:
        return [text.shares for text in self.pairs.states(self.side, self.rows)]

    def scores_of(self, rows: Sequence[int], texts: Sequence[str]) -> np.ndarray:
        """`Scorer.pair_scores` of each text with the other text of its row."""
        others = [self.others[row] for row in rows]
        return self.model.pair_scores(*in_order(self.side, list(texts), others))


class LibraryPairs(ExplainedPairs):
    """A model of sentence-transformers has no head of ours, and its own score is the scale."""

    def rescored(self, rows: list[int], texts: list[str]) -> np.ndarray:
        return self.scores_of(rows, texts)
