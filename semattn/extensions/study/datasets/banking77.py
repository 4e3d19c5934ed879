"""Banking77: do clusters and searches of customers' questions match people's intents?"""

from collections.abc import Callable

import numpy as np

from semattn.errors import check_choice
from semattn.extensions.encoders.negation import is_negated
from semattn.study.records import Json
from semattn.text import corpora
from semattn.text.vectors import unit


def sample(split: str, size: int | None) -> tuple[list[str], list[str]]:
    """Some texts at random, or all of them, with their intents."""
    check_choice("split of Banking77", split, ("train", "test"))
    texts, intents = corpora.banking77(split)
    rows = np.sort(np.random.RandomState(0).permutation(len(texts))[:size])
    return [texts[i] for i in rows], [intents[i] for i in rows]


def found_intents(
    vectors_of: Callable[[list[str]], np.ndarray], split: str, size: int | None
) -> Json:
    """Search of a list of frequently asked questions. Each intent has five entries, which are
    training texts, and a query is found if its nearest entry has its intent. The shares are means
    over 20 draws of the entries. A query is never one of them."""
    (entries, known), (queries, intents) = sample("train", size), sample(split, size)
    names, table = np.array(known), unit(vectors_of(entries))
    asked = table if split == "train" else unit(vectors_of(queries))
    negated, shares = np.array([is_negated(query) for query in queries]), []
    for random in map(np.random.RandomState, range(20)):
        each = [random.permutation(np.flatnonzero(names == name))[:5] for name in np.unique(names)]
        chosen = np.concatenate(each)
        found = names[chosen][(asked @ table[chosen].T).argmax(axis=1)] == np.array(intents)
        counted = ~np.isin(queries, np.array(entries)[chosen])
        shares.append([found[counted].mean(), found[counted & negated].mean()])
    return dict(zip(("All queries", "Negated"), np.mean(shares, axis=0), strict=True))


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
