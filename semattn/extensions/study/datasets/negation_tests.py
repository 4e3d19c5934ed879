"""Two tests of negation. A text should be closer to its paraphrase than to its negation, and
negations of unrelated things should be unrelated."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from semattn.extensions.encoders.negation import is_negated
from semattn.inference import Model
from semattn.text import corpora
from semattn.text.vectors import unit

type Triple = tuple[str, str, str]
CUES = "not", "n't", "no", "never", "nobody"


def _rows(name: str, split: str) -> list[list[str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return [row for row in csv.reader(file, delimiter="\t") if row[0] == split]


def written(split: str, cue: str | None = None) -> list[Triple]:
    """Everyday sentences, as many for each of the `CUES`. They are model-written."""
    rows = _rows("negation_triples.tsv", split)
    return [(row[2], row[3], row[4]) for row in rows if cue in (None, row[1])]


def phrases(split: str) -> list[str]:
    """Short complaints with a negation, each about another thing. They are model-written."""
    return [row[1] for row in _rows("negation_phrases.tsv", split)]


def from_sick(split: str) -> list[Triple]:
    """Each plain sentence of SICK that people found to entail one sentence, and to contradict
    another that holds a negation."""
    others: dict[str, dict[str, str]] = defaultdict(dict)
    for left, right, label in corpora.sick_labels(split):
        for text, other in [(left, right), (right, left)][: 1 + (label == "CONTRADICTION")]:
            if not is_negated(text) and is_negated(other) == (label == "CONTRADICTION"):
                others[text].setdefault(label, other)
    whole = {t: own for t, own in others.items() if {"ENTAILMENT", "CONTRADICTION"} <= own.keys()}
    return [(text, own["ENTAILMENT"], own["CONTRADICTION"]) for text, own in whole.items()]


def preferred(model: Model, triples: Sequence[Triple]) -> np.ndarray:
    """For each triple, whether the paraphrase has the higher cosine."""
    text, paraphrase, negation = (unit(model.encode(side)) for side in zip(*triples, strict=True))
    return np.asarray((text * paraphrase).sum(axis=1) > (text * negation).sum(axis=1))


def between_all(model: Model, texts: Sequence[str]) -> np.ndarray:
    """The similarity of every pair of these texts."""
    return model.similarity(*zip(*combinations(texts, 2), strict=True))
