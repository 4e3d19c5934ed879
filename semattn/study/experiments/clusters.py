"""La's route to clusters: score every pair with the model's head, and cluster the matrix."""

import warnings
from collections.abc import Sequence

import numpy as np

from semattn.errors import SemattnError
from semattn.inference import Model


def pair_matrix(model: Model, texts: Sequence[str]) -> np.ndarray:
    """[n, n] similarities from 0 to 1. Each text is encoded once, and only the head runs n² times.

    A head that cares about the order of a pair is asked both ways, and the answers are averaged.
    """
    import torch

    from semattn.models import predict
    from semattn.models.heads import CosineHead

    vectors = predict.encode(model.network, model.reader.read(texts).texts)
    if isinstance(head := model.network.head, CosineHead):  # Then one product scores them all.
        unit = torch.nn.functional.normalize(vectors)
        slope, intercept = model.network.calibration
        return model.to_unit((slope * head.line(unit @ unit.T) + intercept).numpy(force=True))
    left, right = np.triu_indices(len(texts))

    def scores(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        features = model.features([texts[i] for i in a], [texts[i] for i in b])
        return model.to_unit(predict.score(model.network, vectors, a, b, features))

    values = scores(left, right)
    if not model.network.head.symmetric:
        values = (values + scores(right, left)) / 2
    matrix = np.empty((len(texts), len(texts)), dtype=np.float32)
    matrix[left, right] = matrix[right, left] = values
    return matrix


def spectral_clusters(matrix: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """A cluster for each row. Cluster 0 is the largest."""
    from sklearn.cluster import SpectralClustering

    if not 1 <= count < len(matrix):
        raise SemattnError(f"{len(matrix)} texts cannot be sorted into {count} clusters.")
    method = SpectralClustering(count, affinity="precomputed", random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Graph is not fully connected")  # Then it is easier.
        labels = method.fit_predict(matrix.astype(float))
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    renumbered: np.ndarray = np.argsort(by_size)[labels]
    return renumbered


def members(matrix: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Each cluster's rows, the most typical first: those most similar to the rest of it."""
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    return [
        rows[np.argsort(-matrix[np.ix_(rows, rows)].sum(1), kind="stable")] for rows in clusters
    ]


def layout(matrix: np.ndarray, seed: int = 0) -> np.ndarray:
    """[n, 2] places on a map, by t-SNE. Only nearness means anything on it."""
    from sklearn.manifold import TSNE

    distances = 1 - matrix.astype(float)
    np.fill_diagonal(distances, 0)
    perplexity = min(20, (len(matrix) - 1) / 3)
    method = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=seed)
    places: np.ndarray = method.fit_transform(distances)
    return places
