"""Banking77: do clusters of customers' questions match the intents that people gave them?"""

import numpy as np

from semattn.errors import check_choice
from semattn.study.records import Json
from semattn.text import corpora


def sample(split: str, size: int | None) -> tuple[list[str], list[str]]:
    """Some texts at random, or all of them, with their intents."""
    check_choice("split of Banking77", split, ("train", "test"))
    texts, intents = corpora.banking77(split)
    rows = np.sort(np.random.RandomState(0).permutation(len(texts))[:size])
    return [texts[i] for i in rows], [intents[i] for i in rows]


def match(clusters: np.ndarray, intents: list[str]) -> Json:
    """Accuracy pairs each cluster with an intent of its own, in the best way that there is."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics import normalized_mutual_info_score
    from sklearn.metrics.cluster import contingency_matrix

    counts = contingency_matrix(intents, clusters)
    return {
        "nmi": normalized_mutual_info_score(intents, clusters),
        "accuracy": counts[linear_sum_assignment(counts, maximize=True)].sum() / len(intents),
        "clusters": counts.shape[1],
    }
