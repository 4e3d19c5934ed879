"""Whatever a user hands to `explore`, as a table and the name of its column of texts."""

import os
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from semattn.errors import SemattnError
from semattn.extensions.exploration.search import MAX_CHARACTERS
from semattn.extensions.inputs import columns, limits
from semattn.extensions.inputs.tables import Table, read_table
from semattn.files import user_path
from semattn.progress import announce
from semattn.text.words import repaired

type Source = str | os.PathLike[str] | pd.DataFrame | Iterable[object]
type Found = tuple[pd.DataFrame, Hashable]


def as_text(value: object) -> str:
    """A missing value is blank. The words None and N/A are answers."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return repaired(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _frame(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.copy()
    if isinstance(source, pd.Series):
        return source.to_frame("text" if source.name is None else source.name)
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise SemattnError(f"Give a file, a list or a DataFrame, not a {type(source).__name__}.")
    items = list(islice(source, limits.MAX_ROWS + 1))
    if items and all(isinstance(item, Mapping) for item in items):
        return pd.DataFrame(items, dtype=object)
    return pd.Series(items, dtype=object).to_frame("text")


def _column(table: pd.DataFrame, column: Hashable, usual: str, coded: Hashable) -> Hashable:
    codes = None if coded is None else columns.named(list(table.columns), coded)
    if column is not None or (column := usual) in table.columns:
        column = columns.named(list(table.columns), column)
    else:
        sample = table.iloc[:: max(1, len(table) // 2000), table.columns != codes]
        column = columns.obvious({name: [as_text(v) for v in sample[name]] for name in sample})
    if column == codes:
        raise SemattnError(
            f"The column {str(column)!r} cannot hold both the texts and their codes."
        )
    lengths = [len(as_text(value).strip()) for value in table[column]]
    if not any(lengths):
        raise SemattnError(f"The column {str(column)!r} has no texts.")
    if max(lengths) > MAX_CHARACTERS:
        long = f"Text {lengths.index(max(lengths)) + 1:,} has {max(lengths):,} characters"
        raise SemattnError(f"{long}, over the limit of {MAX_CHARACTERS:,}. Split it.")
    return column


def orders(source: Source) -> dict[str, list[str]]:
    """The order of the values in each ordered column of a DataFrame or a Parquet file."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".parquet":
        with suppress(ValueError):  # Its name may mislead.
            source = pd.read_parquet(user_path(source))
    kinds = source.dtypes.items() if isinstance(source, pd.DataFrame) else ()
    ordered = {name: kind for name, kind in kinds if getattr(kind, "ordered", False)}
    return {as_text(name): [*map(as_text, kind.categories)] for name, kind in ordered.items()}


def read(
    source: Source, column: Hashable = None, usual: str = "", coded: Hashable = None, **how: Any
) -> Found:
    """The `usual` column is taken if there is one, and the `coded` one never. `how` is a file's
    encoding, sheet and header."""

    def framed(found: Table) -> tuple[Found, str]:
        name = _column(table := pd.DataFrame(found.columns, dtype=object), column, usual, coded)
        columns.check_texts(name, table[name].tolist(), was_named=column is not None)
        blank = sum(not text.strip() for text in table[name])
        return (table, name), f"{len(table) - blank:,} texts and {blank:,} blank in {name!r}"

    if isinstance(source, str | os.PathLike):
        return read_table(user_path(source), framed, "" if column is None else str(column), **how)
    for option, value in how.items():
        if value is not None:
            raise SemattnError(f"{option} applies only to a file.")
    table = _frame(source)
    if not 0 < len(table) <= limits.MAX_ROWS or table.empty:
        raise SemattnError(f"There are no texts, or more than the limit of {limits.MAX_ROWS:,}.")
    if (names := columns.unique_names(table.columns)) != [str(name) for name in table.columns]:
        table.columns = names
    name = _column(table, column, usual, coded)
    if column is None and len(table.columns) > 1:
        announce(f"Reading the texts in the column {str(name)!r}.")
    return table, name


def title(source: Source) -> str:
    """A file's name, without its folder."""
    return repaired(Path(source).name) if isinstance(source, str | os.PathLike) else ""
