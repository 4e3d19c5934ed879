"""Which column of a table holds the texts."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean

from semattn.characters import UNSPACED
from semattn.errors import SemattnError

_HINT = re.compile(
    r"(?<![a-z])(text|comment|answer|feedback|review|response|message|post|tweet|body|content)s?$"
)
#: A run of letters, or two characters of a script that has no spaces.
_WORD = re.compile(UNSPACED + r"{1,2}|(?<!\S)\W?[^\W\d_]{2,}")


def plain_name(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def unique_names(names: Iterable[object]) -> list[str]:
    """Every column gets a name of its own."""
    found: dict[str, None] = {}
    for place, given in enumerate(names, 1):
        name = stem = str(given) if str(given).strip() else f"column {place}"
        copy = 1
        while name in found:
            copy += 1
            name = f"{stem} ({copy})"
        found[name] = None
    return list(found)


def _listed(names: Iterable[object]) -> str:
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:25]) + (f" and {len(shown) - 25} more" if len(shown) > 25 else "")


def named[N: Hashable](names: Sequence[N], wanted: object) -> N:
    """The column of this name, whatever its letter case and spacing."""
    found = [name for name in names if name == wanted]
    found = found or [name for name in names if plain_name(name) == plain_name(wanted)]
    if len(found) > 1:
        raise SemattnError(f"{wanted!r} could be any of the columns {_listed(found)}.")
    if not found:
        raise SemattnError(f"There is no column {wanted!r}. The columns are {_listed(names)}.")
    return found[0]


def obvious[N: Hashable](columns: Mapping[N, Sequence[str]]) -> N:
    """The one column that holds free text, rather than ids, names, dates or ticked boxes."""
    if len(columns) == 1:
        return next(iter(columns))
    words, free = {}, []
    for name, cells in columns.items():
        sample = [cell for cell in cells if cell.strip()][:2000]
        if sample and (mean := fmean(len(_WORD.findall(cell)) for cell in sample)) > 0.3:
            words[name] = mean
            if len(set(sample)) > min(10, len(sample) / 3):
                free.append(name)
    if not words:
        raise SemattnError(f"None of the columns holds text: {_listed(columns)}.")
    hinted = [name for name in words if _HINT.search(plain_name(name))]
    prose = [n for n in words if (n in free and words[n] > 2.5) or (n in hinted and words[n] > 1.5)]
    fitting = prose or hinted or [n for n in words if words[n] > 1.5] or free or list(words)
    if len(fitting) > 1:
        raise SemattnError(f"Several columns hold text: {_listed(fitting)}. Name the one to use.")
    return fitting[0]
