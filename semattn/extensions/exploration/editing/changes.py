"""What a revision has changed, in words and counts."""

from difflib import get_close_matches

from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.editing.revision import Revision
from semattn.extensions.inputs.columns import listed, plain_name


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def applied(before: Contents, revision: Revision, by: list[str]) -> list[str]:
    """A phrase for each kind of change that was made. `by` has the breakdowns from now on."""
    after = revision.contents
    old = {topic.number: topic.label for topic in before.topics}
    new = {topic.number: topic.label for topic in after.topics}
    gone = {number: after.merged[number] for number in old.keys() - new.keys()}
    # A text whose topic was merged into another has not been recoded.
    expected = [[*dict.fromkeys(gone.get(n) or n for n in own)] for own in before.codes()]
    recoded = sum(was != now for was, now in zip(expected, after.codes(), strict=True))
    # Nor has a topic been renamed if it has the name of one that it took in.
    kept_names = {(gone.get(number, number), label) for number, label in old.items()}
    counts = [
        (sum((n, new[n]) not in kept_names for n in old.keys() & new.keys()), "topic", "renamed"),
        (sum(into > 0 for into in gone.values()), "topic", "merged into another"),
        (sum(into == 0 for into in gone.values()), "topic", "emptied and removed"),
        (len(new.keys() - old.keys()), "topic", "added"),
        (revision.notes, "note", "changed"),
        (revision.coded, "cell", f"of {after.coded or before.coded!r} changed"),
    ]
    found = [f"{recoded:,} of {_counted(len(expected), 'row')} recoded"] if recoded else []
    found += [f"{_counted(count, noun)} {verb}" for count, noun, verb in counts if count]
    for verb, by_file in ("added", revision.added), ("deleted", revision.deleted):
        if columns := [column for each in by_file.values() for column in each]:
            found.append(f"{_counted(len(columns), 'column')} {verb} ({listed(columns)})")
    if dropped := [column for column in before.by if column not in by]:
        found.append(f"the breakdown by {listed(dropped)} removed")
    if started := [column for column in by if column not in before.by]:
        found.append(f"a breakdown by {listed(started)} added")
    return found


def new_topics(before: Contents, after: Contents) -> list[str]:
    """A line for each, which names any topic that it may be a misspelling of."""
    old, mentions, lines = {topic.number for topic in before.topics}, after.mentions(), []
    labels = {plain_name(topic.label): topic.label for topic in after.topics if topic.number in old}
    for topic in after.topics:
        if topic.number in old:
            continue
        line = f"New topic: {topic.label!r}, with {_counted(len(mentions[topic.number]), 'row')}."
        if close := get_close_matches(plain_name(topic.label), labels, 1, 0.7):
            line += f" If you meant {labels[close[0]]!r}, give it that name to merge the two."
        lines.append(line)
    return lines
