"""A trained model, as its user sees it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from semattn.attribution import explaining
from semattn.attribution.explanation import Contrast
from semattn.attribution.given import checked, checked_pairs, without_blanks
from semattn.attribution.pairs import Pairs
from semattn.attribution.scorer import LEFT, RIGHT, SIDES
from semattn.encoders.word_states import WordStates
from semattn.files import user_path
from semattn.inference import storage
from semattn.inference.comparison import Comparison
from semattn.models.config import MULTILINGUAL, Config
from semattn.progress import progress, warn
from semattn.text import joint
from semattn.text.corpora import indexed
from semattn.text.features import extract
from semattn.text.summaries import Attended, spelt_out, summary
from semattn.text.vectors import unit
from semattn.text.words import Word, split

if TYPE_CHECKING:
    from semattn.inference.on_onnx import OnOnnx
    from semattn.inference.on_torch import OnTorch
    from semattn.models.network import Network, Parts


class Model:
    """Scores, encodes and explains texts. `semattn.load` gives one."""

    is_library = False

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
        lefts, rights = checked_pairs(lefts, rights)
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
        similarities: np.ndarray = (self.to_unit(scores) / self.ceiling).clip(0, 1)
        if self.is_cosine:  # A vector's cosine with itself is 1 only to within rounding.
            similarities[left == right] = 1
        return similarities

    @property
    def ceiling(self) -> float:
        """The score, from 0 to 1, that training left for a cosine of 1. `similarity` divides by it,
        so that identical texts score 1 and no correlation changes."""
        if self.is_library or not self.is_cosine:
            return 1.0
        row = np.array([0])
        top = self.to_unit(self.engine.score(np.ones((1, 1), np.float32), row, row, None))
        return float(top[0]) or 1.0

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
        (text,) = checked([text])
        words = [word.text for word in self.words_of([text])[0]]
        if not self.is_transformer:
            return summary(words, self.attend([text])[0].weights, k)
        (places,) = joint.by_reading([words], self.encode(text), self.encode, k)
        return [spelt_out(words[i]) for i in places]

    def compare(self, left: str, right: str) -> Comparison:
        """The score of a pair, with the words that weigh most on each side.

        The papers' models mark the words with the most attention. Any other marks those with the
        largest effects on this pair, for or against.
        """
        left, right = checked([left, right])
        pairs, alignment = Pairs(self, [left], [right]), None
        if self.is_transformer:
            each = zip(pairs.segments, explaining.effect_sizes(pairs), strict=True)
            one, other = (Attended(text.text, text.words, sizes[None]) for (text,), sizes in each)
        else:
            one, other = self.attend([left, right])
        if self.is_cosine and self.has_states:
            (first,), (second,) = (pairs.states(side, [0]) for side in SIDES)
            alignment = first.shares @ second.shares.T
        return Comparison(explaining.scores(pairs)[0], one, other, alignment)

    def explain(
        self,
        left: str | Iterable[str],
        right: str | Iterable[str],
        method: str | None = None,
        by: str = "word",
    ) -> Any:
        """Why a query on the left and a document on the right have their score: each word's
        contribution to it, and the effect of deleting that word.

        Two strings give an `Explanation`. Two lists, or a string and a list, give a list of them.
        `by` is "word" or "sentence". The methods are in docs/explain.md.
        """
        lefts, rights = checked(left), checked(right)
        explaining.check(self, lefts + rights, method, by)
        if isinstance(left, str):
            lefts *= len(rights)
        elif isinstance(right, str):
            rights *= len(lefts)
        lefts, rights = checked_pairs(lefts, rights)
        self._readable(lefts + rights)
        found = []
        for some in progress(list(batched(range(len(lefts)), 64)), "Explaining"):
            rows = slice(some[0], some[-1] + 1)
            found += explaining.explain(self, lefts[rows], rights[rows], method, by)
        return found[0] if isinstance(left, str) and isinstance(right, str) else found

    def contrast(
        self, query: str, first: str, second: str, method: str | None = None, by: str = "word"
    ) -> Contrast:
        """Why one of two passages outranks the other, and which words of the query favour which."""
        query, *passages = checked([query, first, second])
        one, other = self.explain(query, passages, method, by)
        if one.method != other.method:  # Only the values of one method can be compared.
            method = other.method if one.method == "deletion" else one.method
            one, other = self.explain(query, passages, method, by)
        return Contrast(one, other)

    def fit_explainer(self, texts: Iterable[str], epochs: int = 12, seed: int = 0) -> Self:
        """Train the method "learned" on unlabelled texts, and return this model. The explainer is
        kept only if it does better on held-out texts than what the model had. No vector changes."""
        from semattn.attribution.explainer_training import fit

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

    # What attribution asks of a model. `attribution.scorer` describes each of these.

    def words_of(self, texts: Sequence[str]) -> list[list[Word]]:
        if self.is_transformer:
            return [split(text) for text in texts]
        return list(self.reader.read(texts).words)

    def read_spans(self, left: str, right: str) -> list[tuple[int, int]]:
        return [(0, len(left)), (0, len(right))]

    def word_states(
        self, texts: Iterable[str], side: int = LEFT, depths: Sequence[float] = (1,)
    ) -> list[WordStates]:
        return self.engine.states(self._readable(texts), depths)

    def vectors(self, texts: Sequence[str], side: int) -> np.ndarray:
        return self.engine.encode(texts)

    def vector_scores(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        cosines: np.ndarray = np.einsum("ij,ij->i", unit(lefts), unit(rights))
        return cosines

    def pair_scores(self, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
        if self.compares_vectors:
            return self.vector_scores(
                self._vectors_of(lefts, LEFT), self._vectors_of(rights, RIGHT)
            )
        rows = [row for row in range(len(lefts)) if lefts[row] and rights[row]]
        scores = np.zeros(len(lefts), np.float32)  # A text with nothing left matches nothing.
        scores[rows] = self.similarity([lefts[row] for row in rows], [rights[row] for row in rows])
        return scores

    def _vectors_of(self, texts: Sequence[str], side: int) -> np.ndarray:
        """A text that is repeated is encoded once."""
        distinct, rows, _ = indexed(list(texts), [])
        return self.vectors(distinct, side)[rows]

    def traces(self, left: str, right: str) -> Iterator[Any]:
        from semattn.inference.tracing import traces

        return traces(self.parts, left, right)

    @cached_property
    def empty_direction(self) -> np.ndarray:
        return unit(self.vectors([""], LEFT)[0] + self.vectors([""], RIGHT)[0])

    @cached_property
    def _has_rules(self) -> bool:
        from semattn.attribution.gradients import covers

        return vars(self.config)["pooling"] != "own" and covers(self.network.encoder.model)

    @property
    def can_trace(self) -> bool:
        return self.is_transformer and self._has_rules

    @property
    def compares_vectors(self) -> bool:
        return self.is_cosine

    @property
    def has_states(self) -> bool:
        # A user's own layer over the hops does not say what each word adds to the vector.
        return self.is_cosine and (self.is_transformer or hasattr(self.network.squash, "split"))

    @property
    def is_additive(self) -> bool:
        return bool(self.engine.is_additive)

    def scaled_cosines(
        self, lefts: Sequence[str], rights: Sequence[str], u: np.ndarray, v: np.ndarray
    ) -> np.ndarray:
        texts, left, right = indexed(list(lefts), list(rights))
        vectors = np.empty((len(texts), u.shape[1]), np.float32)
        vectors[left], vectors[right] = u, v
        return self._scores(texts, vectors, left, right)

    def _readable(self, texts: str | Iterable[str]) -> list[str]:
        """The checked texts. The first time that many are beyond the vocabulary, it says so."""
        texts = checked(texts)
        if not self.has_warned and not all(map(str.isascii, texts)) and (subwords := self.subwords):
            sample = texts[:: 1 + len(texts) // 500]
            if (count := sum(map(subwords.cannot_read, sample))) and count >= 0.1 * len(sample):
                self.has_warned, example = True, next(filter(subwords.cannot_read, sample))[:40]
                other = vars(self.config)["encoder"] != MULTILINGUAL
                remedy = ' The model "multilingual" reads 50 languages, and emoji.' * other
                warn(f"This model cannot read texts such as {example!r}.{remedy}")
        return texts

    @property
    def subwords(self) -> Any:
        return self.engine.subwords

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
