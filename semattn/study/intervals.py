"""The interval of a config's mean Pearson, by a bootstrap over pairs and seeds."""

import hashlib
import json
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from semattn import bootstrap, custom
from semattn.estimates import Estimate
from semattn.models.config import Config
from semattn.study.datasets import splits
from semattn.study.recorded_runs import run
from semattn.study.records import Json, Step, plain
from semattn.study.store import Store
from semattn.text.corpora import Pair

#: Given a split's pairs and the training pairs, it says which of the first to keep.
type Subset = Callable[[list[Pair], list[Pair]], Any]


def estimate(
    lab: Store, config: Config, scores: dict[str, np.ndarray], apart: bool, where: Subset | None
) -> Estimate:
    """`scores` has each split's predictions, as [runs, pairs]. The splits are scored `apart` and
    averaged, or else pooled. The draws are a record, because the gold scores are not committed."""
    key, subset = run.key({"config": config}), ""
    if where:
        subset = custom.digest(custom.standalone(where, strict=False))

    def resample(_lab: Store, **_: object) -> Json:
        data, draws, count = splits(config), [], 0
        for parts in [[part] for part in scores] if apart else [list(scores)]:
            pairs = [pair for part in parts for pair in data[part]]
            rows = np.array(where(pairs, data["train"]) if where else [True] * len(pairs), bool)
            x = np.hstack([scores[part] for part in parts])
            gold = np.array([pair.gold for pair in pairs])
            seed = zlib.crc32(f"{parts}{subset}".encode())  # Shared by every model.
            draws.append(bootstrap.pearson_draws(x[:, rows], gold[rows], seed))
            count += rows.sum()
        each = np.mean(draws, axis=0)
        means = bootstrap.over_runs(each, zlib.crc32(key.encode()))
        shifts = [round(s) if s == s else None for s in 1e5 * (means[1:] - means[0])]
        return {"pairs": count, "runs": each[0], "shifts, in 0.00001": shifts}

    digest = hashlib.sha256(json.dumps(plain(scores)).encode()).hexdigest()[:16]
    settings = {"run": key, "splits": list(scores), "apart": apart, "subset": subset}
    step = Step("bootstrap", resample, version=1, sources=("statistics",))
    found = lab.result(step, predictions=digest, **settings)
    runs, shifts = np.array(found["runs"], float), np.array(found["shifts, in 0.00001"], float)
    estimate = Estimate.from_draws(float(runs.mean()), runs.mean() + shifts / 1e5, len(runs))
    return replace(estimate, runs=tuple(runs.tolist()), pairs=found["pairs"])
