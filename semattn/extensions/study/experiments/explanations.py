"""The tests of an explanation of a pair: is it faithful to the model, and what does it cost?"""

import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from semattn.extensions.explaining.methods import METHODS
from semattn.extensions.explaining.perturbation import ExplainedPairs
from semattn.extensions.explaining.scorer import RIGHT
from semattn.extensions.study.datasets.explanation_corpora import matching_pairs, unlabelled
from semattn.files import digest, user_path
from semattn.inference import load, storage
from semattn.inference.storage import fingerprint, is_saved, locate
from semattn.study.lab import Lab
from semattn.study.records import Json, rounded, step
from semattn.text.words import replaced, split

#: The shares of a document's words that the replacement test replaces.
SHARES = (0.05, 0.1, 0.2)
#: The row of the table of times that has the model's own time for a pair.
SCORING = "scoring the pair"
#: A model is described by the arguments of `load`: its `name`, and any prompts.
type Described = Mapping[str, str]


def hashes_of(model: str) -> dict[str, str]:
    """Those of a folder's weights and explainer, which tie a record to what it measures."""
    if not is_saved(model):
        return {"weights": fingerprint(model)} if user_path(model).is_dir() else {}
    file = locate(model) / storage.EXPLAINER
    explainer = {"explainer": digest(file)[:8]} if file.exists() else {}
    return {"weights": fingerprint(model)} | explainer


def by_method(lab: Lab, model: Described, methods: Sequence[str], **settings: object) -> Json:
    """`pair_faithfulness` of each method. Only the records of "learned" depend on `learns_from`."""
    settings |= hashes_of(model["name"])
    learns_from, found = settings.pop("learns_from"), dict[str, Json]()
    for is_learned in False, True:
        own = {m: METHODS[m].version for m in methods if (m == "learned") == is_learned}
        more = {"learns_from": learns_from} if is_learned else {}
        found |= lab.each(pair_faithfulness, own, model=model, **settings, **more)
    return {name: found[name] for name in methods}


@cache
def _opened(device: str, learns_from: int, **model: str) -> Any:
    """With an explainer, if it is given a number of texts to learn from."""
    from semattn.extensions.explaining.explainer_training import examples, trained

    opened = load(device=device, **model)  # type: ignore[arg-type]
    if learns_from:
        opened.explainer = trained(examples(opened, unlabelled(learns_from), 0), epochs=12, seed=0)
    return opened


def _perturbed(model: Any, texts: str, split: str, size: int, wrong: bool) -> ExplainedPairs:
    """The documents are altered. A `wrong` query is that of a pair on another subject."""
    every = matching_pairs(texts, split)
    documents = [pair.document for pair in every]
    queries = [pair.wrong_query if wrong else pair.query for pair in every]
    return model.perturbed(documents[:size], queries[:size], corpus=documents, side=RIGHT)


def replacement_falls(pairs: ExplainedPairs, attributions: Sequence[np.ndarray]) -> np.ndarray:
    """[pairs, shares]: how far the score falls when the top words are replaced by random words of
    the corpus. Every method gets the same random word for a given place."""
    random, texts = np.random.RandomState(1), []
    pool = [word.text for text in pairs.corpus for word in split(text) if word.text.isalpha()]
    for (text, words, *_), values in zip(pairs.segments, attributions, strict=True):
        order = np.lexsort((random.random(len(values)), -values))  # Ties are broken at random.
        others = [pool[i] for i in random.randint(len(pool), size=len(words))]
        for share in SHARES:
            top = order[: max(1, round(share * len(order)))]
            texts.append(replaced(text, [words[i] for i in top], [others[i] for i in top]))
    altered = pairs.scores_of(np.repeat(pairs.rows, len(SHARES)).tolist(), texts)
    falls: np.ndarray = pairs.pairs.scores[:, None] - altered.reshape(-1, len(SHARES))
    return falls


@step(version=1, corpora=("xquad",))
def true_deletions(lab: Lab, model: Described, texts: str, split: str, size: int, **_: str) -> Json:
    """The effect of each word of each document, in millionths. It takes a pass for every word."""
    pairs = _perturbed(_opened(lab.device, 0, **model), texts, split, size, wrong=False)
    effects = METHODS["deletion"].attribute(pairs)
    return {"millionths": [np.rint(1e6 * own).astype(int) for own in effects]}


@step(version=2, corpora=("xquad", "stsb", "ists"))
def pair_faithfulness(
    lab: Lab,
    methods: Sequence[str],
    model: Described,
    texts: str,
    split: str,
    size: int,
    wrong_query: bool = False,
    learns_from: int = 0,
    **hashes: str,
) -> Json:
    """For each pair: the mean fall in the replacement test. On the test split, also Pearson's r
    with true deletions, and the true effect of the word that the method ranks last.

    With `wrong_query` the method is shown another query, and the test still uses the true one."""
    opened, found = _opened(lab.device, learns_from, **model), dict[str, Json]()
    pairs, shown = (_perturbed(opened, texts, split, size, w) for w in (False, wrong_query))
    shown.pairs.together = [name for name in methods if METHODS[name].is_traced]
    exact = []
    if split == "test" and not wrong_query:
        settings = {"model": model, "texts": texts, "split": split, "size": size} | hashes
        exact = [
            np.array(own) / 1e6 for own in lab.result(true_deletions, **settings)["millionths"]
        ]
    for name in methods:
        values = exact if exact and name == "deletion" else METHODS[name].attribute(shown)
        found[name] = {"fall": rounded(replacement_falls(pairs, values).mean(axis=1), 5)}
        if exact:
            each = list(zip(values, exact, strict=True))
            correlations = [np.corrcoef(a, b)[0, 1] if np.ptp(a) else 0 for a, b in each]
            found[name]["correlation"] = rounded(correlations)
            found[name]["effect of the last"] = [b[a.argmin()] for a, b in each]
            found[name]["last is negative"] = [bool(a.min() < 0) for a, _ in each]
    return found


@step(version=1, corpora=("xquad",))
def contrast_falls(lab: Lab, model: Described, texts: str, size: int, **_: str) -> Json:
    """The replacement test on each test document, by its own contributions, and by those that it
    has in a contrast with the document before it."""
    opened, every = _opened(lab.device, 0, **model), matching_pairs(texts, "test")
    values: dict[str, list[np.ndarray]] = {"alone": [], "in a contrast": []}
    for n, (query, document, _wrong) in enumerate(every[:size]):
        first = opened.contrast(query, document, every[n - 1].document).first
        values["alone"].append(opened.explain(query, document, first.method).right.contributions)
        values["in a contrast"].append(first.right.contributions)
    pairs = _perturbed(opened, texts, "test", size, wrong=False)
    return {n: rounded(replacement_falls(pairs, own).mean(axis=1), 5) for n, own in values.items()}


@step(version=1, corpora=("xquad", "stsb", "ists"))
def attribution_times(
    lab: Lab, models: Mapping[str, Described], methods: Mapping[str, Mapping[str, Sequence[str]]]
) -> Json:
    """Milliseconds for a pair, on one thread. `methods` has those to time, by the kind of text and
    the model. All the times are in one record, so that they come from one machine."""
    from threadpoolctl import threadpool_limits

    found: Json = {texts: {} for texts in methods}
    for title, model in models.items():
        # An explainer's speed does not depend on how well it was trained.
        opened = _opened(lab.device, 12 * ("learned" in methods["passages"][title]), **model)
        for texts, size in {"passages": 2, "short": 4}.items():
            with threadpool_limits(1):
                own = [SCORING, *methods[texts][title]]
                found[texts][title] = {m: _milliseconds(opened, m, texts, size) for m in own}
    return found


def _milliseconds(model: Any, method: str, texts: str, size: int) -> float:
    """One pair at a time, as a user would ask. A quick method gets the best of three tries."""
    chosen, seconds = matching_pairs(texts, "dev"), list[float]()
    corpus = [pair.document for pair in chosen[:size]]
    while len(seconds) < 3 and sum(seconds) < 2:
        start = time.perf_counter()
        for query, document, _ in chosen[:size]:
            if method == SCORING:
                model.similarity(query, document)
            else:
                METHODS[method].attribute(
                    model.perturbed([document], [query], corpus=corpus, side=RIGHT)
                )
        seconds.append(time.perf_counter() - start)
    return 1000 * min(seconds) / size
