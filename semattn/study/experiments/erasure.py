"""Do the words that a method picks decide the score? Delete them, or keep only them."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from semattn.bootstrap import interval, mean_draws, over_runs
from semattn.errors import check_choice
from semattn.estimates import Estimate
from semattn.inference import attribution
from semattn.inference.attribution import METHODS, PerturbedPairs, methods_for
from semattn.models.config import Config
from semattn.study import datasets
from semattn.study.datasets import splits
from semattn.study.lab import Lab
from semattn.study.recorded_runs import config_behind, saved_weights
from semattn.study.records import Json, rounded, step
from semattn.text import words
from semattn.text.corpora import sentences, shuffled
from semattn.text.parsing import tokenize

K = 3
ATTENTION = "weights"
TESTS = {"deleted": "Comprehensiveness", "kept": "Sufficiency"}
#: What the tables of these tests call some of the methods.
NAMES = {
    "Chance": "Random words",
    "IDF": "Rarest words",
    "The word's own vector": "KeyBERT's method",
}


def movements(pairs: PerturbedPairs, scores: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Each pair's comprehensiveness, as "deleted", and its sufficiency, as "kept"."""
    return {"deleted": pairs.erase(scores, K), "kept": pairs.erase(scores, K, keep=True)}


@step(version=1)
def method_erasure(
    lab: Lab,
    methods: Sequence[str],
    configs: Sequence[Config | str],
    split: str,
    size: int,
    **_: str,
) -> Json:
    """For each method and test, `moved` is the change in the score, and `lead` is attention's
    improvement over that method."""
    data = splits(config_behind(lab, configs[0]))
    corpus = sentences(data["train"])
    chosen = shuffled([pair for pair in data[split] if len(tokenize(pair.left)) >= 2 * K])[:size]
    lefts, rights = [p.left for p in chosen], [p.right for p in chosen]
    runs: dict[str, list[Json]] = {name: [] for name in [ATTENTION, *methods]}
    for model in map(lab.model, configs):
        pairs = model.perturbed(lefts, rights, corpus=corpus, seed=model.config.seed, rejoined=True)
        for name, own in runs.items():
            own.append(movements(pairs, METHODS[name].attribute(pairs)))

    def draws(name: str, test: str) -> np.ndarray:
        return over_runs(np.stack([mean_draws(run[test]) for run in runs[name]], axis=1), seed=1)

    found: Json = {name: {"pairs": len(chosen)} for name in methods}
    for name, (test, better) in product(methods, {"deleted": 1, "kept": -1}.items()):
        margin = better * (draws(ATTENTION, test) - draws(name, test))
        found[name][test] = {"moved": interval(draws(name, test)), "lead": interval(margin)}
    return found


def erasure_by_method(lab: Lab, configs: Sequence[Config | str], split: str, size: int) -> Json:
    """`method_erasure` of every method that applies, by its title."""
    methods = methods_for(config_behind(lab, configs[0]), "erasure")
    versions = {name: method.version for name, method in methods.items()}
    settings = {"configs": configs, "split": split, "size": size} | saved_weights(configs)
    found = lab.each(method_erasure, versions, **settings)
    return {methods[name].title: each for name, each in found.items()}


def table(
    lab: Lab,
    models: Mapping[str, tuple[Sequence[Config | str], str]],
    size: int,
    part: str = "moved",
) -> pd.DataFrame:
    """A row for each method, and a column for each test and model. A model is given by its runs and
    the split that they read. `part` is "moved" or "lead"."""
    columns = {}
    for name, (configs, split) in models.items():
        found = erasure_by_method(lab, configs, split, size)
        for test, title in TESTS.items():
            columns[title, name] = pd.Series(
                {method: Estimate.of(found[method][test][part], len(configs)) for method in found}
            )
    return pd.DataFrame(columns)[list(TESTS.values())].rename(NAMES)


def pairs_of(source: str, config: Config, split: str) -> list[tuple[str, str]]:
    """A model's own held-out "pairs". Or else texts beside themselves: the left "sentences" of
    those pairs, or those of a data set of texts."""
    if source in ("pairs", "sentences"):
        return [(p.left, p.right if source == "pairs" else p.left) for p in splits(config)[split]]
    check_choice("split", split, found := datasets.load(source, "texts"))
    return [(pair.left, pair.right) for pair in found[split]]


@step(version=1, corpora=("banking77",))
def true_weights(lab: Lab, config: Config, source: str, split: str, size: int) -> Json:
    """As in `semattn.audit`: how far each pair's score moves without each method's top fifth."""
    pairs = [
        pair for pair in pairs_of(source, config, split) if 5 <= len(words.split(pair[0])) <= 30
    ]
    lefts, rights = zip(*shuffled(pairs)[:size], strict=True)
    altered = lab.model(config).perturbed([*lefts], [*rights], rejoined=True)
    found = {
        "weights": altered.erase(attribution.attention(altered)),
        "lengths": altered.erase(attribution.weighted_norms(altered)),
        "leave-one-out": altered.erase(attribution.leave_one_out(altered)),
        "chance": np.mean([altered.erase(attribution.chance(altered, n)) for n in range(3)], 0),
    }
    return {name: rounded(each, 4) for name, each in found.items()}


def faithfulness(lab: Lab, config: Config, source: str, split: str, size: int = 200) -> Json:
    """Comprehensiveness, rescaled so that chance is 0 and leave-one-out is 1. It is measured for
    the attention weights, and as "lengths" for those times the states' norms."""
    size = min(size, config.limit or size)
    found = lab.result(true_weights, config=config, source=source, split=split, size=size)
    means = {name: np.mean(each) - np.mean(found["chance"]) for name, each in found.items()}
    return {
        name: means[name] / (means["leave-one-out"] or np.nan) for name in ("weights", "lengths")
    }
