"""The table in a user's file. Every row is data or the header, or is named as skipped."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from semattn.characters import printable
from semattn.errors import SemattnError
from semattn.extensions.inputs import formats, headers, limits
from semattn.extensions.inputs.columns import listed, plain_name, unique_names
from semattn.extensions.inputs.rows import NAMES_ROW, Rows, is_blank
from semattn.progress import announce

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|count|average)( re\w+| answers)?\W+\d[\W\d]*")
_EMPTY = "empty"
_UNCOMPUTED = "a workbook with formulas that have no stored value: open it and save it again"


class Table(NamedTuple):
    columns: dict[str, list[str]]
    #: The line of the file on which each row starts.
    lines: list[int]
    #: The line that names the columns, if one does.
    header: int | None
    #: Why each other line was left out.
    skipped: dict[int, str]


class Grid(NamedTuple):
    rows: list[list[str]]
    #: None for a file that is not text, such as a workbook.
    encoding: str | None


def read_grid(path: Path, encoding: str | None = None) -> Grid:
    """The rows of a file's first sheet that are not blank, with no guess at a header."""
    document = formats.read(path, encoding)
    sheet = next(iter(document.sheets.values()), {})
    if document.format == formats.PLAIN_TEXT:  # Its header is ours, and not the user's.
        sheet.pop(NAMES_ROW, None)
    rows = [cells for cells in sheet.values() if not is_blank(cells)]
    return Grid(rows, document.decoded.encoding if document.decoded else None)


def read_table[T](path: Path, use: Callable[[Table], tuple[T, str]], column: str, **how: Any) -> T:
    """What `use` makes of the one sheet that it accepts.

    `use` also returns what it took, in words, for the line that tells the user what was read.
    `column` is the name of a column that the table must have, or "". `how` may give the
    encoding, the sheet and the header.
    """
    if unknown := how.keys() - {"encoding", "sheet", "header"}:
        raise SemattnError(f"There is no option {min(unknown)!r}.")
    header = _checked_header(how.get("header"))
    document = formats.read(path, how.get("encoding"), column)
    sheets = _candidate_sheets(document, path, how.get("sheet"))
    is_records = document.format in (formats.JSON, formats.PARQUET)
    if header and is_records and all(NAMES_ROW in rows for rows in sheets.values()):
        raise SemattnError(f"{path} names its own columns, so --header does not apply.")

    accepted, faults = {}, []
    for name, rows in sheets.items():
        try:
            table = _table(rows, path, column, header)
            accepted[name] = table, *use(table)
        except SemattnError as fault:
            faults.append(f"Sheet {name!r}: {fault}" if len(sheets) > 1 else str(fault))
        if not accepted and not column:  # With no column to look for, the largest must do.
            break
    if not accepted:
        cause = f" It is {_UNCOMPUTED}." if document.has_uncomputed_formulas else ""
        raise SemattnError(faults[0] + cause)
    if len(accepted) > 1:
        raise SemattnError(f"{path} has several tables: {listed(accepted)}. Name one with --sheet.")

    name, (table, result, taken) = accepted.popitem()
    announce(printable(_summary(path, document, name, table, taken)))
    return result


def _checked_header(header: object) -> str:
    """The option as "", "none", "3" or "1-2"."""
    if header is None:
        return ""
    if not re.fullmatch(r"none|[1-9]\d*(-[1-9]\d*)?", str(header).lower()):
        raise SemattnError(
            f"--header is a row's number from 1, or none, or a range such as 1-2, not {header!r}."
        )
    return str(header).lower()


def _candidate_sheets(document: formats.Document, path: Path, wanted: object) -> dict[str, Rows]:
    """The sheet that is wanted, or all that hold something, from the longest down."""
    sheets = {
        name: rows
        for name, rows in document.sheets.items()
        if not all(map(is_blank, rows.values()))
    }
    if not sheets and document.has_uncomputed_formulas:
        raise SemattnError(f"{path} is {_UNCOMPUTED}.")
    if not sheets and document.format == formats.JSON:
        raise SemattnError(f"{path} is empty, or holds no list of records.")
    if not sheets:
        raise SemattnError(f"{path} is empty.")
    names = [name for name in sheets if wanted is None or plain_name(name) == plain_name(wanted)]
    if not names:
        known = listed(filter(None, sheets)) or "none"
        raise SemattnError(f"{path} has no --sheet {wanted!r}. It has {known}.")
    names.sort(key=lambda name: len(sheets[name]), reverse=True)
    return {name: sheets[name] for name in names}


def _summary(path: Path, document: formats.Document, sheet: str, table: Table, taken: str) -> str:
    """One line on what was read, and what was skipped."""
    about = [_UNCOMPUTED if document.has_uncomputed_formulas else document.description]
    if sheet:
        about.append(f"sheet {sheet!r}")
    if table.header is None:
        about.append("no header")
    elif table.header != NAMES_ROW:
        about.append(f"header on row {table.header}")

    if hidden := document.hidden_rows.get(sheet, set()).intersection(table.lines):
        taken += f", including {len(hidden):,} hidden {'row' if len(hidden) == 1 else 'rows'}"

    skipped = [f"row {n} ({why})" for n, why in sorted(table.skipped.items()) if why != _EMPTY]
    if empty := len(table.skipped) - len(skipped):
        skipped.append(f"{empty:,} empty")
    return (
        f"Read {path.name} ({'; '.join(about)}): {taken}. Skipped {', '.join(skipped) or 'none'}."
    )


def _table(sheet: Rows, path: Path, column: str, header: str) -> Table:
    is_one_column = max(map(len, sheet.values())) == 1
    has_own_names = NAMES_ROW in sheet
    # A record with no values is a blank answer, and so is "" on a line of its own.
    keeps_blanks = is_one_column or has_own_names
    rows = {n: row for n, row in sheet.items() if not is_blank(row) or (row and keeps_blanks)}
    if len(rows) > limits.MAX_ROWS + 1:
        raise SemattnError(f"{path} is over the limit of {limits.MAX_ROWS:,} rows. Split it.")

    top, last_of_header = _header_rows(rows, path, column, header)
    has_header = last_of_header >= top
    skipped, body = {}, {}
    for number, cells in sheet.items():
        if number < top or number not in rows:
            skipped[number] = _EMPTY if is_blank(cells) else "title"
        elif number > last_of_header:
            body[number] = cells
        elif number > top:
            skipped[number] = "more of the header"
    if top != NAMES_ROW:
        for number, why in _not_data(rows[top] if has_header else [], body).items():
            skipped[number] = why
            del body[number]
    if not body:
        raise SemattnError(f"{path} has a header, and no rows under it.")

    if has_header:
        _check_widths(rows[top], body, path)
        return Table(_columns(rows[top], body), list(body), top, skipped)
    return Table(_columns(["text"] if is_one_column else [], body), list(body), None, skipped)


def _header_rows(rows: Rows, path: Path, column: str, header: str) -> tuple[int, int]:
    """The table's first row, and its header's last. With no header, that is the row before."""
    given = [int(number) for number in re.findall(r"\d+", header)]
    for number in given:
        if number not in rows or number < given[0]:
            raise SemattnError(
                f"Row {number} of {path} is empty or out of order, so it is no --header."
            )
    if len(given) == 2:
        return given[0], given[1]
    if given:
        return given[0], headers.header_end(rows, given[0], path, may_ask=False)
    if NAMES_ROW in rows:
        return NAMES_ROW, NAMES_ROW
    if header == "none":
        return min(rows), min(rows) - 1
    top, is_header = headers.table_start(rows, path, column)
    if is_header:
        return top, headers.header_end(rows, top, path, may_ask=True)
    return top, top - 1


def _not_data(names: list[str], body: Rows) -> dict[int, str]:
    """The header again, as joined exports have it, and a total at the foot."""
    found = {}
    if len(names) > 1:
        found = {number: "the header again" for number, cells in body.items() if cells == names}
    if len(body) > 2 and _TOTAL.fullmatch(" ".join(body[max(body)]).strip()):
        found[max(body)] = "a total"
    return found


def _check_widths(names: list[str], body: Rows, path: Path) -> None:
    """A separator in an unquoted text would move the cells after it into the wrong columns."""
    usual_width, _ = Counter(map(len, body.values())).most_common(1)[0]
    width = max(len(names), usual_width)
    for number, cells in body.items():
        if not is_blank(cells[width:]):
            raise SemattnError(
                f"Line {number} of {path} has more cells than the header. Quote its text."
            )


def _columns(names: list[str], body: Rows) -> dict[str, list[str]]:
    """The cells by their column's name. A column with no name and no cells is left out."""
    every_column = zip_longest(names, *body.values(), fillvalue="")
    columns = [cells for cells in every_column if any(cells)]
    unique = unique_names(cells[0] for cells in columns)
    return {name: list(cells[1:]) for name, cells in zip(unique, columns, strict=True)}
