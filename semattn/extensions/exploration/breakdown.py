"""Each topic's share of the texts in each group of rows, or over time."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from semattn.errors import SemattnError
from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.sources import as_text
from semattn.extensions.inputs.columns import listed, plain_name

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MOST_GROUPS = 100
BLANK = "(blank)"
NO_TOPIC = "(no topic)"
#: More different amounts than this are put into bins.
MOST_AMOUNTS = 12
BINS = 5
#: A group differs from the rest if its adjusted p-value is below this.
SIGNIFICANT = 0.05
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/](?:\d\d?|[a-z]{3,9})[-/](?:\d\d){1,2}\b"
    r"|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d\b|\w+ \w+,? .*\d{4}\b"
)
#: A time of day, with its zone.
_TIME = r"(?:,? |t)\d\d?:\d\d\S*(?: [a-z]{2,5}\b| ?[-+][\d:]+)*"
#: A number, with any currency or percent sign before or after it.
_AMOUNT = r"^(?P<sign>[-+]?)[$€£¥₹]? ?(?P<digits>[\d.,][\d.,' ]*?) ?(?:[$€£¥₹%]|eur|usd|gbp)?$"
#: Ways to write a number's digits, each with its decimal mark. A column takes the first that
#: fits all its cells, so 31.000 is a whole number unless the column also has one such as 2.5.
_NOTATIONS = [
    (r"\d+|[1-9]\d{0,2}(?:[.,' ]\d{3})+", None),
    (r"(?:\d*|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?", "."),
    (r"(?:\d*|\d{1,3}(?:[.' ]\d{3})+)(?:,\d+)?", ","),
]
#: The last word of a column's name that says that its numbers are names.
_CODE_NAME = re.compile(r"(?<![a-z])(id|(post|postal|zip)?code|zip|plz|no|nr|number|store|branch)$")
#: A spreadsheet's numbers for the days from 2000 to 2049.
_DATE_NUMBERS = 36526, 54788


def wilson(count: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share. Unlike the normal one, it holds for a few texts, or for none."""
    z2 = 1.959964**2
    centre = count + z2 / 2
    reach = np.sqrt(z2 * (count * (total - count) / total + z2 / 4))
    return ((centre - reach) / (total + z2)).clip(0), ((centre + reach) / (total + z2)).clip(0, 1)


def _dates(cells: pd.Series) -> pd.Series | None:
    """Each date as it was written, in its own time zone. None if these are not dates."""
    if not len(cells) or not cells.str.match(_DATE).all():
        return None
    days = cells.str.replace(_TIME, "", regex=True)
    parts = days.str.extract(r"^(\d\d?)([-/.])(\d\d?)[-/.]").dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_first, month_first = (first > 12).any(), (second > 12).any()
    # With dots between the numbers, the day comes first by custom.
    if day_first == month_first and ((first != second) & (parts[1] != ".")).any():
        raise SemattnError(
            f"The dates in {cells.name!r}, such as {cells.iloc[0]}, could have the day or the "
            "month first. Write them as 2024-03-31."
        )
    found = pd.to_datetime(days.str.upper(), errors="coerce", format="mixed")
    if not month_first:
        found[parts.index] = pd.to_datetime(
            days[parts.index], errors="coerce", format="mixed", dayfirst=True
        )
    return found if found.notna().all() else None


def _amounts(cells: pd.Series) -> pd.Series | None:
    """Each cell's number, however its thousands are marked. None if these are not numbers."""
    parts = cells.str.replace("−", "-").str.extract(_AMOUNT)
    if len(cells) and parts["digits"].notna().all():
        for pattern, decimal_mark in _NOTATIONS:
            if parts["digits"].str.fullmatch(pattern).all():
                digits = parts["digits"].str.replace(rf"[^\d{decimal_mark or ''}]", "", regex=True)
                cells = parts["sign"] + digits.str.replace(",", ".")
                break
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if len(cells) and numbers.notna().all() else None


def _are_codes(name: object, cells: pd.Series, numbers: pd.Series) -> bool:
    """Whether numbers are names, such as postcodes, and not amounts."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))  # As in StoreId.
    if _CODE_NAME.search(plain_name(spaced_name).rstrip(".:?")):
        return True
    if cells.str.match(r"0\d").any():
        return True
    is_dotted = cells.str.fullmatch(r"\d+\.\d+")
    if cells[is_dotted].nunique() > numbers[is_dotted].nunique():
        return True  # Such as the versions 1.1 and 1.10.

    # Salaries can have one length too, but they are round or seldom repeat.
    has_one_length = cells.str.fullmatch(r"\d{4,}").all() and cells.str.len().nunique() == 1
    recurs = numbers.nunique() <= min(len(numbers) / 5, MOST_GROUPS)
    are_round = (numbers % 10 == 0).mean() > 0.5
    are_days = numbers.between(*_DATE_NUMBERS).all()
    return bool(has_one_length and recurs and not are_round and not are_days)


def _bins(labels: pd.Series, numbers: pd.Series) -> pd.Series:
    """Each number's bin, named by its lowest and highest as they were typed. The bins are about
    equally full, and equal numbers share one."""
    bins = (numbers.rank() - 0.5) * BINS // len(numbers)
    names = {}
    for each, members in numbers.groupby(bins):
        low, high = labels[members.idxmin()], labels[members.idxmax()]
        names[each] = low if low == high else f"{low} to {high}"
    return bins.map(names)


def _natural_order(keys: pd.Series) -> pd.Series:
    """Keys that sort "week 9" before "week 10"."""
    return keys.map(lambda key: re.sub(r"\d+", lambda digits: digits[0].zfill(20), key))


def groups(values: pd.Series, period: str | None, order: Sequence[str] = ()) -> pd.Categorical:
    """Dates go by month, and many different amounts into five bins. The rest stay as typed.
    Those in `order` come first, and numbers within the others' names sort by size."""
    if period is not None and period not in PERIODS:
        raise SemattnError(f"period must be one of {', '.join(PERIODS)}, not {period!r}.")
    cells = values.map(as_text).astype(object).str.strip().reset_index(drop=True)
    labels = cells[cells != ""]
    keys = labels.map(plain_name).astype(object)  # "North" and "north" are one group.
    labels = labels.groupby(keys).transform("first")

    # Among dates or amounts, a cell with no digit, such as "n/a", keeps a group of its own.
    with_digits = keys[keys.str.contains(r"\d")]
    dates = _dates(with_digits)
    if period and dates is None:
        raise SemattnError(f"period needs a column of dates, and {values.name!r} is not one.")
    if order and not period:
        places = {plain_name(name): str(place) for place, name in enumerate(order)}
        keys = keys.map(lambda key: places.get(key, f"~{key}"))  # ~ sorts after the digits.
    elif dates is not None:
        is_one_month = dates.dt.to_period("M").nunique() == 1
        periods = dates.dt.to_period(PERIODS[period or ("day" if is_one_month else "month")])
        labels[dates.index] = keys[dates.index] = periods.astype(str)
    elif (numbers := _amounts(with_digits)) is not None:
        if numbers.nunique() > MOST_AMOUNTS and not _are_codes(values.name, with_digits, numbers):
            labels[numbers.index] = _bins(labels, numbers)
        keys[numbers.index] = numbers.rank(method="dense").astype(int).astype(str)

    names = list(labels[_natural_order(keys).sort_values(kind="stable").index].unique())
    if len(labels) < len(cells):
        names.append(BLANK)
    if len(names) > MOST_GROUPS:
        raise SemattnError(
            f"{values.name!r} makes {len(names):,} groups, over the limit of {MOST_GROUPS}. "
            "Add a column that puts its values into fewer."
        )
    return pd.Categorical(labels.reindex(cells.index).fillna(BLANK), names, ordered=True)


def check_order(values: pd.Series, order: Sequence[str]) -> None:
    """A name that is not there, beside a value that is not named, is likely a slip."""
    there = {plain_name(as_text(value)): value for value in values.dropna().unique()}
    unnamed = [there[key] for key in sorted(there.keys() - {"", *map(plain_name, order)})]
    if unnamed and (absent := [name for name in order if plain_name(name) not in there]):
        raise SemattnError(
            f"The order for {values.name!r} has {listed(absent)}, which no row has, and lacks "
            f"{listed(unnamed)}. Name the groups as they are in the file."
        )


def p_values(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """[topics, groups]: Fisher's exact test of each group against the rest, with the smaller tail
    doubled. Benjamini and Hochberg's adjustment allows for the number of tests."""
    from scipy import stats

    chance = stats.hypergeom(totals.sum(), counts.sum(axis=1, keepdims=True), totals)
    tails = np.minimum(chance.cdf(counts), chance.sf(counts - 1))
    adjusted = stats.false_discovery_control((2 * tails).clip(0, 1).ravel())
    return np.asarray(adjusted).reshape(counts.shape)


def breakdown(contents: Contents, values: pd.Series, period: str | None = None) -> pd.DataFrame:
    """A row for each topic and group. The topics that differ between groups come first, and then
    the most mentioned. Blank rows and empty answers are no part of a total."""
    counted, order = contents.answered(), contents.orders.get(as_text(values.name), ())
    group = groups(values, period, order)
    totals = group[counted].value_counts()[lambda totals: totals > 0]
    labels, rows = {topic.number: topic.label for topic in contents.topics}, contents.mentions()
    clusters = np.array(contents.clusters)
    if len(apart := np.flatnonzero(counted & (clusters == 0))):
        labels[0], rows[0] = NO_TOPIC, apart.tolist()
    counts = np.array([group[counted & (clusters == n)].value_counts()[totals.index] for n in rows])
    mentions = np.array([group[own].value_counts()[totals.index] for own in rows.values()])
    p = p_values(mentions, totals.to_numpy()) if len(totals) else np.ones(mentions.shape)
    table = pd.MultiIndex.from_product([rows, totals.index]).to_frame(False, ["cluster", "group"])
    table.insert(1, "topic", table["cluster"].map(labels))
    table["cluster"] = table["cluster"].astype("Int64").mask(table["cluster"] == 0)
    table["count"], table["total"] = counts.ravel(), (total := np.tile(totals, len(rows)))
    table["share"] = table["count"] / total
    table["low"], table["high"] = wilson(counts.ravel(), total)
    table["mentions"], table["mention_share"] = mentions.ravel(), mentions.ravel() / total
    table["mention_low"], table["mention_high"] = wilson(mentions.ravel(), total)
    table["p_adjusted"] = p.ravel()
    least = np.where(p < SIGNIFICANT, p, 1).min(axis=1, initial=1)
    keys = -mentions.sum(axis=1), least, np.equal([*rows], 0)
    return table.iloc[np.lexsort(np.repeat(keys, len(totals), axis=1))].reset_index(drop=True)


def joined(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The breakdowns by several columns, as one table for a spreadsheet."""
    parts = [table.round(4).astype({"group": str}).assign(by=by) for by, table in tables.items()]
    names = ["by", "group", "cluster", "topic", "count", "total", "share", "low", "high"]
    names += ["mentions", "mention_share", "mention_low", "mention_high", "p_adjusted"]
    return pd.concat(parts or [pd.DataFrame(columns=names)])[names]
