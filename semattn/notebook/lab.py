"""A notebook's lab. It applies the parameters, and knows how its results are to be labelled."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from semattn import custom
from semattn.errors import SemattnError
from semattn.files import folder_lock, write_text
from semattn.models.config import Config
from semattn.study import page_parts, recorded_runs, results
from semattn.study.lab import Grid, Lab, Run, check_grid
from semattn.study.records import Json, Step, configs_in

#: These fields leave a paper's model as it is.
SAME_MODEL = {"seed", "limit"}
MOST_NAMED = 3


@dataclass(kw_only=True)
class NotebookLab(Lab):
    notebook: str
    out: Path
    namespace: dict[str, Any] = field(default_factory=dict, repr=False)
    #: For each kind of config, the fields that the parameters have changed.
    changes: dict[type[Config], dict[str, Any]] = field(default_factory=dict)
    #: Each changed parameter and each edit to the package, with its words in a caption.
    named: dict[str, str] = field(default_factory=dict)
    #: Whether those make the models other than the papers'.
    is_modified: bool = False
    #: Whether any run had a `limit`, which bars a verdict.
    limited: bool = False
    _adjusted: bool = False
    #: For each part that was given to `edited`, the name of its definition if that was edited.
    _edits: dict[tuple[type, str], str] = field(default_factory=dict)
    #: Each config that `variants` gave, at seed 0, with the fields that it sets itself.
    _variants: dict[Config, set[str]] = field(default_factory=dict)
    _used: dict[str, str | Json] = field(default_factory=dict)
    #: The evaluations that were used, and the runs behind them, which have no name of their own.
    _unnamed: dict[str, str | Json] = field(default_factory=dict)
    _collapsed: dict[str, bool] = field(default_factory=dict)

    def for_a_worker(self) -> Lab:
        plain = Lab(**{each.name: getattr(self, each.name) for each in fields(Lab)})
        return replace(plain, jobs=1, scheduler=None)

    def adjust[C: Config](self, config: C) -> C:
        """The config with the notebook's parameters, such as `epochs` or `hops`, put in."""
        self._adjusted = True
        config = replace(config, **self.changes_of(config))
        self.limited |= config.limit is not None
        return config

    def changes_of(self, config: Config) -> dict[str, Any]:
        given = [own for kind, own in self.changes.items() if isinstance(config, kind)]
        return {name: value for own in given for name, value in own.items()}

    def variants(self, grid: Grid) -> dict[Any, Config]:
        """A reader's own models, with the parameters put in. A variant keeps its own value of a
        field, which is one that none of its kind's presets has."""
        check_grid(grid)
        found = {}
        for name, config in grid.items():
            kind: Any = type(config)
            presets = [getattr(kind, each, kind)() for each in ("as_released", "as_written")]
            own = {n for n, v in vars(config).items() if all(v != vars(p)[n] for p in presets)}
            usual = {n: v for n, v in self.changes_of(config).items() if n not in own}
            found[name] = replace(config, **usual)
            self._variants[replace(found[name], seed=0)] = own
            if _names_a_variant(name):
                raise _mislabelled(name)
        return found

    def edited[C: Config](self, config: C, **parts: Callable[..., Any]) -> C:
        for part in self.changes_of(config).keys() & parts.keys():
            if page_parts.stand_in(definition := parts.pop(part)) is definition:
                raise SemattnError(
                    f"The parameter {part} and your edited {part} cannot both apply."
                )
        found = super().edited(config, **parts)
        for part, definition in parts.items():
            self._edits[type(config), part] = definition.__name__ * (part in found.own_parts)
        return found

    def runs(self, grid: Grid, seeds: int) -> list[Run]:
        if any(self.changes.values()) and not self._adjusted:
            raise SemattnError("The parameters reach no model. Pass it through lab.adjust first.")
        check_grid(grid)
        for name in filter(_names_a_variant, grid):
            if grid[name].own_parts and not self.models_differ:
                raise _mislabelled(name)
        runs = super().runs(grid, seeds)
        self.limited |= any(each.config.limit is not None for each in runs)
        self._log(runs)
        return runs

    def record(self, step: Step, settings: Json) -> Json:
        """It is listed with the runs that it evaluates, so that a rerun's whole cost is known."""
        record = super().record(step, settings)
        if step.name not in (recorded_runs.run.name, "bootstrap"):
            self._unnamed[step.key(settings)] = ""
        for config in configs_in(settings) if step.name != "bootstrap" else ():
            if found := self.find(recorded_runs.run, {"config": config}):
                behind = Run(type(config).__name__, config, found["result"])
                self._unnamed[behind.key] = self._entry(behind)
        self._write_log()
        return record

    @property
    def edits(self) -> list[str]:
        """The names of the page's definitions that are edited at this moment."""
        names = [*page_parts.edited(self.notebook, self.namespace), *self._edits.values()]
        return [name for name in dict.fromkeys(names) if name]

    @property
    def retyped(self) -> list[tuple[type[Config], dict[str, Any]]]:
        """How each of the page's published models now differs, beyond what the parameters did."""
        found = []
        for variable, preset in page_parts.PRESETS.get(self.notebook, {}).items():
            if isinstance(now := self.namespace.get(variable), Config):
                usual = vars(replace(preset(), **self.changes_of(preset())))
                names = [
                    n for n in vars(now) if vars(now)[n] != usual.get(n) and n not in SAME_MODEL
                ]
                found += [(type(now), {name: vars(now)[name] for name in names})] * bool(names)
        return found

    @property
    def models_differ(self) -> bool:
        """Whether the notebook's models are no longer the papers'. A model with an edited part
        does not count, since it stands beside ours under a name of its own."""
        return self.is_modified or bool(self.retyped)

    def sentence(self, without: tuple[str, ...] = ()) -> str:
        """All that differs from the published study, for a caption."""
        said = [words for name, words in self.named.items() if name not in without]
        said += [f"{name} = {v}" for _, own in self.retyped for name, v in own.items()]
        said += [f"the edited {name}" for name in self.edits]
        return f"Run with {', '.join(dict.fromkeys(said))}." if said else ""

    @property
    def stamp(self) -> str:
        """What every caption ends with. Stored records do not depend on the device."""
        sentence = self.sentence(without=() if self.computed else ("device",))
        if names := [name for name, has_collapsed in self._collapsed.items() if has_collapsed]:
            more = f", and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
            sentence += f" Collapsed to a constant: {', '.join(names[:MOST_NAMED])}{more}."
        return sentence.strip()

    def _log(self, runs: list[Run]) -> None:
        """List the runs for `semattn.results`. A run keeps its first name, but a reader's own
        model takes its latest."""
        new = {}
        for each in runs:
            key, config = each.key, each.config
            is_unnamed = each.name == type(config).__name__  # As `best` asks for it.
            if self._is_yours(each) and not is_unnamed:
                self._used.pop(key, None)
            entry = self._used[key] = self._used.get(key) or self._entry(each)
            if not each.is_committed or isinstance(entry, dict):
                new[key] = entry
            if not is_unnamed:
                flag = results.collapsed(each.result) and not each.is_committed
                label = results.modified(each.label) if isinstance(entry, dict) else each.label
                self._collapsed[f"{label} (seed {config.seed})"] = flag
        self._write_log()
        if new:
            with folder_lock(self.out / results.LOGS):
                path = self.out / results.LABELS
                _write(path, (json.loads(path.read_bytes()) if path.exists() else {}) | new)

    def _write_log(self) -> None:
        rest = {key: entry for key, entry in self._unnamed.items() if key not in self._used}
        if self._used or rest:
            _write(self.out / results.LOGS / f"{self.notebook}.json", self._used | rest)

    def _is_yours(self, run: Run) -> bool:
        is_variant = bool(self._variants.get(replace(run.config, seed=0)))
        return is_variant or (bool(run.config.own_parts) and not run.is_committed)

    def _entry(self, run: Run) -> str | Json:
        """A run's name. A changed model's also says what was changed, and names no variant.
        Experiments scale `epochs`, so that counts whatever its value."""
        config = run.config
        given = [own for kind, own in self.retyped if isinstance(config, kind)]
        names = {
            name
            for own in [self.changes_of(config), *given]
            for name, value in own.items()
            if name == "epochs" or getattr(config, name) == custom.name_of(value)
        }
        if is_yours := self._is_yours(run):
            names |= {*config.own_parts, *self._variants.get(replace(config, seed=0), ())}
        words = [f"{name} = {getattr(config, name)}" for name in sorted(names - SAME_MODEL)]
        if words := words + results.package_edits(type(config)):
            entry = {"name": results.modified(run.label), "modified": ", ".join(words)}
            return entry | ({"yours": True} if is_yours else {})
        return run.label


def _names_a_variant(name: object) -> bool:
    return bool(results.modified(str(name)) != str(name))


def _mislabelled(name: object) -> SemattnError:
    return SemattnError(f"{name!r} names a published model. Give your variant another name.")


def _write(path: Path, labels: Json) -> None:
    write_text(path, json.dumps(labels, indent=1, ensure_ascii=False) + "\n")
