"""Checking the texts that a caller gives."""

from collections.abc import Iterable
from typing import Any

from semattn.errors import SemattnError
from semattn.text.words import repaired


def checked(texts: str | Iterable[str]) -> list[str]:
    """The texts as a list. One string counts as one text."""
    if hasattr(texts, "columns"):  # To iterate over a DataFrame would give its header.
        raise SemattnError("Give one column of the DataFrame, not all of it.")
    single = isinstance(texts, str | bytes) or not isinstance(texts, Iterable)
    found = [texts] if single else list(texts)
    for number, text in enumerate(found, 1):
        if not isinstance(text, str):
            raise SemattnError(f"Text {number} is {text!r}, which is not a string.")
        if not text.strip():
            raise SemattnError(f"Text {number} is blank.")
    return [repaired(str(text)) for text in found]


def checked_pairs(
    lefts: str | Iterable[str], rights: str | Iterable[str]
) -> tuple[list[str], list[str]]:
    lefts, rights = checked(lefts), checked(rights)
    if len(lefts) != len(rights):
        raise SemattnError(f"{len(lefts)} left texts cannot pair with {len(rights)} right ones.")
    return lefts, rights


def without_blanks(texts: Any) -> Any:
    """A column of texts without its empty cells. Anything else is left for `checked` to judge."""
    import pandas as pd

    if hasattr(texts, "columns") or isinstance(texts, str) or not isinstance(texts, Iterable):
        return texts
    return [text for text in texts if pd.isna(text) is not True and str(text).strip()]
