"""A common interface for the systems that we compare, and their scores and speeds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from semattn.bootstrap import interval, pearson_draws
from semattn.errors import SemattnError
from semattn.files import user_path
from semattn.inference import Model
from semattn.inference.folders import fingerprint, is_saved
from semattn.models.config import Config
from semattn.study import datasets
from semattn.study.datasets import banking77
from semattn.study.experiments.clusters import pair_matrix
from semattn.study.experiments.corpus_facts import sample
from semattn.study.lab import Lab
from semattn.study.recorded_runs import similarities
from semattn.study.records import Json, rounded, step
from semattn.text import corpora
from semattn.text.corpora import Pair, sentences
from semattn.text.parsing import tokenize
from semattn.text.vectors import load_vectors, unit

TF_IDF, GLOVE = "TF-IDF", "Mean GloVe"
#: A system to compare: the config of a run, one of the two baselines, or any name that
#: `semattn.load` takes. Records name it by the setting `entrant`.
type Entrant = Config | str


@dataclass
class System:
    encode: Callable[[list[str]], np.ndarray]
    head: Callable[[Sequence[Pair]], np.ndarray] | None = None

    def scores(self, pairs: Sequence[Pair]) -> np.ndarray:
        """With no head of its own, a system scores a pair by the cosine."""
        if self.head:
            return self.head(pairs)
        texts = sentences(pairs)
        vectors = dict(zip(texts, unit(self.encode(texts)), strict=True))
        return np.array([vectors[pair.left] @ vectors[pair.right] for pair in pairs])


def tf_idf(texts: list[str]) -> np.ndarray:
    """The weights are counted in these very texts, which takes no labels."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return np.asarray(TfidfVectorizer(dtype=np.float32).fit_transform(texts).toarray())


def mean_glove(texts: list[str]) -> np.ndarray:
    glove = load_vectors("glove")
    return np.array([glove.lookup([w.text for w in tokenize(t)]).mean(axis=0) for t in texts])


def identified(entrant: Entrant) -> Json:
    """A system as a step's settings. A folder may be written again, so its weights count."""
    is_folder = isinstance(entrant, str) and user_path(entrant).is_dir()
    return {"entrant": entrant} | ({"weights": fingerprint(str(entrant))} if is_folder else {})


def load_system(lab: Lab, entrant: Entrant) -> System:
    if entrant in (TF_IDF, GLOVE):
        return System(tf_idf if entrant == TF_IDF else mean_glove)
    from semattn.models.predict import predict
    from semattn.training.fitting import prepare

    found = lab.model(entrant)
    if isinstance(entrant, str) and not is_saved(entrant):
        return System(found.encode)
    model = Model(found.config, found.parts)  # All are timed in torch, to be alike.

    def scores(pairs: Sequence[Pair]) -> np.ndarray:
        return predict(model.network, prepare(model.config, model.parts, pairs))

    return System(model.encode, scores)


@step(version=1, corpora=("banking77",))
def intent_clusters(
    lab: Lab, entrant: Entrant, split: str, size: int | None, weights: str = ""
) -> Json:
    """Clusters of Banking77's texts, as many as there are intents, and the speed of encoding."""
    from semattn.encoders.clustering import cluster

    system, (texts, truth) = load_system(lab, entrant), banking77.sample(split, size)
    system.encode(["The first call loads what it needs."])
    vectors, seconds = timed(lambda: system.encode(texts), lab.device)
    found = banking77.match(cluster(vectors, len(set(truth))), truth)
    return found | {"texts a second": len(texts) / max(seconds, 1e-6)}


def _mean_pearson(parts: dict[str, list[Pair]], scores: dict[str, np.ndarray]) -> Json:
    draws = {
        name: pearson_draws([scores[name]], [pair.gold for pair in pairs], seed)[:, 0]
        for seed, (name, pairs) in enumerate(parts.items())
    }
    mean = interval(np.mean(list(draws.values()), axis=0))
    return {"pearson": mean, "parts": {name: each[0] for name, each in draws.items()}}


@step(version=1, corpora=("sick", "stsb", "sts2017"))
def pair_scores(
    lab: Lab, entrant: Entrant, tests: Sequence[str], limit: int | None, weights: str = ""
) -> Json:
    """Pearson on the test splits of some data sets. Where there are several, as the 2017 tracks
    have, it is their mean."""
    system = load_system(lab, entrant)
    found: Json = {}
    for test in tests:
        held_out = datasets.load(test, "training", "test").items()
        parts = {
            test if split == "test" else split: pairs[:limit]
            for split, pairs in held_out
            if split not in ("train", "dev")
        }
        if not parts:
            raise SemattnError(f"The data set {test!r} has no test split.")
        found[test] = _mean_pearson(parts, {name: system.scores(p) for name, p in parts.items()})
    return found


@step(version=1, corpora=("sts2017",))
def averaged_tracks(
    lab: Lab, on_originals: Config, on_translations: Config, limit: int | None
) -> Json:
    """The 2017 tracks, scored by the equal mean of two models' similarities."""
    english = {track: corpora.sts2017(track, english=True)[:limit] for track in corpora.TRACKS}
    first, second, scores = lab.model(on_originals), lab.model(on_translations), {}
    for track, translated in english.items():
        original = corpora.sts2017(track)[:limit]
        scores[track] = (similarities(first, original) + similarities(second, translated)) / 2
    return _mean_pearson(english, scores)


def timed[T](work: Callable[[], T], device: str) -> tuple[T, float]:
    """A result and its seconds. A CPU works on one thread, and only that thread's time counts,
    so that other programs do not."""
    from semattn.models import devices

    chosen = devices.choose(device)
    clock = time.process_time if chosen.type == "cpu" else time.perf_counter
    with devices.training_mode(chosen):
        start = clock()
        return work(), clock() - start


@step(version=1, corpora=("sick",))
def all_pairs_time(lab: Lab, config: Config, sizes: Sequence[int]) -> Json:
    """Seconds from n of SICK's sentences, as typed, to all of their n × n scores."""
    model = lab.model(config)
    pair_matrix(model, sample(10, seed=0))  # The first call loads what it needs.
    calls = [partial(pair_matrix, model, sample(size, seed=size)) for size in sizes]
    return {"sizes": list(sizes), "seconds": [timed(call, lab.device)[1] for call in calls]}


@step(version=1)
def aligned(lab: Lab, model: str, weights: str, left: str, right: str) -> Json:
    """A comparison as a record, so that its figure is drawn again with no download."""
    found = lab.model(model).compare(left, right)
    words = {side: [word.text for word in getattr(found, side).words] for side in ("left", "right")}
    return words | {"parts": rounded(found.alignment, 5), "score": found.score}
