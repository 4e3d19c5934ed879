"""Run records as rows of a table."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semattn import custom, source_hashes
from semattn.errors import SemattnError
from semattn.files import STUDY, user_path
from semattn.models.config import Config, Transformer, kinds_by_name
from semattn.study import records
from semattn.study.records import Json
from semattn.study.store import COMMITTED
from semattn.text.corpora import TRACKS

#: In an output folder, each notebook lists here the runs and the evaluations that it used.
LOGS = Path("data", "runs")
#: Another run of a notebook replaces its list. So the labels of new runs also gather in this file.
LABELS = Path("data", "labels.json")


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


def package_edits(kind: type[Config]) -> list[str]:
    """The edits to the package that this kind of model may differ by, in a caption's words."""
    classes = {each.__name__ for each in kind.__mro__} & source_hashes.edited_configs()
    words = [f"edited defaults of {name}" for name in sorted(classes)]
    groups = ["data", "models", *["encoders"] * issubclass(kind, Transformer)]
    return [*words, *map(code_of, source_hashes.changed(groups))]


def config_of(record: Json) -> Config:
    """A record leaves out the fields that are None."""
    stored = record["config"]["config"]
    kind = kinds_by_name()[stored["kind"]]
    return kind(**{each.name: stored.get(each.name) for each in fields(kind)})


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
        found = (records.read(path, {}) for path in places if key.startswith("run/"))
        if record := next(filter(None, found), None):
            yield key, {"name": entry, "modified": ""} if isinstance(entry, str) else entry, record


def committed_runs(notebook: str) -> list[tuple[str, Json, Json]]:
    """Those of one of our notebooks, as `logged` gives them."""
    log = STUDY / LOGS / f"{notebook}.json"
    return list(logged(log, COMMITTED)) if log.exists() else []


def committed_seconds(*notebooks: str) -> tuple[list[float], list[float]]:
    """How long each of their runs took on one thread, and each of their evaluations."""
    logs = [path for name in notebooks if (path := STUDY / LOGS / f"{name}.json").exists()]
    keys = {key for log in logs for key in json.loads(log.read_bytes())}
    taken = {key: json.loads((COMMITTED / f"{key}.json").read_bytes())["seconds"] for key in keys}
    runs = {key for key in keys if key.startswith("run/")}
    return [taken[key] for key in runs], [taken[key] for key in keys - runs]


def _runs_in(out: Path) -> dict[str, tuple[Json, Json]]:
    """By its key, what is known about each run in an output folder, and its record."""
    own, found = out / "data" / "results", dict[str, tuple[Json, Json]]()
    for log in sorted((out / LOGS).glob("*.json")):
        for key, about, record in logged(log, own):
            # A run that was only evaluated is listed under the name of its kind.
            if key not in found or found[key][0]["name"] == record["config"]["config"]["kind"]:
                found[key] = about, record
    earlier = logged(out / LABELS, own) if (out / LABELS).exists() else ()
    found = {key: (about, record) for key, about, record in earlier if key not in found} | found
    _set_earlier_versions_apart(found)
    for path in sorted(own.glob("run/*.json")):
        if f"run/{path.stem}" not in found and (unlisted := records.read(path, {})):
            words = [*_own_parts(unlisted), *map(code_of, unlisted.get("source", ()))]
            found[f"run/{path.stem}"] = {"name": "", "modified": ", ".join(words)}, unlisted
    return found


def _own_parts(record: Json) -> list[str]:
    stored = record["config"]["config"].items()
    return [f"{part} = {name}" for part, name in stored if custom.is_name(name)]


def _set_earlier_versions_apart(runs: dict[str, tuple[Json, Json]]) -> None:
    """A reader's variant keeps its name when it is edited. That name goes to its latest version
    alone, so that no mean mixes two models."""
    latest: dict[str, str] = {}
    for about, _ in reversed(runs.values()):
        is_yours, version = about.pop("yours", False), about["modified"]
        if is_yours and latest.setdefault(about["name"], version) != version:
            about["name"] += f" (earlier: {version})"


def results(*folders: str | Path) -> pd.DataFrame:
    """The runs that were used or trained in some output folders, with a row for each split."""
    rows = []
    for folder in folders or ["semattn-out"]:
        if not (found := _runs_in(out := user_path(folder))):
            raise SemattnError(f"{out} holds no runs. Name the output folder of semattn run.")
        for key, (about, record) in found.items():
            config = {k: v for k, v in record["config"]["config"].items() if k != "version"}
            head = {"folder": str(folder), **about, "kind": config.pop("kind")}
            tail = config | {"device": record["device"], "seconds": record["seconds"], "key": key}
            rows += [head | row | tail for row in score_rows(record["result"])]
    return pd.DataFrame(rows)
