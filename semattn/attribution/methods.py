"""Attribution methods, which score each word of a text for its part in a pair's similarity.

To add one, write its function here and give it an entry in `METHODS`.
Every test then includes it, but for those that the entry names. `explain` offers each entry that
has `of_parts`.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semattn.attribution import effects, through_captum
from semattn.attribution.pairs import Pairs
from semattn.attribution.perturbation import PerturbedPairs
from semattn.attribution.scorer import Scorer
from semattn.errors import SemattnError
from semattn.models.config import Config
from semattn.text.parsing import parse, tokenize
from semattn.text.summaries import term
from semattn.text.trees import depths
from semattn.text.vectors import unit
from semattn.text.words import split

type OfParts = Callable[[Pairs, int, Sequence[int]], list[np.ndarray]]
type Obstacle = Callable[[Scorer], str | None]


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
    trees = parse(pairs.lefts, [text.words for text in pairs.segments])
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
    each = zip(pairs.pairs.states(pairs.side, pairs.rows), unit(pairs.rights), strict=True)
    return [left.shares @ v for left, v in each]


def state_norm(pairs: PerturbedPairs) -> list[np.ndarray]:
    """The norm of each word's part of its text's vector. It never sees the other text."""
    texts = pairs.pairs.states(pairs.side, pairs.rows)
    return [np.linalg.norm(text.shares, axis=1) for text in texts]


def match(pairs: PerturbedPairs) -> list[np.ndarray]:
    """A word that was not read has the lowest cosine."""
    found = effects.matches(pairs.pairs, pairs.side, pairs.rows)
    return [np.nan_to_num(own, nan=-1) for own in found]


def overlap(pairs: PerturbedPairs) -> list[np.ndarray]:
    """A word's IDF if the other text has it too, and else 0. It needs no model."""
    others = [{word.text.lower() for word in split(text)} for text in pairs.others]
    each = zip(pairs.words, others, idf(pairs), strict=True)
    return [rarity * [word.lower() in other for word in words] for words, other, rarity in each]


def _needs_states(model: Scorer) -> str | None:
    if model.is_cosine and model.has_states:
        return None
    return "This method needs an encoder that scores by a cosine, and shows its words' states."


def _needs_weights(model: Scorer) -> str | None:
    return (
        "This model gives words no weights." if model.is_library and not model.has_states else None
    )


def _needs_a_mean(model: Scorer) -> str | None:
    if model.is_additive:
        return _needs_states(model)
    return _needs_states(model) or (
        'The method "states" needs a vector that is a mean of the states, and this encoder '
        "pools in another way. Leave the method out."
    )


def _needs_an_explainer(model: Scorer) -> str | None:
    if model.explainer:
        return None
    return _needs_states(model) or (
        "This model has no learned explainer. Train one with model.fit_explainer(texts), "
        "or leave the method out."
    )


def _needs_rules(model: Scorer) -> str | None:
    if model.can_trace:
        return None
    return (
        "This method needs a transformer like BERT that gives gradients, and either reranks or "
        "pools by a mean or its first token. Leave the method out, and words are deleted."
    )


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
    #: Why a loaded model cannot use it, or None if it can.
    obstacle: Obstacle = lambda model: None
    #: Its signed values for either side, by word or by sentence.
    of_parts: OfParts | None = None
    #: Whether those values are, or estimate, the fall in the score when a part is deleted.
    estimates_deletion: bool = False
    #: Whether they come from `gradients`.
    is_traced: bool = False


#: The tests of notebook 08, which compares a model's own weights with other rankings.
_ALL_TESTS = "audit", "erasure", "summaries"


def _signed(of_parts: OfParts, title: str, obstacle: Obstacle, **flags: bool) -> Method:
    def attribute(pairs: PerturbedPairs) -> list[np.ndarray]:
        if reason := obstacle(pairs.model):
            raise SemattnError(reason)
        return of_parts(pairs.pairs, pairs.side, pairs.rows)

    method = Method(attribute, title, not_in=_ALL_TESTS, obstacle=obstacle, of_parts=of_parts)
    return replace(method, **flags)  # type: ignore[arg-type]


def _traced(name: str, title: str, estimates_deletion: bool = False) -> Method:
    def of_parts(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
        return [own.values[name][side] for own in pairs.trace(rows, name)]

    flags = {"is_traced": True, "estimates_deletion": estimates_deletion}
    return _signed(of_parts, title, _needs_rules, **flags)


def _is_cosine(config: Config) -> bool:
    return config.is_cosine


METHODS = {
    "weights": Method(attention, "Attention", obstacle=_needs_weights),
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
    "the word's own vector": Method(
        own_vector, "The word's own vector", _is_cosine, obstacle=_needs_states
    ),
    "share of the cosine": Method(share, "Share of the cosine", _is_cosine, obstacle=_needs_states),
    # Those of notebook 14.
    "overlap": Method(overlap, "Word overlap", not_in=_ALL_TESTS),
    "norm": Method(state_norm, "Norm of the state", not_in=_ALL_TESTS, obstacle=_needs_states),
    "match": Method(match, "Match", not_in=_ALL_TESTS, obstacle=_needs_states),
    "KernelSHAP": Method(through_captum.kernel_shap, "KernelSHAP", not_in=_ALL_TESTS),
    "integrated gradients": Method(
        through_captum.integrated_gradients,
        "Integrated gradients",
        not_in=_ALL_TESTS,
        obstacle=_needs_rules,
    ),
    "gradient × input": _traced("gradient × input", "Gradient × input"),
    "attention × gradient": _traced("attention × gradient", "Attention × gradient"),
    "uncentred lrp": _traced("uncentred lrp", "LRP, uncentred"),
    "lrp": _traced("lrp", "LRP"),
    # These estimate deletion, the quickest first.
    "learned": _signed(effects.learned, "Learned", _needs_an_explainer, estimates_deletion=True),
    "states": _signed(effects.states, "States", _needs_a_mean, estimates_deletion=True),
    "knockout": _traced("knockout", "Knockout", estimates_deletion=True),
    "deletion": _signed(effects.deletion, "Deletion", lambda _: None, estimates_deletion=True),
}


def methods_for(config: Config, test: str) -> dict[str, Method]:
    tests = {test, f"cosine {test}"} if config.is_cosine else {test}
    return {name: m for name, m in METHODS.items() if m.applies(config) and not tests & {*m.not_in}}
