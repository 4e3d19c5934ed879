"""Reading a table that a user has edited: which version it came from, and which row is which."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from semattn.characters import unescaped
from semattn.errors import SemattnError
from semattn.extensions.exploration.contents import Cells, Rows, Version
from semattn.extensions.exploration.editing import history
from semattn.extensions.exploration.editing.history import KEY, Grid
from semattn.extensions.exploration.folder import TOPICS
from semattn.extensions.exploration.frames import own_names
from semattn.extensions.exploration.spreadsheets import is_damaged, loose, same
from semattn.extensions.inputs.columns import listed, plain_name, unique_names
from semattn.progress import warn


@dataclass
class Sheet:
    """All its rows go by their ids, as in `history.by_id`."""

    name: str
    #: The version that it was written as, and all later ones.
    versions: list[Version]
    #: As its user saved it, as we wrote it, and as we would write it now.
    saved: Rows
    written: Rows
    current: Rows
    #: The cells that earlier saves of this version changed.
    taken: Rows
    #: Where each row is in the user's file.
    lines: dict[int, int]
    has_keys: bool
    #: The rows that have no key, and whose cells fit several different rows.
    doubtful: set[int]

    @property
    def columns(self) -> list[str]:
        return [*next(iter(self.saved.values()), ())]

    def lacks(self, column: str) -> bool:
        """Whether its user has deleted a column. An older version never had one that was added
        later, which `written` shows as blank."""
        if not self.saved or column in self.columns:
            return False
        return len(self.versions) == 1 or any(cells.get(column) for cells in self.written.values())

    def changed(self, row: int, column: str) -> bool:
        """Since the last save that was taken up. A row with no key may be of any version."""
        is_known = self.has_keys or row in self.taken or row not in self.current
        last = (self.written if is_known else self.current)[row].get(column, "")
        return not same(self.saved[row][column], self.taken.get(row, {}).get(column, last))


def read(
    file: str, grid: Grid, ours: Grid, needed: list[str], newer: list[str], versions: list[Version]
) -> Sheet:
    """`ours` is the table as it is now. The first `needed` column holds the texts, or in
    topics.csv the clusters. A DataFrame has no `versions`: it is never out of date, and it may
    lack some rows."""
    name, key = file if versions else file.removesuffix(".csv"), own_names(ours[0], [KEY])[KEY]
    rows, current = _records(grid, [*ours[0], key], needed, name), history.by_id(file, ours)
    keys = [row.pop(key, "").strip().rpartition("-") for row in rows]
    since = _since({prefix for prefix, _, _ in keys} - {""}, versions or [Version("")], name)
    *_, written = history.back_through(since, file, current)
    has_keys, doubtful = any(prefix for prefix, _, _ in keys), set[int]()
    if since[0].format < 3 and not has_keys:  # We wrote no `newer` column, so any is its user's.
        rows = [{f"{c} (2)" if c in newer else c: row[c] for c in row} for row in rows]
    deleted = {column for version in since for column in version.deleted.get(file, ())}
    if stale := [column for column in deleted if rows and column in rows[0]]:
        warn(f"{name} is from before {listed(sorted(stale))} was deleted. That stays deleted.")
        rows = [{c: cell for c, cell in row.items() if c not in stale} for row in rows]
    if file == TOPICS:
        ids = [loose(row["cluster"]) for row in rows]
    elif has_keys:
        ids = [number for _, _, number in keys]
    else:
        shared = [c for c in ours[0] if rows and c in rows[0] and c not in needed]
        ids, doubtful = _matched(written, rows, needed[0], shared)
    unseen, lines = {str(i): i for i in written}, {}
    for line, given in enumerate(ids, 2):
        if given not in unseen:
            raise SemattnError(f"Row {line} of {name} is none of the exploration's rows.")
        lines[unseen.pop(given)] = line
    saved, taken = dict(zip(lines, rows, strict=True)), since[0].taken.setdefault(file, {})
    _check_order(saved, written, needed[0], name)
    if unseen and versions:
        raise SemattnError(
            f"{name} lacks {len(unseen):,} of its rows. Put them back: to take a text out of its "
            "topic, clear its topic, and to merge topics, give them one name."
        )
    return Sheet(name, since, saved, written, current, taken, lines, has_keys, doubtful)


def _records(grid: Grid, ours: list[str], needed: list[str], name: str) -> list[Cells]:
    columns, known = [*zip_longest(*grid, fillvalue="")], {plain_name(c): c for c in ours}
    header = unique_names(cells[0] for cells in columns)

    def meant(given: str) -> str:
        """A name of ours may have changed its case, but "Topic" beside "topic" is a new column."""
        found = given if given in ours else known.get(plain_name(unescaped(given)), given)
        if found not in ours:
            found = next((name for name in ours if is_damaged(given, name)), given)
        return f"{given} (2)" if found != given and found in header else found

    names = [*map(meant, header)]
    if lost := [column for column in needed if column not in names]:
        raise SemattnError(
            f"{name} has lost its column {listed(lost)}. Put it back, and try again."
        )
    used = {n: cells[1:] for n, cells in zip(names, columns, strict=True) if "".join(cells).strip()}
    return [dict(zip(used, row, strict=True)) for row in zip(*used.values(), strict=True)]


def _since(names: set[str], versions: list[Version], name: str) -> list[Version]:
    """A file with no keys counts as the first version, since earlier releases wrote none."""
    if len(names) > 1:
        raise SemattnError(f"{name} mixes rows of several versions. Revise with each in turn.")
    for n, version in enumerate(versions):
        if names <= {version.name}:
            return versions[n:]
    raise SemattnError(
        f"{name} is from another exploration. Move it to that one's folder, and revise it there."
    )


def _matched(
    old: Rows, new: list[Cells], text: str, others: list[str]
) -> tuple[list[str], set[int]]:
    """For rows with no key: each one's id, found by its cells, and the ids that are in doubt."""
    attempts: list[tuple[Callable[[str], str], list[str]]] = [(str, [text, *others])]
    attempts += [(loose, each) for each in ([text, *others], [text, *others[:1]], [text], others)]
    found, doubtful = dict[int, int](), set[int]()
    for form, columns in attempts:
        free, used = defaultdict[object, deque[int]](deque), {*found.values()}
        for i in (i for i in old if i not in used):
            free[*(form(old[i].get(column, "")) for column in columns)].append(i)
        alike = {i for ids in free.values() if len(ids) > 1 and form is loose for i in ids}
        for n in (n for n in range(len(new)) if n not in found):
            if waiting := free.get(tuple(form(new[n][column]) for column in columns)):
                found[n] = waiting.popleft()
        doubtful |= alike & {*found.values()}
    return [str(found.get(n)) for n in range(len(new))], doubtful


def _check_order(saved: Rows, written: Rows, text: str, name: str) -> None:
    """Texts that have changed places show that some columns were sorted without the keys."""
    moved = [i for i in saved if not same(saved[i][text], written[i][text])]
    if {loose(saved[i][text]) for i in moved} & {loose(written[i][text]) for i in moved}:
        raise SemattnError(
            f"The texts in {name} are no longer beside their keys. Undo the sort, and sort again "
            "with every column selected."
        )
