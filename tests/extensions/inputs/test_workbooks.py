"""xlsx, xls and ods files read as a spreadsheet shows them, and all read alike."""

import csv
import io
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest

from semattn import SemattnError
from semattn.extensions.exploration import breakdown, sources
from semattn.extensions.inputs import limits

FAULTS = Path(__file__).parents[2] / "samples/faults"


def cell(text="", **attributes):
    written = "".join(f' table:{k.replace("_", "-")}="{v}"' for k, v in attributes.items())
    if not text:
        return f"<table:table-cell{written}/>"
    content = f"<text:p>{text}</text:p>"
    return f'<table:table-cell office:value-type="string"{written}>{content}</table:table-cell>'


def row(*cells, **attributes):
    written = "".join(f' table:{k.replace("_", "-")}="{v}"' for k, v in attributes.items())
    return f"<table:table-row{written}>{''.join(cells)}</table:table-row>"


@pytest.fixture
def ods(tmp_path):
    """Writes the sample ods file again, with other rows."""

    def write(*rows):
        source = zipfile.ZipFile(FAULTS / "merged-region.ods")
        xml = source.read("content.xml").decode()
        before, after = xml.partition("<table:table-row>")[0], xml.rpartition("-row>")[2]
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
            for name in source.namelist():
                edited = before + "".join(rows) + after
                archive.writestr(name, edited if name == "content.xml" else source.read(name))
        return tmp_path / "a.ods"

    return write


def test_a_merged_cell_in_ods_counts_for_each_of_its_rows():
    table, _ = sources.read(FAULTS / "merged-region.ods")
    assert breakdown.groups(table["region"], None).tolist() == ["North"] * 8 + ["South"] * 8


def test_a_merge_in_ods_is_found_after_repeated_rows_and_cells(ods):
    gap, covered = cell(number_columns_repeated=2), "<table:covered-table-cell/>"
    path = ods(
        row(gap, number_rows_repeated=3),
        row(gap, cell("region"), cell("comment")),
        row(gap, cell("North", number_rows_spanned=3), cell("it was late")),
        row(gap, covered, cell("a rude driver"), number_rows_repeated=2),
        row(gap, cell(), cell("all was fine")),
        row(cell(number_columns_repeated=1024), number_rows_repeated=1_048_000),
    )
    assert sources.read(path)[0]["region"].tolist() == ["North", "North", "North", ""]


def test_an_xls_file_reads_as_it_is_shown():
    table, column = sources.read(FAULTS / "formatted.xls")
    assert table.drop(columns=column).to_dict("list") == {
        "id": ["00001", "00002", "00003", "00004"],
        "region": ["North", "North", "South", "South"],
        "day": ["2024-03-01", "2024-03-21", "2024-04-10", "2024-04-30"],
        "done": ["TRUE", "FALSE", "1.5", "#N/A"],
    }


@pytest.mark.parametrize(
    ("name", "count", "hidden"),
    [("filtered-rows.xlsx", 16, "8 hidden rows"), ("formatted.xls", 4, "1 hidden row")],
)
def test_hidden_rows_are_read_and_counted(said, name, count, hidden):
    assert len(sources.read(FAULTS / name)[0]) == count
    assert f"{count} texts and 0 blank in 'comment', including {hidden}." in said()[0]


def test_only_the_hidden_rows_of_the_table_are_counted(ods, tmp_path, said):
    path = ods(
        row(cell("comment")),
        row(cell("it was late"), visibility="filter", number_rows_repeated=2),
        row(cell("a rude driver"), visibility="collapse"),
        row(cell("all was fine")),
        row(cell(), visibility="collapse", number_rows_repeated=1_048_000),
    )
    assert len(sources.read(path)[0]) == 4
    assert "including 3 hidden rows" in said()[0]

    book = openpyxl.load_workbook(FAULTS / "filtered-rows.xlsx")
    other = book.create_sheet("Other", 0)
    for text in ["comment", *["it was late"] * 12]:
        other.append([text])
    book.save(tmp_path / "a.xlsx")
    sources.read(tmp_path / "a.xlsx", sheet="Other")
    assert "hidden" not in said()[0].partition(")")[2]


@pytest.mark.parametrize(
    "far_rows",
    [
        [
            row(cell(), number_rows_repeated=1_048_573),
            row(cell(number_columns_repeated=25), cell("x")),
        ],
        [row(cell("x", number_columns_repeated=26), number_rows_repeated=1_048_574)],
    ],
    ids=["stray", "repeated"],
)
def test_a_vast_ods_sheet_is_refused_before_its_grid_is_built(ods, monkeypatch, far_rows):
    monkeypatch.delattr("python_calamine.CalamineWorkbook")
    with pytest.raises(SemattnError, match=r"row 1,048,576 and column Z\. Delete the stray"):
        sources.read(ods(row(cell("comment")), row(cell("it was late")), *far_rows))


def test_a_stray_cell_in_xls_is_refused_in_little_memory(monkeypatch):
    monkeypatch.delattr("python_calamine.CalamineWorkbook")  # Its memory is not traced.
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)  # Reading reserves this much, and uses none.
    tracemalloc.start()
    try:
        with pytest.raises(SemattnError, match=r"row 65,536 and column IV\. Delete the stray"):
            sources.read(FAULTS / "stray-last-row.xls")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50e6  # The pointers of the whole grid alone would take 134 MB.


def answers_with_days(number_format):
    book = openpyxl.Workbook()
    book.active.append(["comment", "day"])
    for answer in csv.DictReader((FAULTS / "answers.csv").read_text().splitlines()):
        book.active.append([answer["comment"], int(answer["day"])])
        book.active.cell(book.active.max_row, 2).number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


def day_groups(path):
    return breakdown.groups(sources.read(path)[0]["day"], None).value_counts().to_dict()


MONTHS = {"2024-03": 11, "2024-04": 10, "2024-05": 7}


@pytest.mark.parametrize(
    "number_format", ["mm-dd-yy", "dd/mm/yyyy hh:mm", "mmm-yy", "[$-F800]dddd, mmmm dd, yyyy"]
)
def test_numbers_that_a_workbook_formats_as_dates_go_by_month(tmp_path, number_format):
    (tmp_path / "a.xlsx").write_bytes(answers_with_days(number_format))
    assert day_groups(tmp_path / "a.xlsx") == MONTHS


def test_so_do_those_in_a_date_format_of_japanese_excel(tmp_path):
    source = zipfile.ZipFile(io.BytesIO(answers_with_days("mm-dd-yy")))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'numFmtId="14"', b'numFmtId="31"'))
    assert day_groups(tmp_path / "a.xlsx") == MONTHS


def test_so_do_the_dates_of_an_ods_file(ods):
    day = '<table:table-cell office:value-type="date" office:date-value="{}"/>'.format
    days = "2024-03-01", "2024-03-31T23:00:00", "2024-04-02"
    rows = [row(day(each), cell("it was late")) for each in days]
    assert day_groups(ods(row(cell("day"), cell("comment")), *rows)) == {"2024-03": 2, "2024-04": 1}


def test_numbers_with_no_date_format_go_into_bins(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(answers_with_days("General"))
    assert next(iter(day_groups(tmp_path / "a.xlsx"))) == "45352 to 45367"
