"""JSON, JSON Lines and Parquet, whose records name their own fields."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from semattn.extensions.inputs import limits
from semattn.extensions.inputs.rows import NAMES_ROW, Rows, from_values

_ONE_LINE = r'\s*[{"].*[}"]\s*'
_TWO_LINES = re.compile(_ONE_LINE + r'\n\s*[{"]')
_BETWEEN_LINES = re.compile(r"(?<=\S)(?=\s*\n\s*\S)")


def read_json(text: str, is_document: bool) -> dict[str, Rows]:
    """The sheets by name. A lone object on one line is a record, unless the file `is_document`."""
    if not text.strip():
        return {}
    is_lone_line = not is_document and re.match(_ONE_LINE + "$", text)
    if is_lone_line or _TWO_LINES.match(text):
        # As one array, JSON Lines keep their line numbers in an error.
        text = "[" + _BETWEEN_LINES.sub(",", text) + "]"
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not whole JSON. {error}") from None
    return dict(_sheets(value, name=""))


def read_parquet(content: bytes) -> dict[str, Rows]:
    from pyarrow import parquet

    table = parquet.read_table(io.BytesIO(content))
    records = table.slice(0, limits.MAX_ROWS + 1).to_pylist()
    return dict(_sheets(records, name=""))


def _sheets(value: Any, name: str) -> Iterator[tuple[str, Rows]]:
    """Each list in some JSON is a sheet, named by its key. So is pandas' dict of columns."""
    if isinstance(value, list) and value:
        yield name, _from_list(value)
    elif isinstance(value, dict):
        if (columns := _as_columns(value)) is not None:
            yield from _from_columns(columns, name)
            return
        inner = [sheet for key, part in value.items() for sheet in _sheets(part, key)]
        if inner:
            yield from inner
        elif not name:  # The whole file is one record.
            yield name, _from_list([value])


def _from_list(items: list[Any]) -> Rows:
    """A list of rows, of records or of texts."""
    if all(isinstance(item, list) for item in items):
        return from_values(items, first=1)
    records = [
        _flattened(item) if isinstance(item, dict) else {"text": item}
        for item in items[: limits.MAX_ROWS + 1]
    ]
    fields = list(dict.fromkeys(field for record in records for field in record))
    if len(fields) > limits.MAX_FIELDS:
        raise ValueError(f"it is over the limit of {limits.MAX_FIELDS:,} different fields")
    body = ([record.get(field) for field in fields] for record in records)
    return from_values([fields, *body], first=NAMES_ROW)


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The fields of a nested object become columns with names such as "review.text"."""
    found: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            found |= _flattened(value, f"{prefix}{key}.")
        else:
            found[prefix + key] = value
    return found


def _as_columns(value: dict[str, Any]) -> dict[str, dict[str, Any]] | None:
    """Each field's cells by their row's key. None unless every field holds plain cells."""
    columns = {}
    for field, cells in value.items():
        if isinstance(cells, list):
            cells = {str(row): cell for row, cell in enumerate(cells)}
        if not isinstance(cells, dict):
            return None
        if any(isinstance(cell, list | dict) for cell in cells.values()):
            return None
        columns[field] = cells
    return columns


def _from_columns(columns: dict[str, dict[str, Any]], name: str) -> Iterator[tuple[str, Rows]]:
    """Keys that are numbers mark rows. With words for keys, these are objects, and no table."""
    keys = dict.fromkeys(key for cells in columns.values() for key in cells)
    if any(key[:1].isdigit() for key in keys):
        body = ([cells.get(key) for cells in columns.values()] for key in keys)
        yield name, from_values([list(columns), *body], first=NAMES_ROW)
