"""A saved exploration: three files for people, and two from which it opens again."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file
from safetensors.numpy import save as serialize

from semattn.errors import SemattnError
from semattn.exploration.contents import Contents, Index, Topic
from semattn.files import digest, together

FORMAT = 1
ABOUT, VECTORS = "exploration.json", "vectors.safetensors"
FILES = "texts.csv", "topics.csv", "report.html", VECTORS, ABOUT
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?%?")


def spreadsheet(rows: Iterable[Sequence[str]]) -> bytes:
    """CSV that Excel reads as UTF-8. A cell that it would run as a formula gets an apostrophe."""

    def inert(cell: str) -> str:
        risky = cell.lstrip().startswith(tuple("=+-@")) and not _NUMBER.fullmatch(cell.strip())
        return f"'{cell}" if risky else cell

    file = io.StringIO()
    csv.writer(file).writerows(map(inert, row) for row in rows)
    return file.getvalue().encode("utf-8-sig")


def check_free(folder: Path, source: Path | None = None) -> None:
    """Only an earlier exploration's files may be replaced, and only while they are as it left
    them. A user who has worked in texts.csv has made it their own."""
    folder = folder.expanduser()
    if blocking := next((path for path in [folder, *folder.parents] if path.is_file()), None):
        raise SemattnError(f"{blocking} is a file. The output needs a folder.")
    try:
        about = json.loads((folder / ABOUT).read_bytes())
        ours = about["files"] | {ABOUT: digest(folder / ABOUT)}
    except (OSError, ValueError, KeyError, TypeError):
        ours = {}
    for path in (folder / name for name in FILES if (folder / name).exists()):
        if source and source.expanduser().resolve() == path.resolve():
            raise SemattnError(f"{path} is the input, and would be replaced. Name another folder.")
        if path.is_dir() or ours.get(path.name) != digest(path):
            raise SemattnError(
                f"{path} has been edited, or is not from an exploration, and would be replaced. "
                "Move it, or name another folder."
            )


def save(
    folder: Path, contents: Contents, index: Index, table: list[list[str]], pages: dict[str, bytes]
) -> None:
    """`table` is the input with its header. It is kept apart, since texts.csv may be edited."""
    check_free(folder)
    arrays = {name: value for name, value in vars(index).items() if name != "words"}
    files = pages | {VECTORS: serialize(arrays)}
    with together(folder.expanduser().resolve()) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        about: dict[str, Any] = {"format": FORMAT, "files": {n: digest(draft / n) for n in files}}
        about |= {"contents": vars(contents), "words": index.words, "table": table}
        text = json.dumps(about, default=asdict, ensure_ascii=False, separators=(",", ":"))
        (draft / ABOUT).write_bytes(f"{text}\n".encode())


def load(folder: Path) -> tuple[Contents, Index, list[list[str]]]:
    folder = folder.expanduser()
    if not (folder / ABOUT).is_file():
        raise SemattnError(f"{folder} holds no exploration. Make one with semattn explore.")
    try:
        about = json.loads((folder / ABOUT).read_bytes())
        if about["format"] > FORMAT:
            raise SemattnError(f"{folder} was saved by a newer semattn. Upgrade to open it.")
        if digest(folder / VECTORS) != about["files"][VECTORS]:
            raise ValueError(f"{VECTORS} is not the one that was saved")
        topics = [Topic(**topic) for topic in about["contents"]["topics"]]
        contents = Contents(**about["contents"] | {"topics": topics})
        return contents, Index(words=about["words"], **load_file(folder / VECTORS)), about["table"]
    except (ValueError, KeyError, TypeError, SafetensorError) as error:
        raise SemattnError(f"{folder} is not a whole exploration: {error}") from None
