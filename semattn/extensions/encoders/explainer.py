"""The network behind the method "learned". It predicts what deleting a word takes from its text's
vector: the word's own share, and the change in all the other words' states. This needs no torch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from semattn.errors import SemattnError
from semattn.extensions.encoders.word_states import WordStates
from semattn.text.vectors import unit

#: The layers that it reads, as shares of the encoder's depth.
DEPTHS = (0, 1 / 3, 2 / 3, 5 / 6, 1)


class Inputs(NamedTuple):
    """A row for each word. These are NumPy arrays, or tensors in training."""

    #: Its state at each depth, its two neighbours' states, and its text's vector.
    states: Any
    #: Ten numbers, such as its text's length and how often it occurs there, and a 1 for the bias.
    scalars: Any
    shares: Any
    #: Its text's count of tokens. In a mean, what one word can change falls with that count.
    length: Any


def inputs(texts: Sequence[WordStates]) -> Inputs:
    lengths = np.repeat([t.tokens.sum() for t in texts], [len(t.words) for t in texts])
    return Inputs(
        np.block([_states(text) for text in texts]),
        np.concatenate([_scalars(text) for text in texts], dtype=np.float32),
        np.concatenate([text.shares for text in texts]),
        lengths[:, None].astype(np.float32),
    )


def _states(text: WordStates) -> list[np.ndarray]:
    padded, vector = np.pad(text.layers[1], [(1, 1), (0, 0)]), text.vector
    whole = np.broadcast_to(vector * len(vector) ** 0.5, text.shares.shape)
    return [*text.layers, padded[:-2], padded[2:], whole]


def _scalars(text: WordStates) -> np.ndarray:
    count, length, tokens = len(text.words), text.tokens.sum(), text.tokens.clip(min=1)
    lower = [word.text.lower() for word in text.words]
    repeats, places, norms = Counter(lower), np.arange(count), np.linalg.norm(text.shares, axis=1)
    of_text = [1, np.log(length) - 3, 4 / length]
    of_word = [np.log([repeats[word] for word in lower]), np.log(tokens)]
    of_word += [norms, np.log(norms * length / tokens + 1e-3), unit(text.shares) @ text.vector]
    of_word += [places / count, places == 0, places == count - 1]
    return np.stack(np.broadcast_arrays(*of_text, *of_word), axis=1)


def shapes(given: Inputs) -> dict[str, tuple[int, int]]:
    """Those of the trained weights. For MiniLM they hold 2.3 million numbers."""
    states, scalars, size = (each.shape[1] for each in given[:3])
    width = min(max(64, 4 * size // 3), 1024)
    inner = 5 * width // 8
    found = {"states": (states, width), "gate": (scalars, width), "scalars": (scalars, width)}
    found |= {"switch": (width, inner), "value": (width, inner), "mix": (inner, width)}
    return found | {"scale": (width, 1), "correction": (width, size)}


def fits(weights: Mapping[str, np.ndarray], given: Inputs) -> bool:
    return all(np.shape(weights.get(name, 0)) == shape for name, shape in shapes(given).items())


def removed(w: Mapping[str, Any], given: Inputs) -> Any:
    """What deleting each word takes from its text's unit vector. The last two weights start at 0,
    so training starts from the word's share, which is the method "states"."""
    first = w["inverse sd"][:, None] * w["states"]  # This and the mean standardise the states.
    h = given.states @ first - w["mean"] @ first
    h = h * (0.5 + 0.15 * given.scalars @ w["gate"]) + given.scalars @ w["scalars"]
    h = h + ((h @ w["switch"]).clip(min=0) * (h @ w["value"])) @ w["mix"]
    return given.shares * (1 + h @ w["scale"]) + 0.1 * (h @ w["correction"]) / given.length


def changes(weights: Mapping[str, np.ndarray], texts: Sequence[WordStates]) -> list[np.ndarray]:
    """`removed` of each text. About a thousand words go through the network together."""
    found: list[np.ndarray] = []
    groups = np.cumsum([len(text.words) for text in texts]) // 1000
    for group in np.unique(groups):
        some = [texts[i] for i in np.flatnonzero(groups == group).tolist()]
        given = inputs(some)
        if not fits(weights, given):
            raise SemattnError(
                "This model's explainer was trained for another encoder. "
                "Train one with model.fit_explainer(texts)."
            )
        found += np.split(removed(weights, given), np.cumsum([len(t.words) for t in some])[:-1])
    return found
