"""What the running kernel knows of its notebook. In a plain script, it knows nothing."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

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


def source(given: object = None) -> Path | None:
    """The running notebook's file, if one that its runner names holds the current cell."""
    named = [given, os.environ.get("SEMATTN_NOTEBOOK"), os.environ.get("JPY_SESSION_NAME")]
    paths = [Path(str(name)) for name in named if name]
    with suppress(OSError):  # papermill names it only on its command line, which Linux shows.
        runner = Path("/proc", str(os.getppid()))
        arguments = os.fsdecode((runner / "cmdline").read_bytes()).split("\0")
        paths += [(runner / "cwd").resolve() / argument for argument in arguments]
    return next((path for path in paths if holds_current_cell(path)), None)


def holds_current_cell(path: Path) -> bool:
    return (
        path.suffix == ".ipynb" and path.is_file() and bool({*history()[-1:]} & {*cells.read(path)})
    )


def after_each_cell(callback: Any) -> None:
    """It takes the place of any earlier callback of its class."""
    events: Any = get_ipython().events  # type: ignore[union-attr]
    for earlier in [c for c in events.callbacks["post_run_cell"] if type(c) is type(callback)]:
        events.unregister("post_run_cell", earlier)
    events.register("post_run_cell", callback)
