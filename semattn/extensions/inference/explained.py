"""The methods that every explained model offers its user, and those that an encoder adds."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import batched
from typing import Any, Self

from semattn.extensions.encoders import joint
from semattn.extensions.explaining import explaining
from semattn.extensions.explaining.contrast import Contrast
from semattn.extensions.explaining.pairs import Pairs
from semattn.extensions.explaining.perturbation import ExplainedPairs
from semattn.extensions.explaining.scorer import SIDES, Scorer, VectorScorer
from semattn.inference.given import checked, checked_pairs, without_blanks
from semattn.inference.model import Comparison
from semattn.models.config import MULTILINGUAL
from semattn.progress import progress, warn
from semattn.text.summaries import Attended, spelt_out
from semattn.text.words import Word, split


class Explained(Scorer):
    #: A transformer's vocabulary, which tells what it cannot read, and whether that has been said.
    subwords: Any = None
    has_warned = False

    def tokenize(self, text: str) -> list[Word]:
        return self.subwords.words(text) if self.subwords else split(text)

    def compare(self, left: str, right: str) -> Comparison:
        """The score of a pair, with the words that have the largest effects, for or against."""
        left, right = checked([left, right])
        return self._compared(Pairs(self, [left], [right]))

    def _compared(self, pairs: Pairs) -> Comparison:
        each = zip(pairs.segments, explaining.effect_sizes(pairs), strict=True)
        one, other = (Attended(text.text, text.words, sizes[None]) for (text,), sizes in each)
        return Comparison(float(self.similarities_of(pairs)[0]), one, other)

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
        `by` is "word" or "sentence". The methods are in docs/extensions/explain.md.
        """
        lefts, rights = checked(left), checked(right)
        explaining.check(self, lefts + rights, method, by)
        if isinstance(left, str):
            lefts *= len(rights)
        elif isinstance(right, str):
            rights *= len(lefts)
        lefts, rights = checked_pairs(lefts, rights)
        self.readable(lefts + rights)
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
        return Contrast.of(one, other)

    def perturbed(self, lefts: list[str], rights: list[str], **options: Any) -> ExplainedPairs:
        return ExplainedPairs(self, lefts, rights, **options)

    def readable(self, texts: str | Iterable[str]) -> list[str]:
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


class Encoder(Explained, VectorScorer):
    """An explained model that gives each text a vector."""

    encode: Any

    def _compared(self, pairs: Pairs) -> Comparison:
        found = super()._compared(pairs)
        if not (self.is_cosine and self.has_states):
            return found
        (first,), (second,) = (pairs.states(side, [0]) for side in SIDES)
        return replace(found, alignment=first.shares @ second.shares.T)

    def summarize(self, text: str, k: int = 3) -> list[str]:
        """The k words that together come closest to the text, in reading order. Stop words are
        left out, and a word keeps its negation."""
        (text,) = checked([text])
        words = [word.text for word in self.tokenize(text)]
        (places,) = joint.by_reading([words], self.encode(text), self.encode, k)
        return [spelt_out(words[i]) for i in places]

    def fit_explainer(self, texts: Iterable[str], epochs: int = 12, seed: int = 0) -> Self:
        """Train the method "learned" on unlabelled texts, and return this model. The explainer is
        kept only if it does better on held-out texts than what the model had. No vector changes."""
        from semattn.extensions.explaining.explainer_training import fit

        self.explainer = fit(self, checked(without_blanks(texts)), epochs, seed)
        return self
