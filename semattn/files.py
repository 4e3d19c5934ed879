"""Where files live, and how they are written without ever being half there."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from semattn.errors import SemattnError

PACKAGE = Path(__file__).resolve().parent
#: The folder with `notebooks/` and `data/results/`: a copy inside a wheel, or else the checkout.
STUDY = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


def cache_folder() -> Path:
    """The home of all that can be fetched or computed again. `SEMATTN_CACHE` moves it."""
    return Path(os.environ.get("SEMATTN_CACHE") or platformdirs.user_cache_dir("semattn"))


def lock(key: str) -> FileLock:
    """Lets one process at a time do the work named by `key`."""
    path = cache_folder() / "locks" / key
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path, is_singleton=True)


def digest(path: Path) -> str:
    """The SHA-256 of a user's file. It is read again only when it has changed."""
    try:
        status = path.stat()
        return _digest(path.resolve(), status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise SemattnError(f"Cannot read {path}: {error.strerror}.") from None


@cache
def _digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex[:12]}{path.suffix}")
    old = draft.with_name(f".old{draft.name}")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(old)  # A rename cannot replace a folder that holds files.
        draft.replace(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        _remove(draft)
        _remove(old)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


@contextmanager
def together(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files all go into `folder` if the block succeeds, or else
    none does. The other files in `folder` are left alone."""
    if not folder.exists():
        with atomic(folder) as draft:
            draft.mkdir()
            yield draft
        return
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted(path.name for path in new.iterdir())
        try:
            for name in names:
                if (folder / name).exists():
                    (folder / name).rename(old / name)
                (new / name).rename(folder / name)
        except BaseException:
            for name in names:
                if (old / name).exists():
                    (old / name).replace(folder / name)
                elif not (new / name).exists():
                    (folder / name).unlink()
            raise
