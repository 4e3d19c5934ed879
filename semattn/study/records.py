"""A record is the remembered result of one costly step, as a small JSON file."""

import hashlib
import json
import math
import platform
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from semattn import custom, source_hashes
from semattn.errors import SemattnError
from semattn.files import write_text
from semattn.models.config import Config, Transformer
from semattn.study.datasets import data_hashes, names
from semattn.text.download import hashes

FORMAT = 1
PACKAGES = ("torch", "numpy", "spacy", "nltk", "scikit-learn")
#: The groups of `semattn.source_hashes` that a step depends on, unless it names its own.
SOURCES = ("statistics", "data", "models", "encoders", "evaluation", "attribution")
type Json = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """A costly function of a lab and some settings. Raising `version` retires its records."""

    name: str
    function: Callable[..., Json]
    version: int
    corpora: tuple[str, ...] = ()
    sources: tuple[str, ...] = SOURCES
    #: The hash of a user's own code, taken before the step goes to a worker that lacks the source.
    code: str | None = None

    @property
    def is_own(self) -> bool:
        """Whether it is written in a notebook or a script, and not in the package."""
        return not getattr(self.function, "__module__", "").startswith("semattn.")

    def pinned(self) -> "Step":
        if self.code or not self.is_own:
            return self
        return replace(self, code=custom.digest(custom.standalone(self.function, strict=False)))

    def made(self, record: Json) -> bool:
        """Whether a record is this step's. A user's step may share a name with one of ours."""
        return record.get("code") == self.pinned().code if self.is_own else not record.get("own")

    def groups(self, settings: Json) -> set[str]:
        """The groups of source that it depends on, with those that its configs need."""
        return set(self.sources).union(*map(groups_of, configs_in(settings)))

    def identity(self, settings: Json) -> Json:
        """All that decides the result. It is known without opening a corpus."""
        changed = source_hashes.changed(self.groups(settings))
        return self.committed_identity(settings) | ({"source": changed} if changed else {})

    def committed_identity(self, settings: Json) -> Json:
        """The same, as if the package had not been edited."""
        data = hashes(*self.corpora)
        for config in configs_in(settings):
            data |= data_hashes(config)
        return {"step": self.name, "version": self.version, "config": plain(settings), "data": data}

    def key(self, settings: Json) -> str:
        return key_of(self.identity(settings))


def groups_of(config: Config) -> set[str]:
    """The groups of source that a training run depends on."""
    groups = {"data", "models"}
    if isinstance(config, Transformer):
        groups.add("encoders")
    if config.data not in names("training"):
        groups.add("files")
    return groups


def configs_in(value: object) -> Iterator[Config]:
    if isinstance(value, Config):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from configs_in(item)


def key_of(identity: Json) -> str:
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode())
    return f"{identity['step']}/{digest.hexdigest()[:16]}"


def step(
    version: int = 1, corpora: tuple[str, ...] = (), sources: tuple[str, ...] = SOURCES
) -> Callable[[Callable[..., Json]], Step]:
    """Marks a function whose results are to be recorded. `corpora` names those that it reads, and
    `sources` the groups of the package's code that it runs."""
    return lambda function: Step(function.__name__, function, version, corpora, tuple(sources))


def plain(value: Any) -> Any:
    """A value as strict JSON holds it. NaN, which stands for undefined, becomes null."""
    if isinstance(value, Config):
        fields = {name: v for name, v in asdict(value).items() if v is not None}
        return {"kind": type(value).__name__, "version": value.version, **plain(fields)}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value


def rounded(values: Any, digits: int = 3) -> np.ndarray:
    """Long arrays keep only the digits that matter, so that records stay small."""
    return np.asarray(values, dtype=float).round(digits)


def make(identity: Json, result: Json, machine: Json, seconds: float) -> Json:
    packages = {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    machine = machine | {"seconds": round(seconds, 1)}
    return {"format": FORMAT, **identity, "packages": packages, **machine, "result": plain(result)}


def write(path: Path, record: Json) -> None:
    """One line for each field, and for each part of the result, so that diffs can be read."""

    def lines(fields: Json, indent: str) -> str:
        return ",\n".join(
            f"{indent}{json.dumps(name)}: {json.dumps(value, separators=(',', ':'))}"
            for name, value in fields.items()
        )

    head = lines({name: value for name, value in record.items() if name != "result"}, " ")
    write_text(path, f'{{\n{head},\n "result": {{\n{lines(record["result"], "  ")}\n }}\n}}\n')


def read(path: Path, identity: Json) -> Json | None:
    """The record at `path`, if there is one. A damaged one counts as none."""
    try:
        record: Json = json.loads(path.read_text(encoding="utf-8"))
        if record["format"] > FORMAT:
            raise SemattnError(f"{path} was written by a newer semattn. Upgrade to read it.")
        if record["result"] and all(record[name] == value for name, value in identity.items()):
            return record
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    return None
