"""Each topic's share of the texts in each group of rows, or over time."""

import warnings

import numpy as np
import pandas as pd

from semattn.errors import SemattnError
from semattn.exploration.contents import Contents
from semattn.exploration.sources import as_text

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MOST_GROUPS, BLANK, NO_TOPIC = 100, "(blank)", "(no topic)"
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}\b|\w+ \w+,? .*\d{4}\b"


def wilson(count: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share. Unlike the normal one, it holds for a few texts, or for none."""
    z2 = 1.959964**2
    reach = np.sqrt(z2 * (count * (total - count) / total + z2 / 4))
    return ((count + z2 / 2 - reach) / (total + z2)).clip(0), (
        (count + z2 / 2 + reach) / (total + z2)
    ).clip(0, 1)


def _dates(cells: pd.Series) -> pd.Series | None:
    """Each date as it was written, in its own time zone. None if these are not dates."""
    if not len(cells) or not cells.str.match(_DATE).all():
        return None
    days = cells.str.replace(r"[T ]\d\d?:\d\d\S*( ?[AP]M| [-+]\d{4}| [A-Z]{3})?", "", regex=True)
    with warnings.catch_warnings(action="ignore"):  # It warns that it has to infer the format.
        first, second = (
            pd.to_datetime(days, errors="coerce", dayfirst=each) for each in (False, True)
        )
    if days.str.match(r"\d{4}").all() or not days.str.match(r"\d\d?[-/.]").any():
        return first if first.notna().all() else None
    parts = days.str.extract(r"(\d+)\D(\d+)").astype(int).max()
    if (
        parts.max() <= 12
        and not days.str.contains(".", regex=False).all()
        and not first.equals(second)
    ):
        raise SemattnError(
            f"The dates in {cells.name!r}, such as {cells.iloc[0]}, could have the day or the "
            "month first. Write them as 2024-03-31."
        )
    found = first if parts[1] > 12 else second
    return found if found.notna().all() else None


def groups(values: pd.Series, period: str | None) -> pd.Categorical:
    """Dates go by month, and many different numbers into five bands."""
    if period is not None and period not in PERIODS:
        raise SemattnError(f"period must be one of {', '.join(PERIODS)}, not {period!r}.")
    cells = values.map(as_text).astype(object).str.strip().reset_index(drop=True)
    given = cells[cells != ""]
    dates, numbers = _dates(given), pd.to_numeric(given, errors="coerce")
    if period and dates is None:
        raise SemattnError(f"period needs a column of dates, and {values.name!r} is not one.")
    if dates is not None:
        one_month = dates.dt.to_period("M").nunique() == 1
        keys = dates.dt.to_period(PERIODS[period or ("day" if one_month else "month")])
        given = keys.astype(str)
    elif numbers.notna().all() and numbers.nunique() > 12:
        keys = pd.qcut(numbers, 5, labels=False, duplicates="drop")
        given = numbers.groupby(keys).transform(lambda n: f"{n.min():g} to {n.max():g}")
    else:
        keys = numbers if numbers.notna().all() else given.str.casefold()
        given = given.groupby(keys).transform("first")  # "North" and "north" are one group.
    names = [
        *given[keys.sort_values(kind="stable").index].unique(),
        *[BLANK] * (len(given) < len(cells)),
    ]
    if len(names) > MOST_GROUPS:
        raise SemattnError(
            f"{values.name!r} makes {len(names):,} groups, over the limit of {MOST_GROUPS}."
        )
    return pd.Categorical(given.reindex(cells.index).fillna(BLANK), names, ordered=True)


def breakdown(contents: Contents, values: pd.Series, period: str | None = None) -> pd.DataFrame:
    """A row for each topic and group. Blank rows and empty answers are no part of a total."""
    clusters, counted = np.array(contents.clusters), contents.answered()
    group = groups(values, period)[counted].remove_unused_categories()
    labels = {topic.number: topic.label for topic in contents.topics}
    labels |= {0: NO_TOPIC} if 0 in clusters[counted] else {}
    counts = pd.crosstab(clusters[counted], group).reindex(labels, fill_value=0)
    table = counts.stack().rename_axis(["cluster", "group"]).reset_index(name="count")
    table.insert(1, "topic", table["cluster"].map(labels))
    table["cluster"] = table["cluster"].astype("Int64").mask(table["cluster"] == 0)
    table["total"] = np.tile(counts.sum(), len(labels))
    table["share"] = table["count"] / table["total"]
    table["low"], table["high"] = wilson(table["count"].to_numpy(), table["total"].to_numpy())
    return table


def joined(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The breakdowns by several columns, as one table for a spreadsheet."""
    parts = [table.round(4).astype({"group": str}).assign(by=by) for by, table in tables.items()]
    names = ["by", "group", "cluster", "topic", "count", "total", "share", "low", "high"]
    return pd.concat(parts or [pd.DataFrame(columns=names)])[names]
