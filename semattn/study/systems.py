"""The leaderboard's entrants behind one face: a vector for each text, a score for each pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semattn.models.config import Config, Transformer
from semattn.study import intents
from semattn.study.bootstrap import interval, pearson_draws
from semattn.study.costs import timed
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.study.runs import prepare, trained
from semattn.text import corpora
from semattn.text.corpora import Pair, sentences
from semattn.text.parsing import tokenize
from semattn.text.vectors import load_vectors, unit

TF_IDF, GLOVE = "TF-IDF", "Mean GloVe"
#: The config of a run, one of the two baselines, or the name of a transformer to take untuned.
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


def enter(lab: Lab, entrant: Entrant) -> System:
    if entrant in (TF_IDF, GLOVE):
        return System(tf_idf if entrant == TF_IDF else mean_glove)
    from semattn.model import Model
    from semattn.models.assembly import Survey, assemble
    from semattn.training import devices, predict

    if isinstance(entrant, str):
        config = Transformer(encoder=entrant, pooling="mean", rank=1)
        model = Model(config, assemble(config, Survey()))
        model.network.to(devices.choose(lab.device))
        return System(model.encode)
    model = trained(lab, entrant)
    return System(model.encode, lambda pairs: predict.predict(model.network, prepare(model, pairs)))


@step(version=1, corpora=("banking77",))
def intent_clusters(lab: Lab, entrant: Entrant, split: str, size: int | None) -> Json:
    """Clusters of Banking77's texts, as many as there are intents, and the speed of encoding."""
    from semattn.exploration.graph import cluster

    system, (texts, truth) = enter(lab, entrant), intents.sample(split, size)
    system.encode(["The first call loads what it needs."])
    vectors, seconds = timed(lambda: system.encode(texts), lab.device)
    found = intents.match(cluster(vectors, len(set(truth))), truth)
    return found | {"texts a second": len(texts) / max(seconds, 1e-6)}


@step(version=1, corpora=("sick", "stsb", "sts2017"))
def pair_scores(lab: Lab, entrant: Entrant, tests: Sequence[str], limit: int | None) -> Json:
    """Pearson on some of the test sets "sick", "stsb", "translated" and "original". The last two
    are the 2017 tracks, of which Primary is the mean."""
    system = enter(lab, entrant)
    found: Json = {}
    for test in tests:
        if test in ("sick", "stsb"):
            parts = {test: getattr(corpora, test)("test")[:limit]}
        else:
            parts = {t: corpora.sts2017(t, test == "translated")[:limit] for t in corpora.TRACKS}
        draws = {
            name: pearson_draws([system.scores(pairs)], [pair.gold for pair in pairs], seed)[:, 0]
            for seed, (name, pairs) in enumerate(parts.items())
        }
        found[test] = {"pearson": interval(np.mean(list(draws.values()), axis=0))}
        found[test]["parts"] = {name: each[0] for name, each in draws.items()}
    return found
