"""A rerun that is killed goes on. Until a notebook's rerun ends, a file holds when it began."""

import atexit
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from semattn.files import write_text
from semattn.notebook import cells, kernel
from semattn.progress import warn
from semattn.study.lab import Lab


def marker(out: Path, notebook: str) -> Path:
    return out / "data" / f".rerun-{notebook}"


def mark(out: Path, notebooks: Iterable[str], started: float = 0) -> None:
    """These notebooks share one rerun, which began with the earliest that is unfinished."""
    paths = [marker(out, name) for name in notebooks]
    earlier = [float(path.read_text()) for path in paths if path.exists()]
    started = min([started or time.time(), *earlier])
    for path in paths:
        write_text(path, repr(started))


@dataclass
class _Watcher:
    """Removes the marker after the last cell. If the notebook's file is not known, it does so when
    the kernel is shut down after a cell that succeeded."""

    marker: Path
    last: str | None
    succeeded: bool = False

    def __call__(self, result: Any) -> None:
        self.succeeded = result.success
        if self.succeeded and result.info.raw_cell.strip() == self.last:
            self.marker.unlink(missing_ok=True)

    def at_exit(self) -> None:
        if self.succeeded and self.last is None:
            self.marker.unlink(missing_ok=True)


def follow(lab: Lab, out: Path, notebook: str, file: Path | None) -> None:
    """Begin a notebook's rerun, or go on with an unfinished one."""
    path = marker(out, notebook)
    if not get_ipython() or not (lab.rerun or path.exists()):
        return
    if not lab.rerun:
        warn(
            f"An unfinished rerun goes on, with none of our records. To give it up, delete {path}."
        )
    mark(out, [notebook])
    lab.rerun, lab.opened = True, float(path.read_text())
    watcher = _Watcher(path, [*filter(None, cells.read(file))][-1] if file else None)
    kernel.after_each_cell(watcher)
    atexit.register(watcher.at_exit)
