"""Every version of the two CSV files that was written, so that an older one can be recognised."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from semattn.extensions.exploration.contents import Cells, Rows, Version
from semattn.extensions.exploration.folder import TOPICS
from semattn.extensions.exploration.frames import own_names

type Grid = list[list[str]]

#: The last column of both files. A key is the version's name, a hyphen, and the row's id.
#: A texts.csv that is itself explored already has one, so `own_names` gives the column's name.
KEY = "semattn_key"


def by_id(file: str, grid: Grid) -> Rows:
    """A topic's id is its cluster, and a text's is its row in the file as we write it."""
    header, *rows = grid
    ids = [int(row[0]) for row in rows] if file == TOPICS else range(2, len(rows) + 2)
    return {n: dict(zip(header, row, strict=True)) for n, row in zip(ids, rows, strict=True)}


def keyed(file: str, grid: Grid, version: Version) -> Grid:
    keys = [own_names(grid[0], [KEY])[KEY], *(f"{version.name}-{n}" for n in by_id(file, grid))]
    return [[*row, key] for row, key in zip(grid, keys, strict=True)]


def extended(
    versions: list[Version], before: dict[str, Grid], now: dict[str, Grid]
) -> list[Version]:
    """With a new version, unless the files are as they were `before`, in the latest one."""
    if versions and before == now and not versions[-1].deleted:
        return versions
    # The hash tells apart the versions of other explorations, and of copies that have diverged.
    hashed = hashlib.sha256(msgspec.json.encode([[each.name for each in versions], now]))
    new = Version(f"v{len(versions) + 1}-{hashed.hexdigest()[:8]}")
    if not versions:
        return [new]
    cells = {file: _difference(by_id(file, before[file]), by_id(file, now[file])) for file in now}
    return [*versions[:-1], replace(versions[-1], cells=cells), new]


def without(versions: list[Version], file: str, columns: list[str]) -> list[Version]:
    """The versions, with no cell left of some columns that have been deleted."""

    def rest(cells: Cells) -> Cells:
        return {column: cell for column, cell in cells.items() if column not in columns}

    found = []
    for each in versions:
        cells = {n: row and rest(row) for n, row in each.cells.get(file, {}).items()}
        taken = {n: rest(row) for n, row in each.taken.get(file, {}).items()}
        found.append(
            replace(each, cells=each.cells | {file: cells}, taken=each.taken | {file: taken})
        )
    if found:
        deleted = [*found[-1].deleted.get(file, ()), *columns]
        found[-1].deleted = found[-1].deleted | {file: deleted}
    return found


def _difference(old: Rows, new: Rows) -> dict[int, Cells | None]:
    found: dict[int, Cells | None] = dict.fromkeys(sorted(new.keys() - old.keys()))
    for n, cells in old.items():
        if cells != (later := new.get(n, {})):
            found[n] = {c: cells.get(c, "") for c in cells | later if cells.get(c) != later.get(c)}
    return found


def back_through(versions: list[Version], file: str, rows: Rows) -> Iterator[Rows]:
    """The file's rows in each of these versions, from the latest `rows` backwards."""
    for each in reversed(versions):
        rows = dict(rows)
        for n, cells in each.cells.get(file, {}).items():
            if cells is None:
                del rows[n]
            else:
                rows[n] = rows.get(n, {}) | cells
        yield rows
