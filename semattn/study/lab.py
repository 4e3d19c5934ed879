"""What a notebook experiments with: grids of configs in, and DataFrames out."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semattn import custom, source_hashes
from semattn.errors import SemattnError, check_choice
from semattn.files import write_text
from semattn.inference import Model
from semattn.models.config import Config
from semattn.study import intervals, page_parts, results
from semattn.study.recorded_runs import run, trained, try_out
from semattn.study.records import Json, Step, configs_in, groups_of
from semattn.study.results import code_of
from semattn.study.store import COMMITTED, Store
from semattn.text.corpora import TRACKS

type Grid = Mapping[Any, Config]


@dataclass
class Lab(Store):
    #: For each kind of config, the fields that a notebook's parameters have changed.
    changes: dict[type[Config], dict[str, Any]] = field(default_factory=dict)
    #: Where to list the runs that were asked for, which `semattn.results` reads.
    log: Path | None = None
    used: dict[str, str | Json] = field(default_factory=dict)
    adjusted: bool = False
    #: Whether any run had a `limit`, which bars a verdict.
    limited: bool = False
    #: Gives the place of a notebook's current cell. `reached` has the changed fields used at each.
    position: Callable[[], int] = int
    reached: dict[int, set[str]] = field(default_factory=dict)
    #: The name of each part that a reader has edited on a page, with its words in a caption.
    edits: dict[str, str] = field(default_factory=dict)

    def changed_in(self, values: object) -> set[str]:
        """The changed fields and edited parts that any config among these has. Trials scale
        `epochs`, so it counts whatever its value."""
        configs = list(configs_in(values))
        parts = {name for config in configs for name in config.own_parts.values()}
        return (parts & self.edits.keys()) | {
            name
            for config in configs
            for kind, changes in self.changes.items()
            if isinstance(config, kind)
            for name in changes
            if name == "epochs" or getattr(config, name) == custom.name_of(changes[name])
        }

    def find(self, step: Step, settings: Json) -> Json | None:
        edited = source_hashes.changed(step.groups(settings))
        if self.changes or self.edits or edited:
            reached = self.reached.setdefault(self.position(), set())
            reached |= self.changed_in(settings) | set(map(code_of, edited))
        return super().find(step, settings)

    def adjust[C: Config](self, config: C) -> C:
        """The config with the notebook's parameters, such as `epochs` or `hops`, put in."""
        self.adjusted = True
        for kind, values in self.changes.items():
            config = replace(config, **values) if isinstance(config, kind) else config
        self.limited |= config.limit is not None
        return config

    def edited[C: Config](self, config: C, **parts: Callable[..., Any]) -> C:
        """The config with those of a page's classes and functions that a reader has edited."""
        asked = {
            name for kind in self.changes if isinstance(config, kind) for name in self.changes[kind]
        }
        own: dict[str, Any] = {}
        for part, definition in parts.items():
            check_choice("part", part, config.open_fields)
            stand_in = page_parts.STAND_INS.get(page_parts.hash_of(definition), definition)
            if stand_in is definition and part in asked:
                raise SemattnError(
                    f"The parameter {part} and your edited {part} cannot both apply."
                )
            if stand_in != getattr(config, part) and part not in asked:
                own[part] = definition
        if own and self.folder == COMMITTED:
            raise SemattnError(
                f"With your edited {', '.join(own)}, this run would overwrite the committed "
                "results. Choose another output folder."
            )
        found = replace(config, **own)
        self.edits |= {getattr(found, part): f"the edited {part}" for part in own}
        return found

    def _runs(self, grid: Grid, seeds: int) -> list[tuple[Any, Config, Json]]:
        if any(self.changes.values()) and not self.adjusted:
            raise SemattnError("The parameters reach no model. Pass it through lab.adjust first.")
        if not isinstance(grid, Mapping) or not all(isinstance(c, Config) for c in grid.values()):
            raise SemattnError('A grid is a dict of configs by name, such as {"La": La()}.')
        asked = [(name, c) for name, config in grid.items() for c in config.with_seeds(seeds)]
        for config in grid.values():
            if config.own_parts and not self.find(run, {"config": config}):
                try_out(config, self.device)
        found = self.results(run, [{"config": config} for _, config in asked])
        self.limited |= any(config.limit is not None for config in grid.values())
        for name, config in asked:
            label = ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
            self.used.setdefault(run.key({"config": config}), self._log_entry(label, config))
        if self.log:
            write_text(self.log, json.dumps(self.used, indent=1, ensure_ascii=False) + "\n")
        return [(*each, result) for each, result in zip(asked, found, strict=True)]

    def _log_entry(self, label: str, config: Config) -> str | Json:
        """A run's name. A changed model's also says what was changed, and names no variant."""
        changed = sorted(self.changed_in(config) - {"seed", "limit"})
        words = [self.edits.get(name) or f"{name} = {getattr(config, name)}" for name in changed]
        words += map(code_of, source_hashes.changed(groups_of(config)))
        return {"name": results.modified(label), "modified": ", ".join(words)} if words else label

    def _frame(self, grid: Grid, seeds: int, by: Sequence[str], rows: Any) -> pd.DataFrame:
        frame = pd.DataFrame(
            dict(zip(by, name if len(by) > 1 else [name], strict=True)) | {"seed": c.seed} | row
            for name, c, result in self._runs(grid, seeds)
            for row in rows(result)
        )
        for column in by:  # So that groups keep the grid's order.
            frame[column] = pd.Categorical(frame[column], frame[column].unique(), ordered=True)
        return frame

    def train(self, grid: Grid, seeds: int = 1, by: Sequence[str] = ("name",)) -> pd.DataFrame:
        """A row for each run and split. If the grid's keys are tuples, `by` names their parts."""
        return self._frame(grid, seeds, by, results.score_rows)

    def curves(self, grid: Grid, seeds: int = 1, by: Sequence[str] = ("name",)) -> pd.DataFrame:
        """A row for each run and epoch: the training loss, and the scores on the dev pairs."""
        return self._frame(grid, seeds, by, results.epoch_rows)

    def scores(
        self,
        grid: Grid,
        seeds: int = 1,
        split: str | Sequence[str] = "dev",
        epoch: str = "best",
        where: intervals.Subset | None = None,
        skip_collapsed: bool = False,
    ) -> pd.Series:
        """Each config's mean Pearson as an `Estimate`, by a bootstrap over pairs and seeds.

        "Primary" is the mean of the 2017 tracks, and a list of splits is pooled into one.
        `skip_collapsed` leaves out the runs that failed to learn, unless all of them did.
        """
        found, asked = {}, self._runs(grid, seeds)
        parts = list(TRACKS) if split == "Primary" else [split] if isinstance(split, str) else split
        for n, (name, config) in enumerate(grid.items()):
            own = [result for _, _, result in asked[n * seeds : (n + 1) * seeds]]
            own = [r for r in own if not (skip_collapsed and results.collapsed(r))] or own
            own = [{"best": r, "last": r.get("last")}.get(epoch) or {} for r in own]
            if not all(part in r.get("predictions", ()) for r in own for part in parts):
                raise SemattnError(
                    f"The runs of {name} have no {split} scores at the {epoch} epoch."
                )
            scores = {
                part: np.array([r["predictions"][part] for r in own], float) for part in parts
            }
            found[name] = intervals.estimate(self, config, scores, split == "Primary", where)
        return pd.Series(found, dtype=object)

    def best[C: Config](self, config: C, seeds: int) -> C:
        """The run of a config that does best on the dev pairs."""
        dev = self.train({type(config).__name__: config}, seeds).query("split == 'dev'")
        return config.with_seeds(seeds)[int(dev.pearson.fillna(-1).to_numpy().argmax())]

    def model(self, config: Config | str) -> Model:
        """A run's model, with its record's weights. If those are not here, it is trained again."""
        return trained(self, config)
