"""A transformer that we have fine-tuned, run by torch on any device."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from semattn.extensions.inference.papers import TrainedEncoder
from semattn.files import user_path
from semattn.text.summaries import Attended


class TunedEncoder(TrainedEncoder):
    @cached_property
    def subwords(self) -> Any:
        return self.reader.subwords

    def _similarities(
        self, texts: list[str], vectors: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        """All unknown words have one vector, and are not alike."""
        similarities = super()._similarities(texts, vectors, left, right)
        lost = np.array([self.subwords.is_unknown(text) for text in texts])
        similarities[lost[left] & lost[right] & (left != right)] = 0
        return similarities

    def attend(self, texts: Iterable[str], by_length: bool = False) -> list[Attended]:
        """With the encoder's own pooling it has no attention, so its weights are the norms."""
        return super().attend(texts, by_length or vars(self.config)["pooling"] == "own")

    def export(self, folder: str | Path) -> None:
        """Write a folder that sentence-transformers opens."""
        from semattn.extensions.inference.export import export

        export(self.config, self.parts, user_path(folder))

    @cached_property
    def can_trace(self) -> bool:
        from semattn.extensions.explaining.gradients import covers

        return vars(self.config)["pooling"] != "own" and covers(self.network.encoder.model)

    def traces(self, left: str, right: str) -> Iterator[Any]:
        from semattn.extensions.inference.tracing import traces

        return traces(self.parts, left, right)

    def _layers(self, inputs: Any, batch: Any, depths: Sequence[float]) -> list[Any]:
        return self.network.encoder.layers(inputs, batch, depths)
