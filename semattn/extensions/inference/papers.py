"""The models that we train, as the explanations see them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from semattn.extensions.encoders.word_states import WordStates
from semattn.extensions.explaining.pairs import Pairs
from semattn.extensions.explaining.scorer import LEFT, SIDES
from semattn.extensions.inference.explained import Encoder, Explained
from semattn.inference.model import CosineModel, Model
from semattn.progress import progress
from semattn.text.corpora import indexed
from semattn.text.words import Word


class TrainedEncoder(Encoder, CosineModel):
    """A network of ours under a cosine head."""

    @property
    def has_states(self) -> bool:
        return True

    @property
    def is_additive(self) -> bool:
        return self.network.is_additive

    def vectors(self, texts: Sequence[str], side: int = LEFT) -> np.ndarray:
        return Model.vectors(self, texts)

    def similarities_of(self, pairs: Pairs) -> np.ndarray:
        """The cosines, on a scale from 0 to 1."""
        u, v = (pairs.vectors(side, pairs.rows) for side in SIDES)
        texts, left, right = indexed(*map(list, pairs.texts))
        vectors = np.empty((len(texts), u.shape[1]), np.float32)
        vectors[left], vectors[right] = u, v
        return self._similarities(texts, vectors, left, right)

    def word_states(
        self, texts: Iterable[str], side: int = LEFT, depths: Sequence[float] = (1,)
    ) -> list[WordStates]:
        import torch

        with torch.no_grad():
            return self._states(self.readable(texts), depths)

    def _states(self, texts: list[str], depths: Sequence[float]) -> list[WordStates]:
        from semattn.models import predict

        reading, network, found = self.reader.read(texts), self.network.eval(), {}
        for rows in progress(list(predict.by_length(reading.texts.lengths)), "Encoding"):
            batch = reading.texts.batch(rows, network.device)
            H, *inner = self._layers(network.encoder.embed(batch), batch, depths)
            H, A = network.attend_to(H, batch)
            H, *inner = (batch.pad(states) for states in (H, *inner))
            for i, row in enumerate(rows):
                count = reading.texts.lengths[row]
                own = network.terms(H[i, :count], A[i, :, :count]), *(S[i, :count] for S in inner)
                terms, *layers = (each.cpu().numpy() for each in own)
                words = texts[row], reading.words[row], reading.word_of_token[row]
                found[row] = WordStates.of_tokens(*words, terms, layers)
        return [found[row] for row in range(len(found))]

    def _layers(self, inputs: Any, batch: Any, depths: Sequence[float]) -> list[Any]:
        """The states that are pooled, and then those at `depths`. The papers' encoders have one
        layer, which stands for every depth."""
        return [self.network.encoder(inputs, batch)] * (1 + len(depths))


class WithAttention(Explained, Model):
    """One of the papers' models. Its words are spaCy's, and it has attention to show."""

    def tokenize(self, text: str) -> list[Word]:
        return Model.tokenize(self, text)

    def attention_on(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [seen.weights for seen in self.attend(texts)]


class PairHeadWithAttention(WithAttention):
    """The score that is explained is its similarity."""

    def pair_scores(self, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
        rows = [row for row in range(len(lefts)) if lefts[row] and rights[row]]
        scores = np.zeros(len(lefts), np.float32)  # A text with nothing left matches nothing.
        scores[rows] = self.similarity([lefts[row] for row in rows], [rights[row] for row in rows])
        return scores


class CosineWithAttention(TrainedEncoder, WithAttention):
    """One of the papers' models under a cosine head, whose score is the cosine."""


def scorer_of(model: Model) -> Explained:
    scorer: Explained
    if isinstance(model, CosineModel):
        scorer = CosineWithAttention(model.config, model.parts)
        scorer.explainer = model.explainer
    else:
        scorer = PairHeadWithAttention(model.config, model.parts)
        scorer.explainer = {}
    return scorer
