"""A trained model, as its user sees it."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from semattn.characters import repaired
from semattn.comparison import Comparison
from semattn.errors import SemattnError
from semattn.models import storage
from semattn.models.config import Config
from semattn.models.folders import locate
from semattn.models.heads import CosineHead
from semattn.models.kinds import Parts, assemble, kind_of
from semattn.progress import progress
from semattn.text import joint
from semattn.text.corpora import Pair
from semattn.text.features import extract
from semattn.text.summaries import Attended, spelt_out, summary
from semattn.training import devices, predict


class Model:
    """Scores, encodes and explains texts. `semattn.load` gives one."""

    def __init__(self, config: Config, parts: Parts) -> None:
        self.config, self.parts, self.kind = config, parts, kind_of(config)
        self.reader, self.network = parts.reader, parts.network.eval()

    def similarity(self, lefts: str | Iterable[str], rights: str | Iterable[str]) -> np.ndarray:
        """One score for each pair, from 0 (unrelated) to 1 (the same meaning)."""
        lefts, rights = checked(lefts), checked(rights)
        if len(lefts) != len(rights):
            raise SemattnError(
                f"{len(lefts)} left texts cannot pair with {len(rights)} right ones."
            )
        if not lefts:
            return np.empty(0, dtype=np.float32)
        pairs = self.prepare(lefts, rights, np.zeros(len(lefts)))
        return self.to_unit(predict.predict(self.network, pairs))

    def encode(self, texts: str | Iterable[str]) -> np.ndarray:
        """One row for each text."""
        texts = checked(texts)
        if not texts:
            return self.encode(["."])[:0]
        prepared, bar = self.reader.read(texts).texts, partial(progress, label="Encoding")
        return predict.encode(self.network, prepared, bar).cpu().numpy()

    def weights(self, text: str) -> list[tuple[str, float]]:
        """Each word with its attention weight, in reading order. The weights sum to 1."""
        (seen,) = self.attend([text])
        return [(w.text, float(a)) for w, a in zip(seen.words, seen.weights, strict=True)]

    def summarize(self, text: str, k: int = 3) -> list[str]:
        """k words in reading order. Stop words are left out, and a word keeps its negation.

        The papers' models take the words with the most weight. A transformer takes those that
        together come closest to the text, which is what wins its audit.
        """
        (seen,) = self.attend([text])
        words = [word.text for word in seen.words]
        if not self.kind.joint_summaries:
            return summary(words, seen.weights, k)
        (places,) = joint.by_reading([words], self.encode(text), self.encode, k)
        return [spelt_out(words[i]) for i in places]

    def compare(self, left: str, right: str) -> Comparison:
        """The score of a pair, with the words that weigh most on each side. With a cosine head
        a word weighs what it adds to the cosine, which the audit finds truer than attention."""
        left, right = checked([left, right])
        score = float(self.similarity(left, right)[0])
        if not self.is_cosine:
            first, second = self.attend([left, right])
            return Comparison(score, first, second)
        parts = self.shares(left) @ self.shares(right).T
        words = self.reader.read([left, right]).words
        first = Attended(left, words[0], parts.sum(axis=1)[None])
        second = Attended(right, words[1], parts.sum(axis=0)[None])
        return Comparison(score, first, second, parts)

    def save(self, folder: str | Path) -> None:
        """Write a folder that `semattn.load` opens."""
        storage.save(self.config, self.parts, Path(folder))

    @property
    def is_cosine(self) -> bool:
        return isinstance(self.network.head, CosineHead)

    @torch.no_grad()
    def shares(self, text: str) -> np.ndarray:
        """[words, size]: each word's part of the text's vector, when that is scaled to length 1."""
        reading = self.reader.read([text])
        batch = reading.texts.batch(np.array([0]), self.network.device)
        parts = reading.per_word(0, self.network.eval().shares(batch).cpu().numpy())
        return parts / max(float(np.linalg.norm(parts.sum(axis=0))), 1e-12)

    @torch.no_grad()
    def attend(self, texts: Iterable[str]) -> list[Attended]:
        texts = checked(texts)
        reading, found = self.reader.read(texts), {}
        for rows in progress(list(predict.by_length(reading.texts.lengths)), "Weighing words"):
            _, A = self.network.eval()(reading.texts.batch(rows, self.network.device))
            for row, hops in zip(rows, A.cpu().numpy(), strict=True):
                by_word = reading.per_word(row, hops.T).T
                found[row] = Attended(texts[row], reading.words[row], by_word)
        return [found[row] for row in range(len(found))]

    def prepare(self, lefts: list[str], rights: list[str], gold: np.ndarray) -> predict.Pairs:
        row = {text: i for i, text in enumerate(dict.fromkeys(lefts + rights))}
        left, right = (np.array([row[text] for text in side]) for side in (lefts, rights))
        texts, features = self.reader.read(list(row)).texts, self.features(lefts, rights)
        return predict.Pairs(texts, left, right, gold.astype(np.float32), features)

    def features(self, lefts: list[str], rights: list[str]) -> np.ndarray | None:
        """The pair features, for the models whose head takes any."""
        if self.parts.vocabulary.features:
            return extract(vars(self.config)["features"], lefts, rights)
        return None

    def to_unit(self, scores: np.ndarray, clip: bool = True) -> np.ndarray:
        """From the scale of the training scores to 0..1."""
        lowest, highest = self.config.lowest, self.config.highest
        scaled: np.ndarray = (scores - lowest) / (highest - lowest)
        return scaled.clip(0, 1) if clip else scaled


def checked(texts: str | Iterable[str]) -> list[str]:
    """The texts as a list. One string counts as one text."""
    found = [texts] if isinstance(texts, str) or not isinstance(texts, Iterable) else list(texts)
    for number, text in enumerate(found, 1):
        if not isinstance(text, str):
            raise SemattnError(f"Text {number} is {text!r}, which is not a string.")
        if not text.strip():
            raise SemattnError(f"Text {number} is blank.")
    return [repaired(text) for text in found]


def load(name: str | Path, device: str = "auto", trust_code: bool = False) -> Model:
    """Open a shipped model by its name, or the folder of a saved one."""
    folder, chosen = locate(name), devices.choose(device)
    config, parts = storage.load(folder, trust_code)
    parts.network.to(chosen)
    return Model(config, parts)


def untrained(config: Config, train: Sequence[Pair], device: str = "auto") -> Model:
    """A model as it stands before training on these pairs, which give it its vocabulary."""
    model = Model(config, assemble(config, kind_of(config).vocabulary(config, train)))
    model.network.to(devices.choose(device))
    return model
