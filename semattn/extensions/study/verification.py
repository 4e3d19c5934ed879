"""The extensions' part of the sample that `semattn verify` computes again."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from semattn.extensions.study.experiments.encoder_quality import method_audit, scoring
from semattn.extensions.study.experiments.systems import GLOVE, pair_scores
from semattn.extensions.study.shipping import TRANSFORMERS
from semattn.inference import load, storage
from semattn.inference.attribution import METHODS
from semattn.inference.storage import SHIPPED, shipped_as
from semattn.models.config import Config, Transformer
from semattn.study import store
from semattn.study.lab import Lab
from semattn.study.records import Json, Step, plain
from semattn.study.verification import EXACT, Check, Task, whole_run


class _WithShippedWeights(Lab):
    """After an edit, a lab would train the shipped models again."""

    def model(self, config: Config | str) -> Any:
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


def sample() -> list[Task]:
    """Every later stage of a transformer, and a step of each kind."""
    default: Any = storage.read(SHIPPED["english"]).config
    staged = replace(default, limit=100, epochs=1, negations=100, taught=50, negated_phrases=100)
    method = ["weights", METHODS["weights"].version]
    audited = {"model": TRANSFORMERS["minilm"], "size": 200, "method": method}
    baseline = {"entrant": GLOVE, "tests": ["sick", "stsb", "translated"], "limit": None}
    return [
        partial(whole_run, "MiniLM on 200 pairs", Transformer(limit=200, epochs=1)),
        partial(whole_run, "MiniLM with every stage", staged),
        partial(whole_step, "The default model", scoring, {"config": default, "split": "test"}),
        partial(whole_step, "Faithfulness of MiniLM's attention", method_audit, audited),
        partial(whole_step, "The GloVe baseline", pair_scores, baseline),
    ]
