"""Progress bars that stay out of the way of quick work."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def _quiet() -> bool:
    return bool(os.environ.get("SEMATTN_QUIET"))


def announce(message: str) -> None:
    if not _quiet():
        print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Unlike progress, this is never hidden."""
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on stderr once `items` has taken two seconds, unless `SEMATTN_QUIET` is set."""
    quiet = _quiet()
    bar: Iterable[T] = tqdm(items, label, total, leave=False, delay=2, mininterval=1, disable=quiet)
    return bar


def byte_counter(label: str) -> Any:
    """A bar for a download, whose size is not known yet."""
    return tqdm(
        desc=label, total=1, unit="B", unit_scale=True, leave=False, delay=2, disable=_quiet()
    )
