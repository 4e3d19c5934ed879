"""Attribution methods, which score each word of a text for its part in a pair's similarity, and
the deletions that test them.

To add a method, write its function here and give it an entry in `METHODS`. Every test then
includes it, but for those that the entry names.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from semattn.models.config import Config
from semattn.text.parsing import depths, parse
from semattn.text.summaries import term
from semattn.text.vectors import unit
from semattn.text.words import Word, replaced


class PerturbedPairs:
    """Pairs whose `lefts` are to be altered, as `model.perturbed` gives them. The other texts stay,
    and so do the pair features, which attention has no say in. `corpus` gives IDF its document
    frequencies.

    Words are cut out of the text as it was typed. With `rejoined`, the words that remain are joined
    by spaces, as is the whole text that they are compared with.
    """

    def __init__(
        self,
        model: Any,
        lefts: list[str],
        rights: list[str],
        corpus: Sequence[str] = (),
        seed: int = 0,
        rejoined: bool = False,
    ) -> None:
        self.model, self.lefts, self.corpus, self.seed = model, lefts, corpus or lefts, seed
        self.others, self.rejoined, self.rows = rights, rejoined, range(len(lefts))
        self.spans: list[list[Word]] = [model.tokenize(text) for text in lefts]
        self.words = [[word.text for word in words] for words in self.spans]

    @property
    def methods(self) -> Mapping[str, "Method"]:
        return METHODS

    def audited(self) -> list[str]:
        """The methods that an audit of these pairs compares."""
        return list(methods_for(self.model.config, "audit"))

    @cached_property
    def rights(self) -> np.ndarray:
        """The other texts' vectors."""
        return self.model.vectors(self.others)

    @cached_property
    def features(self) -> np.ndarray | None:
        return self.model.features(self.lefts, self.others)

    @cached_property
    def shares(self) -> list[np.ndarray]:
        return self.model.shares(self.lefts)

    @cached_property
    def whole(self) -> np.ndarray:
        return self.scores(self.rows, [range(len(words)) for words in self.words])

    def text(self, row: int, kept: Iterable[int]) -> str:
        """A left text with only the words at these places."""
        words, kept = self.spans[row], set(kept)
        if self.rejoined:
            return " ".join(words[i].text for i in sorted(kept))
        return replaced(self.lefts[row], [w for i, w in enumerate(words) if i not in kept])

    def scores(self, indices: Iterable[int], kept: Sequence[Iterable[int]]) -> np.ndarray:
        """These pairs' scores, on the scale of `similarity`, when each keeps only some of its left
        words. What remains is read afresh, as a text of its own."""
        rows = list(indices)
        return self.rescored(rows, [self.text(*each) for each in zip(rows, kept, strict=True)])

    def rescored(self, rows: list[int], texts: list[str]) -> np.ndarray:
        """The score of each text with the other text of its row."""
        model, altered = self.model, len(self.rights) + np.arange(len(rows))
        vectors = np.concatenate([self.rights, model.vectors(texts)])
        features = None if self.features is None else self.features[rows]
        scores = model.head_scores(vectors, altered, np.array(rows), features)
        return model.to_unit(scores, clip=not model.is_cosine)  # Clipping would hide a change.

    def erase(
        self, attributions: Sequence[np.ndarray], count: int | None = None, keep: bool = False
    ) -> np.ndarray:
        """How far each score moves without its `count` top words, or else its top fifth. That is
        comprehensiveness. With `keep` only those words stay, which is sufficiency."""
        random, kept = np.random.RandomState(1), []  # Breaks ties, so that position gains nothing.
        for values in attributions:
            order = np.lexsort((random.random(len(values)), -values)).tolist()
            top = count or max(1, round(len(order) / 5))
            kept.append(order[:top] if keep else order[top:])
        moved: np.ndarray = np.abs(self.scores(range(len(kept)), kept) - self.whole)
        return moved


def attention(pairs: PerturbedPairs) -> list[np.ndarray]:
    return [text.weights for text in pairs.model.attend(pairs.lefts)]


def weighted_norms(pairs: PerturbedPairs) -> list[np.ndarray]:
    """Each weight, times the norm of the state that it weighs."""
    return [text.weights for text in pairs.model.attend(pairs.lefts, by_length=True)]


def chance(pairs: PerturbedPairs, seed: int | None = None) -> list[np.ndarray]:
    random = np.random.RandomState(pairs.seed if seed is None else seed)
    return [random.random(len(words)) for words in pairs.words]


def idf(pairs: PerturbedPairs, corpus: Sequence[str] = ()) -> list[np.ndarray]:
    corpus = corpus or pairs.corpus
    words_of = pairs.model.tokenize
    counts = Counter(word for text in corpus for word in {w.text.lower() for w in words_of(text)})
    return [
        np.array([math.log(len(corpus) / (1 + counts[w.lower()])) for w in words])
        for words in pairs.words
    ]


def last_words(pairs: PerturbedPairs) -> list[np.ndarray]:
    """Later is higher, but a final full stop is not a last word."""
    return [
        np.array([i if w[0].isalnum() else -1 for i, w in enumerate(words)], float)
        for words in pairs.words
    ]


def nearest_the_root(pairs: PerturbedPairs) -> list[np.ndarray]:
    trees = parse(pairs.lefts, pairs.spans)
    return [-np.array(depths(tree.heads), float) for tree in trees]


def gradient(pairs: PerturbedPairs) -> list[np.ndarray]:
    """The norm of the score's gradient with respect to each word's input vector."""
    import torch

    from semattn.models import predict

    network, found = pairs.model.network.eval(), {}
    reading = pairs.model.reader.read(pairs.lefts, share=False)
    for rows in predict.by_length(reading.texts.lengths):
        rows = np.sort(rows)  # Input rows follow the order of the texts.
        batch = reading.texts.batch(rows, network.device)
        inputs = network.encoder.embed(batch).detach().requires_grad_()
        given = [each[rows] for each in (pairs.rights, pairs.features) if each is not None]
        placed = [torch.from_numpy(each).to(network.device) for each in given]
        total = network.score(network(batch, inputs)[0], *placed).sum()
        slopes = batch.pad(torch.autograd.grad(total, inputs)[0].norm(dim=1, keepdim=True))
        for row, values in zip(rows, slopes[..., 0].cpu().numpy(), strict=True):
            found[row] = reading.per_word(row, values)
    return [found[row] for row in range(len(found))]


def leave_one_out(pairs: PerturbedPairs) -> list[np.ndarray]:
    """How far the score moves when each word alone is deleted. Texts need two words or more."""
    sizes = [len(words) for words in pairs.words]
    rows = np.repeat(range(len(sizes)), sizes)
    kept = [{*range(size)} - {i} for size in sizes for i in range(size)]
    return np.split(
        np.abs(pairs.scores(rows.tolist(), kept) - pairs.whole[rows]), np.cumsum(sizes)[:-1]
    )


def own_vector(pairs: PerturbedPairs) -> list[np.ndarray]:
    """KeyBERT's method: the cosine of each word, read alone, with its whole text."""
    terms = sorted({term(word) for words in pairs.words for word in words})
    own = dict(zip(terms, unit(pairs.model.encode(terms)), strict=True))
    return [
        np.array([own[term(word)] @ vector for word in words])
        for words, vector in zip(pairs.words, unit(pairs.model.encode(pairs.lefts)), strict=True)
    ]


def share(pairs: PerturbedPairs) -> list[np.ndarray]:
    """What each word adds to the pair's cosine: a row of the alignment, summed."""
    return [left @ v for left, v in zip(pairs.shares, unit(pairs.rights), strict=True)]


@dataclass(frozen=True)
class Method:
    attribute: Callable[[Any], list[np.ndarray]]
    #: Its row in the study's tables.
    title: str
    applies: Callable[[Config], bool] = lambda config: True
    #: The tests that leave it out: "audit", "erasure" or "summaries". With "cosine" before
    #: its name, a test leaves it out only for a cosine model.
    not_in: tuple[str, ...] = ()
    #: Raised when a change to its function changes its numbers, which retires its records alone.
    version: int = 1


def _is_cosine(config: Config) -> bool:
    return config.is_cosine


METHODS = {
    "weights": Method(attention, "Attention"),
    "weights × state length": Method(
        weighted_norms,
        "Attention × norm",
        lambda config: vars(config).get("pooling") not in ("length", "own"),  # Those are norms.
        not_in=("erasure", "summaries"),
    ),
    "chance": Method(chance, "Chance"),
    "IDF": Method(idf, "IDF"),
    "last words": Method(last_words, "Last words", not_in=("summaries",)),
    "nearest the root": Method(nearest_the_root, "Nearest the root", not_in=("audit", "summaries")),
    # A text's cosine with itself is at its peak, where there is no slope.
    "gradient": Method(gradient, "Gradient", not_in=("cosine audit", "summaries")),
    "leave-one-out": Method(leave_one_out, "Leave-one-out"),
    "the word's own vector": Method(own_vector, "The word's own vector", _is_cosine),
    "share of the cosine": Method(share, "Share of the cosine", _is_cosine),
}


def methods_for(config: Config, test: str) -> dict[str, Method]:
    tests = {test, f"cosine {test}"} if config.is_cosine else {test}
    return {name: m for name, m in METHODS.items() if m.applies(config) and not tests & {*m.not_in}}
