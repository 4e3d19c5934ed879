"""Drafting topics: cluster the distinct answers, and label each cluster."""

from functools import partial

import numpy as np

from semattn.extensions.encoders import clustering
from semattn.extensions.explaining.scorer import VectorScorer
from semattn.extensions.exploration import search
from semattn.extensions.exploration.answers import same_answers
from semattn.extensions.exploration.contents import Contents, Index, Topic, centres
from semattn.extensions.exploration.discovery import describing, labels, opinions
from semattn.extensions.exploration.discovery.terms import Term, read, stems
from semattn.inference import Model

#: A small file gets a topic for every few distinct answers, until it has `FEWEST`.
TEXTS_EACH, FEWEST = 5, 25


def draft_topics(
    model: Model, contents: Contents, terms: list[list[Term]], index: Index, count: int | None
) -> None:
    """Give the rows their clusters, and the clusters their topics."""
    encode = partial(search.encode, model, index)
    said = np.flatnonzero(~np.array(contents.empty))
    first, answers = same_answers([contents.texts[i] for i in said])
    nodes = said[first]
    found = clustering.cluster(index.vectors[nodes], count)
    least = min(FEWEST, len(nodes) // TEXTS_EACH)
    if count is None and found.max() + 1 < least:
        found = clustering.cluster(index.vectors[nodes], least)
    if count is None and isinstance(model, VectorScorer) and index.words:
        moods = opinions.bare_opinions([terms[i] for i in nodes], index, encode)
        found = opinions.united(found, index.vectors[nodes], moods)
    by_size = np.argsort(-np.bincount(found[answers], contents.copies()[said]), kind="stable")
    numbers = np.zeros(len(contents.texts) + 1, dtype=int)  # The last is for the blank rows.
    numbers[said] = 1 + np.argsort(by_size)[found[answers]]
    contents.clusters = numbers[contents.rows].tolist()
    contents.topics = [Topic(number, "") for number in range(1, len(by_size) + 1)]
    ranked = describing.describe_topics(contents, index, terms)
    examples = [contents.texts[topic.members[0]] for topic in contents.topics]
    # A long name of a column is the survey's question, whose words make poor labels.
    question = contents.column if len(contents.column.split()) > 2 else ""
    (asked,) = stems(read([question]))
    names = labels.name_topics(ranked, examples, centres(contents, index), encode, asked)
    for topic, name in zip(contents.topics, names, strict=True):
        topic.label = name
