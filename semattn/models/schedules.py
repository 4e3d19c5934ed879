"""When training takes each pair, and at what learning rate."""

from collections import defaultdict

import numpy as np

from semattn.models.config import Config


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
