"""Which column of a table holds the texts."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from semattn.errors import SemattnError
from semattn.text.words import UNSPACED

_TEXT_NAMES = "text|comment|answer|feedback|review|response|message|post|tweet|body|content"
_OTHER_NAMES = "reason|suggestion|opinion|remark|note|description|question|id|name|date|score"
#: A name such as "comments" or "review_text".
_NAMES_TEXT = re.compile(rf"(?<![a-z])({_TEXT_NAMES})s?$")
_LABEL = re.compile(
    r":\W*$"  # Comment:
    r"|^\(\S+\)$"  # (text)
    r"|^(q\d|\d+\. )"  # Q1, or a numbered question
    r"|^(please )?(tell|describe|explain) "
    rf"|^(\S+ ){{,3}}({_TEXT_NAMES}|{_OTHER_NAMES})s?( for \w+)?$"  # Main reason for leaving
)
_QUESTION = re.compile(r"\?\W*$|^what .*[^.!]$")
#: An id, a number or a time: ASCII with a digit in each of its parts.
_CODE = re.compile(r"(?:\s*(?=[!-~]*\d)[!-~]++(?: [AP]M)?)+\s*")
#: A list or an object, written as JSON or as Python prints it.
_NESTED = re.compile(r"""(?s)[{\[]\s*["'{\[].*[}\]]""")
#: A run of letters, or two characters of a script that has no spaces.
_WORD = re.compile(UNSPACED + r"{1,2}|(?<!\S)\W?[^\W\d_]{2,}")


def plain_name(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def unique_names(names: Iterable[object]) -> list[str]:
    """Every column gets a name of its own."""
    found: dict[str, None] = {}
    for place, given in enumerate(names, 1):
        stem = str(given) if str(given).strip() else f"column {place}"
        name, copy = stem, 1
        while name in found:
            copy += 1
            name = f"{stem} ({copy})"
        found[name] = None
    return list(found)


def listed(names: Iterable[object], most: int = 25) -> str:
    """Names for a message."""
    quoted = [repr(str(name)[:200]) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def is_label(cell: str) -> bool:
    """Whether it reads as a column's name or an instruction, and not as an answer."""
    return bool(_LABEL.search(plain_name(cell).replace("_", " ")))


def is_heading(cell: str) -> bool:
    """Whether it is a label or a question. An answer can be a question too."""
    return is_label(cell) or bool(_QUESTION.search(plain_name(cell)))


def matching[N: Hashable](names: Sequence[N], wanted: object) -> list[N]:
    """The columns of this name, whatever its letter case and spacing, or else that start so."""
    plain = plain_name(wanted)
    exact = [name for name in names if name == wanted]
    same = [name for name in names if plain_name(name) == plain]
    longer = [name for name in names if plain and plain_name(name).startswith(plain)]
    return exact or same or longer


def named[N: Hashable](names: Sequence[N], wanted: object) -> N:
    """The one column that matches."""
    found = matching(names, wanted)
    if len(found) > 1:
        raise SemattnError(f"{wanted!r} could be any of the columns {listed(found)}.")
    if not found:
        raise SemattnError(f"There is no column {wanted!r}. The columns are {listed(names)}.")
    return found[0]


def _sample(cells: Sequence[str]) -> list[str]:
    """The first cells that are not blank."""
    return list(islice(filter(None, map(str.strip, cells)), 2000))


def mean_words(cells: Sequence[str]) -> float:
    """The words in an average filled cell. An id or a date has none."""
    counts = [0 if _CODE.fullmatch(cell) else len(_WORD.findall(cell)) for cell in _sample(cells)]
    return fmean(counts) if counts else 0


def check_texts(name: Hashable, cells: Sequence[str], was_named: bool) -> None:
    """Refuse a column of lists or JSON objects, and one of ids unless the user asked for it."""
    sample = _sample(cells)
    holds = f"The column {str(name)!r} holds {sample[0][:60]!r} and the like"
    if 2 * sum(bool(_NESTED.fullmatch(cell)) for cell in sample) > len(sample):
        raise SemattnError(f"{holds}: lists or objects, not texts. Save one text in each row.")
    if not was_named and all(map(_CODE.fullmatch, sample)):
        raise SemattnError(f"{holds}: ids or numbers. If those are the texts, give --column.")


def obvious[N: Hashable](columns: Mapping[N, Sequence[str]]) -> N:
    """The one column that holds free text, rather than ids, names, dates or ticked boxes."""
    if len(columns) == 1:
        return next(iter(columns))
    word_counts = {name: mean_words(cells) for name, cells in columns.items()}
    words = {name: count for name, count in word_counts.items() if count > 0.3}
    if not words:
        raise SemattnError(f"None of the columns holds text: {listed(columns)}.")

    varied = [name for name in words if _is_varied(columns[name])]
    named_as_text = [name for name in words if _NAMES_TEXT.search(plain_name(name))]
    phrases = [name for name in words if words[name] > 1.5]
    prose = [
        name for name in phrases if name in named_as_text or (name in varied and words[name] > 2.5)
    ]
    if not prose and not named_as_text:
        _check_not_blank(columns)
    # The strongest sign that any column shows decides.
    fitting = prose or named_as_text or phrases or varied or list(words)
    if len(fitting) > 1:
        raise SemattnError(f"Several columns hold text: {listed(fitting)}. Name one with --column.")
    return fitting[0]


def _check_not_blank(columns: Mapping[Any, Sequence[str]]) -> None:
    """If the column for the texts is blank, one of names or regions must not take its place."""
    for name, cells in columns.items():
        if _NAMES_TEXT.search(plain_name(name)) and not _sample(cells):
            raise SemattnError(
                f"The column {str(name)!r} seems blank. Name the column of texts with --column: "
                f"{listed(columns)}."
            )


def _is_varied(cells: Sequence[str]) -> bool:
    """Whether it has more different answers than a question with boxes to tick."""
    filled = [cell for cell in cells if cell.strip()]
    return len(set(filled)) > min(10, len(filled) / 3)
