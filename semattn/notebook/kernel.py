"""What the running kernel knows of its notebook. In a plain script, it knows nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from IPython.core.getipython import get_ipython

from semattn.notebook import cells

INJECTED = "# Parameters\n"  # How papermill's own cell begins.


def history() -> list[str]:
    """The cells that have been run, with the current one last."""
    shell: Any = get_ipython()
    return [cell.strip() for cell in shell.history_manager.input_hist_raw[1:]] if shell else []


def parameters(tagged: list[str] | None) -> tuple[dict[str, Any], set[str]]:
    """What the parameters cell declares, and the names that papermill has injected after it.

    `tagged` holds that cell as its file has it, if the file is known. A reader may have edited it
    since, so the last cell that assigned `out` comes first.
    """
    run = history()[:-1]
    own = [n for n, cell in enumerate(run) if cell.startswith(INJECTED)]
    own = [n for n in own if run[n] not in tagged] if tagged is not None else [n for n in own if n]
    others = [cell for n, cell in enumerate(run) if n not in own[-1:]]
    found = [cell for cell in others if "out" in cells.assigned(cell)] or tagged or [""]
    return cells.assigned(found[-1]), {name for n in own[-1:] for name in cells.assigned(run[n])}


def _candidates() -> Iterator[Path]:
    yield from (Path(os.environ.get(name, "")) for name in ("SEMATTN_NOTEBOOK", "JPY_SESSION_NAME"))
    with suppress(psutil.Error):  # papermill names it only on its command line.
        for parent in psutil.Process().parents()[:2]:
            yield from (Path(parent.cwd(), part) for part in parent.cmdline())


def source(bundled: Path) -> Path | None:
    """The running notebook's file: the first likely one that holds the current cell."""
    paths = (path for path in [*_candidates(), bundled] if path.suffix == ".ipynb")
    current = set(history()[-1:])
    return next((p for p in paths if p.is_file() and current & {*cells.read(p)}), None)


@dataclass
class _Skipper:
    spare: set[str]

    def __call__(self, lines: list[str]) -> list[str]:
        return [] if "".join(lines).strip() in self.spare else lines


def skip(spare: set[str]) -> None:
    """From now on these cells do nothing. Those that have been run stay as they are."""
    if shell := get_ipython():
        kept = [each for each in shell.input_transformers_cleanup if not isinstance(each, _Skipper)]
        spare = spare - {*history()}
        shell.input_transformers_cleanup[:] = [_Skipper(spare)] * bool(spare) + kept
