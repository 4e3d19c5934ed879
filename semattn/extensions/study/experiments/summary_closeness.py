"""Which three words say what a text says? Encode them alone, and compare that with the text."""

from collections.abc import Iterable, Sequence

import numpy as np

from semattn.bootstrap import interval, mean_draws
from semattn.extensions.encoders import joint
from semattn.extensions.study.datasets import banking77
from semattn.inference import Model
from semattn.inference.attribution import METHODS, methods_for, own_vector
from semattn.models.config import Config
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.text import corpora
from semattn.text.summaries import best_places, spelt_out
from semattn.text.vectors import unit

K = 3
KEYBERT, KEYBERT_ANY = "KeyBERT's method, with its stop words", "KeyBERT's method, on every word"
SUMMED, READ = "Jointly, by summed vectors", "Jointly, best of eight encoded"


def _keybert(words: Sequence[str], scores: np.ndarray, stop: frozenset[str]) -> list[int]:
    """The distinct words whose own vectors are closest, with no care for negations."""
    first = {word.lower(): i for i, word in reversed(list(enumerate(words)))}
    places = [i for word, i in first.items() if word[0].isalnum() and word not in stop]
    return sorted(sorted(places, key=lambda i: -scores[i])[:K])


def choices(
    model: Model, texts: list[str], methods: Iterable[str]
) -> tuple[list[list[str]], dict[str, list[list[int]]]]:
    """Each text's words, and the places of the three that each method takes: those of these
    attribution methods, and then KeyBERT's and the joint ones."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    pairs = model.perturbed(texts, texts, corpus=corpora.banking77("train")[0])
    words, vectors, alone = pairs.words, unit(model.encode(texts)), own_vector(pairs)
    found = {
        name: list(map(best_places, words, METHODS[name].attribute(pairs), [K] * len(words)))
        for name in methods
    }
    for name, stop in {KEYBERT: ENGLISH_STOP_WORDS, KEYBERT_ANY: frozenset()}.items():
        found[name] = [_keybert(*each, stop) for each in zip(words, alone, strict=True)]
    own = joint.word_vectors(words, model.encode)
    found[SUMMED] = [joint.by_sum(*each, own, K)[0] for each in zip(words, vectors, strict=True)]
    found[READ] = joint.by_reading(words, vectors, model.encode, K)
    return words, found


@step(version=1, corpora=("banking77",))
def method_summaries(
    lab: Lab, methods: Sequence[str], config: Config, split: str, size: int
) -> Json:
    model = lab.model(config)
    texts = [text for text in banking77.sample(split, size)[0] if len(text.split()) > 1]
    words, found = choices(model, texts, METHODS.keys() & methods)
    summaries = {
        name: [
            " ".join(spelt_out(w[i]) for i in p) or "." for w, p in zip(words, each, strict=True)
        ]
        for name, each in found.items()
    }
    distinct = sorted({*texts, *(summary for each in summaries.values() for summary in each)})
    vector = dict(zip(distinct, unit(model.encode(distinct)), strict=True))
    draws = {
        name: mean_draws([vector[a] @ vector[b] for a, b in zip(texts, each, strict=True)])
        for name, each in summaries.items()
    }
    return {
        name: {"cosine": interval(each), "lead": interval(draws[READ] - each)}
        for name, each in draws.items()
    }


def closeness_by_method(lab: Lab, config: Config, split: str, size: int) -> Json:
    """`method_summaries` of every method that applies, by its title."""
    methods = methods_for(config, "summaries")
    versions = {name: method.version for name, method in methods.items()}
    versions |= dict.fromkeys([KEYBERT, KEYBERT_ANY, SUMMED, READ], 1)
    found = lab.each(method_summaries, versions, config=config, split=split, size=size)
    return {methods[name].title if name in methods else name: found[name] for name in found}
