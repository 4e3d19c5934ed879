"""All that follows from which rows a topic holds. It needs no model."""

from collections import Counter

import numpy as np

from semattn.extensions.exploration import answers
from semattn.extensions.exploration.contents import Contents, Index, centres
from semattn.extensions.exploration.discovery import labels
from semattn.extensions.exploration.discovery import terms as reading
from semattn.extensions.exploration.report import bubbles
from semattn.text.vectors import unit


def describe_topics(
    contents: Contents, index: Index, terms: list[list[reading.Term]] | None = None
) -> list[list[labels.Phrase]]:
    """Work out each topic's size, order, keywords, quotes and circle. Returns their phrases."""
    held, counts = contents.held(), Counter(contents.clusters)
    contents.topics.sort(key=lambda topic: (-counts[topic.number], topic.number))
    for topic in contents.topics:
        topic.members, topic.size = sorted(held[topic.number]), counts[topic.number]
    terms = terms or reading.read(contents.texts)
    ranked = labels.distinctive(terms, [held[topic.number] for topic in contents.topics])
    for topic, middle, phrases in zip(
        contents.topics, centres(contents, index), ranked, strict=True
    ):
        order = np.argsort(-index.vectors[topic.members].astype(np.float32) @ middle, kind="stable")
        topic.members = [topic.members[i] for i in order]
        topic.quotes = answers.quotes(topic.members, contents.texts, index.vectors)
        topic.keywords = labels.keywords(phrases)
    place_circles(contents, index)
    return ranked


def place_circles(contents: Contents, index: Index) -> None:
    """Give each topic its circle on the map, as large as its mentions."""
    middles, mentions = centres(contents, index), contents.mentions()
    sizes = np.array([len(mentions[topic.number]) for topic in contents.topics])
    circles = bubbles.circles(unit(middles - middles.mean(axis=0)), sizes).tolist()
    for topic, circle in zip(contents.topics, circles, strict=True):
        topic.circle = circle
