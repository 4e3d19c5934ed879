"""Does a device give the numbers that the CPU does, and how much faster? It needs no corpus."""

import time
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import torch

from semattn import optional
from semattn.models.config import Config, La, Tai, Transformer, Zhuang
from semattn.models.devices import choose, training_mode
from semattn.models.predict import predict
from semattn.study import published
from semattn.text.corpora import Pair
from semattn.training import fitting

#: With no dropout, since each device draws masks of its own.
MODELS: dict[str, Config] = {
    "Tree-LSTM": Tai(),
    "La": La.as_released(dropout=0, attention_dropout=0),
    "GRU": Zhuang.as_written(vectors="random", features="none"),
    "LSTM": Zhuang.as_written(vectors="random", features="none", encoder="lstm"),
}
if optional.is_installed():
    MODELS["MiniLM"] = Transformer(pooling="length")
#: The most that a score may differ, and a gradient as a share of its length.
TOLERANCE = 1e-3


class Outcome(NamedTuple):
    scores: np.ndarray
    gradient: torch.Tensor
    seconds: float


def outcome(config: Config, device: str) -> Outcome:
    """The untrained model's scores, its first gradient, and the time of a step, in float32."""
    texts = [str(row[0]) for row in (*published.LA_NEIGHBOURS, *published.LA_CLUSTER)]
    pairs = [Pair(*both, 1 + n % 5) for n, both in enumerate(product(texts, texts))]  # Made up.
    _, trainer = fitting.start(config, {"train": pairs, "dev": pairs}, device)
    network, rows = trainer.network, np.arange(config.batch_size)
    trainer.mixed = False
    with training_mode(network.device):
        scores = predict(network, trainer.dev)
        network.train()
        trainer.step(rows)
        gradient = torch.cat([w.grad.flatten() for w in network.parameters() if w.grad is not None])
        start = time.perf_counter()
        torch.stack([trainer.step(rows) for _ in range(5)]).cpu()  # That waits for the device.
    return Outcome(scores, gradient.cpu(), (time.perf_counter() - start) / 5)


def check(device: str) -> Iterator[tuple[bool, str]]:
    """For each model, whether the device agrees with the CPU, and a line that says how well."""
    device = str(choose(device))
    for name, config in MODELS.items():
        cpu, other = outcome(config, "cpu"), outcome(config, device)
        scores = np.abs(cpu.scores - other.scores).max()
        gradient = float((cpu.gradient - other.gradient).norm() / cpu.gradient.norm())
        agrees = bool(scores < TOLERANCE and gradient < TOLERANCE)
        found = f"Scores within {scores:.0e}, gradient within {gradient:.0e}"
        times = f"{other.seconds:.3f} s on {device}, and {cpu.seconds:.3f} s on one CPU thread"
        yield agrees, f"{name}: {'agrees' if agrees else 'DIFFERS'}. {found}. A step takes {times}."
