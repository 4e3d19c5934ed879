"""The public corpora, as lists of scored pairs or labelled texts."""

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from semattn.text.download import fetch, sources

TRACKS = {
    "1": "ar-ar",
    "2": "ar-en",
    "3": "es-es",
    "4a": "es-en",
    "4b": "es-en",
    "5": "en-en",
    "6": "tr-en",
}
SPLITS = ("train", "dev", "test")
_SICK_FILES = {"train": "train", "dev": "trial", "test": "test_annotated"}


class Pair(NamedTuple):
    left: str
    right: str
    gold: float
    source: str = ""


def sentences(pairs: Iterable[Pair]) -> list[str]:
    """The distinct sentences of some pairs, in order of appearance."""
    return list(dict.fromkeys(text for pair in pairs for text in (pair.left, pair.right)))


def indexed(lefts: list[str], rights: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The texts of some pairs, once each, and each side's indices among them."""
    row = {text: i for i, text in enumerate(dict.fromkeys(lefts + rights))}
    left, right = (np.array([row[text] for text in side]) for side in (lefts, rights))
    return list(row), left, right


def shuffled[T](items: Sequence[T], seed: int = 0) -> list[T]:
    """A random order that is the same on every run, so its first items are a repeatable sample."""
    return [items[i] for i in np.random.RandomState(seed).permutation(len(items))]


@cache  # Every run of a sweep reads the same files.
def _rows(content: bytes) -> list[list[str]]:
    """Split on line feeds and tabs alone: quotation marks in these files are only text."""
    lines = content.decode("utf-8-sig").split("\n")
    return [[field.strip() for field in line.split("\t")] for line in lines if line.strip()]


def sick(split: str) -> list[Pair]:
    """SICK, scored from 1 to 5."""
    rows = _rows(fetch(f"sick/SICK_{_SICK_FILES[split]}.txt"))[1:]
    return [Pair(row[1], row[2], float(row[3]), "SICK") for row in rows]


def sick_labels(split: str) -> list[tuple[str, str, str]]:
    """SICK's pairs, each with ENTAILMENT, CONTRADICTION or NEUTRAL."""
    return [(r[1], r[2], r[4]) for r in _rows(fetch(f"sick/SICK_{_SICK_FILES[split]}.txt"))[1:]]


def stsb(split: str, with_2017: bool = True) -> list[Pair]:
    """The STS Benchmark, scored from 0 to 5. Its dev and test files hold track 5 of 2017."""
    rows = _rows(fetch(f"stsb/sts-{split}.csv"))
    return [
        Pair(row[5], row[6], float(row[4]), row[1]) for row in rows if with_2017 or row[2] != "2017"
    ]


def other_sts() -> list[Pair]:
    """The scored pairs of the English 2012-2016 sets that the Benchmark omits."""
    return [
        Pair(row[1], row[2], float(row[0]), name.split(".")[1])
        for name in sources()
        if name.startswith("sts/")
        for row in _rows(fetch(name))
        if row[0]
    ]


def sts2017(track: str, english: bool = False) -> list[Pair]:
    """A track of SemEval-2017 Task 1, as it was set or in the published English translation."""
    name = f"track{track}.{TRACKS[track]}"
    gold = _zipped("Sts2017.gs.zip", f"STS2017.gs/STS.gs.{name}.txt")
    if english and track != "5":
        rows = _rows(fetch(f"sts2017/english/STS2017.{name}"))
    else:
        rows = _zipped("Sts2017.eval.v1.1.zip", f"STS2017.eval.v1.1/STS.input.{name}.txt")
    scored = rows[: len(gold)]  # Only the first half of track 6 was ever scored.
    return [Pair(r[0], r[1], float(g[0]), track) for r, g in zip(scored, gold, strict=True)]


def _zipped(archive: str, member: str) -> list[list[str]]:
    with zipfile.ZipFile(io.BytesIO(fetch(f"sts2017/{archive}"))) as file:
        return _rows(file.read(member))


def banking77(split: str) -> tuple[list[str], list[str]]:
    """Customer questions, and the intent of each."""
    content = fetch(f"banking77/{split}.csv").decode("utf-8")
    rows = list(csv.DictReader(io.StringIO(content, newline="")))
    return [row["text"] for row in rows], [row["category"] for row in rows]
