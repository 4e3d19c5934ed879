"""Attribution methods, which score each word of a text for its part in a pair's similarity.

To add one, write its function here and give it an entry in `METHODS`.
Every test then includes it, but for those that the entry names.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from semattn.attribution import through_captum
from semattn.attribution.perturbation import PerturbedPairs
from semattn.inference import effects
from semattn.models.config import Config
from semattn.text.parsing import parse, tokenize
from semattn.text.summaries import term
from semattn.text.trees import depths
from semattn.text.vectors import unit
from semattn.text.words import split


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
    words_of = split if pairs.model.is_transformer else tokenize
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
    trees = parse(pairs.lefts, [text.words for text in pairs.seen])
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
    each = zip(pairs.model.word_states(pairs.lefts), unit(pairs.rights), strict=True)
    return [left.shares @ v for left, v in each]


def effect(pairs: PerturbedPairs, method: str) -> list[np.ndarray]:
    """The signed effects that `Model.explain` gives."""
    effects.check(pairs.model, method)
    texts = [effects.cut(text) for text in pairs.model.word_states(dict.fromkeys(pairs.lefts))]
    each = zip(texts, effects.vectors_without(pairs.model, texts, method), strict=True)
    changes = {text.states.text: text.states.vector - without for text, without in each}
    return [changes[left] @ v for left, v in zip(pairs.lefts, unit(pairs.rights), strict=True)]


def match(pairs: PerturbedPairs) -> list[np.ndarray]:
    sides = [map(effects.cut, pairs.model.word_states(t)) for t in (pairs.lefts, pairs.others)]
    return list(map(effects.matches, *sides))


def overlap(pairs: PerturbedPairs) -> list[np.ndarray]:
    """A word's IDF if the other text has it too, and else 0. It needs no model."""
    others = [{word.text.lower() for word in split(text)} for text in pairs.others]
    each = zip(pairs.words, others, idf(pairs), strict=True)
    return [rarity * [word.lower() in other for word in words] for words, other, rarity in each]


@dataclass(frozen=True)
class Method:
    attribute: Callable[[PerturbedPairs], list[np.ndarray]]
    #: Its row in the study's tables.
    title: str
    applies: Callable[[Config], bool] = lambda config: True
    #: The tests that leave it out: "audit", "erasure" or "summaries". With "cosine" before
    #: its name, a test leaves it out only for a cosine model.
    not_in: tuple[str, ...] = ()
    #: Raised when a change to its function changes its numbers, which retires its records alone.
    version: int = 1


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
    "the word's own vector": Method(own_vector, "The word's own vector", lambda c: c.is_cosine),
    "share of the cosine": Method(share, "Share of the cosine", lambda c: c.is_cosine),
}


def _of_pairs(attribute: Callable[[PerturbedPairs], list[np.ndarray]], title: str) -> Method:
    """One that is compared in the study of explanations alone. An audit adds the one-pass ones."""
    return Method(attribute, title, lambda c: c.is_cosine, ("audit", "erasure", "summaries"))


METHODS |= {
    "overlap": _of_pairs(overlap, "Word overlap"),
    "gradient × input": _of_pairs(through_captum.gradient_times_input, "Gradient × input"),
    "integrated gradients": _of_pairs(through_captum.integrated_gradients, "Integrated gradients"),
    "KernelSHAP": _of_pairs(through_captum.kernel_shap, "KernelSHAP"),
    "deletion": _of_pairs(partial(effect, method="deletion"), "Deletion (ours)"),
    "states": _of_pairs(partial(effect, method="states"), "States (ours)"),
    "learned": _of_pairs(partial(effect, method="learned"), "Learned (ours)"),
    "match": _of_pairs(match, "Match (ours)"),
}


def methods_for(config: Config, test: str) -> dict[str, Method]:
    tests = {test, f"cosine {test}"} if config.is_cosine else {test}
    return {name: m for name, m in METHODS.items() if m.applies(config) and not tests & {*m.not_in}}
