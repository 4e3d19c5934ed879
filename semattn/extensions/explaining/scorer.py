"""What an attribution method may ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from semattn.extensions.encoders.word_states import WordStates
from semattn.models.config import Config
from semattn.text.corpora import indexed
from semattn.text.vectors import unit
from semattn.text.words import Word

#: The two sides of a pair. The left text is the query, and the right one the document.
SIDES = LEFT, RIGHT = 0, 1


class Traced(NamedTuple):
    """What the forward and backward passes of one pair give. Each list has both sides."""

    score: float
    #: By the name of a method: a number for each part.
    values: dict[str, list[np.ndarray]]
    #: [words, size]: the sum of the last states of each word's tokens.
    states: list[np.ndarray]
    vectors: list[np.ndarray]
    #: The score before any activation, such as a reranker's sigmoid.
    logit: float


class Scorer(ABC):
    """A model that scores pairs of texts. The attributes say which methods it can serve."""

    config: Config
    #: The weights of the method "learned", if the model has it.
    explainer: dict[str, np.ndarray]

    @property
    def is_cosine(self) -> bool:
        return False

    @property
    def has_states(self) -> bool:
        """Whether it can show its words' states, as `VectorScorer.word_states` does."""
        return False

    @property
    def is_additive(self) -> bool:
        """Whether a text's vector is a weighted sum over all its tokens, unlike a [CLS] state."""
        return False

    @property
    def can_trace(self) -> bool:
        """Whether the rules of `gradients.Trace` cover all its layers."""
        return False

    @abstractmethod
    def pair_scores(self, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
        """The score that is explained. For our cosine models it is the cosine itself."""

    @abstractmethod
    def tokenize(self, text: str) -> list[Word]: ...

    def read_spans(self, left: str, right: str) -> list[tuple[int, int]]:
        """For each side, the range of characters that is left after truncation."""
        return [(0, len(left)), (0, len(right))]

    def traces(self, left: str, right: str) -> Iterator[Any]:
        """Forward passes that together read each token once, each as a `gradients.Trace`."""
        return iter(())

    def similarities_of(self, pairs: Any) -> np.ndarray:
        """What `similarity` gives for some `Pairs`, from the passes that they have made."""
        return pairs.scores

    def attention_on(self, texts: Sequence[str]) -> list[np.ndarray] | None:
        """Each word's weight, if the model has attention to set beside its effects."""
        return None


class VectorScorer(Scorer):
    """It scores a pair by a fixed function of two vectors, which by default is their cosine."""

    @abstractmethod
    def vectors(self, texts: Sequence[str], side: int = LEFT) -> np.ndarray: ...

    @abstractmethod
    def word_states(
        self, texts: Iterable[str], side: int = LEFT, depths: Sequence[float] = (1,)
    ) -> list[WordStates]: ...

    @property
    def is_cosine(self) -> bool:
        return True

    def vector_scores(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        cosines: np.ndarray = np.einsum("ij,ij->i", unit(lefts), unit(rights))
        return cosines

    def pair_scores(self, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
        return self.vector_scores(self._vectors_of(lefts, LEFT), self._vectors_of(rights, RIGHT))

    def _vectors_of(self, texts: Sequence[str], side: int) -> np.ndarray:
        """A text that is repeated is encoded once."""
        distinct, rows, _ = indexed(list(texts), [])
        return self.vectors(distinct, side)[rows]

    @cached_property
    def empty_direction(self) -> np.ndarray:
        """The unit vector of an empty text, as a mean over the two sides."""
        return unit(self.vectors([""], LEFT)[0] + self.vectors([""], RIGHT)[0])
