"""Banking77: do clusters of customers' questions match the intents that people gave them?"""

from typing import TYPE_CHECKING

import numpy as np

from semattn.exploration.contents import pieces
from semattn.study.records import Json, step
from semattn.study.store import Store
from semattn.text import corpora

if TYPE_CHECKING:
    from semattn.exploration.explore import Exploration


def sample(split: str, size: int | None) -> tuple[list[str], list[str]]:
    """Some texts at random, or all of them, with their intents."""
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


def digest(found: "Exploration", query: str) -> Json:
    """What a notebook shows of an exploration, as plain values that a record can hold."""
    contents = found.contents
    typical = [topic.members[0] for topic in contents.topics[:5]]
    return {
        "rows": len(contents.rows),
        "distinct": len(contents.texts),
        "topics": [vars(topic) | {"members": len(topic.members)} for topic in contents.topics],
        "typical": [pieces(contents.texts[i], contents.marks[i]) for i in typical],
        "hits": [{"score": hit.score, "spans": hit.spans} for hit in found.hits(query, 5)],
    }


@step(version=1, corpora=("banking77",))
def explored_intents(lab: Store, model: str, weights: str, size: int | None, told: bool) -> Json:
    """`explore` on Banking77's test file, when it is told the number of intents or is not."""
    from semattn.exploration.explore import explore

    texts, truth = sample("test", size)
    found = explore(texts, None, len(set(truth)) if told else None, model, lab.device)
    clusters = found.texts["cluster"]
    return match(clusters.to_numpy(int), truth) | {"unassigned": clusters.isna().sum()}
