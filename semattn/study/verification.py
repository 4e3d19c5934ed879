"""The quick check of the committed records: compute a sample of them again, and compare."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semattn.attribution.methods import METHODS
from semattn.files import STUDY
from semattn.inference import Model, load, storage
from semattn.inference.folders import SHIPPED, shipped_as
from semattn.models.config import Config, La, Tai, Transformer, Zhuang, kinds_by_name
from semattn.study import intervals, ledger, store
from semattn.study.datasets import splits
from semattn.study.experiments.encoder_quality import method_audit, scoring
from semattn.study.experiments.systems import GLOVE, pair_scores
from semattn.study.lab import Lab
from semattn.study.recorded_runs import run, start
from semattn.study.records import Json, Step, plain
from semattn.study.results import collapsed
from semattn.study.shipping import TRANSFORMERS
from semattn.training.metrics import pearson

#: Processors round differently, and training amplifies that. These allow for it.
PEARSON, LOSS_SHARE = 0.015, 0.025
#: For a result that is computed from the shipped weights, with no training.
EXACT = 0.005


class Check(NamedTuple):
    what: str
    #: None if no committed record has the value.
    recorded: float | None
    new: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.recorded is not None and abs(self.new - self.recorded) <= self.tolerance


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


class _WithShippedWeights(Lab):
    """After an edit, a lab would train the shipped models again."""

    def model(self, config: Config | str) -> Model:
        return load(config if isinstance(config, str) else shipped_as(config) or "", self.device)


def _numbers(value: Any) -> list[float]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [number for item in items for number in _numbers(item)]
    return [float(value)] if isinstance(value, int | float) else []


def whole_step(name: str, step: Step, settings: Json, lab: Lab) -> list[Check]:
    """Of all the numbers in its result, the one that differs most."""
    own, lab = dict(settings), _WithShippedWeights(lab.folder, lab.device)
    method, _ = own.pop("method", (None, None))  # As `Store.each` records it.
    found = (
        step.function(lab, methods=[method], **own)[method] if method else step.function(lab, **own)
    )
    new, record = _numbers(plain(found)), store.committed(step, settings)
    if not record or len(old := _numbers(record["result"])) != len(new):
        return [Check(f"{name}: how many numbers", len(old) if record else None, len(new), 0)]
    worst = int(np.abs(np.subtract(new, old)).argmax())
    return [Check(f"{name}: the worst of {len(new)} numbers", old[worst], new[worst], EXACT)]


def stated_scores(lab: Lab) -> list[Check]:
    """Whether each committed run's scores follow from its predictions and its curve. It gives every
    disagreement, or else the largest difference."""
    checks: list[Check] = []
    for path in sorted((store.COMMITTED / run.name).glob("*.json")):
        record = json.loads(path.read_text(encoding="utf-8"))
        fields, result = dict(record["config"]["config"]), record["result"]
        if not collapsed(result):  # Else its rounded predictions say little.
            kind, _ = kinds_by_name()[fields.pop("kind")], fields.pop("version")
            checks += _follows(path, result, kind(**fields))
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


def sample() -> list[Callable[[Lab], list[Check]]]:
    """Every kind of model, the three main losses, every later stage, and a step of each kind."""
    zhuang, minilm = Zhuang.as_written(), TRANSFORMERS["minilm"]
    default: Any = storage.read(SHIPPED / "english").config
    staged = replace(default, limit=100, epochs=1, negations=100, taught=50, negated_phrases=100)
    audited = {"model": minilm, "size": 200, "method": ["weights", METHODS["weights"].version]}
    baseline = {"entrant": GLOVE, "tests": ["sick", "stsb", "translated"], "limit": None}
    return [
        partial(whole_run, "Tree-LSTM", Tai()),
        partial(first_epochs, "Zhuang and Chang, PCC", zhuang, 1),
        partial(first_epochs, "La, as released", La.as_released(), 3),
        partial(first_epochs, "La, with the penalty", La.as_released(penalty=1.0), 1),
        partial(whole_run, "MiniLM on 200 pairs", Transformer(limit=200, epochs=1)),
        partial(whole_run, "MiniLM with every stage", staged),
        partial(whole_step, "The default model", scoring, {"config": default, "split": "test"}),
        partial(whole_step, "Faithfulness of MiniLM's attention", method_audit, audited),
        partial(whole_step, "The GloVe baseline", pair_scores, baseline),
        interval,
        stated_scores,
        partial(first_epochs, "Zhuang and Chang, KLD", replace(zhuang, loss="kld"), 1),
        partial(first_epochs, "Our tuned GRU, MSE", Zhuang(loss="mse"), 1),
    ]
