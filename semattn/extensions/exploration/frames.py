"""An exploration as the two tables that its user reads and edits."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from semattn.extensions.exploration.contents import Contents, Index, centres
from semattn.extensions.exploration.sources import as_text
from semattn.extensions.inputs.columns import plain_name
from semattn.text.summaries import spelt_out

#: The columns that we add to the user's.
ADDED = "cluster", "topic", "summary", "note", "fit", "second_topic", "topics"
#: The columns of the table of topics, before any that its user adds.
TOPIC_COLUMNS = (
    *("cluster", "topic", "size", "share", "keywords"),
    *("example_1", "example_2", "example_3"),
)
#: Those that format 3 added after them. Only learned topics have an F1.
NEWER_COLUMNS = "mentions", "mention_share", "f1"
#: A column for a DataFrame's index, which tells equal rows apart.
INDEX = "semattn_index"


def own_names(table: Iterable[Hashable], names: Iterable[str] = ADDED) -> dict[str, str]:
    """Where a column of the user's table or header has one of our names, ours gets a prefix."""
    taken, found = {plain_name(column) for column in table}, {}
    for name in names:
        found[name] = name
        while found[name] in taken:
            found[name] = f"semattn_{found[name]}"
    return found


def extended(table: pd.DataFrame, added: dict[str, object]) -> pd.DataFrame:
    names = own_names(table, added)
    return table.assign(**{names[name]: values for name, values in added.items()})


def texts_table(table: pd.DataFrame, contents: Contents, index: Index) -> pd.DataFrame:
    rows, clusters = np.array(contents.rows), np.array(contents.clusters)
    labels = {0: ""} | {topic.number: topic.label for topic in contents.topics}
    fits = np.full(len(rows), np.nan)
    for topic, centre in zip(contents.topics, centres(contents, index), strict=True):
        own = clusters == topic.number
        fits[own] = index.vectors[rows[own]].astype(float) @ centre
    summaries = [
        " ".join(spelt_out(text[start:end]) for start, end in marks)
        for text, marks in zip(contents.texts, contents.marks, strict=True)
    ]

    def note(i: int, cluster: int) -> str:
        if i < 0:
            return "blank"
        if not cluster:
            return "empty answer" if contents.empty[i] else "fits no topic"
        return "" if summaries[i] else "no words to summarise"

    pairs = list(zip(contents.rows, contents.clusters, strict=True))
    values = [
        pd.array([cluster or None for cluster in contents.clusters], dtype="Int64"),
        [labels[cluster] for cluster in contents.clusters],
        [summaries[i] if i >= 0 else "" for i in contents.rows],
        [note(*pair) for pair in pairs],
        fits.clip(0, 1).round(2),
        [labels[others[0]] if others else "" for others in contents.others],
        ["; ".join(labels[number] for number in own) for own in contents.codes()],
    ]
    return extended(table, dict(zip(ADDED, values, strict=True)))


def newer_names(contents: Contents) -> list[str]:
    """The names of `NEWER_COLUMNS`, which its user may already have taken."""
    added = {name for topic in contents.topics for name in topic.added}
    return [*own_names(added, NEWER_COLUMNS[: 3 if contents.examples else 2]).values()]


def topics_table(contents: Contents) -> pd.DataFrame:
    total, rows = max(int(contents.answered().sum()), 1), []
    names, mentions = [*TOPIC_COLUMNS, *newer_names(contents)], contents.mentions()
    for topic in contents.topics:
        quotes = [*(contents.texts[i] for i in topic.quotes), "", "", ""]
        share, keywords = round(topic.size / total, 4), ", ".join(topic.keywords)
        values = topic.number, topic.label, topic.size, share, keywords, *quotes[:3]
        count, f1 = len(mentions[topic.number]), np.nan if topic.f1 is None else topic.f1
        newer = count, round(count / total, 4), f1
        rows.append(dict(zip(names, values + newer, strict=False)) | topic.added)
    table = pd.DataFrame(rows)
    return table.fillna(dict.fromkeys({*table} - {*names}, ""))


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name is a column too."""
    named = any(name is not None and name not in table.columns for name in table.index.names)
    return table.reset_index(allow_duplicates=True) if named else table


def cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows as text."""
    table = with_index(table)
    rows = [table.columns, *table.itertuples(index=False, name=None)]
    return [[as_text(value) for value in row] for row in rows]


def without(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Less some columns, which are named as a CSV file names them."""
    return table.drop(columns=[column for column in table.columns if as_text(column) in names])
