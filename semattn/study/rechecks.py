"""One seed of every config that the study's claims rest on, trained again, as a table.

A change to the code moves every seed of a config, so one seed of each is the efficient check.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from semattn import optional
from semattn.files import STUDY, write_text
from semattn.models.config import Config, Transformer
from semattn.progress import duration
from semattn.study import results
from semattn.study.lab import Lab, expected_seconds
from semattn.study.recorded_runs import run
from semattn.study.records import Json
from semattn.study.store import spread
from semattn.study.verification import Check, dev_score, run_check

TABLE = Path("data", "rechecked.csv")
COLUMNS = ["key", "notebook", "name", "recorded", "new", "tolerance", "processor", "precision"]
#: These notebooks test no paper.
_LEFT_OUT = {*optional.NOTEBOOKS, "13_your_own_model"}


def configs() -> dict[Config, Json]:
    """The first seed of each, with its record's key, its first notebook, and its name there."""
    found: dict[Config, Json] = {}
    for log in sorted((STUDY / results.LOGS).glob("*.json")):
        for key, about, record in () if log.stem in _LEFT_OUT else results.committed_runs(log.stem):
            config = results.config_of(record)
            if config.seed == 0 and not isinstance(config, Transformer):
                found.setdefault(config, {"key": key, "notebook": log.stem, "name": about["name"]})
    return found


def read(out: Path) -> pd.DataFrame:
    if not (out / TABLE).exists():
        return pd.DataFrame(columns=COLUMNS)
    texts = dict.fromkeys(["notebook", "name", "processor"], str)
    return pd.read_csv(out / TABLE, converters=texts)


def _row(lab: Lab, config: Config, about: Json) -> Json:
    record = lab.record(run, {"config": config})
    _, recorded, new, tolerance = run_check("", config, dev_score(record["result"]))
    scores = {"recorded": recorded, "new": new, "tolerance": tolerance}
    return about | scores | {name: record[name] for name in ("processor", "precision")}


def recheck(out: Path, device: str, jobs: int) -> Iterator[Check]:
    """Train the configs that the table in `out` lacks, and add each as it ends. Then judge every
    row. So the table can grow over several sittings, and on several processors."""
    wanted, folder = configs(), out / "data" / ".rechecks"
    order = [about["key"] for about in wanted.values()]
    rows = {row["key"]: row for row in read(out).to_dict("records") if row["key"] in order}
    missing = {config: about for config, about in wanted.items() if about["key"] not in rows}
    print(
        f"{len(missing)} of {len(wanted)} configs are not yet in {out / TABLE}. They take about "
        f"{duration(sum(map(expected_seconds, missing)))} on one thread. {jobs} can train at once.",
        flush=True,
    )
    # Its folder is its own, so whatever is there is from this check, even from an earlier sitting.
    folder.mkdir(parents=True, exist_ok=True)
    if not (began := folder / "began").exists():
        began.touch()
    lab = Lab(folder, device, rerun=True, opened=began.stat().st_mtime)
    yield from map(_judged, list(rows.values()))
    for row in spread([partial(_row, lab, *each) for each in missing.items()], jobs, None):
        rows[row["key"]] = row
        table = pd.DataFrame([rows[key] for key in order if key in rows], columns=COLUMNS)
        write_text(out / TABLE, table.to_csv(index=False, float_format="%.4f"))
        yield _judged(row)
    shutil.rmtree(folder)


def _judged(row: Json) -> Check:
    what = f"{row['notebook'][:2]}, {row['name']}: dev Pearson on {row['processor']} ({row['key']})"
    return Check(what, row["recorded"], row["new"], row["tolerance"])
