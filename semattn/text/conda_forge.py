"""Language resources that pip cannot install, from conda-forge. This needs no conda."""

import bz2
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rattler import Channel

from semattn.errors import Unavailable
from semattn.files import cache_folder, lock
from semattn.progress import announce
from semattn.text.download import download

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHANNEL = "conda-forge"
#: Each package's file in the channel, and its SHA-256.
PACKAGES = {
    "nltk_data": (
        "linux-64/nltk_data-2022.05.27-ha770c72_0.tar.bz2",
        "d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e",
    ),
    "en_core_web_lg": (
        "noarch/spacy-model-en_core_web_lg-3.8.0-pyhd8ed1ab_0.conda",
        "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    ),
}


@contextmanager
def unpacked(name: str, folders: Sequence[str], remedy: str) -> Iterator[Path]:
    """Some of a package's folders, in a scratch folder that lasts as long as the block."""
    (path, sha256), scratch = PACKAGES[name], cache_folder() / ".unpacking"
    with lock("conda-forge"):
        shutil.rmtree(scratch, ignore_errors=True)  # A killed process may have left it.
        announce(f"Downloading {name} from {CHANNEL}. This happens once, and takes a few minutes.")
        try:
            url = Channel(CHANNEL).base_url + path
            _extract(download(url, scratch / Path(path).name, sha256), tuple(folders), scratch)
            yield scratch
        except OSError as error:
            raise Unavailable(
                f"Could not download {name} from {CHANNEL}: {error}. {remedy}"
            ) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _extract(package: Path, folders: tuple[str, ...], target: Path) -> None:
    """A package is a tar archive in bzip2, or a zip file that holds one in Zstandard."""
    stream: Any
    if package.suffix == ".conda":
        inner = zipfile.Path(package, f"pkg-{package.stem}.tar.zst")
        stream = zstd.open(inner.open("rb"))
    else:
        stream = bz2.open(package)  # noqa: SIM115
    with stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        tar.extractall(target, (m for m in tar if m.name.startswith(folders)), filter="data")
