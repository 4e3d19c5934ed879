"""One training run, in order: build the model, train it, and score it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from torch import Tensor

from semattn.errors import Diverged, SemattnError, report_damage
from semattn.models.config import Config
from semattn.models.devices import training_mode
from semattn.models.network import Parts
from semattn.models.predict import Pairs, predict
from semattn.progress import progress
from semattn.text.corpora import Pair, indexed
from semattn.text.features import extract
from semattn.training.building import build
from semattn.training.loop import Trainer, agreement
from semattn.training.losses import check_batch_size

type Splits = Mapping[str, Sequence[Pair]]
type Weights = Mapping[str, Tensor]


def prepare(config: Config, parts: Parts, pairs: Sequence[Pair]) -> Pairs:
    """Read each distinct text once, and compute the pair features if the head takes any."""
    lefts, rights = [pair.left for pair in pairs], [pair.right for pair in pairs]
    texts, left, right = indexed(lefts, rights)
    gold = np.array([pair.gold for pair in pairs], np.float32)
    features = None
    if parts.vocabulary.features:
        features = extract(vars(config)["features"], lefts, rights)
    return Pairs(parts.reader.read(texts).texts, left, right, gold, features)


def start(config: Config, data: Splits, device: str) -> tuple[Parts, Trainer]:
    """An untrained model, and its trainer."""
    if getattr(config, "rank", 1) == 0:
        raise SemattnError("A transformer of rank 0 is untuned, and has nothing to train.")
    gold = [pair.gold for pair in data["train"]]
    if min(gold) < config.lowest or max(gold) > config.highest:
        raise SemattnError(
            f"The scores of {config.data} run from {min(gold):g} to {max(gold):g}, and this "
            f"model's from {config.lowest} to {config.highest}. Set lowest and highest."
        )
    check_batch_size(config)
    parts = build(config, data["train"], device)
    train, dev = (prepare(config, parts, data[split]) for split in ("train", "dev"))
    if train.features is not None:
        head: Any = parts.network.head
        head.fit_scaling(train.features)
    return parts, Trainer(parts.network, config, train, dev)


def try_out(config: Config, data: Splits, device: str) -> None:
    """One update on a few pairs, so that a fault in a user's own part shows before long work."""
    few = data["train"][:20]
    _, trainer = start(config, {"train": few, "dev": few}, device)
    trainer.step(np.arange(len(few)))


def fit(
    config: Config, data: Splits, device: str, saved: Path, transferred: Weights | None = None
) -> tuple[Parts, Trainer]:
    """Train every epoch, and keep the one that is best on the development pairs.

    A checkpoint is `saved` after each epoch, so a killed run goes on from there.
    `transferred` are another run's weights to start from, but for its output layer.
    """
    parts, trainer = start(config, data, device)
    if transferred:
        kept = {n: w for n, w in transferred.items() if ".classes." not in n and n != "calibration"}
        parts.network.load_state_dict(kept, strict=False)
    if saved.exists():
        try:
            trainer.restore(saved)
        except SafetensorError:
            report_damage(saved)
    left = range(len(trainer.curve), config.epochs)
    for _ in progress(left, f"Training {type(config).__name__}, seed {config.seed}"):
        try:
            trainer.run_epoch()
        except Diverged:
            saved.unlink(missing_ok=True)
            raise
        trainer.save(saved)
    trainer.finish()
    return parts, trainer


def evaluate(config: Config, parts: Parts, data: Splits, last: Weights) -> dict[str, Any]:
    """The metrics and predictions of each held-out split. Only now is a test set read.
    Those of the `last` epoch's weights are added, if there are any."""
    network = parts.network
    held_out = {name: prepare(config, parts, data[name]) for name in data if name != "train"}

    def scored() -> dict[str, Any]:
        with training_mode(network.device):
            scores = {name: predict(network, pairs) for name, pairs in held_out.items()}
        return {
            "metrics": {name: agreement(scores[name], held_out[name].gold) for name in scores},
            "predictions": {name: each.astype(float).round(3) for name, each in scores.items()},
        }

    found = scored()
    if last:
        best = network.snapshot()
        network.load_state_dict(last, strict=False)
        found["last"] = scored()
        network.load_state_dict(best, strict=False)
    return found
