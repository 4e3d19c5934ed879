"""A trained model, as its user sees it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import batched, product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from semattn.characters import repaired
from semattn.encoders.explainer import DEPTHS
from semattn.encoders.word_states import WordStates
from semattn.errors import SemattnError
from semattn.files import user_path
from semattn.inference import effects, storage
from semattn.inference.comparison import Comparison
from semattn.models.config import MULTILINGUAL, Config
from semattn.progress import progress, warn
from semattn.text import joint
from semattn.text.corpora import indexed
from semattn.text.features import extract
from semattn.text.summaries import Attended, spelt_out, summary

if TYPE_CHECKING:
    from semattn.inference.on_onnx import OnOnnx
    from semattn.inference.on_torch import OnTorch
    from semattn.models.network import Network, Parts


class Model:
    """Scores, encodes and explains texts. `semattn.load` gives one."""

    def __init__(
        self, config: Config, parts: "Parts | Callable[[], Parts]", engine: "OnOnnx | None" = None
    ) -> None:
        """With an `engine`, the torch `parts` are built only if something asks for them."""
        self.config, self._parts, self.has_warned = config, parts, False
        self.engine: OnOnnx | OnTorch = engine or self._on_torch()
        #: The weights of the method "learned", if this model has it.
        self.explainer: dict[str, np.ndarray] = {}

    def similarity(self, lefts: str | Iterable[str], rights: str | Iterable[str]) -> np.ndarray:
        """One score for each pair, from 0 (unrelated) to 1 (the same meaning)."""
        lefts, rights = checked(lefts), checked(rights)
        _check_paired(lefts, rights)
        if not lefts:
            return np.empty(0, dtype=np.float32)
        texts, left, right = indexed(lefts, rights)
        return self._scores(texts, self.encode(texts), left, right, self.features(lefts, rights))

    def _scores(
        self,
        texts: list[str],
        vectors: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        features: np.ndarray | None = None,
    ) -> np.ndarray:
        scores, subwords = self.engine.score(vectors, left, right, features), self.engine.subwords
        if subwords:  # All unknown words have one vector, and are not alike.
            lost = np.array([subwords.is_unknown(text) for text in texts])
            scores[lost[left] & lost[right] & (left != right)] = self.config.lowest
        return self.to_unit(scores)

    def encode(self, texts: str | Iterable[str]) -> np.ndarray:
        """One row for each text."""
        texts = self._readable(texts)
        return self.engine.encode(texts or ["."])[: len(texts)]

    def encode_query(self, texts: str | Iterable[str]) -> np.ndarray:
        """With the model's prompt for queries, if it has one."""
        return self.encode(texts)

    def encode_document(self, texts: str | Iterable[str]) -> np.ndarray:
        """With the model's prompt for documents, if it has one."""
        return self.encode(texts)

    def weights(self, text: str) -> list[tuple[str, float]]:
        """Each word with its attention weight, in reading order. The weights sum to 1."""
        (seen,) = self.attend([text])
        return [(w.text, float(a)) for w, a in zip(seen.words, seen.weights, strict=True)]

    def summarize(self, text: str, k: int = 3) -> list[str]:
        """k words in reading order. Stop words are left out, and a word keeps its negation.

        The papers' models take the words with the most weight. A transformer takes those that
        together come closest to the text, which does best in the audit.
        """
        (seen,) = self.attend([text])
        words = [word.text for word in seen.words]
        if not self.is_transformer:
            return summary(words, seen.weights, k)
        (places,) = joint.by_reading([words], self.encode(text), self.encode, k)
        return [spelt_out(words[i]) for i in places]

    def compare(self, left: str, right: str) -> Comparison:
        """The score of a pair, with the words that weigh most on each side.

        A pair head's are those with the most attention. With a cosine, they depend on the other
        text: by their shares of it, or for an encoder with no attention by their one-pass effects.
        """
        left, right = checked([left, right])
        if not self.is_cosine:
            one, other = self.attend([left, right])
            return Comparison(float(self.similarity(left, right)[0]), one, other)
        first, second = self.word_states([left, right])
        parts = first.shares @ second.shares.T
        if by_shares := getattr(self.config, "pooling", "") not in ("length", "own"):
            marks = [parts.sum(axis=1), parts.sum(axis=0)]
        else:
            marks = [effects.sizes(self, first, second), effects.sizes(self, second, first)]
        one, other = (
            Attended(left, first.words, marks[0][None]),
            Attended(right, second.words, marks[1][None]),
        )
        return Comparison(self.score_states(first, second), one, other, parts, by_shares)

    def explain(
        self,
        left: str | Iterable[str],
        right: str | Iterable[str],
        method: str | None = None,
        by: str = "word",
    ) -> Any:
        """Each word's signed effect on the cosine of two texts, and its match with the other text.

        Two strings give an `Explanation`. Two lists, or a string and a list, give a list of them.
        `by` is "word" or "sentence". The method "deletion" encodes a text again without each part.
        "states" and "learned" estimate that in one pass. The default is exact for short texts.
        """
        effects.check(self, method, by)
        lefts, rights = checked(left), checked(right)
        if isinstance(left, str) != isinstance(right, str):
            pairs = list(product(lefts, rights))
        else:
            _check_paired(lefts, rights)
            pairs = list(zip(lefts, rights, strict=True))
        batches = progress(list(batched(pairs, 128)), "Explaining")
        found = [each for some in batches for each in effects.explain(self, some, method, by)]
        return found[0] if isinstance(left, str) and isinstance(right, str) else found

    def fit_explainer(self, texts: Iterable[str], epochs: int = 12, seed: int = 0) -> Self:
        """Train the method "learned" on unlabelled texts, and return this model. Its vectors do
        not change. A few thousand texts like those that you will explain are enough."""
        from semattn.inference.explainer_training import fit

        effects.check(self, None)
        self.explainer = fit(self, checked(without_blanks(texts)), epochs, seed)
        return self

    def save(self, folder: str | Path) -> None:
        """Write a folder that `semattn.load` opens."""
        storage.save(self.config, self.parts, user_path(folder), self.explainer)

    def export(self, folder: str | Path) -> None:
        """Write a transformer as a folder that sentence-transformers opens."""
        from semattn.inference.export import export

        export(self.config, self.parts, user_path(folder))

    def attend(self, texts: Iterable[str], by_length: bool = False) -> list[Attended]:
        """`by_length` multiplies each weight by the norm of its state. An untuned encoder has
        no attention of ours, so its weights are always those."""
        texts = self._readable(texts)
        by_length = by_length or vars(self.config).get("pooling") == "own"
        return self.engine.attend(texts, by_length) if texts else []

    def word_states(self, texts: Iterable[str]) -> list[WordStates]:
        return self.engine.states(self._readable(texts), DEPTHS if self.explainer else [1])

    def score_states(self, left: WordStates, right: WordStates) -> float:
        """A cosine model's similarity of two texts that it has already encoded."""
        rows = np.array([0]), np.array([int(left.text != right.text)])
        vectors = np.stack([left.vector, right.vector])
        return float(self._scores([left.text, right.text], vectors, *rows)[0])

    def _readable(self, texts: str | Iterable[str]) -> list[str]:
        """The checked texts. The first time that many are beyond the vocabulary, it says so."""
        texts, subwords = checked(texts), self.engine.subwords
        if subwords and not self.has_warned:
            sample = texts[:: 1 + len(texts) // 500]
            if (count := sum(map(subwords.cannot_read, sample))) and count >= 0.1 * len(sample):
                self.has_warned, example = True, next(filter(subwords.cannot_read, sample))[:40]
                other = vars(self.config)["encoder"] != MULTILINGUAL
                remedy = ' The model "multilingual" reads 50 languages, and emoji.' * other
                warn(f"This model cannot read texts such as {example!r}.{remedy}")
        return texts

    @property
    def is_transformer(self) -> bool:
        return self.engine.subwords is not None

    @property
    def is_cosine(self) -> bool:
        return self.config.is_cosine

    @cached_property
    def parts(self) -> "Parts":
        return self._parts() if callable(self._parts) else self._parts

    @property
    def network(self) -> "Network":
        return self.parts.network

    @property
    def reader(self) -> Any:
        return self.parts.reader

    def _on_torch(self) -> "OnTorch":
        from semattn.inference.on_torch import OnTorch

        return OnTorch(self.parts)

    def features(self, lefts: list[str], rights: list[str]) -> np.ndarray | None:
        """The pair features, for the models whose head takes any."""
        if self.is_cosine or not self.parts.vocabulary.features:
            return None
        return extract(vars(self.config)["features"], lefts, rights)

    def to_unit(self, scores: np.ndarray, clip: bool = True) -> np.ndarray:
        """From the scale of the training scores to 0..1."""
        lowest, highest = self.config.lowest, self.config.highest
        scaled: np.ndarray = (scores - lowest) / (highest - lowest)
        return scaled.clip(0, 1) if clip else scaled


def _check_paired(lefts: list[str], rights: list[str]) -> None:
    if len(lefts) != len(rights):
        raise SemattnError(f"{len(lefts)} left texts cannot pair with {len(rights)} right ones.")


def checked(texts: str | Iterable[str]) -> list[str]:
    """The texts as a list. One string counts as one text."""
    if hasattr(texts, "columns"):  # To iterate over a DataFrame would give its header.
        raise SemattnError("Give one column of the DataFrame, not all of it.")
    single = isinstance(texts, str | bytes) or not isinstance(texts, Iterable)
    found = [texts] if single else list(texts)
    for number, text in enumerate(found, 1):
        if not isinstance(text, str):
            raise SemattnError(f"Text {number} is {text!r}, which is not a string.")
        if not text.strip():
            raise SemattnError(f"Text {number} is blank.")
    return [repaired(str(text)) for text in found]


def without_blanks(texts: Any) -> Any:
    """A column of texts without its empty cells. Anything else is left for `checked` to judge."""
    import pandas as pd

    if hasattr(texts, "columns") or isinstance(texts, str) or not isinstance(texts, Iterable):
        return texts
    return [text for text in texts if pd.isna(text) is not True and str(text).strip()]
