"""Section IV of La's paper: 500 sentences, their neighbours, summaries and clusters."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semattn.inference import Model
from semattn.study.experiments import clusters as clustering
from semattn.study.experiments import topics
from semattn.study.experiments.clusters import layout
from semattn.study.experiments.corpus_facts import sample
from semattn.study.lab import Lab
from semattn.study.records import Json, rounded, step
from semattn.text.parsing import parse
from semattn.text.summaries import Attended, summary


def words_of(seen: Attended) -> list[str]:
    return summary([word.text for word in seen.words], seen.weights)


def shown(seen: Attended) -> Json:
    return {"spans": seen.spans(), "summary": words_of(seen)}


@step(version=1, corpora=("sick",))
def neighbours(lab: Lab, model: str, weights: str, size: int, seed: int, reference: str) -> Json:
    loaded = lab.model(model)
    texts = [text for text in sample(size, seed) if text != reference]
    scores = loaded.similarity([reference] * len(texts), texts)
    best = np.argsort(-scores, kind="stable")[:5]
    first, *rest = loaded.attend([reference, *(texts[i] for i in best)])
    nearest = [shown(seen) | {"score": scores[i]} for i, seen in zip(best, rest, strict=True)]
    return {"reference": shown(first), "nearest": nearest}


class Sample(NamedTuple):
    seen: list[Attended]
    matrix: np.ndarray
    groups: list[np.ndarray]


def clustered_sample(model: Model, size: int, seed: int, clusters: int) -> Sample:
    """La's recipe: draw sentences from SICK, score every pair, and cluster the scores."""
    texts = sample(size, seed)
    matrix = clustering.pair_matrix(model, texts)
    groups = clustering.members(matrix, clustering.spectral_clusters(matrix, clusters, seed))
    return Sample(model.attend(texts), matrix, groups)


@step(version=2, corpora=("sick",))
def sample_clusters(
    lab: Lab, model: str, weights: str, size: int, seed: int, clusters: int, about: str
) -> Json:
    """The clusters, and in detail the one whose summaries most often hold the word `about`."""
    seen, matrix, groups = clustered_sample(lab.model(model), size, seed, clusters)
    bags = [[topics.singular(word) for word in words_of(text)] for text in seen]
    ranked = [topics.frequent_words((bags[i] for i in rows), top=10_000) for rows in groups]
    chosen = int(np.argmax([dict(words).get(topics.singular(about), 0) for words in ranked]))
    order = np.concatenate(groups)
    ordered = matrix[np.ix_(order, order)]
    labels = np.repeat(range(len(groups)), [len(rows) for rows in groups])
    upper = np.triu_indices(len(order), 1)
    together = (labels[:, None] == labels)[upper]
    found = summary_concepts(seen)
    return {
        "clusters": [
            {
                "size": len(rows),
                "topic": words[:8],
                "hypernyms": [
                    topics.concept_label(name)
                    for name in topics.common_hypernyms([found[i] for i in rows], 3)
                ],
                "typical": seen[rows[0]].text,
            }
            for rows, words in zip(groups, ranked, strict=True)
        ],
        "chosen": chosen,
        "members": [shown(seen[i]) for i in groups[chosen][:8]],
        "within": ordered[upper][together].mean(),
        "between": ordered[upper][~together].mean(),
        "places": rounded(layout(ordered, seed), 1),
        "matrix": base64.b64encode(
            (ordered[np.triu_indices(len(order))] * 255).round().astype(np.uint8)
        ).decode(),
    }


def matrix_of(found: Json) -> np.ndarray:
    """The similarities, ordered by cluster. A record holds the upper half, one byte to a pair."""
    size = len(found["places"])
    matrix, (left, right) = np.empty((size, size)), np.triu_indices(size)
    upper = np.frombuffer(base64.b64decode(found["matrix"]), np.uint8)
    matrix[left, right] = matrix[right, left] = upper
    return matrix / 255


def summary_concepts(seen: Sequence[Attended]) -> list[set[str]]:
    """The concepts that each text's summary words fall under."""
    found = []
    for text, tree in zip(seen, parse([text.text for text in seen]), strict=True):
        kept, tagged = set(words_of(text)), zip(tree.words, tree.tags, strict=True)
        found.append(
            {c for w, tag in tagged if w.text in kept for c in topics.concepts(w.text.lower(), tag)}
        )
    return found
