"""The attribution methods that `explain` offers and notebook 14 compares, beside the study's.

`explain` offers each entry of `METHODS` that has `of_parts`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semattn.errors import SemattnError
from semattn.extensions.explaining import effects, through_captum
from semattn.extensions.explaining.pairs import Pairs
from semattn.inference import attribution
from semattn.text.words import split

type OfParts = Callable[[Pairs, int, Sequence[int]], list[np.ndarray]]
type Obstacle = Callable[[Any], str | None]


def state_norm(pairs: Any) -> list[np.ndarray]:
    """The norm of each word's part of its text's vector. It never sees the other text."""
    texts = pairs.pairs.states(pairs.side, pairs.rows)
    return [np.linalg.norm(text.shares, axis=1) for text in texts]


def match(pairs: Any) -> list[np.ndarray]:
    """A word that was not read has the lowest cosine."""
    found = effects.matches(pairs.pairs, pairs.side, pairs.rows)
    return [np.nan_to_num(own, nan=-1) for own in found]


def overlap(pairs: Any) -> list[np.ndarray]:
    """A word's IDF if the other text has it too, and else 0. It needs no model."""
    others = [{word.text.lower() for word in split(text)} for text in pairs.others]
    each = zip(pairs.words, others, attribution.idf(pairs), strict=True)
    return [rarity * [word.lower() in other for word in words] for words, other, rarity in each]


def _needs_states(model: Any) -> str | None:
    if model.is_cosine and model.has_states:
        return None
    return "This method needs an encoder that scores by a cosine, and shows its words' states."


def _needs_weights(model: Any) -> str | None:
    return None if model.has_states else "This model gives words no weights."


def _needs_a_mean(model: Any) -> str | None:
    if model.is_additive:
        return _needs_states(model)
    return _needs_states(model) or (
        'The method "states" needs a vector that is a mean of the states, and this encoder '
        "pools in another way. Leave the method out."
    )


def _needs_an_explainer(model: Any) -> str | None:
    if model.explainer:
        return None
    return _needs_states(model) or (
        "This model has no learned explainer. Train one with model.fit_explainer(texts), "
        "or leave the method out."
    )


def _needs_rules(model: Any) -> str | None:
    if model.can_trace:
        return None
    return (
        "This method needs a transformer like BERT that gives gradients, and either reranks or "
        "pools by a mean or its first token. Leave the method out, and words are deleted."
    )


@dataclass(frozen=True)
class Method(attribution.Method):
    #: Why a loaded model cannot use it, or None if it can.
    obstacle: Obstacle = lambda model: None
    #: Its signed values for either side, by word or by sentence.
    of_parts: OfParts | None = None
    #: Whether those values are, or estimate, the fall in the score when a part is deleted.
    estimates_deletion: bool = False
    #: Whether they come from `gradients`.
    is_traced: bool = False


def _signed(of_parts: OfParts, title: str, obstacle: Obstacle, **flags: Any) -> Method:
    def attribute(pairs: Any) -> list[np.ndarray]:
        if reason := obstacle(pairs.model):
            raise SemattnError(reason)
        return of_parts(pairs.pairs, pairs.side, pairs.rows)

    return Method(attribute, title, obstacle=obstacle, of_parts=of_parts, **flags)


def _traced(name: str, title: str, estimates_deletion: bool = False) -> Method:
    def of_parts(pairs: Pairs, side: int, rows: Sequence[int]) -> list[np.ndarray]:
        return [own.values[name][side] for own in pairs.trace(rows, name)]

    flags = {"is_traced": True, "estimates_deletion": estimates_deletion}
    return _signed(of_parts, title, _needs_rules, **flags)


#: The study's methods that not every model can use.
_OBSTACLES = {
    "weights": _needs_weights,
    "the word's own vector": _needs_states,
    "share of the cosine": _needs_states,
}
METHODS = {
    name: Method(**vars(method), obstacle=_OBSTACLES.get(name, lambda model: None))
    for name, method in attribution.METHODS.items()
} | {
    "overlap": Method(overlap, "Word overlap"),
    "norm": Method(state_norm, "Norm of the state", obstacle=_needs_states),
    "match": Method(match, "Match", obstacle=_needs_states),
    "KernelSHAP": Method(through_captum.kernel_shap, "KernelSHAP"),
    "integrated gradients": Method(
        through_captum.integrated_gradients,
        "Integrated gradients",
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
