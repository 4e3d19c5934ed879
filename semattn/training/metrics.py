"""How well scores agree with the gold ones."""

import numpy as np
from numpy.typing import ArrayLike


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
