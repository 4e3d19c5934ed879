"""Reading the user's own codes: a codebook, and a column of rows that are already coded."""

import os
import re
from collections.abc import Container, Iterable, Mapping

import pandas as pd

from semattn.errors import SemattnError
from semattn.extensions.exploration import frames, sources
from semattn.extensions.inputs.columns import listed, plain_name
from semattn.extensions.inputs.tables import read_grid
from semattn.files import user_path
from semattn.progress import announce, warn

#: A codebook's header is known by these. Of several columns of names, the first here counts.
NAMES = "topic", "name", "label", "theme", "category", "code"
DESCRIPTIONS = "description", "definition"


def split(cell: str, known: Container[str], separators: str = ";") -> list[str]:
    """The names in a cell. One whose `plain_name` is `known` may itself hold a separator."""
    parts, names = re.split(f"([{separators}])", cell), []
    while parts:
        ends = (n for n in range(len(parts), 1, -2) if plain_name("".join(parts[:n])) in known)
        end = next(ends, 1)
        names.append(" ".join("".join(parts[:end]).split()))
        parts = parts[end + 1 :]
    return [name for name in names if name]


def read(source: sources.Source) -> dict[str, str]:
    """Each name with its description: from a file, a DataFrame, a dict or a list of names."""
    if isinstance(source, str | os.PathLike):
        rows = _entries(read_grid(user_path(source)).rows, str(source))
    elif isinstance(source, pd.DataFrame):
        rows = _entries(frames.cells(source), "The codebook")
    elif isinstance(source, Iterable):
        pairs = source.items() if isinstance(source, Mapping) else ((name, "") for name in source)
        rows = [(sources.as_text(name), sources.as_text(about)) for name, about in pairs]
    else:
        raise SemattnError(f"topics takes a file, a list of names or a dict, not {source!r}.")
    keys = [plain_name(name) for name, _ in rows]
    if "" in keys or not keys:
        raise SemattnError("The codebook needs a name on each of its rows, and one row or more.")
    if repeated := [name for n, (name, _) in enumerate(rows) if keys[n] in keys[:n]]:
        raise SemattnError(f"The codebook repeats {listed(repeated)}. Give each name once.")
    announce(f"The codebook has {len(rows)} topics, from {rows[0][0]!r} to {rows[-1][0]!r}.")
    return {" ".join(name.split()): about.strip() for name, about in rows}


def _entries(grid: list[list[str]], title: str) -> list[tuple[str, str]]:
    """With no header, the first column holds the names, and a second their descriptions."""
    table = pd.DataFrame(grid, dtype=object).fillna("")
    table = table.loc[:, table.map(str.strip).any()].assign(blank="")
    for n, cells in enumerate(table.to_numpy()[:10]):
        header = [re.sub(r"^(code|topic)[ _]|s$", "", plain_name(cell)) for cell in cells]
        named = [header.index(name) for name in NAMES if name in header]
        described = [header.index(name) for name in DESCRIPTIONS if name in header]
        if named and (described or not n):
            return [*map(tuple, table.iloc[n + 1 :, [named[0], [*described, -1][0]]].to_numpy())]
    if len(table.columns) > 3:
        raise SemattnError(f"{title} needs a header with 'topic', and 'description' if it has any.")
    return [(cells[0], cells[1]) for cells in table.to_numpy()]


def coded_rows(column: pd.Series, book: Mapping[str, str]) -> list[list[str]]:
    """Each row's codes. Semicolons, bars and line breaks separate them. So do commas, if the
    column has none of those, and a word beside a comma is a code elsewhere."""
    cells = [sources.as_text(cell) for cell in column.convert_dtypes()]
    names, distinct = {plain_name(name): name for name in book}, dict.fromkeys(cells)
    found = {cell: split(cell, names, ";|\n") for cell in distinct}
    alone = {*names, *map(plain_name, distinct)}
    lists = [own for cell in distinct if (own := split(cell, names, ","))[1:]]
    if max(map(len, found.values())) == 1 and any(plain_name(n) in alone for o in lists for n in o):
        warn(f"Commas separate the codes in {column.name!r}, as in {listed(lists[0])}.")
        found = {cell: split(cell, names, ",") for cell in distinct}
    codes = [[names.setdefault(plain_name(name), name) for name in found[cell]] for cell in cells]
    if book and (new := [name for name in names.values() if name not in book]):
        warn(
            f"{column.name!r} has codes that the codebook lacks, and they are kept: {listed(new)}."
        )
    return codes
