"""Fetch a corpus file on first use, and check it against its pinned hash."""

import csv
import hashlib
import http.client
import os
import re
import urllib.request
from functools import cache
from pathlib import Path
from typing import NamedTuple

from semattn.errors import Unavailable
from semattn.files import cache_folder, write_bytes


class Source(NamedTuple):
    size: int
    sha256: str
    url: str


@cache
def sources() -> dict[str, Source]:
    with Path(__file__).with_name("sources.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["file"]: Source(int(row["bytes"]), row["sha256"], row["url"]) for row in rows}


def hashes(*folders: str) -> dict[str, str]:
    """The pinned hash of every file in the named corpora. Nothing is downloaded."""
    return {name: s.sha256 for name, s in sources().items() if name.split("/")[0] in folders}


def fetch(name: str) -> bytes:
    """The content of a corpus file: from the cache, or else `SEMATTN_MIRROR`, or else its URL."""
    source, path = sources()[name], cache_folder() / "corpora" / name
    if path.is_file() and _matches(content := path.read_bytes(), source):
        return content
    mirror = os.environ.get("SEMATTN_MIRROR")
    try:
        if mirror:
            content = (Path(mirror) / name).read_bytes()
        else:
            with urllib.request.urlopen(source.url, timeout=30) as response:
                content = response.read(source.size + 1)
    except (OSError, http.client.HTTPException) as error:
        proxy = (
            "a proxy refused it, with "
            if re.search("Tunnel connection|Error 407", str(error))
            else ""
        )
        raise _failure(name, source, mirror, f"{proxy}{error}") from None
    if not _matches(content, source):
        raise _failure(name, source, mirror, "the checksum is wrong")
    write_bytes(path, content)
    return content


def _matches(content: bytes, source: Source) -> bool:
    return hashlib.sha256(content).hexdigest() == source.sha256


def _failure(name: str, source: Source, mirror: str | None, reason: str) -> Unavailable:
    if mirror:
        return Unavailable(
            f"Could not copy {name} from SEMATTN_MIRROR ({mirror}): {reason}. "
            f"Mend that folder, or unset SEMATTN_MIRROR to download {source.url}"
        )
    return Unavailable(
        f"Could not download {name} from {source.url}: {reason}. "
        f"Try again, or set SEMATTN_MIRROR to a folder that holds {name}."
    )
