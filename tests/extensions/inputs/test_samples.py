"""Small files as people really save them. Each folder's `expected.tsv` says what they hold."""

import csv
import zipfile
from pathlib import Path

import pytest

from semattn import SemattnError
from semattn.extensions.exploration import breakdown, sources
from semattn.extensions.inputs.pair_files import read_pairs

SAMPLES = Path(__file__).parents[2] / "samples"
EXPECTED = [
    sample | {"file": (listing.parent / sample["file"]).relative_to(SAMPLES).as_posix()}
    for listing in (SAMPLES / "expected.tsv", SAMPLES / "surveys/expected.tsv")
    for sample in csv.DictReader(
        listing.read_text(encoding="utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    )
]
#: These are refused, with the cause and the remedy.
ASKED = {
    "no-header-one-column.csv": "--header none",
    "web-export.xls": "HTML .* save it as .xlsx",
    "surveys/first-answer-asks.csv": "--header none",
    "surveys/only-ids.csv": "ids or numbers.*--column",
}
ENDS = {5: "top of the scale", 0: "bottom of the scale"}


def read(sample):
    path = SAMPLES / sample["file"]
    if sample["kind"] == "pairs":
        return [f"{a} | {b} | {ENDS.get(gold, gold)}" for a, b, gold in read_pairs(path, 0, 5)]
    table, column = sources.read(path, sample["flags"].removeprefix("--column ") or None)
    return table[column].tolist()


@pytest.mark.parametrize("sample", EXPECTED, ids=lambda sample: sample["file"])
def test_a_sample_gives_its_rows(sample):
    if sample["file"] in ASKED:
        assert sample["may_ask"] == "yes"
        with pytest.raises(SemattnError, match=ASKED[sample["file"]]):
            read(sample)
    else:
        rows = read(sample)
        assert [str(len(rows)), rows[0], rows[-1]] == [sample[k] for k in ("rows", "first", "last")]


def test_the_flag_that_is_asked_for_keeps_a_first_answer_that_is_a_question():
    table, column = sources.read(SAMPLES / "surveys/first-answer-asks.csv", header="none")
    assert (len(table), table[column][0]) == (9, "Why is delivery so slow?")


def test_a_merged_cell_counts_for_each_of_its_rows():
    table, _ = sources.read(SAMPLES / "surveys/merged-region.xlsx")
    assert breakdown.groups(table["region"], None).tolist() == ["North"] * 4 + ["South"] * 4


def test_a_carriage_return_in_a_workbook_is_a_line_break():
    table, _ = sources.read(SAMPLES / "surveys/carriage-return.xlsx")
    assert table.iloc[0].tolist() == ["00000", "Line one\nline two here"]


def test_a_workbook_reads_the_same_from_a_zip_file(tmp_path):
    path = SAMPLES / "surveys/carriage-return.xlsx"
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.write(path, path.name)
    assert sources.read(tmp_path / "packed.zip")[0].equals(sources.read(path)[0])


def test_a_stray_cell_is_refused_before_the_empty_grid_is_built(monkeypatch):
    monkeypatch.delattr("python_calamine.CalamineWorkbook")
    with pytest.raises(SemattnError, match=r"row 1,048,576 and column Z\. Delete the stray"):
        sources.read(SAMPLES / "surveys/stray-last-row.xlsx")
