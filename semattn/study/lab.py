"""The lab hands a notebook its results: from a record if there is one, and else by computing."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from semattn.errors import report_damage
from semattn.files import STUDY, lock
from semattn.models.folders import fingerprint
from semattn.progress import announce, progress
from semattn.study import records
from semattn.study.parallel import spread
from semattn.study.records import Json, Step

COMMITTED = STUDY / "data" / "results"


@dataclass
class Lab:
    """Reads records from `folder` and from the committed ones, and writes only to `folder`."""

    folder: Path
    device: str = "auto"
    rerun: bool = False
    #: How many processes share a sweep, or the address of a Dask scheduler to send it to.
    jobs: int = 1
    scheduler: str | None = None
    opened: float = field(default_factory=time.time)

    def result(self, step: Step, **settings: object) -> Json:
        result: Json = self.record(step, settings)["result"]
        return result

    def ask(self, step: Step, model: str, **settings: object) -> Json:
        """A step's result for a named model. Its record is tied to the model's very weights."""
        return self.result(step, model=model, weights=fingerprint(model), **settings)

    def results(self, step: Step, many: Sequence[Json]) -> list[Json]:
        found = [self.find(step, settings) for settings in many]
        missing = [i for i, record in enumerate(found) if record is None]
        if missing:
            announce(f"{len(missing)} of {len(many)} runs need training.")
            made = self._compute(step, [many[i] for i in missing])
            for i, record in zip(missing, progress(made, "Runs", len(missing)), strict=True):
                found[i] = record
        return [record["result"] for record in found if record]

    def _compute(self, step: Step, many: Sequence[Json]) -> Iterator[Json]:
        if self.jobs == 1 and not self.scheduler:
            yield from (self.record(step, settings) for settings in many)
            return
        worker = replace(self, jobs=1, scheduler=None)
        tasks = [partial(worker.record, step, settings) for settings in many]
        for settings, record in zip(many, spread(tasks, self.jobs, self.scheduler), strict=True):
            if not self.find(step, settings):  # The worker's disk is not ours.
                records.write(self.folder / f"{step.key(settings)}.json", record)
            yield record

    def is_current(self, path: Path) -> bool:
        """A rerun trusts only what was written since it began, so that nothing runs twice."""
        return path.exists() and (not self.rerun or path.stat().st_mtime >= self.opened)

    def find(self, step: Step, settings: Json) -> Json | None:
        for folder in dict.fromkeys([self.folder, COMMITTED]):
            path = folder / f"{step.key(settings)}.json"
            if self.is_current(path) and (record := records.read(path, step.identity(settings))):
                return record
        return None

    def record(self, step: Step, settings: Json) -> Json:
        if record := self.find(step, settings):
            return record
        from semattn.training import devices

        device, key = devices.choose(self.device), step.key(settings)
        with lock(key):
            if record := self.find(step, settings):  # Another process may have just made it.
                return record
            for folder in dict.fromkeys([self.folder, COMMITTED]):
                if self.is_current(path := folder / f"{key}.json"):  # It is there, and unreadable.
                    report_damage(path)
            announce(f"Computing {key}")
            start = time.perf_counter()
            result = step.function(self, **settings)
            seconds, precision = time.perf_counter() - start, devices.precision(device)
            record = records.make(step.identity(settings), result, device.type, precision, seconds)
            records.write(self.folder / f"{key}.json", record)
        return record
