"""No edit is lost, whichever sheet it was made in and whenever that was saved."""

import csv
import io
import random
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import semattn
from semattn import SemattnError
from semattn.cli import main
from semattn.extensions.exploration import folder as saved
from semattn.extensions.exploration import report, spreadsheets
from tests.extensions.exploration.test_explore import TEXTS, read_csv, snapshot

FIXTURES = Path(__file__).parents[2] / "fixtures"
#: Rows 0 to 5 are in the topic Post, 6 to 11 in App, and 12 to 17 in Price.
ANSWERS = [*TEXTS, "So pricey", "So pricey", "Late delivery 😡", "a;=1+1;b", "n/a"]


class Sheet:
    """A file that is open in a spreadsheet, which does not notice when the file is replaced."""

    def __init__(self, path):
        header, *rows = read_csv(path)
        self.path, self.table = path, pd.DataFrame(rows, columns=header, dtype=object)

    def put(self, row, column, value):
        self.table.loc[row, column] = value
        return self

    def reverse(self):
        self.table = self.table[::-1]
        return self

    def save(self, encoding="utf-8-sig"):
        rows = [self.table.columns, *self.table.fillna("").to_numpy()]
        csv.writer(file := io.StringIO()).writerows(rows)
        self.path.write_bytes(file.getvalue().encode(encoding, "replace"))
        return self

    def revise(self, saved_as="utf-8-sig", **options):
        return semattn.Exploration.revise(self.save(saved_as).path.parent, **options)


@pytest.fixture(scope="module")
def draft(minilm, tmp_path_factory):
    ids = [str(1234567890123456700 + n) for n in range(len(ANSWERS))]
    table = pd.DataFrame({"id": ids, "when": "2024-03-31 08:15:00", "comment": ANSWERS})
    found = semattn.explore(table, "comment", 3, device="cpu")
    numbers = found.texts["cluster"][[0, 6, 12]]
    found.rename(dict(zip(numbers, ["Post", "App", "Price"], strict=True)))
    found.move([18, 19], to="Post").save(folder := tmp_path_factory.mktemp("draft"))
    return folder


@pytest.fixture
def folder(draft, tmp_path):
    return Path(shutil.copytree(draft, tmp_path / "out"))


def texts(folder):
    return Sheet(folder / "texts.csv")


def topics(folder):
    """Its rows go by the topics' names."""
    sheet = Sheet(folder / "topics.csv")
    sheet.table.index = [*sheet.table["topic"]]
    return sheet


def labels(found, *rows):
    return found.texts["topic"][[*rows]].tolist()


def test_moves_in_a_sheet_that_stays_open_are_all_kept(folder, said):
    sheet = texts(folder)
    sheet.put(0, "topic", "App").revise()
    assert labels(sheet.put(1, "topic", "Price").revise(), 0, 1, 2) == ["App", "Price", "Post"]
    assert not said() and not [*folder.glob("*.edited*")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"topics": "post;App; App"}, "Post; App"),
        ({"topics": "Price, App"}, "Price; App"),
        ({"topics": "App; Late, lost"}, "App; Late, lost"),
        ({"topics": "Post; App", "topic": "Price"}, "Price; Post; App"),
        ({"topics": ""}, ""),
    ],
)
def test_a_rows_list_of_topics_may_be_edited(folder, cells, expected, said):
    found = texts(folder).put(0, [*cells], [*cells.values()]).revise()
    first, second, *_ = [*expected.split("; "), ""]
    assert found.texts.loc[0, ["topics", "topic", "second_topic"]].tolist() == [
        expected,
        first,
        second,
    ]
    assert found.topics["mentions"].sum() == 19 + len(expected.split("; ")) * bool(expected)
    assert not said()


def test_a_list_of_topics_follows_moves_merges_and_a_name_with_a_semicolon(folder, said):
    topics(folder).put("App", "topic", "App; site").revise()
    texts(folder).put(0, "topics", "Post; App; site; Couriers").revise()
    found = texts(folder).put(0, "topic", "Price").revise()
    assert found.texts["topics"][0] == "Price; App; site; Couriers" and len(found.topics) == 4
    assert found.topics.set_index("topic")["example_1"]["Couriers"] == TEXTS[0] and not said()
    assert found.merge(["Price", "Couriers"]).texts["topics"][0] == "Price; App; site"


def test_a_name_that_is_replaced_all_through_a_sheet_renames_its_topic(folder, said):
    number = texts(folder).put(6, "topics", "App; Post").revise().texts["cluster"][0]
    sheet = texts(folder)
    sheet.table[["topic", "topics"]] = sheet.table[["topic", "topics"]].replace(
        "Post", "Mail", regex=True
    )
    found = sheet.revise()
    assert (found.texts["cluster"][0], found.texts["topics"][6]) == (number, "App; Mail")
    assert len(found.topics) == 3 and not said()


def test_an_older_sheet_undoes_no_rename_or_merge_and_may_use_the_old_names(folder, said):
    older = texts(folder)
    topics(folder).put("Post", "topic", "Delivery").put("Price", "topic", "App").revise()
    found = older.put(0, "topic", "Price").put(6, "topic", "Post").revise()
    assert labels(found, 0, 1, 6, 7, 12) == ["App", "Delivery", "Delivery", "App", "App"]
    assert len(found.topics) == 2 and not said()


def test_an_older_list_of_topics_lacks_the_new_ones_and_may_merge_by_an_old_name(folder, said):
    older = topics(folder)
    texts(folder).put(0, "topic", "Couriers").revise()
    topics(folder).put("App", "topic", "Software").revise()
    found = older.put("Price", "topic", "App").revise()
    assert labels(found, 0, 6, 12) == ["Couriers", "Software", "Software"] and not said()


def test_of_two_edits_that_conflict_the_later_counts_and_both_are_on_disk(folder, said):
    older = texts(folder)
    texts(folder).put(3, "topic", "App").revise()
    assert labels(older.put(3, "topic", "Price").revise(), 3) == ["Price"]
    (line,) = said()
    assert "Row 5 of texts.csv has 'Price' under 'topic', which replaces an earlier edit" in line
    for name, topic in [("texts.edited.csv", "Price"), ("texts.earlier.csv", "App")]:
        assert name in line and Sheet(folder / name).table["topic"][3] == topic


def test_a_second_copy_of_a_sheet_undoes_nothing_and_says_so(folder, said):
    mine, theirs = texts(folder), texts(folder)
    mine.put(0, "topic", "App").revise()
    assert labels(theirs.put(1, "topic", "Price").revise(), 0, 1) == ["App", "Price"]
    assert "Row 2 of texts.csv has 'Post' under 'topic', but the edit to 'App' stays" in said()[0]
    assert labels(texts(folder).put(0, "topic", "Post").revise(), 0) == ["Post"] and not said()


def test_an_edit_to_a_topic_that_is_gone_is_named(folder, said):
    older = topics(folder)
    semattn.Exploration.load(folder).merge(["Post", "App"]).save(folder)
    older.put("App", "topic", "Software").revise()
    assert "'Software' under 'topic', which is not used" in said()[0]
    topics(folder).put("Price", "topic", "Cost").save()
    texts(folder).put(slice(12, 17), "topic", "Post").revise()
    assert "no texts left, so its new name is not used: 'Cost'" in said()[0]


def test_a_topics_number_is_never_used_again_and_its_notes_outlast_its_texts(folder):
    found = semattn.Exploration.load(folder).move([0], to="A").merge(["Post", "A"])
    assert found.move([1], to="B").texts["cluster"][1] == 5
    found.topics["owner"] = ["Ann" if name == "B" else "" for name in found.topics["topic"]]
    found.move([1], to="App").save(folder)
    assert topics(folder).table.loc["B", ["size", "owner"]].tolist() == ["0", "Ann"]
    assert found.assign(["My parcel is late"])["topic"][0] == "Post"


def test_exploring_again_keeps_the_old_coding_as_a_copy(tmp_path, said):
    (source := tmp_path / "answers.txt").write_text("\n".join(TEXTS))
    out = tmp_path / "out"
    explore = ["explore", str(source), "--out", str(out), "--model", "tree", "--clusters"]
    assert main([*explore, "2"]) == main([*explore, "3"]) == 0 and not (out / "previous").exists()
    sheet = texts(out).put(0, "topic", "Mine")
    sheet.revise()
    coding = snapshot(out)
    assert main([*explore, "4"]) == 0 and snapshot(out / "previous") == coding
    assert sum(str(out / "previous") in line for line in said()) == 1
    with pytest.raises(SemattnError, match="from another exploration"):
        sheet.put(1, "topic", "Mine").revise()
    sheet.path = out / "previous/texts.csv"
    assert labels(sheet.revise(), 0, 1) == ["Mine", "Mine"]


def test_saving_over_edits_that_were_made_since_it_was_opened_keeps_a_copy(folder, said):
    found = semattn.Exploration.load(folder)
    found.rename({"App": "Software"}).save(folder)
    assert not said()
    texts(folder).put(0, "topic", "Mine").revise()
    found.save(folder)
    assert "previous" in said()[0] and texts(folder / "previous").table["topic"][0] == "Mine"


def test_the_edited_row_moves_among_equal_texts_whose_ids_were_rounded(folder):
    sheet = texts(folder).put(17, "topic", "App").put(slice(None), "id", "1.23457E+18").reverse()
    found = sheet.revise()
    assert labels(found, 15, 16, 17) == ["Price", "Price", "App"]
    assert found.texts["id"][17] == "1234567890123456717"


def test_the_edited_row_of_a_sorted_dataframe_moves_among_equal_texts(tmp_path):
    found = semattn.explore(["So pricey"] * 3 + TEXTS[:2], model="tree", device="cpu")
    found.texts = found.texts[::-1].copy()
    found.texts.loc[0, "topic"] = "Mine"
    found.save(tmp_path)
    assert found.texts["topic"].eq("Mine").tolist() == [True, False, False, False, False]


def test_a_row_and_a_name_are_still_known_when_their_emoji_become_question_marks(folder, said):
    topics(folder).put("App", "topic", "App 📱").revise()
    found = texts(folder).put(18, "topic", "Price").reverse().revise("cp1252")
    assert labels(found, 18, 6) == ["Price", "App 📱"] and found.texts["comment"][18] == ANSWERS[18]
    assert "Save as CSV UTF-8" in said()[0]


def test_a_guessed_encoding_is_shown_and_can_be_put_right(folder, said):
    sheet = texts(folder).put(0, "topic", "Opóźnienia")
    (read,) = labels(sheet.revise("cp1250"), 0)
    assert any(repr(read) in line and "--encoding" in line for line in said())
    assert labels(sheet.revise("cp1250", encoding="cp1250"), 0) == ["Opóźnienia"]


@pytest.mark.parametrize("reopened", [False, True])
def test_notes_of_a_second_round_are_kept(folder, reopened, said):
    sheet = texts(folder).put([0, 1], "notes", "call back")
    sheet.revise()
    sheet = texts(folder) if reopened else sheet
    found = sheet.put(1, "notes", "done").put(2, "notes", "refund").revise()
    assert found.texts["notes"][:4].tolist() == ["call back", "done", "refund", ""]
    assert len(said()) == (0 if reopened else 1), "only the note that was replaced is named"


def test_a_new_column_that_is_ours_in_another_letter_case_holds_notes(folder, said):
    sheet = texts(folder).put(0, "Topic", "Tracking")
    sheet.revise()
    found = sheet.put(1, "Topic", "Speed").revise()
    assert labels(found, 0, 1, 6) == ["Post", "Post", "App"] and not said()
    assert found.texts["Topic (2)"][:3].tolist() == ["Tracking", "Speed", ""]


def test_columns_of_the_input_may_differ_in_letter_case_alone(folder, said):
    table = pd.DataFrame({"comment": ANSWERS, "Comment": "by post"})
    semattn.Exploration.load(folder).wave(table).save(out := folder / "wave")
    said()
    assert labels(texts(out).put(0, "topic", "App").revise(), 0) == ["App"] and not said()


def test_a_lost_edit_is_named_before_a_reformatted_column(folder, said):
    sheet = texts(folder).put(slice(None), "when", "3/31/24 8:15").put(17, "summary", "mine")
    assert sheet.revise().texts["when"][0] == "2024-03-31 08:15:00"
    assert "are not: row 19, 'summary'; rows 2, 3, 4, 5, 6 and 16 more, 'when'." in said()[0]


def test_a_save_while_revise_runs_is_left_for_the_next_one(folder, monkeypatch, said):
    sheet, page = texts(folder).put(0, "topic", "App").save(), report.page
    with monkeypatch.context() as patch:
        patch.setattr(report, "page", lambda *a: sheet.put(1, "topic", "Price").save() and page(*a))
        assert labels(semattn.Exploration.revise(folder), 0, 1) == ["App", "Post"]
    assert "left as it is" in said()[0]
    assert labels(semattn.Exploration.revise(folder), 0, 1) == ["App", "Price"] and not said()


@pytest.mark.parametrize("fault", [PermissionError, KeyboardInterrupt])
def test_a_file_that_could_not_be_replaced_may_be_saved_later(folder, monkeypatch, fault):
    """Excel on Windows locks the file. An interruption leaves the new file waiting."""

    def replace(path, target, own=Path.replace):
        if target.name == "texts.csv":
            raise fault
        return own(path, target)

    sheet = texts(folder).put(0, "topic", "App").save()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert main(["revise", str(folder)]) == (0 if fault is PermissionError else 130)
    assert labels(sheet.put(1, "topic", "Price").revise(), 0, 1) == ["App", "Price"]
    assert not saved.edited(folder)


def test_the_advice_about_a_locked_breakdown_works(folder, monkeypatch, said):
    def replace(path, target, own=Path.replace):
        if target == folder / "breakdown.csv":
            raise PermissionError
        return own(path, target)

    semattn.Exploration.revise(folder, by="when")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        topics(folder).put("App", "topic", "Software").revise()
    assert "move it away, and run semattn revise" in said()[0]
    (folder / "breakdown.csv").unlink()
    semattn.Exploration.revise(folder)
    assert b"Software" in (folder / "breakdown.csv").read_bytes()


def test_columns_that_were_sorted_without_their_keys_are_refused(folder):
    sheet = texts(folder).reverse()
    sheet.table["semattn_key"] = sheet.table["semattn_key"].to_numpy()[::-1]
    with pytest.raises(SemattnError, match="no longer beside their keys"):
        sheet.revise()


def test_rows_of_two_versions_in_one_sheet_are_refused(folder):
    older = texts(folder)
    texts(folder).put(0, "topic", "App").revise()
    with pytest.raises(SemattnError, match="several versions"):
        older.put(0, slice(None), texts(folder).table.loc[0]).revise()


def test_a_texts_csv_that_is_itself_explored_keeps_its_old_keys(folder, tmp_path):
    semattn.explore(folder / "texts.csv", "comment", 2, "tree", "cpu").save(tmp_path / "again")
    found = texts(tmp_path / "again").put(17, "semattn_topic", "Mine").reverse().revise()
    assert found.texts["semattn_topic"][17] == "Mine"
    assert [*found.texts["semattn_key"]] == [*texts(folder).table["semattn_key"]]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_sheets_of_every_release_are_taken_up_while_they_stay_open(tmp_path, version, said):
    folder = Path(shutil.copytree(FIXTURES / f"exploration-{version}", tmp_path / "out"))
    sheet, names = texts(folder).reverse(), Sheet(folder / "topics.csv")
    sheet.put(0, "topic", "First").put(0, "mine", "a").revise()
    for row in names.table.index:
        names.put(row, "topic", f"Name {names.table['cluster'][row]}").revise()
    found = sheet.put(3, "topic", "Second").put(1, "mine", "b").revise()
    kept = [f"Name {sheet.table['cluster'][row]}" for row in (1, 4)]
    assert labels(found, 0, 3, 1, 4) == ["First", "Second", *kept]
    assert found.texts["mine"][:3].tolist() == ["a", "b", ""] and not said()


def test_a_version_that_was_stored_before_the_latest_is_still_known(tmp_path, said):
    folder = Path(shutil.copytree(FIXTURES / "exploration-3", tmp_path / "out"))
    older = Sheet(folder / "older/texts.csv")
    older.path = folder / "texts.csv"
    found = older.put(1, "topic", "Mine").revise()
    assert labels(found, 0, 1, 7) == ["Post", "Mine", "Birds"] and not said()


def test_with_no_keys_a_blank_is_filled_and_a_doubtful_row_is_named(folder, said):
    semattn.Exploration.load(folder).wave(
        pd.DataFrame({"id": texts(folder).table["id"], "comment": ANSWERS, "notes": ""})
    ).save(out := folder / "wave")
    sheet = texts(out).put(17, "topic", "App").put(0, "notes", "late")
    sheet.table = sheet.table.drop(columns="semattn_key").assign(id="1.23457E+18")
    assert sheet.revise().texts["notes"][0] == "late"
    assert "Row 19 of texts.csv has 'App' under 'topic', but no key" in said()[-1]


class Analyst:
    """Works at random in several open sheets, and checks the outcome of each revision."""

    def __init__(self, folder, seed, said):
        self.folder, self.random, self.said = folder, random.Random(seed), said
        self.sheets, self.on_disk, self.words = [], {}, (f"word {n}" for n in range(999))
        self.found, self.checked = semattn.Exploration.load(folder), 0
        #: The clusters that each name has ever stood for.
        self.names = {}

    def open(self):
        name = self.random.choice(["texts.csv", "topics.csv"])
        if name not in self.on_disk:
            sheet = Sheet(self.folder / name)
            if name == "topics.csv":
                sheet.table.index = [*map(int, sheet.table["cluster"])]
            sheet.table["notes"] = sheet.table.get("notes", "")
            sheet.opened, sheet.revised = sheet.table.copy(), sheet.table.copy()
            self.sheets = [*self.sheets[-3:], sheet]

    def edit(self, sheet):
        row = self.random.choice([*sheet.opened.index[:6]])  # Few rows, so that edits collide.
        column = self.random.choice(["topic", *self.editable(sheet.table)])
        values = [next(self.words), sheet.opened[column][row]]
        values.append(self.random.choice([*sheet.table["topic"]]) if column == "topic" else "")
        if column == "topics":
            values += [
                "; ".join([*self.random.sample([*sheet.table["topic"][:20]], 2), values[0]])
            ] * 2
        sheet.put(row, column, self.random.choice(values))

    def editable(self, table):
        return [column for column in ("topic", "topics", "notes") if column in table]

    def sort(self, sheet):
        sheet.table = sheet.table.sample(frac=1, random_state=self.random.randrange(99))

    def save(self, sheet):
        self.on_disk[sheet.path.name] = sheet.save(), sheet.table.copy(), sheet.path.read_bytes()

    def revise(self):
        before, self.found = self.found, semattn.Exploration.revise(self.folder)
        lines, touched = "\n".join(self.said()), set()
        for name, (sheet, table, content) in self.on_disk.items():
            named = re.findall(rf"Row (\d+) of {name}", lines)
            named = {table.index[int(line) - 2] for line in named}
            if name == "topics.csv":
                named |= {*map(int, re.findall(r"Cluster (\d+) has no texts", lines))}
            if named:
                assert content in [p.read_bytes() for p in self.folder.glob("*.edited*")]
            for column in self.editable(table):
                changed = table.index[table[column] != sheet.revised[column][table.index]]
                touched |= {(name, row, column) for row in [*changed, *named]}
                for row in {*changed} - named:
                    assert self.has(name, table, row, column), (name, row, column)
                    self.checked += 1
            sheet.revised = table
        self.on_disk = {}
        self.check_the_rest(before, touched)

    def number(self, cluster):
        return self.found.contents.merged.get(cluster, cluster)

    def has(self, name, table, row, column):
        """Whether the exploration shows this cell, or the present name of the topic it names."""
        cell, contents = table[column][row], self.found.contents
        if name == "texts.csv":
            now, cluster = self.found.texts.loc[row], contents.clusters[row]
        else:
            now = self.found.topics.set_index("cluster").loc[cluster := self.number(row)]
        if column == "notes":
            return cell in now["notes"] if self.is_merged(name, cluster) else cell == now["notes"]
        if column == "topics":  # The row's own topic may have been edited too.
            found, wanted = {*contents.codes()[row]}, [self.meant(n) for n in cell.split("; ") if n]
            return all(found & each for each in wanted) and found <= {cluster}.union(*wanted)
        if not cell and name == "texts.csv" and table["topics"][row]:
            return not cluster or cluster in self.meant(table["topics"][row].split("; ")[0])
        return cell == now["topic"] or cluster in self.meant(cell)

    def meant(self, label):
        now = {topic.number for topic in self.found.contents.topics if topic.label == label}
        return now | {*map(self.number, self.names.get(label, ()))}

    def is_merged(self, name, cluster):
        return name == "topics.csv" and cluster in self.found.contents.merged.values()

    def check_the_rest(self, before, touched):
        """What nobody edited in this round is as it was."""
        for row, own in enumerate(before.contents.codes()):
            if not {("texts.csv", row, "topic"), ("texts.csv", row, "topics")} & touched:
                kept = dict.fromkeys(map(self.number, own))
                assert self.found.contents.codes()[row] == [*kept]
            if ("texts.csv", row, "notes") not in touched and "notes" in before.texts:
                assert self.found.texts["notes"][row] == before.texts["notes"][row]
        now = {topic.number: topic for topic in self.found.contents.topics}
        codes = before.contents.codes()
        moved = {n for name, row, _ in touched if name == "texts.csv" for n in codes[row]}
        for topic in before.contents.topics:
            if ("topics.csv", topic.number, "notes") not in touched and topic.added.get("notes"):
                assert topic.added["notes"] in now[self.number(topic.number)].added["notes"]
            if ("topics.csv", topic.number, "topic") not in touched and topic.number not in moved:
                assert now[self.number(topic.number)].label == topic.label

    def work(self, steps):
        for _ in range(steps):
            for topic in self.found.contents.topics:
                self.names.setdefault(topic.label, set()).add(topic.number)
            (action,) = self.random.choices(
                [self.open, self.edit, self.sort, self.save, self.revise], [2, 6, 1, 4, 2]
            )
            if action in (self.open, self.revise):
                action()
            elif self.sheets:
                action(self.random.choice(self.sheets))


@pytest.mark.parametrize("seed", [*range(8), 55, 96, 118, 354])
def test_no_edit_is_lost_in_silence_in_a_random_sequence(folder, seed, said):
    analyst = Analyst(folder, seed, said)
    analyst.work(100)
    assert analyst.checked


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONE])
def test_no_cell_is_a_formula_however_the_file_is_split(separator, quoting):
    cells = [";=1+1;", "a\t=1+1", "=1+1", 'a;"+1+1', "a\n@SUM(1)", "a; -1+1", "plain; text"]
    text = spreadsheets.as_csv(["1", cell] for cell in cells).decode("utf-8-sig")
    rows = [*csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting)]
    assert not [c for row in rows for c in row if c.lstrip(' "').startswith(tuple("=+-@"))]
    assert [spreadsheets.unescaped(row[1]) for row in csv.reader(io.StringIO(text))] == cells


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    """Opens a CSV file, and saves it in its place. The filters' options give the separators' codes,
    the quotation mark's and the encoding's, and then "true" lets it find dates."""
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed.")
    home = tmp_path_factory.mktemp("libreoffice")

    def round_trip(path, opened, saved_as):
        command = [program, f"-env:UserInstallation={home.as_uri()}", "--headless"]
        command += [f"--infilter=CSV:{opened},1,,1033,false,true"]
        command += ["--convert-to", f"csv:Text - txt - csv (StarCalc):{saved_as}"]
        subprocess.run(
            [*command, "--outdir", home, path], check=True, capture_output=True, timeout=300
        )
        shutil.move(home / path.name, path)

    return round_trip


@pytest.mark.slow
@pytest.mark.parametrize("saved_as", ["44,34,76", "59,34,1"], ids=["utf-8", "semicolons, cp1252"])
def test_edits_survive_a_round_trip_in_libreoffice(folder, libreoffice, saved_as):
    before = semattn.Exploration.load(folder).texts
    texts(folder).put(17, "topic", "App").put(18, "mine", "call back").reverse().save()
    topics(folder).put("Post", "topic", "Delivery").save()
    for name in saved.TABLES:
        libreoffice(folder / name, "44,34,76", saved_as)
    assert b"1234567890123456717" not in (folder / "texts.csv").read_bytes(), "it rounds the ids"
    after = semattn.Exploration.revise(folder).texts
    expected = before["topic"].replace("Post", "Delivery").mask(before.index == 17, "App")
    assert [*after["topic"]] == [*expected] and after["mine"][18] == "call back"
    assert after[["id", "when", "comment"]].equals(before[["id", "when", "comment"]])


@pytest.mark.slow
@pytest.mark.parametrize("separators", ["44/59/9", "59"], ids=["any", "semicolons"])
def test_libreoffice_finds_no_formula(tmp_path, libreoffice, separators):
    cells = [";=6*7;", "a;=6*7;b", "a\t=6*7\tb", "=6*7", "a,=6*7,b"]
    (path := tmp_path / "texts.csv").write_bytes(spreadsheets.as_csv(["1", c, "x"] for c in cells))
    (control := tmp_path / "control.csv").write_text("1,a;=6*7;b,x\n")
    for each in path, control:
        libreoffice(each, f"{separators},34,76", "44,34,76")
    assert "42" not in path.read_text() and "42" in control.read_text()
