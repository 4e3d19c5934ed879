"""What every format is read into: numbered rows of text."""

import json
import re
from collections.abc import Iterable

from semattn.extensions.inputs import limits
from semattn.text.words import repaired

#: Rows by the line on which they start, from 1.
type Rows = dict[int, list[str]]
#: The row for column names that the format itself gives, as JSON and Parquet do.
NAMES_ROW = 0

_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def collect(rows: Iterable[tuple[int, list[str]]]) -> Rows:
    """The rows, but no more of them than show that a sheet is over the limit."""
    found = {}
    filled = 0
    for number, cells in rows:
        found[number] = cells
        if not is_blank(cells):
            filled += 1
        if filled > limits.MAX_ROWS + 1:  # One is the header.
            break
    return found


def from_values(rows: Iterable[Iterable[object]], first: int) -> Rows:
    """Rows of any values as rows of text, numbered from `first`."""
    texts = ([_cell_text(value) for value in values] for values in rows)
    return collect(enumerate(texts, first))


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):  # Older Parquet writers store their UTF-8 text as binary.
        text = value.decode(errors="replace")
    elif isinstance(value, bool | list | dict):
        text = _to_json(value)
    else:
        text = str(value)
    if "\r" in text:
        text = re.sub("\r\n?", "\n", text)
    return text if text.isascii() else repaired(text)
