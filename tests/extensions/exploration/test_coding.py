"""Several topics for a text, the user's own codes, and what differs between groups."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import semattn
from semattn import SemattnError
from semattn.cli import main
from semattn.extensions.exploration import breakdown, codebook
from semattn.extensions.exploration.discovery import assigning, segments
from semattn.extensions.exploration.discovery.language import is_foreign
from semattn.extensions.exploration.discovery.terms import read, stems
from tests.extensions.exploration.test_edits import FIXTURES, Sheet
from tests.extensions.exploration.test_explore import TEXTS, THEMES, read_csv

BOOK = {"Delivery": "late parcels", "Login": "the app and passwords", "Price": ""}
BOTH = "The delivery was late and the price is high"
#: The codes' names say nothing, so only the examples can teach them.
CODED = [(text, code) for theme, code in zip(THEMES, "ABC", strict=True) for text in theme]
CODED += [("Slow shipping, high prices", "A; C"), ("Late parcel and the login fails", "a;B")]
UNCODED = {
    "The parcel was delayed": {"A"},
    "I cannot log in to the app": {"B"},
    "High prices and slow shipping": {"A", "C"},
    "n/a": set(),
}


def sets(texts, column="topics"):
    return [{*filter(None, cell.split("; "))} for cell in texts[column]]


def survey(rows=CODED):
    return pd.DataFrame([*rows, *((text, "") for text in UNCODED)], columns=["comment", "codes"])


@pytest.fixture(scope="module")
def learned(minilm, tmp_path_factory):
    semattn.explore(survey(), coded="codes", device="cpu").save(out := tmp_path_factory.mktemp("c"))
    return out


@pytest.fixture
def found(learned):
    return semattn.Exploration.load(learned, "cpu")


def test_an_answer_that_names_two_drafted_topics_counts_under_both(minilm):
    community = ["The community", "Great community", "A helpful community", "Friendly community"]
    tidyverse = ["The tidyverse", "Tidyverse packages", "I love the tidyverse", "tidyverse!"]
    both = ["Community and tidyverse", "The tidyverse, and its community"]
    found = semattn.explore([*community, *tidyverse, *THEMES[2], *both], clusters=3, device="cpu")
    names = {*found.texts["topic"][[0, 4]]}
    assert sets(found.texts)[-2:] == [names] * 2 and {*map(len, sets(found.texts)[:-2])} == {1}
    rows = found.topics[found.topics["topic"].isin(names)]
    assert rows["size"].sum() == 10 and rows["mentions"].tolist() == [6, 6]
    assert rows["mention_share"].tolist() == [round(6 / 14, 4)] * 2
    assert sets(found.assign(["Tidyverse and the community"])) == [names]


def test_a_list_is_cut_into_clauses_but_a_number_is_not():
    assert assigning.clauses("Size, price and zoom. 3.5 stars") == [
        "Size",
        "price",
        "zoom",
        "3.5 stars",
    ]
    assert assigning.clauses("It cost 1,200 dollars!") == []


def test_a_codebooks_names_are_kept_even_if_nothing_mentions_them(minilm):
    book = BOOK | {"Parking; bicycles": ""}
    found = semattn.explore([*TEXTS, BOTH, "Penguins are birds"], topics=book, device="cpu")
    assert found.topics.set_index("topic")["description"].to_dict() == book
    assert [sets(found.texts)[row] for row in (1, 7, 12)] == [{name} for name in BOOK]
    assert sets(found.texts)[-2:] == [{"Delivery", "Price"}, set()]
    assert sets(found.assign([BOTH, "No room to park bicycles"])) == [
        {"Delivery", "Price"},
        {"Parking", "bicycles"},
    ]
    assert "Price" in [
        *found.move(found.texts["topics"].str.contains("Price"), None).topics["topic"]
    ]


@pytest.fixture(scope="module")
def by_codebook(minilm):
    faults = Path(__file__).parents[2] / "samples/faults"
    return semattn.explore(faults / "answers.csv", topics=faults / "codebook.csv", device="cpu")


def test_the_manuals_codebook_codes_most_plain_answers_and_few_others(by_codebook):
    texts = by_codebook.texts
    is_right = (texts["topics"] == texts["expected"]).groupby(texts["expected"]).sum()
    assert is_right[["Delivery", "Price", "Login"]].min() >= 5 and is_right[""] >= 3
    assert is_right.drop("").sum() >= 18


def test_a_codebook_codes_a_text_alike_in_every_wave_and_order(by_codebook):
    texts = by_codebook.texts
    for rows in [0], [8, 24], [*range(28)]:
        assert [*by_codebook.assign(texts["comment"][rows])["topics"]] == [*texts["topics"][rows]]
    book = by_codebook.topics.set_index("topic")["description"].to_dict()
    again = semattn.explore(texts["comment"][::-1], topics=book, device="cpu").texts
    assert again["topics"].sort_index().equals(texts["topics"])


@pytest.mark.parametrize("name", ["A; C", "a|c"])
def test_a_code_that_is_typed_in_the_coded_column_counts(learned, tmp_path, name, said):
    folder, row = Path(shutil.copytree(learned, tmp_path / "out")), len(CODED) + 1
    semattn.Exploration.load(folder).rename({"A": "Post"}).save(folder)
    found = Sheet(folder / "texts.csv").put(row, "codes", name).put(0, "codes", "B").revise()
    assert found.texts["topics"][[row, 0]].tolist() == ["Post; C", "B"] and not said()
    assert found.texts["codes"][[row, 0]].tolist() == [name, "B"]
    assert found.assign([found.texts["comment"][row]])["topics"][0] == "Post; C"


def test_coded_rows_keep_their_codes_and_teach_the_rest(found):
    assert found.texts["topics"][: len(CODED)].tolist() == [c for _, c in CODED[:-1]] + ["A; B"]
    assert sets(found.texts)[len(CODED) :] == [*UNCODED.values()]
    assert sets(found.wave(["Thanks"]).assign([*UNCODED])) == [*UNCODED.values()]
    assert found.texts["codes"].tolist() == survey()["codes"].tolist()


def test_the_order_of_the_coded_rows_changes_nothing(found):
    again = semattn.explore(survey()[::-1].replace("a;B", "A; B"), coded="codes", device="cpu")
    pd.testing.assert_frame_equal(again.topics, found.topics)


@pytest.mark.parametrize("seed", range(3))
def test_random_codes_are_never_changed_and_get_a_low_f1(minilm, seed):
    random = np.random.default_rng(seed)
    texts = [f"{text} {end}" for text in TEXTS for end in ("today", "again", "sadly")] + ["n/a"] * 2
    given = ["; ".join(random.permutation([*"WXYZ"])[: random.integers(1, 3)]) for _ in texts]
    found = semattn.explore(pd.DataFrame({"text": texts, "c": given}), coded="c", device="cpu")
    assert found.texts["topics"].tolist() == given
    assert found.topics["f1"].mean() < 0.55, "on the training texts themselves it would be near 1"


def test_a_code_with_too_few_examples_is_named_and_has_no_f1(minilm, said):
    rows = [*CODED, ("Nowhere to park", "Parking"), ("", "A")]
    f1 = semattn.explore(survey(rows), coded="codes", device="cpu").topics.set_index("topic")["f1"]
    lines = "\n".join(said())
    assert "Fewer than 5 different texts are coded 'Parking'." in lines and "no text" in lines
    assert np.isnan(f1["Parking"]) and f1[["A", "B", "C"]].min() > 0.7


def test_a_correction_is_learned_and_a_merged_code_loses_its_f1(found):
    found.move([len(CODED)], to=["B", "Tracking"]).merge(["A", "C"])
    assert sets(found.assign([*UNCODED][:3])) == [{"B", "Tracking"}, {"B"}, {"A"}]
    assert found.topics.set_index("topic")["f1"].notna().to_dict() == {
        "A": False,
        "B": True,
        "Tracking": False,
    }


def test_each_text_stands_before_its_own_clauses():
    texts = ["a b", "cat, dog", "e", "fox and hen, ibis"]
    parts = segments.Segments.of(
        texts,
        np.array([[-1], [-2], [-3], [-4]]),
        lambda some: np.array([[ord(t[0])] for t in some]),
    )
    assert parts.vectors[:, 0].tolist() == [-1, -2, *b"cd", -3, -4, *b"fhi"]
    assert parts.best(parts.vectors)[:, 0].tolist() == [-1, ord("d"), -3, ord("i")]
    assert parts.stems[1:4] == stems(read(["cat, dog", "cat", "dog"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": ["Price", "Login", " price"]}, "repeats ' price'"),
        ({"topics": ["Price", ""]}, "a name on each"),
        ({"topics": 5}, "takes a file"),
        ({"topics": "missing.csv"}, "Cannot read"),
        ({"topics": BOOK, "clusters": 3}, "settle the number"),
        ({"coded": "nope"}, "no column 'nope'"),
        ({"coded": "blank"}, "Only 0 texts are coded"),
        ({"coded": "comment", "column": "comment"}, "both the texts and their codes"),
        ({"by": {"codes": ["A", "Bee"]}, "column": "comment"}, "'Bee', which no row has"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(SemattnError, match=message):
        semattn.explore(survey().assign(blank=""), model="tree", **options)


@pytest.mark.parametrize(
    ("name", "content", "described"),
    [
        ("a.txt", "Price\nLate, or lost\n", False),
        ("a.csv", "Topics\nPrice\nLate, or lost\n", False),
        ("a.csv", 'Price,Too dear\n"Late, or lost",\n', True),
        (
            "a.csv",
            "Our codes;;\n\nCode;Code name;Definition\n1;Price;Too dear\n2;Late, or lost;",
            True,
        ),
        ("a.tsv", "description\ttopic\nToo dear\t Price \n\tLate, or lost\n", True),
        (
            "a.json",
            '[{"name": "Price", "description": "Too dear"}, {"name": "Late, or lost"}]',
            True,
        ),
    ],
)
def test_a_codebook_is_read_with_a_header_or_without(tmp_path, name, content, described):
    (tmp_path / name).write_text(content, "utf-8-sig")
    assert codebook.read(tmp_path / name) == {"Price": "Too dear" * described, "Late, or lost": ""}


@pytest.mark.parametrize(
    ("cells", "book", "expected"),
    [
        (["A; b", " B ;", None, "a|C\nb"], [], [["A", "b"], ["b"], [], ["A", "C", "b"]]),
        (["A, B", "A"], [], [["A", "B"], ["A"]]),
        (["Late, lost", "Price"], [], [["Late, lost"], ["Price"]]),
        (["Late, lost", "Late; Price"], [], [["Late, lost"], ["Late", "Price"]]),
        (["late, lost, price"], ["Late, lost", "Price"], [["Late, lost", "Price"]]),
        ([1.0, np.nan, 12.0], [], [["1"], [], ["12"]]),
    ],
)
def test_a_cell_may_hold_several_codes(cells, book, expected):
    assert codebook.coded_rows(pd.Series(cells, name="c"), dict.fromkeys(book, "")) == expected


def test_the_commands_go_from_a_codebook_to_mentions_by_group(minilm, tmp_path, capsys):
    table = pd.DataFrame(
        {"comment": TEXTS[:12] + [BOTH] * 5, "use": ["Often"] * 12 + ["Rarely"] * 5}
    )
    table.to_csv(source := tmp_path / "a.csv", index=False)
    pd.Series(BOOK, name="description").rename_axis("topic").to_csv(book := tmp_path / "book.csv")
    arguments = ["explore", source, "--topics", book, "--out", out := tmp_path / "out"]
    assert main([*map(str, arguments), "--order", "Rarely; Often"]) == 1
    assert "must follow the --by" in capsys.readouterr().err
    assert main([*map(str, arguments), "--by", "use", "--order", "Rarely; Often"]) == 0
    assert main(["revise", str(out)]) == 0
    first = pd.read_csv(out / "breakdown.csv")[:2]
    assert first[["topic", "group", "mentions", "total"]].to_numpy().tolist() == [
        ["Price", "Rarely", 5, 5],
        ["Price", "Often", 0, 12],
    ]


@pytest.mark.parametrize("seed", range(5))
def test_p_values_are_fishers_adjusted_by_the_textbook_rule(seed):
    totals = np.array([30, 12, 3])
    counts = np.random.default_rng(seed).binomial(totals, [[0.2, 0.8, 0.5], [0.3] * 3])
    raw = []
    for row in counts:
        for count, total in zip(row, totals, strict=True):
            rest = row.sum() - count
            table = [[count, total - count], [rest, totals.sum() - total - rest]]
            tails = [stats.fisher_exact(table, side).pvalue for side in ("less", "greater")]
            raw.append(min(1, 2 * min(tails)))
    expected = [min(q * 6 / sum(r <= q for r in raw) for q in raw if q >= p) for p in raw]
    np.testing.assert_allclose(breakdown.p_values(counts, totals).ravel(), expected)


def test_a_small_topic_that_differs_leads_a_large_one_that_does_not(found):
    texts = ["The parcel was delayed"] * 40 + ["So pricey"] * 12
    table = pd.DataFrame({"comment": texts, "side": ["x", "y"] * 20 + ["x"] * 12})
    table.loc[len(table)] = "The website logs me out", "y"
    table = pd.concat(
        [table, pd.DataFrame({"comment": ["The parcel was delayed"] * 11, "side": "x"})]
    )
    rows = found.wave(table).breakdown("side")
    assert rows["topic"].unique().tolist() == ["C", "A", "B"]
    assert (rows["p_adjusted"] < 0.05).tolist() == [True] * 2 + [False] * 4


@pytest.mark.parametrize("as_parquet", [False, True])
def test_an_ordered_column_keeps_its_order_once_saved(tmp_path, as_parquet):
    order = ["Never", "Sometimes", "Always"]
    source = pd.DataFrame({"text": TEXTS[:6], "use": pd.Categorical(order[::-1] * 2, order, True)})
    if as_parquet:
        source.to_parquet(source := tmp_path / "a.parquet")
    semattn.explore(source, "text", 1, "tree", "cpu").save(tmp_path / "out")
    assert semattn.Exploration.load(tmp_path / "out").breakdown("use")["group"].tolist() == order


def test_numbers_in_the_groups_names_sort_by_size_and_unnamed_groups_come_last():
    values = pd.Series(["10 - Great", "n/a", "2", "1 - Poor"], name="x")
    assert [*breakdown.groups(values, None).categories] == ["1 - Poor", "2", "10 - Great", "n/a"]
    assert [*breakdown.groups(values, None, ["2", "1 - poor"]).categories][:2] == ["2", "1 - Poor"]


def test_a_small_file_gets_fine_topics_and_none_is_named_for_the_questions_subject(minilm):
    things = [
        "graphics",
        "community",
        "packages",
        "documentation",
        "speed",
        "statistics",
        "price",
        "syntax",
    ]
    frames = ["{} in Julia", "Julia has good {}", "the {}", "Julia {}", "I like the {} of Julia"]
    answers = [frame.format(thing) for thing in things for frame in frames]
    labels = semattn.explore(answers, device="cpu").topics["topic"]
    assert len(labels) == 8 and labels.str.contains("|".join(things)).all()
    vague = pd.Series(["Julia things", "Julia, sometimes", "things"], name="Why use Julia?")
    assert semattn.explore(vague, clusters=1, device="cpu").topics["topic"][0].startswith("“")


SPANISH = ["El paquete llegó con tres días de retraso", "Los precios son demasiado altos para mí"]


GERMAN = ["Lieferung langsam", "Das Paket kam zu spät", "Zu teuer", "Der Preis ist viel zu hoch"]


def test_answers_on_other_subjects_get_a_reason(found, said):
    found.assign(["Penguins live in Antarctica"])
    assert said()[-1].startswith("1 of 1 texts fit no topic. They are far")


MORE_SPANISH = """El envío llegó tarde
La aplicación es muy lenta
No puedo iniciar sesión
El precio es demasiado alto
Muy buena atención al cliente
El paquete llegó roto
Me cobraron dos veces
Todo perfecto, gracias""".splitlines()
DISHES = ["pizza", "roast chicken", "lasagne", "sushi", "pad thai", "chicken tikka masala", "steak"]
DISHES += ["fish and chips", "risotto", "tacos", "burrito", "paella", "ramen", "mac and cheese"]
DISHES += ["chili con carne", "falafel", "spaghetti bolognese", "pho", "gnocchi", "tiramisu"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (GERMAN, True),
        (SPANISH, True),
        (["快递太慢", "价格高", "客服态度差"], True),
        (["Доставка медленная", "Дорого"], True),
        (TEXTS[:10] + GERMAN, True),
        (TEXTS + GERMAN[:1], False),
        ((TEXTS * 3)[:40] + MORE_SPANISH, True),
        (["Teuer", "Lieferung langsam", "Anmeldung kaputt", "Freundliche Mitarbeiter"], True),
        (DISHES, False),
        (["tidyverse", "ggplot2 and dplyr", "Rstudio", "knitr, rmarkdown", "the community"], False),
        (["👍", "42", "@shopname https://a.example/xqz"], False),
    ],
)
def test_another_language_is_noticed_and_jargon_is_not(minilm, texts, expected):
    assert is_foreign(semattn.load("minilm", "cpu"), texts) == expected


def test_an_english_model_that_was_asked_for_is_used_with_a_warning(minilm, said):
    assert semattn.explore(GERMAN, model="minilm", device="cpu").contents.model == "minilm"
    assert any("--model multilingual" in line for line in said())


@pytest.mark.slow
def test_german_answers_get_the_multilingual_model(found, tmp_path, said):
    (source := tmp_path / "de.txt").write_text("\n".join(GERMAN), "utf-8")
    assert main(["explore", str(source), "--out", str(tmp_path / "de"), "--clusters", "2"]) == 0
    german = semattn.Exploration.load(tmp_path / "de")
    assert german.contents.model == "multilingual" and "multilingual is used" in "".join(said())
    first, second, third, fourth = german.texts["cluster"]
    assert first == second != third == fourth
    assert found.assign(GERMAN)["topic"].tolist() == ["A", "A", "C", "C"]


@pytest.mark.slow
@pytest.mark.parametrize("is_drafted", [False, True])
def test_assign_switches_the_model_and_keeps_the_coding(learned, tmp_path, is_drafted):
    first = Path(shutil.copytree(learned, tmp_path / "first"))
    if is_drafted:
        draft = semattn.explore(TEXTS, clusters=3, device="cpu")
        draft.rename(dict(zip(draft.texts["cluster"][[0, 6, 12]], "ABC", strict=True))).save(first)
    before = read_csv(first / "texts.csv")
    (source := tmp_path / "es.txt").write_text("\n".join(SPANISH), "utf-8")
    arguments = ["assign", first, source, "--out", tmp_path / "es", "--model", "multilingual"]
    assert main([*map(str, arguments)]) == 0 and read_csv(first / "texts.csv") == before
    wave = semattn.Exploration.load(tmp_path / "es")
    assert wave.texts["topic"].tolist() == ["A", "C"] and wave.texts["fit"].min() > 0.5


def test_a_column_that_was_added_to_a_released_sheet_is_not_taken_for_ours(tmp_path, said):
    folder = Path(shutil.copytree(FIXTURES / "exploration-2", tmp_path / "out"))
    Sheet(folder / "topics.csv").put(0, "mentions", "see memo").save()
    found = Sheet(folder / "texts.csv").put(0, "topics", "mine").revise()
    assert found.texts["topics"].equals(found.texts["topic"]) and not said()
    assert (found.texts["topics (2)"][0], found.topics["mentions (2)"][0]) == ("mine", "see memo")


def test_a_released_second_topic_becomes_a_mention(tmp_path):
    folder = Path(shutil.copytree(FIXTURES / "exploration-2", tmp_path / "out"))
    about = json.loads((folder / "exploration.json").read_bytes())
    about["contents"]["seconds"][about["contents"]["rows"][2]] = 2
    (folder / "exploration.json").write_text(json.dumps(about))
    found = semattn.Exploration.load(folder)
    assert found.texts["topics"][2] == "; ".join(found.topics["topic"])
    assert (found.topics["mentions"] - found.topics["size"]).tolist() == [0, 1]


def test_one_shared_word_is_no_mention(minilm):
    types = ["Data types are confusing", "Too many data types", "Converting between data types"]
    types += ["The data types are inconsistent", "Odd data types such as factors"]
    speed = ["It is slow", "Loops run slowly", "Everything becomes slow", "Slow performance"]
    answers = [*types, *speed, "It becomes slow with big data"]
    texts = semattn.explore(answers, clusters=2, device="cpu").texts
    assert texts["topic"][9] == texts["topic"][5] != texts["topic"][0]
    assert texts["topics"][9] == texts["topic"][9]
