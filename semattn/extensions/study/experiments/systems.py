"""A common interface for the systems that we compare, and their scores and speeds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semattn.bootstrap import interval, pearson_draws
from semattn.errors import SemattnError
from semattn.extensions.study.datasets import banking77
from semattn.files import user_path
from semattn.inference import Model, load, model_of, untrained
from semattn.inference.storage import fingerprint
from semattn.models.config import Config
from semattn.study import datasets
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.text.corpora import Pair, sentences
from semattn.text.parsing import tokenize
from semattn.text.vectors import load_vectors, unit

TF_IDF, GLOVE = "TF-IDF", "Mean GloVe"
#: A system to compare: the config of a run, one of the two baselines, or any name that
#: `semattn.load` takes, perhaps with a prompt after a bar, as in "intfloat/e5-small-v2|query: ".
#: Records name it by the setting `entrant`.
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
    if isinstance(entrant, str) and user_path(name := entrant.partition("|")[0]).is_dir():
        return {"entrant": entrant, "weights": fingerprint(name)}
    return {"entrant": entrant}


def _model(lab: Lab, entrant: Entrant) -> Any:
    if isinstance(entrant, Config):
        return lab.model(entrant)
    name, bar, prompt = entrant.partition("|")
    return load(name, lab.device, prompt=prompt if bar else None)


def load_system(lab: Lab, entrant: Entrant) -> System:
    if entrant in (TF_IDF, GLOVE):
        return System(tf_idf if entrant == TF_IDF else mean_glove)
    from semattn.models.predict import predict
    from semattn.training.fitting import prepare

    found = _model(lab, entrant)
    if not hasattr(found, "encode"):
        raise SemattnError(f"{entrant} is a reranker, which gives a single text no vector.")
    if not isinstance(found, Model):
        return System(found.encode)
    model = model_of(found.config, found.parts)  # All are timed in torch, to be alike.

    def scores(pairs: Sequence[Pair]) -> np.ndarray:
        return predict(model.network, prepare(model.config, model.parts, pairs))

    return System(model.encode, scores)


def for_timing(lab: Lab, entrant: Entrant) -> Model | System:
    """Speed does not depend on the trained weights, so a config's model is left untrained."""
    if isinstance(entrant, Config):
        return untrained(entrant, datasets.splits(entrant)["train"], lab.device)
    return load_system(lab, entrant)


@step(version=1, corpora=("banking77",))
def intent_clusters(
    lab: Lab, entrant: Entrant, split: str, size: int | None, weights: str = ""
) -> Json:
    """Clusters of Banking77's texts, as many as there are intents."""
    from semattn.extensions.encoders.clustering import cluster
    from semattn.models import devices

    system, (texts, truth) = load_system(lab, entrant), banking77.sample(split, size)
    with devices.training_mode(devices.choose(lab.device)):  # One thread, so that it repeats.
        vectors = system.encode(texts)
    return banking77.match(cluster(vectors, len(set(truth))), truth)


def mean_pearson(parts: dict[str, list[Pair]], scores: dict[str, np.ndarray]) -> Json:
    """The mean of the parts' Pearson correlations, with its interval, and each part's own."""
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
        found[test] = mean_pearson(parts, {name: system.scores(p) for name, p in parts.items()})
    return found


def timed(work: Callable[[], object], device: str) -> float:
    """The seconds that some work takes. A CPU works on one thread, and only that thread's time
    counts, so that other programs do not."""
    from semattn.models import devices, readers

    # Or a system would gain from the texts that an earlier one has read.
    tokenize.cache_clear()
    readers._parse.cache_clear()
    chosen = devices.choose(device)
    clock = time.process_time if chosen.type == "cpu" else time.perf_counter
    with devices.training_mode(chosen):
        start = clock()
        work()
        return clock() - start
