"""Which attribution method is faithful to a model? Delete the words that each ranks first."""

import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from semattn.bootstrap import mean_draws
from semattn.errors import SemattnError, check_count
from semattn.inference.attribution import PerturbedPairs
from semattn.inference.given import checked, without_blanks
from semattn.progress import progress, warn
from semattn.text.corpora import shuffled
from semattn.text.words import split

type OwnMethod = Callable[[Any, list[str], str], ArrayLike]
_PAIR = tuple | list | np.ndarray
CHANCE, CEILING = "chance", "leave-one-out"
#: Leaving out each word in turn takes quadratic time, so a text is read only this far.
LONGEST = 100
#: A bootstrap over fewer texts says nothing.
FEWEST = 10
DRAWS = 1000


def ranking(moved: dict[str, np.ndarray]) -> pd.DataFrame:
    """The intervals are from a bootstrap over the texts."""
    means = pd.DataFrame({name: mean_draws(each)[: 1 + DRAWS] for name, each in moved.items()})
    span = (means[CEILING] - means[CHANCE]).replace(0, np.nan)
    shares = means.sub(means[CHANCE], axis=0).div(span, axis=0)
    if len(moved[CHANCE]) < FEWEST:
        warn(f"With fewer than {FEWEST} texts, an audit is a rough guide, and has no intervals.")
        shares.iloc[1:] = np.nan
    table = {"change": means.iloc[0], "faithfulness": shares.iloc[0]}
    table |= {"low": shares.iloc[1:].quantile(0.025), "high": shares.iloc[1:].quantile(0.975)}
    return pd.DataFrame(table).sort_values("change", ascending=False).rename_axis("method")


def audit(
    model: Any, texts: Any, size: int, methods: Mapping[str, OwnMethod] | None
) -> pd.DataFrame:
    """See `semattn.audit`."""
    methods = {} if methods is None else methods
    if not isinstance(methods, Mapping) or not all(map(callable, methods.values())):
        raise SemattnError('methods is a dict of functions by name, such as {"mine": function}.')
    pairs = sampled(model, texts, size)
    for name in methods.keys() & {*pairs.methods, "random"}:
        raise SemattnError(f"{name!r} is the name of a built-in method. Give yours another.")
    own = {name: _attributed(pairs, name, method) for name, method in methods.items()}
    return compared(pairs, pairs.audited(), own).rename({CHANCE: "random"})


def _attributed(pairs: PerturbedPairs, name: str, method: OwnMethod) -> list[np.ndarray]:
    found = []
    for words, other in progress(list(zip(pairs.words, pairs.others, strict=True)), str(name)):
        values = np.asarray(method(pairs.model, list(words), other))
        is_numeric = values.shape == (len(words),) and values.dtype.kind in "biuf"
        if not is_numeric or not np.isfinite(values).all():
            raise SemattnError(
                f"The method {name!r} must give a finite number for each word. "
                f"For the {len(words)} words {reprlib.repr(words)}, it gave "
                f"{reprlib.repr(values.tolist())}."
            )
        found.append(values.astype(float))
    return found


def compared(
    pairs: PerturbedPairs, names: Iterable[str], own: Mapping[str, list[np.ndarray]] | None = None
) -> pd.DataFrame:
    """The audit of these methods, of the two that set its scale, and of `own` attributions."""
    each = progress(dict.fromkeys([*names, CHANCE, CEILING]), "Auditing")
    found = {name: pairs.methods[name].attribute(pairs) for name in each} | dict(own or {})
    return ranking({name: pairs.erase(values) for name, values in found.items()})


def _pairs(given: Any) -> list[tuple[str, str]]:
    """A text stands beside itself. A pair with a blank text is left out, as a blank text is."""
    if hasattr(given, "columns"):
        raise SemattnError("Give one column of the DataFrame, or pairs as zip(one, another).")
    if isinstance(given, str | bytes | os.PathLike):
        raise SemattnError(
            f"An audit takes many texts or pairs, and not {reprlib.repr(given)} alone. For a file "
            'with a text on each line, give open(path, encoding="utf-8").'
        )
    items = without_blanks(given)
    if not isinstance(items, list) or not any(isinstance(item, _PAIR) for item in items):
        return [(text, text) for text in checked(items)]
    for number, item in enumerate(items, 1):
        if not isinstance(item, _PAIR) or len(item) != 2:
            raise SemattnError(f"Pair {number} is {reprlib.repr(item)}, which is not two texts.")
    whole = [checked(pair) for pair in map(without_blanks, items) if len(pair) == 2]
    return [(left, right) for left, right in whole]


def sampled(model: Any, texts: Any, size: int) -> PerturbedPairs:
    check_count("size", size)
    pairs = []
    for left, right in sorted(set(_pairs(texts))):
        if len(words := split(left)) > 2:
            start = left[: words[:LONGEST][-1].end]
            pairs.append((start, start if right == left else right))
    if not pairs:
        raise SemattnError("An audit needs texts of three words or more.")
    lefts, rights = map(list, zip(*shuffled(pairs)[:size], strict=True))
    return model.perturbed(lefts, rights, corpus=[left for left, _ in pairs])
