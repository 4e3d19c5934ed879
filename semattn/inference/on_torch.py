"""Running any model, on any device."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from semattn.encoders.word_states import WordStates
from semattn.models import predict
from semattn.models.devices import repeatable
from semattn.models.network import Parts
from semattn.progress import progress
from semattn.text.summaries import Attended


class OnTorch:
    def __init__(self, parts: Parts) -> None:
        self.reader, self.network = parts.reader, parts.network.eval()
        self.subwords = getattr(parts.reader, "subwords", None)
        self.is_additive = parts.network.is_additive

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        prepared, bar = self.reader.read(texts).texts, partial(progress, label="Encoding")
        with repeatable(self.network.device):
            return predict.encode(self.network, prepared, bar).cpu().numpy()

    def score(
        self, vectors: np.ndarray, left: np.ndarray, right: np.ndarray, features: np.ndarray | None
    ) -> np.ndarray:
        placed = torch.from_numpy(vectors).to(self.network.device)
        return predict.score(self.network, placed, left, right, features)

    @torch.no_grad()
    def attend(self, texts: Sequence[str], by_length: bool) -> list[Attended]:
        reading, found = self.reader.read(texts), {}
        for rows in progress(list(predict.by_length(reading.texts.lengths)), "Weighing words"):
            batch = reading.texts.batch(rows, self.network.device)
            A = self.network.eval().weights(batch, by_length)
            for row, hops in zip(rows, A.cpu().numpy(), strict=True):
                by_word = reading.per_word(row, hops.T).T
                found[row] = Attended(texts[row], reading.words[row], by_word)
        return [found[row] for row in range(len(found))]

    @torch.no_grad()
    def states(self, texts: Sequence[str], depths: Sequence[float]) -> list[WordStates]:
        """The papers' encoders have one layer, which stands for every depth."""
        reading, network, found = self.reader.read(texts), self.network.eval(), {}
        for rows in progress(list(predict.by_length(reading.texts.lengths)), "Encoding"):
            batch = reading.texts.batch(rows, network.device)
            given = network.encoder.embed(batch), batch
            if self.subwords:
                H, *inner = network.encoder.layers(*given, depths)
            else:
                H, *inner = [network.encoder(*given)] * (1 + len(depths))
            H, A = network.attend_to(H, batch)
            H, *inner = (batch.pad(states) for states in (H, *inner))
            for i, row in enumerate(rows):
                count = reading.texts.lengths[row]
                own = network.terms(H[i, :count], A[i, :, :count]), *(S[i, :count] for S in inner)
                terms, *layers = (each.cpu().numpy() for each in own)
                words = texts[row], reading.words[row], reading.word_of_token[row]
                found[row] = WordStates.of_tokens(*words, terms, layers)
        return [found[row] for row in range(len(found))]
