"""The tests of an explanation of a pair: is it faithful, do people agree, and what does it cost?"""

import time
from collections.abc import Sequence
from itertools import groupby, product
from typing import Any

import numpy as np

from semattn import bootstrap
from semattn.attribution import effects
from semattn.attribution.methods import METHODS
from semattn.attribution.perturbation import PerturbedPairs
from semattn.files import digest
from semattn.inference import Model, storage
from semattn.inference.folders import fingerprint, is_saved, locate
from semattn.study.datasets.explanation_corpora import ists, unlabelled, xquad
from semattn.study.lab import Lab
from semattn.study.records import Json, Step, rounded, step
from semattn.text import corpora
from semattn.text.corpora import shuffled
from semattn.text.summaries import is_content
from semattn.text.vectors import unit
from semattn.text.words import replaced
from semattn.text.words import split as words_of

#: The shares of a text's words that the curves delete, keep or replace.
SHARES = (0.1, 0.2, 0.3, 0.5)
#: How many texts an explainer learns from, for a model that has none.
TEXTS = 7200
#: Two baselines that rank sentences, and not words.
FIRST, ALONE = "first sentence", "each sentence alone"
_CORPORA = "stsb", "banking77", "ists", "xquad"
_fitted: dict[tuple[str, int], dict[str, np.ndarray]] = {}


def hashes_of(model: str) -> dict[str, str]:
    """Those of a saved model's weights and explainer, which tie a record to what it measures."""
    if not is_saved(model):
        return {}
    file = locate(model) / storage.EXPLAINER
    return {"weights": fingerprint(model)} | (
        {"explainer": digest(file)[:8]} if file.exists() else {}
    )


def by_method(lab: Lab, test: Step, model: str, methods: Sequence[str], **settings: object) -> Json:
    """A test's result for each method. A new explainer retires the records of "learned" alone."""
    versions = {name: METHODS[name].version if name in METHODS else 1 for name in methods}
    hashes = hashes_of(model)
    if (explainer := hashes.pop("explainer", "")) and "learned" in versions:
        versions["learned"] += int(explainer, 16)
    return lab.each(test, versions, model=model, **hashes, **settings)


def _opened(lab: Lab, name: str, methods: Sequence[str], limit: int | None) -> Model:
    model, key = lab.model(name), (name, min(TEXTS, 6 * (limit or TEXTS)))
    if "learned" in methods and not model.explainer:
        if key not in _fitted:
            _fitted[key] = model.fit_explainer(unlabelled(key[1])).explainer
        model.explainer = _fitted[key]
    return model


def _short_pairs(model: Model, source: str, size: int) -> PerturbedPairs:
    """The STS Benchmark's test pairs, or two of Banking77's test questions with one intent."""
    if source == "stsb":
        every = [(pair.left, pair.right) for pair in corpora.stsb("test")]
    else:
        rows = sorted(
            shuffled(list(zip(*corpora.banking77("test"), strict=True))), key=lambda r: r[1]
        )
        intents = [[text for text, _ in own] for _, own in groupby(rows, lambda r: r[1])]
        every = [pair for own in intents for pair in zip(own[::2], own[1::2], strict=False)]
    chosen = [pair for pair in shuffled(every) if 5 <= len(words_of(pair[0])) <= effects.SHORT]
    lefts, rights = map(list, zip(*chosen[:size], strict=True))
    return PerturbedPairs(model, lefts, rights, [left for left, _ in every])


def _correlations(found: Sequence[np.ndarray], exact: Sequence[np.ndarray]) -> np.ndarray:
    """Pearson's r within each text. A method that scores all its words alike gets 0."""
    each = zip(found, exact, strict=True)
    return rounded([np.corrcoef(a, b)[0, 1] if np.ptp(a) else 0 for a, b in each])


def falls(pairs: PerturbedPairs, attributions: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """For each test, [pairs, shares]: how far the cosine falls when the top words are deleted, kept
    alone, or replaced. Every method gets the same random word of the corpus for a given place."""
    random, rows = np.random.RandomState(1), range(len(attributions))
    pool = [word.text for text in pairs.corpus for word in words_of(text) if word.text.isalpha()]
    texts: dict[str, list[str]] = {"comprehensiveness": [], "sufficiency": [], "replacement": []}
    for row, values in enumerate(attributions):
        text, words = pairs.seen[row].text, pairs.seen[row].words
        order = np.lexsort((random.random(len(values)), -values))  # Ties are broken at random.
        others = [pool[i] for i in random.randint(len(pool), size=len(words))]
        for share in SHARES:
            top, rest = np.split(order, [max(1, round(share * len(order)))])
            texts["comprehensiveness"].append(pairs.text(row, rest))
            texts["sufficiency"].append(pairs.text(row, top))
            texts["replacement"].append(
                replaced(text, [words[i] for i in top], [others[i] for i in top])
            )
    whole, each = pairs.cosines(rows, pairs.lefts)[:, None], np.repeat(rows, len(SHARES)).tolist()
    return {t: whole - pairs.cosines(each, own).reshape(len(rows), -1) for t, own in texts.items()}


@step(version=1, corpora=_CORPORA)
def pair_faithfulness(
    lab: Lab, methods: Sequence[str], model: str, source: str, limit: int | None, **_: str
) -> Json:
    """On 200 pairs: each one's correlation with deletion, and its mean fall in each test."""
    pairs = _short_pairs(_opened(lab, model, methods, limit), source, limit or 200)
    exact, found = METHODS["deletion"].attribute(pairs), dict[str, Json]()
    for name in methods:
        values = exact if name == "deletion" else METHODS[name].attribute(pairs)
        curves = falls(pairs, values)
        found[name] = {test: rounded(each.mean(axis=1)) for test, each in curves.items()}
        found[name]["curves"] = {
            test: rounded(each.mean(axis=0), 4) for test, each in curves.items()
        }
        found[name]["correlation"] = _correlations(values, exact)
    return found


@step(version=1, corpora=_CORPORA)
def passage_faithfulness(
    lab: Lab, methods: Sequence[str], model: str, limit: int | None, **_: str
) -> Json:
    """For the first two passages of each test article: the correlation with deleting each word,
    averaged over that passage's questions, and whether the encoder reads it in one window."""
    asked = [question for question in xquad("test") if question.paragraph < 2][:limit]
    passages, opened = [question.passage for question in asked], _opened(lab, model, methods, limit)
    pairs = PerturbedPairs(opened, passages, [question.text for question in asked])
    exact, found = METHODS["deletion"].attribute(pairs), {}
    distinct, group = np.unique(passages, return_inverse=True)
    subwords: Any = opened.engine.subwords
    fits = [len(ids) <= subwords.window for ids in subwords.ids(distinct.tolist())]
    for name in methods:
        each = _correlations(METHODS[name].attribute(pairs), exact)
        means = np.bincount(group, each) / np.bincount(group)
        found[name] = {"correlation": rounded(means), "one window": fits}
    return found


@step(version=1, corpora=_CORPORA)
def chunk_agreement(
    lab: Lab, methods: Sequence[str], model: str, limit: int | None, **_: str
) -> Json:
    """The AUC with which a method tells iSTS's matched content words from its unmatched ones: on
    all the test pairs, and then on 500 resamples of them."""
    from sklearn.metrics import roc_auc_score

    aligned = shuffled(ists("test"))[:limit]
    lefts, rights = [pair.left for pair in aligned], [pair.right for pair in aligned]
    pairs = PerturbedPairs(_opened(lab, model, methods, limit), lefts, rights)
    labelled = [
        (row, place, label)
        for row, (pair, seen) in enumerate(zip(aligned, pairs.seen, strict=True))
        for place, word in enumerate(seen.words)
        if is_content(word.text)
        and (label := pair.labels[pair.left.count(" ", 0, word.start)]) is not None
    ]
    rows, places, labels = np.array(labelled).T
    weights, found = bootstrap.counts(len(aligned), 0)[:501, rows], {}
    for name in methods:
        values = METHODS[name].attribute(pairs)
        scores = [values[row][place] for row, place in zip(rows, places, strict=True)]
        draws = [roc_auc_score(labels, scores, sample_weight=each) for each in weights]
        found[name] = {"words": len(labels), "draws": rounded(draws, 4)}
    return found


@step(version=1, corpora=_CORPORA)
def answer_sentences(
    lab: Lab, methods: Sequence[str], model: str, split: str, limit: int | None, **_: str
) -> Json:
    """For each of XQuAD's passages: its count of questions, and of those for which a method
    ranks the answer's sentence first. A method for words is summed over each sentence."""
    asked, opened = xquad(split)[:limit], _opened(lab, model, methods, limit)
    passages, queries = [each.passage for each in asked], [each.text for each in asked]
    cut = {
        text.text: effects.cut(text, "sentence") for text in opened.word_states(sorted({*passages}))
    }
    sentences = [span.text for parts in cut.values() for span in parts.spans]
    pairs = PerturbedPairs(opened, passages, queries, sentences)
    answers = [sum(s.start <= each.answer for s in cut[each.passage].spans) - 1 for each in asked]

    def scores(name: str) -> list[np.ndarray]:
        if name == FIRST:
            return [-np.arange(len(cut[text].spans)) for text in passages]
        if name == ALONE:
            alone = {t: unit(opened.encode(s.text for s in cut[t].spans)) for t in cut}
            return [alone[text] @ v for text, v in zip(passages, pairs.rights, strict=True)]
        if name in effects.METHODS:
            return [e.left.effects for e in opened.explain(passages, queries, name, "sentence")]
        if name == "match":
            return [e.left.matches for e in opened.explain(passages, queries, None, "sentence")]
        each = zip(passages, METHODS[name].attribute(pairs), strict=True)
        return [cut[text].summed(values) for text, values in each]

    group, found = np.unique(passages, return_inverse=True)[1], {}
    for name in methods:
        is_first = np.equal([values.argmax() for values in scores(name)], answers)
        found[name] = {"questions": np.bincount(group), "first": np.bincount(group, is_first)}
    return found


@step(version=1, corpora=_CORPORA)
def attribution_time(
    lab: Lab, methods: Sequence[str], model: str, limit: int | None, **_: str
) -> Json:
    """Milliseconds for each of 50 STS Benchmark pairs, once the other text is encoded: the least
    of two tries. The first try also loads what the method needs."""
    pairs = _short_pairs(_opened(lab, model, methods, limit), "stsb", limit or 50)
    seconds: dict[str, list[float]] = {name: [] for name in methods}
    for name, _try in product(methods, range(2)):
        start = time.perf_counter()
        METHODS[name].attribute(pairs)
        seconds[name].append(time.perf_counter() - start)
    return {name: {"ms": 1000 * min(own) / len(pairs.lefts)} for name, own in seconds.items()}
