"""The training loop."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semattn import custom
from semattn.errors import Diverged, SemattnError
from semattn.models.attention import penalty
from semattn.models.batch import tensors
from semattn.models.config import Config
from semattn.models.devices import precision, training_mode
from semattn.models.layers import mixed_precision
from semattn.models.network import Network
from semattn.models.predict import Pairs, predict
from semattn.models.schedules import linked, rate_factor
from semattn.training.losses import LOSSES, leaves_scale_free
from semattn.training.metrics import agreement

#: The devices on which each optimiser has a fused kernel.
FUSED = {"adagrad": ("cpu",), "adam": ("cpu", "cuda"), "adamw": ("cpu", "cuda")}


def make_optimizer(network: Network, config: Config) -> torch.optim.Optimizer:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    options: dict[str, Any] = {"lr": config.learning_rate, "weight_decay": config.weight_decay}
    options["fused"] = network.device.type in FUSED[config.optimizer] or None
    if config.optimizer == "adagrad":
        start = config.accumulator or 0
        return torch.optim.Adagrad(weights, initial_accumulator_value=start, **options)
    adam = torch.optim.Adam if config.optimizer == "adam" else torch.optim.AdamW
    return adam(weights, **options)


@dataclass
class Trainer:
    """Trains a network epoch by epoch, and keeps the weights that do best on the dev pairs."""

    network: Network
    config: Config
    train: Pairs
    dev: Pairs
    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    last: dict[str, Tensor] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.mixed = precision(self.network.device) == "bfloat16"
        self.loss = custom.find(self.config.loss, LOSSES, "loss")
        own = self.config.own_parts.get("hop_penalty")
        self.penalty = custom.find(own, {}, "hop_penalty") if own else penalty
        self.optimizer = make_optimizer(self.network, self.config)

    def step(self, rows: np.ndarray) -> Tensor:
        """One update on these training pairs. Returns the loss, without the penalty."""
        pairs, config, device = self.train, self.config, self.network.device
        texts, places = np.concatenate([pairs.left[rows], pairs.right[rows]]), None
        if config.linked:
            texts, places = np.unique(texts, return_inverse=True)
        batch = pairs.texts.batch(texts, device)
        (gold,) = tensors(device, pairs.gold[rows])
        extra = None if pairs.features is None else tensors(device, pairs.features[rows])[0]
        with mixed_precision(self.mixed):
            vectors, A = self.network(batch)
            if places is not None:
                vectors = vectors.index_select(0, *tensors(device, places))
            prediction = self.network.head(*vectors.chunk(2), extra)
        loss = self.loss(prediction, gold, config.lowest)
        if not (isinstance(loss, Tensor) and loss.ndim == 0 and loss.requires_grad):
            raise SemattnError(
                f"Your loss, {self.loss.__name__}, must give a tensor of the shape [], which is "
                "one number for the whole batch, computed from the prediction."
            )
        total = loss + config.penalty * self.penalty(A).mean() if config.penalty else loss
        self.optimizer.zero_grad()
        total.backward()
        self.optimizer.step()
        return loss.detach()

    def fit_epoch(self) -> float:
        """One pass over the training pairs. Returns the mean loss."""
        config, done = self.config, len(self.curve)
        # Seeding each epoch afresh lets a resumed run draw what an unbroken one would.
        random = np.random.default_rng([config.seed, done])
        torch.manual_seed(int(random.integers(2**31)))
        order = random.permutation(len(self.train.gold))
        if config.linked:
            order = linked(self.train.left, self.train.right, order, config.linked)
        self.network.train()
        losses = []
        for start in range(0, len(order), config.batch_size):
            rows = order[start : start + config.batch_size]
            factor = rate_factor(config, done + (start + len(rows) / 2) / len(order))
            for group in self.optimizer.param_groups:
                group["lr"] = config.learning_rate * factor
            losses.append(self.step(rows))
        return float(torch.stack(losses).mean())

    def run_epoch(self) -> None:
        """Train for an epoch, measure on the dev pairs, and keep the weights if they are best."""
        with training_mode(self.network.device):
            loss = self.fit_epoch()
            weights = self.network.learned().values()
            if not (math.isfinite(loss) and all(weight.isfinite().all() for weight in weights)):
                raise Diverged(
                    f"Training diverged in epoch {len(self.curve) + 1}: its numbers are no longer "
                    f"finite. Try a learning_rate below {self.config.learning_rate:g}."
                )
            measures = agreement(predict(self.network, self.dev), self.dev.gold)
        self.curve.append({"loss": loss, **measures})
        if self.best_epoch == len(self.curve):
            self.best = self.network.snapshot()

    @property
    def best_epoch(self) -> int:
        """Counted from 1. An undefined correlation is worse than any other."""
        scores = [point["pearson"] for point in self.curve]
        return 1 + int(np.argmax([-math.inf if math.isnan(r) else r for r in scores]))

    def finish(self) -> None:
        """Keep the last epoch's weights, and go back to the best."""
        self.fix_scale()
        self.last = self.network.snapshot()
        self.network.load_state_dict(self.best, strict=False)
        self.fix_scale()

    def fix_scale(self) -> None:
        if leaves_scale_free(self.config) or getattr(self.config, "anchored", None):
            with training_mode(self.network.device):
                calibrate(self.network, self.dev, self.config)


def calibrate(network: Network, pairs: Pairs, config: Config) -> None:
    """Fit the line from the head's scores to the gold ones. It leaves correlations unchanged."""
    network.calibration.copy_(torch.tensor([1.0, 0.0]))
    scores = predict(network, pairs).astype(float)
    if getattr(config, "anchored", None):  # The line goes through a cosine of 1 and the top score.
        top = sum(weight.item() for weight in network.head.parameters())
        slope = np.linalg.lstsq(scores[:, None] - top, pairs.gold - config.highest)[0][0]
        line = np.array([slope, config.highest - slope * top])
    else:
        line = np.linalg.lstsq(np.stack([scores, np.ones_like(scores)], axis=1), pairs.gold)[0]
    network.calibration.copy_(torch.from_numpy(line).float())
