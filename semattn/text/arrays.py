"""A disk cache for arrays that take long to compute."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from semattn.errors import report_damage
from semattn.files import atomic, cache_folder, lock

_OLDEST: ContextVar[float] = ContextVar("oldest", default=0)


@contextmanager
def newer_than(time: float) -> Iterator[None]:
    """Within this, arrays that were cached before that time are computed again."""
    token = _OLDEST.set(time)
    try:
        yield
    finally:
        _OLDEST.reset(token)


def cached(name: str, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The arrays stored under `name`, which must change whenever their inputs do."""
    from semattn import source_hashes  # It reads the package, which a quick command need not.

    name = "-".join([name, *source_hashes.changed(["data"]).values()])
    path = cache_folder() / "arrays" / f"{name}.npz"
    with lock(f"arrays/{name}"):
        if path.exists() and path.stat().st_mtime >= _OLDEST.get():
            try:
                with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                    return dict(file)
            except (ValueError, EOFError, zipfile.BadZipFile):
                report_damage(path)
        arrays = compute()
        with atomic(path) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
    return arrays
