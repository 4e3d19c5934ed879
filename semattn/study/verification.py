"""The quick check of the committed records: compute a sample of them again, and compare."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semattn import optional
from semattn.files import STUDY
from semattn.models.config import Config, La, Tai, Transformer, Zhuang
from semattn.study import intervals, ledger, store
from semattn.study.datasets import splits
from semattn.study.lab import Lab
from semattn.study.recorded_runs import run, start
from semattn.study.records import Json
from semattn.study.results import collapsed, config_of
from semattn.training.loop import pearson

#: Processors round differently, and training amplifies that. These allow for it.
PEARSON, LOSS_SHARE = 0.015, 0.025
#: For a result that is computed with no training.
EXACT = 0.005
#: No notebook trains more seeds of one config.
MOST_SEEDS = 10


class Check(NamedTuple):
    what: str
    #: None if no committed record has the value.
    recorded: float | None
    new: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.recorded is not None and abs(self.new - self.recorded) <= self.tolerance


type Task = Callable[[Lab], list[Check]]


def dev_score(result: Json) -> float:
    """A run that failed to learn has no meaningful correlation."""
    return 0.0 if collapsed(result) else result["metrics"]["dev"]["pearson"]


def run_check(what: str, config: Config, new: float) -> Check:
    """An unstable model may differ by as much as its committed seeds do from each other. A seed
    that failed to learn is left out of that range, or else any score would agree."""
    seeds = replace(config, seed=0).with_seeds(MOST_SEEDS)
    records = {each: store.committed(run, {"config": each}) for each in {config, *seeds}}
    scores = {each: dev_score(record["result"]) for each, record in records.items() if record}
    learned = [score for score in scores.values() if score]
    return Check(what, scores.get(config), new, max(PEARSON, np.ptp(learned or [0])))


def _curve(name: str, config: Config, curve: list[dict[str, float]]) -> Iterator[Check]:
    """An early correlation is unstable, so it may differ by as much as its seeds do."""
    records = [store.committed(run, {"config": each}) for each in config.with_seeds(3)]
    curves = [record["result"]["curve"] for record in records if record]
    for epoch, new in enumerate(curve):
        old, where = curves[0][epoch] if records[0] else {}, f"in epoch {epoch + 1}"
        loss = LOSS_SHARE * abs(old.get("loss", 0))
        yield Check(f"{name}: loss {where}", old.get("loss"), new["loss"], loss)
        spread = max(PEARSON, np.ptp([each[epoch]["pearson"] for each in curves] or [0]))
        yield Check(f"{name}: dev Pearson {where}", old.get("pearson"), new["pearson"], spread)


def first_epochs(name: str, config: Config, epochs: int, lab: Lab) -> list[Check]:
    record, (_, trainer) = store.committed(run, {"config": config}), start(config, lab.device)
    if record and record["precision"] == "float32":
        trainer.mixed = False
    for _ in range(epochs):
        trainer.run_epoch()
    return list(_curve(name, config, trainer.curve))


def whole_run(name: str, config: Config, lab: Lab) -> list[Check]:
    record = store.committed(run, {"config": config})
    new = replace(lab, rerun=True).result(run, config=config)
    checks = list(_curve(name, config, new["curve"][:1]))
    for split, metrics in new["metrics"].items():
        old = record["result"]["metrics"][split]["pearson"] if record else None
        checks.append(Check(f"{name}: {split} Pearson", old, metrics["pearson"], PEARSON))
    return checks


def stated_scores(lab: Lab) -> list[Check]:
    """Whether each committed run's scores follow from its predictions and its curve. It gives every
    disagreement, or else the largest difference."""
    checks: list[Check] = []
    for path in sorted((store.COMMITTED / run.name).glob("*.json")):
        record = json.loads(path.read_text(encoding="utf-8"))
        if not collapsed(record["result"]):  # Else its rounded predictions say little.
            checks += _follows(path, record["result"], config_of(record))
    worst = max(checks, key=lambda check: abs(check.new - (check.recorded or 0)))
    count = f"The worst of {len(checks)} stated scores, {worst.what}"
    return [check for check in checks if not check.agrees] or [worst._replace(what=count)]


def _follows(path: Path, result: Json, config: Config) -> Iterator[Check]:
    data = splits(config)
    for epoch in filter(None, [result, result.get("last")]):
        for split, scores in epoch["predictions"].items():
            if np.std(scores) > 0.05:
                new = pearson(scores, [pair.gold for pair in data[split]])
                old = epoch["metrics"][split]["pearson"]
                yield Check(f"run/{path.stem}: {split} Pearson", old, new, 0.001)
    if not isinstance(config, Transformer):  # Its later stages keep the curve from before them.
        best = max(point["pearson"] or -math.inf for point in result["curve"])
        old = result["metrics"]["dev"]["pearson"]
        yield Check(f"run/{path.stem}: best epoch's Pearson", old, best, 0.001)


def interval(lab: Lab) -> list[Check]:
    """The bootstrap of La's headline score, from its recorded predictions."""
    config, claim = La.as_released(), ledger.read(STUDY).set_index("id").loc["la-score"]
    runs = [store.committed(run, {"config": each}) for each in config.with_seeds(5)]
    scores = np.array([r["result"]["predictions"]["test"] for r in runs if r], float)
    if not len(scores):  # The check of La's first epochs says that its records are missing.
        return []
    new = intervals.estimate(replace(lab, rerun=True), config, {"test": scores}, False, None)
    return [
        Check("La's headline score", claim.ours, new.value, 0.0001),
        Check("La's headline score: its interval's low end", claim.low, new.low, EXACT),
        Check("La's headline score: its interval's high end", claim.high, new.high, EXACT),
    ]


def sample() -> list[Task]:
    """Every kind of model and the three main losses. The extensions add their own."""
    zhuang = Zhuang.as_written()
    tasks: list[Task] = [
        partial(whole_run, "Tree-LSTM", Tai()),
        partial(first_epochs, "Zhuang and Chang, PCC", zhuang, 1),
        partial(first_epochs, "La, as released", La.as_released(), 3),
        partial(first_epochs, "La, with the penalty", La.as_released(penalty=1.0), 1),
        interval,
        stated_scores,
        partial(first_epochs, "Zhuang and Chang, KLD", replace(zhuang, loss="kld"), 1),
        partial(first_epochs, "Our tuned GRU, MSE", Zhuang(loss="mse"), 1),
    ]
    if optional.is_installed():
        tasks += optional.extension("study.verification").sample()
    return tasks
