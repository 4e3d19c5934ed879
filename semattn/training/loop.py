"""The training loop: its schedule, its measures of an epoch, and its checkpoints."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from semattn import custom
from semattn.errors import Diverged, SemattnError
from semattn.files import atomic
from semattn.models.attention import penalty
from semattn.models.batch import tensors
from semattn.models.config import Config
from semattn.models.devices import precision, training_mode
from semattn.models.layers import mixed_precision
from semattn.models.network import Network
from semattn.models.predict import Pairs, predict
from semattn.training.losses import LOSSES, leaves_scale_free

#: The devices on which each optimiser has a fused kernel.
FUSED = {"adagrad": ("cpu",), "adam": ("cpu", "cuda"), "adamw": ("cpu", "cuda")}


def up_and_down(done: float) -> float:
    """A share of the learning rate that rises for the first tenth of a run, and then falls to 0."""
    return min(done / 0.1, (1 - done) / 0.9)


def rate_factor(config: Config, epochs_done: float) -> float:
    """The share of the full learning rate that applies at some point of the run."""
    if config.schedule == "halve":
        return 0.5 ** (epochs_done // 5)
    if config.schedule == "hundredth":
        return 0.01 ** (epochs_done // 15)
    if config.schedule == "linear":
        return up_and_down(epochs_done / config.epochs)
    return 1.0


def linked(left: np.ndarray, right: np.ndarray, shuffled: np.ndarray, most: int) -> np.ndarray:
    """Follow each pair with others that share its texts, in runs of up to `most`.

    A batch then holds fewer distinct texts, and an encoder reads each of them once.
    """
    pairs_of = defaultdict(list)
    for pair in shuffled:
        pairs_of[left[pair]].append(pair)
        pairs_of[right[pair]].append(pair)
    taken: dict[int, None] = {}
    for first in shuffled:
        run = [] if first in taken else [first]
        for pair in run:  # It grows as it is read.
            taken[pair] = None
            near = dict.fromkeys(pairs_of[left[pair]] + pairs_of[right[pair]])
            run += [p for p in near if p not in taken and p not in run][: most - len(run)]
    return np.array(list(taken))


def pearson(x: ArrayLike, y: ArrayLike) -> float:
    """NaN, for undefined, where a side is constant."""
    sides = np.array([x, y], dtype=float)
    return float(np.corrcoef(sides)[0, 1]) if np.ptp(sides, axis=1).min() >= 1e-6 else np.nan


def agreement(scores: ArrayLike, gold: ArrayLike) -> dict[str, float]:
    from scipy.stats import rankdata

    scores, gold = np.asarray(scores, dtype=float), np.asarray(gold, dtype=float)
    r = pearson(scores, gold)
    return {
        "pearson": r,
        "spearman": r if np.isnan(r) else pearson(rankdata(scores), rankdata(gold)),
        "mse": float(np.mean((scores - gold) ** 2)),
    }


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

    def save(self, path: Path) -> None:
        """The state after an epoch, so that a killed run can go on."""
        groups = {"weights": self.network.learned(), "best": self.best}
        groups |= {str(i): state for i, state in self.optimizer.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": value.to("cpu", copy=True).contiguous()
            for group, values in groups.items()
            for name, value in values.items()
        }
        with atomic(path) as draft:
            save_file(tensors, draft, {"curve": json.dumps(self.curve)})

    def restore(self, path: Path) -> None:
        """The whole file is read first, so a damaged one changes nothing."""
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            curve = json.loads(file.metadata()["curve"])
            for key, tensor in file.get_tensors().items():
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = tensor
        weights, best = groups.pop("weights"), groups.pop("best")
        self.network.load_state_dict(weights, strict=False)
        state = {int(i): values for i, values in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        self.curve, self.best = curve, best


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
