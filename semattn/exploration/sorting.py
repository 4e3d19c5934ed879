"""From distinct texts to their summaries and their topics."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from semattn.exploration import bubbles, graph, labels, search
from semattn.exploration.contents import Index, Span, Topic
from semattn.progress import progress
from semattn.text.joint import by_sum
from semattn.text.parsing import Word
from semattn.text.summaries import best_places
from semattn.text.vectors import unit

if TYPE_CHECKING:
    from semattn.inference import Model


def same_answers(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Texts that differ only in case, spacing or a last stop are one answer, and one node of the
    graph. Returns the first text of each answer, and the answer of each text."""
    keys = [" ".join(text.casefold().split()).rstrip(".! ") or text for text in texts]
    place = {key: n for n, key in enumerate(dict.fromkeys(keys))}
    answers = np.array([place[key] for key in keys])
    return np.unique(answers, return_index=True)[1], answers


def summaries(
    model: "Model", texts: Sequence[str], words: Sequence[Sequence[Word]], index: Index
) -> list[list[Span]]:
    """A transformer's words are chosen by their summed vectors. To encode rival summaries too, as
    `Model.summarize` does, would take three times as long."""
    typed = [[word.text for word in text] for text in words]
    if model.kind.joint_summaries:
        own = dict(zip(index.words, index.word_vectors.astype(np.float32), strict=True))
        pairs = progress(zip(typed, index.vectors, strict=True), "Summaries", len(texts))
        places = [by_sum(text, vector.astype(np.float32), own, 3)[0] for text, vector in pairs]
    else:
        seen = model.attend(texts)
        places = [best_places(t, each.weights, 3) for t, each in zip(typed, seen, strict=True)]
    return [[text[i][1:] for i in chosen] for text, chosen in zip(words, places, strict=True)]


def topics(
    model: "Model",
    texts: Sequence[str],
    words: Sequence[Sequence[Word]],
    index: Index,
    copies: np.ndarray,
    count: int | None,
) -> list[Topic]:
    first, answers = same_answers(texts)
    found = graph.cluster(index.vectors[first], count)[answers]
    groups, centres = [], []
    for number in np.argsort(-np.bincount(found, copies), kind="stable"):
        members = np.flatnonzero(found == number)
        vectors = index.vectors[members].astype(np.float32)
        centres.append(copies[members] @ vectors / copies[members].sum())
        groups.append(members[np.argsort(-vectors @ centres[-1], kind="stable")])
    sizes, middles = np.array([copies[group].sum() for group in groups]), np.array(centres)
    names = labels.name_clusters(
        [[(words[i], int(copies[i])) for i in group] for group in groups],
        [texts[group[0]] for group in groups],
        unit(middles),
        partial(search.encode, model, index),
    )
    circles = bubbles.circles(unit(middles - middles.mean(axis=0)), sizes).tolist()
    return [
        Topic(label, int(size), keywords, group.tolist(), circle)
        for (label, keywords), size, group, circle in zip(
            names, sizes, groups, circles, strict=True
        )
    ]
