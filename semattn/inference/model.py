"""One of the papers' models after training, as its user sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from semattn import optional
from semattn.characters import marked
from semattn.files import user_path
from semattn.inference import storage
from semattn.inference.attribution import PerturbedPairs
from semattn.inference.given import checked, checked_pairs
from semattn.models.config import Config
from semattn.progress import progress
from semattn.text import parsing
from semattn.text.corpora import indexed
from semattn.text.features import extract
from semattn.text.summaries import Attended, summary
from semattn.text.words import Word

# Methods import torch themselves, since a subclass in the extensions runs without it.
if TYPE_CHECKING:
    from semattn.models.network import Network, Parts


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Two texts, their score, and their weights. It draws itself in a notebook."""

    score: float
    left: Attended
    right: Attended
    #: With a cosine head, [left words, right words]. These sum to the cosine.
    alignment: np.ndarray | None = None

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_mimebundle_(self, **_: object) -> object:
        from semattn.show import highlights, outputs, style

        figure = highlights.comparisons([self])
        return outputs.picture(style.render(figure))._repr_mimebundle_()


def comparison_text(found: Comparison, colour: bool = False) -> str:
    lines = [marked(side.spans(), colour) for side in (found.left, found.right)]
    lines.append(f"similarity {found.score:.2f}   ([[most weight]], [next two])")
    return "\n".join(lines)


class Model:
    """Scores and encodes texts, and shows its attention. `semattn.load` gives one."""

    def __init__(self, config: Config, parts: "Parts") -> None:
        self.config, self.parts = config, parts
        parts.network.eval()

    def similarity(self, lefts: str | Iterable[str], rights: str | Iterable[str]) -> np.ndarray:
        """One score for each pair, from 0 (unrelated) to 1 (the same meaning)."""
        lefts, rights = checked_pairs(lefts, rights)
        if not lefts:
            return np.empty(0, dtype=np.float32)
        texts, left, right = indexed(lefts, rights)
        return self._similarities(texts, self.encode(texts), left, right)

    def _similarities(
        self, texts: list[str], vectors: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        features = self.features([texts[i] for i in left], [texts[i] for i in right])
        return self.to_unit(self.head_scores(vectors, left, right, features))

    def encode(self, texts: str | Iterable[str]) -> np.ndarray:
        """One row for each text."""
        texts = self.readable(texts)
        return self.vectors(texts or ["."])[: len(texts)]

    #: It has no prompts, so it reads a query as it reads a document.
    encode_query = encode_document = encode

    def attend(self, texts: Iterable[str], by_length: bool = False) -> list[Attended]:
        """`by_length` multiplies each weight by the norm of its state."""
        texts = self.readable(texts)
        return self._attended(texts, by_length) if texts else []

    def weights(self, text: str) -> list[tuple[str, float]]:
        """Each word with its attention weight, in reading order. The weights sum to 1."""
        (seen,) = self.attend([text])
        return [(w.text, float(a)) for w, a in zip(seen.words, seen.weights, strict=True)]

    def summarize(self, text: str, k: int = 3) -> list[str]:
        """The k words with the most weight, in reading order. Stop words are left out, and a word
        keeps its negation."""
        (seen,) = self.attend([text])
        return summary([word.text for word in seen.words], seen.weights, k)

    def compare(self, left: str, right: str) -> Comparison:
        """The score of a pair, with the attention on each side."""
        one, other = self.attend([left, right])
        return Comparison(float(self.similarity(left, right)[0]), one, other)

    def explain(
        self,
        left: str | Iterable[str],
        right: str | Iterable[str],
        method: str | None = None,
        by: str = "word",
    ) -> Any:
        """The effect of each word on the score. This needs the extensions."""
        return self._scorer("explain").explain(left, right, method, by)

    def contrast(
        self, query: str, first: str, second: str, method: str | None = None, by: str = "word"
    ) -> Any:
        """Why one of two passages outranks the other. This needs the extensions."""
        return self._scorer("contrast").contrast(query, first, second, method, by)

    def save(self, folder: str | Path) -> None:
        """Write a folder that `semattn.load` opens."""
        storage.save(self.config, self.parts, user_path(folder))

    @property
    def ceiling(self) -> float:
        """`similarity` divides the trained score by this."""
        return 1.0

    @property
    def is_cosine(self) -> bool:
        return self.config.is_cosine

    @property
    def network(self) -> "Network":
        return self.parts.network

    @property
    def reader(self) -> Any:
        return self.parts.reader

    # The rest is for attribution methods and experiments.

    def perturbed(self, lefts: list[str], rights: list[str], **options: Any) -> PerturbedPairs:
        return PerturbedPairs(self, lefts, rights, **options)

    def readable(self, texts: str | Iterable[str]) -> list[str]:
        return checked(texts)

    def tokenize(self, text: str) -> list[Word]:
        return parsing.tokenize(text)

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """As `encode`, with no check of the texts."""
        from semattn.models import devices, predict

        prepared, bar = self.reader.read(texts).texts, partial(progress, label="Encoding")
        with devices.repeatable(self.network.device):
            return predict.encode(self.network, prepared, bar).cpu().numpy()

    def features(self, lefts: list[str], rights: list[str]) -> np.ndarray | None:
        """The pair features, if the head takes any."""
        if not self.parts.vocabulary.features:
            return None
        return extract(vars(self.config)["features"], lefts, rights)

    def head_scores(
        self, vectors: np.ndarray, left: np.ndarray, right: np.ndarray, features: np.ndarray | None
    ) -> np.ndarray:
        """The scores of `vectors[left]` with `vectors[right]`, on the scale of training."""
        import torch

        from semattn.models import predict

        placed = torch.from_numpy(vectors).to(self.network.device)
        return predict.score(self.network, placed, left, right, features)

    def to_unit(self, scores: np.ndarray, clip: bool = True) -> np.ndarray:
        """From the scale of the training scores to 0..1."""
        lowest, highest = self.config.lowest, self.config.highest
        scaled: np.ndarray = (scores - lowest) / (highest - lowest)
        return scaled.clip(0, 1) if clip else scaled

    def _attended(self, texts: Sequence[str], by_length: bool) -> list[Attended]:
        import torch

        from semattn.models import predict

        reading, found = self.reader.read(texts), {}
        for rows in progress(list(predict.by_length(reading.texts.lengths)), "Weighing words"):
            batch = reading.texts.batch(rows, self.network.device)
            with torch.no_grad():
                A = self.network.eval().weights(batch, by_length)
            for row, hops in zip(rows, A.cpu().numpy(), strict=True):
                by_word = reading.per_word(row, hops.T).T
                found[row] = Attended(texts[row], reading.words[row], by_word)
        return [found[row] for row in range(len(found))]

    def _scorer(self, what: str) -> Any:
        return optional.extension("inference.papers", what).scorer_of(self)


class CosineModel(Model):
    """A model whose head is a cosine. Its score is a sum over the pairs of the texts' words."""

    def __init__(self, config: Config, parts: "Parts") -> None:
        super().__init__(config, parts)
        #: The weights of the extensions' method "learned", if this model has it.
        self.explainer: dict[str, np.ndarray] = {}

    def _similarities(
        self, texts: list[str], vectors: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        scores = self.to_unit(self.head_scores(vectors, left, right, None))
        similarities: np.ndarray = (scores / self.ceiling).clip(0, 1)
        similarities[left == right] = 1  # A vector's own cosine is 1 only to within rounding.
        return similarities

    @property
    def ceiling(self) -> float:
        """The score, from 0 to 1, that training left for a cosine of 1. `similarity` divides by it,
        so that identical texts score 1 and no correlation changes."""
        row = np.array([0])
        top = self.to_unit(self.head_scores(np.ones((1, 1), np.float32), row, row, None))
        return float(top[0]) or 1.0

    def compare(self, left: str, right: str) -> Comparison:
        first, second = self.shares([left, right])
        return replace(super().compare(left, right), alignment=first @ second.T)

    def fit_explainer(self, texts: Iterable[str], epochs: int = 12, seed: int = 0) -> Self:
        """Train the method "learned" of `explain`. This needs the extensions."""
        self.explainer = self._scorer("An explainer").fit_explainer(texts, epochs, seed).explainer
        return self

    def save(self, folder: str | Path) -> None:
        storage.save(self.config, self.parts, user_path(folder), self.explainer)

    def perturbed(self, lefts: list[str], rights: list[str], **options: Any) -> PerturbedPairs:
        """The extensions have more attribution methods for a cosine."""
        if optional.is_installed():
            return self._scorer("").perturbed(lefts, rights, **options)
        return super().perturbed(lefts, rights, **options)

    def features(self, lefts: list[str], rights: list[str]) -> None:
        return None

    def shares(self, texts: Iterable[str]) -> list[np.ndarray]:
        """For each text, [words, size]: each word's part of the text's vector of norm 1."""
        import torch

        found = []
        for text in self.readable(texts):
            reading = self.reader.read([text])
            with torch.no_grad():
                H, A = self.network.attended(
                    reading.texts.batch(np.array([0]), self.network.device)
                )
                terms = reading.per_word(0, self.network.terms(H, A[0]).cpu().numpy())
            found.append(terms / np.linalg.norm(terms.sum(axis=0)).clip(min=1e-12))
        return found
