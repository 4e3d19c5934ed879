"""The report, which people pass on, identifies no respondent."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semattn
from semattn import SemattnError
from semattn.cli import main
from semattn.extensions.exploration import privacy

ANSWERS = Path(__file__).parents[2] / "samples/faults/answers.csv"


@pytest.fixture(scope="module")
def found():
    return semattn.explore(ANSWERS, "comment", 3, "tree", "cpu")


def groups_in(folder):
    """The size of each group that the report shows."""
    page = (folder / "report.html").read_text("utf-8")
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    return {row[1]: row[3] for _, rows in data["breakdowns"] for row in rows}


def test_a_breakdown_by_email_is_refused_and_writes_nothing(tmp_path, said):
    assert main(["explore", str(ANSWERS), "--out", str(tmp_path / "out"), "--by", "email"]) == 1
    assert "'email' identifies respondents" in said()[-1] and not (tmp_path / "out").exists()


HEADINGS_OF_NAMES = "Your name", "What is your full name?", "Employee", "Name of respondent"
PEOPLE = (
    "Priya Natarajan; Oluwaseun Adeyemi; Wei Zhang; Siobhan O'Neill; Tomasz Wójcik; Ngozi Okonkwo",
    "Alice; Bob; Carol; Dave",
    "Smith, John; García, María; Müller, Hans",
    "J. Smith; A. Patel; K. Nguyen",
    "Smith; Jones; Patel; Nguyen; Okafor",
    "john.smith; mary_jones",
    "ANN LEE; BO CHEN",
    "Dr Okafor; Mrs Whitlock",
    "张伟; 王芳; 李娜",
    "佐藤 太郎; 鈴木花子",
    "Иван Петров; Ольга Смирнова",
)
GROUPS = (
    "London; Paris; Berlin; Madrid; Rome; Sydney",
    "New York; San Francisco; Los Angeles; Austin; Dallas; Houston",
    "France; India; Kenya; Jordan; Israel",
    "Sydney office; Austin office",
    "April; May; June",
    "Spring; Summer; Autumn; Winter",
    "Team A; Team B; Team C",
    "Sales; Marketing; Human Resources",
    "Very Good; Good; Poor; Very Poor",
    "Man; Woman",
    "北京; 上海; 广州",
)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", ["a@example.org", "b@example.org"] * 10, True),
        ("x", ["+44 20 7946 0958", "020 7946 0001"] * 10, True),
        ("x", [f"R_{n:x}q" for n in range(20)], True),
        ("x", [f"Person {c}" for c in "abcdefgh"] + [""] * 30, True),
        ("Respondent_ID", ["a", "b"] * 10, True),
        *((name, ["Ann Lee", "Bo Chen"] * 10, True) for name in HEADINGS_OF_NAMES),
        *(("Who", names.split("; ") * 5, True) for names in PEOPLE),
        *(("Who", groups.split("; ") * 5, False) for groups in GROUPS),
        ("Product name", ["Kettle", "Toaster"] * 10, False),
        ("Customer type", ["New", "Returning"] * 10, False),
        ("region", ["North", "South", "East", "North", "North", "West"], False),
        ("phone", ["Android", "iPhone"] * 5, False),
        ("salary", range(31000, 59000, 1000), False),
        ("day", [f"2024-03-{n:02}" for n in range(1, 20)], False),
        ("blank", [""] * 10, False),
    ],
)
def test_which_columns_identify(name, values, expected):
    assert privacy.identifies(pd.Series(values, name=name)) == expected


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ({"big": 17, "mid": 6, "one": 1, "four": 4}, {"big": 17, "mid": 6, privacy.POOLED: 5}),
        ({"big": 20, "mid": 7, "one": 1}, {"big": 20, privacy.POOLED: 8}),
        ({"big": 27, "one": 1}, {}),
        ({"big": 23, "": 5}, {"big": 23, "(blank)": 5}),
    ],
)
def test_small_groups_are_pooled_in_the_report_alone(found, tmp_path, sizes, expected):
    table = found.texts[["comment"]].assign(team=np.repeat([*sizes], [*sizes.values()]))
    found.wave(table, "comment", by="team").save(tmp_path)
    assert groups_in(tmp_path) == expected
    assert pd.read_csv(tmp_path / "breakdown.csv")["group"].nunique() == len(sizes)


def test_a_stored_breakdown_by_email_leaves_the_report_and_no_new_one_enters(found, tmp_path):
    found.save(tmp_path)
    stored = tmp_path / "exploration.json"
    stored.write_bytes(stored.read_bytes().replace(b'"by":[]', b'"by":["email"]'))
    assert semattn.Exploration.revise(tmp_path).contents.by == ["email"]
    assert "example.org" not in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(SemattnError, match="identifies respondents"):
        semattn.Exploration.revise(tmp_path, by="email")


def test_contact_details_in_an_answer_are_in_no_part_of_the_report(tmp_path):
    answers = [f"{verb} ann.leeson@mailhost.org or 020 7946 0958" for verb in ("Try", "Use", "Ask")]
    semattn.explore(answers, clusters=1, model="tree", device="cpu").save(tmp_path)
    assert not re.search("leeson|mailhost|7946", (tmp_path / "report.html").read_text("utf-8"))
    assert "ann.leeson@mailhost.org" in (tmp_path / "texts.csv").read_text("utf-8")


def test_dates_prices_and_small_numbers_are_not_masked():
    plain = "On 2024-03-31 10:15 and 31.03.2024 I paid 1,299.00 or 12 500 for 2019-2024, @shop"
    assert privacy.masked(plain) == plain
    for private in "(555) 010-0199", "555-0199", "4111 1111 1111 1111", "12345678", "192.0.2.1":
        assert privacy.masked(f"a {private}.") == f"a {'•' * len(private)}."


@pytest.mark.parametrize("before", ["", "Tel.", "Call me,", "card no.", "ref-", "On 2024-03-31 "])
@pytest.mark.parametrize(
    "private",
    [
        "5551234567",
        "4111111111111111",
        "555–123–4567",
        "555\xa0123\xa04567",
        "555 - 123 - 4567",
        "0171/234 5678",
        "0171-23-45-67",
        "12 34 56 78",
    ],
)
def test_a_number_is_masked_however_it_is_typed(before, private):
    assert privacy.masked(f"{before}{private}, please") == f"{before}{'•' * len(private)}, please"


def test_an_ipv6_address_is_masked_and_a_time_is_not():
    for address in "2001:db8::8a2e:370:7334", "2001:0db8:0:0:0:ff00:42:8329", "fe80::1":
        assert privacy.masked(f"from {address}.") == f"from {'•' * len(address)}."
    assert privacy.masked(plain := "At 10:15:30, std::abs failed") == plain


def test_the_next_save_removes_the_texts_that_a_killed_first_save_left(found, tmp_path):
    code = "import os, pathlib\nfrom semattn.files import together\n"
    code += "with together(pathlib.Path('out')) as d: (d / 'texts.csv').touch(); os._exit(9)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path)
    assert list(tmp_path.glob(".*/texts.csv"))
    found.save(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_revise_says_that_a_breakdown_is_gone_and_keeps_it(found, tmp_path, heard):
    table = found.texts[["comment"]].assign(team=["A", "B"] * 14, site=["C"] * 14 + ["D"] * 14)
    found.wave(table, "comment", by="team").save(tmp_path)
    semattn.Exploration.revise(tmp_path, by="site")
    assert "the breakdown by 'team' removed, a breakdown by 'site' added" in heard()[-1]
    assert semattn.Exploration.load(tmp_path / "before-revise").contents.by == ["team"]
