"""The line at the top of a notebook that says where its numbers come from."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from semattn import source_hashes
from semattn.notebook.changes import Changes
from semattn.progress import announce, duration
from semattn.study.lab import Lab
from semattn.study.results import committed_runs

#: The metadata by which `semattn run` finds the line.
MARK = {"semattn": "provenance"}


def _counted(lab: Lab, keys: Collection[str]) -> str:
    """Bootstrap draws are left out, since they are only arithmetic on a run's predictions."""
    keys = [key for key in keys if not key.startswith("bootstrap/")]
    counts = Counter("training run" if key.startswith("run/") else "other result" for key in keys)
    said = [f"{n} {kind}{'s' * (n != 1)}" for kind, n in sorted(counts.items(), reverse=True)]
    devices = " and ".join(sorted({lab.devices[key] for key in keys}))
    return f"{' and '.join(said)}, made on {devices}" if keys else "nothing"


def describe(changes: Changes) -> str:
    lab = changes.lab
    read, new = lab.devices.keys() - lab.computed, lab.devices.keys() & lab.computed
    said = [f"Read from records: {_counted(lab, read)}.", f"Recorded now: {_counted(lab, new)}."]
    asked = lab.device.partition(":")[0]
    if asked != "auto" and any(lab.devices[key] != asked for key in read):
        said.append(f"To compute it all on {lab.device}, set rerun to true.")
    if differences := changes.sentence({*changes.named, *lab.edits} - {"device", "rerun"}):
        said += [differences, "The headings and the prose describe the published study."]
    return " ".join(said)


@dataclass
class _Line:
    changes: Changes
    handle: Any
    shown: str = ""

    def __call__(self, *_: object) -> None:
        if (text := describe(self.changes)) != self.shown:
            show = self.handle.update if self.shown else self.handle.display
            show({"text/plain": text}, raw=True, metadata=MARK)
            self.shown = text


def show_at_top(changes: Changes) -> None:
    """Show the line under the current cell, and bring it up to date after each later one."""
    shell: Any = get_ipython()
    for earlier in [c for c in shell.events.callbacks["post_run_cell"] if isinstance(c, _Line)]:
        shell.events.unregister("post_run_cell", earlier)
    line = _Line(changes, DisplayHandle())
    line()
    shell.events.register("post_run_cell", line)


def announce_cost(notebook: str, lab: Lab) -> None:
    """Before one of our notebooks begins to train everything again."""
    edited = source_hashes.changed(["data", "models"])
    if (edited or lab.rerun) and (runs := committed_runs(notebook)):
        cause = (
            f"The package's code for {' and '.join(edited)} has changed"
            if edited
            else "This is a rerun"
        )
        seconds = sum(record["seconds"] for _, _, record in runs)
        announce(
            f"{cause}, so none of this notebook's {len(runs)} committed runs is used. "
            f"They took {duration(seconds)} on one thread. Set only to train just one table."
        )
