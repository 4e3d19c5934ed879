"""What an analyst does after the first draft: judge the topics, edit, count and reuse them."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semattn
from semattn import SemattnError
from semattn.cli import main
from semattn.extensions.exploration import answers, breakdown
from semattn.extensions.exploration.discovery import terms
from tests.extensions.exploration.test_explore import TEXTS, THEMES, read_csv, snapshot

EMPTY = ["n/a", "-", "Nothing.", "asdf", "None I can think of!"]
ALL = [*TEXTS, "So pricey", "", *EMPTY]


@pytest.fixture(scope="module")
def draft(minilm, tmp_path_factory):
    table = pd.DataFrame({"id": [f"{n:03}" for n in range(len(ALL))], "comment": ALL})
    table["region"] = ["north" if n % 3 else "South" for n in table.index]
    table["email"] = [f"user{n}@example.org" for n in table.index]
    found = semattn.explore(table, clusters=3, device="cpu")
    names = {
        found.texts["cluster"][row]: name for row, name in [(0, "Post"), (6, "App"), (12, "Price")]
    }
    found.rename(names).save(folder := tmp_path_factory.mktemp("draft"))
    return folder


@pytest.fixture
def folder(draft, tmp_path):
    return Path(shutil.copytree(draft, tmp_path / "out"))


@pytest.fixture
def found(folder):
    return semattn.Exploration.load(folder, "cpu")


def sizes(found):
    return dict(zip(found.topics["topic"], found.topics["size"], strict=True))


def number(found, name):
    return int(found.topics.set_index("topic")["cluster"][name])


def edit(path, change, encoding="utf-8-sig", **dialect):
    header, *rows = read_csv(path)
    table = pd.DataFrame(rows, columns=header)
    table = table if (changed := change(table)) is None else changed
    csv.writer(file := io.StringIO(), **dialect).writerows([table.columns, *table.to_numpy()])
    path.write_bytes(file.getvalue().encode(encoding))


def put(row, column, value):
    def change(table):
        table.loc[row, column] = value

    return change


def test_empty_answers_are_counted_apart(found):
    apart = found.texts[found.texts["comment"].isin(EMPTY)]
    assert apart["cluster"].isna().all() and {*apart["note"]} == {"empty answer"}
    assert sizes(found) == {"Post": 6, "App": 6, "Price": 5}
    assert found.topics["share"].sum() == pytest.approx(1, abs=1e-3)


def test_only_fillers_are_empty_answers():
    fillers = ["N/A", "#N/A", "n.a.", "--", "...", "?", "x", "No comment", "aaaa", "qwerty", "无"]
    fillers += ["None so far", "I can't think of anything", "None that I've found yet"]
    assert [text for text in fillers if not answers.is_empty(text)] == []
    real = ["C++", "C#", "R", "%>%", ":)", "$$$", "AAA", "No", "No idea", "Not sure", "Don't know"]
    real += ["no wifi", "42", "👍", "Nothing works", "late", "好", "Wert"]
    real += ["I can't find anything", "Can't find any", "Nothing found", "Nothing for me"]
    assert [text for text in real if answers.is_empty(text)] == []


def test_an_empty_answer_that_is_given_a_topic_counts_again(folder):
    edit(folder / "texts.csv", put(ALL.index("Nothing."), "topic", "No complaints"))
    found = semattn.Exploration.revise(folder)
    assert found.topics.set_index("topic")["share"]["No complaints"] == round(1 / 18, 4)
    assert found.texts["note"].eq("empty answer").sum() == len(EMPTY) - 1


def test_fit_is_the_cosine_with_the_topics_mean(found, minilm):
    vectors = minilm.encode(THEMES[0])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = vectors @ vectors.sum(axis=0) / np.linalg.norm(vectors.sum(axis=0))
    np.testing.assert_allclose(found.texts["fit"][:6], expected, atol=0.006)


def test_a_text_with_two_subjects_gets_a_second_topic(minilm):
    both = "The parcel came very late. The app crashes at the login."
    one = "The parcel came late. Delivery took a week."
    texts = semattn.explore([*TEXTS, both, one], clusters=3, device="cpu").texts.set_index("text")
    assert {*texts.loc[both, ["topic", "second_topic"]]} == {*texts["topic"].iloc[[0, 6]]}
    assert (texts["second_topic"].drop(both) == "").all()


def test_plain_praise_is_one_topic_and_praise_with_a_reason_is_not(minilm):
    words = ["great", "love", "excellent", "awesome", "good", "best"]
    frames = ["{}", "{} app", "really {}", "{} app, thanks", "absolutely {}", "such a {} app"]
    praise = [frame.format(word) for word in words for frame in frames]
    battery = [f"{word} battery life" for word in words]
    found = semattn.explore([*praise, *battery, *TEXTS], device="cpu")
    (plain,) = {*found.texts["cluster"][: len(praise)]}
    assert plain not in {*found.texts["cluster"][len(praise) :]}


def test_quotes_are_whole_and_unlike_each_other():
    texts = [
        "the parcel came very late…",
        "late",
        "the parcel came so late",
        "a parcel came so late",
    ]
    texts += ["nobody rang the bell for it"]
    vectors = np.array([[1, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 0], [0, 1, 0]], float)
    assert answers.quotes(range(5), texts, vectors) == [2, 4, 1]


def stems(*texts):
    return [[term.stem for term in own if term.stem] for own in terms.read(texts)]


def test_terms_are_the_words_that_can_name_a_topic():
    assert stems("delay delays delayed") == [["delay"] * 3]
    assert stems("RT @shop: Fish &amp; chips https://a.example/b") == [["fish", "chip"]]
    assert [term.shown for term in terms.read(["No wi-fi - sad"])[0]] == ["no", "wi-fi", "-", "sad"]
    assert stems("Der Zug kam mit einer Verspätung", "The dog of mine will die") == [
        ["zug", "verspat"],
        ["dog", "mine", "die"],
    ]
    assert stems("el paquete que llegó de noche") == [["paquet", "noch"]]
    assert stems("我们的快递太慢了", "荷物が遅れて届いた")[0][0] == "快递"
    assert stems("荷物が遅れて届いた")[0][:2] == ["荷物", "遅れ"]


def test_a_label_is_never_a_rare_phrase_or_a_handle(minilm):
    posts = [
        f"@shop my flight {n} was {w} &amp; https://a.example/{n}"
        for n, w in enumerate(["delayed", "a delay"] * 15)
    ]
    found = semattn.explore(
        [*posts, *["airline schedule disruption"] * 2], clusters=1, device="cpu"
    )
    assert {*found.topics["topic"][0].replace(",", "").split()} <= {"flight", "delay", "delayed"}
    assert found.topics["keywords"][0].count("delay") == 1


def test_edits_chain_and_are_saved(found, tmp_path):
    post, app = number(found, "Post"), number(found, "App")
    assert found.rename({post: "Delivery"}).merge(["price", app]).move([0, 16], to="Odd") is found
    found.move(found.search("courier", top=1), to=None).save(tmp_path / "again")
    again = semattn.Exploration.load(tmp_path / "again")
    assert (
        sizes(again) == {"Price": 10, "Delivery": 4, "Odd": 2} and number(again, "Delivery") == post
    )
    assert again.texts["topic"][[15, 16]].tolist() == ["Price", "Odd"], "copies move one by one"
    assert again.texts["note"][5] == "fits no topic" and "password" in again.topics["keywords"][0]
    assert '"label":"Odd"' in (tmp_path / "again/report.html").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.rename({1: "x", 9: "y"}), "no topic 9"),
        (lambda f: f.rename({1: " "}), "not blank"),
        (lambda f: f.rename(["x"]), "takes a dict"),
        (lambda f: f.merge([1, 1]), "two topics"),
        (lambda f: f.move([99], to=1), "not rows"),
        (lambda f: f.move([0, 17], to=1), "is blank"),
        (lambda f: f.move([0], to=2.5), "no topic 2.5"),
        (lambda f: f.breakdown("town"), "no column 'town'"),
        (lambda f: f.breakdown("region", "week"), "needs a column of dates"),
        (lambda f: f.wave(["n/a"]).assign(["late"]), "hold no texts"),
        (lambda f: f.assign(["late"], shet="a"), "shet"),
    ],
)
def test_a_refused_edit_changes_nothing(found, change, message):
    before = found.texts.copy()
    with pytest.raises(SemattnError, match=message):
        change(found)
    assert found.texts.equals(before)


def test_edits_to_the_two_tables_are_taken_up_or_reported(found, tmp_path, said):
    found.topics.loc[found.topics["topic"] == "Post", "topic"] = "Delivery"
    found.texts = found.texts.sort_values("comment")[:20]
    found.texts.loc[6, ["topic", "region"]] = "Price", "east"
    found.save(tmp_path / "again")
    assert sizes(semattn.Exploration.load(tmp_path / "again")) == {
        "Delivery": 6,
        "Price": 6,
        "App": 5,
    }
    assert "1 other changed cells" in (line := said()[-1]) and "'region'" in line


def test_a_table_that_was_only_reshaped_does_not_stop_a_save(found, tmp_path, said):
    found.texts = found.texts[["comment", "summary"]]
    found.save(tmp_path / "again")
    assert "not taken up" in said()[0] and len(read_csv(tmp_path / "again/texts.csv")) == 24


def test_revise_takes_up_a_spreadsheets_edits(folder, found, said):
    def as_excel_would(table):
        table.loc[0, "cluster"], table.loc[1, "topic"] = str(number(found, "Price")), "Couriers"
        table["id"], table["fit"] = table["id"].astype(int), table["fit"].str.replace(".", ",")
        return table.assign(mine=["check"] + [""] * (len(table) - 1)).sort_values("comment")

    def name_both(table):
        table.loc[table["topic"] != "Post", "topic"] = "The product"
        return table.assign(owner="Sales")

    edit(folder / "texts.csv", as_excel_would, "cp1252", delimiter=";")
    edit(folder / "topics.csv", name_both)
    assert main(["revise", str(folder)]) == 0 and not said()
    again = semattn.Exploration.load(folder)
    assert sizes(again) == {"The product": 12, "Post": 4, "Couriers": 1}
    assert again.texts.loc[0, ["id", "mine"]].tolist() == ["000", "check"]
    assert again.topics["owner"].tolist() == ["Sales", "Sales", ""]
    before = snapshot(folder)
    assert main(["revise", str(folder)]) == 0 and snapshot(folder) == before


def test_an_edit_that_cannot_be_kept_is_named_and_its_file_is_kept(folder, said):
    edit(folder / "texts.csv", put(3, "comment", "Shipping is slow"))
    mine = (folder / "texts.csv").read_bytes()
    semattn.Exploration.load(folder)
    assert "semattn revise" in said()[0]
    semattn.Exploration.revise(folder)
    assert "row 5, 'comment'" in said()[0] and (folder / "texts.edited.csv").read_bytes() == mine


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("texts.csv", lambda table: table[1:], "lacks 1 of its rows"),
        ("texts.csv", lambda table: table.drop(columns="topic"), "lost its column 'topic'"),
        ("texts.csv", put(0, "cluster", "9"), "no cluster '9'"),
        ("texts.csv", put(0, ["cluster", "topic"], ["3", "App"]), "the cluster 3 but"),
        ("topics.csv", put(0, "cluster", "2"), "Row . of topics.csv is none"),
        ("topics.csv", put(0, "topic", ""), "not blank"),
    ],
)
def test_a_revision_that_is_unclear_is_refused_whole(folder, name, change, message):
    edit(folder / name, change)
    before = snapshot(folder)
    with pytest.raises(SemattnError, match=message):
        semattn.Exploration.revise(folder)
    assert snapshot(folder) == before


def test_an_exploration_of_format_1_can_be_revised(tmp_path, said):
    folder = Path(
        shutil.copytree(Path(__file__).parents[2] / "fixtures/exploration-1", tmp_path / "a")
    )
    edit(folder / "topics.csv", put(0, "topic", "Mine"))
    edit(folder / "texts.csv", lambda table: table.sort_values("id", ascending=False))
    assert semattn.Exploration.revise(folder).topics["topic"][0] == "Mine" and not said()
    assert "Mine" in (folder / "texts.csv").read_text("utf-8")


def test_new_texts_go_to_the_edited_topics_or_to_none(found):
    new = ["My delivery came late", "I can't log in", "Penguins live in Antarctica", "n/a", ""]
    table = found.merge(["App", "Price"]).assign(new)
    assert table["topic"].tolist() == ["Post", "App", "", "", ""]
    assert table["note"].tolist()[2:] == ["fits no topic", "empty answer", "blank"]
    assert table["cluster"][0] == number(found, "Post") and table["cluster"][2:].isna().all()
    assert 0.5 < table["fit"][0] < 0.95, "a text alone in its topic is judged by the first wave"


def test_topics_merged_in_a_wave_are_still_judged_by_the_first(found):
    wave = found.wave(["My delivery came late"]).merge(["Post", "Price"])
    assert 0.3 < wave.texts["fit"][0] < 0.95, "against the wave's own centre it would be 1"


def test_the_command_writes_a_second_wave_under_the_same_topics(folder, found, tmp_path, said):
    source, out = tmp_path / "may.csv", tmp_path / "may"
    source.write_text("why,comment,town\nyou are the nearest shop,It is much too expensive,Ayr\n")
    arguments = ["assign", str(folder), str(source), "--out", str(out), "--by", "town"]
    assert main(arguments) == 0
    assert sizes(semattn.Exploration.load(out)) == {"Price": 1, "Post": 0, "App": 0}
    assert read_csv(out / "breakdown.csv")[1][:6] == [
        "town",
        "Ayr",
        str(number(found, "Price")),
        "Price",
        "1",
        "1",
    ]
    edit(folder / "topics.csv", put(0, "topic", "Mine"))
    assert main(arguments) == 1 and "semattn revise" in said()[-1]


def test_a_breakdown_counts_each_group_and_only_named_columns_enter_the_report(found, tmp_path):
    table = found.breakdown("Region").set_index(["topic", "group"])
    assert table.loc[("Post", "South"), ["count", "total"]].tolist() == [2, 6]
    assert table.groupby("group", observed=True)["share"].sum().tolist() == pytest.approx([1, 1])
    found.save(tmp_path / "plain")
    found.save(tmp_path / "by", by="region")
    plain, by = ((tmp_path / name / "report.html").read_text() for name in ("plain", "by"))
    assert "South" in by and "South" not in plain and "example.org" not in by


def test_wilsons_interval_has_its_textbook_values():
    low, high = breakdown.wilson(np.array([0, 5, 81]), np.array([10, 10, 263]))
    assert [*low, *high] == pytest.approx([0, 0.2366, 0.2553, 0.2775, 0.7634, 0.3662], abs=1e-4)


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (["2024-03-31 23:30:00 -0800", "2024-04-01T08:00Z", ""], ["2024-03", "2024-04", "(blank)"]),
        (pd.to_datetime(["2024-12-02", "2024-01-02"]), ["2024-12", "2024-01"]),
        (["31/03/2024", "01/04/2024"], ["2024-03", "2024-04"]),
        (["3/31/24 1:00 PM", "4/1/24 2:00 AM"], ["2024-03", "2024-04"]),
        (["01.03.2024", "01.04.2024"], ["2024-03", "2024-04"]),
        (
            ["Thu Apr 30 21:34:06 +0000 2015", "Fri May 01 01:00:00 +0000 2015"],
            ["2015-04", "2015-05"],
        ),
        (["2024-03-01", "2024-03-02"], ["2024-03-01", "2024-03-02"]),
        (["North", "north ", "10"], ["North", "North", "10"]),
        (range(15), [f"{n} to {n + 2}" for n in range(0, 15, 3) for _ in range(3)]),
    ],
)
def test_groups(values, groups):
    assert breakdown.groups(pd.Series(values, name="x"), None).tolist() == groups


def test_dates_that_could_be_read_two_ways_are_refused():
    with pytest.raises(SemattnError, match="day or the month first"):
        breakdown.groups(pd.Series(["01/03/2024", "02/04/2024"], name="when"), None)
