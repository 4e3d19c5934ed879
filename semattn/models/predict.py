"""Running a network over prepared texts and pairs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from semattn.models.batch import Texts
from semattn.models.network import Network

type Watcher = Callable[[list[np.ndarray]], Iterable[np.ndarray]]


@dataclass
class Pairs:
    """Scored pairs, as rows of some prepared texts."""

    texts: Texts
    left: np.ndarray
    right: np.ndarray
    gold: np.ndarray
    features: np.ndarray | None = None


def by_length(lengths: np.ndarray, tokens: int = 2048) -> Iterator[np.ndarray]:
    """Batches of texts of like length, longest first, each of about `tokens` with its padding."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(order):
        size = max(1, tokens // lengths[order[start]])
        yield order[start : start + size]
        start += size


@contextmanager
def _side_by_side(threads: int) -> Iterator[ThreadPoolExecutor]:
    """torch's threads as workers, each of which computes alone."""
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def encode(network: Network, texts: Texts, watch: Watcher = iter) -> Tensor:
    """One vector for each text. `watch` may wrap the batches in a progress bar.

    On a CPU, a transformer is fastest when each thread has a small batch of its own. The other
    encoders spend too much of their time in Python for that.
    """

    @torch.no_grad()
    def vectors_of(rows: np.ndarray) -> Tensor:
        found: Tensor = network(texts.batch(rows, network.device))[0]
        return found

    network.eval()
    apart = network.device.type == "cpu" and getattr(network.encoder, "batch_per_thread", False)
    tokens = 1024 if apart else 2048 if network.device.type == "cpu" else 32_768
    batches = list(by_length(texts.lengths, tokens))
    if apart and 1 < (threads := torch.get_num_threads()) <= len(batches):
        with _side_by_side(threads) as pool:
            parts = pool.map(vectors_of, batches)
            vectors = torch.cat([next(parts) for _ in watch(batches)])
    else:
        vectors = torch.cat([vectors_of(rows) for rows in watch(batches)])
    return vectors[torch.from_numpy(np.argsort(np.concatenate(batches))).to(network.device)]


@torch.no_grad()
def score(
    network: Network,
    vectors: Tensor,
    left: np.ndarray,
    right: np.ndarray,
    features: np.ndarray | None = None,
) -> np.ndarray:
    """The head's score for the pairs `vectors[left]`, `vectors[right]`."""
    network.eval()
    scores = np.empty(len(left), dtype=np.float32)
    for start in range(0, len(left), 512):
        part = slice(start, start + 512)
        extra = None if features is None else torch.from_numpy(features[part]).to(network.device)
        sides = [vectors[torch.from_numpy(side[part]).to(network.device)] for side in (left, right)]
        scores[part] = network.score(sides[0], sides[1], extra).cpu().numpy()
    return scores


def predict(network: Network, pairs: Pairs) -> np.ndarray:
    """Scores for pairs. Each distinct text is encoded once."""
    return score(network, encode(network, pairs.texts), pairs.left, pairs.right, pairs.features)
