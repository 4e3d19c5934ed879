"""Where attention falls, how far seeds agree on it, and how far its hops differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from semattn.models.config import Config
from semattn.study.datasets import splits
from semattn.study.lab import Lab
from semattn.study.recorded_runs import config_behind
from semattn.study.records import Json, step
from semattn.text.corpora import sentences
from semattn.text.parsing import Parse, depths, parse, postorder
from semattn.text.summaries import Attended
from semattn.text.vectors import unit

BINS, DEEPEST, TAGS = 6, 4, 8


def top_words(seen: Attended, k: int) -> set[int]:
    return set(np.argsort(-seen.weights, kind="stable")[:k].tolist())


def in_postorder(seen: Sequence[Attended]) -> list[Attended]:
    """The mix-up: weights in the order that a recursion finishes the words, laid over the text."""
    trees = parse([text.text for text in seen])
    return [
        replace(text, hops=text.hops[:, postorder(tree.heads)])
        for text, tree in zip(seen, trees, strict=True)
    ]


def groupings(tree: Parse) -> dict[str, Sequence[object]]:
    """Each word's group, in each of four ways to group words."""
    n = len(tree.words)
    place = np.argsort(postorder(tree.heads))
    return {
        "position": ((np.arange(n) + 0.5) / n * BINS).astype(int).tolist(),
        "postorder": ((place + 0.5) / n * BINS).astype(int).tolist(),
        "depth": np.minimum(depths(tree.heads), DEEPEST).tolist(),
        "tag": tree.tags,
    }


def profile(seen: Sequence[Attended], trees: Sequence[Parse]) -> Json:
    """One model's weights, as multiples of a uniform weight, averaged over each group of words."""
    shares: dict[str, dict[object, list[float]]] = defaultdict(lambda: defaultdict(list))
    for text, tree in zip(seen, trees, strict=True):
        for grouping, groups in groupings(tree).items():
            for group, weight in zip(groups, text.weights, strict=True):
                shares[grouping][group].append(weight * len(groups))
    common = sorted(shares["tag"], key=lambda tag: -len(shares["tag"][tag]))[:TAGS]
    shares["tag"] = {tag: shares["tag"][tag] for tag in common}
    tops = [
        (int(text.weights.argmax()), tree.heads) for text, tree in zip(seen, trees, strict=True)
    ]
    means = {name: {g: np.mean(v) for g, v in groups.items()} for name, groups in shares.items()}
    return {
        **means,
        "root": np.mean([heads[top] < 0 for top, heads in tops]),
        "last word": np.mean([top == len(heads) - 1 for top, heads in tops]),
        "last in postorder": np.mean([top == postorder(heads)[-1] for top, heads in tops]),
        "chance": np.mean([1 / len(heads) for _, heads in tops]),
        "top weight": np.mean([text.weights.max() for text in seen]),
    }


def hop_measures(seen: Sequence[Attended]) -> Json:
    def overlap(A: np.ndarray) -> float:
        cosines = unit(A) @ unit(A).T
        return float(cosines[np.triu_indices(len(A), 1)].mean()) if len(A) > 1 else np.nan

    hops = [text.hops for text in seen]
    return {
        "penalty": np.mean([((A @ A.T - np.eye(len(A))) ** 2).sum() for A in hops]),
        "cosine": np.mean([overlap(A) for A in hops]),
        "distinct": np.mean([len(set(A.argmax(axis=1))) for A in hops]),
    }


def agreement(first: Sequence[Attended], second: Sequence[Attended]) -> Json:
    pairs = [(a, b) for a, b in zip(first, second, strict=True) if len(a.words) > 3]
    return {
        "top word": np.mean([top_words(a, 1) == top_words(b, 1) for a, b in pairs]),
        "top three": np.mean([len(top_words(a, 3) & top_words(b, 3)) / 3 for a, b in pairs]),
        "chance of three": np.mean([3 / len(a.words) for a, _ in pairs]),
    }


@step(version=1)
def attention_facts(lab: Lab, configs: Sequence[Config | str], split: str, **_: str) -> Json:
    texts = sentences(splits(config_behind(lab, configs[0]))[split])
    seen = [lab.model(config).attend(texts) for config in configs]
    trees = parse(texts, [text.words for text in seen[0]])
    return {
        "sentences": len(texts),
        "models": [profile(each, trees) | hop_measures(each) for each in seen],
        "agreement": [agreement(a, b) for a, b in combinations(seen, 2)],
    }
