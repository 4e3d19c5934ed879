"""Which columns the topics are broken down by, and in which order their groups come."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from semattn.errors import SemattnError
from semattn.extensions.exploration import breakdown, frames, privacy
from semattn.extensions.exploration.sources import as_text
from semattn.extensions.inputs import columns

type Columns = Hashable | list[Hashable] | Mapping[Any, Sequence[str]]


def checked(table: pd.DataFrame, by: Columns, orders: dict[str, list[str]]) -> dict[str, Any]:
    """The `by` and `orders` of some contents. A fault in them is refused here, before any work."""
    if by is None:
        by = []
    wanted = list(by) if isinstance(by, list | tuple | Mapping) else [by]
    table, names = frames.with_index(table), []
    for each in wanted:
        values = table[columns.named([*table], each)]
        name = as_text(values.name)
        names.append(name)
        if isinstance(by, Mapping) and by[each]:
            order = [as_text(group) for group in by[each]]
            breakdown.check_order(values, order)
            orders = orders | {name: order}
        if privacy.identifies(values, orders.get(name, ())):
            raise SemattnError(
                f"The column {name!r} identifies respondents, and the report would show each one's "
                "topics. Break the topics down by a column of groups, such as a region. If groups "
                "only look like people, add a word to each, as in 'Sydney office'."
            )
    return {"by": [*dict.fromkeys(names)], "orders": orders}
