"""Hands out results: from a record if there is one, and else by computing."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial, wraps
from pathlib import Path

from semattn import custom, source_hashes
from semattn.errors import SemattnError, report_damage
from semattn.files import STUDY, check_writable, lock, user_path
from semattn.inference.folders import fingerprint
from semattn.models.config import check_device
from semattn.progress import announce, duration, progress
from semattn.study import records
from semattn.study.parallel import spread
from semattn.study.records import Json, Step
from semattn.text import arrays

COMMITTED = STUDY / "data" / "results"
STARTED = "SEMATTN_STARTED"


@dataclass
class Store:
    """Reads records from `folder` and from the committed ones, and writes only to `folder`."""

    folder: Path
    device: str = "auto"
    rerun: bool = False
    #: How many processes share a sweep, or the address of a Dask scheduler to send it to.
    jobs: int = 1
    scheduler: str | None = None
    #: Whether a saved model may run the code of its own parts.
    trust_code: bool = False
    #: When the work began. `semattn run` gives all its notebooks one time, so they share a rerun.
    opened: float = field(default_factory=lambda: float(os.getenv(STARTED) or time.time()))
    #: The device of each record that was handed out, by its key, and the keys of the new ones.
    devices: dict[str, str] = field(default_factory=dict)
    computed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.folder = user_path(self.folder)
        check_device(self.device)

    def result(self, step: Step, **settings: object) -> Json:
        result: Json = self.record(step, settings)["result"]
        return result

    def ask(self, step: Step, model: str, **settings: object) -> Json:
        """A step's result for a named model. Its record is tied to the model's very weights."""
        return self.result(step, model=model, weights=fingerprint(model), **settings)

    def each(self, step: Step, methods: Mapping[str, int], **settings: object) -> Json:
        """A step that measures several `methods` at once, with a record for each of them. They are
        given by name, with their versions, and it computes only those that have no record."""
        asked = {name: settings | {"method": [name, version]} for name, version in methods.items()}
        missing = [name for name in asked if not self.find(step, asked[name])]
        found = cache(lambda: step.function(self, methods=missing, **settings))
        single = wraps(step.function)(lambda _, method, **__: found()[method[0]])
        alone = replace(step.pinned(), function=single)
        return {name: self.result(alone, **own) for name, own in asked.items()}

    def results(self, step: Step, many: Sequence[Json]) -> list[Json]:
        step, keys = step.pinned(), [step.key(settings) for settings in many]
        distinct = dict(zip(keys, many, strict=True))
        source_hashes.check_loaded(step.groups({"all": list(many)}))
        found = {key: self.find(step, settings) for key, settings in distinct.items()}
        if missing := {key: distinct[key] for key, record in found.items() if record is None}:
            todo = list(missing.values())
            check_writable(self.folder)
            announce(f"{len(todo)} of {len(distinct)} runs need training.{_cost(step, todo)}")
            made = progress(self._records(step, todo), "Runs", len(todo))
            found |= dict(zip(missing, made, strict=True))
            self.computed |= missing.keys()
        self.devices |= {key: record["device"] for key, record in found.items() if record}
        return [record["result"] for key in keys if (record := found[key])]

    def _records(self, step: Step, many: Sequence[Json]) -> Iterator[Json]:
        if self.jobs == 1 and not self.scheduler:
            yield from (self.record(step, settings) for settings in many)
            return
        work = partial(replace(self, jobs=1, scheduler=None)._as_worker, custom.KNOWN, step)
        tasks = [partial(work, settings, step.key(settings)) for settings in many]
        for settings, record in zip(many, spread(tasks, self.jobs, self.scheduler), strict=True):
            if not self.find(step, settings):  # The worker's disk is not ours.
                records.write(self.folder / f"{step.key(settings)}.json", record)
            yield record

    def _as_worker(self, own: dict[str, custom.Code], step: Step, settings: Json, key: str) -> Json:
        """A worker has never seen the user's own definitions, so they travel with its task."""
        custom.KNOWN.update(own)
        if step.key(settings) != key:
            raise SemattnError("A worker has other code of the package, or other data, than this.")
        return self.record(step, settings)

    def is_current(self, path: Path) -> bool:
        """A rerun accepts only what was written since it began, so that nothing runs twice."""
        return path.exists() and (not self.rerun or path.stat().st_mtime >= self.opened)

    def _read(self, step: Step, settings: Json) -> Iterator[tuple[Path, Json | None]]:
        identity = step.identity(settings)
        for folder in [self.folder] if self.rerun else dict.fromkeys([self.folder, COMMITTED]):
            if self.is_current(path := folder / f"{records.key_of(identity)}.json"):
                yield path, records.read(path, identity)

    def find(self, step: Step, settings: Json) -> Json | None:
        return next((r for _, r in self._read(step, settings) if r and step.made(r)), None)

    def record(self, step: Step, settings: Json) -> Json:
        step = step.pinned()
        source_hashes.check_loaded(step.groups(settings))
        record = self.find(step, settings) or self._first_to_compute(step, settings)
        self.devices[step.key(settings)] = record["device"]
        return record

    def _first_to_compute(self, step: Step, settings: Json) -> Json:
        key = step.key(settings)
        check_writable(self.folder)
        with lock(key):
            if record := self.find(step, settings):  # Another process may have just made it.
                return record
            for path, passed_over in self._read(step, settings):
                if passed_over:
                    announce(f"{key} was recorded by other code than this step's.")
                else:
                    report_damage(path)
            return self.compute(step, settings)

    def compute(self, step: Step, settings: Json) -> Json:
        """Run a step, and write its record over any that this folder has."""
        from semattn.models import devices

        device, key = devices.choose(self.device), step.key(settings)
        announce(f"Computing {key} on {device}")
        start = time.perf_counter()
        with arrays.newer_than(self.opened * self.rerun):
            result = step.function(self, **settings)
        seconds, precision = time.perf_counter() - start, devices.precision(device)
        own = {"code": step.code, "own": True} if step.code else {}
        identity = step.identity(settings) | own
        record = records.make(identity, result, device.type, precision, seconds)
        records.write(self.folder / f"{key}.json", record)
        self.computed.add(key)
        self.devices[key] = device.type
        return record


def committed(step: Step, settings: Json) -> Json | None:
    """The committed record, even if the package has been edited since."""
    identity = step.committed_identity(settings)
    return records.read(COMMITTED / f"{records.key_of(identity)}.json", identity)


def _cost(step: Step, many: Sequence[Json]) -> str:
    """Why an edit makes runs train again, and for how long."""
    if not (changed := source_hashes.changed(step.groups({"all": list(many)}))):
        return ""
    seconds = [record["seconds"] for settings in many if (record := committed(step, settings))]
    took = f" The committed records of {len(seconds)} took {duration(sum(seconds))}."
    return f" The package's code for {' and '.join(changed)} has changed.{took * bool(seconds)}"
