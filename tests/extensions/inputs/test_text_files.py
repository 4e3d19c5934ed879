"""However a file of texts was saved, it reads as the clean one does, or a message says why."""

import csv
import datetime
import gzip
import io
import json
import re
import zipfile
from html import escape

import numpy as np
import openpyxl
import pandas as pd
import pytest

from semattn import SemattnError
from semattn.extensions.exploration import sources
from semattn.extensions.inputs import delimited as delimited_text
from semattn.extensions.inputs import formats, limits, tables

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


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(*names, content=None):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, content or delimited())
    return file.getvalue()


def open_document(rows):
    space = 'xmlns:{0}="urn:oasis:names:tc:opendocument:xmlns:{0}:1.0"'.format
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ("".join(cell.format(escape(text)) for text in row) for row in rows)
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {space('office')} {space('table')} {space('text')}>"
            f'<table:table table:name="S">{table}</table:table></office:document-content>',
        )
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
    "api.json": json.dumps({"count": 7, "page": {"next": None, "rows": OBJECTS}}).encode(),
    "pandas.json": pd.DataFrame(OBJECTS).to_json().encode(),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "finder.zip": zipped("answers.csv", "__MACOSX/._answers.csv"),
    "table.parquet": pd.DataFrame(OBJECTS).to_parquet(),
    "table.ods": open_document([HEADER, *ROWS]),
    "table.txt": delimited().encode(),
    "array.jsonl": json.dumps(OBJECTS).encode(),
    "units.csv": delimited([HEADER, ["", "-", "(text)"], *ROWS]).encode(),
    "dashes.csv": delimited([HEADER, ["", "-", ""], *ROWS]).encode(),
    "grouped.csv": delimited([["Who", "", "What"], HEADER, *ROWS]).encode(),
    "total.csv": delimited([HEADER, *ROWS, ["Total", "", "7"]]).encode(),
    "joined.csv": delimited([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]).encode(),
    "two headers.csv": delimited([HEADER, ["", "", "Open-Ended Response"], *ROWS]).encode(),
    "questions.csv": delimited([*QUALTRICS[:2], *ROWS]).encode(),
    "three headers.xlsx": workbook([*QUALTRICS[:2], ["", "(text)", "(text)"], *ROWS]),
    "binary.parquet": pd.DataFrame(OBJECTS).map(str.encode).to_parquet(),
}


@pytest.fixture
def read(tmp_path):
    def reader(content, name="answers.csv", column=None, **how):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return sources.read(tmp_path / name, column, **how)

    return reader


@pytest.mark.parametrize("column", [None, " Comment "])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(read, name, column):
    table, found = read(FORMS[name], name, column)
    assert (list(table.columns), table.to_numpy().tolist(), found) == (HEADER, ROWS, "comment")


def test_one_line_says_what_was_taken_and_what_was_skipped(read, said):
    read(workbook([["Do not share"]], [*TITLED, ["Total", "", "7"]]), "a.xlsx", "comment")
    assert said() == [
        "Read a.xlsx (workbook; sheet 'Sheet1'; header on row 3): 6 texts and 1 blank in "
        "'comment'. Skipped row 1 (title), row 13 (a total), 3 empty."
    ]


def test_a_stray_byte_is_shown_and_the_encoding_can_be_set(read, said):
    content = "id,comment\n1,très tôt\n2,caf".encode() + b"\xe9 froid\n"
    read(content)
    assert "which gives" in (line := said()[0]) and "--encoding" in line
    assert read(content, encoding="utf-8")[0]["comment"].tolist() == ["très tôt", "caf\ufffd froid"]


def test_the_flags_settle_a_doubt(read):
    doubtful, two = "Parcel came late\nLovely staff\n", workbook([["a"], ["x y"]], [["a"], ["z"]])
    assert read(doubtful, header="none")[0]["text"].tolist() == ["Parcel came late", "Lovely staff"]
    assert read(doubtful, header=1)[0].to_dict("list") == {"Parcel came late": ["Lovely staff"]}
    assert read("comment\nlate\n", "a.txt", header=1)[0]["comment"].tolist() == ["late"]
    assert read(two, "a.xlsx", sheet="sheet1")[0]["a"].tolist() == ["z"]


@pytest.mark.parametrize(
    ("name", "how", "message"),
    [
        ("clean.csv", {"sheet": "Answers"}, "no --sheet 'Answers'"),
        ("clean.csv", {"header": 0}, "from 1, or none"),
        ("clean.csv", {"header": "3-2"}, "out of order"),
        ("clean.csv", {"header": 99}, "Row 99 .* is empty"),
        ("clean.csv", {"encoding": "klingon"}, "unknown encoding: klingon"),
        ("titled.xlsx", {"encoding": "utf-8"}, "does not apply"),
        ("array.json", {"header": "none"}, "names its own columns"),
        ("lines.jsonl", {"header": 1}, "names its own columns"),
        ("table.parquet", {"header": 2}, "names its own columns"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(read, name, how, message):
    with pytest.raises(SemattnError, match=message):
        read(FORMS[name], name, **how)


def test_a_workbook_reads_as_it_is_shown(read):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook([HEADER, [123, True, "#N/A"], [7, 1.5, "a"]]))
    )
    book.active["A2"].number_format = "00000"
    book.save(file := io.BytesIO())
    table, _ = read(file.getvalue(), "a.xlsx", "comment")
    assert table.to_numpy().tolist() == [["00123", "TRUE", "#N/A"], ["7", "1.5", "a"]]
    assert read(workbook([["text"], ["a_x000B_b"]]), "a.xlsx")[0]["text"][0] == "a\vb"


def test_an_error_in_a_workbook_changes_no_other_cell(read):
    row = [datetime.date(2024, 3, 1), datetime.timedelta(hours=30), 1e20, "one_x000D_\ntwo"]
    clean, faulty = (
        read(workbook([["day", "time", "size", "text"], row, [*row[:3], last]]), "a.xlsx", "text")[
            0
        ]
        for last in ("fine", "#N/A")
    )
    assert faulty.to_dict("list") == clean.to_dict("list") | {"text": ["one\ntwo", "#N/A"]}


def test_merged_cells_make_no_new_rows_or_columns(read):
    rows = [["Our survey"], ["id", "comment"], [1, "it was late"], [], [2, "a rude driver"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows)))
    for cells in ("A1:B1", "A3:A4", "B3:B4", "D5:D9"):
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    table, _ = read(file.getvalue(), "a.xlsx")
    assert table.to_dict("list") == {"id": ["1", "2"], "comment": ["it was late", "a rude driver"]}


TWO = "1,it was late\n2,a rude driver\n"
DATED = "2024-03-01,1,it was late\n2024-03-02,2,a rude driver\n"


@pytest.mark.parametrize(
    "content",
    [
        f"Exported:,2024-03-31\nid,comment\n{TWO}",
        f"Exported,2024-03-31\nid,comment\n{TWO}",
        f"Eksport:,2024-03-31\nAutor:,Jo Roy\n\nid,comment\n{TWO}",
        f"price,comment\n$,\n{TWO}",
        f"Rating:,Comment:\n{TWO}",
        f"Rating:,Anything else\n{TWO}",
        f"V1,V2\nResponse ID,What could we do better?\n{TWO}",
        f"V1,V2,V3\nWhen,Stars,What could we do better?\ndate,number,text\n{DATED}",
        "V1,V2\nStart Date,Any comments?\n31 Jan 2024,it was late\n01-Feb-24,a rude driver\n",
        "2024/03/10 3:04:05 PM GMT+1,it was late\n2024/03/11 9:00:00 AM GMT+1,a rude driver\n",
        "How did we do?,What could we do better?\nOk,it was late\nBad,a rude driver\n",
        "Q2. What could we do better?\nit was late\na rude driver\n",
    ],
)
def test_the_rows_above_the_answers_are_no_answers(read, content):
    assert read(content)[0].iloc[:, -1].tolist() == ["it was late", "a rude driver"]


@pytest.mark.parametrize(
    "content",
    [
        f"score,comment\n3,Why so slow?\n{TWO}",
        f"score,comment\nn/a,It never came\n{TWO}",
        f"day,score,comment\nn/a,n/a,It never came\n{DATED}",
        "region,comment\nNorth,Why so slow?\nSouth,it was late\nEast,a rude driver\n",
        "comment\nWhy so slow?\nit was late\na rude driver\n",
    ],
)
def test_an_unusual_first_answer_is_kept(read, content):
    assert len(read(content)[0]) == 3


@pytest.mark.parametrize(
    "content",
    [
        f"score,comment\n,Why so slow?\n{TWO}",
        f"day,score,comment\ndatetime,numeric,string\n{DATED}",
        "Q2\nWhat could we do better?\nit was late\na rude driver\n",
    ],
)
def test_a_doubtful_second_row_is_left_to_the_user(read, content):
    with pytest.raises(SemattnError, match="--header 1-2 or --header 1-1"):
        read(content)
    assert [len(read(content, header=rows)[0]) for rows in ("1-2", "1-1", 1)] == [2, 3, 3]


def survey_monkey(questions, kinds, answers):
    names = ["Respondent ID", "Collector ID", "Start Date", "End Date", "IP Address"]
    rows = [[*names, *questions], [""] * len(names) + kinds]
    for n, text in enumerate(["it was very late", "a very rude driver", "all went very well"]):
        dates = [f"03/1{n}/2024 10:0{minute}:00 AM" for minute in (1, 5)]
        rows.append([f"11453012345{n}", "42700001", *dates, "", *answers, text])
    return rows


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("column", [None, "What could"])
@pytest.mark.parametrize("kind", ["Open-Ended Response", "Offene Beantwortung"])
@pytest.mark.parametrize(
    ("questions", "kinds", "answers"),
    [
        ([], [], []),
        (["How did we do?"], ["Response"], ["Good"]),
        (["What do you use?", "", ""], ["Web", "App", "Other (please specify)"], ["Web", "", ""]),
        (["Rate each week", *[""] * 19], [str(n) for n in range(20)], ["4"] * 20),
    ],
    ids=["alone", "one choice", "several choices", "matrix"],
)
def test_the_second_row_of_a_survey_monkey_export_is_no_answer(
    read, said, name, column, kind, questions, kinds, answers
):
    rows = survey_monkey([*questions, "What could we do better?"], [*kinds, kind], answers)
    table, found = read(WRITERS[name](rows), name, column)
    assert found == "What could we do better?"
    assert table[found].tolist() == [row[-1] for row in rows[2:]]
    assert "Skipped row 2 (more of the header)." in said()[0]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.parquet"])
def test_nested_fields_are_columns(read, name):
    frame = pd.DataFrame({"id": [1, 2], "review": [{"by": {"age": 30}, "text": "it was late"}] * 2})
    json_text = frame.to_json(orient="records", lines=name == "a.jsonl")
    table, column = read(frame.to_parquet() if name == "a.parquet" else json_text, name)
    assert list(table) == ["id", "review.by.age", "review.text"]
    assert table[column].tolist() == ["it was late"] * 2


def test_numbers_are_read_as_texts_if_their_column_is_named(read):
    assert read("answer\n42\n7\n", column="answer")[0]["answer"].tolist() == ["42", "7"]


def test_the_start_of_a_long_question_names_its_column(read):
    question = "Thinking of your last order, " * 4 + "what could we have done better?"
    content = delimited([["Why us?", question], ["you are near", "be on time"]])
    assert read(content, column="thinking of")[1] == question
    with pytest.raises(SemattnError, match=re.escape(question)):
        read(content)


WRITERS = {
    "a.csv": lambda rows: delimited(rows).encode(),
    "semicolons.csv": lambda rows: delimited(rows, delimiter=";").encode("utf-16"),
    "a.tsv": lambda rows: delimited(rows, delimiter="\t").encode(),
    "a.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "a.zip": lambda rows: zipped("a.csv", content=delimited(rows)),
    "a.xlsx": workbook,
    "a.ods": open_document,
    "a.json": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]).to_json().encode(),
    "a.jsonl": lambda rows: "\n".join(
        json.dumps(dict(zip(HEADER, r, strict=True))) for r in rows[1:]
    ).encode(),
    "a.parquet": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(),
}
ANSWERS = [*(row[2] for row in ROWS), '"Premium', 'a 13"', "Total waste", "why?", "a\tb|c", "Total"]


@pytest.mark.parametrize("name", WRITERS)
def test_every_row_is_a_text_or_the_header_or_reported(tmp_path, name):
    for seed in range(40):
        random = np.random.default_rng(seed)
        answers = [str(text) for text in random.choice(ANSWERS, random.integers(4, 12))]
        rows = [[f"{n + 1:03}", "Al Khan", text] for n, text in enumerate(answers)]
        extras = [] if "json" in name or "parquet" in name else random.random(5) < 0.5
        titled, headless, gap, second, total = extras if len(extras) else [False] * 5
        rows[2:2] = [["", "", ""]] * int(gap)
        rows[:0] = [["", "", "Open-Ended Response"]] * int(second and not headless)
        rows[:0] = [["Our survey", "", ""]] * int(titled) + [HEADER] * (not headless)
        rows += [["Total", "", str(len(answers))]] * int(total)
        (tmp_path / name).write_bytes(WRITERS[name](rows))
        table = tables.read_table(tmp_path / name, lambda found: (found, ""), "")
        assert next(iter(table.columns.values())) == [f"{n + 1:03}" for n in range(len(answers))], (
            seed
        )
        assert [*table.columns.values()][2:] in ([answers], [] if not any(answers) else None), seed
        assert len(table.lines) + len(table.skipped) + (table.header is not None) == len(rows), seed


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
        ("a.csv", 'id, comment\n1, late\n2, "cold, too"\n', ["late", "cold, too"]),
        ("a.csv", "What a mess!\nrude\n", ["What a mess!", "rude"]),
        ("a.jsonl", '{"text": "late", "tags": ["a", "b"]}', ["late"]),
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
        ("a.xlsx", FORMS["titled.xlsx"][:900], None, "not a zip file"),
        ("a.csv", "id,comment\n1,\n2, \n", "comment", "has no texts"),
        ("a.csv", "id,region,comment\n1,North,\n2,South,\n", None, "'comment' seems blank"),
        ("a.jsonl", "\n", None, "is empty"),
        ("a.csv", "Our survey\ncomment\nlate\n", None, "If it is a title, give the header's row"),
        ("a.csv", delimited(), "coment", "no column 'coment'.*'id', 'name', 'comment'"),
        ("a.csv", "good,bad\nthe food was hot,it came very late\n", None, "'good', 'bad'"),
        ("a.csv", "id,comment\n1,ok\n2,late, cold\n3,ok\n", None, "Line 3 .* more cells"),
        ("a.csv", 'id,comment\n1,"late\n2,ok\n3,ok\n', None, "line 2 opens a quotation mark"),
        ("a.jsonl", '{"text": "ok"}\n{"text": "cu', None, "not whole JSON.* line 2"),
        ("a.txt", "ok\n" + "word " * 7000, None, "Text 2 .* limit of 32,000"),
        ("a.csv", "Parcel came late\nLovely staff\n", None, "--header 1 or --header none"),
        ("a.csv", "Why?\nlate\n", None, "--header 1 or --header none"),
        ("a.csv", "What happened to it?\nlate\n", None, "--header 1 or --header none"),
        ("a.json", '[{"id": 1, "all": [{"text": "it was late"}]}]', "all", "lists or objects"),
        ("a.jsonl", '{"id": 1, "all": ["it was very late"]}', None, "lists or objects"),
        ("a.json", '{"a": {"text": "it was late"}}', None, "no list of records"),
        ("a.txt", "user17\nuser18\n", None, "ids or numbers"),
        ("a.csv", "id,user\n1,user17\n2,user18\n", None, "None of the columns holds text"),
        ("a.xls", "<html><table><tr><td>late</table>", None, "HTML"),
        ("a.xlsx", workbook([["id", "comment"], [1, '=A2&"x"']]), None, "formulas"),
        ("a.xlsx", workbook([["=1+1"]]), None, "formulas"),
        ("a.xlsx", workbook([HEADER, *ROWS], [HEADER, *ROWS]), "comment", "'Sheet1'.*--sheet"),
        ("a.zip", zipped("a.csv", "b.csv"), None, "exactly one file"),
        ("a.csv.gz", FORMS["packed.csv.gz"][:60], None, "Cannot read .* ended"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, column, message):
    with pytest.raises(SemattnError, match=message):
        read(content, name, column)


@pytest.mark.parametrize("name", ["clean.csv", "titled.xlsx", "lines.jsonl"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 4), ("MAX_BYTES", 100)])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, name, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SemattnError, match="over the limit of"):
        read(FORMS[name], name)


@pytest.mark.parametrize(("name", "row"), [("a.csv.gz", b"1,late\n"), ("a.json.gz", b"{},")])
def test_millions_of_rows_are_refused_before_they_are_decoded(read, monkeypatch, name, row):
    monkeypatch.delattr(formats, "decode")
    with pytest.raises(SemattnError, match="limit of 200,000 rows"):
        read(gzip.compress(row * 3_000_000, 1), name)


def test_rows_far_past_the_limit_are_not_kept(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 4)
    assert len(delimited_text.split("1,late\n" * 100, ",")) == 6
    assert len(delimited_text.split(",\n" * 100 + "1,late\n", ",")) == 101


def test_an_endless_source_is_refused():
    with pytest.raises(SemattnError, match="limit of 200,000"):
        sources.read(iter(lambda: "late", None))


def test_columns_of_one_name_are_all_kept(tmp_path):
    (tmp_path / "a.csv").write_text("q,q,\nlate,rude,cold\n")
    assert list(sources.read(tmp_path / "a.csv", "q")[0]) == ["q", "q (2)", "column 3"]
