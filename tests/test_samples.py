"""Small files as people really save them. `samples/expected.tsv` says what each one holds."""

import csv
from pathlib import Path

import pytest

from semattn import SemattnError
from semattn.exploration import sources
from semattn.inputs.pair_files import read_pairs

SAMPLES = Path(__file__).with_name("samples")
LINES = (SAMPLES / "expected.tsv").read_text(encoding="utf-8").splitlines()
EXPECTED = list(csv.DictReader(LINES, delimiter="\t", quoting=csv.QUOTE_NONE))
#: These are refused, with the cause and the remedy.
ASKED = {"no-header-one-column.csv": "--header none", "web-export.xls": "HTML .* save it as .xlsx"}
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
