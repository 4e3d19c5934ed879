"""Text whose cells are separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from semattn.extensions.inputs import limits
from semattn.extensions.inputs.rows import Rows, collect

SEPARATORS = "\t,;|"
#: No text holds this character, so a file that is split on it has one column.
NO_SEPARATOR = "\0"


def likeliest_separator(text: str) -> tuple[str, float]:
    """The separator that cuts the first rows most regularly, and how regularly."""
    regularity, separator = max((_regularity(text, each), each) for each in SEPARATORS)
    return (separator if regularity else NO_SEPARATOR), regularity


def _regularity(text: str, separator: str) -> float:
    """The share of the first rows that have the commonest width, adjusted for signs of prose."""
    first_rows = islice(_parse(text[:500_000], separator), 200)
    rows = [cells for _, cells in first_rows if cells]
    if not rows:
        return 0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    # A person puts a space after a comma, and a program does not.
    is_prose = all(cell.startswith(" ") for cells in rows for cell in cells[1:])
    if width == 1 or (is_prose and len(rows[0]) == 1):
        return 0
    share = count / len(rows)
    if is_prose or count < 2:
        share /= 2
    if separator == "\t":  # Tabs are rare in prose, so they win a close call.
        share += 0.25
    return share


def split(text: str, separator: str) -> Rows:
    """A quotation mark that does not pair off is text, unless it swallows the rows after it."""
    lines = text.removesuffix("\n").split("\n")
    has_spaced_header = bool(re.match(r"\w+([,;] \w+)+\n", text))
    # With as many tabs on every line, each line must be a row.
    line_is_row = separator == "\t" and len({line.count("\t") for line in lines if line}) == 1
    with suppress(csv.Error):
        rows = collect(_parse(text, separator, strict=True, skipinitialspace=has_spaced_header))
        if not line_is_row or len(rows) == len(lines):
            return rows
    if separator in ("\t", NO_SEPARATOR):
        return collect(_parse(text, separator, quoting=csv.QUOTE_NONE))
    return collect(_parse_row_by_row(text, lines, separator))


def _parse_row_by_row(
    text: str, lines: list[str], separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Only the rows whose quotation marks break the rules keep them as text."""
    starts = [line for line, _ in _parse(text, separator)]
    for start, end in pairwise([*starts, len(lines) + 1]):
        row = "\n".join(lines[start - 1 : end - 1])
        try:
            yield from _parse(f"{row}\n", separator, start, strict=True)
        except csv.Error:
            if "\n" in row or row.count('"') % 2:
                raise ValueError(f"line {start} opens a quotation mark and leaves it") from None
            yield from _parse(row, separator, start, quoting=csv.QUOTE_NONE)


def _parse(
    text: str, separator: str, first_line: int = 1, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_BYTES))
    reader = csv.reader(io.StringIO(text), delimiter=separator, **dialect)
    line = first_line
    for cells in reader:
        yield line, cells
        line = first_line + reader.line_num
