"""What an experiment is run with: grids of configs in, and DataFrames out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semattn import source_hashes
from semattn.errors import SemattnError, check_choice
from semattn.estimates import Estimate
from semattn.models.config import Config, kinds_by_name
from semattn.progress import duration, warn
from semattn.study import intervals, page_parts, results
from semattn.study.datasets import splits
from semattn.study.recorded_runs import run, trained, try_out
from semattn.study.records import Json, configs_in
from semattn.study.store import COMMITTED, Store, committed
from semattn.text.corpora import TRACKS

type Grid = Mapping[Any, Config]
type Split = str | Sequence[str]


class Run(NamedTuple):
    name: Any
    config: Config
    result: Json

    @property
    def key(self) -> str:
        return run.key({"config": self.config})

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.name)) if isinstance(self.name, tuple) else str(self.name)

    @property
    def is_committed(self) -> bool:
        return (COMMITTED / f"{self.key}.json").exists()


@dataclass
class Lab(Store):
    def runs(self, grid: Grid, seeds: int) -> list[Run]:
        """Each config's runs, in order. Those with no record are trained."""
        check_grid(grid)
        asked = [(name, c) for name, config in grid.items() for c in config.with_seeds(seeds)]
        for config in grid.values():
            if config.own_parts and not self.find(run, {"config": config}):
                try_out(config, self.device)
        known = set(self.devices)
        found = self.results(run, [{"config": config} for _, config in asked])
        runs = [Run(*each, result) for each, result in zip(asked, found, strict=True)]
        for each in runs:
            if results.collapsed(each.result) and each.key not in known and not each.is_committed:
                warn(
                    f"{each.label}, seed {each.config.seed}, collapsed: it gives every pair nearly "
                    "the same score, so its correlation means little."
                )
        return runs

    def train(self, grid: Grid, seeds: int = 1, by: Sequence[str] = ("name",)) -> pd.DataFrame:
        """A row for each run and split. If the grid's keys are tuples, `by` names their parts."""
        return _frame(self.runs(grid, seeds), by, results.score_rows)

    def curves(self, grid: Grid, seeds: int = 1, by: Sequence[str] = ("name",)) -> pd.DataFrame:
        """A row for each run and epoch: the training loss, and the scores on the dev pairs."""
        return _frame(self.runs(grid, seeds), by, results.epoch_rows)

    def predictions(self, grid: Grid, seeds: int = 1, split: Split = "dev") -> pd.DataFrame:
        """A row for each run and pair, with the gold score and the best epoch's prediction.
        The index is the pair's place in the split."""
        frames = []
        for each in self.runs(grid, seeds):
            scores = _predicted(each, split, "best")
            pairs = [pair[:3] for part in scores for pair in splits(each.config)[part]]
            frame = pd.DataFrame(pairs, columns=["left", "right", "gold"])
            frame.insert(0, "name", [each.name] * len(frame))
            frame.insert(1, "seed", each.config.seed)
            frames.append(frame.assign(prediction=np.concatenate(list(scores.values()))))
        return pd.concat(frames).rename_axis("pair")

    def scores(
        self,
        grid: Grid,
        seeds: int = 1,
        split: Split = "dev",
        epoch: str = "best",
        where: intervals.Subset | None = None,
        skip_collapsed: bool = False,
    ) -> pd.Series:
        """Each config's mean Pearson as an `Estimate`, by a bootstrap over pairs and seeds.

        "Primary" is the mean of the 2017 tracks, and a list of splits is pooled into one.
        `skip_collapsed` leaves out the runs that failed to learn, unless all of them did.
        """
        found, runs = {}, self.runs(grid, seeds)
        for n, (name, config) in enumerate(grid.items()):
            own = runs[n * seeds : (n + 1) * seeds]
            own = [r for r in own if not (skip_collapsed and results.collapsed(r.result))] or own
            each = [_predicted(r, split, epoch) for r in own]
            scores = {part: np.array([of_run[part] for of_run in each]) for part in each[0]}
            found[name] = intervals.estimate(self, config, scores, split == "Primary", where)
            if isinstance(split, str) and not where:
                found[name] = _with_recorded_scores(found[name], own, split, epoch)
        return pd.Series(found, dtype=object)

    def best[C: Config](self, config: C, seeds: int) -> C:
        """The run of a config that does best on the dev pairs."""
        dev = self.train({type(config).__name__: config}, seeds).query("split == 'dev'")
        return config.with_seeds(seeds)[int(dev.pearson.fillna(-1).to_numpy().argmax())]

    def model(self, config: Config | str) -> Any:
        """A run's model, with its record's weights. If those are not here, it is trained again."""
        return trained(self, config)

    def adjust[C: Config](self, config: C) -> C:
        """The config with a notebook's parameters put in. Outside a notebook there are none."""
        return config

    def edited[C: Config](self, config: C, **parts: Callable[..., Any]) -> C:
        """The config with those of a page's classes and functions that a reader has edited."""
        own: dict[str, Any] = {}
        for part, definition in parts.items():
            check_choice("part", part, config.open_fields)
            own[part] = page_parts.stand_in(definition)
        if (edits := [part for part in own if callable(own[part])]) and self.folder == COMMITTED:
            raise SemattnError(
                f"With your edited {', '.join(edits)}, this run would overwrite the committed "
                "results. Choose another output folder."
            )
        return replace(config, **own)

    def cost(self, many: Sequence[Json]) -> str:
        changed = source_hashes.changed(run.groups({"all": list(many)}))
        cause = f" The package's code for {' and '.join(changed)} has changed." * bool(changed)
        seconds = [expected_seconds(config) for config in configs_in(list(many))]
        if not seconds or not all(seconds):
            return cause
        return f"{cause} On one thread, that takes about {duration(sum(seconds))}."


def check_grid(grid: Grid) -> None:
    if not isinstance(grid, Mapping) or not all(isinstance(c, Config) for c in grid.values()):
        raise SemattnError('A grid is a dict of configs by name, such as {"La": La()}.')


def expected_seconds(config: Config) -> float:
    """The time of a run, judged by a committed one that is like it, or 0 if there is none."""
    usual = kinds_by_name().get(type(config).__name__, lambda: config)()
    alike = [replace(config, seed=0), *[usual] * (usual.data == config.data)]
    for other in [] if config.limit else alike:
        if record := committed(run, {"config": other}):
            return float(record["seconds"] * config.epochs / other.epochs)
    return 0.0


def _frame(runs: list[Run], by: Sequence[str], rows: Callable[[Json], list[Json]]) -> pd.DataFrame:
    frame = pd.DataFrame(
        dict(zip(by, name if len(by) > 1 else [name], strict=True)) | {"seed": config.seed} | row
        for name, config, result in runs
        for row in rows(result)
    )
    for column in by:  # So that groups keep the grid's order.
        frame[column] = pd.Categorical(frame[column], frame[column].unique(), ordered=True)
    return frame


def _predicted(each: Run, split: Split, epoch: str) -> dict[str, np.ndarray]:
    """A run's predictions for each part of a split."""
    parts = list(TRACKS) if split == "Primary" else [split] if isinstance(split, str) else split
    result = {"best": each.result, "last": each.result.get("last")}.get(epoch) or {}
    if not all(part in result.get("predictions", ()) for part in parts):
        raise SemattnError(f"The runs of {each.name} have no {split} scores at the {epoch} epoch.")
    return {part: np.array(result["predictions"][part], float) for part in parts}


def _with_recorded_scores(found: Estimate, runs: list[Run], split: str, epoch: str) -> Estimate:
    """A record's predictions are rounded, which hides how a collapsed run's differ. Such a run
    gets the score that `train` gives it."""
    values, column = list(found.runs), "pearson" if epoch == "best" else "last_pearson"
    for n, each in enumerate(runs):
        if results.collapsed(each.result):
            values[n] = {row["split"]: row[column] for row in results.score_rows(each.result)}[
                split
            ]
    if tuple(values) == found.runs:
        return found
    mean = float(np.mean(values))
    return replace(found - (found.value - mean), value=mean, runs=tuple(values))
