"""Whatever a user hands to `explore`, as a table and the name of its column of texts."""

import os
from collections.abc import Hashable, Iterable, Mapping
from itertools import islice
from pathlib import Path

import pandas as pd

from semattn.characters import repaired
from semattn.errors import SemattnError
from semattn.inputs import columns
from semattn.inputs.spreadsheets import MAX_ROWS
from semattn.inputs.text_files import read_table
from semattn.progress import announce

type Source = str | os.PathLike[str] | pd.DataFrame | Iterable[object]
#: The longest text, in characters. A cell of Excel holds only a little more.
MAX_CHARACTERS = 32_000


def as_text(value: object) -> str:
    """A missing value is blank. The words None and N/A are answers."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return repaired(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _frame(source: Source, column: Hashable) -> pd.DataFrame:
    if isinstance(source, str | os.PathLike):
        names, rows = read_table(Path(source).expanduser(), None if column is None else str(column))
        return pd.DataFrame(rows, columns=names, dtype=object)
    if isinstance(source, pd.DataFrame):
        return source.copy()
    if isinstance(source, pd.Series):
        return source.to_frame("text" if source.name is None else source.name)
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise SemattnError(
            f"Give a file, a list of texts or a DataFrame, not a {type(source).__name__}."
        )
    items = list(islice(source, MAX_ROWS + 1))
    if items and all(isinstance(item, Mapping) for item in items):
        return pd.DataFrame(items, dtype=object)
    return pd.Series(items, dtype=object).to_frame("text")


def read(source: Source, column: Hashable = None) -> tuple[pd.DataFrame, Hashable]:
    table = _frame(source, column)
    if len(table) > MAX_ROWS:
        raise SemattnError(f"There are more texts than the limit of {MAX_ROWS:,}. Split them.")
    if table.empty:
        raise SemattnError("There are no texts.")
    if (names := columns.unique_names(table.columns)) != [str(name) for name in table.columns]:
        table.columns = names
    if column is not None:
        column = columns.named(list(table.columns), column)
    else:
        sample = table.iloc[:: max(1, len(table) // 5000)]
        column = columns.obvious({name: [as_text(v) for v in sample[name]] for name in table})
        if len(table.columns) > 1 or isinstance(source, str | os.PathLike):
            announce(f"Reading the texts in the column {str(column)!r}.")
    lengths = [len(as_text(value).strip()) for value in table[column]]
    if not any(lengths):
        raise SemattnError(f"The column {str(column)!r} has no texts.")
    if max(lengths) > MAX_CHARACTERS:
        raise SemattnError(
            f"Text {lengths.index(max(lengths)) + 1:,} has {max(lengths):,} characters, over the "
            f"limit of {MAX_CHARACTERS:,}. Split it into paragraphs."
        )
    return table, column
