"""The sparse route to clusters, against dense and exact ones."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from semattn.extensions.encoders import clustering
from semattn.extensions.exploration.report import bubbles


def blobs(count, each, seed=0, noise=0.5):
    random, truth = np.random.default_rng(seed), np.repeat(range(count), each)
    points = random.normal(size=(count, 24))[truth] + random.normal(0, noise, (len(truth), 24))
    return points.astype(np.float32), truth


@pytest.mark.parametrize("noise", [0.1, 1.2])  # A graph in parts, and one in one piece.
def test_the_spectrum_is_that_of_the_dense_matrix(noise):
    ties = clustering.affinities(blobs(8, 50, noise=noise)[0])
    scale = ties.sum(axis=1) ** -0.5
    dense = ties.toarray() * scale * scale[:, None]
    values, axes = clustering.spectrum(ties, 12)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(dense)[::-1][:12], atol=1e-3)
    np.testing.assert_allclose(dense @ axes, axes * values, atol=5e-3)


def test_vectors_that_point_opposite_ways_have_no_negative_tie():
    ties = clustering.affinities(np.array([[1, 0], [-1, 0], [-1, 0.1]], np.float32)).toarray()
    assert ties.min() == 0 < ties[0, 1] and (ties == ties.T).all()


def test_the_graph_stays_sparse():
    assert clustering.affinities(blobs(10, 200)[0]).nnz <= 2 * clustering.NEIGHBOURS * 2000


@pytest.mark.parametrize("count", [None, 6])
@pytest.mark.parametrize("seed", range(3))
def test_clear_groups_are_found_and_counted(seed, count):
    points, truth = blobs(6, 30, seed)
    assert adjusted_rand_score(truth, clustering.cluster(points, count)) == 1


@pytest.mark.parametrize("n", range(1, 9))
def test_any_count_works_on_a_few_points_even_equal_ones(n):
    points = blobs(n, 1)[0]
    for count in range(1, n + 1):
        assert set(clustering.cluster(points, count)) == set(range(count))
    assert len(clustering.cluster(points)) == len(clustering.cluster(np.ones((n, 4)))) == n


@pytest.mark.slow  # Compiling takes far longer than the search.
def test_the_approximate_neighbours_are_nearly_the_exact_ones(monkeypatch):
    points = blobs(10, 100)[0]
    exact = clustering.nearest(points, 10)
    monkeypatch.setattr(clustering, "EXACT", 100)
    shared = [len({*a} & {*b}) for a, b in zip(exact, clustering.nearest(points, 10), strict=True)]
    assert np.mean(shared) > 9.5


@pytest.mark.parametrize("count", [1, 2, 4, 5, 60])
def test_circles_lie_on_the_page_and_apart(count):
    sizes = np.random.default_rng(0).integers(1, 200, count)
    x, y, r = bubbles.circles(clustering.unit(blobs(count, 1)[0]), sizes).T
    assert (r <= x).all() and (x + r <= bubbles.WIDTH).all()
    assert (r <= y).all() and (y + r <= bubbles.HEIGHT).all()
    gaps = np.hypot(x - x[:, None], y - y[:, None]) - r - r[:, None]
    assert (gaps[~np.eye(count, dtype=bool)] > 0).all()
