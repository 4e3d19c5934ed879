"""Data for a transformer's fine-tuning stages. None of it is in a development or test set."""

from collections.abc import Sequence

from semattn.extensions.encoders.negation import (
    is_negated,
    negated_antonyms,
    negated_pairs,
    negated_phrases,
)
from semattn.extensions.encoders.requests import requests_for_help
from semattn.models.config import Transformer
from semattn.text.corpora import Pair, other_sts, sentences, shuffled
from semattn.text.resources import nltk_folder
from semattn.text.words import split


def _from_0_to_1(config: Transformer, train: Sequence[Pair]) -> list[Pair]:
    span = config.highest - config.lowest
    return [p._replace(gold=(p.gold - config.lowest) / span) for p in train]


def _made(config: Transformer, train: Sequence[Pair]) -> list[Pair]:
    count = min(config.negations or 0, config.limit or config.negations or 0)
    return negated_pairs(train, count) if count else []


def _older(config: Transformer) -> list[Pair]:
    """For the STS Benchmark, the short pairs of the older STS sets that it omits, from 0 to 1."""
    older = other_sts()[: config.limit] if config.data == "stsb" else []
    return [p._replace(gold=p.gold / 5) for p in older if len(p.left + p.right) < 250]


def with_negations(config: Transformer, train: Sequence[Pair]) -> list[Pair]:
    """The pairs that are made by rule, and beside them some that people scored. Those that hold a
    negation show that a "not" in a long sentence does not turn all of it round. They are few, so
    they come twice, and the STS Benchmark borrows more from the older STS sets."""
    train = _from_0_to_1(config, train)
    older, made = _older(config), _made(config, train)
    negated = [p for p in 2 * train + older if is_negated(f"{p.left} {p.right}")]
    return made + shuffled(train)[: round(len(made) / 6)] + negated


def with_negated_phrases(config: Transformer, train: Sequence[Pair]) -> list[Pair]:
    """Short negated phrases, negated antonyms, and the earlier stage's made pairs. Beside them are
    pairs that people scored: two thirds of the training pairs, a fifth of the older ones, and
    again a tenth as many, which hold a negation."""
    train, older = _from_0_to_1(config, train), _older(config)
    scored = shuffled(train)[: len(train) * 2 // 3] + shuffled(older)[: len(older) // 5]
    negated = [p for p in train + older if is_negated(f"{p.left} {p.right}")]
    return [
        *negated_phrases(_count(config)),
        *negated_antonyms()[: config.limit],
        *_made(config, train),
        *scored,
        *shuffled(negated)[: len(scored) // 10],
    ]


def _count(config: Transformer) -> int:
    return min(count := config.negated_phrases or 0, config.limit or count)


def requests(config: Transformer) -> list[str]:
    """Texts in which a negation reports trouble, and reverses nothing. Four in five are made
    by rule, and the rest are titles of Firefox's bug reports, from NLTK."""
    titles = (nltk_folder("corpora/webtext") / "firefox.txt").read_text("latin-1").splitlines()
    titles = shuffled(sorted({title for title in titles if 4 <= len(title.split()) <= 25}))
    return requests_for_help(_count(config) * 3 // 4) + titles[: _count(config) * 3 // 8]


def for_distillation(config: Transformer, train: Sequence[Pair]) -> list[str]:
    """Short texts, since every word of each is left out in turn. Two in five are made by rule."""
    train, count = _from_0_to_1(config, train), config.taught or 0
    made, own = (
        [t for t in sentences(p) if len(split(t)) > 2] for p in (_made(config, train), train)
    )
    made = shuffled(made)[: round(0.4 * count)]
    return made + shuffled([t for t in own if len(split(t)) <= 20] or own)[: count - len(made)]
