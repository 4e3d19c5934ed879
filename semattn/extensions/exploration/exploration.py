"""A pile of texts, sorted into topics, as its user sees it."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from semattn import characters
from semattn.errors import SemattnError
from semattn.extensions.exploration import (
    breakdown,
    frames,
    grouping,
    report,
    sources,
    spreadsheets,
)
from semattn.extensions.exploration import folder as saved
from semattn.extensions.exploration.contents import Contents, Index
from semattn.extensions.exploration.discovery import building, describing
from semattn.extensions.exploration.editing import changes, edited_files, history, topic_edits
from semattn.extensions.exploration.editing.history import Grid
from semattn.extensions.exploration.editing.revision import Revision
from semattn.extensions.exploration.folder import TEXTS, TOPICS
from semattn.extensions.exploration.grouping import Columns
from semattn.extensions.exploration.search import Hit, Searcher, check_query
from semattn.extensions.inputs import columns
from semattn.files import user_path
from semattn.models.config import check_device
from semattn.progress import announce, warn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Folder = str | os.PathLike[str]


class Exploration:
    """What `semattn.explore` returns.

    `texts` has every row and column of the input, and its cluster, topic, summary, note, fit,
    second topic and all its topics. `topics` has a row for each cluster, the largest first. Edits
    change the exploration itself, and return it. The next call takes up edits to the two tables.
    """

    def __init__(
        self, table: pd.DataFrame, contents: Contents, index: Index, device: str = "auto"
    ) -> None:
        self.contents, self._index, self._table, self._device = contents, index, table, device
        self._list()
        #: The tables of the latest version that was saved.
        self._saved = self._tables

    def __repr__(self) -> str:
        return f"<Exploration of {len(self._table):,} rows in {len(self.contents.topics)} topics>"

    def search(self, query: str, top: int = 10) -> pd.DataFrame:
        """The rows of `texts` that are closest in meaning to the query, the closest first.

        A text that was given several times comes once. Three columns are added: `score`, how
        close it is to the query, `copies`, and `highlight`, with the [matching] words in brackets.
        """
        hits = self.hits(query, top)
        found = {
            "score": [hit.score for hit in hits],
            "copies": [hit.copies for hit in hits],
            "highlight": [characters.marked(hit.spans) for hit in hits],
        }
        return frames.extended(self._tables[TEXTS].iloc[[hit.row for hit in hits]], found)

    def hits(self, query: str, top: int) -> list[Hit]:
        check_query(query, top)
        return self._searcher.search(query, top)

    def rename(self, names: Mapping[int | str, str]) -> Self:
        """New labels, by each topic's number or old label. Topics with one name are merged."""
        if not isinstance(names, Mapping):
            raise SemattnError('rename takes a dict, such as {3: "Delivery"}.')
        return self._edit(lambda contents: topic_edits.rename(contents, dict(names.items())))

    def merge(self, topics: Iterable[int | str]) -> Self:
        """Make one topic of several. It has the number and the label of the first."""
        wanted = list(topics) if pd.api.types.is_list_like(topics) else [topics]
        return self._edit(lambda contents: topic_edits.merge(contents, wanted))

    def move(self, rows: Any, to: int | str | list[int | str] | None) -> Self:
        """Put some rows into a topic, into a new one if `to` is a new name, or into none. A list
        gives all their topics. `rows` are labels of the index of `texts`, or a mask, or some rows
        of it, such as a search's."""
        places = pd.Series(range(len(self._table)), self._table.index)
        rows = rows.index if isinstance(rows, pd.DataFrame) else rows
        try:
            chosen = np.atleast_1d(places.loc[rows]).tolist()
        except (LookupError, TypeError, ValueError, pd.errors.IndexingError) as error:
            raise SemattnError(f"Those are not rows of texts: {error}") from None
        return self._edit(lambda contents: topic_edits.move(contents, dict.fromkeys(chosen, to)))

    def assign(self, source: sources.Source, column: Hashable = None, **how: Any) -> pd.DataFrame:
        """New texts, each with the existing topics that it mentions, or with none."""
        return self.wave(source, column, **how).texts

    def wave(
        self,
        source: sources.Source,
        column: Hashable = None,
        by: Columns = None,
        model: str | Path | None = None,
        **how: Any,
    ) -> "Exploration":
        """New texts, as an exploration of their own under these topics. Another `model`, such as
        "multilingual", reads both the old texts and the new, and the old ones keep their topics."""
        self._take_up()
        table, column = sources.read(source, column, usual=self.contents.column, **how)
        groups = grouping.checked(table, by, self.contents.orders | sources.orders(source))
        known = self.contents, self._index, self._device
        contents, index = building.wave(table, column, sources.title(source), *known, model)
        return Exploration(table, replace(contents, **groups), index, self._device)

    def breakdown(self, column: Hashable, period: str | None = None) -> pd.DataFrame:
        """Each topic's count and mentions in each group of a column, with their shares and 95%
        intervals. Dates go by month, or by the `period`: day, week, month, quarter or year."""
        self._take_up()
        table = frames.with_index(self._table)
        return breakdown.breakdown(self.contents, table[columns.named([*table], column)], period)

    def chart(self, column: Hashable, period: str | None = None) -> "Figure":
        """The first topics of the `breakdown`, as a figure."""
        from semattn.extensions.exploration.report.shares import chart

        return chart(self.breakdown(column, period))

    def save(self, folder: Folder, by: Columns = None) -> None:
        """Write texts.csv, topics.csv and report.html, with what `load` needs. The columns that
        are named in `by` from now on get a breakdown, in the report and in breakdown.csv. A
        dict gives each column the order of its groups."""
        saved.check_free(user_path(folder))
        self._take_up()
        self._group_by(by)
        self._write(user_path(folder))

    @classmethod
    def load(cls, folder: Folder, device: str = "auto") -> Self:
        """Open a saved exploration. The cells of the input come back as text."""
        found = cls._opened(user_path(folder), device)
        for name in (name for name in saved.edited(user_path(folder)) if name in saved.TABLES):
            warn(f"{name} has edits that are not in this exploration. Run semattn revise {folder}.")
        return found

    @classmethod
    def revise(cls, folder: Folder, by: Columns = None, encoding: str | None = None) -> Self:
        """Apply the edits that were made to a saved exploration's CSV files, and save it. It says
        what it applied, and keeps the version before that in the subfolder before-revise."""
        found = cls._opened(folder := user_path(folder), "auto")
        saved.check_free(folder, taken_up=saved.TABLES)
        before = copy(found)
        before.contents = replace(found.contents, versions=deepcopy(found.contents.versions))

        files = edited_files.read(folder, encoding)
        revision = found._revised({name: file.rows for name, file in files.items()}, True)
        found._group_by(by)
        copies = edited_files.copies(folder, files, revision, found._saved)
        applied = changes.applied(before.contents, revision, found.contents.by)
        if applied:
            # A column is deleted to be rid of it. Only notes are in no other file.
            unwanted = [c for c in revision.deleted[TEXTS] if c not in before.contents.notes]
            before._delete_columns({TEXTS: unwanted})
            before._write(folder / saved.BEFORE, is_backup=True)
        found._write(folder, copies, {name: file.hash for name, file in files.items()})

        if applied:
            warn(
                f"Applied: {', '.join(applied)}. The version before is in {folder / saved.BEFORE}."
            )
        else:
            warn(f"Applied: no edits, from {TEXTS} and {TOPICS}.")
        for message in changes.new_topics(before.contents, found.contents):
            warn(message)
        for message in chain(*revision.messages.values()):
            warn(message)
        if revision.deleted[TEXTS] and (older := saved.copies(folder)):
            warn(f"Older copies may still hold what you deleted: {columns.listed(older)}.")
        return found

    @classmethod
    def _opened(cls, folder: Path, device: str) -> Self:
        check_device(device)
        contents, index, (header, *rows) = saved.load(folder)
        if unread := saved.unread(folder):
            warn(
                f"Not read: {columns.listed(unread)}. If such a file holds your edits, save it as "
                f"{TEXTS} or {TOPICS}, in the format CSV UTF-8, and run semattn revise {folder}."
            )
        return cls(pd.DataFrame(rows, columns=header, dtype=object), contents, index, device)

    def _list(self) -> None:
        """`texts` and `topics` are copies, so that their user's changes to them show."""
        texts = frames.texts_table(self._table, self.contents, self._index)
        self._tables = {TEXTS: texts, TOPICS: frames.topics_table(self.contents)}
        self.texts, self.topics = texts.copy(), self._tables[TOPICS].copy()

    def _edit(self, change: Callable[[Contents], None]) -> Self:
        """An edit that is refused changes nothing."""
        self._take_up()
        change(contents := _copy(self.contents))
        for message in changes.new_topics(self.contents, contents):
            announce(message)
        self._adopt(contents)
        return self

    def _adopt(self, contents: Contents) -> None:
        if (contents.codes(), contents.merged) != (self.contents.codes(), self.contents.merged):
            describing.describe_topics(contents, self._index)
        self.contents = replace(contents, is_edited=True)
        self._list()

    def _take_up(self) -> None:
        """The edits to `texts` and `topics`, if there are any."""
        tables = {TEXTS: self.texts, TOPICS: self.topics}
        edited = {name: now for name, now in tables.items() if not now.equals(self._tables[name])}
        if not edited:
            return
        before = self.contents
        try:
            revision = self._revised(_grids(edited, indexed=True), are_files=False)
            if applied := changes.applied(before, revision, self.contents.by):
                warn(f"Applied: {', '.join(applied)}.")
            for message in changes.new_topics(before, self.contents):
                warn(message)
            for message in chain(*revision.messages.values()):
                warn(message)
        except SemattnError as fault:  # Its user may only have reshaped a table to look at it.
            names = " and ".join(name.removesuffix(".csv") for name in edited)
            warn(f"The changes to {names} are not taken up. {fault}")

    def _revised(self, edited: dict[str, Grid], are_files: bool) -> Revision:
        if not edited:
            return Revision(self.contents, self._table)
        revision = Revision(_copy(self.contents), self._table.copy())
        current = {name: self._tables[name] for name in (TOPICS, *edited)}
        revision.merge(edited, _grids(current, indexed=not are_files), are_files)
        self._table = revision.table
        self._adopt(revision.contents)
        self._delete_columns(revision.deleted)
        return revision

    def _delete_columns(self, deleted: dict[str, list[str]]) -> None:
        """From the two tables, and from every version of them that is stored."""
        if not any(deleted.values()):
            return
        self.contents = _without_columns(self.contents, deleted)
        self._table = frames.without(self._table, deleted.get(TEXTS, []))
        self._saved = {
            name: frames.without(table, deleted.get(name, []))
            for name, table in self._saved.items()
        }
        self._list()

    def _group_by(self, by: Columns) -> None:
        if by is not None:
            groups = grouping.checked(self._table, by, self.contents.orders)
            self.contents = replace(self.contents, **groups)

    def _write(
        self,
        folder: Path,
        copies: dict[str, bytes] | None = None,
        taken_up: dict[str, str] | None = None,
        is_backup: bool = False,
    ) -> None:
        shares = {name: self.breakdown(name) for name in self.contents.by}
        grids = _grids(self._tables)
        before = grids if self._saved is self._tables else _grids(self._saved)
        versions = self.contents.versions
        if not is_backup:
            versions = history.extended(versions, before, grids)
        self.contents.versions, self._saved = versions, self._tables
        grids = {name: history.keyed(name, grid, versions[-1]) for name, grid in grids.items()}
        if shares or (folder / "breakdown.csv").exists():
            grids["breakdown.csv"] = frames.cells(breakdown.joined(shares))
        pages = {name: spreadsheets.as_csv(grid) for name, grid in grids.items()} | (copies or {})
        pages["report.html"] = report.page(self.contents, frames.with_index(self._table)).encode()
        saved.save(folder, self.contents, self._index, frames.cells(self._table), pages, taken_up)

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self.contents, self._index, self._device)


def _copy(contents: Contents) -> Contents:
    """Edits replace its lists and change its topics, so only those need copying."""
    return replace(contents, topics=deepcopy(contents.topics))


def _without_columns(contents: Contents, deleted: dict[str, list[str]]) -> Contents:
    contents, gone = _copy(contents), deleted.get(TEXTS, [])
    for name, names in deleted.items():
        if names:
            contents.versions = history.without(contents.versions, name, names)
    for topic in contents.topics:
        topic.added = {
            c: note for c, note in topic.added.items() if c not in deleted.get(TOPICS, [])
        }
    contents.notes = [name for name in contents.notes if name not in gone]
    contents.by = [name for name in contents.by if name not in gone]
    contents.orders = {name: order for name, order in contents.orders.items() if name not in gone}
    if contents.coded in gone:
        contents.coded = ""
    return contents


def _grids(tables: dict[str, pd.DataFrame], indexed: bool = False) -> dict[str, Grid]:
    """The tables as text. If `indexed`, that of the texts has its index as one more column."""
    if indexed and (texts := tables.get(TEXTS)) is not None:
        tables = tables | {TEXTS: texts.assign(**{frames.INDEX: [*map(str, texts.index)]})}
    return {name: frames.cells(table) for name, table in tables.items()}
