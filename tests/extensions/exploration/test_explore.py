"""From texts to topics, search and a saved folder."""

import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import semattn
from semattn import SemattnError
from semattn.cli import main
from semattn.extensions.exploration import search
from semattn.extensions.inference.on_onnx import OnnxEncoder
from semattn.text.vectors import unit

THEMES = [
    [
        "The parcel arrived three days late",
        "Delivery was delayed again",
        "My package took a week to be delivered",
        "Shipping is far too slow",
        "Still waiting for my delivery",
        "The courier missed the delivery slot",
    ],
    [
        "The app crashes when I log in",
        "I cannot reset my password in the app",
        "Login keeps failing on my phone",
        "The app freezes on the login screen",
        "My account is locked and the password is refused",
        "The website logs me out",
    ],
    ["The prices are too high", "It costs far too much", "Overpriced for what it is", "So pricey"],
]
TEXTS = [text for theme in THEMES for text in theme]
EXPENSIVE = ["too expensive", "Too expensive!", "too  expensive."] * 10
AWKWARD = [
    "=SUM(A1)",
    "<script>alert(1)</script>",
    "Cost <5, isn't bad.",
    "None",
    "42",
    "-3",
    "it is",
]


@pytest.fixture(scope="module")
def found(minilm):
    texts = [*TEXTS, " ", *EXPENSIVE]
    table = pd.DataFrame({"id": [f"{n:05}" for n in range(len(texts))], "comment": texts})
    return semattn.explore(table, clusters=3, device="cpu")


@pytest.fixture(scope="module")
def awkward():
    return semattn.explore([*AWKWARD, None, "staff were not helpful"], model="tree", device="cpu")


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def read_csv(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def test_themes_become_clusters_and_thirty_copies_do_not_swamp_them(found):
    groups = found.texts.groupby("cluster")["comment"].apply(set).tolist()
    assert (
        groups[0] == {*THEMES[2], *EXPENSIVE} and {*THEMES[0]} in groups and {*THEMES[1]} in groups
    )
    assert found.topics["size"].tolist() == [34, 6, 6]
    assert "expensive" in found.topics["topic"][0] and found.topics["topic"].is_unique
    assert found.topics["example_2"][0] in THEMES[2]


def test_a_blank_row_is_kept_with_a_note(found):
    assert list(found.texts.columns) == [
        "id",
        "comment",
        "cluster",
        "topic",
        "summary",
        "note",
        "fit",
        "second_topic",
        "topics",
    ]
    row = found.texts.iloc[len(TEXTS)]
    assert pd.isna(row["cluster"]) and (row["id"], row["note"]) == ("00016", "blank")
    assert found.texts["cluster"].isna().sum() == 1


def test_the_order_of_the_rows_changes_nothing(found):
    shuffled = found.texts["comment"].sample(frac=1, random_state=0)
    again = semattn.explore(shuffled, clusters=3, device="cpu")
    pd.testing.assert_frame_equal(again.topics, found.topics)
    pd.testing.assert_frame_equal(again.texts.sort_index(), found.texts.drop(columns="id"))


def test_a_summary_keeps_its_negation(awkward):
    assert awkward.texts["summary"].iloc[-1] == "staff not helpful"


@pytest.mark.parametrize("texts", [["it is"], ["it is", "It is!"], ["it is", "it was"]])
def test_a_cluster_without_keywords_is_named_by_an_example(texts):
    topics = semattn.explore(texts, model="tree", device="cpu").topics
    assert len(topics) == 1 and topics["topic"][0].strip("“”") in texts


@pytest.mark.parametrize(
    ("count", "message"),
    [(8, r"too few distinct texts \(3\) for 8"), (0, "from 1"), (2.5, "whole")],
)
def test_a_count_that_cannot_be_met_is_refused(count, message):
    with pytest.raises(SemattnError, match=message):
        semattn.explore(TEXTS[:3], clusters=count)


def test_the_chosen_count_is_said_aloud(capsys, monkeypatch):
    monkeypatch.delenv("SEMATTN_QUIET", raising=False)
    chosen = semattn.explore(TEXTS, model="tree", device="cpu")
    assert f"Chose {len(chosen.topics)} clusters" in capsys.readouterr().err


def test_a_users_column_is_never_replaced():
    table = pd.DataFrame({"Topic": ["mine"], "text": ["A dog runs in the park"]})
    texts = semattn.explore(table, model="tree", device="cpu").texts
    assert texts["Topic"][0] == "mine" and "semattn_topic" in texts and table.shape == (1, 2)


def test_search_goes_by_meaning_and_marks_the_words(found):
    hits = found.search("late shipment", top=3)
    assert {*hits["comment"]} < {*THEMES[0]} and hits["score"].is_monotonic_decreasing
    assert "[late]" in " ".join(hits["highlight"])
    assert found.search("too expensive", top=1)["copies"].item() == 10
    assert len(found.search("zzxqy blorf", top=99)) == len(TEXTS) + 3


def test_a_score_is_the_cosine_less_the_part_of_a_contradiction_above_the_margin(minilm):
    texts, query = ["Easy to use", "It's hard to use", "Not cheap", *TEXTS], "not easy to use"
    found = semattn.explore(texts, device="cpu")
    cosines = unit(minilm.encode(texts)) @ unit(minilm.encode([query, "easy to use"])).T
    asked, affirmed, *rest = semattn.load("faithful", "cpu").encode([query, "easy to use", *texts])
    gaps = np.array(rest) @ (affirmed - asked) / (1 - affirmed @ asked)
    penalties = np.maximum(0, gaps - 0.5)
    assert penalties[0] > 0.2 and penalties[1] == 0
    for wording, expected in (query, cosines[:, 0] - penalties), ("easy to use", cosines[:, 1]):
        np.testing.assert_allclose(
            found.search(wording, 99)["score"].sort_index(), expected, atol=2e-3
        )


def test_hits_that_take_the_places_of_demoted_ones_are_checked_too(minilm, monkeypatch):
    monkeypatch.setattr(search, "LEADING", 2)
    praise = [f"{start} easy to use" for start in ("So", "Very", "It is", "Really", "Quite")]
    found = semattn.explore([*praise, "The menus are hard to operate"], device="cpu")
    assert found.search("not easy to use", 2)["score"].max() < 0.7
    monkeypatch.setattr(search, "ROUNDS", 1)
    assert found.search("not easy to use", 2)["score"].max() > 0.7


def test_a_search_for_a_complaint_puts_the_complaints_first(minilm):
    praise = ["Easy to use", "Very easy to use", "It is so easy to use", "Cheap, easy to use"]
    complaints = ["Hard to use", "It isn't easy to use at all", "The app is difficult to use"]
    hits = semattn.explore([*praise, *complaints, "Not very sturdy", *TEXTS], device="cpu").search(
        "not easy to use", 3
    )
    assert {*hits["text"]} == {*complaints}


def test_a_highlight_shows_every_character_as_typed(awkward):
    shown = {"".join(text for text, _ in hit.spans) for hit in awkward.hits("cheap", 20)}
    assert shown > {*AWKWARD}


@pytest.mark.parametrize(("query", "top"), [(" ", 5), (None, 5), ("late", 0)])
def test_a_bad_search_gets_a_message(awkward, query, top):
    with pytest.raises(SemattnError, match=r"query|top"):
        awkward.search(query, top)


def test_a_saved_exploration_opens_whole_and_encodes_only_the_query(found, tmp_path, monkeypatch):
    found.save(tmp_path)
    expected, encoded, encode = found.search("late"), [], OnnxEncoder.vectors
    monkeypatch.setattr(
        OnnxEncoder, "vectors", lambda m, texts: encoded.extend(texts) or encode(m, texts)
    )
    again = semattn.Exploration.load(tmp_path, "cpu")
    pd.testing.assert_frame_equal(again.texts, found.texts, check_dtype=False)
    pd.testing.assert_frame_equal(again.topics, found.topics)
    pd.testing.assert_frame_equal(again.search("late"), expected, check_dtype=False)
    assert set(encoded) == {"late"}


def test_a_changed_model_encodes_the_texts_again(awkward, tmp_path):
    awkward.save(tmp_path)
    again = semattn.Exploration.load(tmp_path, "cpu")
    again.contents.weights = "another"
    again._index.vectors[:] = 0
    assert again.search("rude staff").equals(awkward.search("rude staff"))


def test_the_spreadsheet_holds_text_and_no_formula(awkward, tmp_path):
    awkward.save(tmp_path)
    assert (tmp_path / "texts.csv").read_bytes().startswith(b"\xef\xbb\xbftext,cluster,")
    cells = [row[0] for row in read_csv(tmp_path / "texts.csv")[1:]]
    assert cells == ["'=SUM(A1)", *AWKWARD[1:], "", "staff were not helpful"]
    assert not any(
        cell.startswith("=") for row in read_csv(tmp_path / "topics.csv") for cell in row
    )
    assert semattn.Exploration.load(tmp_path).texts["text"][0] == "=SUM(A1)"


def test_saving_again_replaces_only_our_own_unedited_files(awkward, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    awkward.save(tmp_path)
    awkward.save(tmp_path)
    (tmp_path / "topics.csv").write_text("renamed by hand")
    before = snapshot(tmp_path)
    with pytest.raises(SemattnError, match=r"topics\.csv has been edited"):
        awkward.save(tmp_path)
    assert snapshot(tmp_path) == before and before["notes.txt"] == b"mine"
    assert len(semattn.Exploration.load(tmp_path).topics) == len(awkward.topics)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("exploration.json", lambda b: b.replace(b'"format":3', b'"format":99'), "newer semattn"),
        ("exploration.json", lambda b: b[:-9], "not a whole exploration"),
        ("vectors.safetensors", lambda b: b[:-9], "not a whole exploration"),
    ],
)
def test_a_folder_that_cannot_be_opened_says_why(awkward, tmp_path, name, change, message):
    awkward.save(tmp_path)
    (tmp_path / name).write_bytes(change((tmp_path / name).read_bytes()))
    with pytest.raises(SemattnError, match=message):
        semattn.Exploration.load(tmp_path)


def test_the_commands_go_from_a_file_to_a_search(minilm, tmp_path, capsys):
    source, out = tmp_path / "posts.jsonl", tmp_path / "out"
    source.write_text("\n".join(json.dumps({"n": 7, "post": text}) for text in TEXTS))
    assert main(["explore", str(source), "--out", str(out), "--clusters", "3"]) == 0
    assert "report.html" in capsys.readouterr().out
    assert [row[:2] for row in read_csv(out / "texts.csv")[1:]] == [["7", text] for text in TEXTS]
    moved = shutil.move(out, tmp_path / "moved")
    assert main(["search", str(moved), "unable to reset a password", "--top", "1"]) == 0
    assert "      9  I [cannot] [reset] my [password] in the app" in capsys.readouterr().out


def test_the_search_command_imports_nothing_heavy(found, tmp_path):
    found.save(tmp_path)
    code = "import sys, semattn.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "search", tmp_path, "late", "--device", "cpu"]
    loaded = subprocess.check_output(command, text=True).split()
    assert "onnxruntime" in loaded and not {"torch", "spacy", "pandas", "scipy"} & {*loaded}


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing.csv", "No such file"), ("empty.csv", "is empty"), ("out/texts.csv", "is the input")],
)
def test_a_failed_command_says_one_line_and_loses_nothing(awkward, tmp_path, capsys, name, message):
    awkward.save(tmp_path / "out")
    (tmp_path / "empty.csv").touch()
    before = snapshot(tmp_path / "out")
    assert main(["explore", str(tmp_path / name), "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and snapshot(tmp_path / "out") == before


def test_search_gives_the_query_and_the_texts_their_own_prompts(minilm, monkeypatch):
    def prompted(prompt):
        return lambda model, texts: model.encode([prompt + text for text in texts])

    monkeypatch.setattr(OnnxEncoder, "encode_query", prompted("query: "))
    monkeypatch.setattr(OnnxEncoder, "encode_document", prompted("passage: "))
    found, model = semattn.explore(TEXTS, clusters=1, device="cpu"), semattn.load("minilm", "cpu")
    hits = found.search("late")
    expected = unit(model.encode("passage: " + hits["text"])) @ unit(model.encode("query: late"))[0]
    np.testing.assert_allclose(hits["score"], expected, atol=1e-3)
