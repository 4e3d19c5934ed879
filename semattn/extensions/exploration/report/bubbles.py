"""A map of clusters: a circle for each, as large as it is, and near those that are like it."""

import numpy as np

from semattn.study.experiments.clusters import layout

WIDTH, HEIGHT = 1000, 620


def circles(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """[clusters, 3]: x, y and radius, within the page and apart from one another."""
    page, count = np.array([WIDTH, HEIGHT]), len(sizes)
    if count > 4:
        places = layout((1 + centres @ centres.T).clip(0, 2) / 2).astype(float)
        places = (places - places.mean(axis=0)) @ np.linalg.svd(places - places.mean(axis=0))[2].T
    else:
        places = np.stack([np.arange(count) - (count - 1) / 2, np.zeros(count)], axis=1)
    places = places + np.random.default_rng(0).normal(0, 1e-3, places.shape)  # No two coincide.
    places = page / 2 + places / np.abs(places).max(axis=0).clip(min=0.5) * page * [0.4, 0.3]
    share = 0.48 if count > 12 else 0.3
    radii = np.sqrt(sizes / max(sizes.sum(), 1) * share * page.prod() / np.pi).clip(4, HEIGHT / 3)
    for _ in range(400):
        apart = places[:, None] - places
        distances = np.linalg.norm(apart, axis=2) + np.diag([np.inf] * count)
        overlap = (radii[:, None] + radii + 3 - distances).clip(min=0)
        places += 0.5 * (apart * (overlap / distances.clip(min=1e-9))[..., None]).sum(axis=1)
        places = places.clip(radii[:, None] + 2, page - radii[:, None] - 2)
        if overlap.max() < 0.5:
            break
    return np.column_stack([places, radii]).round(1)
