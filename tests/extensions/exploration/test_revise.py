"""`revise` says what it applied, keeps the version before, and drops no edit in silence."""

# ruff: noqa: F811
import shutil

import pytest

import semattn
from semattn.extensions.exploration.spreadsheets import same
from tests.extensions.exploration.test_edits import (  # noqa: F401
    draft,
    folder,
    labels,
    texts,
    topics,
)


def files_with(folder, text):
    return [p.name for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


@pytest.mark.parametrize(
    ("before", "after"),
    [("1.1", "1.10"), ("1234567890123456", "1234567890123457"), ("7", "007"), ("1e3", "1000")],
)
def test_a_note_that_is_changed_to_a_like_number_is_kept(folder, before, after, said):
    texts(folder).put(0, "mine", before).revise()
    assert texts(folder).put(0, "mine", after).revise().texts["mine"][0] == after and not said()


@pytest.mark.parametrize(
    ("note", "saved"), [("1.10", "1.1"), ("1234567890123456", "1.23457E+15"), ("007", "7")]
)
def test_a_note_that_a_spreadsheet_may_have_cut_stays_and_is_named(folder, note, saved, said):
    texts(folder).put(0, "mine", note).revise()
    assert texts(folder).put(0, "mine", saved).revise().texts["mine"][0] == note
    assert f"has {saved!r} for {note!r} under 'mine'" in said()[0]


def test_a_rounded_number_is_the_same_only_if_it_is_rightly_rounded():
    assert same("1,23457E+15", "1234567890123456") and same("0,5", "0.5") and same("3.0", "3")
    assert not same("1.23458E+15", "1234567890123456") and not same("5", "5%")


def test_codes_that_are_like_numbers_are_told_apart(folder):
    topics(folder).put("Post", "topic", "1.1").put("App", "topic", "1.10").revise()
    assert labels(texts(folder).put(0, "topic", "1.10").revise(), 0, 1) == ["1.10", "1.1"]


def test_a_column_sorted_alone_is_counted_and_can_be_undone(folder, heard):
    sheet, before = texts(folder), semattn.Exploration.load(folder).texts
    sheet.table["topic"] = sorted(sheet.table["topic"])
    count = (sheet.table["topic"] != before["topic"]).sum()
    sheet.revise()
    assert heard() == [
        f"Applied: {count} of 21 rows recoded. The version before is in {folder / 'before-revise'}."
    ]
    semattn.Exploration.revise(folder)
    assert heard() == ["Applied: no edits, from texts.csv and topics.csv."]
    shutil.copytree(folder / "before-revise", folder, dirs_exist_ok=True)
    restored = semattn.Exploration.revise(folder)
    assert restored.texts.equals(before) and "no edits" in heard()[0]


def test_each_kind_of_edit_is_counted(folder, heard):
    topics(folder).put("Post", "topic", "Delivery").put("Price", "topic", "App").save()
    texts(folder).put([0, 1], "mine", "call").put(2, "topic", "Couriers").revise()
    assert heard()[0].startswith(
        "Applied: 1 of 21 rows recoded, 1 topic renamed, 1 topic merged into another, 1 topic "
        "added, 2 notes changed, 1 column added ('mine')."
    )


@pytest.mark.parametrize("name", ["texts.xlsx", "texts (1).csv", "Copy of topics.csv", "mine.ods"])
def test_edits_that_are_saved_under_another_name_are_named(folder, name, said):
    (folder / name).write_bytes(b"edits")
    (folder / "~$texts.xlsx").write_bytes(b"a lock")
    semattn.Exploration.revise(folder)
    (line,) = said()
    assert line.startswith(f"Not read: {name!r}.")


@pytest.mark.parametrize("cell", ["App; Price", "app,price"])
def test_two_names_under_topic_are_two_topics(folder, cell, heard):
    found = texts(folder).put(0, "topic", cell).revise()
    assert found.texts["topics"][0] == "App; Price" and len(found.topics) == 3
    assert len(heard()) == 1


def test_a_new_topic_is_announced_with_the_name_that_it_resembles(folder, heard):
    texts(folder).put(0, "topic", "Pirce").put(1, "topics", "Post; Weather").revise()
    assert heard()[1:] == [
        "New topic: 'Pirce', with 1 row. If you meant 'Price', give it that name to merge the two.",
        "New topic: 'Weather', with 1 row.",
    ]


def test_a_deleted_column_is_in_no_file_and_an_older_sheet_does_not_bring_it_back(folder, said):
    semattn.Exploration.revise(folder, by="when")
    older = texts(folder)
    semattn.Exploration.load(folder).move([0], to="App").save(folder)
    sheet = texts(folder)
    sheet.table = sheet.table.drop(columns=["id", "when"])
    assert "id" not in sheet.revise().texts and not said()
    assert files_with(folder, "12345678901234567") == files_with(folder, "2024-03") == []
    assert labels(sheet.put(1, "topic", "App").revise(), 1) == ["App"] and not said()
    found = older.put(2, "topic", "Price").revise()
    assert labels(found, 0, 1, 2) == ["App", "App", "Price"] and "stays deleted" in said()[0]
    assert files_with(folder, "12345678901234567") == []
    assert texts(folder).put(0, "id", "new").revise().texts["id"][0] == "new"


@pytest.mark.parametrize(("sheet_of", "row"), [(texts, 0), (topics, "Post")])
def test_deleted_notes_are_only_in_the_version_before(folder, sheet_of, row, said):
    older = sheet_of(folder)
    sheet_of(folder).put(row, "mine", "first secret").revise()
    sheet_of(folder).put(row, "mine", "second secret").revise()
    older.table = older.table[::-1]
    older.revise()
    assert files_with(folder, "second secret"), "a sheet that never had the column deletes nothing"
    said()
    sheet = sheet_of(folder)
    sheet.table = sheet.table.drop(columns="mine")
    sheet.revise()
    assert files_with(folder / "before-revise", "second secret")
    shutil.rmtree(folder / "before-revise")
    assert set(files_with(folder, "secret")) <= {"texts.edited.csv", "topics.edited.csv"}


def test_a_column_that_is_dropped_from_the_dataframe_stays_deleted(folder, heard):
    found = semattn.Exploration.load(folder)
    found.texts = found.texts.drop(columns="id")
    found.save(folder)
    assert heard() == ["Applied: 1 column deleted ('id')."]
    assert files_with(folder, "12345678901234567") == []


def test_a_column_whose_name_lost_characters_is_not_taken_for_deleted(folder):
    texts(folder).put(0, "备注 mine", "call").revise()
    assert texts(folder).put(0, "topic", "App").revise("cp1252").texts["备注 mine"][0] == "call"
