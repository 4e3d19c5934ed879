"""The order in which an epoch takes its pairs."""

from collections import defaultdict

import numpy as np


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
