"""Hands out results: from a record if there is one, and else by computing, here or in workers."""

import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

from semattn import custom, source_hashes
from semattn.errors import SemattnError, Unavailable, report_damage
from semattn.files import STUDY, check_writable, lock, user_path
from semattn.inference.storage import fingerprint
from semattn.models.config import check_device
from semattn.progress import announce, progress
from semattn.study import records
from semattn.study.records import Json, Step
from semattn.text import arrays

COMMITTED = STUDY / "data" / "results"
_TURN = threading.Lock()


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
    #: When the work began. A rerun accepts the records that are newer.
    opened: float = field(default_factory=time.time)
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
        """Those of one step under many settings. `jobs` or the `scheduler` share the work."""
        step, keys = step.pinned(), [step.key(settings) for settings in many]
        distinct = dict(zip(keys, many, strict=True))
        source_hashes.check_loaded(step.groups({"all": list(many)}))
        found = {key: self.find(step, settings) for key, settings in distinct.items()}
        if missing := {key: distinct[key] for key, record in found.items() if record is None}:
            check_writable(self.folder)
            cost = self.cost(list(missing.values()))
            announce(f"{len(missing)} of {len(distinct)} runs need training.{cost}")
            is_alone = self.jobs == 1 and not self.scheduler
            here = (self.record(step, settings) for settings in missing.values())
            made = progress(
                here if is_alone else self._in_workers(step, missing), "Runs", len(missing)
            )
            found |= dict(zip(missing, made, strict=True))
            self.computed |= missing.keys()
        self.devices |= {key: record["device"] for key, record in found.items() if record}
        return [record["result"] for key in keys if (record := found[key])]

    def cost(self, many: Sequence[Json]) -> str:
        """What to say of the time that these settings will take."""
        return ""

    def for_a_worker(self) -> "Store":
        return replace(self, jobs=1, scheduler=None)

    def _in_workers(self, step: Step, missing: Mapping[str, Json]) -> Iterator[Json]:
        work = partial(self.for_a_worker()._as_worker, custom.KNOWN, step)
        tasks = [partial(work, settings, key) for key, settings in missing.items()]
        for key, record in zip(missing, spread(tasks, self.jobs, self.scheduler), strict=True):
            if not self.find(step, missing[key]):  # The worker's disk is not ours.
                records.write(self.folder / f"{key}.json", record)
            yield record

    def _as_worker(self, own: dict[str, str], step: Step, settings: Json, key: str) -> Json:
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
        step, key = step.pinned(), step.key(settings)
        source_hashes.check_loaded(step.groups(settings))
        if not (record := self.find(step, settings)):
            check_writable(self.folder)
            with lock(key):  # Another process may be making it.
                if not (record := self.find(step, settings)):
                    self._report_unused(step, settings)
                    record = self.compute(step, settings)
        self.devices[key] = record["device"]
        return record

    def _report_unused(self, step: Step, settings: Json) -> None:
        for path, passed_over in self._read(step, settings):
            if passed_over:
                announce(f"{step.key(settings)} was recorded by other code than this step's.")
            else:
                report_damage(path)

    def compute(self, step: Step, settings: Json) -> Json:
        """Run a step, and write its record over any that this folder has."""
        from semattn.models import devices

        device, key = devices.choose(self.device), step.key(settings)
        announce(f"Computing {key} on {device}")
        start = time.perf_counter()
        with arrays.newer_than(self.opened * self.rerun):
            result = step.function(self, **settings)
        seconds = time.perf_counter() - start
        own = {"code": step.code, "own": True} if step.code else {}
        identity = step.identity(settings) | own
        record = records.make(identity, result, _machine(device), seconds)
        records.write(self.folder / f"{key}.json", record)
        self.computed.add(key)
        self.devices[key] = device.type
        return record


def _machine(device: Any) -> Json:
    """What a record says of the processor that made it."""
    import torch

    from semattn.models.devices import precision

    name = torch.cpu.get_capabilities().get("cpu_name", "")
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    return {"device": device.type, "processor": name, "precision": precision(device)}


def committed(step: Step, settings: Json) -> Json | None:
    """The committed record, even if the package has been edited since."""
    identity = step.committed_identity(settings)
    return records.read(COMMITTED / f"{records.key_of(identity)}.json", identity)


def spread[T](tasks: Sequence[Callable[[], T]], jobs: int, scheduler: str | None) -> Iterator[T]:
    """Each task's result, in order."""
    import joblib

    if not scheduler:
        # joblib replaces a worker whose memory has grown, as a loaded model makes it do.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield from joblib.Parallel(jobs, return_as="generator", batch_size=1)(
            joblib.delayed(task)() for task in tasks
        )
        return
    try:
        from distributed import Client
    except ImportError:
        raise Unavailable(
            "A scheduler needs Dask. Install it with: pip install distributed"
        ) from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise SemattnError(f"No Dask scheduler answers at {scheduler}.") from None
    with client:
        for future in [client.submit(_alone, task, pure=False) for task in tasks]:
            yield future.result()


def _alone[T](task: Callable[[], T]) -> T:
    """torch's seed belongs to the process, so a worker's threads must take turns."""
    with _TURN:
        return task()
