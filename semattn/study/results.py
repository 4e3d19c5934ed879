"""Run records as rows of a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semattn.errors import SemattnError
from semattn.files import STUDY, user_path
from semattn.study import records
from semattn.study.records import Json
from semattn.study.store import COMMITTED
from semattn.text.corpora import TRACKS

#: In an output folder, each notebook lists here the runs that it used.
LOGS = Path("data", "runs")


def collapsed(result: Json) -> bool:
    """Whether a run failed to learn, and gives every development pair nearly the same score."""
    return bool(np.std(result["predictions"]["dev"]) < 0.1)


def _with_nan(scores: Json) -> Json:
    return {name: np.nan if value is None else value for name, value in scores.items()}


def score_rows(result: Json) -> list[Json]:
    """`pearson`, `spearman` and `mse` are those of the epoch that was best on the dev pairs."""
    last = result.get("last", {}).get("metrics", {"dev": result["curve"][-1]})
    rows = {
        split: _with_nan(scores | {"last_pearson": last.get(split, {}).get("pearson")})
        for split, scores in result["metrics"].items()
    }
    if TRACKS.keys() <= rows.keys():
        rows["Primary"] = {k: np.mean([rows[track][k] for track in TRACKS]) for k in rows["dev"]}
    shared = {name: result[name] for name in ("best_epoch", "parameters")}
    shared["collapsed"] = collapsed(result)
    return [{"split": split} | row | shared for split, row in rows.items()]


def epoch_rows(result: Json) -> list[Json]:
    return [{"epoch": n} | _with_nan(point) for n, point in enumerate(result["curve"], 1)]


def code_of(group: str) -> str:
    """An edit to the package, in a caption's words."""
    return f"edited code for {group}"


def modified(value: Any) -> Any:
    """Text, or nested lists of it, that no longer names a paper's variant."""
    if isinstance(value, list | tuple):
        return [modified(item) for item in value]
    if not isinstance(value, str):
        return value
    value = re.sub(r"\b[Aa]s released", "modified from the released code", value)
    return re.sub(r"\b[Aa]s written", "modified from the text", value)


def logged(log: Path, own: Path) -> Iterator[tuple[str, Json, Json]]:
    """Each run that a notebook used: its key, its `name` and what was `modified`, and its record.
    `own` is the folder of that notebook's lab."""
    for key, entry in json.loads(log.read_text(encoding="utf-8")).items():
        places = (folder / f"{key}.json" for folder in (own, COMMITTED))
        if record := next(filter(None, (records.read(path, {}) for path in places)), None):
            yield key, {"name": entry, "modified": ""} if isinstance(entry, str) else entry, record


def committed_runs(notebook: str) -> list[tuple[str, Json, Json]]:
    """Those of one of our notebooks, as `logged` gives them."""
    log = STUDY / LOGS / f"{notebook}.json"
    return list(logged(log, COMMITTED)) if log.exists() else []


def results(*folders: str | Path) -> pd.DataFrame:
    """The runs that were used or trained in some output folders, with a row for each split."""
    rows = []
    for folder in folders or ["semattn-out"]:
        out, found = user_path(folder), dict[str, tuple[Json, Json]]()
        own = out / "data" / "results"
        for log in sorted((out / LOGS).glob("*.json")):
            for key, about, record in logged(log, own):
                found.setdefault(key, (about, record))
        for path in sorted(own.glob("run/*.json")):
            if unlisted := records.read(path, {}):
                about = {
                    "name": "",
                    "modified": ", ".join(map(code_of, unlisted.get("source", ()))),
                }
                found.setdefault(f"run/{path.stem}", (about, unlisted))
        if not found:
            raise SemattnError(f"{out} holds no runs. Name the output folder of semattn run.")
        for key, (about, record) in found.items():
            config = {k: v for k, v in record["config"]["config"].items() if k != "version"}
            head = {"folder": str(folder), **about, "kind": config.pop("kind")}
            tail = config | {"device": record["device"], "seconds": record["seconds"], "key": key}
            rows += [head | row | tail for row in score_rows(record["result"])]
    return pd.DataFrame(rows)
