"""Deleting words from one text of each pair, to see how far its score moves."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from semattn.attribution.pairs import Pairs, in_order
from semattn.attribution.scorer import LEFT, Scorer
from semattn.text.summaries import Attended
from semattn.text.words import replaced


class PerturbedPairs:
    """Pairs whose `lefts` are to be altered. The other texts stay, and so do the pair features,
    which attention has no say in. `corpus` gives IDF its document frequencies.

    Words are cut out of the text as it was typed. With `rejoined`, the words that remain are joined
    by spaces, as is the whole text that they are compared with. With `side=RIGHT`, the model gets
    the altered texts as its documents, and the others as its queries.
    """

    def __init__(
        self,
        model: Scorer,
        lefts: list[str],
        rights: list[str],
        corpus: Sequence[str] = (),
        seed: int = 0,
        rejoined: bool = False,
        side: int = LEFT,
    ) -> None:
        self.model, self.lefts, self.corpus, self.seed = model, lefts, corpus or lefts, seed
        self.others, self.rejoined, self.side = rights, rejoined, side
        #: Keeps the model's passes over the unaltered pairs.
        self.pairs = Pairs(model, *in_order(side, lefts, rights))
        self.rows, self.segments = self.pairs.rows, self.pairs.segments[side]
        self.words = [[word.text for word in text.words] for text in self.segments]

    @cached_property
    def seen(self) -> list[Attended]:
        return self.model.attend(self.lefts)

    @cached_property
    def rights(self) -> np.ndarray:
        """The other texts' vectors."""
        return self.model.vectors(self.others, 1 - self.side)

    @cached_property
    def features(self) -> np.ndarray | None:
        return self.model.features(self.lefts, self.others)

    @cached_property
    def whole(self) -> np.ndarray:
        return self.scores(self.rows, [range(len(words)) for words in self.words])

    def text(self, row: int, kept: Iterable[int]) -> str:
        """A left text with only the words at these places."""
        words, kept = self.segments[row].words, set(kept)
        if self.rejoined:
            return " ".join(words[i].text for i in sorted(kept))
        return replaced(self.lefts[row], [w for i, w in enumerate(words) if i not in kept])

    def scores_of(self, rows: Sequence[int], texts: Sequence[str]) -> np.ndarray:
        """`Scorer.pair_scores` of each text with the other text of its row."""
        others = [self.others[row] for row in rows]
        return self.model.pair_scores(*in_order(self.side, list(texts), others))

    def scores(self, indices: Iterable[int], kept: Sequence[Iterable[int]]) -> np.ndarray:
        """These pairs' scores, on the scale of `similarity`, when each keeps only some of its left
        words. What remains is read afresh, as a text of its own."""
        rows, model = np.array(list(indices)), self.model
        texts = [self.text(row, own) for row, own in zip(rows, kept, strict=True)]
        if model.is_library:
            return self.scores_of(rows.tolist(), texts)
        vectors = np.concatenate([self.rights, model.vectors(texts, self.side)])
        features = None if self.features is None else self.features[rows]
        altered = len(self.rights) + np.arange(len(rows))
        scores = model.engine.score(vectors, *in_order(self.side, altered, rows), features)
        return model.to_unit(scores, clip=not model.is_cosine)  # Clipping would hide a change.

    def erase(
        self, attributions: Sequence[np.ndarray], count: int | None = None, keep: bool = False
    ) -> np.ndarray:
        """How far each score moves without its `count` top words, or else its top fifth. That is
        comprehensiveness. With `keep` only those words stay, which is sufficiency."""
        random, kept = np.random.RandomState(1), []  # Breaks ties, so that position gains nothing.
        for values in attributions:
            order = np.lexsort((random.random(len(values)), -values)).tolist()
            top = count or max(1, round(len(order) / 5))
            kept.append(order[:top] if keep else order[top:])
        moved: np.ndarray = np.abs(self.scores(range(len(kept)), kept) - self.whole)
        return moved
