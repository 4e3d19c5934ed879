"""The groups that `--by` makes of a column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from semattn import SemattnError
from semattn.extensions.exploration import breakdown


def groups(values, period=None):
    return breakdown.groups(pd.Series(values, name="x"), period)


@pytest.mark.parametrize(
    "values",
    [
        ["1.1", "1.10"],
        ["01", "1"],
        ["1.1.10", "1.2.10"],
        [f"1.{n}" for n in range(1, 20)],
        [*(f"1.{n}" for n in range(1, 20)), "2"],
        [f"{n:05}" for n in range(2100, 2120)],
        [str(n) for n in range(90210, 90230)] * 5,
        ["1234567890123456788", "1234567890123456789"],
        ["Store number 2024", "Store number 2025"],
    ],
    ids=lambda values: values[-1],
)
def test_codes_stay_as_typed(values):
    assert groups(values).tolist() == values


@pytest.mark.parametrize("name", ["ZIP", "Post code", "store_id", "StoreId", "Branch no."])
def test_numbers_stay_as_typed_in_a_column_that_is_named_for_codes(name):
    values = pd.Series([str(n) for n in range(45200, 45220)], name=name)
    assert breakdown.groups(values, None).tolist() == values.tolist()


@pytest.mark.parametrize(
    ("column", "first"), [("salary", "31000 to 37850"), ("day", "45352 to 45367")]
)
def test_amounts_of_one_length_go_into_bins(column, first):
    table = pd.read_csv(Path(__file__).parents[2] / "samples/faults/answers.csv", dtype=str)
    found = breakdown.groups(table[column], None)
    assert found.categories[0] == first
    assert found.value_counts().tolist() == [6, 5, 6, 5, 6]


@pytest.mark.parametrize(
    "values", [range(31_000, 71_000, 1000), range(45352, 45392)], ids=["round", "days"]
)
def test_amounts_that_recur_go_into_bins(values):
    assert groups([*values] * 10).value_counts().tolist() == [80] * 5


@pytest.mark.parametrize(
    "write",
    [
        str,
        "{:,}".format,
        "${:,.2f}".format,
        "-{}".format,
        lambda n: f"{n:,} €".replace(",", "."),
        lambda n: f"{n:,}.50".replace(",", "\xa0").replace(".", ","),
        lambda n: f"{n / 1000:g}%",
        lambda n: f"{n / 1000:g}".replace(".", ","),
    ],
)
def test_bins_follow_size_however_amounts_are_written(write):
    cells = [write(500 * 2**n) for n in range(15)]  # Up to 8,192,000.
    cells = cells[::-1] if cells[0].startswith("-") else cells
    bins = [f"{cells[n]} to {cells[n + 2]}" for n in range(0, 15, 3)]
    mixed = np.random.default_rng(0).permutation([*cells, "Prefer not to say", ""]).tolist()
    assert groups(mixed).categories.tolist() == [*bins, "Prefer not to say", "(blank)"]


def test_a_very_common_amount_does_not_swallow_the_others():
    assert groups([0] * 100 + [*range(1, 15)]).categories.tolist() == ["0", "1 to 14"]


def test_numbers_are_in_order_of_size():
    assert groups(["10", "9", "", "1.5"]).categories.tolist() == ["1.5", "9", "10", "(blank)"]


def test_one_name_in_two_unicode_forms_is_one_group():
    assert groups(["Orléans", "Orle\u0301ans", "ＯＲＬÉＡＮＳ"]).tolist() == ["Orléans"] * 3


@pytest.mark.parametrize(
    "dates",
    [
        ("2024/05/10 3:04:05 PM GMT+1", "2024/03/31 11:59:00 PM GMT-08:00"),
        ("01-May-24", "01-Mar-24"),
        ("1-MAY-2024 10:00", "31-Mar-2024 23:00"),
        ("May 1, 2024, 3:04\u202fpm", "March 31, 2024 at 11:00 PM CET"),
        ("1 May 2024", "31 March 2024"),
        ("2024-05-01", "31/03/2024"),
        ("01.05.24", "02.03.24"),
    ],
)
def test_dates_go_by_month_though_a_cell_is_no_date(dates):
    found = groups([dates[0], "n/a", dates[1], ""])
    assert found.tolist() == ["2024-05", "n/a", "2024-03", "(blank)"]
    assert found.categories.tolist() == ["2024-03", "2024-05", "n/a", "(blank)"]


def test_dates_in_both_orders_are_refused():
    with pytest.raises(SemattnError, match=r"'x'.* day or the month first"):
        groups(["13/01/2024", "01/13/2024", "02/03/2024"])


def test_a_blank_column_is_one_group():
    assert groups(["", None]).tolist() == ["(blank)"] * 2
