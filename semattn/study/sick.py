"""What SICK holds."""

import numpy as np

from semattn.study import published
from semattn.study.findings import Cell, Table, count
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.text import corpora
from semattn.text.parsing import tokenize
from semattn.text.vectors import load_vectors

SPLIT_NAMES = {"train": "Training", "dev": "Development", "test": "Test"}


def profile(pairs: list[corpora.Pair], lowest: int) -> Json:
    """How many pairs have each score, in steps of a half, and how many sentences each length."""
    texts, edges = corpora.sentences(pairs), np.arange(lowest, 5.01, 0.5)
    gold = [pair.gold for pair in pairs]
    return {
        "pairs": len(pairs),
        "sentences": len(texts),
        "mean score": np.mean(gold),
        "score edges": edges,
        "scores": np.histogram(gold, edges)[0],
        "lengths": np.bincount([len(tokenize(text)) for text in texts]),
    }


@step(version=1, corpora=("sick",))
def sick_facts(lab: Lab) -> Json:
    splits = {split: corpora.sick(split) for split in corpora.SPLITS}
    seen = set(corpora.sentences(splits["train"]))
    seen_pairs = {frozenset(pair[:2]) for pair in splits["train"]}
    known = np.array([(p.left in seen, p.right in seen) for p in splits["test"]])
    texts = corpora.sentences(pair for pairs in splits.values() for pair in pairs)
    words = {word.text for text in texts for word in tokenize(text)}
    return {
        "splits": {split: profile(pairs, lowest=1) for split, pairs in splits.items()},
        "sentences": len(texts),
        "words": len(words),
        "words without a vector": sum(load_vectors("glove").row(word) is None for word in words),
        "seen in training": {
            "Sentence slots whose sentence occurs in training": known.mean(),
            "Pairs with both sentences in training": known.all(axis=1).mean(),
            "Pairs with neither sentence in training": (~known).all(axis=1).mean(),
            "Pairs that occur whole in training": np.mean(
                [frozenset(pair[:2]) in seen_pairs for pair in splits["test"]]
            ),
        },
    }


def mean_length(split: Json) -> float:
    return float(np.average(range(len(split["lengths"])), weights=split["lengths"]))


def splits_table(facts: Json) -> Table:
    return Table(
        "SICK's splits. Lengths are in tokens.",
        "Split",
        {
            SPLIT_NAMES[name]: {
                "Pairs": count(split["pairs"], published.SICK_PAIRS[name]),
                "Distinct sentences": count(split["sentences"]),
                "Mean score": Cell([split["mean score"]], digits=2),
                "Mean length": Cell([mean_length(split)], digits=1),
                "Longest": count(len(split["lengths"]) - 1),
            }
            for name, split in facts["splits"].items()
        },
    )


def overlap_table(facts: Json) -> Table:
    shares = facts["seen in training"].items()
    return Table(
        "How much of SICK's test set a model has already read.",
        "In the test set",
        {name: {"Share, %": Cell([100 * share], digits=1)} for name, share in shares},
    )


def all_sentences() -> list[str]:
    return corpora.sentences(pair for split in corpora.SPLITS for pair in corpora.sick(split))


def sample(size: int, seed: int) -> list[str]:
    texts = all_sentences()
    return [texts[i] for i in np.random.RandomState(seed).permutation(len(texts))[:size]]
