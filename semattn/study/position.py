"""Where attention falls, how far seeds agree on it, and what the penalty does to the hops."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from semattn.models.config import Config, La
from semattn.study.bootstrap import interval, over_runs, pearson_draws
from semattn.study.datasets import splits
from semattn.study.findings import (
    Cell,
    Claim,
    Interval,
    Row,
    Table,
    count,
    estimate,
    holds_if,
    holds_if_positive,
)
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.study.runs import predictions, trained
from semattn.text.corpora import sentences
from semattn.text.parsing import Parse, parse, tokenize
from semattn.text.summaries import Attended
from semattn.text.trees import depths, postorder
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
    """One model's weights, as multiples of an even share, averaged over each group of words."""
    shares: dict[str, dict[object, list[float]]] = defaultdict(lambda: defaultdict(list))
    for text, tree in zip(seen, trees, strict=True):
        for way, groups in groupings(tree).items():
            for group, weight in zip(groups, text.weights, strict=True):
                shares[way][group].append(weight * len(groups))
    common = sorted(shares["tag"], key=lambda tag: -len(shares["tag"][tag]))[:TAGS]
    shares["tag"] = {tag: shares["tag"][tag] for tag in common}
    tops = [
        (int(text.weights.argmax()), tree.heads) for text, tree in zip(seen, trees, strict=True)
    ]
    return {
        **{
            way: {g: np.mean(values) for g, values in groups.items()}
            for way, groups in shares.items()
        },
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
def attention_facts(lab: Lab, configs: Sequence[Config], split: str) -> Json:
    texts = sentences(splits(configs[0])[split])
    trees, seen = parse(texts), [trained(lab, config).attend(texts) for config in configs]
    return {
        "sentences": len(texts),
        "models": [profile(each, trees) | hop_measures(each) for each in seen],
        "agreement": [agreement(a, b) for a, b in combinations(seen, 2)],
    }


def cell(facts: Json, name: str, scale: float = 1, digits: int = 2, part: str = "models") -> Cell:
    return Cell(
        [None if (v := each[name]) is None else scale * v for each in facts[part]], digits=digits
    )


def percent(facts: Json, name: str, part: str = "models") -> Cell:
    return cell(facts, name, 100, 1, part)


def top_word_table(found: dict[str, Json]) -> Table:
    names = {
        "root": "The root",
        "last word": "The last word",
        "last in postorder": "The last in post-order",
    }
    rows: dict[str, Row] = {
        model: {
            **{label: percent(facts, name) for name, label in names.items()},
            "Chance": Cell([percent(facts, "chance").mean], digits=1),
        }
        for model, facts in found.items()
    }
    return Table("Which word has the most weight, in % of sentences.", "Model", rows)


def agreement_table(found: dict[str, Json]) -> Table:
    rows: dict[str, Row] = {
        model: {
            "Same top word": percent(facts, "top word", "agreement"),
            "Top three shared": percent(facts, "top three", "agreement"),
            "Shared by chance": Cell(
                percent(facts, "chance of three", "agreement").runs[:1], digits=1
            ),
        }
        for model, facts in found.items()
    }
    return Table("How far two seeds agree, in %, over every pair of seeds.", "Model", rows)


def hop_table(found: dict[str, Json]) -> Table:
    names = {
        "penalty": "Penalty",
        "cosine": "Cosine between hops",
        "distinct": "Distinct top words",
        "top weight": "Top word's weight",
    }
    rows: dict[str, Row] = {
        m: {label: cell(facts, n) for n, label in names.items()} for m, facts in found.items()
    }
    return Table("The hops of a sentence, on average.", "Model", rows)


@step(version=1)
def gain_by_length(lab: Lab, first: Sequence[La], second: Sequence[Config]) -> Json:
    """The first group's gain in test Pearson, in each third of the pairs by length."""
    pairs = splits(first[0])["test"]
    gold = np.array([pair.gold for pair in pairs])
    lengths = np.array([len(tokenize(pair.left)) + len(tokenize(pair.right)) for pair in pairs]) / 2
    scores = [predictions(lab, group, "test") for group in (first, second)]
    thirds, gains = np.array_split(np.argsort(lengths, kind="stable"), 3), []
    for seed, rows in enumerate(thirds):
        a, b = (pearson_draws(each[:, rows], gold[rows], seed) for each in scores)
        gains.append(over_runs(a, seed=11) - over_runs(b, seed=12))
    return {
        "lengths": [lengths[rows].mean() for rows in thirds],
        "gains": [interval(gain) for gain in gains],
        "long less short": interval(gains[-1] - gains[0]),
    }


def length_table(found: dict[str, Json]) -> Table:
    rows: dict[str, Row] = {}
    for rival, each in found.items():
        for name, length, gain in zip(
            ("Short", "Middle", "Long"), each["lengths"], each["gains"], strict=True
        ):
            row = rows.setdefault(name, {"Mean length": count(length)})
            row[f"Over {rival}"] = estimate(Interval.of(gain), 4)
        rows.setdefault("Long less short", {})[f"Over {rival}"] = estimate(
            Interval.of(each["long less short"]), 4
        )
    return Table(
        "La's gain in test Pearson, with 95% intervals over pairs and seeds.", "Pairs", rows
    )


def claims(plain: Json, penalised: Json, over_baseline: Json, over_mean: Json) -> list[Claim]:
    last, root, chance = (percent(plain, name) for name in ("last word", "root", "chance"))
    growth, over_pooling = (Interval.of(g["long less short"]) for g in (over_baseline, over_mean))
    before, after = cell(plain, "cosine"), cell(penalised, "cosine")
    return [
        Claim(
            "Attention gathers at the end of the sentence.",
            holds_if(last.mean > 1.5 * chance.mean),
            f"The last word has the most weight in {last.mean:.1f}% of sentences, where chance is "
            f"{chance.mean:.1f}%. The root of the tree has it in {root.mean:.1f}%.",
            last,
        ),
        Claim(
            "Attention helps more on long sentences.",
            holds_if_positive(growth),
            f"From short pairs to long ones, its gain over the plain Tree-LSTM changes by "
            f"{growth:+.4f}. Its gain over mean pooling changes by {over_pooling:+.4f}.",
            estimate(growth, 4),
        ),
        Claim(
            "The penalty separates the hops, as Lin et al. intend.",
            holds_if(after.mean < before.mean - 0.1),
            f"The cosine between two hops is {before} without it, and {after} with it.",
            after,
        ),
    ]
