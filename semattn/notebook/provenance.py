"""What a notebook says of where its numbers come from, and of what it is about to train."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from IPython.display import DisplayHandle

from semattn import source_hashes
from semattn.errors import SemattnError
from semattn.models.config import Config
from semattn.notebook import kernel
from semattn.notebook.lab import NotebookLab
from semattn.progress import announce, duration
from semattn.study.recorded_runs import run
from semattn.study.results import committed_runs, config_of

#: The metadata by which `semattn run` finds the line.
MARK = {"semattn": "provenance"}


def _counted(keys: Collection[str]) -> str:
    runs = sum(key.startswith("run/") for key in keys)
    counts = {"training run": runs, "other result": len(keys) - runs}
    return " and ".join(f"{n} {kind}{'s' * (n != 1)}" for kind, n in counts.items() if n)


def describe(lab: NotebookLab) -> str:
    """Bootstrap draws are left out, since they are only arithmetic on a run's predictions."""
    keys = {key for key in lab.devices if not key.startswith("bootstrap/")}
    read, new = keys - lab.computed, keys & lab.computed
    said = ["Loaded saved results."] * bool(read)
    if new:
        devices = " and ".join(sorted({lab.devices[key] for key in new}))
        said.append(f"Computed {_counted(new)} on {devices}.")
    else:
        said.append("Nothing was trained.")
    asked = lab.device.partition(":")[0]
    if asked != "auto" and any(lab.devices[key] != asked for key in read):
        said.append(f"To compute it all on {lab.device}, set rerun to true.")
    if differences := lab.sentence(without=("device", "rerun")):
        said += [differences, "The headings and the prose describe the published study."]
    return " ".join(said)


@dataclass
class _Line:
    lab: NotebookLab
    handle: Any
    shown: str = ""

    def __call__(self, *_: object) -> None:
        if (text := describe(self.lab)) != self.shown:
            show = self.handle.update if self.shown else self.handle.display
            show({"text/plain": text}, raw=True, metadata=MARK)
            self.shown = text


def show_at_top(lab: NotebookLab) -> None:
    """Show the line under the current cell, and bring it up to date after each later one."""
    line = _Line(lab, DisplayHandle())
    line()
    kernel.after_each_cell(line)


def foreseen(lab: NotebookLab, changed: dict[str, tuple[Any, Any]]) -> dict[Config, float]:
    """The runs that one of our notebooks will have to train, each with its seconds. They are its
    committed runs, under its parameters. `changed` has each one's default and its value."""
    seconds = defaultdict(list)
    for _, _, record in committed_runs(lab.notebook):
        seconds[replace(config_of(record), seed=0)].append(record["seconds"])
    # A parameter is taken to set the seeds of the models that have its default number of them.
    counts = dict(each for name, each in changed.items() if name.endswith("seeds"))
    found = {}
    for config, taken in seconds.items():
        count = counts.get(len(taken), counts.get(None) if len(taken) > 1 else None) or len(taken)
        with suppress(SemattnError):  # The notebook itself will name a setting that does not fit.
            for each in replace(config, **lab.changes_of(config)).with_seeds(count):
                if not lab.find(run, {"config": each}):
                    found[each] = min(taken) * each.epochs / config.epochs
    return found


def announce_cost(lab: NotebookLab, changed: dict[str, tuple[Any, Any]]) -> None:
    """Before one of our notebooks begins to train, say how much that will be in all."""
    edited = source_hashes.changed(["data", "models"])
    if not (edited or lab.rerun or lab.named) or not (runs := foreseen(lab, changed)):
        return
    cause = f"The package's code for {' and '.join(edited)} has changed. " * bool(edited)
    time = f", which take about {duration(sum(runs.values()))} on one thread" * (not lab.limited)
    announce(
        f"{cause}This notebook will train about {len(runs)} runs in all{time}. "
        "To train less, set only to the name of one table."
    )
