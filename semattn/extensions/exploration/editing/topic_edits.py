"""Renaming and merging topics, and moving rows between them."""

from collections.abc import Mapping, Sequence

import numpy as np

from semattn.errors import SemattnError
from semattn.extensions.exploration.contents import Contents, Topic
from semattn.extensions.inputs.columns import plain_name
from semattn.text.vectors import unit


def find(contents: Contents, wanted: object) -> Topic:
    """A topic by its number or its label."""
    for topic in contents.topics:
        if isinstance(wanted, str) and plain_name(wanted) == plain_name(topic.label):
            return topic
        if isinstance(wanted, int | np.integer) and wanted is not True and wanted == topic.number:
            return topic
    raise SemattnError(f"There is no topic {wanted!r}. Give its cluster's number, or its label.")


def successor(contents: Contents, number: int) -> int:
    """The number that a topic has after any merges, or 0 if there is no such topic."""
    number = contents.merged.get(number, number)
    return number if any(topic.number == number for topic in contents.topics) else 0


def _retire(contents: Contents, gone: set[int], into: int) -> None:
    """Their numbers are never used again, since old sheets and links still hold them."""
    merged = contents.merged | {number: number for number in sorted(gone)}
    contents.merged = {n: into if to in gone else to for n, to in merged.items()}
    contents.set_codes([[into if n in gone else n for n in own] for own in contents.codes()])
    if contents.examples:
        contents.examples = {
            text: [into if n in gone else n for n in own] for text, own in contents.examples.items()
        }
    contents.topics = [topic for topic in contents.topics if topic.number not in gone]


def rename(contents: Contents, names: Mapping[object, object]) -> None:
    """Topics that end up with one name are merged."""
    for name in names.values():
        if not (isinstance(name, str) and name.strip()):
            raise SemattnError(f"A topic's name must be text that is not blank, not {name!r}.")
    for topic, name in [(find(contents, key), str(name)) for key, name in names.items()]:
        topic.label = " ".join(name.split())
    alike: dict[str, list[int]] = {}
    for topic in sorted(contents.topics, key=lambda topic: topic.number):
        alike.setdefault(plain_name(topic.label), []).append(topic.number)
    for numbers in alike.values():
        if len(numbers) > 1:
            merge(contents, numbers)


def merge(contents: Contents, wanted: Sequence[object]) -> None:
    """The first keeps its number and its label."""
    found = {topic.number: topic for topic in (find(contents, each) for each in wanted)}
    if len(found) < 2:
        raise SemattnError("To merge, name two topics or more.")
    kept, *others = found.values()
    if inherited := [topic for topic in found.values() if topic.centre]:
        middle = sum(max(topic.size, 1) * np.array(topic.centre) for topic in inherited)
        kept.centre = unit(np.asarray(middle)).round(4).tolist()
    for name in {name for topic in others for name in topic.added}:
        notes = dict.fromkeys(topic.added.get(name, "") for topic in found.values())
        kept.added[name] = "; ".join(filter(None, notes))
    kept.f1 = None  # It was measured on the parts.
    _retire(contents, {topic.number for topic in others}, kept.number)


def move(contents: Contents, targets: Mapping[int, object]) -> None:
    """Give rows a new cluster, or with a list all their topics. A new name makes a new topic, and
    None takes a row out of all. A drafted topic that no row mentions any more is removed, unless
    it has notes."""
    codes, topics, before = contents.codes(), [*contents.topics], contents.mentions()
    numbers = {plain_name(topic.label): topic.number for topic in topics}

    def number(to: object) -> int:
        if not (isinstance(to, str) and to.strip()):
            return find(contents, to).number
        if (key := plain_name(to)) not in numbers:
            numbers[key] = max([*contents.merged, *(topic.number for topic in topics)]) + 1
            topics.append(Topic(numbers[key], " ".join(to.split())))
        return numbers[key]

    for row, to in targets.items():
        if to is None:
            wanted = []
        elif isinstance(to, list):
            wanted = to
        else:
            wanted = [to, *contents.others[row]]
        if wanted and contents.rows[row] < 0:
            raise SemattnError(f"Row {row + 2} of texts.csv is blank, so it can have no topic.")
        codes[row] = [*map(number, wanted)]
    if not any(codes):
        raise SemattnError("That would leave no text in any topic.")
    contents.topics = topics
    contents.set_codes(codes)
    if contents.examples:  # A correction is one more example for the next wave.
        moved = (row for row in targets if contents.rows[row] >= 0)
        contents.examples = contents.examples | {
            contents.texts[contents.rows[r]]: codes[r] for r in moved
        }
    elif contents.examples is None:
        after, noted = contents.mentions(), {t.number for t in topics if any(t.added.values())}
        _retire(contents, {n for n, rows in before.items() if rows and not after[n]} - noted, 0)
