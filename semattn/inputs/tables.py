"""Finding the table in a user's file. Every row is data or the header, or is named as skipped."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from semattn.characters import printable
from semattn.errors import SemattnError
from semattn.inputs import formats
from semattn.inputs.columns import is_heading, listed, matching, plain_name, unique_names
from semattn.inputs.formats import Rows
from semattn.progress import announce

_VALUE = re.compile(r"[-+$€£]?\d[-+\d.,:/ TZ%]*([AP]M)?")  # A number, a date or a time.
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|count|average)( re\w+| answers)?\W+\d[\W\d]*")


class Table(NamedTuple):
    columns: dict[str, list[str]]
    lines: list[int]
    header: int | None
    skipped: dict[int, str]


def read_table[T](path: Path, use: Callable[[Table], tuple[T, str]], column: str, **how: Any) -> T:
    """What `use` makes of the one sheet that it accepts. It also says in words what it took."""
    sheet, header = how.get("sheet"), str(how.get("header", "") or "").lower()
    for name in how.keys() - {"encoding", "sheet", "header"}:
        raise SemattnError(f"There is no option {name!r}.")
    if how.get("header") is not None and not re.fullmatch(r"none|[1-9]\d*", header):
        raise SemattnError(f"--header is a row's number from 1, or none, not {how['header']!r}.")
    try:
        sheets, kind = formats.sheets(path, how.get("encoding"), column)
    except Exception as error:  # Each format's library has errors of its own.
        reason = getattr(error, "strerror", None) or error
        reason = f"it is not whole JSON. {error}" if hasattr(error, "lineno") else reason
        raise SemattnError(f"Cannot read {path}: {reason}.") from None
    sheets = {name: rows for name, rows in sheets.items() if any(map(_shape, rows.values()))}
    names = [name for name in sheets if sheet is None or plain_name(name) == plain_name(sheet)]
    found, faults, cause = {}, [], f" It is {kind}." * (kind == formats.UNCOMPUTED)
    if not names:
        known = f"has no --sheet {sheet!r}. It has {listed(filter(None, sheets)) or 'none'}"
        raise SemattnError(f"{path} {known if sheets else f'is {kind}' if cause else 'is empty'}.")
    if header and kind.startswith(("JSON", "Parquet")) and all(0 in sheets[n] for n in names):
        raise SemattnError(f"{path} names its own columns, so --header does not apply.")
    for name in sorted(names, key=lambda name: -len(sheets[name])):
        try:
            found[name] = (table := _table(sheets[name], path, column, header)), use(table)
        except SemattnError as fault:
            faults.append(f"Sheet {name!r}: {fault}" if names[1:] else str(fault))
        if not found and (not column or len(faults) == len(names)):  # The largest must do.
            raise SemattnError(faults[0] + cause)
    if len(found) > 1:
        raise SemattnError(f"{path} has several tables: {listed(found)}. Name one with --sheet.")
    ((name, (table, (result, what))),) = found.items()
    row = "no header" if table.header is None else table.header and f"header on row {table.header}"
    notes = [f"row {n} ({why})" for n, why in sorted(table.skipped.items()) if why]
    notes += [f"{empty:,} empty"] if (empty := len(table.skipped) - len(notes)) else []
    said = "; ".join(str(part) for part in (kind, name and f"sheet {name!r}", row) if part)
    announce(printable(f"Read {path.name} ({said}): {what}. Skipped {', '.join(notes) or 'none'}."))
    return result


def _shape(cells: list[str]) -> dict[int, bool]:
    """For each cell that is not blank, whether it holds a value and not words."""
    return {i: bool(_VALUE.fullmatch(cell.strip())) for i, cell in enumerate(cells) if cell.strip()}


def _table(sheet: Rows, path: Path, column: str, header: str) -> Table:
    alone = max(map(len, sheet.values())) == 1  # Then "" on a line is a blank answer.
    rows = {n: r for n, r in sheet.items() if "".join(r).strip() or (r and (alone or 0 in sheet))}
    if len(rows) > formats.MAX_ROWS + 1:
        raise SemattnError(f"{path} is over the limit of {formats.MAX_ROWS:,} rows. Split it.")
    if header.isdecimal() and int(header) not in rows:
        raise SemattnError(f"Row {header} of {path} is empty, so it cannot be the --header.")
    if header.isdecimal() or 0 in rows:
        top, has_header = int(header) if header.isdecimal() else 0, True
    else:
        top, has_header = (min(rows), False) if header else _start(rows, path, column)
    names = rows[top] if has_header else ["text"] * alone
    skipped = {n: "title" * bool(_shape(sheet[n])) for n in sheet if n not in rows or n < top}
    body = {n: cells for n, cells in rows.items() if n >= top + has_header}
    skipped |= _not_data(names if has_header else None, body) if top else {}
    if not (body := {n: cells for n, cells in body.items() if n not in skipped}):
        raise SemattnError(f"{path} has a header, and no rows under it.")
    width = max(len(names), Counter(map(len, body.values())).most_common(1)[0][0])
    for n in (n for n, cells in body.items() if has_header and _shape(cells[width:])):
        raise SemattnError(f"Line {n} of {path} has more cells than the header. Quote its text.")
    found = [cells for cells in zip_longest(names, *body.values(), fillvalue="") if any(cells)]
    columns = {n: [*c[1:]] for n, c in zip(unique_names(c[0] for c in found), found, strict=True)}
    return Table(columns, [*body], top if has_header else None, skipped)


def _start(rows: Rows, path: Path, column: str) -> tuple[int, bool]:
    """The row that the table starts on, below any title, and whether that is a header."""
    shapes = {n: _shape(rows[n]) for n in [*rows][:200] if _shape(rows[n])}
    usual = sorted(map(len, shapes.values()))[len(shapes) * 3 // 4]
    counts = Counter(i for shape in shapes.values() for i in shape if shape[i])
    values = {i for i, count in counts.items() if 2 * count >= len(shapes)}

    def is_title(n: int) -> bool:
        """It fills few cells, or fewer than the table and reads like "Exported:, 2024-01-31"."""
        if usual == 1:  # Over one column, a gap is all that shows a title.
            return n + 1 not in rows and any(map(is_heading, rows.get(n + 2, [])))
        filled = len(shapes[n]) + (not rows[n][0] and len(rows[n]) == usual)  # pandas' index
        is_note = any(re.search(r"^\s*\d|:\s*$", cell) for cell in rows[n])
        over_header = any(shapes.get(n + 1, {}).get(i) is False for i in values)
        return filled < usual and (is_note or over_header or filled <= usual / 2)

    named = [n for n in shapes if column and plain_name(column) in map(plain_name, rows[n])][:3]
    top = next((n for n in named or shapes if not is_title(n)), min(named or shapes))
    cells, typed = [rows[top][i].strip() for i in shapes[top]], values & {*shapes[top]}
    numbered = cells[1:] and cells == [*map(str, range(len(cells)))]  # As pandas names columns.
    if named or numbered or matching(cells, column) or not all(map(shapes[top].get, typed)):
        return top, True
    if not typed and (any(map(is_heading, cells)) or not (values - {0} or " " in "".join(cells))):
        return top, True
    if typed or any(cell.endswith((".", "!")) for cell in cells):
        return next(n for n in shapes if n == top or any(map(shapes[n].get, values))), False
    doubt = f"Row {top} of {path} could be a header or an answer: {listed(cells)}"
    raise SemattnError(f"{doubt}. Say which, with --header {top} or --header none.")


def _not_data(names: list[str] | None, body: Rows) -> dict[int, str]:
    """More rows of headers, as survey tools and joined exports have, and a total at the foot."""
    found = {n: "the header again" for n in body if body[n] == names and names[1:]}
    if len(body) < 3:
        return found
    first, second, *_, last = body
    if names and "".join(body[second]).startswith('{"ImportId"'):  # Qualtrics
        found |= dict.fromkeys([first, second], "more of the header")
    labels = all(is_heading(cell) for cell in body[first] if cell.strip(" -"))
    if names and labels and not body[first][0] and any(_shape(body[second]).values()):
        found[first] = "more of the header"
    return found | ({last: "a total"} if _TOTAL.fullmatch(" ".join(body[last]).strip()) else {})
