"""A user's file of texts, as a header and rows of strings."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

from semattn.characters import repaired
from semattn.errors import SemattnError
from semattn.inputs import spreadsheets
from semattn.inputs.columns import plain_name, unique_names
from semattn.inputs.spreadsheets import Row
from semattn.progress import announce

type Grid = tuple[list[str], list[list[str]]]


def read_table(path: Path, column: str | None = None) -> Grid:
    """The content tells the kind of file. The name of a `column` helps to find the header."""
    content, suffix = spreadsheets.read_bytes(path), path.suffix.lower()
    if spreadsheets.is_workbook(content):
        return _table(spreadsheets.workbook_rows(content, path), path, column)
    text = spreadsheets.decode(content, path)
    if suffix in (".jsonl", ".ndjson", ".json") or _starts_with_object(text):
        return _objects(text, path)
    if suffix in (".csv", ".tsv") or _is_delimited(text, column):
        return _table(spreadsheets.split(text, path), path, column)
    lines = spreadsheets.limited((Row(n, [line]) for n, line in _lines(text)), path)
    return ["text"], [row.cells for row in lines]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip())


def _starts_with_object(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text.lstrip().partition("\n")[0]), dict)
    return False


def _is_delimited(text: str, column: str | None) -> bool:
    """Spreadsheets save tables as .txt too."""
    lines = [line for _, line in _lines(text[:50_000])]
    cells = {plain_name(cell) for line in lines[:20] for cell in re.split('[\t,;|"]', line)}
    tabbed = sum("\t" in line.strip(" ").removeprefix("\t") for line in lines) > len(lines) * 2 / 3
    return tabbed or (column is not None and plain_name(column) in cells)


def _objects(text: str, path: Path) -> Grid:
    """JSON Lines, or one JSON array. A bare string is a text."""
    parts = [(1, text)] if text.lstrip().startswith("[") else list(_lines(text))
    items: list[Any] = []
    for line, part in parts:
        try:
            found = json.loads(part)
        except (ValueError, RecursionError) as error:
            line += getattr(error, "lineno", 1) - 1
            raise SemattnError(
                f"Line {line} of {path} is not whole JSON. It needs one object on each line."
            ) from None
        items += found if isinstance(found, list) else [found]
        if len(items) > spreadsheets.MAX_ROWS:
            raise SemattnError(
                f"{path} is over the limit of {spreadsheets.MAX_ROWS:,} rows. Split it."
            )
    objects = [item if isinstance(item, dict) else {"text": item} for item in items]
    names = list(dict.fromkeys(name for item in objects for name in item))
    if len(names) > 1000:
        raise SemattnError(f"{path} is over the limit of 1,000 different fields.")
    rows = [[_typed(item.get(name)) for name in names] for item in objects]
    return unique_names(map(repaired, names)), rows


def _typed(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return repaired(re.sub("\r\n?", "\n", text))


def _table(rows: list[Row], path: Path, column: str | None) -> Grid:
    alone = all(len(row.cells) < 2 for row in rows)  # Then "" on a line is a blank answer.
    rows = [row for row in rows if row.filled or (alone and row.cells == [""])]
    if not any(cell.strip(",;|\t ") for row in rows for cell in row.cells):
        raise SemattnError(f"{path} is empty.")
    header, *body = rows if _is_numbered(rows) else _from_header(rows, column)
    if any(row.filled and row.line < header.line for row in rows):
        announce(f"The table starts on line {header.line}. What is above it is taken as a title.")
    if len(body) > 1 and "".join(body[1].cells).startswith('{"ImportId"'):
        body = body[2:]  # Qualtrics writes three rows of headers.
    if _is_data(header, body):
        header, body = Row(0, ["text"] if alone else [""] * len(header.cells)), [header, *body]
    if not body:
        raise SemattnError(f"{path} has a header, and no rows under it.")
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for row in body:
        if path.suffix.lower() != ".xlsx" and any(row.cells[max(usual, len(header.cells)) :]):
            raise SemattnError(
                f"Line {row.line} of {path} has more cells than the header. "
                "Put its text in quotation marks."
            )
    columns = zip_longest(header.cells, *(row.cells for row in body), fillvalue="")
    names, *cells = zip(*(column for column in columns if any(column)), strict=True)
    return unique_names(names), [list(row) for row in cells]


def _from_header(rows: list[Row], column: str | None) -> list[Row]:
    for i, row in enumerate(rows[:20] if column else []):
        if plain_name(column) in map(plain_name, row.cells):
            below = spreadsheets.below_titles(rows[i:])  # A title may be the column's name too.
            return below if plain_name(column) in map(plain_name, below[0].cells) else rows[i:]
    rows = spreadsheets.below_titles(rows)
    if len(rows) > 2 and rows[0].filled == rows[1].filled == 1:
        # Over a single column, a title shows only by the gap between it and a short header.
        gap = rows[1].line > rows[0].line + 1 + "".join(rows[0].cells).count("\n")
        if gap and len("".join(rows[1].cells).split()) == 1 < len("".join(rows[0].cells).split()):
            return rows[1:]
    return rows


def _is_data(first: Row, rest: list[Row]) -> bool:
    """A file has a header, unless it starts with a numbered row, or with a lone statement."""
    if len(first.cells) == 1:
        return first.cells[0].strip().endswith((".", "!")) and not re.match(
            r"(?i)\s*(q\d|\d+\.|please|tell|describe|explain)", first.cells[0]
        )
    return _is_numbered([first, *rest[:3]])


def _is_numbered(rows: list[Row]) -> bool:
    return all(len(row.cells) > 1 and row.cells[0].strip().isdecimal() for row in rows[:4])
