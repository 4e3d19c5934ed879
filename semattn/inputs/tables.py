"""Finding the table in a user's file. Every row is data or the header, or is named as skipped."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from semattn.characters import printable
from semattn.errors import SemattnError
from semattn.inputs import formats
from semattn.inputs.columns import is_heading, is_label, listed, matching, plain_name, unique_names
from semattn.inputs.formats import Rows
from semattn.progress import announce

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
#: A number, a date or a time.
_VALUE = re.compile(
    rf"([-+$€£]?|\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d[-+\d.,:/ TZ%]*([AP]M)?( ?GMT\S*)?"
)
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
    if how.get("header") is not None and not re.fullmatch(r"none|[1-9]\d*(-[1-9]\d*)?", header):
        forms = "a row's number from 1, or none, or a range such as 1-2"
        raise SemattnError(f"--header is {forms}, not {how['header']!r}.")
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
        blank = "is empty, or holds no list of records" if "JSON" in kind else "is empty"
        raise SemattnError(f"{path} {known if sheets else f'is {kind}' if cause else blank}.")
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


def _value_columns(shapes: Collection[dict[int, bool]]) -> set[int]:
    """The columns in which at least half of these rows hold a value."""
    counts = Counter(i for shape in shapes for i in shape if shape[i])
    return {i for i, count in counts.items() if 2 * count >= len(shapes)}


def _table(sheet: Rows, path: Path, column: str, header: str) -> Table:
    alone = max(map(len, sheet.values())) == 1  # Then "" on a line is a blank answer.
    rows = {n: r for n, r in sheet.items() if "".join(r).strip() or (r and (alone or 0 in sheet))}
    if len(rows) > formats.MAX_ROWS + 1:
        raise SemattnError(f"{path} is over the limit of {formats.MAX_ROWS:,} rows. Split it.")
    given = [int(number) for number in re.findall(r"\d+", header)]
    for n in (n for n in given if n not in rows or n < given[0]):
        raise SemattnError(f"Row {n} of {path} is empty or out of order, so it is no --header.")
    if given or 0 in rows:
        top, has_header = given[0] if given else 0, True
    else:
        top, has_header = (min(rows), False) if header else _start(rows, path, column)
    names = rows[top] if has_header else ["text"] * alone
    skipped = {n: "title" * bool(_shape(sheet[n])) for n in sheet if n not in rows or n < top}
    body = {n: cells for n, cells in rows.items() if n >= top + has_header}
    if top and has_header:
        end = given[1] if given[1:] else _header_end(rows, top, path, may_ask=not given)
        skipped |= {n: "more of the header" for n in body if n <= end}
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
    values, following = _value_columns(shapes.values()), dict(pairwise(shapes))

    def is_title(n: int) -> bool:
        """It fills fewer cells than the table, or reads like "Exported:, 2024-01-31"."""
        if usual == 1:  # Over one column, a gap is all that shows a title.
            return n + 1 not in rows and any(map(is_heading, rows.get(n + 2, [])))
        if usual == 2 and [*shapes[n]] == [0, 1] and not shapes[n][0] and n in following:
            below = following[n]  # It is as wide as the table, so one sign is not enough.
            over_names = any(map(is_label, rows[below])) and not any(shapes[below].values())
            return rows[n][0].rstrip().endswith(":") + shapes[n][1] + over_names > 1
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
    one_word_each = not (values - {0} or re.search("[ ?？]", "".join(cells)))
    if not typed and (
        any(map(is_label, cells)) or sum(map(is_heading, cells)) > 1 or one_word_each
    ):
        return top, True
    if typed or any(cell.endswith((".", "!")) for cell in cells):
        return next(n for n in shapes if n == top or any(map(shapes[n].get, values))), False
    doubt = f"Row {top} of {path} could be a header or an answer: {listed(cells)}"
    raise SemattnError(f"{doubt}. Say which, with --header {top} or --header none.")


def _header_end(rows: Rows, top: int, path: Path, may_ask: bool) -> int:
    """The header's last row. Survey tools add one or two rows of questions or of answer types."""
    under, end = [n for n in rows if n > top][:200], top
    for n in (n for n in under[:2] if "".join(rows[n]).startswith('{"ImportId"')):  # Qualtrics
        return n
    for place, n in enumerate(under[:-1][:2], 1):
        shape, cells = _shape(rows[n]), [cell for cell in rows[n] if cell.strip(" -")]
        if any(shape.values()):
            break
        values = _value_columns([_shape(rows[below]) for below in under[place:]])
        headings = sum(map(is_heading, cells))
        only_headings = headings == len(cells)
        names_values = len({rows[n][i] for i in values if i in shape}) > 1  # Not "n/a" twice.
        lone_question = len(cells) == 1 and not is_label(cells[0])
        if values and ((names_values and headings) or (only_headings and not lone_question)):
            end = n
            continue
        # Under a single name such as "comment", a question is taken to be an answer.
        may_go_on = cells and (rows[top][1:] or re.match(r"(?i)q\d", rows[top][0]))
        if may_ask and (names_values or (values and headings) or (only_headings and may_go_on)):
            doubt = f"Row {n} of {path} could be more of the header or an answer: {listed(cells)}"
            flags = f"--header {top}-{n} or --header {top}-{end}"
            raise SemattnError(f"{doubt}. Give the header's rows, with {flags}.")
        break
    return end


def _not_data(names: list[str] | None, body: Rows) -> dict[int, str]:
    """The header again, as joined exports have it, and a total at the foot."""
    found = {n: "the header again" for n in body if body[n] == names and names[1:]}
    if len(body) > 2 and _TOTAL.fullmatch(" ".join(body[max(body)]).strip()):
        found[max(body)] = "a total"
    return found


class Grid(NamedTuple):
    rows: list[list[str]]
    #: None for a file that is not text, such as a workbook.
    encoding: str | None


def read_grid(path: Path, encoding: str | None = None) -> Grid:
    """The rows of a file's first sheet that are not blank, with no guess at a header."""
    try:
        sheets, kind = formats.sheets(path, encoding, "")
    except Exception as error:  # Each format's library has errors of its own.
        raise SemattnError(f"Cannot read {path}: {error}.") from None
    rows = [cells for cells in next(iter(sheets.values()), {}).values() if "".join(cells).strip()]
    used = encoding or formats.detect(path.read_bytes())
    return Grid(rows[kind.startswith("plain text") :], used)
