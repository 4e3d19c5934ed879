"""However a file of texts was saved, it reads as the clean one does, or a message says why."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pytest

from semattn import SemattnError
from semattn.exploration import sources
from semattn.inputs import spreadsheets, text_files

HEADER = ["id", "name", "comment"]
ROWS = [
    ["00123", "Zoë Roy", "The café was cold, and the soup; too"],
    ["00124", "Al Khan", 'Two lines\nand a "quoted" word'],
    ["00125", "Bo Chen", ""],
    ["00126", "Cy Diaz", "None"],
    ["00127", "Di Egan", "N/A"],
    ["00128", "Ed Ford", "42"],
    ["00129", "Flo Gil", "Late again. The driver was very rude to my mother."],
]


def delimited(rows=(HEADER, *ROWS), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


TITLED = [["Customer survey", "", ""], ["", "", ""], HEADER, *ROWS[:2], ["", "", ""], *ROWS[2:], []]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
QUALTRICS = [HEADER, ["Response ID", "Name", "Any comments?"], ['{"ImportId":"x"}'] * 3, *ROWS]
FORMS = {
    "clean.csv": delimited().encode(),
    "semicolons.csv": delimited(delimiter=";").encode(),
    "pipes.csv": delimited(delimiter="|").encode(),
    "hint.csv": f"sep=;\n{delimited(delimiter=';')}".encode(),
    "tabs.tsv": delimited(delimiter="\t").encode(),
    "excel unicode.txt": delimited(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "windows.CSV": delimited().replace("\n", "\r\n").encode("cp1252"),
    "old mac.csv": delimited().replace("\n", "\r").encode(),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL).encode(),
    "titled.csv": delimited(TITLED).encode(),
    "spare columns.csv": delimited([[*row, "", ""] for row in (HEADER, *ROWS)]).encode(),
    "qualtrics.csv": delimited(QUALTRICS).encode(),
    "titled.xlsx": workbook(TITLED),
    "misnamed.csv": workbook([HEADER, *ROWS]),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode(),
    "array.json": json.dumps(OBJECTS, indent=2).encode(),
}


@pytest.fixture
def read(tmp_path):
    def reader(content, name="answers.csv", column=None):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return sources.read(tmp_path / name, column)

    return reader


@pytest.mark.parametrize("column", [None, " Comment "])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(read, name, column):
    table, found = read(FORMS[name], name, column)
    assert (list(table.columns), table.to_numpy().tolist(), found) == (HEADER, ROWS, "comment")


def test_the_chosen_column_is_said_aloud(read, capsys, monkeypatch):
    monkeypatch.delenv("SEMATTN_QUIET", raising=False)
    read(delimited())
    assert "'comment'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", 'Late, again\n\n"Rude" driver, too\n', ["Late, again", '"Rude" driver, too']),
        (
            "a.csv",
            "comment\nLate, again\nRude, too\nOk, so",
            ["Late, again", "Rude, too", "Ok, so"],
        ),
        ("a.csv", 'comment\nlate\n""\nrude\n', ["late", "", "rude"]),
        ("a.csv", "Our survey\n\ncomment\nlate\nrude\n", ["late", "rude"]),
        ("a.csv", "It was late.\nrude\n", ["It was late.", "rude"]),
        ("a.csv", "1,it was late\n2,a rude driver\n", ["it was late", "a rude driver"]),
        ("a.csv", ",comment\n0,it was late\n1,a rude driver\n", ["it was late", "a rude driver"]),
        ("a.jsonl", '"late"\n"cut \\ud83d"\n', ["late", "cut \ufffd"]),
    ],
)
def test_no_first_text_is_lost(read, name, content, texts):
    table, column = read(content, name)
    assert table[column].tolist() == texts


def test_ticked_boxes_dates_and_addresses_are_not_the_text():
    rows = range(40)
    columns = {
        "Agree?": ["Neither agree nor disagree", "Agree a great deal"] * 20,
        "When": [f"2024-03-{n % 28 + 1:02} 10:00" for n in rows],
        "Email": [f"user{n}@example.org" for n in rows],
        "Q7": [f"the parcel took {n} days to come" for n in rows],
    }
    assert sources.read(pd.DataFrame(columns))[1] == "Q7"


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", "", None, "is empty"),
        ("a.csv", ",,\n,,\n", None, "is empty"),
        ("a.csv", "id,comment\n", None, "no rows"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\xfe\x80", None, "not text"),
        ("a.xlsx", FORMS["titled.xlsx"][:900], None, "not a whole .xlsx"),
        ("a.csv", "id,comment\n1,\n2, \n", "comment", "has no texts"),
        ("a.csv", delimited(), "coment", "no column 'coment'.*'id', 'name', 'comment'"),
        ("a.csv", "good,bad\nthe food was hot,it came very late\n", None, "'good', 'bad'"),
        ("a.csv", "id,comment\n1,ok\n2,late, cold\n3,ok\n", None, "Line 3 .* more cells"),
        ("a.csv", 'id,comment\n1,"late\n2,ok\n3,ok\n', None, "Line 2 .* quotation mark"),
        ("a.jsonl", '{"text": "ok"}\n{"text": "cu', None, "Line 2 .* not whole JSON"),
        ("a.txt", "ok\n" + "word " * 7000, None, "Text 2 .* limit of 32,000"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, column, message):
    with pytest.raises(SemattnError, match=message):
        read(content, name, column)


@pytest.mark.parametrize("name", ["clean.csv", "titled.xlsx", "lines.jsonl"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 4), ("MAX_BYTES", 100)])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, name, limit, value):
    monkeypatch.setattr(spreadsheets, limit, value)
    with pytest.raises(SemattnError, match="over the limit of"):
        read(FORMS[name], name)


def test_an_endless_source_is_refused():
    with pytest.raises(SemattnError, match="limit of 200,000"):
        sources.read(iter(lambda: "late", None))


def test_columns_of_one_name_are_all_kept(tmp_path):
    (tmp_path / "a.csv").write_text("q,q,\nlate,rude,cold\n")
    assert text_files.read_table(tmp_path / "a.csv")[0] == ["q", "q (2)", "column 3"]
