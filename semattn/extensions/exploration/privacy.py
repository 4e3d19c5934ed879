"""What the report, which people pass on, must not tell about any one respondent."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from semattn.extensions.exploration import breakdown
from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.names import are_names
from semattn.extensions.exploration.sources import as_text
from semattn.extensions.inputs.columns import plain_name

#: The report shows no group with fewer answers.
SMALLEST_GROUP = 5
POOLED = "(small groups, pooled)"
#: A column is one of identifiers if this share of its rows are alone in their groups.
ALONE = 0.8

_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
#: Eight groups of hexadecimal digits, or fewer around a double colon.
_IPV6 = r"(?<!\w)(?:(?:H:){7}H|(?:H(?::H)*)::(?:H(?::H)*)?|::H(?::H)*)(?!\w)".replace(
    "H", "[0-9A-Fa-f]{1,4}"
)
_IPV4 = r"(?<!\d)(?:\d{1,3}\.){3}\d{1,3}(?!\d)"
_DASH, _YEAR = r"\u2010-\u2015\u2212-", r"(?:19|20)\d\d"
#: A date or a range of years, unless a mark joins more digits to it.
_DATE = (
    rf"(?<!\d)(?:{_YEAR}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]{_YEAR}|{_YEAR}[{_DASH}]{_YEAR})"
    rf"(?![./{_DASH}]?\d)"
)
#: A telephone, account or card number: seven digits or more, however they are grouped.
_LONG_NUMBER = rf"\+?\(?\d(?:[\s./()_·{_DASH}]{{0,3}}\d){{6,}}"
_CONTACT = re.compile(f"{_EMAIL}|{_IPV6}|{_IPV4}|(?P<date>{_DATE})|{_LONG_NUMBER}")
_ROLE = "respondent|participant|user|customer|employee|student|patient|person|staff member|author"
_NAME = "((first|last|full|given|family|sur|user) ?)?name"
_PERSON = re.compile(
    rf"(.*\byour )?{_NAME}\b.{{0,2}}|({_NAME} of (the )?)?({_ROLE})"
    rf"|({_ROLE})('s)? ?(id|number|{_NAME})"
)


def masked(text: str) -> str:
    """With a dot for each character of an email address or a long number. The length stays, so
    that the positions of marked words do."""
    return _CONTACT.sub(lambda found: found["date"] or "•" * len(found[0]), text)


def identifies(values: pd.Series, order: Sequence[str] = ()) -> bool:
    """Whether a column's groups would be people: by its heading, by the look of its values, or
    because hardly any two rows share a group."""
    if _PERSON.fullmatch(plain_name(as_text(values.name)).replace("_", " ")):
        return True
    sample = [cell for value in values.iloc[:: 1 + len(values) // 1000] if (cell := as_text(value))]
    if 2 * sum(bool(re.search(_EMAIL, cell)) for cell in sample) > len(sample):
        return True
    sizes = breakdown.groups(values, None, order).value_counts()
    sizes = sizes.drop(breakdown.BLANK, errors="ignore")
    if 2 * sum(set(masked(name)) == {"•"} for name in sizes.index) > len(sizes):
        return True
    if are_names(sizes.index):
        return True
    are_dates = any(re.fullmatch(r"\d{4}-\d\d(-\d\d)?", name) for name in sizes.index)
    return not are_dates and (sizes == 1).sum() >= max(SMALLEST_GROUP, ALONE * sizes.sum())


def pooled_breakdown(contents: Contents, values: pd.Series) -> pd.DataFrame | None:
    """The breakdown with its small groups as one. If that is still small, it takes in the next
    smallest, since a reader could get it by subtraction. None if no comparison is left."""
    name = as_text(values.name)
    groups = breakdown.groups(values, None, contents.orders.get(name, ()))
    sizes = groups[contents.answered()].value_counts()
    sizes = sizes[sizes > 0]
    small: list[str] = []
    for group in sizes.sort_values(kind="stable").index:
        if sizes[group] < SMALLEST_GROUP or (small and sizes[small].sum() < SMALLEST_GROUP):
            small.append(group)
    shown = [group for group in sizes.index if group not in small]
    if not shown:
        return None
    pooled = pd.Series(groups, name=values.name).astype(object)
    pooled = pooled.where(pooled.isin(shown), POOLED)
    return breakdown.breakdown(replace(contents, orders={name: [*shown, POOLED]}), pooled)
