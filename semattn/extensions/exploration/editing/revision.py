"""Taking up the edits that a user has made to the two tables, in a spreadsheet or in pandas.

It is a three-way merge: a sheet is compared with the version that it was written as, and only the
difference is applied to the exploration. Every edit is taken up, or refused, or reported.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from semattn.characters import unescaped
from semattn.errors import SemattnError
from semattn.extensions.exploration import codebook, frames
from semattn.extensions.exploration.contents import Cells, Contents, Version
from semattn.extensions.exploration.editing import history, sheets, topic_edits
from semattn.extensions.exploration.editing.history import Grid
from semattn.extensions.exploration.editing.sheets import Sheet
from semattn.extensions.exploration.folder import TEXTS, TOPICS
from semattn.extensions.exploration.sources import as_text
from semattn.extensions.exploration.spreadsheets import is_damaged, is_reformatted, loose, same
from semattn.extensions.inputs.columns import plain_name

#: A topic's number, or a new topic's name. Several are a tuple, and None is no topic.
type Target = int | str | tuple[int | str, ...] | None


def _text(cells: Cells) -> str:
    return "".join(cells.values())


@dataclass
class Revision:
    """It changes `contents` and `table` in place, so give it copies if it may be refused."""

    contents: Contents
    table: pd.DataFrame
    #: For each table, the messages about conflicts, and about edits that cannot be kept.
    messages: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The edits so far: each topic's new name, and each row's new topic.
    names: dict[int, str] = field(default_factory=dict)
    moves: dict[int, Target] = field(default_factory=dict)
    #: The rows whose list of topics was edited, with the new list.
    lists: dict[int, list[int | str]] = field(default_factory=dict)
    #: How many notes were changed, and how many cells of the column of codes.
    notes: int = 0
    coded: int = 0
    #: For each table, the columns that were added, and those that are to be deleted.
    added: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    deleted: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The tables in which an edit has replaced an earlier one.
    replaced: set[str] = field(default_factory=set)
    #: For each table, the text of the edits that were taken up.
    typed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def merge(self, edited: dict[str, Grid], current: dict[str, Grid], are_files: bool) -> None:
        """`current` has the topics and each edited table as they are now, by their files' names."""
        versions = self.contents.versions if are_files else []
        own = frames.own_names(self.table)
        coding = [own["cluster"], own["topic"]]
        if TOPICS in edited:  # First, since the texts may use the topics' new names.
            needed, newer = ["cluster", "topic"], frames.newer_names(self.contents)
            self._topics(
                sheets.read(TOPICS, edited[TOPICS], current[TOPICS], needed, newer, versions)
            )
        if TEXTS in edited:
            needed, newer = [self.contents.column, *coding], [own["topics"]]
            sheet = sheets.read(TEXTS, edited[TEXTS], current[TEXTS], needed, newer, versions)
            self._moves(sheet, coding, own["topics"], current[TOPICS])
            self._coded_column(sheet, versions or sheet.versions, current[TOPICS])
            self._notes(sheet, coding + newer, current[TEXTS][0])
        self._apply()

    def _topics(self, sheet: Sheet) -> None:
        topics = {topic.number: topic for topic in self.contents.topics}
        renamed = dict(self._edits(sheet, sheet.saved, ["topic"], _text))
        # To type the name beside another topic merges with that one, whatever it is called by now.
        shown = {
            plain_name(cells["topic"]): topic_edits.successor(self.contents, i)
            for i, cells in sheet.saved.items()
            if not sheet.changed(i, "topic")
        }
        for i, label in renamed.items():
            other = shown.get(plain_name(label), 0)
            self.names[i] = label if other in (0, i) else renamed.get(other, topics[other].label)
        fixed = [*frames.TOPIC_COLUMNS, *frames.newer_names(self.contents)]
        known = dict.fromkeys(column for topic in topics.values() for column in topic.added)
        self.deleted[TOPICS] = self._deleted(sheet, known)
        noted = [column for column in sheet.columns if column not in fixed]
        for column in noted:
            if column not in known:
                self.added[TOPICS].append(column)
            notes = dict(self._edits(sheet, sheet.saved, [column], _text))
            self.notes += len(notes)
            for number, topic in topics.items():
                topic.added[column] = notes.get(number, topic.added.get(column, ""))
        self._report_others(sheet, fixed[2:])
        self._report_reformatted(sheet, ["topic", *noted])

    def _known_names(self, versions: list[Version], topics: Grid) -> list[tuple[int, str]]:
        """Each topic's number with every name that it had in these versions, the latest last."""
        tables = [*history.back_through(versions, TOPICS, history.by_id(TOPICS, topics))]
        named = [(n, cells["topic"]) for rows in reversed(tables) for n, cells in rows.items()]
        return [*named, *self.names.items()]

    def _moves(self, sheet: Sheet, coding: list[str], column: str, topics: Grid) -> None:
        """A row may ask for a topic by any name that it has had since the sheet was written."""
        named = self._known_names(sheet.versions, topics)
        numbers = {plain_name(label): number for number, label in named}
        target = partial(self._target, numbers, dict(named), coding)
        self.moves |= {i - 2: to for i, to in self._edits(sheet, sheet.saved, coding, target)}

        rows = [i for i in sheet.saved if column in sheet.saved[i]]
        edits = self._edits(
            sheet, rows, [column], lambda cells: self._listed(numbers, _text(cells))
        )
        self.lists |= {i - 2: own for i, own in edits}

    def _coded_column(self, sheet: Sheet, versions: list[Version], topics: Grid) -> None:
        """A cell of the column that was learned from gives all its row's topics. The other cells
        of that column keep the codes' first names, so any name that a topic ever had will do."""
        column = self.contents.coded
        if not column or column not in sheet.columns:
            return
        numbers = {plain_name(label): n for n, label in self._known_names(versions, topics)}
        cells = dict(self._edits(sheet, sheet.saved, [column], _text))
        for i, cell in cells.items():
            # A column of numbers with blanks is floats in pandas.
            names = re.sub(r"[|\n]", ";", re.sub(r"^(\d+)\.0$", r"\1", cell))
            self.lists[i - 2] = [*self.lists.get(i - 2, ()), *self._listed(numbers, names)]
        self.coded += len(cells)
        self._set_cells(column, cells)

    def _notes(self, sheet: Sheet, coding: list[str], header: list[str]) -> None:
        contents = self.contents
        self.deleted[TEXTS] = self._deleted(sheet, map(as_text, self.table.columns))
        for column in sheet.columns:
            if column not in header:
                self.table[column] = ""
                contents.notes = [*contents.notes, column]
                self.added[TEXTS].append(column)
        theirs = {*map(as_text, self.table.columns)} - {contents.column, contents.coded}
        for column in (c for c in sheet.columns if c in theirs):
            # A spreadsheet rewrites the input's numbers and dates, but it never fills in a blank.
            is_note = column in contents.notes
            rows = [i for i in sheet.saved if is_note or not sheet.written[i][column]]
            notes = dict(self._edits(sheet, rows, [column], _text))
            self.notes += len(notes)
            self._set_cells(column, notes)
        editable = [*coding[1:], *contents.notes, contents.coded]
        fixed = [c for c in sheet.columns if c not in (*editable, coding[0], frames.INDEX)]
        self._report_others(sheet, fixed)
        self._report_reformatted(sheet, editable)

    def _set_cells(self, column: str, cells: dict[int, str]) -> None:
        if cells:
            name = next(name for name in self.table.columns if as_text(name) == column)
            self.table[name] = [cells.get(i, cell) for i, cell in enumerate(self.table[name], 2)]

    def _deleted(self, sheet: Sheet, columns: Iterable[str]) -> list[str]:
        """Those of the user's own columns that have been deleted from the sheet."""
        found = []
        for column in columns:
            if sheet.lacks(column):
                found.append(column)
            elif column not in sheet.columns and any(column in c for c in sheet.taken.values()):
                # It was added in this sheet, which now looks like a copy that never had it.
                self.messages[sheet.name].append(
                    f"{sheet.name} lacks the column {column!r}, which stays. To delete it, open "
                    f"{sheet.name} again."
                )
        return found

    def _apply(self) -> None:
        contents, ends = self.contents, defaultdict(set)
        for row, number in enumerate(contents.clusters):
            ends[number].add(self.moves.get(row, number))
        for number, (first, *others) in ends.items():
            if number and isinstance(first, str) and not others and number not in self.names:
                self.names[number] = first  # One new name for all its rows renames a topic.
        numbers = {plain_name(name): number for number, name in self.names.items()}

        def resolved(to: int | str) -> int | str:
            return numbers.get(plain_name(to), to) if isinstance(to, str) else to

        moves: dict[int, list[int | str]] = {}
        for row, to in self.moves.items():
            if to is None:
                moves[row] = []
            elif not isinstance(to, str) or to != self.names.get(contents.clusters[row]):
                moves[row] = [*map(resolved, to if isinstance(to, tuple) else [to])]
                if row not in self.lists:
                    moves[row] += contents.others[row]
        for row, own in self.lists.items():  # If its topic was edited too, that one comes first.
            moves[row] = [*moves.get(row, ()), *map(resolved, own)]
        if moves:
            topic_edits.move(contents, moves)
        for number in self.names.keys() - {topic.number for topic in contents.topics}:
            emptied = f"Cluster {number} has no texts left, so its new name is not used"
            self.messages[TOPICS].append(f"{emptied}: {self.names.pop(number)!r}.")
        topic_edits.rename(contents, dict(self.names.items()))

    def _edits[T](
        self, sheet: Sheet, rows: Iterable[int], columns: list[str], value: Callable[[Cells], T]
    ) -> Iterator[tuple[int, T]]:
        """Each row whose user has set a new value in these columns. `value` gives the meaning of
        any of their cells, and the first column alone holds it in full."""
        for i in rows:
            cells = {c: sheet.saved[i][c] for c in columns if sheet.changed(i, c)}
            if not cells:
                continue
            cells = {column: unescaped(cell) for column, cell in cells.items()}
            written, taken = defaultdict(str, sheet.written[i]), sheet.taken.get(i, {})
            say = self.messages[sheet.name].append
            *_, last = cells
            says = f"Row {sheet.lines[i]} of {sheet.name} has {cells[last]!r} under {last!r}"
            if i not in sheet.current:
                say(f"{says}, which is not used, since that topic has been merged or emptied.")
                continue
            if any(is_damaged(cell, written[c]) for c, cell in cells.items()):
                say(f"{says}, which has lost characters, and is not used. Save as CSV UTF-8.")
                continue
            current = defaultdict(str, sheet.current[i])
            old, now = (value({columns[0]: each[columns[0]]}) for each in (written, current))
            new = {c: cell for c, cell in cells.items() if not same(cell, written[c])}
            wanted, earlier = value(new) if new else old, f"edit to {current[last]!r}"
            if new and wanted != now:
                if old != now or cells.keys() & taken:
                    say(f"{says}, which replaces an earlier {earlier}.")
                    self.replaced.add(sheet.name)
                if i in sheet.doubtful:
                    say(f"{says}, but no key. It was given to row {i}, one of several like it.")
                self.typed[sheet.name] += new.values()
                yield i, wanted
            elif wanted != now or any(c in taken and not same(cells[c], current[c]) for c in cells):
                # An edit that was undone looks just like a copy of the sheet that never had it.
                say(f"{says}, but the {earlier} stays. To undo that, open {sheet.name} again.")
                continue
            sheet.taken[i] = taken | cells

    def _report_others(self, sheet: Sheet, columns: Iterable[str]) -> None:
        """The columns with the fewest changes come first, since a spreadsheet that reformats one
        changes all its cells."""
        changed = defaultdict(list)
        for i, cells in sheet.saved.items():
            for column in (c for c in columns if c in cells and sheet.changed(i, c)):
                if not same(cells[column], sheet.written[i].get(column, "")):
                    changed[column].append(sheet.lines[i])
        places = [
            f"row{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}"
            f"{f' and {len(lines) - 5:,} more' * (len(lines) > 5)}, {column!r}"
            for column, lines in sorted(changed.items(), key=lambda item: len(item[1]))
        ]
        if places:
            self.messages[sheet.name].append(
                f"Topics, clusters and notes are taken from {sheet.name}, but "
                f"{sum(map(len, changed.values())):,} other changed cells are not: "
                f"{'; '.join(places)}."
            )

    def _report_reformatted(self, sheet: Sheet, columns: list[str]) -> None:
        """1.1 for 1.10 may be an edit, or the work of a spreadsheet. The fuller form stays."""
        for column in (c for c in sheet.columns if c in columns):
            written = {i: sheet.written[i].get(column, "") for i in sheet.saved}
            rows = [i for i in written if is_reformatted(sheet.saved[i][column], written[i])]
            if rows:
                first = rows[0]
                self.messages[sheet.name].append(
                    f"Row {sheet.lines[first]} of {sheet.name} has {sheet.saved[first][column]!r} "
                    f"for {written[first]!r} under {column!r}. A spreadsheet may have done that, "
                    f"so the old value stays, in {len(rows):,} such cells. To change one, clear "
                    "it, revise, and type it again."
                )

    def _listed(self, numbers: dict[str, int], cell: str) -> list[int | str]:
        """The topics in a cell. Commas separate them only if they are all known."""
        names = codebook.split(cell, numbers, ";,")
        if not all(plain_name(name) in numbers for name in names):
            names = codebook.split(cell, numbers)
        return [*dict.fromkeys(self._named(numbers, name) for name in names)]

    def _named(self, numbers: dict[str, int], name: str) -> int | str:
        """The number of the topic that has or had this name. A new name stays as it is."""
        return topic_edits.successor(self.contents, numbers.get(plain_name(name), 0)) or name

    def _target(
        self, numbers: dict[str, int], labels: dict[int, str], columns: list[str], cells: Cells
    ) -> Target:
        """What a row's cluster and topic, in `columns`, ask for."""
        digits, name = loose(cells.get(columns[0], "")), cells.get(columns[1], "")
        listed = self._listed(numbers, name)
        named = listed[0] if listed else None
        given = int(digits) if digits.isdecimal() else 0
        number = topic_edits.successor(self.contents, given)
        if digits and not number and not isinstance(named, str):
            if given in labels:
                return labels[given]  # That topic has since been emptied, and is made again.
            raise SemattnError(f"There is no cluster {digits!r}. For a new topic, type its name.")
        # Two topics that have just been given one name are about to be merged.
        if (
            number
            and named not in (None, number)
            and plain_name(labels[number]) != plain_name(name)
        ):
            raise SemattnError(f"A row has the cluster {digits} but the topic {name!r}.")
        return tuple(listed) if len(listed) > 1 else named or number or None
