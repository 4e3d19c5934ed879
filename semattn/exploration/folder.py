"""A saved exploration: three files for people, and two from which it opens again."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError
from safetensors.numpy import load_file
from safetensors.numpy import save as serialize

from semattn.errors import SemattnError
from semattn.exploration.answers import same_answers
from semattn.exploration.contents import Contents, Index
from semattn.files import check_writable, digest, settle, together, user_path

FORMAT = 2
ABOUT, VECTORS = "exploration.json", "vectors.safetensors"
#: The files whose edits `semattn revise` takes up.
TABLES = "texts.csv", "topics.csv"
FILES = *TABLES, "report.html", "breakdown.csv", VECTORS, ABOUT
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?%?")


@dataclass
class Stored:
    """What exploration.json holds."""

    format: int
    #: The SHA-256 of each of the other files.
    files: dict[str, str]
    contents: Contents
    words: list[str]
    #: The input with its header. It is kept apart, since texts.csv may be edited.
    table: list[list[str]]


def spreadsheet(rows: Iterable[Sequence[str]]) -> bytes:
    """CSV that Excel reads as UTF-8. A cell that it would run as a formula gets an apostrophe."""

    def inert(cell: str) -> str:
        risky = cell.lstrip().startswith(tuple("=+-@")) and not _NUMBER.fullmatch(cell.strip())
        return f"'{cell}" if risky else cell

    file = io.StringIO()
    csv.writer(file).writerows(map(inert, row) for row in rows)
    return file.getvalue().encode("utf-8-sig")


def edited(folder: Path) -> list[str]:
    """Those of an exploration's files in the folder that are not as an exploration left them."""
    settle(folder)
    try:
        ours = json.loads((folder / ABOUT).read_bytes())["files"] | {ABOUT: digest(folder / ABOUT)}
    except (OSError, ValueError, KeyError, TypeError):
        ours = {}
    present = [path for name in FILES if (path := folder / name).exists()]
    return [path.name for path in present if path.is_dir() or ours.get(path.name) != digest(path)]


def check_free(folder: Path, source: Path | None = None, taken_up: Collection[str] = ()) -> None:
    """Only an earlier exploration's files may be replaced, and only while they are as it left
    them, or their edits have been `taken_up`."""
    check_writable(folder := user_path(folder))
    for path in (folder / name for name in FILES):
        if source and user_path(source).resolve() == path.resolve():
            raise SemattnError(f"{path} is the input, and would be replaced. Name another folder.")
    for name in (name for name in edited(folder) if name not in taken_up):
        can_revise = name in TABLES and (folder / ABOUT).exists()
        remedy = f"Take up its edits with semattn revise {folder}" if can_revise else "Move it"
        raise SemattnError(
            f"{folder / name} has been edited, or is not from an exploration, and would be "
            f"replaced. {remedy}, or name another folder."
        )


def save(
    folder: Path, contents: Contents, index: Index, table: list[list[str]], pages: dict[str, bytes]
) -> None:
    arrays = {name: v for name, v in vars(index).items() if name != "words" and v is not None}
    files = pages | {VECTORS: serialize(arrays)}
    with together(folder.resolve()) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        hashes = {name: digest(draft / name) for name in files}
        about = Stored(FORMAT, hashes, contents, index.words, table)
        (draft / ABOUT).write_bytes(msgspec.json.encode(about) + b"\n")


def load(folder: Path) -> tuple[Contents, Index, list[list[str]]]:
    settle(folder)
    if not (folder / ABOUT).is_file():
        raise SemattnError(f"{folder} holds no exploration. Make one with semattn explore.")
    try:
        about = json.loads((folder / ABOUT).read_bytes())
        if about["format"] > FORMAT:
            raise SemattnError(f"{folder} was saved by a newer semattn. Upgrade to open it.")
        stored = msgspec.convert(_from_1(about) if about["format"] == 1 else about, Stored)
        if digest(folder / VECTORS) != stored.files[VECTORS]:
            raise SemattnError(f"{folder} is not a whole exploration: {VECTORS} has changed.")
        index = Index(words=stored.words, **load_file(folder / VECTORS))
        _check(stored, index)
    except (ValueError, LookupError, TypeError, RecursionError, SafetensorError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SemattnError(f"{folder} is not a whole exploration. In {ABOUT}: {reason}") from None
    return stored.contents, index, stored.table


def _from_1(about: Any) -> Any:
    """Format 1 put every text in a topic, and numbered the topics by their order."""
    contents, cluster = about["contents"], {-1: 0}
    for number, topic in enumerate(contents["topics"], 1):
        near = topic["members"][:50]
        first = same_answers([str(contents["texts"][i]) for i in near])[0]
        topic |= {"number": number, "quotes": [near[i] for i in first[:3]]}
        cluster |= dict.fromkeys(topic["members"], number)
    contents["clusters"], count = [cluster[i] for i in contents["rows"]], len(contents["texts"])
    contents |= {"seconds": [0] * count, "empty": [False] * count}
    return about


def _check(stored: Stored, index: Index) -> None:
    """The parts must agree with each other."""
    found, (header, *rows) = stored.contents, stored.table
    numbers, every = {0, *(t.number for t in found.topics)}, {*range(len(found.texts))}
    sizes = {len(found.marks), len(found.seconds), len(found.empty), len(index.vectors), len(every)}
    faults = {
        "texts": len(sizes) > 1,
        "rows": {*found.rows} - {-1} != every
        or not len(rows) == len(found.rows) == len(found.clusters),
        "table": any(len(row) != len(header) for row in rows)
        or not {found.column, *found.by} <= {*header},
        "clusters": len(numbers) != len(found.topics) + 1
        or not {*found.clusters, *found.seconds} <= numbers,
        "topics": any(
            len(t.circle) != 3 or not {*t.members, *t.quotes} <= every for t in found.topics
        ),
        "centres": any(len(t.centre) not in (0, len(index.centre)) for t in found.topics),
        "words": len(stored.words) != len(index.word_vectors),
    }
    if damaged := [name for name, fault in faults.items() if fault]:
        raise ValueError(f"the {damaged[0]} do not agree with the rest")
