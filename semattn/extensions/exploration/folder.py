"""A saved exploration: three files for people, and two from which it opens again."""

import json
import re
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError
from safetensors.numpy import load_file
from safetensors.numpy import save as serialize

from semattn.errors import SemattnError
from semattn.extensions.exploration.answers import same_answers
from semattn.extensions.exploration.contents import Contents, Index
from semattn.files import atomic, check_writable, digest, settle, together, user_path
from semattn.progress import warn

FORMAT = 3
TEXTS, TOPICS = "texts.csv", "topics.csv"
ABOUT, VECTORS = "exploration.json", "vectors.safetensors"
#: The files whose edits `semattn revise` takes up.
TABLES = TEXTS, TOPICS
#: The folder in which `semattn revise` keeps the version before its latest changes.
BEFORE = "before-revise"
FILES = *TABLES, "report.html", "breakdown.csv", VECTORS, ABOUT
SPREADSHEETS = ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"
_OUR_COPY = re.compile(r"(texts|topics)\.(edited|earlier)\d*\.csv")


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


def _recorded(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file, as the last save wrote it."""
    try:
        return json.loads((folder / ABOUT).read_bytes())["files"] | {ABOUT: digest(folder / ABOUT)}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def edited(folder: Path) -> list[str]:
    """Those of an exploration's files in the folder that are not as an exploration left them."""
    settle(folder)
    ours = _recorded(folder)
    present = [path for name in FILES if (path := folder / name).exists()]
    return [path.name for path in present if path.is_dir() or ours.get(path.name) != digest(path)]


def check_free(folder: Path, source: Path | None = None, taken_up: Collection[str] = ()) -> None:
    """Only an earlier exploration's files may be replaced, and only while they are as it left
    them, or their edits have been `taken_up`."""
    check_writable(folder := user_path(folder))
    for path in (folder / name for name in FILES):
        if source and user_path(source).resolve() == path.resolve():
            raise SemattnError(f"{path} is the input, and would be replaced. Name another folder.")
    for name in edited(folder):
        if name in taken_up:
            continue
        can_revise = name in TABLES and (folder / ABOUT).exists()
        remedy = f"Take up its edits with semattn revise {folder}" if can_revise else "Move it"
        raise SemattnError(
            f"{folder / name} has been edited, or is not from an exploration, and would be "
            f"replaced. {remedy}, or name another folder."
        )


def unread(folder: Path) -> list[str]:
    """Tables that may hold edits under another name, such as texts.xlsx or "texts (1).csv": those
    that are named after one of ours, and any that are newer than the last save."""
    saved_at, found = (folder / ABOUT).stat().st_mtime, []
    for path in sorted(folder.iterdir()):
        is_table = path.suffix.lower() in SPREADSHEETS and path.is_file()
        is_ours = path.name in FILES or _OUR_COPY.fullmatch(path.name)
        is_lock = path.name.startswith(("~$", "."))
        if not is_table or is_ours or is_lock:
            continue
        if re.search("texts|topics", path.name.lower()) or path.stat().st_mtime > saved_at:
            found.append(path.name)
    return found


def copies(folder: Path) -> list[str]:
    """The copies of texts.csv and of whole explorations that earlier runs have left."""
    found = [*folder.glob("texts.*.csv"), *folder.glob("previous*")]
    return sorted(path.name for path in found)


def unused(folder: Path, pattern: str) -> str:
    """A name for a copy. The braces in the pattern take a number, if one is needed."""
    options = (pattern.format(n or "") for n in count())
    return next(option for option in options if not (folder / option).exists())


def save(
    folder: Path,
    contents: Contents,
    index: Index,
    table: list[list[str]],
    pages: dict[str, bytes],
    taken_up: Mapping[str, str] | None = None,
) -> None:
    """`taken_up` has the SHA-256 of the files whose edits are in `contents`. A file that is neither
    one of those nor as we left it stays, and `revise` can take it up later."""
    _keep_other_coding(folder, contents)
    known = {**_recorded(folder), **(taken_up or {})}
    editable = {name: known.get(name, "") for name in pages if name.endswith(".csv")}
    arrays = {name: v for name, v in vars(index).items() if name != "words"}
    files = pages | {VECTORS: serialize(arrays)}
    with together(folder.resolve(), editable) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        hashes = {name: digest(draft / name) for name in files}
        about = Stored(FORMAT, hashes, contents, index.words, table)
        (draft / ABOUT).write_bytes(msgspec.json.encode(about) + b"\n")
    for name in editable:
        if digest(folder / name) == hashes[name]:
            continue
        remedy = "Close it" if name in TABLES else "Close it, move it away"  # See `check_free`.
        warn(
            f"{folder / name} is locked, or has just been saved, so it was left as it is. "
            f"{remedy}, and run semattn revise {folder}."
        )


def _keep_other_coding(folder: Path, new: Contents) -> None:
    """Copy an edited exploration that is about to be replaced by one that does not come from it."""
    if not (folder / ABOUT).exists():
        return
    with suppress(ValueError, LookupError, TypeError):  # One that cannot be read is kept too.
        old = _upgraded(json.loads((folder / ABOUT).read_bytes()))["contents"]
        if not old["is_edited"] or old["versions"][-1]["name"] in {v.name for v in new.versions}:
            return
    with atomic(copy := folder / unused(folder, "previous{}")) as draft:
        draft.mkdir()
        for name in FILES:
            if (folder / name).exists():
                shutil.copyfile(folder / name, draft / name)
    warn(f"The exploration that was in {folder} is kept, with its edits, in {copy}.")


def load(folder: Path) -> tuple[Contents, Index, list[list[str]]]:
    settle(folder)
    if not (folder / ABOUT).is_file():
        raise SemattnError(f"{folder} holds no exploration. Make one with semattn explore.")
    try:
        about = json.loads((folder / ABOUT).read_bytes())
        if about["format"] > FORMAT:
            raise SemattnError(f"{folder} was saved by a newer semattn. Upgrade to open it.")
        stored = msgspec.convert(_upgraded(about), Stored, str_keys=True)
        if digest(folder / VECTORS) != stored.files[VECTORS]:
            raise SemattnError(f"{folder} is not a whole exploration: {VECTORS} has changed.")
        arrays = load_file(folder / VECTORS)
        index = Index(arrays["vectors"], stored.words, arrays["word_vectors"], arrays["centre"])
        _check(stored, index)
    except (ValueError, LookupError, TypeError, RecursionError, SafetensorError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise SemattnError(f"{folder} is not a whole exploration. In {ABOUT}: {reason}") from None
    return stored.contents, index, stored.table


def _upgraded(about: Any) -> Any:
    """Before format 3, the CSV files had no keys, nothing said whether there had been edits, and
    a text had one second topic at the most."""
    if about["format"] < 3:
        contents = (_from_1(about) if about["format"] == 1 else about)["contents"]
        name = f"v1-{about['files'][TEXTS][:4]}{about['files'][TOPICS][:4]}"
        contents |= {"versions": [{"name": name, "format": about["format"]}], "is_edited": True}
        seconds = [contents["seconds"][i] for i in contents["rows"]]
        contents["others"] = [
            [second] if cluster and second not in (0, cluster) else []
            for cluster, second in zip(contents["clusters"], seconds, strict=True)
        ]
    return about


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
    sizes = {len(found.marks), len(found.empty), len(index.vectors), len(every)}
    faults = {
        "texts": len(sizes) > 1,
        "rows": {*found.rows} - {-1} != every
        or not len(rows) == len(found.rows) == len(found.clusters) == len(found.others),
        "table": any(len(row) != len(header) for row in rows)
        or not {found.column, *found.by} <= {*header},
        "clusters": len(numbers) != len(found.topics) + 1
        or not {*found.clusters, *chain(*(found.examples or {}).values())} <= numbers
        or not {*chain(*found.others)} <= numbers - {0},
        "topics": any(
            len(t.circle) != 3 or not {*t.members, *t.quotes} <= every for t in found.topics
        ),
        "centres": any(len(t.centre) not in (0, len(index.centre)) for t in found.topics),
        "versions": not found.versions,
        "words": len(stored.words) != len(index.word_vectors),
    }
    if damaged := [name for name, fault in faults.items() if fault]:
        raise ValueError(f"the {damaged[0]} do not agree with the rest")
