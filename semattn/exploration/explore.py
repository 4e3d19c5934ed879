"""A pile of texts, sorted into topics, as its user sees it."""

import os
from collections.abc import Hashable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from semattn.characters import repaired
from semattn.errors import SemattnError
from semattn.exploration import folder as saved
from semattn.exploration import graph, report, sorting, sources
from semattn.exploration.contents import Contents, Index
from semattn.exploration.search import Hit, Searcher, build_index
from semattn.inputs.columns import plain_name
from semattn.models.folders import SHIPPED, fingerprint, locate
from semattn.progress import announce, progress
from semattn.show import terminal
from semattn.text.parsing import tokenize
from semattn.text.summaries import spelt_out


class Exploration:
    """What `semattn.explore` returns.

    `texts` has every row and column of the input, and its cluster, topic, summary and note.
    `topics` has a row for each cluster, the largest first.
    """

    def __init__(
        self, table: pd.DataFrame, contents: Contents, index: Index, device: str = "auto"
    ) -> None:
        self.contents, self._index, self._table, self._device = contents, index, table, device
        self.texts, self.topics = _texts_table(table, contents), _topics_table(contents)

    def __repr__(self) -> str:
        return f"<Exploration of {len(self._table):,} rows in {len(self.contents.topics)} topics>"

    def search(self, query: str, top: int = 10) -> pd.DataFrame:
        """The rows of `texts` that are closest in meaning to the query, the closest first.

        A text that was given several times comes once. Three columns are added: `score`, its
        cosine with the query, `copies`, and `highlight`, with the [matching] words in brackets.
        """
        hits = self.hits(query, top)
        found = {
            "score": [hit.score for hit in hits],
            "copies": [hit.copies for hit in hits],
            "highlight": [terminal.marked(hit.spans) for hit in hits],
        }
        return _extended(self._listed.iloc[[hit.row for hit in hits]], found)

    def hits(self, query: str, top: int) -> list[Hit]:
        if not isinstance(query, str) or not 0 < len(query.strip()) <= sources.MAX_CHARACTERS:
            raise SemattnError(f"The query needs from 1 to {sources.MAX_CHARACTERS:,} characters.")
        if isinstance(top, bool) or not isinstance(top, int | np.integer) or top < 1:
            raise SemattnError(f"top must be a whole number from 1, not {top!r}.")
        return self._searcher.search(repaired(query), top)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write texts.csv, topics.csv and report.html, with what `load` needs."""
        pages = {
            "texts.csv": saved.spreadsheet(_cells(self._listed)),
            "topics.csv": saved.spreadsheet(_cells(_topics_table(self.contents))),
            "report.html": report.page(self.contents).encode(),
        }
        saved.save(Path(folder), self.contents, self._index, _cells(self._table), pages)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], device: str = "auto") -> "Exploration":
        """Open a saved exploration. The cells of the input come back as text."""
        contents, index, (header, *rows) = saved.load(Path(folder))
        return cls(pd.DataFrame(rows, columns=header, dtype=object), contents, index, device)

    @cached_property
    def _listed(self) -> pd.DataFrame:
        """`texts` as it was made, however its user has since sorted or cut it."""
        return _texts_table(self._table, self.contents)

    @cached_property
    def _searcher(self) -> Searcher:
        contents, index = self.contents, self._index
        from semattn.inference import load  # It imports torch, which opening can do without.

        model = load(contents.model, self._device)
        if fingerprint(contents.model) != contents.weights:
            announce(f"{contents.model} has changed, so the texts are encoded again.")
            index = build_index(model, contents.texts, [index.words])
        return Searcher(model, contents, index)


def explore(
    source: sources.Source,
    column: Hashable = None,
    clusters: int | None = None,
    model: str | Path = "minilm",
    device: str = "auto",
) -> Exploration:
    """Sort texts into topics, and summarise each. The same texts always give the same topics.

    `source` is the path of a CSV, TSV, xlsx, JSON Lines or text file, or a list, Series or
    DataFrame. If `column` or `clusters` is left out, it is chosen, and the choice is reported.
    """
    graph.check_count(clusters, graph.MOST)
    place = locate(model)
    table, column = sources.read(source, column)
    typed = [sources.as_text(value) for value in table[column]]
    texts = sorted({text for text in typed if text.strip()})  # The rows' order changes nothing.
    graph.check_count(clusters, len(sorting.same_answers(texts)[0]))
    row_of = {text: i for i, text in enumerate(texts)}
    rows = [row_of.get(text, -1) for text in typed]
    copies = np.bincount([row for row in rows if row >= 0])

    announce(f"Exploring {copies.sum():,} texts, of which {len(texts):,} are distinct.")
    from semattn.inference import load

    scorer = load(model, device)
    words = [tokenize(text) for text in progress(texts, "Reading words")]
    index = build_index(scorer, texts, [[word.text for word in text] for text in words])
    topics = sorting.topics(scorer, texts, words, index, copies, clusters)
    if clusters is None:
        announce(f"Chose {len(topics)} clusters. For broader or finer topics, ask for a number.")
    contents = Contents(
        model=place.name if place.parent == SHIPPED else str(place.resolve()),
        weights=fingerprint(model),
        texts=texts,
        marks=sorting.summaries(scorer, texts, words, index),
        rows=rows,
        topics=topics,
        title=repaired(Path(source).name) if isinstance(source, str | os.PathLike) else "",
        column=sources.as_text(column),
    )
    return Exploration(table, contents, index, device)


def _extended(table: pd.DataFrame, added: dict[str, object]) -> pd.DataFrame:
    """Our columns, after the user's. Where a name is taken, ours gives way."""
    table = table.copy()
    for name, values in added.items():
        while name in map(plain_name, table.columns):
            name = f"semattn_{name}"
        table[name] = values
    return table


def _texts_table(table: pd.DataFrame, contents: Contents) -> pd.DataFrame:
    cluster = {i: n for n, topic in enumerate(contents.topics, 1) for i in topic.members}
    summaries = [
        " ".join(spelt_out(text[start:end]) for start, end in marks)
        for text, marks in zip(contents.texts, contents.marks, strict=True)
    ]
    notes = ["" if words else "no words to summarise" for words in summaries]
    rows = contents.rows
    added: dict[str, object] = {
        "cluster": pd.array([cluster.get(i) for i in rows], dtype="Int64"),
        "topic": [contents.topics[cluster[i] - 1].label if i >= 0 else "" for i in rows],
        "summary": [summaries[i] if i >= 0 else "" for i in rows],
        "note": [notes[i] if i >= 0 else "blank" for i in rows],
    }
    return _extended(table, added)


def _topics_table(contents: Contents) -> pd.DataFrame:
    total = sum(topic.size for topic in contents.topics)
    rows = []
    for number, topic in enumerate(contents.topics, 1):
        near = [contents.texts[i] for i in topic.members[:50]]
        typical = [*(near[i] for i in sorting.same_answers(near)[0]), "", ""]
        rows.append(
            {
                "cluster": number,
                "topic": topic.label,
                "size": topic.size,
                "share": round(topic.size / total, 4),
                "keywords": ", ".join(topic.keywords),
                **{f"example_{n}": text for n, text in enumerate(typical[:3], 1)},
            }
        )
    return pd.DataFrame(rows)


def _cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows as text. An index that has a name is a column too."""
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    rows = [table.columns, *table.itertuples(index=False, name=None)]
    return [[sources.as_text(value) for value in row] for row in rows]
