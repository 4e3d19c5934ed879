"""Taking up the edits that a user has made to the two tables, in a spreadsheet or in pandas.

A spreadsheet may have sorted the rows, and rewritten numbers and dates, so rows are matched by
their content. Every edit is taken up, or refused, or reported.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from semattn.errors import SemattnError
from semattn.exploration import codebook, frames
from semattn.exploration.contents import Contents
from semattn.inputs.columns import listed, plain_name, unique_names

type Grid = list[list[str]]
type Record = dict[str, str]


def _loose(cell: str) -> str:
    """A cell, less what saving in a spreadsheet does to it."""
    cell = " ".join(cell.split()).removeprefix("'")
    try:
        return f"{float(cell.replace(',', '.')):.12g}"
    except ValueError:
        return cell.upper() if cell.lower() in ("true", "false") else cell


def _records(grid: Grid, ours: list[str], needed: list[str], name: str) -> list[Record]:
    known = {plain_name(column): column for column in ours}
    width = max(map(len, grid), default=0)
    names = unique_names([*grid[0], *[""] * width][:width]) if grid else []
    names = [known.get(plain_name(each.removeprefix("'")), each) for each in names]
    if lost := [column for column in needed if column not in names]:
        raise SemattnError(
            f"{name} has lost its column {listed(lost)}. Put it back, and try again."
        )
    used = [i for i in range(width) if any("".join(row[i : i + 1]).strip() for row in grid)]
    return [{names[i]: "".join(row[i : i + 1]) for i in used} for row in grid[1:]]


def _matched(
    old: list[Record], new: list[Record], *keys: Callable[[Record], object]
) -> dict[int, int]:
    """For each new row that has one, its old row: by the first key on which they agree."""
    found: dict[int, int] = {}
    for key in keys:
        free, taken = defaultdict[object, deque[int]](deque), {*found.values()}
        for i in (i for i in range(len(old)) if i not in taken):
            free[key(old[i])].append(i)
        for n in (n for n in range(len(new)) if n not in found):
            if waiting := free.get(key(new[n])):
                found[n] = waiting.popleft()
    return dict(sorted(found.items()))


@dataclass
class Revision:
    """It changes `contents` and `table` in place, so give it copies if it may be refused."""

    contents: Contents
    table: pd.DataFrame
    #: Whether a table that lacks some rows is only a view, as a DataFrame is and a file is not.
    views: bool = False
    #: For each table, the edits that cannot be kept.
    left: dict[str, list[str]] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    moves: dict[int, tuple[str | None, str | None]] = field(default_factory=dict)

    def _changes(
        self, name: str, old: list[Record], new: list[Record], rows: dict[int, int], ours: list[str]
    ) -> dict[int, Record]:
        """For each old row, the changed cells among `ours`, and those of any new column."""
        if stray := [n for n in range(len(new)) if n not in rows]:
            raise SemattnError(f"Row {stray[0] + 2} of {name} is none of the exploration's rows.")
        if len(rows) < len(old) and not self.views:
            raise SemattnError(
                f"{name} lacks {len(old) - len(rows):,} of its rows. Put them back: to take a text "
                "out of its topic, clear its topic, and to merge topics, give them one name."
            )
        changes: dict[int, Record] = defaultdict(dict)
        for n, i in rows.items():
            for column, cell in new[n].items():
                if column not in old[i] or _loose(cell) != _loose(old[i][column]):
                    if column in ours or column not in old[i]:
                        changes[i][column] = cell.strip().removeprefix("'")
                    else:
                        self.left.setdefault(name, []).append(f"row {n + 2}, {column!r}")
        return changes

    def topics(self, grid: Grid, name: str) -> None:
        before = frames.cells(frames.topics_table(self.contents))
        old, new = (_records(g, before[0], ["cluster", "topic"], name) for g in (before, grid))
        rows = _matched(old, new, lambda row: _loose(row["cluster"]))
        for i, change in self._changes(name, old, new, rows, ["topic", *before[0][8:]]).items():
            topic = self.contents.topics[i]
            if "topic" in change:
                self.names[topic.number] = change.pop("topic")
            topic.added |= change

    def texts(self, grid: Grid, before: Grid, name: str) -> None:
        own = frames.own_names(self.table)
        cluster, topic, text = own["cluster"], own["topic"], self.contents.column
        old, new = (_records(g, before[0], [text, cluster, topic], name) for g in (before, grid))
        shared = [c for c in (new[0] if new else ()) if c in old[0] and c not in (cluster, topic)]

        def by(*columns: str) -> Callable[[Record], object]:
            return lambda row: tuple(_loose(row[column]) for column in columns)

        others = [column for column in shared if column != text]
        rows = _matched(old, new, by(*shared), by(text, *others[:1]), by(text), by(*others))
        columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(old))
        for i, change in self._changes(name, old, new, rows, [cluster, topic]).items():
            if (pair := (change.pop(cluster, None), change.pop(topic, None))) != (None, None):
                self.moves[i] = pair
            for column, cell in change.items():
                columns[column][i] = cell
        for column, values in columns.items():
            self.table[column] = values

    def _target(self, cluster: str | None, topic: str | None) -> int | str | None:
        """The number or the new name that a row's edited cells ask for. A topic may be named by
        its old label or by its new one."""
        old = {each.number: each.label for each in self.contents.topics}
        numbers = {
            plain_name(name): n for labels in (old, self.names) for n, name in labels.items()
        }
        named = numbers.get(plain_name(topic), topic) if topic else None
        number = int(digits) if (digits := _loose(cluster or "")).isdecimal() else None
        if cluster and number not in old and not isinstance(named, str):
            raise SemattnError(f"There is no cluster {cluster!r}. For a new topic, type its name.")
        new = {n: plain_name(name) for n, name in (old | self.names).items()}
        if number in old and named and new.get(named) != new[number]:  # type: ignore[arg-type]
            raise SemattnError(f"A row has the cluster {cluster} but the topic {topic!r}.")
        return named or number

    def apply(self) -> None:
        wanted = {cells: self._target(*cells) for cells in {*self.moves.values()}}
        ends = defaultdict(set)
        for row, number in enumerate(self.contents.clusters):
            ends[number].add(wanted[self.moves[row]] if row in self.moves else number)
        for number, (first, *others) in ends.items():
            if number and isinstance(first, str) and not others:  # One name for all renames it.
                self.names.setdefault(number, first)
        wanted = {cells: self._target(*cells) for cells in wanted}
        if self.moves:
            codebook.move(self.contents, {row: wanted[cells] for row, cells in self.moves.items()})
        kept = {topic.number for topic in self.contents.topics}
        codebook.rename(self.contents, {n: name for n, name in self.names.items() if n in kept})
