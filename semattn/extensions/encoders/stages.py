"""The stages that a transformer goes through after training. Each has a record of its own."""

from dataclasses import replace

from semattn.extensions.encoders import finetuning, finetuning_texts
from semattn.models.config import Transformer
from semattn.models.devices import training_mode
from semattn.models.network import Parts
from semattn.training.building import build
from semattn.training.fitting import Splits, Weights, prepare
from semattn.training.loop import calibrate


def before_last_stage(config: Transformer) -> Transformer | None:
    """A transformer may have stages after training, each of which one field asks for. They come
    in the order shrink, pooling, negations, taught, anchored, negated_phrases. This undoes the
    last of them."""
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


def last_stage(config: Transformer, weights: Weights, data: Splits, device: str) -> Parts:
    """Apply the last stage to the `weights` from before it, and calibrate the scores again."""
    before = before_last_stage(config)
    assert before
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
            requests = finetuning_texts.requests(config)
            finetuning.restrain_negation(parts, pairs, requests, config.seed)
        if config.pooling == before.pooling:  # Pooling by norm changes no cosine.
            calibrate(parts.network, prepare(config, parts, data["dev"]), config)
    return parts
