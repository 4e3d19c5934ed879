"""Which method explains which text, and what `explain` and `compare` make of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from semattn.errors import SemattnError, check_choice
from semattn.extensions.explaining import effects
from semattn.extensions.explaining.explanation import Explanation, Side
from semattn.extensions.explaining.methods import METHODS
from semattn.extensions.explaining.pairs import Pairs
from semattn.extensions.explaining.scorer import LEFT, RIGHT, SIDES, Scorer

#: The longest text that is explained.
MOST_CHARACTERS = 32_000
#: Deletion counts as cheap up to this cost, which is that of a text of 30 words.
CHEAP = 900


class Plan(NamedTuple):
    """The methods for one pair."""

    contribution: str
    #: For each side.
    effect: list[str]


def check(model: Scorer, texts: Sequence[str], method: str | None, by: str) -> None:
    check_choice("unit", by, ("word", "sentence"))
    if method is not None:
        check_choice("method", method, [name for name, own in METHODS.items() if own.of_parts])
        if reason := METHODS[method].obstacle(model):
            raise SemattnError(reason)
    if (longest := max(map(len, texts), default=0)) > MOST_CHARACTERS:
        raise SemattnError(
            f"A text to explain may have {MOST_CHARACTERS:,} characters, and one has {longest:,}. "
            "Cut it into passages."
        )


def plan(pairs: Pairs, row: int, method: str | None) -> Plan:
    """Notebook 14 chose what is shaded: true deletions for two short texts, and else LRP. A side's
    effects are exact wherever that is cheap."""
    if method and METHODS[method].estimates_deletion:
        return Plan(method, [method, method])
    model = pairs.model
    is_cheap = [
        effects.deletion_cost(pairs, side, row) <= CHEAP or len(pairs.segments[side][row].parts) < 2
        for side in SIDES
    ]
    if all(is_cheap) and not method:
        return Plan("deletion", ["deletion", "deletion"])
    estimate = "knockout" if model.can_trace else "learned" if model.explainer else "deletion"
    effect = ["deletion" if cheap else estimate for cheap in is_cheap]
    return Plan(method or ("lrp" if model.can_trace else estimate), effect)


def explain(
    model: Scorer, lefts: Sequence[str], rights: Sequence[str], method: str | None, by: str
) -> list[Explanation]:
    pairs = Pairs(model, lefts, rights, by)
    plans = [plan(pairs, row, method) for row in pairs.rows]
    values = _values(pairs, plans)
    matches = [effects.matches(pairs, side, pairs.rows) for side in SIDES]
    attention = [_attention(pairs, side) for side in SIDES]

    def one_side(side: int, row: int) -> Side:
        text, own = pairs.segments[side][row], plans[row]
        effect = values[own.effect[side], side, row]
        return Side(
            text=text.text,
            parts=text.parts,
            read=text.read,
            contributions=values.get((own.contribution, side, row), effect),
            effects=effect,
            method=own.effect[side],
            matches=matches[side][row],
            attention=attention[side][row],
        )

    def raw_score(row: int) -> float:
        own = METHODS[plans[row].contribution]
        is_of_logit = own.is_traced and not own.estimates_deletion and not model.is_cosine
        return pairs.traced[row].logit if is_of_logit else float(pairs.scores[row])

    return [
        Explanation(
            score=score,
            cosine=float(pairs.scores[row]) if model.is_cosine else None,
            method=plans[row].contribution,
            by=by,
            left=one_side(LEFT, row),
            right=one_side(RIGHT, row),
            raw_score=raw_score(row),
        )
        for row, score in enumerate(model.similarities_of(pairs).tolist())
    ]


def _values(pairs: Pairs, plans: Sequence[Plan]) -> dict[tuple[str, int, int], np.ndarray]:
    """By method, side and row. Each method gets all its rows at once."""
    wanted: dict[tuple[str, int], list[int]] = {}
    for row, own in enumerate(plans):
        is_apart = not METHODS[own.contribution].estimates_deletion
        for side in SIDES:
            for name in [own.effect[side], *[own.contribution] * is_apart]:
                wanted.setdefault((name, side), []).append(row)
    # These passes go first, since the other methods take the texts' vectors from them.
    pairs.together = {name for name, _ in wanted if METHODS[name].is_traced}
    for (name, _), rows in wanted.items():
        if name in pairs.together:
            pairs.trace(rows, name)
    if pairs.model.has_states:
        for side in SIDES:
            pairs.states(side, [row for row in pairs.rows if row not in pairs.traced])
    values: dict[tuple[str, int, int], np.ndarray] = {}
    for (name, side), rows in wanted.items():
        of_parts: Any = METHODS[name].of_parts
        each = zip(rows, of_parts(pairs, side, rows), strict=True)
        values |= {(name, side, row): own for row, own in each}
    return values


def _attention(pairs: Pairs, side: int) -> list[np.ndarray | None]:
    if (weights := pairs.model.attention_on(pairs.texts[side])) is None:
        return [None for _ in pairs.rows]
    return [text.summed(own) for text, own in zip(pairs.segments[side], weights, strict=True)]


def effect_sizes(pairs: Pairs) -> list[np.ndarray]:
    """For each side of one pair: the size of each word's effect, for or against, as a share of
    them all. It comes from the quickest method that the model has."""
    estimates = (own for own in METHODS.values() if own.estimates_deletion)
    quickest: Any = next(own.of_parts for own in estimates if not own.obstacle(pairs.model))
    if pairs.model.has_states:  # One pass then gives each text's states and its vector.
        for side in SIDES:
            pairs.states(side, [0])
    sizes = [np.abs(quickest(pairs, side, [0])[0]) for side in SIDES]
    return [own / (own.sum() or 1) for own in sizes]
