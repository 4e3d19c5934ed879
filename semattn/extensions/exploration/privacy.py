"""What the report, which people pass on, must not tell about any one respondent."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from semattn.extensions.exploration import breakdown
from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.sources import as_text
from semattn.extensions.inputs.columns import plain_name

#: The report shows no group with fewer answers.
SMALLEST_GROUP = 5
POOLED = "(small groups, pooled)"
#: A column is one of identifiers if this share of its rows are alone in their groups.
ALONE = 0.8

_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
_IP_ADDRESS = r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\d)"
_DATE = r"\d{4}[-.]\d\d?[-.]\d\d?\b|\d\d?[-.]\d\d?[-.]\d{4}\b"
#: A telephone, account or card number: nine digits or more in groups, or seven in a run or as
#: 555-0123. A date, a price and a range of years are not.
_LONG_NUMBER = (
    rf"(?<![\d.,-])(?!{_DATE})\+?\(?(?:\d(?:[-. ()]{{0,2}}\d){{8,}}|\d{{7,}}|\d{{3}}-\d{{4}}\b)"
)
_CONTACT = re.compile(f"{_EMAIL}|{_IP_ADDRESS}|{_LONG_NUMBER}")
_PERSON = re.compile(
    r"((first|last|full|sur|user) ?)?name|respondent|participant"
    r"|(respondent|participant|user|customer|employee|student|patient) ?(id|name|number)"
)


def masked(text: str) -> str:
    """With a dot for each character of an email address or a long number. The length stays, so
    that the positions of marked words do."""
    return _CONTACT.sub(lambda found: "•" * len(found[0]), text)


def identifies(values: pd.Series, order: Sequence[str] = ()) -> bool:
    """Whether a column's groups would be people: by its name, by the look of its values, or
    because hardly any two rows share a group."""
    if _PERSON.fullmatch(plain_name(as_text(values.name)).replace("_", " ")):
        return True
    sample = [cell for value in values.iloc[:: 1 + len(values) // 1000] if (cell := as_text(value))]
    if 2 * sum(bool(re.search(_EMAIL, cell)) for cell in sample) > len(sample):
        return True
    sizes = breakdown.groups(values, None, order).value_counts()
    sizes = sizes.drop(breakdown.BLANK, errors="ignore")
    if 2 * sum(bool(_CONTACT.fullmatch(name)) for name in sizes.index) > len(sizes):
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
