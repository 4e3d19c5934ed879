"""A parameter that is given several times: a run for each value, and a comparison of them."""

import json
import re
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from semattn import source_hashes
from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.files import STUDY
from semattn.notebook import execution, parameters
from semattn.notebook.publisher import Publisher
from semattn.show import plots, style
from semattn.study import ledger
from semattn.study.results import LOGS, code_of, results

SPLITS = {"dev": "Development", "test": "Test", "Primary": "SemEval-2017"}
MOST_DRAWN = 4


def run(names: Sequence[str], given: Sequence[Sequence[str]], out: Path) -> None:
    """Run notebooks with these names and values of parameters."""
    fixed, swept = _split(names, given)
    out = Path(fixed.pop("out", out)).expanduser().resolve()
    if not swept:
        execution.run(names, fixed, out)
        print(f"The figures and tables are in {out / 'figures'}", file=sys.stderr)
        return
    if out == STUDY:
        raise SemattnError("A sweep would add to the committed results. Choose another folder.")
    points = [dict(zip(swept, values, strict=True)) for values in product(*swept.values())]
    for point in points:  # A bad value is refused before the first run.
        execution.plan(names, fixed | point)
    folders = {", ".join(point.values()): out / _folder_name(point) for point in points}
    if len({str(folder).casefold() for folder in folders.values()}) < len(points):
        raise SemattnError("Two values of the sweep would share a folder. Give each value once.")
    for point, folder in zip(points, folders.values(), strict=True):
        print(f"Running {folder.name}", file=sys.stderr)
        execution.run(names, fixed | point, folder)
    size = [parameters.convert(n, fixed.get(n), None) for n in ("width", "font", "font_size")]
    style.use(*size)
    unsaid = *parameters.UNIVERSAL, *parameters.PLACES, "device"
    others = [f"{name} = {value}" for name, value in fixed.items() if name not in unsaid]
    others += map(code_of, source_hashes.changed())
    note = f"Run with {', '.join(others)}." if others else ""
    compare(folders, ", ".join(swept), Publisher(out, "sweep", note))
    print(f"The comparison is in {out / 'figures'}, as sweep.csv and sweep.png", file=sys.stderr)


def _split(
    names: Sequence[str], given: Sequence[Sequence[str]]
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The parameters with one value, and those to sweep. A list collects its values instead."""
    values: dict[str, list[str]] = {}
    for name, value in given:
        values.setdefault(name, []).append(value)
    defaults = [parameters.defaults(path) for path in execution.paths_of(names)]
    fixed: dict[str, Any] = {}
    for name, own in values.items():
        if len(own) == 1:
            fixed[name] = own[0]
        elif name == "only":
            fixed[name] = ",".join(own)
        elif name in (*parameters.UNIVERSAL, *parameters.PLACES):
            raise SemattnError(f"{name} changes no score, so it takes one value.")
        elif any(isinstance(each.get(name), list) for each in defaults):
            fixed[name] = own
    return fixed, {name: own for name, own in values.items() if name not in fixed}


def _folder_name(point: dict[str, str]) -> str:
    return ",".join(re.sub(r"[^\w.=+-]", "_", f"{n}={value}") for n, value in point.items())


def compare(folders: dict[str, Path], varied: str, show: Publisher) -> None:
    """One table and one plot: of the scores of the models that differ between the folders, or
    else of the claims that do."""
    views, measure = _scores(folders), "Pearson"
    caption = (
        f"Pearson correlation by {varied}: the mean of the seeds, with a 95% interval over them. "
        "Choose a value by its development score."
    )
    if not views:
        views, measure = _claims(folders), "Value"
        caption = f"The claims whose values depend on {varied}, with 95% intervals."
    if not views:
        raise SemattnError(
            f"No score or claim depends on {varied}, so there is nothing to compare."
        )
    show(pd.concat(views, axis=1).rename_axis(varied), "sweep", caption)
    if max(len(view.columns) for view in views.values()) > MOST_DRAWN:
        caption += f" The table has more models than these {MOST_DRAWN}."
    figure = plots.forest({t: view.iloc[:, :MOST_DRAWN] for t, view in views.items()}, measure)
    figure.axes[0].set_ylabel(varied)
    if len(models := next(iter(views.values())).columns) == 1 and measure == "Pearson":
        caption = f"{models[0]}. {caption}"
    show(figure, "sweep", caption)


def _scores(folders: dict[str, Path]) -> dict[str, pd.DataFrame]:
    """For each split, a row for each value and a column for each model."""
    if not all(any(folder.glob("data/runs/*.json")) for folder in folders.values()):
        return {}
    runs = pd.concat(results(folder).assign(value=value) for value, folder in folders.items())
    logs = [log for folder in folders.values() for log in (folder / LOGS).glob("*.json")]
    # Any others have been left by an earlier run in that folder.
    runs = runs[runs.key.isin([key for log in logs for key in json.loads(log.read_bytes())])]
    variant = r",? (as released|as written|modified from .*)"
    runs["name"] = runs.name.str.replace(variant, "", regex=True)
    keys = runs.groupby(["name", "value"]).key.agg(frozenset).groupby("name")
    runs = runs[runs.name.map(keys.nunique() > 1)]
    views = {}
    for split, title in SPLITS.items():
        if len(own := runs[runs.split == split]):
            scores = own.groupby(["value", "name"]).pearson.agg(Estimate.over_seeds).unstack()
            views[title] = scores.reindex(index=list(folders), columns=own.name.unique())
    return views


def _claims(folders: dict[str, Path]) -> dict[str, pd.DataFrame]:
    found = {}
    for value, folder in folders.items():
        rows = ledger.read(folder)
        ids = rows.id.where(rows.id != "", rows.text)
        found[value] = pd.Series(map(Estimate, rows.ours, rows.low, rows.high), ids)
    table = pd.DataFrame(found).T
    return {name: table[[name]] for name in table if table[name].map(repr).nunique() > 1}
