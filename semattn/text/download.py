"""Downloading a file, and fetching a corpus on first use against its pinned hash."""

import csv
import os
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from semattn.errors import Unavailable
from semattn.files import cache_folder
from semattn.progress import byte_counter

#: A failed download, such as one that a busy server refuses, is tried this many times more.
RETRIES = 3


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


def download(url: str, path: Path, sha256: str | None = None, copy_of: Path | None = None) -> Path:
    """Bring a file to `path`, unless it is there. It comes from `copy_of`, if that is given."""
    import pooch

    pooch.get_logger().setLevel("WARNING")  # It would announce every file.
    name, retries = path.name, 0 if copy_of else RETRIES
    files = pooch.create(
        path.parent, "", registry={name: sha256}, urls={name: url}, retry_if_failed=retries
    )
    with byte_counter(name) as bar:
        from_web = pooch.HTTPDownloader(bar, chunk_size=2**16, timeout=30)
        copy = copy_of and (lambda _url, target, _files: shutil.copyfile(copy_of, target))
        try:
            return Path(files.fetch(name, downloader=copy or from_web))
        except ValueError:
            raise OSError("the checksum is wrong") from None


def fetch(name: str) -> bytes:
    """The content of a corpus file: from the cache, or else `SEMATTN_MIRROR`, or else its URL."""
    (_, sha256, url), mirror = sources()[name], os.environ.get("SEMATTN_MIRROR")
    path = cache_folder() / "corpora" / name
    try:
        return download(url, path, sha256, Path(mirror, name) if mirror else None).read_bytes()
    except OSError as error:
        if mirror:
            raise Unavailable(
                f"Could not copy {name} from SEMATTN_MIRROR ({mirror}): {error}. "
                f"Mend that folder, or unset SEMATTN_MIRROR to download {url}"
            ) from None
        proxy = "a proxy refused it, with " * ("proxy" in str(error).lower())
        raise Unavailable(
            f"Could not download {name} from {url}: {proxy}{error}. "
            f"Try again, or set SEMATTN_MIRROR to a folder that holds {name}."
        ) from None
