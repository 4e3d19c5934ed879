"""A researcher's own pairs, vectors and translations."""

import gzip

import numpy as np
import openpyxl
import pytest

from semattn.errors import SemattnError
from semattn.extensions.inputs import limits
from semattn.extensions.inputs.pair_files import read_pairs
from semattn.study.translations import read_lines
from semattn.text.vector_files import read_vectors
from semattn.text.vectors import initial_table

PAIRS = [("The café, at last", "It’s “here”", 4.5), ("None", "42 dogs", 0.0)]
CLEAN = 'left,right,score\n"The café, at last",It’s “here”,4.5\nNone,42 dogs,0\n'
TABS = "The café, at last\tIt’s “here”\t4.5\nNone\t42 dogs\t0\n"


def saved(tmp_path, content, name="file.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        f"My pairs,,\n\n{CLEAN},,\n",
        TABS,
        f"one\ttwo\trating\n{TABS}".encode("utf-16"),
        "sep=;\nid;Score;Text 2;text_A\n1;4,5;It’s “here”;The café, at last\n2;0;42 dogs;None",
    ],
)
def test_pairs_read_the_same_however_they_were_saved(tmp_path, content):
    assert read_pairs(saved(tmp_path, content), 0, 5) == PAIRS


def test_pairs_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["My pairs"], [], ["left", "right", "score"], *PAIRS]:
        book.active.append(row)
    book.save(tmp_path / "pairs.xlsx")
    assert read_pairs(tmp_path / "pairs.xlsx", 0, 5) == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{CLEAN}"a\nb",c,1\nd,e,7', r"Line 6 of .* '7', which is not a number from 0 to 5"),
        (f"{CLEAN}a,b,nan", "Line 4 .* not a number"),
        (f"{CLEAN}a,,3", "Line 4 .* lacks one"),
        (f"{CLEAN}a,b,3,5", "Line 4 .* more cells"),
        (f'{CLEAN}"a,b,3\nc,d,1', "line 4 opens a quotation mark"),
        ("a,b,c,d\nx,y,1,2\n", "left, right and score"),
        ("n,one,two\n1,a b,c d\n2,e f,g h\n3,i j,k l\n", "pairs with no scores"),
        ("a dog,a cat,\na man,a boy,3\na car,a bus,2\n", "-p header none"),
        ("a dog,,1\na man,a boy,3\na car,a bus,2\n", "Line 1 .* lacks one"),
        (" \n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "is not text"),
        (b"PK\x03\x04broken", "not a zip file"),
    ],
)
def test_a_bad_pair_file_gets_a_message(tmp_path, content, message):
    with pytest.raises(SemattnError, match=message):
        read_pairs(saved(tmp_path, content), 0, 5)


def test_scores_from_0_to_1_are_stretched_and_that_is_said(tmp_path, said):
    path = saved(tmp_path, "left,right,label\na,b,1\nc,d,0.2\n")
    assert [gold for *_, gold in read_pairs(path, 0, 5)] == [5, 1]
    assert "1 is taken as the top of the scale" in said()[0]
    assert [gold for *_, gold in read_pairs(path, 0, 1)] == [1, 0.2]


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "1 rows"), ("MAX_BYTES", "MB")])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(SemattnError, match=f"over the limit of .*{message}"):
        read_pairs(saved(tmp_path, CLEAN), 0, 5)


def test_translations_keep_their_own_quotation_marks(tmp_path):
    path = saved(tmp_path, '"Go," he said\tb\n"c\td\n')
    assert read_lines(path, 2) == [('"Go," he said', "b"), ('"c', "d")]
    with pytest.raises(SemattnError, match="has 2 pairs"):
        read_lines(path, 3)
    with pytest.raises(SemattnError, match="Line 2"):
        read_lines(saved(tmp_path, "a\tb\nc\ne\tf\n"), 3)


TABLE = np.array([[1, 0.5, -2], [0, 3, 4]], "<f4")
GLOVE = "dog 1 0.5 -2\ncafé 0 3 4\n".encode()
BINARY = b"2 3\ndog " + TABLE[0].tobytes() + "\ncafé ".encode() + TABLE[1].tobytes()


@pytest.mark.parametrize(
    "content",
    [GLOVE, b"2 3\r\n" + GLOVE, BINARY, gzip.compress(GLOVE), gzip.compress(BINARY)],
    ids=["glove", "word2vec text", "word2vec binary", "glove gzip", "binary gzip"],
)
def test_vector_files(tmp_path, content):
    words, table = read_vectors(saved(tmp_path, content))
    assert words == ["dog", "café"] and table.tolist() == TABLE.tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BINARY[:-3], "ends after 1"),
        (GLOVE + b"cat 1 2\n", "line 3"),
        (b"", "no word vectors"),
        (GLOVE.decode().encode("utf-16"), "in UTF-8: line 1"),
    ],
)
def test_a_bad_vector_file_gets_a_message(tmp_path, content, message):
    with pytest.raises(SemattnError, match=message):
        read_vectors(saved(tmp_path, content))


def test_embeddings_are_reduced_by_pca(tmp_path):
    path = saved(tmp_path, "a 3 1 7\nb -3 1 7\nc 0 1 7\n")  # All the variance is on one axis.
    table = initial_table(str(path), ["a", "b", "c"], size=1, seed=0)
    assert table.ravel().tolist() == pytest.approx([0, 1.5, -1.5, 0])
