"""Where files live, and how they are written without ever being half there."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from semattn.errors import SemattnError

if TYPE_CHECKING:
    from filelock import FileLock

PACKAGE = Path(__file__).resolve().parent
#: The folder with `notebooks/` and `data/results/`: a copy inside a wheel, or else the checkout.
STUDY = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
_DRAFT, _COMMITTED, _EDITABLE = ".draft", ".committed", ".editable"


def cache_folder() -> Path:
    """The home of all that can be fetched or computed again. `SEMATTN_CACHE` moves it."""
    return Path(os.environ.get("SEMATTN_CACHE") or platformdirs.user_cache_dir("semattn"))


def user_path(given: object) -> Path:
    """A path as a user gave it, with `~` as their home."""
    if not isinstance(given, str | os.PathLike) or not str(given) or "\0" in str(given):
        raise SemattnError(f"{given!r} is not a path.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises on "~draft")


def check_writable(folder: Path) -> None:
    """Find out before any work, and leave nothing behind."""
    try:
        place = next(path for path in [folder, *folder.absolute().parents] if os.path.lexists(path))
        if not place.is_dir():
            raise SemattnError(f"{place} is a file. The output needs a folder.")
        tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        raise SemattnError(f"Cannot write to {folder}: {error.strerror}.") from None


def lock(key: str) -> "FileLock":
    """Lets one process at a time do the work named by `key`."""
    path = cache_folder() / "locks" / key
    path.parent.mkdir(parents=True, exist_ok=True)
    from filelock import FileLock  # It imports asyncio, which a quick command can do without.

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
def together(folder: Path, editable: Mapping[str, str] | None = None) -> Iterator[Path]:
    """A transaction: yield a scratch folder, whose files all go into `folder` if the block
    succeeds, or else none does. The other files in `folder` are left alone.

    One rename commits them. If the process is killed after that, `settle` moves the rest.

    `editable` has the SHA-256 that each file was last seen with, for those that a user may have
    open. One that has been saved since then, or is locked, is left as it is.
    """
    with folder_lock(folder):
        if not folder.exists():
            # The draft is named after the folder, so that the next save finds a killed one.
            _remove(draft := folder.with_name(f"{_DRAFT}-{folder.name}"))
            try:
                draft.mkdir(parents=True)
                yield draft
                draft.rename(folder)
            finally:
                _remove(draft)
            return
        settle(folder)
        _remove(draft := folder / _DRAFT)
        try:
            draft.mkdir()
            yield draft
            (draft / _EDITABLE).write_text(json.dumps(editable or {}))
            draft.rename(folder / _COMMITTED)
        finally:
            _remove(draft)
            settle(folder)


def settle(folder: Path) -> None:
    """Recover a transaction that was cut short. Call it before reading such a folder."""
    if not (committed := folder / _COMMITTED).is_dir():
        return
    with folder_lock(folder):
        listing = committed / _EDITABLE
        editable = json.loads(listing.read_bytes()) if listing.exists() else {}
        for path in sorted({*committed.glob("*")} - {listing}):
            if path.name not in editable:
                path.replace(folder / path.name)
            elif not (old := folder / path.name).exists() or digest(old) == editable[path.name]:
                with suppress(PermissionError):  # Excel on Windows locks a file that it has open.
                    path.replace(old)
            path.unlink(missing_ok=True)
        _remove(committed)


def folder_lock(folder: Path) -> "FileLock":
    return lock(f"folders/{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]}")
