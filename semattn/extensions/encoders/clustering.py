"""Spectral clusters at linear cost: each text has edges only to its nearest neighbours."""

import warnings

import numpy as np
from scipy import linalg, sparse

from semattn import errors
from semattn.errors import SemattnError
from semattn.progress import announce, progress
from semattn.text.vectors import unit

#: Up to this many texts, an exact search is quicker than compiling the approximate one.
EXACT = 40_000
NEIGHBOURS = 20
#: Eigenvectors for each cluster, of which the last count least. Texts for Ward's merging.
AXES, SAMPLE = 1.6, 5000
#: A group counts as a cluster if about this share of its edges stays within it.
COHESION = 0.8
#: The most clusters that are chosen, and the most that can be asked for.
MOST_CHOSEN, MOST = 100, 500


def nearest(points: np.ndarray, k: int) -> np.ndarray:
    """[n, k]: each point's nearest others, the nearest first."""
    if len(points) <= EXACT:
        from sklearn.neighbors import NearestNeighbors

        exact = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points)
        return np.asarray(exact.kneighbors(return_distance=False))
    from pynndescent import NNDescent

    announce(f"Finding the neighbours of {len(points):,} texts. This takes a minute or two.")
    index = NNDescent(points, n_neighbors=k + 1, n_trees=8, random_state=0, n_jobs=1)
    return np.asarray(index.neighbor_graph[0][:, 1:])


def affinities(points: np.ndarray) -> sparse.csr_array:
    """An edge's weight falls with its rank, so none is negative, whatever the cosines are."""
    n = len(points)
    k = min(NEIGHBOURS, max(2, round(n**0.5 * 0.7)), n - 1)
    weights = np.tile(np.arange(1, k + 1, dtype=np.float32) ** -0.5, n)
    ends = np.repeat(np.arange(n), k), nearest(points, k).ravel()
    edges = sparse.csr_array((weights, ends), shape=(n, n))
    return edges + edges.T


def spectrum(graph: sparse.csr_array, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of the normalised graph, falling, and their vectors.

    A whole block of vectors is refined at once, by a Chebyshev polynomial that damps all lower
    eigenvalues (Zhou and Saad 2007). Lanczos, as in `eigsh`, is slower for so many, and can
    miss the repeated eigenvalue of a graph that falls into parts.
    """
    n, scale = graph.shape[0], sparse.diags_array(graph.sum(axis=1) ** -0.5)
    walk = (scale @ graph @ scale).astype(np.float32)
    block = np.random.default_rng(0).standard_normal((n, min(n, size + 20)), np.float32)
    for rounds_left in progress(range(5, -1, -1), "Finding groups"):
        block = np.ascontiguousarray(linalg.qr(block, mode="economic", check_finite=False)[0])
        values, rotation = np.linalg.eigh(block.T @ (walk @ block))
        if not rounds_left or block.shape[1] == n:
            break
        cut = max(float(values[0]), 0)  # The polynomial stays small from -1 to here.
        twice = (4 * walk + 2 * (1 - cut) * sparse.eye_array(n, dtype=np.float32)) / (1 + cut)
        before, block = block, twice @ block / 2
        for _ in range(5):
            before, block = block, twice @ block - before
    return values[::-1][:size], block @ rotation[:, ::-1][:, :size]


def cluster(vectors: np.ndarray, count: int | None = None) -> np.ndarray:
    """A cluster for each row, numbered from 0 with no gaps."""
    n = len(vectors)
    check_count(count, n)
    if count == n:
        return np.arange(n)
    if count == 1 or (count is None and n < 4):
        return np.zeros(n, dtype=int)
    points, most = centred(vectors), count or min(MOST_CHOSEN, int(2 * n**0.5), n // 2)
    values, axes = spectrum(affinities(points), min(n, int(AXES * most) + 1))
    count = count or int(np.clip((values > COHESION).sum(), min(most, n**0.5 // 2), most))
    used = min(len(values), int(AXES * count) + 1)
    return partition(
        unit(axes[:, :used] * (values[:used] - values[used - 1] + 1e-4)), points, count
    )


def partition(places: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """k-means on the spectral `places`. It is initialised by Ward's merging of neighbours in a
    sample, which finds better clusters than random initialisation does, and varies less."""
    from sklearn.cluster import AgglomerativeClustering, KMeans
    from threadpoolctl import threadpool_limits

    rows = np.sort(np.random.default_rng(0).permutation(len(places))[:SAMPLE])
    ward = AgglomerativeClustering(count, connectivity=affinities(points[rows]))
    # On several threads, k-means adds its sums up in an order that varies. The warnings are of a
    # graph in parts, and of equal points, and neither does harm.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        merged = ward.fit_predict(places[rows])
        centres = np.array([places[rows[merged == number]].mean(axis=0) for number in range(count)])
        labels = KMeans(count, init=centres, n_init=1).fit_predict(places)
    return np.unique(labels, return_inverse=True)[1]


def centred(vectors: np.ndarray) -> np.ndarray:
    """Take away what all the texts have in common, which tells none of them apart."""
    points = unit(vectors.astype(np.float32, copy=False))
    return unit(points - points.mean(axis=0))


def check_count(count: int | None, texts: int) -> None:
    if count is None:
        return
    errors.check_count("clusters", count, MOST)
    if count > texts:
        raise SemattnError(
            f"There are too few distinct texts ({texts}) for {count} clusters. "
            "Ask for fewer, or leave the number out."
        )
