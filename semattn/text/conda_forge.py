"""Language resources that pip cannot install, from conda-forge. This needs no conda."""

import asyncio
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from semattn.errors import Unavailable
from semattn.files import cache_folder
from semattn.progress import announce, counted_writes

CHANNEL = "conda-forge"


@contextmanager
def unpacked(name: str, version: str, remedy: str) -> Iterator[Path]:
    """A package's files, in a folder of the cache that lasts as long as the block."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=cache_folder()) as scratch:
        try:
            with ThreadPoolExecutor(1) as apart:  # A notebook's own thread has an event loop.
                folder = apart.submit(asyncio.run, _unpack(name, version, Path(scratch))).result()
        except Exception as error:  # rattler has an error of its own for every kind of fault.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            raise Unavailable(
                f"Could not download {name} from {CHANNEL}: {reason}. {remedy}"
            ) from None
        yield folder


async def _unpack(name: str, version: str, scratch: Path) -> Path:
    from rattler import Client, Gateway, Platform, package_streaming

    platforms = [Platform("noarch"), Platform("linux-64")]  # Data suits any platform.
    wanted = [f"{name}=={version}"]
    found = await Gateway(scratch).query([CHANNEL], platforms, wanted, recursive=False)
    if not (records := [record for each in found for record in each]):
        raise LookupError(f"it has no version {version}")
    record, archive = records[0], scratch / records[0].file_name
    size = record.size or 0
    announce(f"Downloading {name} ({size / 1e6:.0f} MB). This happens once.")
    with archive.open("wb") as file, counted_writes(file, name, size) as writer:
        await package_streaming.download_to_writer(Client.default_client(), record.url, writer)
    announce("Unpacking it, which can take a few minutes.")
    if package_streaming.extract(archive, scratch / "files")[0] != record.sha256:
        raise ValueError("the checksum is wrong")
    return scratch / "files"
