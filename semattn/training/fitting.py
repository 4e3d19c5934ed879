"""One training run, in order: build the model, train it, apply its later stages, and score it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from torch import Tensor

from semattn.errors import Diverged, SemattnError, report_damage
from semattn.models.config import Config, Transformer
from semattn.models.devices import training_mode
from semattn.models.network import Parts
from semattn.models.predict import Pairs, predict
from semattn.progress import progress
from semattn.text.corpora import Pair, indexed
from semattn.text.features import extract
from semattn.training import checkpoint
from semattn.training.building import build
from semattn.training.loop import Trainer, calibrate
from semattn.training.metrics import agreement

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
            checkpoint.restore(trainer, saved)
        except SafetensorError:
            report_damage(saved)
    label = f"Training {type(config).__name__}, seed {config.seed}"
    for _ in progress(range(len(trainer.curve), config.epochs), label):
        try:
            trainer.run_epoch()
        except Diverged:
            saved.unlink(missing_ok=True)
            raise
        checkpoint.save(trainer, saved)
    trainer.finish()
    return parts, trainer


def before_last_stage(config: Config) -> Transformer | None:
    """A transformer may have stages after training, each of which one field asks for. They come
    in the order shrink, pooling, negations, taught, anchored, negated_phrases. This undoes the
    last of them."""
    if not isinstance(config, Transformer):
        return None
    if config.negated_phrases:
        return replace(config, negated_phrases=None)
    if config.anchored is not None:
        return replace(config, anchored=None)
    if config.taught:
        return replace(config, taught=None)
    if config.negations:
        return replace(config, negations=None)
    if config.pooling == "length":
        return replace(config, pooling="mean")
    if config.shrink is not None:
        return replace(config, shrink=None)
    return None


def last_stage(config: Config, weights: Weights, data: Splits, device: str) -> Parts:
    """Apply the last stage to the `weights` from before it, and calibrate the scores again."""
    from semattn.encoders import finetuning
    from semattn.training import finetuning_texts

    before = before_last_stage(config)
    assert before and isinstance(config, Transformer)
    parts = build(config, data["train"], device)
    parts.network.load_state_dict(weights, strict=False)
    with training_mode(parts.network.device):
        if config.shrink != before.shrink:
            parts.network.encoder.shrink(config.shrink)
        if config.negations != before.negations:
            pairs = finetuning_texts.with_negations(config, data["train"])
            finetuning.finetune_negation(parts, pairs, config.seed)
        if config.taught != before.taught:
            texts = finetuning_texts.for_distillation(config, data["train"])
            finetuning.distil_weights(parts, texts, config.seed)
        if config.negated_phrases != before.negated_phrases:
            pairs = finetuning_texts.with_negated_phrases(config, data["train"])
            finetuning.separate_negations(parts, pairs, config.seed)
        if config.pooling == before.pooling:  # Pooling by norm changes no cosine.
            calibrate(parts.network, prepare(config, parts, data["dev"]), config)
    return parts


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
