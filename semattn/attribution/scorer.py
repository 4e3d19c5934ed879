"""What an attribution method may ask of a model. `inference.Model` provides it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from semattn.encoders.word_states import WordStates
from semattn.models.config import Config
from semattn.text.summaries import Attended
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


class Scorer(Protocol):
    config: Config
    #: The weights of the method "learned", if the model has it.
    explainer: dict[str, np.ndarray]
    #: Whether sentence-transformers runs it. Such a model has no engine, network or reader of ours.
    is_library: bool
    engine: Any

    @property
    def network(self) -> Any: ...

    @property
    def reader(self) -> Any: ...

    @property
    def is_transformer(self) -> bool: ...

    @property
    def is_cosine(self) -> bool: ...

    @property
    def compares_vectors(self) -> bool:
        """Whether it scores a pair by a fixed function of two vectors, such as their cosine."""

    @property
    def has_states(self) -> bool:
        """Whether `word_states` works."""

    @property
    def is_additive(self) -> bool:
        """Whether a text's vector is a weighted sum over all its tokens, unlike a [CLS] state."""

    @property
    def can_trace(self) -> bool:
        """Whether the rules of `gradients.Trace` cover all its layers."""

    @property
    def empty_direction(self) -> np.ndarray:
        """The unit vector of an empty text, as a mean over the two sides."""

    def encode(self, texts: str | Iterable[str]) -> np.ndarray: ...

    def attend(self, texts: Iterable[str], by_length: bool = False) -> list[Attended]: ...

    def features(self, lefts: list[str], rights: list[str]) -> np.ndarray | None: ...

    def to_unit(self, scores: np.ndarray, clip: bool = True) -> np.ndarray: ...

    def scaled_cosines(
        self, lefts: Sequence[str], rights: Sequence[str], u: np.ndarray, v: np.ndarray
    ) -> np.ndarray:
        """`similarity` of one of our cosine models, for texts whose vectors are known."""

    def words_of(self, texts: Sequence[str]) -> list[list[Word]]: ...

    def read_spans(self, left: str, right: str) -> list[tuple[int, int]]:
        """For each side, the range of characters that is left after truncation."""

    def word_states(
        self, texts: Iterable[str], side: int = LEFT, depths: Sequence[float] = (1,)
    ) -> list[WordStates]: ...

    def vectors(self, texts: Sequence[str], side: int) -> np.ndarray: ...

    def vector_scores(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray: ...

    def pair_scores(self, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
        """The score that is explained. For our cosine models it is the cosine itself."""

    def traces(self, left: str, right: str) -> Iterator[Any]:
        """Forward passes that together read each token once, each as a `gradients.Trace`."""
