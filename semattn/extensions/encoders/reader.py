"""A transformer's reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from semattn.extensions.encoders.lora import Pieces
from semattn.extensions.encoders.subwords import WordPieces
from semattn.models.readers import Reading
from semattn.text.words import Word


class PieceReading(Reading):
    """Finds the words only if they are asked for. Scoring and encoding need none."""

    def __init__(self, typed: Sequence[str], subwords: WordPieces) -> None:
        self.texts = Pieces(subwords.ids(typed), subwords.specials, subwords.window)
        self.typed, self.subwords = typed, subwords

    @cached_property
    def _aligned(self) -> list[tuple[list[Word], list[int]]]:
        return self.subwords.aligned(self.typed)

    @cached_property
    def words(self) -> list[list[Word]]:  # type: ignore[override]
        return [words for words, _ in self._aligned]

    @cached_property
    def word_of_token(self) -> list[Sequence[int]]:  # type: ignore[override]
        return [owners for _, owners in self._aligned]


@dataclass
class PieceReader:
    subwords: WordPieces

    def read(self, texts: Sequence[str], share: bool = True) -> Reading:
        return PieceReading(texts, self.subwords)
