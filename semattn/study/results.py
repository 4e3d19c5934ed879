"""Run records as rows of a table, and what they say of how long a run takes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from semattn.errors import SemattnError
from semattn.files import user_path
from semattn.study import records
from semattn.study.records import Json
from semattn.study.store import COMMITTED
from semattn.text.corpora import TRACKS

#: In an output folder, each notebook lists here the runs that it used.
LOGS = Path("data", "runs")


def score_rows(result: Json) -> list[Json]:
    """`pearson`, `spearman` and `mse` are those of the epoch that was best on the dev pairs."""
    last = result.get("last", {}).get("metrics", {"dev": result["curve"][-1]})
    rows = {
        split: scores | {"last_pearson": last.get(split, {}).get("pearson")}
        for split, scores in result["metrics"].items()
    }
    rows = {s: {k: np.nan if v is None else v for k, v in row.items()} for s, row in rows.items()}
    if TRACKS.keys() <= rows.keys():
        rows["Primary"] = {k: np.mean([rows[track][k] for track in TRACKS]) for k in rows["dev"]}
    shared = {name: result[name] for name in ("best_epoch", "parameters")}
    return [{"split": split} | row | shared for split, row in rows.items()]


def epoch_rows(result: Json) -> list[Json]:
    return [
        {"epoch": epoch} | {k: np.nan if v is None else v for k, v in point.items()}
        for epoch, point in enumerate(result["curve"], 1)
    ]


def logged(log: Path, own: Path) -> Iterator[tuple[str, str, Json]]:
    """The key, name and record of each run that a notebook used. `own` is its lab's folder."""
    for key, name in json.loads(log.read_text(encoding="utf-8")).items():
        places = (folder / f"{key}.json" for folder in (own, COMMITTED))
        if record := next(filter(None, (records.read(path, {}) for path in places)), None):
            yield key, name, record


def results(*folders: str | Path) -> pd.DataFrame:
    """The runs that were used or trained in some output folders, with a row for each split."""
    rows = []
    for folder in folders or ["semattn-out"]:
        out = user_path(folder)
        own = out / "data" / "results"
        found = {
            f"run/{path.stem}": ("", record)
            for path in sorted(own.glob("run/*.json"))
            if (record := records.read(path, {}))
        }
        for log in sorted((out / LOGS).glob("*.json"), reverse=True):
            found |= {key: (name, record) for key, name, record in logged(log, own)}
        if not found:
            raise SemattnError(f"{out} holds no runs. Name the output folder of semattn run.")
        for key, (name, record) in found.items():
            config = {k: v for k, v in record["config"]["config"].items() if k != "version"}
            head = {"folder": str(folder), "name": name, "kind": config.pop("kind")}
            tail = config | {"device": record["device"], "seconds": record["seconds"], "key": key}
            rows += [head | row | tail for row in score_rows(record["result"])]
    return pd.DataFrame(rows)


def spoken(seconds: float) -> str:
    if seconds < 90:
        return "a minute or two"
    return (
        f"about {seconds / 60:.0f} minutes"
        if seconds < 7200
        else f"about {seconds / 3600:.0f} hours"
    )


@cache  # A notebook asks before each table, and the records are many and long.
def _pace(path: Path, modified: int) -> Json | None:
    """A run's config and device, and the seconds of one epoch."""
    if not (record := records.read(path, {})):
        return None
    epoch = record["seconds"] / len(record["result"]["curve"])
    return {"config": record["config"]["config"], "device": record["device"], "epoch": epoch}


def duration(configs: Sequence[Json], folders: Iterable[Path], device: str, jobs: int) -> str:
    """From the time that an epoch took in the recorded runs that are most like each config."""
    from semattn.models.devices import choose

    if not configs:
        return ""
    chosen = choose(device).type
    paths = [path for folder in dict.fromkeys(folders) for path in folder.glob("run/*.json")]
    known = [r for path in paths if (r := _pace(path, path.stat().st_mtime_ns))]
    known = [r for r in known if r["device"] == chosen] or known
    total = 0.0
    for config in configs:
        alike = [r for r in known if r["config"]["kind"] == config["kind"]]
        for name in ("limit", "data", "encoder", "transfer", "shrink"):
            alike = [r for r in alike if r["config"].get(name) == config.get(name)] or alike
        if not alike:
            return ""
        if config.get("limit") and not alike[0]["config"].get("limit"):
            return ", on a part of the data"
        total += config["epochs"] * median(r["epoch"] for r in alike)
    return (
        f": {spoken(total / min(jobs, len(configs)))}, going by like runs on {known[0]['device']}"
    )
